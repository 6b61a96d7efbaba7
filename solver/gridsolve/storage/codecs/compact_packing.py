"""Compiled packing of whole shards into the blocks of `storage.compact`."""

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
    HEAD_BYTES,
    KEYS_PER_BLOCK,
    MORE,
    ROW_CODES,
    STREAMS,
)

_MOST_NUMBER_BYTES = 10
_MOST_SUBSETS = len(ROW_CODES)
_DISTANCES = (1 << DISTANCE_BITS) - 1
_PAIRS, _SYMBOLS = 1 << 16, 1 << 8
_word = cast(Callable[[int], int], np.int64)


def pack_keys(seed: int, keys: Keys, subset_bits: int) -> tuple[Array, int]:
    raw, edges = (
        np.empty((3 * _MOST_NUMBER_BYTES + 1) * min(KEYS_PER_BLOCK, len(keys.marks)), np.uint8),
        np.zeros(6, int),
    )
    rows = 0

    def blocks() -> Iterator[Block]:
        nonlocal rows
        for start in range(0, len(keys.marks), KEYS_PER_BLOCK):
            end = min(start + KEYS_PER_BLOCK, len(keys.marks))
            first, last = keys.starts.searchsorted([start + 1, end]).tolist()
            block_rows = _write_keys(*keys, first - 1, last, start, end, subset_bits, raw, edges)
            parts = [raw[edges[part] : edges[part + 1]] for part in range(len(edges) - 1)]
            yield parts, (end - start, rows, keys.classes[first - 1], keys.marks[start])
            rows += block_rows

    return join_blocks(seed, blocks()), rows


def read_keys(
    blocks: Blocks, block: int, subset_bits: int, keys: Keys, found: int, start: int
) -> int:
    """Append a block to `found` classes and `start` keys. Returns the classes so far, or -1 if it makes no sense."""
    raw = blocks.raw(block)
    return _read_keys(
        raw,
        blocks.index.item(block, ITEMS),
        subset_bits,
        np.empty(len(raw), np.int64),
        *keys,
        found,
        start,
    )


def pack_values(seed: int, columns: Sequence[Array], marks: Words, subset_bits: int) -> Array:
    def blocks() -> Iterator[Block]:
        row = 0
        for start in range(0, len(marks), KEYS_PER_BLOCK):
            codes = _codes(marks[start : start + KEYS_PER_BLOCK], subset_bits)
            first, second = (column[row : row + len(codes)].view(np.uint8) for column in columns)
            if len(first) != len(codes):
                raise BadRecord("a shard's keys and values differ in number")
            lists, streams = (
                np.empty((STREAMS, len(codes)), "<u2"),
                np.empty((STREAMS, len(codes)), np.uint8),
            )
            lengths, numbers = np.zeros((2, STREAMS), "<u4"), np.zeros((STREAMS, _PAIRS), np.uint8)
            _write_values(codes, first, second, numbers, lists, streams, lengths)
            head = [
                lengths,
                *(pairs[:length] for pairs, length in zip(lists, lengths[0], strict=True)),
            ]
            parts = [stream[:length] for stream, length in zip(streams, lengths[1], strict=True)]
            yield (
                [np.concatenate([part.view(np.uint8).ravel() for part in head]), *parts],
                (len(codes), row),
            )
            row += len(codes)

    return join_blocks(seed, blocks())


def unpack_values(blocks: Blocks, marks: Words, subset_bits: int, columns: Sequence[Array]) -> None:
    row = 0
    for block, rows in enumerate(blocks.index[:, ITEMS].tolist()):
        codes = _codes(marks[block * KEYS_PER_BLOCK : (block + 1) * KEYS_PER_BLOCK], subset_bits)
        raw, first, second = blocks.raw(block), *(column[row : row + rows] for column in columns)
        lengths = raw[:HEAD_BYTES].view("<u4").astype(np.int64)
        lengths[:STREAMS] *= 2
        cursors = HEAD_BYTES + np.cumsum(lengths) - lengths
        if len(codes) != rows or not _read_values(
            codes, raw, cursors, np.empty(rows, np.uint16), first, second
        ):
            raise BadRecord("a block of values does not fit its keys")
        row += rows


