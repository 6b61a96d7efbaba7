"""Every bound on what clients can make the server do. docs/guides/web.md lists them."""

import resource
from dataclasses import dataclass, replace

LONGEST_NAME = 32
LONGEST_ARENA_SIDE = 8
LONGEST_MOVE_SECONDS = 3600
LONGEST_POLL_SECONDS = 25
LONGEST_LIST = 200
LONGEST_BATCH = 100
WORKERS_NICENESS = 10
"""Searches and compiling give way to lookups."""


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 4096
    batch_bytes: int = 128 << 10
    """The body of a batch of queries may be this long."""
    body_seconds: float = 10
    address_bytes: int = 4096
    connections: int = 800
    listed_moves: int = 6000
    """The most moves listed for one position. Wythoff's piles of 2,000 have that many."""
    batch_moves: int = 60_000
    """The most moves that the positions of one batch may have together."""
    queued_solves: int = 8
    tiny_tables: int = 200
    search_seconds: float = 10
    search_bytes: int = 128 << 20
    searches: int = 2
    """How many searches run at once. The built-in players have as many again."""
    remembered_values: int = 50_000
    queued_searches: int = 8
    """How many searches may be waiting or running."""
    client_searches: int = 4
    """How many of those one address may have. They run one at a time."""
    overrun_seconds: float = 300
    """How far past its time a worker may go, to start and to compile, before it is killed."""
    thinking_seconds: float = 2
    open_games: int = 200
    stored_games: int = 100_000
    waiting_seconds: float = 600
    polls: int = 400

    def within_open_files(self) -> "Limits":
        """Return these limits, lowered to fit the number of files that the process may open.

        Half of the files go to connections, and half of those to long polls.
        """
        allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        connections = self.connections
        if allowed != resource.RLIM_INFINITY:
            connections = min(connections, allowed // 2)
        return replace(self, connections=connections, polls=min(self.polls, connections // 2))
