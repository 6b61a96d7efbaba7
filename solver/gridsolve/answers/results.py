"""What a question about a position returns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Array, Words
from gridsolve.core.source import Piece
from gridsolve.core.values import OfPosition, ValueKind, Verdict, verdict_of


@dataclass(frozen=True)
class _Named:
    move: str


@dataclass(frozen=True)
class Move(Verdict, _Named):
    """A legal move. `wins` is for the player who makes it, and `plies` counts the move itself."""


@dataclass(frozen=True, kw_only=True)
class Answer(Verdict, OfPosition):
    """The verdict on a position. `wins` is for the player to move."""

    method: str
    """The costliest source that it needed: `table`, `formula`, `cuts` or `search`."""
    moves: tuple[Move, ...]
    """Best first, as far as that is known, and equal ones in board order. Empty when the game is over."""
    rests_on: str | None = None
    """`search` where the `method` is `table`, but that is an opening or a table to a depth, which search filled."""
    best_is_open: bool | None = None
    """True if search has not settled the lengths that decide which move is best. There is then no best line."""
    best_line: tuple[str, ...] | None = None
    """Best play to the end. It stops after 200 moves, or where the sources or the time run out."""
    pieces: tuple[Piece, ...] | None = None
    """With `cuts`: the grids that this one was cut into."""
    label: str | None = None
    """In a batch: what followed the position on its line, such as a score."""

    @property
    def best_move(self) -> str | None:
        """A move that is known to be as good as any. None if there is no move, or `best_is_open`."""
        return self.moves[0].move if self.moves and not self.best_is_open else None


class _Columns(NamedTuple):
    wins: NDArray[np.bool_]
    margin: Words | None = None
    plies: Words | None = None
    grundy: Words | None = None


class Values(_Columns):
    """The fields of many verdicts as arrays, or None for those that the game lacks. A draw has -1 plies.

    It unpacks as `wins, margin, plies, grundy`.
    """

    winner: Array | None = None
    result: Array | None = None
    score: Words | None = None
    can_force: Array | None = None


def values_of(kind: ValueKind, rows: Words, movers: Words) -> Values:
    """Few distinct values occur, so each is put in words once."""
    cases = np.column_stack([movers, rows])
    lowest = cases.min(axis=0, initial=0)
    packed = np.ravel_multi_index(
        tuple((cases - lowest).T), cases.max(axis=0, initial=0) - lowest + 1
    )
    _, firsts, inverse = np.unique(packed, return_index=True, return_inverse=True)
    verdicts = [verdict_of(kind, mover, tuple(value)) for mover, *value in cases[firsts].tolist()]

    def column(name: str, dtype: type, absent: object) -> Array:
        distinct = [getattr(verdict, name) for verdict in verdicts]
        return np.array([absent if one is None else one for one in distinct], dtype)[inverse]

    numbers = {
        name: column(name, np.int64, -1)
        for name in ("margin", "plies", "grundy", "score")
        if name in kind.shown
    }
    values = Values(
        column("wins", bool, False),
        numbers.get("margin"),
        numbers.get("plies"),
        numbers.get("grundy"),
    )
    values.score = numbers.get("score")
    for name in ("winner", "result", "can_force"):
        if any(getattr(verdict, name) for verdict in verdicts):
            setattr(values, name, column(name, object, None))
    return values
