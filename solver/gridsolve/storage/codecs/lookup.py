"""Finds the values of single states in a shard, unpacking only the blocks that hold them.

A key stands for one state, and so one row, for each subset of its low bits, the subset bits. By
default a lookup uses NumPy alone, so that a query does not wait for Numba to load.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Layout
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage.codecs import compact
from gridsolve.storage.codecs.array_cache import ArrayCache
from gridsolve.storage.codecs.blocks import FIRST_CLASS, FIRST_MARKS, ITEMS, Blocks
from gridsolve.storage.codecs.formats import FoundKeys, PlanesFormat, format_of
from gridsolve.storage.codecs.sorted_keys import as_strings, as_words, groups

_CACHE_BYTES = 128 << 20


def _subset_ranks() -> Words:
    count = 1 << compact.MOST_SUBSET_BITS
    ranks = np.full((count, count), -1)
    for whole in range(count):
        for rank, subset in enumerate(compact.subsets_of(whole)):
            ranks[whole, subset] = rank
    return ranks


_SUBSET_RANK = _subset_ranks()
"""At [whole, part] is the place of `part` among the subsets of `whole`, or -1 if it is none."""


class Lookup:
    """Reads states of one table, and caches the latest blocks. Threads may share it."""

    def __init__(self, may_load_numba: bool = False) -> None:
        self._may_load_numba = may_load_numba
        self._recent = ArrayCache()

    def read(
        self,
        layout: Layout,
        shard: int,
        keys: Blocks | None,
        values: Blocks,
        classes: Words,
        marks: Words,
    ) -> list[Words]:
        """Return the value columns of some states of one shard.

        Raises MissingState if one of them is not there.
        """
        if keys is None:
            # A dense table has no keys. Its marks are row numbers, and its values are planes.
            located = PlanesFormat(layout).locate_rows(values, np.arange(len(marks)), marks)
        else:
            found = self._find_keys(layout, shard, keys, classes, marks)
            located = format_of(layout, self._may_load_numba).locate_values(keys, values, found)

        columns = [np.empty(len(marks), np.int64) for _ in layout.columns]
        for block, asked, rows, read in located:
            if block >= len(values) or rows.max() >= values.index.item(block, ITEMS):
                raise BadRecord("a state has no value")
            stored_columns = self._recent.get(("values", shard, block), read, _CACHE_BYTES)
            for column, stored in zip(columns, stored_columns, strict=True):
                column[asked] = stored[rows]
        return columns

    def _find_keys(
        self, layout: Layout, shard: int, keys: Blocks, classes: Words, marks: Words
    ) -> Iterator[FoundKeys]:
        """Yield the rows of some states, for one block of keys at a time."""
        subset_mask = (1 << layout.subset_bits) - 1
        # The subset bits of a state's key are not known in advance. So search with all of them
        # set, and take the key at or before that place.
        wanted = as_strings([classes, marks | subset_mask])
        first_keys = as_strings([keys.index[:, FIRST_CLASS], keys.index[:, FIRST_MARKS]])
        containing = np.searchsorted(first_keys, wanted, side="right") - 1
        if containing.min() < 0:
            raise MissingState("a state is missing")

        for block, asked in groups(containing):
            unpack = partial(self._searchable_keys, layout, keys, block)
            stored, first_rows, subsets = self._recent.get(
                ("keys", shard, block), unpack, _CACHE_BYTES
            )
            places = np.searchsorted(stored, wanted[asked], side="right") - 1
            found_classes, found_marks = as_words(stored[places])
            ranks = _SUBSET_RANK[subsets[places], marks[asked] & subset_mask]
            same_marks = (found_marks | subset_mask) == (marks[asked] | subset_mask)
            if not np.all((found_classes == classes[asked]) & same_marks & (ranks >= 0)):
                raise MissingState("a state is missing")
            yield FoundKeys(block, asked, first_rows[places] + ranks, subsets)

    def _searchable_keys(self, layout: Layout, keys: Blocks, block: int) -> list[Array]:
        """Return a block's keys as strings, the first row of each in it, and their subset bits."""
        classes, marks = format_of(layout, self._may_load_numba).read_keys(keys, block)
        subsets = marks.astype(np.uint8) & ((1 << layout.subset_bits) - 1)
        row_counts = 1 << np.bitwise_count(subsets)
        first_rows = np.cumsum(row_counts, dtype=np.int32) - row_counts
        return [as_strings([classes, marks]), first_rows, subsets]
