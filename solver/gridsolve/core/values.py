"""What a position is worth.

A value is a few integers. Its kind says what they mean: how they follow from those of a position's
moves, which moves are best, and how to put them in words.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, NamedTuple

from gridsolve.core.parameters import Parameter

Value = tuple[int, ...]
"""One number for each of a kind's `columns`."""


class Bounds(NamedTuple):
    """The two extremes of a value that is not settled. All that they have in common is known."""

    low: Value
    high: Value


Known = Value | Bounds | None

THE_MOVER = "The player to move"
"""How a verdict's words begin in a game whose players have no names."""


def is_exact(known: Known) -> bool:
    return known is not None and not isinstance(known, Bounds)


@dataclass(frozen=True)
class OfGrid:
    """The first fields of a result."""

    game: str
    size: str
    params: dict[str, Parameter] | None = field(default=None, kw_only=True, hash=False)
    """The game's parameters that differ from their defaults, if any do."""


@dataclass(frozen=True)
class OfPosition(OfGrid):
    position: str
    to_move: str | None


@dataclass(frozen=True)
class Verdict:
    """A value as users see it. Fields that do not apply to the game are None."""

    wins: bool
    """Whether the player to move wins. In a move, whether the player who makes it does."""
    margin: int | None = None
    """The first player's segments minus the second's at the end, drawn ones included."""
    plies: int | None = None
    """Moves to the end, the winner hurrying and the loser stalling. A move counts itself."""
    grundy: int | None = None
    """The Grundy value. In a move, it is that of the position which the move leads to."""
    winner: str | None = None
    result: str | None = None
    """`win`, `draw` or `loss`, in games with draws."""
    score: int | None = None
    """The first player's points minus the second's, in a scoring game."""
    can_force: str | None = None
    """With more than two players: who wins even against all the others, or `nobody`."""
    words: str = field(default="", repr=False, compare=False)

    def words_about(self, mover: str) -> str:
        """Return its words with another name for the player to move, if they have none."""
        if self.words.startswith(THE_MOVER):
            return mover + self.words.removeprefix(THE_MOVER)
        return self.words

    def as_fields(self) -> dict[str, Any]:
        """Return its fields, for making a result that extends `Verdict`."""
        return {name: getattr(self, name) for name in _VERDICT_FIELDS}


_VERDICT_FIELDS = tuple(one.name for one in fields(Verdict))


@dataclass(frozen=True)
class ValueKind(ABC):
    """How the values of one sort of game are read.

    `mover` is always the index of the player to move, and `child` is the value after one of their
    moves.
    """

    players: tuple[str, ...] = ()
    """Empty where both players have the same moves, and so no names."""
    columns: ClassVar[tuple[str, ...]]
    shown: ClassVar[tuple[str, ...]]
    """The fields of a `Verdict` that measure a position, the telling one first."""
    deciding: ClassVar[int] = 2
    """How many of the first columns the best move alone decides."""

    @abstractmethod
    def preference(self, mover: int, child: Value) -> tuple[int, ...]:
        """Return a key by which the mover likes a move. The greatest is best."""

    def back_up(self, mover: int, children: Sequence[Value]) -> Value:
        """Return the value of a position that has moves."""
        return max(children, key=functools.partial(self.preference, mover))

    @abstractmethod
    def verdict(self, mover: int, value: Value) -> Verdict: ...

    @abstractmethod
    def move_verdict(self, mover: int, child: Value) -> Verdict: ...

    def settles(self, bounds: Bounds) -> bool:
        """Say whether these bounds are an answer, though they leave a column open."""
        return False

    def bounds_in_words(self, mover: int, bounds: Bounds) -> str:
        low, high = (self.verdict(mover, value) for value in bounds)
        return low.words if low == high else shared_part(low, high).words


@functools.lru_cache(maxsize=1 << 16)
def verdict_of(
    kind: ValueKind, mover: int, known: Value | Bounds, of_move: bool = False
) -> Verdict:
    """Return the verdict of a value, or the part of one that bounds decide.

    Few distinct values occur, so the results are cached.
    """
    describe = kind.move_verdict if of_move else kind.verdict
    if isinstance(known, Bounds):
        return shared_part(describe(mover, known.low), describe(mover, known.high))
    return describe(mover, known)


def shared_part(low: Verdict, high: Verdict) -> Verdict:
    """Return a verdict with only the fields and the first words on which two agree."""
    differing = {
        name: None for name in _VERDICT_FIELDS if getattr(low, name) != getattr(high, name)
    }
    if low.words == high.words:
        words = low.words
    elif low.wins == high.wins:
        words = low.words.partition(" in ")[0]  # "Flats wins in 7 plies" becomes "Flats wins".
    else:
        words = ""
    return replace(low, **differing | {"words": words})  # type: ignore[arg-type]
