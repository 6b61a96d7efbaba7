"""The blocks of table format 2, and how NumPy reads one.

The format is for tables with subset bits and two columns of bytes.

A block of keys is a list of numbers. Each takes seven bits a byte, with the low bits first and the
top bit set on all bytes but the last. The list has four parts:

1. the step to each class;
2. the number of keys in each class;
3. the first marks of each class, XOR those of the class before;
4. each other key's marks, XOR those before them.

These marks lack their subset bits, which follow the list, a byte for each key.

A block of values has the rows of the same block of keys. A row's two bytes are one 16-bit pair. A
row with a subset stores the difference from an earlier row: that of the same key without the
subset's highest bit. Few differences are common, so a byte can name one. The rows go into one
stream for each such highest bit, after one stream for the rows with no subset. The block holds:

1. 32-bit lengths, of each stream's list of pairs and then of each stream;
2. the lists of pairs;
3. the streams, with a byte for each row.

Byte 0 stands for the next pair in the stream's list, and byte n for its nth.
"""

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Array, Words
from gridsolve.errors import BadRecord

KEYS_PER_BLOCK = 16384
MOST_SUBSET_BITS = 4
STREAMS = MOST_SUBSET_BITS + 1
HEAD_BYTES = 2 * 4 * STREAMS
DISTANCE_BITS = 4
DISTANCE_MASK = (1 << DISTANCE_BITS) - 1
MORE = 128
"""The bit of a byte which says that its number goes on in the next byte."""


def subsets_of(whole: int) -> list[int]:
    """Return the subsets of some bits in rising order, which is the order of a key's rows."""
    return [part for part in range(whole + 1) if (part & whole) == part]


def _row_codes() -> NDArray[np.uint8]:
    count = 1 << MOST_SUBSET_BITS
    codes = np.zeros((count, count), np.uint8)
    for whole in range(count):
        for row, subset in enumerate(subsets_of(whole)):
            stream = subset.bit_length()
            # Dropping a subset's highest bit drops the highest bit of its row's number too.
            distance = (1 << row.bit_length()) >> 1
            codes[whole, row] = (stream << DISTANCE_BITS) | distance
    return codes


ROW_CODES = _row_codes()
"""The code of each row of a key, by the key's subset bits.

A code's high bits are the row's stream. Its low bits say how far back the earlier row lies.
"""


def read_keys(raw: Array, keys: int, subset_bits: int) -> tuple[Words, Words]:
    """Return the class and the marks of each key in a block that has `keys` keys."""
    numbers = _read_numbers(raw[:-keys])
    count = (len(numbers) - keys) // 2
    steps, lengths, firsts, others = np.split(numbers, [count, 2 * count, 3 * count])
    starts = np.cumsum(lengths) - lengths
    # One running XOR goes over the whole block. Each class is then corrected to its first marks.
    running = np.bitwise_xor.accumulate(np.insert(others, starts - np.arange(count), 0))
    corrections = running[starts] ^ np.bitwise_xor.accumulate(firsts)
    marks = running ^ np.repeat(corrections, lengths)
    return np.repeat(np.cumsum(steps), lengths), (marks << subset_bits) | raw[-keys:]


def read_values(raw: Array, subsets: Array) -> list[Array]:
    """Return the two columns of a block, given the subset bits of its keys."""
    # An item of a list takes two bytes, and an item of a stream one.
    lengths = raw[:HEAD_BYTES].view("<u4").astype(np.int64) * np.repeat([2, 1], STREAMS)
    parts = np.split(raw[HEAD_BYTES:], np.cumsum(lengths))
    lists, streams = parts[:STREAMS], parts[STREAMS:-1]
    total_rows = lengths[STREAMS:].sum()

    row_counts = 1 << np.bitwise_count(subsets)
    first_rows = np.cumsum(row_counts, dtype=np.int64) - row_counts
    if first_rows[-1] + row_counts[-1] != total_rows:
        raise BadRecord("a shard's keys and values differ in number")
    # Adding a row's number to its key's offset gives its place in the flattened ROW_CODES.
    offsets = subsets.astype(np.int64) * len(ROW_CODES) - first_rows
    codes = ROW_CODES.take(np.repeat(offsets, row_counts) + np.arange(total_rows))

    # A row's earlier row is in an earlier stream, so it is ready when it is needed.
    pairs = np.empty(total_rows, "<u2")
    for stream, (listed, symbols) in enumerate(zip(lists, streams, strict=True)):
        if not len(symbols):
            continue
        listed = listed.view("<u2")
        stored = listed.take(symbols - np.int64(1))
        stored[symbols == 0] = listed
        if stream == 0:
            pairs[first_rows] = stored
        else:
            rows = np.flatnonzero((codes >> DISTANCE_BITS) == stream)
            earlier_rows = rows - (codes.take(rows) & DISTANCE_MASK)
            pairs[rows] = stored + pairs.take(earlier_rows)
    return [*pairs.view(np.int8).reshape(-1, 2).T]


def _read_numbers(raw: Array) -> Words:
    """Decode numbers of seven bits a byte, all at once, from the last byte of each to its first."""
    places = np.flatnonzero(raw < MORE)
    numbers = raw.take(places).astype(np.int64)
    unfinished = np.arange(len(places))
    while len(places):
        # Before the first number, this wraps round to the last byte of all, which ends it too.
        places = places - 1
        goes_on = np.flatnonzero(raw.take(places) >= MORE)
        places = places.take(goes_on)
        unfinished = unfinished.take(goes_on)
        numbers[unfinished] = (numbers.take(unfinished) << 7) | (raw.take(places) - MORE)
    return numbers
