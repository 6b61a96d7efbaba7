"""The tables of one search, which start small and grow with the work.

Touching new memory is slow, and a small table stays in the processor's cache. So tables give way to
larger ones only once they are well used, and their entries move with them.
"""

import math
import threading
from typing import NamedTuple

import numpy as np

from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Words
from gridsolve.search.entries import Costs, Entries, Harvest, size_of
from gridsolve.search.hooks import Hooks
from gridsolve.search.transpositions import allocate, copy_entries, take_unsent, words_of_entry

_FIRST_BYTES = 4 * MB
_GROWTH = 4
_BYTES_OF_A_SMALL_ENTRY = 32
_SHARE_OF_REGIONS = 0.7
"""A region has only one place in its table, so it suffers more from crowding than a position."""
_MOST_REGION_BYTES = 4 << 30
_WORDS_OF_A_STRETCH = 1 << 17
"""This is a whole number of buckets."""
_MOST_TAKEN_ENTRIES = 1 << 17
"""A harvest takes at most this many entries from each array, and leaves the rest for the next."""


class Arrays(NamedTuple):
    transpositions: Words
    regions: Words


class _Migration:
    """Entries on their way to larger arrays. Every thread helps, or one would hold up a proof."""

    def __init__(self, target: Arrays, stretches: list[Arrays]) -> None:
        self.target = target
        self.untaken = stretches
        self.unfinished = len(stretches)


def _stretches_of(arrays: Arrays) -> list[Arrays]:
    """Cut arrays into short ones that can be copied independently."""
    starts = range(0, max(map(len, arrays)), _WORDS_OF_A_STRETCH)
    return [
        Arrays(*(one[start : start + _WORDS_OF_A_STRETCH] for one in arrays)) for start in starts
    ]


class Tables:
    """What the searches of one game have learnt. Any number of threads may share it.

    It changes the work, and never an answer.
    """

    def __init__(self, hooks: Hooks, most_bytes: int) -> None:
        self._hooks = hooks
        self.most_bytes = most_bytes
        """The most memory that they take, even while they grow."""
        self._growing = threading.Lock()
        self._migration: _Migration | None = None
        self.nodes = 0
        """About how many nodes have been searched with these tables."""
        self._bytes = 0
        self._is_final = False
        self.arrays = self._allocate(_FIRST_BYTES)

    @property
    def nodes_until_growth(self) -> float:
        if self._is_final or self._migration:
            return math.inf
        return max(1, self._bytes // self._hooks.bytes_per_node - self.nodes)

    def count(self, nodes: int) -> None:
        """Count some searched nodes, and enlarge the tables if they are now outgrown."""
        self.nodes += nodes
        with self._growing:
            if self._migration is None and self._is_outgrown():
                larger = self._allocate(self._bytes * _GROWTH)
                self._migration = _Migration(larger, _stretches_of(self.arrays))
            migration = self._migration
        if migration:
            self._help_with(migration)

    def harvest(self, costs: Costs) -> Harvest:
        """Return the costly entries that no harvest has yet taken. This reads all the tables."""
        least_nodes = min(costs.to_send or costs.to_save, costs.to_save)
        key = np.empty(self._hooks.key_words, np.int64)
        to_send, to_save = [], []
        for array, holds_pairs in zip(self.arrays, (False, True), strict=True):
            words = words_of_entry(len(key), holds_pairs)
            taken = np.empty((_MOST_TAKEN_ENTRIES, words), np.int64)
            nodes = np.empty(_MOST_TAKEN_ENTRIES, np.int64)
            count = take_unsent(array, holds_pairs, key, least_nodes, taken.ravel(), nodes)
            taken, nodes = taken[:count], nodes[:count]
            to_send.append(taken[nodes >= (costs.to_send or math.inf)].tobytes())
            to_save.append(taken[nodes >= costs.to_save].tobytes())
        return Harvest(to_send, to_save)

    def take_in(self, entries: Entries) -> None:
        """Add the entries of a harvest from other tables of the same game."""
        arrays = Arrays(*(np.frombuffer(data, np.int64).copy() for data in entries))
        self.count(size_of(entries) // _BYTES_OF_A_SMALL_ENTRY)  # They need room too.
        self._copy(arrays, self.arrays)

    def compile(self) -> None:
        """Compile or load the kernel that growing needs, if they may grow."""
        if not self._is_final:
            nothing = Arrays(allocate(0), allocate(0))
            self._copy(nothing, nothing)

    def _help_with(self, migration: _Migration) -> None:
        """Copy stretches until none is left. Whoever finishes the last one changes the arrays."""
        while migration.untaken:
            try:
                stretch = migration.untaken.pop()
            except IndexError:  # Another thread has just taken it.
                return
            try:
                self._copy(stretch, migration.target)
            finally:  # If Ctrl-C has left a stretch behind, only some work is lost.
                with self._growing:
                    migration.unfinished -= 1
                    if not migration.unfinished:
                        self.arrays = migration.target
                        self._migration = None

    def _is_outgrown(self) -> bool:
        return not self._is_final and self.nodes >= self._bytes // self._hooks.bytes_per_node

    def _allocate(self, size: int) -> Arrays:
        """Return empty arrays of this size, or of all the room if no further step would fit."""
        if size + size * _GROWTH > self.most_bytes:
            size = self.most_bytes - self._bytes
            self._is_final = True
        self._bytes = size
        region_bytes = 0
        if self._hooks.has_regions:
            region_bytes = min(int(size * _SHARE_OF_REGIONS), _MOST_REGION_BYTES)
        return Arrays(allocate(size - region_bytes), allocate(region_bytes))

    def _copy(self, source: Arrays, target: Arrays) -> None:
        key = np.empty(self._hooks.key_words, np.int64)
        copy_entries(source.transpositions, target.transpositions, False, key)
        copy_entries(source.regions, target.regions, True, key)
