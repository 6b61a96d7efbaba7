"""What a position is worth. A value kind owns its columns, how they back up, the order of moves, and their words."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, NamedTuple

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


@dataclass(frozen=True)
class OfPosition(OfGrid):
    position: str
    to_move: str | None


@dataclass(frozen=True)
class Verdict:
    """A value as users see it. Fields that do not apply to the game are None."""

    wins: bool
    """For the player to move. In a move, for the player who makes it."""
    margin: int | None = None
    """The first player's segments minus the second's at the end, drawn ones included."""
    plies: int | None = None
    """Moves to the end, the winner hurrying and the loser stalling. A move counts itself."""
    grundy: int | None = None
    """In a move, of the position that it leaves."""
    winner: str | None = None
    result: str | None = None
    """`win`, `draw` or `loss`, in games with draws."""
    score: int | None = None
    """For the first player, in a scoring game."""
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
    """`mover` is always the index of the player to move, and `child` the value after one of their moves."""

    players: tuple[str, ...] = ()
    """Empty where both players have the same moves, and so no names."""
    columns: ClassVar[tuple[str, ...]]
    shown: ClassVar[tuple[str, ...]]
    """The fields of a `Verdict` that measure a position, the telling one first."""
    deciding: ClassVar[int] = 2
    """How many of the first columns the best move alone decides."""

    @abstractmethod
    def preference(self, mover: int, child: Value) -> tuple[int, ...]:
        """The mover picks the move for which this is greatest."""

    def back_up(self, mover: int, children: Sequence[Value]) -> Value:
        """The value of a position that has moves."""
        return max(children, key=functools.partial(self.preference, mover))

    @abstractmethod
    def verdict(self, mover: int, value: Value) -> Verdict: ...

    @abstractmethod
    def move_verdict(self, mover: int, child: Value) -> Verdict: ...

    def settles(self, bounds: Bounds) -> bool:
        """Whether these bounds are an answer, though they leave a column open."""
        return False

    def bounds_in_words(self, mover: int, bounds: Bounds) -> str:
        low, high = (self.verdict(mover, value) for value in bounds)
        return low.words if low == high else shared_part(low, high).words


@functools.lru_cache(maxsize=1 << 16)
def verdict_of(
    kind: ValueKind, mover: int, known: Value | Bounds, of_move: bool = False
) -> Verdict:
    """Of a value, or of bounds that its kind says are an answer. Few distinct values occur, hence the cache."""
    describe = kind.move_verdict if of_move else kind.verdict
    if isinstance(known, Bounds):
        return shared_part(describe(mover, known.low), describe(mover, known.high))
    return describe(mover, known)


def shared_part(low: Verdict, high: Verdict) -> Verdict:
    """The fields and the first words on which two verdicts agree."""
    differing = {
        name: None for name in _VERDICT_FIELDS if getattr(low, name) != getattr(high, name)
    }
    words = (
        low.words
        if low.words == high.words
        else low.words.partition(" in ")[0] * (low.wins == high.wins)
    )
    return replace(low, **differing | {"words": words})  # type: ignore[arg-type]
