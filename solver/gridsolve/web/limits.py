"""Every bound on what clients can make the server do. docs/web.md lists them."""

from dataclasses import dataclass

LONGEST_NAME = 32
LONGEST_ARENA_SIDE = 8
LONGEST_MOVE_SECONDS = 3600
LONGEST_POLL_SECONDS = 25
LONGEST_LIST = 200


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 4096
    body_seconds: float = 10
    address_bytes: int = 4096
    connections: int = 800
    """Under the usual limit of 1,024 open files."""
    largest_pile: int = 2000
    """An answer lists every move, and piles have up to three for each stone."""
    tiny_states: int = 200_000
    queued_solves: int = 8
    tiny_tables: int = 200
    open_games: int = 200
    stored_games: int = 100_000
    waiting_seconds: float = 600
    polls: int = 400