@inline
def _write_number(raw: Array, end: int, number: int) -> int:
    while number & ~(MORE - 1):
        raw[at(end)], number = number | MORE, shift_right(number, 7)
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
    """Write the keys from `start` to `end`, whose classes are from `first` to `last`. Returns their number of rows."""
    length = before = rows = 0
    for i in range(first, last):
        length, before = _write_number(raw, length, classes[i] - before), classes[i]
    edges[1], before = length, 0
    for i in range(first, last):
        length = _write_number(raw, length, min(end, starts[i + 1]) - max(start, starts[i]))
    edges[2] = length
    for i in range(first, last):
        head = marks[max(start, starts[i])]
        length, before = _write_number(raw, length, shift_right(head ^ before, subset_bits)), head
    edges[3] = length
    for i in range(first, last):
        for key in range(max(start, starts[i]) + 1, min(end, starts[i + 1])):
            length = _write_number(
                raw, length, shift_right(marks[at(key)] ^ marks[at(key - 1)], subset_bits)
            )
    edges[4], edges[5] = length, length + end - start
    for i in range(end - start):
        raw[at(length + i)] = subsets = marks[at(start + i)] & (1 << subset_bits) - 1
        rows += 1 << popcount(subsets)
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
    length = number = shift = 0
    for i in range(len(raw) - keys):
        byte = _word(raw[at(i)])
        more = -(byte >> 7)  # as a mask, so that no branch depends on a number's length
        numbers[at(length)] = number = number | (byte & MORE - 1) << shift
        length, number, shift = length + 1 + more, number & more, shift + 7 & more & 63
    count = (length - keys) // 2
    if not 0 < count <= keys:
        return -1
    current = head = key = 0
    for i in range(count):
        current, head, end = (
            current + numbers[i],
            head ^ numbers[2 * count + i],
            key + numbers[count + i],
        )
        if not key < end <= keys - (count - i - 1):
            return -1
        if i or not found or classes[found - 1] != current:
            classes[at(found)], starts[at(found)] = current, start + key
            found += 1
        marks[at(start + key)] = running = head
        for other in range(key + 1, end):
            running ^= numbers[at(3 * count + other - i - 1)]
            marks[at(start + other)] = running
        key = end
    for i in range(keys):
        marks[at(start + i)] = marks[at(start + i)] << subset_bits | raw[at(len(raw) - keys + i)]
    return found if key == keys else -1


def _codes(marks: Words, subset_bits: int) -> Array:
    codes = np.empty(_MOST_SUBSETS * len(marks), np.uint8)
    return codes[: _spell_codes(marks, (1 << subset_bits) - 1, codes)]


@kernel
def _spell_codes(marks: Words, subsets: int, codes: Array) -> int:
    row = 0
    for key in range(len(marks)):
        whole = marks[key] & subsets
        for i in range(
            _MOST_SUBSETS
        ):  # all of them, which is one store; the next key writes over the rest
            codes[at(row + i)] = ROW_CODES[at(whole), i]
        row += 1 << popcount(whole)
    return row


@kernel
def _write_values(
    codes: Array,
    first: Array,
    second: Array,
    numbers: Array,
    lists: Array,
    streams: Array,
    lengths: Array,
) -> None:
    for row in range(len(codes)):
        stream, distance = at(codes[row] >> DISTANCE_BITS), codes[row] & _DISTANCES
        earlier = (first[at(row - distance)] | second[at(row - distance)] << 8) & -np.int64(
            distance != 0
        )
        pair = at((first[row] | second[row] << 8) - earlier & _PAIRS - 1)
        streams[stream, lengths[1, stream]] = symbol = numbers[stream, pair]
        lengths[1, stream] += 1
        if not symbol:
            lists[stream, lengths[0, stream]] = pair
            lengths[0, stream] += 1
            if lengths[0, stream] < _SYMBOLS:
                numbers[stream, pair] = lengths[0, stream]


@kernel
def _read_values(
    codes: Array, raw: Array, cursors: Words, pairs: Array, first: Array, second: Array
) -> bool:
    """`cursors` are where each list and each stream begins. Returns False if one leaves the block."""
    lists = cursors[0], cursors[1], cursors[2], cursors[3], cursors[4]
    for row in range(len(codes)):
        stream, distance = _word(codes[row] >> DISTANCE_BITS), codes[row] & _DISTANCES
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
        pairs[row] = (raw[at(place)] | raw[at(place + 1)] << 8) + (
            pairs[at(row - distance)] & -np.int64(distance != 0)
        )
    for row in range(len(codes)):
        first[row], second[row] = pairs[row], pairs[row] >> 8
    return True
