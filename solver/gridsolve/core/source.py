"""A source of answers: positions and a deadline in, exact values or bounds out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from gridsolve.core.ruleset import Position
from gridsolve.core.text import signed
from gridsolve.core.values import Known, Value
from gridsolve.errors import Damaged


@dataclass(frozen=True)
class Piece:
    """A smaller grid that a grid was cut into, and the bound that search gave on its margin."""

    size: str
    copies: int
    first: str
    """Who moves first in it."""
    at_least: int | None = None
    at_most: int | None = None
    position: str | None = None
    """The diagram that it starts from, unless that is the empty grid."""
    correction: int | None = None
    """What each copy adds to the whole grid's margin besides its own, if anything."""

    @property
    def total(self) -> int:
        """What all the copies add to the bound on the whole grid's margin."""
        return self.copies * ((self.at_least or self.at_most or 0) + (self.correction or 0))

    def __str__(self) -> str:
        if self.at_least is None:
            bound = f"at most {signed(self.at_most or 0)}"
        else:
            bound = f"at least {signed(self.at_least)}"
        words = f"{self.copies:,} of {self.size} with {self.first.title()} first: margin {bound}"
        if self.correction:
            words += f", corrected by {signed(self.correction)}"
        if self.position:
            words += f', from "{self.position}"'
        return words


class Source(ABC, Generic[Position]):
    """One way to learn values. Threads may share it, and it stores nothing."""

    method: str
    """`table`, `search`, `formula` or `cuts`."""
    searches = False
    """Whether it takes time.

    It is then asked about one position and its moves at once, and not under --no-search.
    """
    rests_on_search = False
    """Whether it is a table whose values came from search, as those of a table to a depth do."""
    pieces: tuple[Piece, ...] | None = None
    """With `cuts`, once it has answered."""

    @property
    def ran_out_of_memory(self) -> bool:
        """Whether its memory, and not the clock, stopped it when it last left something open."""
        return False

    def prepare(self) -> None:
        """Compile or load, before the clock starts."""

    @abstractmethod
    def assess(
        self, positions: Sequence[Position], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        """Return what it can say of each position by a deadline in `time.monotonic()`.

        `known` is what earlier sources gave, of which nothing is exact. Each result replaces that,
        unless it is None.
        """

    def survey(
        self,
        parent: Position,
        positions: Sequence[Position],
        known: Sequence[Known],
        deadline: float,
    ) -> list[Known]:
        """Assess for a player who waits for hints, and cares more who wins than by how much.

        Each of the `positions` is `parent`, or follows it by one move.
        """
        return self.assess(positions, known, deadline)

    def best_move(
        self, position: Position, value: Value, deadline: float
    ) -> tuple[str, Position, Value] | None:
        """Return a move that keeps a position's value, with its position and value.

        A source returns None unless this is quicker for it than assessing every move.
        """
        return None

    def disown(self, reason: str) -> None:
        """Raise the error for values of this source that contradict each other."""
        raise Damaged(
            f"An answer by {self.method} was withheld: {reason}. This is a fault of gridsolve."
        )
