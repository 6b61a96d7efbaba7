"""What worker processes do for the server.

Positions travel as text, and each worker keeps the last few grids that it opened.
"""

import functools
import time
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.answers.answerer import LOOKUP_ONLY, Answerer, Budget
from gridsolve.answers.positions import parse_position
from gridsolve.answers.results import Answer, PartialAnswer
from gridsolve.answers.sources import answerer_for
from gridsolve.core.ids import Target
from gridsolve.core.opponent import Choice, Opponent
from gridsolve.core.values import Known, is_exact
from gridsolve.errors import Unavailable
from gridsolve.storage.place import Place

GRIDS_KEPT = 2
_ROUNDS_OF_A_BATCH = 2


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
    known: Sequence[Known]
    """What the server knows already of the position, and then of each move."""


def solve(spec: GridSpec) -> None:
    """Solve a tiny table by asking about its start, which also compiles what lookups need."""
    answerer = answerer_for(Place.of(spec.data), spec.target)
    answerer.answer(answerer.game.rules.parse(""), LOOKUP_ONLY)


def query(spec: GridSpec, position: str, first: str | None, seconds: float) -> Answer:
    """Return the answer of `gridsolve query`, searching for at most `seconds`."""
    answerer = _answerer(spec)
    return answerer.answer(parse_position(answerer.game, position, first), Budget(seconds))


def query_many(
    spec: GridSpec, texts: Sequence[str], first: str | None, seconds: float
) -> list[Answer | PartialAnswer]:
    """Give each position an equal share of the time, and then the open ones what is left."""
    answerer = _prepared(spec)
    deadline = time.monotonic() + seconds
    results: dict[int, Answer | PartialAnswer] = {}
    for _ in range(_ROUNDS_OF_A_BATCH):
        waiting = [
            index for index in range(len(texts)) if not isinstance(results.get(index), Answer)
        ]
        for done, index in enumerate(waiting):
            share = round(max(0, deadline - time.monotonic()) / (len(waiting) - done), 3)
            if share or index not in results:
                position = answerer.game.rules.parse(texts[index], first)
                results[index] = answerer.attempt(position, Budget(share), best_line=False)
    return [results[index] for index in range(len(texts))]


def assess(spec: GridSpec, families: Sequence[Family], seconds: float) -> list[list[Known]]:
    """Search each family in turn, for as long as the time lasts."""
    answerer = _prepared(spec)
    rules = answerer.game.rules
    deadline = time.monotonic() + seconds
    found = []
    for text, first, moves, known in families:
        position = rules.parse(text, first)
        children = dict(rules.moves(position)) if moves else {}
        family = [position, *(children[move] for move in moves)]
        found.append(answerer.hints(family, known, Budget(max(0, deadline - time.monotonic()))))
        if time.monotonic() > deadline and not all(map(is_exact, found[-1])):
            break
    return found


def choose(spec: GridSpec, text: str, first: str | None, seconds: float) -> tuple[Choice, Known]:
    """Choose the move of the player `strong`, and say what is known of the position after it."""
    answerer = _prepared(spec)
    rules = answerer.game.rules
    found: dict[Hashable, Known] = {}

    def ask(positions: Sequence[Any], seconds: float) -> list[Known]:
        values = answerer.known(positions, Budget(seconds, search=seconds > 0))
        found.update(zip(map(rules.identity, positions), values, strict=True))
        return values

    position = rules.parse(text, first)
    choice = _opponent(spec).choose(position, ask, seconds)
    return choice, found[rules.identity(rules.after(position, choice.move))]


def prepare(spec: GridSpec) -> None:
    """Compile or load all that a search of a grid needs, and that the player `strong` does."""
    _prepared(spec)
    _opponent(spec).prepare()


def _prepared(spec: GridSpec) -> Answerer:
    """Return a grid's answerer once it is compiled, so that the job's clock can start."""
    answerer = _answerer(spec)
    answerer.prepare()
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
