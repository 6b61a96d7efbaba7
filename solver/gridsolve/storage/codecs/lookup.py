"""Finds single states in a shard's blocks. It uses NumPy alone, so that a query does not wait for Numba to load."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Layout
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage.codecs import compact
from gridsolve.storage.codecs.array_cache import ArrayCache
from gridsolve.storage.codecs.blocks import (
    FIRST_CLASS,
    FIRST_MARKS,
    FIRST_ROW,
    ITEMS,
    ROWS_PER_BLOCK,
    Blocks,
)
from gridsolve.storage.codecs.sorted_keys import as_strings, as_words

_REMEMBERED_BYTES = 128 << 20
_SUBSETS = range(1 << compact.MOST_SUBSET_BITS)
# Where a subset comes among the subsets of a set of bits, or -1.
_SUBSET_RANK = np.array(
    [
        [
            sum(less & whole == less for less in range(part)) if part & whole == part else -1
            for part in _SUBSETS
        ]
        for whole in _SUBSETS
    ]
)


class Lookup:
    """It remembers the latest blocks of one table. Threads may share it."""

    def __init__(self) -> None:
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
        """The value columns of some states of one shard. Raises MissingState if one is not there."""
        columns = [np.empty(len(marks), np.int64) for _ in layout.columns]

        def remember(kind: str, block: int, make: Callable[[], list[Array]]) -> list[Array]:
            return self._recent.get((kind, shard, block), make, _REMEMBERED_BYTES)

        def fill(asked: Words, block: int, rows: Words, make: Callable[[], list[Array]]) -> None:
            if block >= len(values) or rows.max() >= values.index.item(block, ITEMS):
                raise BadRecord("a state has no value")
            for column, part in zip(columns, remember("values", block, make), strict=True):
                column[asked] = part[rows]

        def fill_by_row(asked: Words, rows: Words) -> None:
            types = [kind for _, kind in layout.columns]
            for block, inside in groups(rows // ROWS_PER_BLOCK):
                fill(
                    asked[inside],
                    block,
                    rows[inside] % ROWS_PER_BLOCK,
                    partial(values.values, block, types),
                )

        if keys is None:
            fill_by_row(np.arange(len(marks)), marks)
            return columns
        subsets, rows = (1 << layout.subset_bits) - 1, np.empty(len(marks), np.int64)
        # A key's low bits are not known in advance, so ask with all of them set and take the key at or before.
        wanted, firsts = (
            as_strings([classes, marks | subsets]),
            keys.index[:, [FIRST_CLASS, FIRST_MARKS]].T,
        )
        containing = np.searchsorted(as_strings([*firsts]), wanted, side="right") - 1
        if containing.min() < 0:
            raise MissingState("a state is missing")
        for block, asked in groups(containing):
            held, offsets, wholes = remember(
                "keys", block, partial(_searchable, layout, keys, block)
            )
            places = np.searchsorted(held, wanted[asked], side="right") - 1
            found_classes, found_marks = as_words(held[places])
            ranks = _SUBSET_RANK[wholes[places], marks[asked] & subsets]
            same_marks = found_marks | subsets == marks[asked] | subsets
            if not np.all((found_classes == classes[asked]) & same_marks & (ranks >= 0)):
                raise MissingState("a state is missing")
            if layout.format == 1:
                rows[asked] = offsets[places] + ranks + keys.index.item(block, FIRST_ROW)
            else:
                fill(
                    asked,
                    block,
                    offsets[places] + ranks,
                    partial(_compact_values, values, block, wholes),
                )
        if layout.format == 1:
            fill_by_row(np.arange(len(rows)), rows)
        return columns


def groups(labels: Words) -> Iterator[tuple[int, Words]]:
    """Each label with the places where it occurs."""
    order = np.argsort(labels)
    edges = [
        0,
        *(np.flatnonzero(labels[order[1:]] != labels[order[:-1]]) + 1).tolist(),
        len(labels),
    ]
    for start, end in zip(edges, edges[1:] if len(labels) else [], strict=False):
        yield labels.item(order[start]), order[start:end]


def _searchable(layout: Layout, blocks: Blocks, block: int) -> list[Array]:
    """The keys, the first row of each within the block, and their subset bits."""
    if layout.format == 1:
        classes, marks = blocks.keys(block)
    else:
        classes, marks = compact.read_keys(
            blocks.raw(block), blocks.index.item(block, ITEMS), layout.subset_bits
        )
    wholes = marks.astype(np.uint8) & (1 << layout.subset_bits) - 1
    rows = 1 << np.bitwise_count(wholes)
    return [as_strings([classes, marks]), np.cumsum(rows, dtype=np.int32) - rows, wholes]


def _compact_values(blocks: Blocks, block: int, wholes: Array) -> list[Array]:
    return compact.read_values(blocks.raw(block), wholes)
