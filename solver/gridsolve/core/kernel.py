"""What a worker asks of an encoding: to discover one shard, and to solve one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from gridsolve.core.arrays import Array, Words

Arrays = TypeVar("Arrays", bound=Sequence[Array])


class Keys(NamedTuple):
    """The keys of a shard, sorted. Class i has the block `marks[starts[i]:starts[i + 1]]`."""

    classes: Words
    starts: Words
    marks: Words


def group_keys(classes: Words, marks: Words) -> Keys:
    """Group sorted keys by class."""
    starts = np.flatnonzero(np.diff(classes, prepend=-1))
    return Keys(classes[starts], np.append(starts, len(marks)), marks)


class Stored(Protocol):
    """Another shard, unpacked only when asked, so that a task holds few at a time."""

    shard: int

    def keys(self) -> Keys: ...
    def values(self, keys: Keys | None = None) -> list[Array]:
        """Table format 2 reads them by the keys, so whoever has those may save their unpacking."""

    def carry(self) -> Array: ...
    def remember(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        """Keep what is made from this shard for the next tasks, as far as the memory budget allows."""


Discovery = tuple[Keys, list[int]] | tuple[Keys, list[int], Sequence[Array]]
"""The keys, the needs, and perhaps arrays that would save the needs some work. Those are remembered, as:"""
KEPT_BY_DISCOVERY = "kept by discovery"


class Solution(NamedTuple):
    values: list[Array]
    carry: Array | None = None
    """What a dense shard hands to those that need it, in place of its values."""


class Kernel(ABC):
    """Solves one shard at a time. Each method is pure, so a task may run twice."""

    @abstractmethod
    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        """The values of a shard, from those that it needs. Raises MissingState if they lack a child."""

    def contradictions(self, shard: int, values: list[Array]) -> int:
        """How many values break a theorem about the game."""
        return 0


class SparseKernel(Kernel):
    @abstractmethod
    def discover(self, shard: int, parents: Sequence[Stored]) -> Discovery:
        """The reachable states of a shard, and the other shards that their moves lead to."""
