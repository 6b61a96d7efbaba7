"""What a question about a position returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Array, Words
from gridsolve.core.source import Piece
from gridsolve.core.values import OfPosition, ValueKind, Verdict, verdict_of
from gridsolve.errors import NotSolved, OutOfTime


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
    """Every legal move, best first as far as that is known, and equal ones in board order."""
    open_moves: tuple[str, ...] | None = None
    """The moves that `moves` lacks, as search has not settled them. None of them wins sooner.

    There are any only where positions repeat, and search has proved a win.
    """
    rests_on: str | None = None
    """It is `search` if the `method` is a table that search filled, such as one of openings."""
    best_is_open: bool | None = None
    """True if the lengths that decide the best move are open. There is then no best line."""
    best_line: tuple[str, ...] | None = None
    """Best play to the end, or in a draw by repetition until a position comes back.

    It stops after 200 moves, or where the sources or the time run out.
    """
    pieces: tuple[Piece, ...] | None = None
    """With `cuts`: the grids that this one was cut into."""
    label: str | None = None
    """In a batch: what followed the position on its line, such as a score."""

    @property
    def best_move(self) -> str | None:
        """A move that is known to be as good as any, if there is one."""
        return self.moves[0].move if self.moves and not self.best_is_open else None


@dataclass(frozen=True)
class PartialAnswer:
    """What is known of a position that the sources or the time did not suffice for."""

    explanation: str
    """It says what is settled, and what would settle the rest."""
    known: dict[str, Any] | None = None
    """The fields of an `Answer` that are settled. It is None if no source had anything to try."""

    def as_error(self, label: str | None = None) -> NotSolved:
        """Return the error by which the public API reports it."""
        if self.known is None:
            return NotSolved(self.explanation)
        labelled = self.known if label is None else self.known | {"label": label}
        return OutOfTime(self.explanation, labelled)


@dataclass(frozen=True)
class Values:
    """The fields of many verdicts, as arrays. A field that the game lacks is None."""

    wins: NDArray[np.bool_]
    margin: Words | None = None
    plies: Words | None = None
    """A draw has -1."""
    grundy: Words | None = None
    winner: Array | None = None
    result: Array | None = None
    score: Words | None = None
    can_force: Array | None = None


def values_of(kind: ValueKind, rows: Words, movers: Words) -> Values:
    """Turn rows of stored values, each with its player to move, into arrays of verdicts."""
    # Few distinct values occur, so the verdict of each is worked out once.
    cases = np.column_stack([movers, rows])
    lowest = cases.min(axis=0, initial=0)
    ranges = cases.max(axis=0, initial=0) - lowest + 1
    numbered = np.ravel_multi_index(tuple((cases - lowest).T), ranges)
    _, firsts, inverse = np.unique(numbered, return_index=True, return_inverse=True)
    verdicts = [verdict_of(kind, mover, tuple(value)) for mover, *value in cases[firsts].tolist()]

    def column(name: str, dtype: type, absent: object) -> Array:
        distinct = [getattr(verdict, name) for verdict in verdicts]
        return np.array([absent if one is None else one for one in distinct], dtype)[inverse]

    columns = {"wins": column("wins", bool, False)}
    for name in ("margin", "plies", "grundy", "score"):
        if name in kind.shown:
            columns[name] = column(name, np.int64, -1)
    for name in ("winner", "result", "can_force"):
        if any(getattr(verdict, name) for verdict in verdicts):
            columns[name] = column(name, object, None)
    return Values(**columns)
