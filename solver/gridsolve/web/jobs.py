"""What worker processes do for the server.

Positions travel as text, and each worker keeps the last few grids that it opened.
"""

import functools
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.answers.answerer import LOOKUP_ONLY, Answerer, Budget
from gridsolve.answers.positions import parse_position
from gridsolve.answers.results import Answer
from gridsolve.answers.sources import answerer_for
from gridsolve.core.ids import Target
from gridsolve.core.opponent import Choice, Opponent
from gridsolve.core.values import Known, is_exact
from gridsolve.errors import Unavailable
from gridsolve.storage.place import Place

GRIDS_KEPT = 2


class GridSpec(NamedTuple):
    """All that a worker needs to open a grid as the server did."""

    target: Target
    data: Path | None
    memory: int
    digest: str | None = None
    """The digest of a user's file, as the server read it."""
    has_table: bool = False
    """A worker opens the grid anew when this changes."""

    def open(self) -> Answerer:
        return answerer_for(Place.of(self.data), self.target, self.memory, solve_tiny=False)


class Family(NamedTuple):
    """A position, and those after some of its moves."""

    position: str
    first: str | None
    moves: tuple[str, ...]


def solve(spec: GridSpec) -> None:
    """Solve a tiny table by asking about its start, which also compiles what lookups need."""
    answerer = answerer_for(Place.of(spec.data), spec.target)
    answerer.answer(answerer.game.rules.parse(""), LOOKUP_ONLY)


def query(spec: GridSpec, position: str, first: str | None, seconds: float) -> Answer:
    """Return the answer of `gridsolve query`, searching for at most `seconds`."""
    answerer = _answerer(spec)
    return answerer.answer(parse_position(answerer.game, position, first), Budget(seconds))


def assess(spec: GridSpec, families: Sequence[Family], seconds: float) -> list[list[Known]]:
    """Search each family in turn, for as long as the time lasts."""
    answerer = _prepared(spec, families[0].position, families[0].first)
    rules = answerer.game.rules
    deadline = time.monotonic() + seconds
    found = []
    for text, first, moves in families:
        position = rules.parse(text, first)
        children = dict(rules.moves(position)) if moves else {}
        family = [position, *(children[move] for move in moves)]
        found.append(answerer.known(family, Budget(max(0, deadline - time.monotonic()))))
        if time.monotonic() > deadline and not all(map(is_exact, found[-1])):
            break
    return found


def choose(spec: GridSpec, text: str, first: str | None, seconds: float) -> Choice:
    """Choose the move of the player `strong`."""
    answerer = _prepared(spec, text, first)

    def ask(positions: Sequence[Any], seconds: float) -> list[Known]:
        return answerer.known(positions, Budget(seconds, search=seconds > 0))

    return _opponent(spec).choose(answerer.game.rules.parse(text, first), ask, seconds)


def _prepared(spec: GridSpec, text: str, first: str | None) -> Answerer:
    """Search for no time, which compiles, so that compiling is not charged to the job."""
    answerer = _answerer(spec)
    answerer.known([answerer.game.rules.parse(text, first)], Budget(0))
    return answerer


@functools.lru_cache(GRIDS_KEPT)
def _answerer(spec: GridSpec) -> Answerer:
    """Open a grid, and refuse a user's game whose file has changed since the server read it."""
    answerer = spec.open()
    file = answerer.game.id.file
    if file and file.digest != spec.digest:
        raise Unavailable(f"{file.path} has just changed.")
    return answerer


@functools.lru_cache(GRIDS_KEPT)
def _opponent(spec: GridSpec) -> Opponent[Any]:
    return _answerer(spec).game.opponent()
