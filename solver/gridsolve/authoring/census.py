"""What sampling finds out about the size of a game, and the children that wait while it does."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from gridsolve.authoring.expansion import by_depth
from gridsolve.core.arrays import Words

Note = TypeVar("Note")

Branching = Sequence[tuple[int, Mapping[int, float]]]
"""Each depth in turn, with the moves that its average state has into each later depth."""


class Census(NamedTuple):
    """A count or an estimate of the states of a game."""

    states: float
    widest: float
    """The states of the largest depth."""
    moves: float
    deepest: int
    uncertainty: float
    """The true count may be this many times larger or smaller."""
    groups: float
    """How many times a depth is larger than its largest `shard_group`."""
    is_sampled: bool = True
    branching: Branching = ()
    """Where the moves of the sample led. It is empty unless a game with no cycles was sampled."""

    @property
    def depths_reached(self) -> int:
        """The most depths that the moves from one depth lead into, as far as is known."""
        return max((len(moves_into) for _, moves_into in self.branching), default=0) or 1


class Arrivals(Generic[Note]):
    """The children that wait at each depth. Each batch of them has a note."""

    def __init__(self) -> None:
        self._waiting: dict[int, list[tuple[Words, Note]]] = defaultdict(list)
        self._depths: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._depths)

    def add(self, rows: Words, depths: Words, note: Note) -> dict[int, int]:
        """Add some children, and return how many there are at each depth."""
        counts = {}
        for depth, part in by_depth(depths):
            if depth not in self._waiting:
                heapq.heappush(self._depths, depth)
            self._waiting[depth].append((rows[part], note))
            counts[depth] = len(self._waiting[depth][-1][0])
        return counts

    def take_first(self) -> tuple[int, list[tuple[Words, Note]]]:
        depth = heapq.heappop(self._depths)
        return depth, self._waiting.pop(depth)
