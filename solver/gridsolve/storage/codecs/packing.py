"""Compiled packing of whole shards into records, in either table format, and of format 1's blocks."""

from collections.abc import Iterator, Sequence

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Layout
from gridsolve.core.kernel import Keys
from gridsolve.errors import BadRecord
from gridsolve.storage.codecs import compact_packing
from gridsolve.storage.codecs.blocks import (
    ITEMS,
    KEYS_PER_BLOCK,
    ROWS_PER_BLOCK,
    Block,
    Blocks,
    Buffer,
    join_blocks,
)

_CARRY_BLOCK = 1 << 22


def pack_keys(seed: int, keys: Keys, layout: Layout) -> tuple[Array, int]:
    """The record, and the number of rows that the keys stand for."""
    if layout.format > 1:
        return compact_packing.pack_keys(seed, keys, layout.subset_bits)
    rows = 0

    def blocks() -> Iterator[Block]:
        nonlocal rows
        for start in range(0, len(keys.marks), KEYS_PER_BLOCK):
            end = min(start + KEYS_PER_BLOCK, len(keys.marks))
            first, last = keys.starts.searchsorted([start + 1, end]).tolist()
            classes, marks = keys.classes[first - 1 : last], keys.marks[start:end]
            edges = keys.starts[first - 1 : last + 1].clip(start, end)
            steps = (
                classes[:1],
                classes[1:] - classes[:-1],
                edges[1:] - edges[:-1],
                marks[:1],
                marks[1:] ^ marks[:-1],
            )
            yield [_planes(np.concatenate(steps))], (end - start, rows, classes[0], marks[0])
            rows += int(
                (
                    1 << np.bitwise_count(marks.astype(np.uint8) & (1 << layout.subset_bits) - 1)
                ).sum()
            )

    return join_blocks(seed, blocks()), rows


def unpack_keys(seed: int, record: Buffer, layout: Layout) -> Keys:
    blocks = Blocks(seed, record)
    total = blocks.items
    keys = Keys(np.empty(total, np.int64), np.empty(total + 1, np.int64), np.empty(total, np.int64))
    words = np.empty(3 * KEYS_PER_BLOCK, np.int64)
    found = start = 0
    for block, count in enumerate(blocks.index[:, ITEMS].tolist()):
        if layout.format > 1:
            found = compact_packing.read_keys(blocks, block, layout.subset_bits, keys, found, start)
        else:
            found = _read_keys(
                blocks.raw(block), count, words, keys.classes, keys.starts, found, keys.marks, start
            )
        if found < 0:
            raise BadRecord("a block of keys is malformed")
        start += count
    keys.starts[found] = total
    return Keys(keys.classes[:found].copy(), keys.starts[: found + 1].copy(), keys.marks)


def pack_values(seed: int, columns: Sequence[Array], layout: Layout, keys: Keys | None) -> Array:
    if layout.format > 1:
        assert keys is not None
        return compact_packing.pack_values(seed, columns, keys.marks, layout.subset_bits)

    def blocks() -> Iterator[Block]:
        for start in range(0, len(columns[0]), ROWS_PER_BLOCK):
            parts = [column[start : start + ROWS_PER_BLOCK] for column in columns]
            planes = [_planes(part) for part in parts]
            yield (
                [planes[0] if len(planes) == 1 else np.concatenate(planes)],
                (len(parts[0]), start),
            )

    return join_blocks(seed, blocks())


def unpack_values(seed: int, record: Buffer, layout: Layout, keys: Keys | None) -> list[Array]:
    """Format 1 does not need the keys."""
    blocks = Blocks(seed, record)
    total = blocks.items
    # Kernels load a word at a time, so each column has a word of room behind it.
    columns = [np.empty(total + 8, kind)[:total] for _, kind in layout.columns]
    if layout.format > 1:
        assert keys is not None
        compact_packing.unpack_values(blocks, keys.marks, layout.subset_bits, columns)
        return columns
    start = 0
    for block, rows in enumerate(blocks.index[:, ITEMS].tolist()):
        raw = blocks.raw(block)
        if len(raw) != rows * sum(column.itemsize for column in columns):
            raise BadRecord("a block of values is malformed")
        for column in columns:
            planes, raw = raw[: rows * column.itemsize], raw[rows * column.itemsize :]
            if column.itemsize == 1:
                column[start : start + rows] = planes.view(column.dtype)
            else:
                _join_planes(planes, column[start : start + rows])
        start += rows
    return columns


def pack_carry(seed: int, carry: Array) -> Array:
    raw = carry.view(np.uint8)
    parts = (raw[start : start + _CARRY_BLOCK] for start in range(0, len(raw), _CARRY_BLOCK))
    return join_blocks(seed, (([part], (len(part),)) for part in parts))


def unpack_carry(seed: int, record: Buffer) -> Array:
    blocks = Blocks(seed, record)
    return np.concatenate([blocks.raw(block) for block in range(len(blocks))]).view(np.int64)


def _planes(numbers: Array) -> Array:
    return numbers.view(np.uint8).reshape(-1, numbers.itemsize).T.ravel()


@kernel
def _join_planes(raw: Array, numbers: Array) -> None:
    count = len(numbers)
    for i in range(count):
        numbers[i] = raw[i]
    for byte in range(1, numbers.itemsize):
        plane = raw[byte * count : (byte + 1) * count]
        for i in range(count):
            numbers[i] |= np.int64(plane[i]) << 8 * byte


@kernel
def _read_keys(
    raw: Array,
    keys: int,
    words: Words,
    classes: Words,
    starts: Words,
    found: int,
    marks: Words,
    key: int,
) -> int:
    """Append a block. Returns the number of classes found so far, or -1 if the block makes no sense."""
    length = len(raw) // 8
    count = (length - keys) // 2
    if not 0 < count <= keys or length > len(words):
        return -1
    for i in range(length):
        word = np.int64(0)
        for byte in range(8):
            word |= np.int64(raw[at(byte * length + i)]) << 8 * byte
        words[i] = word
    total, end = 0, key + keys
    for i in range(keys):
        total ^= words[at(2 * count + i)]
        marks[at(key + i)] = total
    current = 0
    for i in range(count):
        current += words[i]
        if not 0 < words[at(count + i)] <= end - key:
            return -1
        if i or not found or classes[found - 1] != current:
            classes[at(found)], starts[at(found)] = current, key
            found += 1
        key += words[at(count + i)]
    return found if key == end else -1
