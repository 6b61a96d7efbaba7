"""The two formats of a table's blocks, behind one interface.

A table's layout names its format, and `format_of` is the only place that chooses by that number.
Single blocks are read with NumPy alone, so that a query does not wait for Numba to load. Whole
shards go through compiled code, the format's packer, which is imported when it is first needed.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Layout
from gridsolve.core.kernel import Keys
from gridsolve.storage.codecs import compact
from gridsolve.storage.codecs.blocks import FIRST_ROW, ITEMS, ROWS_PER_BLOCK, Blocks
from gridsolve.storage.codecs.sorted_keys import groups


class FoundKeys(NamedTuple):
    """The states of a lookup that were found in one block of keys."""

    block: int
    asked: Words
    """The index of each of these states among all that the lookup asks for."""
    rows: Words
    """The row of each, counted from the first row of the block."""
    subsets: Array
    """The subset bits of every key in the block."""


class ValueRows(NamedTuple):
    """The states of a lookup whose values lie in one block of values."""

    block: int
    asked: Words
    """The index of each of these states among all that the lookup asks for."""
    rows: Words
    """The row of each, counted from the first row of the block."""
    read: Callable[[], list[Array]]
    """Unpacks the columns of the block."""


class Packer(Protocol):
    """A module of compiled code that packs and unpacks whole shards in one format."""

    def pack_keys(self, seed: int, keys: Keys, subset_bits: int) -> tuple[Array, int]:
        """Return the record of some keys, and the number of rows that they stand for."""

    def append_keys(
        self, blocks: Blocks, block: int, subset_bits: int, keys: Keys, found: int, start: int
    ) -> int:
        """Unpack a block into `keys`, which has `found` classes and `start` keys so far.

        Returns the new number of classes, or -1 if the block is malformed.
        """

    def pack_values(
        self, seed: int, columns: Sequence[Array], keys: Keys | None, subset_bits: int
    ) -> Array:
        """Return the record of a shard's values."""

    def unpack_values(
        self, blocks: Blocks, keys: Keys | None, subset_bits: int, columns: Sequence[Array]
    ) -> None:
        """Fill `columns` with a shard's values."""


class BlockFormat(ABC):
    """What the blocks of a table with some layout hold."""

    values_need_keys: bool
    """Whether a shard's values can be packed and unpacked only with its keys at hand."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    @abstractmethod
    def packer(self) -> Packer:
        """Return the code for whole shards. This loads Numba."""

    @abstractmethod
    def read_keys(self, keys: Blocks, block: int) -> tuple[Words, Words]:
        """Return the class and the marks of each key in a block."""

    @abstractmethod
    def locate_values(
        self, keys: Blocks, values: Blocks, found: Iterator[FoundKeys]
    ) -> Iterator[ValueRows]:
        """Yield where the values are, for states whose keys were found."""


class PlanesFormat(BlockFormat):
    """Format 1, which `blocks` describes. Each block of values has a fixed number of rows."""

    values_need_keys = False

    def packer(self) -> Packer:
        from gridsolve.storage.codecs import planes_packing

        return planes_packing

    def read_keys(self, keys: Blocks, block: int) -> tuple[Words, Words]:
        return keys.keys(block)

    def locate_values(
        self, keys: Blocks, values: Blocks, found: Iterator[FoundKeys]
    ) -> Iterator[ValueRows]:
        asked, rows = [], []
        for part in found:
            asked.append(part.asked)
            rows.append(part.rows + keys.index.item(part.block, FIRST_ROW))
        return self.locate_rows(values, np.concatenate(asked), np.concatenate(rows))

    def locate_rows(self, values: Blocks, asked: Words, rows: Words) -> Iterator[ValueRows]:
        """Yield where the values are, for rows that are counted from the start of the shard."""
        types = [kind for _, kind in self._layout.columns]
        for block, inside in groups(rows // ROWS_PER_BLOCK):
            read = partial(values.values, block, types)
            yield ValueRows(block, asked[inside], rows[inside] % ROWS_PER_BLOCK, read)


class CompactFormat(BlockFormat):
    """Format 2, which `compact` describes. A block of values has the rows of a block of keys."""

    values_need_keys = True

    def packer(self) -> Packer:
        from gridsolve.storage.codecs import compact_packing

        return compact_packing

    def read_keys(self, keys: Blocks, block: int) -> tuple[Words, Words]:
        count = keys.index.item(block, ITEMS)
        return compact.read_keys(keys.raw(block), count, self._layout.subset_bits)

    def locate_values(
        self, keys: Blocks, values: Blocks, found: Iterator[FoundKeys]
    ) -> Iterator[ValueRows]:
        for part in found:
            read = partial(self._read_values, values, part)
            yield ValueRows(part.block, part.asked, part.rows, read)

    def _read_values(self, values: Blocks, part: FoundKeys) -> list[Array]:
        return compact.read_values(values.raw(part.block), part.subsets)


class CompiledCompactFormat(CompactFormat):
    """Format 2 with single blocks read by compiled code too, which is three times as quick."""

    def read_keys(self, keys: Blocks, block: int) -> tuple[Words, Words]:
        from gridsolve.storage.codecs import compact_packing

        return compact_packing.read_keys(keys, block, self._layout.subset_bits)

    def _read_values(self, values: Blocks, part: FoundKeys) -> list[Array]:
        from gridsolve.storage.codecs import compact_packing

        return compact_packing.read_values(values, part.block, part.subsets)


def format_of(layout: Layout, may_load_numba: bool = False) -> BlockFormat:
    """Return a layout's format. With `may_load_numba`, compiled code reads single blocks too."""
    if layout.format == 1:
        return PlanesFormat(layout)
    return CompiledCompactFormat(layout) if may_load_numba else CompactFormat(layout)
