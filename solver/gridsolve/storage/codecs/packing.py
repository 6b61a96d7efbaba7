"""Packs a whole shard's keys, values or carry into a record, and unpacks them again.

The table's format does the work on each block. `seed` ties a record's checksums to its table and
its key, as `blocks` explains. To read a few states without loading Numba, use `lookup`.
"""

from collections.abc import Sequence

import numpy as np

from gridsolve.core.arrays import Array
from gridsolve.core.encoding import Layout
from gridsolve.core.kernel import Keys
from gridsolve.errors import BadRecord
from gridsolve.storage.codecs.blocks import ITEMS, Blocks, Buffer, join_blocks
from gridsolve.storage.codecs.formats import format_of

_CARRY_BLOCK_BYTES = 1 << 22


def pack_keys(seed: int, keys: Keys, layout: Layout) -> tuple[Array, int]:
    """Return the record, and the number of rows that the keys stand for."""
    return format_of(layout).packer().pack_keys(seed, keys, layout.subset_bits)


def unpack_keys(seed: int, record: Buffer, layout: Layout) -> Keys:
    packer = format_of(layout).packer()
    blocks = Blocks(seed, record)
    total = blocks.items
    # The number of classes is not stored, so leave room for one for each key.
    keys = Keys(np.empty(total, np.int64), np.empty(total + 1, np.int64), np.empty(total, np.int64))
    class_count = start = 0
    for block, key_count in enumerate(blocks.index[:, ITEMS].tolist()):
        class_count = packer.append_keys(
            blocks, block, layout.subset_bits, keys, class_count, start
        )
        if class_count < 0:
            raise BadRecord("a block of keys is malformed")
        start += key_count
    keys.starts[class_count] = total
    classes = keys.classes[:class_count].copy()
    starts = keys.starts[: class_count + 1].copy()
    return Keys(classes, starts, keys.marks)


def pack_values(seed: int, columns: Sequence[Array], layout: Layout, keys: Keys | None) -> Array:
    """Return the record. `keys` may be None unless the format's `values_need_keys`."""
    return format_of(layout).packer().pack_values(seed, columns, keys, layout.subset_bits)


def unpack_values(seed: int, record: Buffer, layout: Layout, keys: Keys | None) -> list[Array]:
    """Return the columns. `keys` may be None unless the format's `values_need_keys`."""
    blocks = Blocks(seed, record)
    total = blocks.items
    # Kernels load a word at a time, so each column has a word of room behind it.
    columns = [np.empty(total + 8, kind)[:total] for _, kind in layout.columns]
    format_of(layout).packer().unpack_values(blocks, keys, layout.subset_bits, columns)
    return columns


def pack_carry(seed: int, carry: Array) -> Array:
    """Return the record of a shard's carry, which is plain words in every format."""
    raw = carry.view(np.uint8)
    starts = range(0, len(raw), _CARRY_BLOCK_BYTES)
    parts = (raw[start : start + _CARRY_BLOCK_BYTES] for start in starts)
    return join_blocks(seed, (([part], (len(part),)) for part in parts))


def unpack_carry(seed: int, record: Buffer) -> Array:
    blocks = Blocks(seed, record)
    return np.concatenate([blocks.raw(block) for block in range(len(blocks))]).view(np.int64)
