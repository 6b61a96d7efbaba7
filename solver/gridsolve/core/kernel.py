"""What a worker asks of an encoding: to discover one shard, and to solve one.

A shard is the part of a table that one task handles. To discover it is to find which of its states
play can reach. To solve it is to find their values from those of the shards that their moves lead
to, which are its needs. A state's key within its shard is two words, its class and its marks.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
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


def class_of_each_key(keys: Keys) -> Words:
    return np.repeat(keys.classes, np.diff(keys.starts))


class Stored(Protocol):
    """Another shard, unpacked only when asked, so that a task holds few at a time."""

    shard: int

    def keys(self) -> Keys: ...
    def values(self, keys: Keys | None = None) -> list[Array]:
        """Unpack the value columns. Format 2 needs the keys, so give them if you have them."""

    def carry(self) -> Array: ...
    def remember(self, name: str, make: Callable[[], Arrays]) -> Arrays:
        """Keep what is made from this shard for later tasks, as far as memory allows."""


Discovery = tuple[Keys, list[int]] | tuple[Keys, list[int], Sequence[Array]]
"""A shard's keys, its needs, and perhaps arrays that would save work in discovering those."""

KEPT_BY_DISCOVERY = "kept by discovery"
"""The name under which `Stored.remember` has the arrays of a discovery."""


class Solution(NamedTuple):
    values: list[Array]
    carry: Array | None = None
    """What a dense shard hands to those that need it, in place of its values."""


class Kernel(ABC):
    """Solves one shard at a time. Each method is pure, so a task may run twice."""

    @abstractmethod
    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        """Find a shard's values from its needs. Raises MissingState if they lack a child."""

    def contradictions(self, shard: int, values: list[Array]) -> int:
        """Count the values that break a theorem about the game."""
        return 0


class SparseKernel(Kernel):
    @abstractmethod
    def discover(self, shard: int, parents: Sequence[Stored]) -> Discovery:
        """Return a shard's reachable states, and the other shards that their moves lead to."""


Parcel = Sequence[Array]
"""What one shard's task sends to another's. Only the kernel knows what its arrays mean."""
Parcels = dict[int, Parcel]
"""Parcels by the shards that they are for, or once they have arrived, by those that sent them."""


class ShuffleKernel(Kernel):
    """A kernel whose shards send each other parcels, so that none has to read a whole layer."""

    @abstractmethod
    def gather(self, shard: int, arrivals: Iterable[Parcel]) -> tuple[Keys, Parcels]:
        """Discover a shard from the children that its parents sent. Return its own children too."""

    @abstractmethod
    def children(self, shard: int, keys: Keys) -> Parcels:
        """Return the children of a discovered shard again."""

    @abstractmethod
    def packed(self, children: Parcel) -> Parcel:
        """Return a parcel of children in a smaller form, which `gather` takes too."""

    @abstractmethod
    def ask(self, shard: int, keys: Keys) -> Parcels:
        """Return questions for the shard's needs, and for itself whatever `back_up` will need."""

    @abstractmethod
    def answer(self, solved: Stored, questions: Parcels) -> Parcels:
        """Return the answers of a solved shard. Raises MissingState if it lacks a child."""

    @abstractmethod
    def back_up(self, shard: int, answers: Parcels) -> Solution:
        """Find a shard's values from the answers of its needs, and from its own parcel."""
