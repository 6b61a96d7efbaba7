"""What worker processes do for the server. Positions travel as text, and each worker keeps its last few grids."""

import functools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gridsolve
from gridsolve.core.opponent import Choice, Opponent
from gridsolve.core.values import Known, is_exact
from gridsolve.errors import Unavailable

GRIDS_KEPT = 2


class Door(NamedTuple):
    """All that `open_grid` needs."""

    game: str
    size: str
    misere: bool
    data: Path | None
    memory: int
    digest: str | None = None
    """Of a user's file, as the server read it."""
    has_table: bool = False
    """A worker opens the grid anew when this changes."""

    def open(self) -> "gridsolve.Oracle":
        options: dict[str, Any] = {"misere": self.misere, "memory": self.memory, "data": self.data}
        return gridsolve.open_grid(self.game, self.size, solve_tiny=False, **options)


class Family(NamedTuple):
    """A position, and those after some of its moves."""

    position: str
    first: str | None
    moves: tuple[str, ...]


def solve(door: Door) -> None:
    """The query compiles what the server's lookups will need."""
    gridsolve.open_grid(door.game, door.size, misere=door.misere, data=door.data).query(
        search=False
    )


def query(door: Door, position: str, first: str | None, seconds: float) -> "gridsolve.Answer":
    return _oracle(door).query(position, first=first, seconds=seconds)


def assess(door: Door, families: Sequence[Family], seconds: float) -> list[list[Known]]:
    """Each family in turn, for as long as the time lasts."""
    oracle, found = _prepared(door, families[0].position, families[0].first), []
    rules, deadline = oracle.entry.rules, time.monotonic() + seconds
    for text, first, moves in families:
        position = rules.parse(text, first)
        children = dict(rules.moves(position)) if moves else {}
        left = max(0, deadline - time.monotonic())
        found.append(oracle.known([position, *map(children.__getitem__, moves)], seconds=left))
        if time.monotonic() > deadline and not all(map(is_exact, found[-1])):
            break
    return found


def choose(door: Door, text: str, first: str | None, seconds: float) -> Choice:
    oracle = _prepared(door, text, first)

    def ask(positions: Sequence[Any], seconds: float) -> list[Known]:
        return oracle.known(positions, seconds=seconds, search=seconds > 0)

    return _opponent(door).choose(oracle.entry.rules.parse(text, first), ask, seconds)


def _prepared(door: Door, text: str, first: str | None) -> "gridsolve.Oracle":
    """A search of no time compiles, so that compiling is not charged to a job."""
    oracle = _oracle(door)
    oracle.known([oracle.entry.rules.parse(text, first)], seconds=0)
    return oracle


@functools.lru_cache(GRIDS_KEPT)
def _oracle(door: Door) -> "gridsolve.Oracle":
    oracle = door.open()
    if (file := oracle.entry.id.file) and file.digest != door.digest:
        raise Unavailable(f"{file.path} has just changed.")
    return oracle


@functools.lru_cache(GRIDS_KEPT)
def _opponent(door: Door) -> Opponent[Any]:
    return _oracle(door).entry.opponent()
