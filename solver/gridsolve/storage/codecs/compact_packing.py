"""The packer of table format 2: compiled code that packs and unpacks whole shards.

`compact` describes the format, and `formats.Packer` says what the public functions do.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np

from gridsolve.compiled.bits import at, popcount, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.errors import BadRecord
from gridsolve.storage.codecs.blocks import ITEMS, Block, Blocks, join_blocks
from gridsolve.storage.codecs.compact import (
    DISTANCE_BITS,
    DISTANCE_MASK,
    HEAD_BYTES,
    KEYS_PER_BLOCK,
    MORE,
    MOST_SUBSET_BITS,
    ROW_CODES,
    STREAMS,
)

_MOST_NUMBER_BYTES = 10
_MOST_SUBSETS = len(ROW_CODES)
_MOST_KEY_BYTES = 3 * _MOST_NUMBER_BYTES + 1
_KEY_PARTS = 5
_PAIRS = 1 << 16
_SYMBOLS = 1 << 8
_word = cast(Callable[[int], int], np.int64)


def pack_keys(seed: int, keys: Keys, subset_bits: int) -> tuple[Array, int]:
    raw = np.empty(_MOST_KEY_BYTES * min(KEYS_PER_BLOCK, len(keys.marks)), np.uint8)
    edges = np.zeros(_KEY_PARTS + 1, int)
    rows = 0

    def blocks() -> Iterator[Block]:
        nonlocal rows
        for start in range(0, len(keys.marks), KEYS_PER_BLOCK):
            end = min(start + KEYS_PER_BLOCK, len(keys.marks))
            first, last = keys.starts.searchsorted([start + 1, end]).tolist()
            block_rows = _write_keys(*keys, first - 1, last, start, end, subset_bits, raw, edges)
            parts = [raw[edges[part] : edges[part + 1]] for part in range(_KEY_PARTS)]
            yield parts, (end - start, rows, keys.classes[first - 1], keys.marks[start])
            rows += block_rows

    record = join_blocks(seed, blocks())
    return record, rows


def append_keys(
    blocks: Blocks, block: int, subset_bits: int, keys: Keys, found: int, start: int
) -> int:
    raw = blocks.raw(block)
    count = blocks.index.item(block, ITEMS)
    numbers = np.empty(len(raw), np.int64)
    return _read_keys(raw, count, subset_bits, numbers, *keys, found, start)


def pack_values(seed: int, columns: Sequence[Array], keys: Keys | None, subset_bits: int) -> Array:
    assert keys is not None
    marks = keys.marks

    def blocks() -> Iterator[Block]:
        row = 0
        for start in range(0, len(marks), KEYS_PER_BLOCK):
            codes = _codes(marks[start : start + KEYS_PER_BLOCK], subset_bits)
            first, second = (column[row : row + len(codes)].view(np.uint8) for column in columns)
            if len(first) != len(codes):
                raise BadRecord("a shard's keys and values differ in number")
            yield _value_parts(codes, first, second), (len(codes), row)
            row += len(codes)

    return join_blocks(seed, blocks())


def unpack_values(
    blocks: Blocks, keys: Keys | None, subset_bits: int, columns: Sequence[Array]
) -> None:
    assert keys is not None
    row = 0
    for block, rows in enumerate(blocks.index[:, ITEMS].tolist()):
        start = block * KEYS_PER_BLOCK
        codes = _codes(keys.marks[start : start + KEYS_PER_BLOCK], subset_bits)
        first, second = (column[row : row + rows] for column in columns)
        _unpack_block(blocks.raw(block), codes, first, second)
        row += rows


def read_keys(blocks: Blocks, block: int, subset_bits: int) -> tuple[Words, Words]:
    """Return the class and the marks of each key in one block."""
    count = blocks.index.item(block, ITEMS)
    keys = Keys(np.empty(count, np.int64), np.empty(count + 1, np.int64), np.empty(count, np.int64))
    class_count = append_keys(blocks, block, subset_bits, keys, 0, 0)
    if class_count < 0:
        raise BadRecord("a block of keys is malformed")
    keys.starts[class_count] = count
    lengths = np.diff(keys.starts[: class_count + 1])
    return np.repeat(keys.classes[:class_count], lengths), keys.marks


def read_values(blocks: Blocks, block: int, subsets: Array) -> list[Array]:
    """Return the two columns of one block, given the subset bits of its keys."""
    first, second = np.empty((2, blocks.index.item(block, ITEMS)), np.int8)
    codes = _codes(subsets.astype(np.int64), MOST_SUBSET_BITS)
    _unpack_block(blocks.raw(block), codes, first, second)
    return [first, second]


def _unpack_block(raw: Array, codes: Array, first: Array, second: Array) -> None:
    """Fill the two columns from a block of values whose rows have these codes."""
    lengths = raw[:HEAD_BYTES].view("<u4").astype(np.int64)
    lengths[:STREAMS] *= 2  # A pair in a list takes two bytes.
    cursors = HEAD_BYTES + np.cumsum(lengths) - lengths
    pairs = np.empty(len(first), np.uint16)
    if len(codes) != len(first) or not _read_values(codes, raw, cursors, pairs, first, second):
        raise BadRecord("a block of values does not fit its keys")


def _value_parts(codes: Array, first: Array, second: Array) -> list[Array]:
    """Return a block of values in parts: the lengths with the lists, and then each stream."""
    lists = np.empty((STREAMS, len(codes)), "<u2")
    streams = np.empty((STREAMS, len(codes)), np.uint8)
    lengths = np.zeros((2, STREAMS), "<u4")
    symbols = np.zeros((STREAMS, _PAIRS), np.uint8)
    _write_values(codes, first, second, symbols, lists, streams, lengths)
    used_lists = [pairs[:length] for pairs, length in zip(lists, lengths[0], strict=True)]
    used_streams = [stream[:length] for stream, length in zip(streams, lengths[1], strict=True)]
    head = np.concatenate([part.view(np.uint8).ravel() for part in [lengths, *used_lists]])
    return [head, *used_streams]


@inline
def _write_number(raw: Array, end: int, number: int) -> int:
    """Write a number at `end`, seven bits a byte, and return the new end."""
    while number & ~(MORE - 1):
        raw[at(end)] = number | MORE
        number = shift_right(number, 7)
        end += 1
    raw[at(end)] = number
    return end + 1


@kernel
def _write_keys(
    classes: Words,
    starts: Words,
    marks: Words,
    first: int,
    last: int,
    start: int,
    end: int,
    subset_bits: int,
    raw: Array,
    edges: Words,
) -> int:
    """Write the keys from `start` to `end`, whose classes are those from `first` to `last`.

    `edges` gets the end of each part of the block. Returns the number of rows of these keys.
    """
    length = previous_class = previous_head = rows = 0
    for i in range(first, last):
        length = _write_number(raw, length, classes[i] - previous_class)
        previous_class = classes[i]
    edges[1] = length

    for i in range(first, last):
        length = _write_number(raw, length, min(end, starts[i + 1]) - max(start, starts[i]))
    edges[2] = length

    for i in range(first, last):
        head = marks[max(start, starts[i])]
        length = _write_number(raw, length, shift_right(head ^ previous_head, subset_bits))
        previous_head = head
    edges[3] = length

    for i in range(first, last):
        for key in range(max(start, starts[i]) + 1, min(end, starts[i + 1])):
            change = marks[at(key)] ^ marks[at(key - 1)]
            length = _write_number(raw, length, shift_right(change, subset_bits))
    edges[4] = length

    for i in range(end - start):
        subsets = marks[at(start + i)] & ((1 << subset_bits) - 1)
        raw[at(length + i)] = subsets
        rows += 1 << popcount(subsets)
    edges[5] = length + end - start
    return rows


@kernel
def _read_keys(
    raw: Array,
    keys: int,
    subset_bits: int,
    numbers: Words,
    classes: Words,
    starts: Words,
    marks: Words,
    found: int,
    start: int,
) -> int:
    """Unpack a block of `keys` keys, after the `found` classes and `start` keys so far.

    `numbers` is scratch space. Returns the new number of classes, or -1 if the block is malformed.
    """
    length = number = shift = 0
    for i in range(len(raw) - keys):
        byte = _word(raw[at(i)])
        # This is -1 while the number goes on and 0 at its last byte. It is used as a mask, so that
        # no branch depends on a number's length.
        more = -(byte >> 7)
        number |= (byte & (MORE - 1)) << shift
        numbers[at(length)] = number
        length += 1 + more
        number &= more
        shift = (shift + 7) & more & 63

    count = (length - keys) // 2
    if not 0 < count <= keys:
        return -1
    current = head = key = 0
    for i in range(count):
        current += numbers[i]
        head ^= numbers[2 * count + i]
        end = key + numbers[count + i]
        # Each class has at least one key, this one and those still to come.
        if not key < end <= keys - (count - i - 1):
            return -1
        # The first class of a block may go on from the block before.
        if i or not found or classes[found - 1] != current:
            classes[at(found)] = current
            starts[at(found)] = start + key
            found += 1
        marks[at(start + key)] = running = head
        for other in range(key + 1, end):
            running ^= numbers[at(3 * count + other - i - 1)]
            marks[at(start + other)] = running
        key = end
    for i in range(keys):
        marks[at(start + i)] = (marks[at(start + i)] << subset_bits) | raw[at(len(raw) - keys + i)]
    return found if key == keys else -1


def _codes(marks: Words, subset_bits: int) -> Array:
    """Return the code, from ROW_CODES, of each row that some keys stand for."""
    codes = np.empty(_MOST_SUBSETS * len(marks), np.uint8)
    return codes[: _write_codes(marks, (1 << subset_bits) - 1, codes)]


@kernel
def _write_codes(marks: Words, subset_mask: int, codes: Array) -> int:
    """Fill `codes` for the rows of some keys, and return the number of rows."""
    row = 0
    for key in range(len(marks)):
        whole = marks[key] & subset_mask
        # Copying the most codes that a key can have is a single store. The next key overwrites
        # those that this one does not have.
        for i in range(_MOST_SUBSETS):
            codes[at(row + i)] = ROW_CODES[at(whole), i]
        row += 1 << popcount(whole)
    return row


@kernel
def _write_values(
    codes: Array,
    first: Array,
    second: Array,
    symbols: Array,
    lists: Array,
    streams: Array,
    lengths: Array,
) -> None:
    """Fill the `lists`, the `streams` and the `lengths` of both, from a block's two columns.

    `symbols` starts as zeros, and gets the byte by which each stream names each pair. A pair that
    comes after the bytes are used up is listed again whenever it occurs.
    """
    for row in range(len(codes)):
        stream = at(codes[row] >> DISTANCE_BITS)
        distance = codes[row] & DISTANCE_MASK
        # A row with no subset has no earlier row. A mask clears it, which saves a branch.
        earlier = first[at(row - distance)] | (second[at(row - distance)] << 8)
        earlier_mask = -np.int64(distance != 0)
        own = first[row] | (second[row] << 8)
        pair = at((own - (earlier & earlier_mask)) & (_PAIRS - 1))
        streams[stream, lengths[1, stream]] = symbol = symbols[stream, pair]
        lengths[1, stream] += 1
        if not symbol:
            lists[stream, lengths[0, stream]] = pair
            lengths[0, stream] += 1
            if lengths[0, stream] < _SYMBOLS:
                symbols[stream, pair] = lengths[0, stream]


@kernel
def _read_values(
    codes: Array, raw: Array, cursors: Words, pairs: Array, first: Array, second: Array
) -> bool:
    """Fill the columns `first` and `second` from a block. `pairs` is scratch space.

    `cursors` are where each list and each stream begins. Returns False if one leaves the block.
    """
    lists = cursors[0], cursors[1], cursors[2], cursors[3], cursors[4]
    for row in range(len(codes)):
        stream = _word(codes[row] >> DISTANCE_BITS)
        distance = codes[row] & DISTANCE_MASK
        place = cursors[at(STREAMS + stream)]
        if place >= len(raw):
            return False
        cursors[at(STREAMS + stream)] = place + 1
        symbol = _word(raw[at(place)])
        if symbol:
            place = lists[stream] + 2 * (symbol - 1)
        else:
            place = cursors[at(stream)]
            cursors[at(stream)] += 2
        if place + 1 >= len(raw):
            return False
        stored = raw[at(place)] | (raw[at(place + 1)] << 8)
        earlier_mask = -np.int64(distance != 0)
        pairs[row] = stored + (pairs[at(row - distance)] & earlier_mask)
    for row in range(len(codes)):
        first[row] = pairs[row]
        second[row] = pairs[row] >> 8
    return True
