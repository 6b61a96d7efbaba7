"""Every bound on what clients can make the server do. docs/guides/web.md lists them."""

import resource
from dataclasses import dataclass, replace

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
    listed_moves: int = 6000
    """Of one position. Piles of 2,000 have that many."""
    queued_solves: int = 8
    tiny_tables: int = 200
    search_seconds: float = 10
    search_bytes: int = 128 << 20
    searches: int = 2
    """At once. The built-in players have as many again."""
    remembered_values: int = 50_000
    queued_searches: int = 8
    """Those that are running included."""
    client_searches: int = 4
    """Queued for one address. They run one at a time."""
    overrun_seconds: float = 300
    """How far past its time a worker may go, to start and to compile, before it is killed."""
    thinking_seconds: float = 2
    open_games: int = 200
    stored_games: int = 100_000
    waiting_seconds: float = 600
    polls: int = 400

    def within_open_files(self) -> "Limits":
        """Half of the files that the process may open go to connections, and half of those to long polls."""
        allowed, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        connections = (
            self.connections
            if allowed == resource.RLIM_INFINITY
            else min(self.connections, allowed // 2)
        )
        return replace(self, connections=connections, polls=min(self.polls, connections // 2))
