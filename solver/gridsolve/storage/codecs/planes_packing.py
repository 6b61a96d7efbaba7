"""The packer of table format 1: compiled code that packs and unpacks whole shards.

`blocks` describes the format, and `formats.Packer` says what the public functions do.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.errors import BadRecord
from gridsolve.storage.codecs.blocks import (
    ITEMS,
    KEYS_PER_BLOCK,
    ROWS_PER_BLOCK,
    Block,
    Blocks,
    join_blocks,
)

_MOST_WORDS = 3 * KEYS_PER_BLOCK
"""A block of keys is longest when each key has a class of its own."""


def pack_keys(seed: int, keys: Keys, subset_bits: int) -> tuple[Array, int]:
    rows = 0

    def blocks() -> Iterator[Block]:
        nonlocal rows
        for start in range(0, len(keys.marks), KEYS_PER_BLOCK):
            end = min(start + KEYS_PER_BLOCK, len(keys.marks))
            first, last = keys.starts.searchsorted([start + 1, end]).tolist()
            classes = keys.classes[first - 1 : last]
            edges = keys.starts[first - 1 : last + 1].clip(start, end)
            marks = keys.marks[start:end]

            class_steps = classes[1:] - classes[:-1]
            class_lengths = edges[1:] - edges[:-1]
            mark_changes = marks[1:] ^ marks[:-1]
            words = np.concatenate(
                [classes[:1], class_steps, class_lengths, marks[:1], mark_changes]
            )
            yield [_to_planes(words)], (end - start, rows, classes[0], marks[0])

            subsets = marks.astype(np.uint8) & ((1 << subset_bits) - 1)
            rows += int((1 << np.bitwise_count(subsets)).sum())

    record = join_blocks(seed, blocks())
    return record, rows


def append_keys(
    blocks: Blocks, block: int, subset_bits: int, keys: Keys, found: int, start: int
) -> int:
    raw = blocks.raw(block)
    count = blocks.index.item(block, ITEMS)
    words = np.empty(_MOST_WORDS, np.int64)
    return _read_keys(raw, count, words, keys.classes, keys.starts, found, keys.marks, start)


def pack_values(seed: int, columns: Sequence[Array], keys: Keys | None, subset_bits: int) -> Array:
    def blocks() -> Iterator[Block]:
        for start in range(0, len(columns[0]), ROWS_PER_BLOCK):
            parts = [column[start : start + ROWS_PER_BLOCK] for column in columns]
            planes = [_to_planes(part) for part in parts]
            raw = planes[0] if len(planes) == 1 else np.concatenate(planes)
            yield [raw], (len(parts[0]), start)

    return join_blocks(seed, blocks())


def unpack_values(
    blocks: Blocks, keys: Keys | None, subset_bits: int, columns: Sequence[Array]
) -> None:
    start = 0
    for block, rows in enumerate(blocks.index[:, ITEMS].tolist()):
        raw = blocks.raw(block)
        if len(raw) != rows * sum(column.itemsize for column in columns):
            raise BadRecord("a block of values is malformed")
        for column in columns:
            length = rows * column.itemsize
            planes, raw = raw[:length], raw[length:]
            if column.itemsize == 1:
                column[start : start + rows] = planes.view(column.dtype)
            else:
                _join_planes(planes, column[start : start + rows])
        start += rows


def _to_planes(numbers: Array) -> Array:
    """Return the lowest byte of every number, then the next byte of every number, and so on."""
    return numbers.view(np.uint8).reshape(-1, numbers.itemsize).T.ravel()


@kernel
def _join_planes(raw: Array, numbers: Array) -> None:
    """Fill `numbers` from their byte planes."""
    count = len(numbers)
    for i in range(count):
        numbers[i] = raw[i]
    for byte in range(1, numbers.itemsize):
        plane = raw[byte * count : (byte + 1) * count]
        for i in range(count):
            numbers[i] |= np.int64(plane[i]) << (8 * byte)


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
    """Unpack a block of `keys` keys, after the `found` classes and `key` keys so far.

    `words` is scratch space. Returns the new number of classes, or -1 if the block is malformed.
    """
    length = len(raw) // 8
    class_count = (length - keys) // 2
    if not 0 < class_count <= keys or length > len(words):
        return -1
    for i in range(length):
        word = np.int64(0)
        for byte in range(8):
            word |= np.int64(raw[at(byte * length + i)]) << (8 * byte)
        words[i] = word

    running_marks = 0
    for i in range(keys):
        running_marks ^= words[at(2 * class_count + i)]
        marks[at(key + i)] = running_marks

    end = key + keys
    current_class = 0
    for i in range(class_count):
        current_class += words[i]
        class_length = words[at(class_count + i)]
        if not 0 < class_length <= end - key:
            return -1
        # The first class of a block may go on from the block before.
        if i or not found or classes[found - 1] != current_class:
            classes[at(found)] = current_class
            starts[at(found)] = key
            found += 1
        key += class_length
    return found if key == end else -1
