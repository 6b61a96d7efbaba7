"""Compiled packing of whole shards into the records of `tables.blocks`, and the digest of their rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from gridsolve.compiled.bits import at, popcount, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.errors import BadRecord
from gridsolve.storage.blocks import ITEMS, KEYS_PER_BLOCK, ROWS_PER_BLOCK, Blocks, Buffer, join_blocks

_CARRY_BLOCK = 1 << 22


def pack_keys(seed: int, keys: Keys, subset_bits: int) -> tuple[Array, int]:
    """The record, and the number of rows that the keys stand for."""
    words, raw = np.empty(3 * KEYS_PER_BLOCK, np.int64), np.empty(24 * KEYS_PER_BLOCK, np.uint8)
    rows = 0

    def blocks() -> Iterator[tuple[Buffer, Sequence[int]]]:
        nonlocal rows
        for start in range(0, len(keys.marks), KEYS_PER_BLOCK):
            end = min(start + KEYS_PER_BLOCK, len(keys.marks))
            length, first_class, block_rows = _write_keys(*keys, start, end, (1 << subset_bits) - 1, words, raw)
            yield raw[:length], (end - start, rows, first_class, keys.marks[start])
            rows += block_rows

    return join_blocks(seed, blocks()), rows


def unpack_keys(seed: int, record: Buffer) -> Keys:
    blocks = Blocks(seed, record)
    total = blocks.items
    classes, starts, marks = (np.empty(total, np.int64), np.empty(total + 1, np.int64), np.empty(total, np.int64))
    words = np.empty(3 * KEYS_PER_BLOCK, np.int64)
    found = start = 0
    for block, count in enumerate(blocks.index[:, ITEMS].tolist()):
        found = _read_keys(blocks.raw(block), count, words, classes, starts, found, marks, start)
        if found < 0:
            raise BadRecord("a block of keys is malformed")
        start += count
    starts[found] = total
    return Keys(classes[:found].copy(), starts[: found + 1].copy(), marks)


def pack_values(seed: int, columns: Sequence[Array]) -> Array:
    def blocks() -> Iterator[tuple[Buffer, Sequence[int]]]:
        for start in range(0, len(columns[0]), ROWS_PER_BLOCK):
            parts = [column[start : start + ROWS_PER_BLOCK] for column in columns]
            planes = [part.view(np.uint8) if part.itemsize == 1 else _planes(part) for part in parts]
            yield planes[0] if len(planes) == 1 else np.concatenate(planes), (len(parts[0]), start)

    return join_blocks(seed, blocks())


def unpack_values(seed: int, record: Buffer, types: Sequence[str]) -> list[Array]:
    blocks = Blocks(seed, record)
    total = blocks.items
    # Kernels load a word at a time, so each column has a word of room behind it.
    columns = [np.empty(total + 8, kind)[:total] for kind in types]
    start = 0
    for block, rows in enumerate(blocks.index[:, ITEMS].tolist()):
        raw = blocks.raw(block)
        if len(raw) != rows * sum(column.itemsize for column in columns):
            raise BadRecord("a block of values is malformed")
        for column in columns:
            planes, raw = raw[: rows * column.itemsize], raw[rows * column.itemsize :]
            _join_planes(planes, column[start : start + rows])
        start += rows
    return columns


def pack_carry(seed: int, carry: Array) -> Array:
    raw = carry.view(np.uint8)
    parts = (raw[start : start + _CARRY_BLOCK] for start in range(0, len(raw), _CARRY_BLOCK))
    return join_blocks(seed, ((part, (len(part),)) for part in parts))


def unpack_carry(seed: int, record: Buffer) -> Array:
    blocks = Blocks(seed, record)
    return np.concatenate([blocks.raw(block) for block in range(len(blocks))]).view(np.int64)


def digest(shard: int, keys: Keys | None, subset_bits: int, columns: Sequence[Array]) -> int:
    """The sum of a hash of each row, which no order of rows or of shards changes."""
    if keys is None:
        return sum(_dense_digest(shard, number, column) for number, column in enumerate(columns)) % 2**64
    classes, marks = each_row(keys, subset_bits, len(columns[0]))
    return sum(_digest(classes, marks, number, column) for number, column in enumerate(columns)) % 2**64


def each_row(keys: Keys, subset_bits: int, rows: int) -> tuple[Words, Words]:
    """The class and marks of each row."""
    classes, marks = np.empty((2, rows + 1), np.int64)
    if _spell_rows(*keys, (1 << subset_bits) - 1, classes, marks) != rows:
        raise BadRecord("a shard's keys and values differ in number")
    return classes[:rows], marks[:rows]


@kernel
def _spell_rows(classes: Words, starts: Words, marks: Words, subsets: int, row_classes: Words, row_marks: Words) -> int:
    row = 0
    for block in range(len(classes)):
        for key in range(starts[block], starts[block + 1]):
            largest, subset = marks[at(key)] & subsets, 0
            if row + (1 << popcount(largest)) > len(row_marks):
                return -1
            for _ in range(1 << popcount(largest)):
                row_classes[at(row)], row_marks[at(row)] = classes[block], marks[at(key)] ^ largest | subset
                subset = (subset - largest) & largest
                row += 1
    return row


@inline
def _mix(word: int) -> int:
    word = (word ^ shift_right(word, 31)) * 0x2545F4914F6CDD1D
    word = (word ^ shift_right(word, 29)) * 0x5851F42D4C957F2D
    return word ^ shift_right(word, 32)


@inline
def _hash_value(first: int, second: int, number: int, value: int) -> int:
    return _mix(_mix(_mix(first + 1) + second) + (value << 8 | number))


@kernel
def _digest(classes: Words, marks: Words, number: int, column: Array) -> int:
    total = 0
    for row in range(len(column)):
        total += _hash_value(classes[row], marks[row], number, column[row])
    return total


@kernel
def _dense_digest(shard: int, number: int, column: Array) -> int:
    total = 0
    for row in range(len(column)):
        total += _hash_value(shard, row, number, column[row])
    return total


@kernel
def _planes(numbers: Array) -> Array:
    count = len(numbers)
    raw = np.empty(count * numbers.itemsize, np.uint8)
    for byte in range(numbers.itemsize):
        plane = raw[byte * count : (byte + 1) * count]
        for i in range(count):
            plane[i] = numbers[i] >> 8 * byte & 255
    return raw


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
def _write_keys(
    classes: Words, starts: Words, marks: Words, start: int, end: int, subsets: int, words: Words, raw: Array
) -> tuple[int, int, int]:
    first = int(np.searchsorted(starts, start, side="right")) - 1
    count = int(np.searchsorted(starts, end)) - first
    for i in range(count):
        words[i] = classes[first + i] - (classes[first + i - 1] if i else 0)
        words[count + i] = min(end, starts[first + i + 1]) - max(start, starts[first + i])
    rows = before = 0
    for key in range(start, end):
        words[at(2 * count + key - start)], before = marks[at(key)] ^ before, marks[at(key)]
        rows += 1 << popcount(before & subsets)
    length = 8 * (2 * count + end - start)
    raw[:length] = _planes(words[: length // 8])
    return length, classes[first], rows


@kernel
def _read_keys(
    raw: Array, keys: int, words: Words, classes: Words, starts: Words, found: int, marks: Words, key: int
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
