"""A source of answers: positions and a deadline in, exact values or bounds out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic

from gridsolve.core.ruleset import Position
from gridsolve.core.values import Known, Value


class Source(ABC, Generic[Position]):
    """Threads may share one. It writes nothing to the data directory."""

    method: str
    """`table`, `search`, `formula` or `cuts`."""
    searches = False
    """Whether it takes time. It is then asked about one position and its moves at once, and not under --no-search."""

    def prepare(self) -> None:  # noqa: B027 (most have nothing to prepare)
        """Compile or load, before the clock starts."""

    @abstractmethod
    def assess(self, positions: Sequence[Position], known: Sequence[Known], deadline: float) -> list[Known]:
        """What it can say of each position by the deadline, which is in `time.monotonic()`.

        None of `known`, which earlier sources gave, is exact. What it returns replaces that, unless it is None.
        """

    def best_move(self, position: Position, value: Value, deadline: float) -> tuple[str, Position] | None:
        """A move that keeps a position's value, if one can be found sooner than by assessing them all."""
        return None
