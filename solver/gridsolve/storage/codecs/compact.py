"""The blocks of table format 2, and how NumPy reads one. It is for tables with subsets and two columns of bytes.

A block of keys is numbers of seven bits a byte, the low bits first and the top bit set on all bytes but the last:

    the step to each class | the number of keys in each | the first marks of each, XOR those of the class before
    | each other key's marks, XOR those before them

with the marks less their subset bits. Those follow, a byte for each key.

A block of values has the rows of the same block of keys. A row's two bytes are one 16-bit pair. From the pair of a row
with a subset, that of the same key's row without the subset's highest bit is taken away, which leaves few pairs that
are common. The rows go into one stream for each such bit, after one for the rows with no subset:

    32-bit lengths: of each stream's list, then of each stream | the lists of pairs | the streams, a byte for each row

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
MORE = 128


def _row_codes() -> NDArray[np.uint8]:
    """For a key's subset bits and each of its rows: the stream << 4 | how far back the row to take away lies."""
    codes = np.zeros((1 << MOST_SUBSET_BITS,) * 2, np.uint8)
    for whole in range(len(codes)):
        for row, subset in enumerate(part for part in range(len(codes)) if part & whole == part):
            codes[whole, row] = subset.bit_length() << DISTANCE_BITS | 1 << row.bit_length() >> 1
    return codes


ROW_CODES = _row_codes()


def read_keys(raw: Array, keys: int, subset_bits: int) -> tuple[Words, Words]:
    """The class and the marks of each key in a block."""
    numbers = _read_numbers(raw[:-keys])
    count = (len(numbers) - keys) // 2
    steps, lengths, firsts, others = np.split(numbers, [count, 2 * count, 3 * count])
    starts = np.cumsum(lengths) - lengths
    running = np.bitwise_xor.accumulate(np.insert(others, starts - np.arange(count), 0))
    marks = running ^ np.repeat(running[starts] ^ np.bitwise_xor.accumulate(firsts), lengths)
    return np.repeat(np.cumsum(steps), lengths), marks << subset_bits | raw[-keys:]


def read_values(raw: Array, subsets: Array) -> list[Array]:
    """The two columns of a block, given the subset bits of its keys."""
    lengths = raw[:HEAD_BYTES].view("<u4").astype(np.int64) * np.repeat([2, 1], STREAMS)
    parts = np.split(raw[HEAD_BYTES:], np.cumsum(lengths))
    counts = 1 << np.bitwise_count(subsets)
    firsts = np.cumsum(counts, dtype=np.int64) - counts
    if firsts[-1] + counts[-1] != lengths[STREAMS:].sum():
        raise BadRecord("a shard's keys and values differ in number")
    pairs = np.empty(lengths[STREAMS:].sum(), "<u2")
    codes = ROW_CODES.take(
        np.repeat(subsets.astype(np.int64) * len(ROW_CODES) - firsts, counts)
        + np.arange(len(pairs))
    )
    for stream, (listed, symbols) in enumerate(
        zip(parts[:STREAMS], parts[STREAMS:-1], strict=True)
    ):
        if len(symbols):
            listed = listed.view("<u2")
            found = listed.take(symbols - np.int64(1))
            found[symbols == 0] = listed
            rows = np.flatnonzero(codes >> DISTANCE_BITS == stream) if stream else firsts
            pairs[rows] = (
                found + pairs.take(rows - (codes.take(rows) & (1 << DISTANCE_BITS) - 1))
                if stream
                else found
            )
    return [*pairs.view(np.int8).reshape(-1, 2).T]


def _read_numbers(raw: Array) -> Words:
    """From the last byte of each number back to its first."""
    places = np.flatnonzero(raw < MORE)
    numbers, longer = raw.take(places).astype(np.int64), np.arange(len(places))
    while len(places):
        places = places - 1  # before the first number, this wraps round to the end of the last
        goes_on = np.flatnonzero(raw.take(places) >= MORE)
        places, longer = places.take(goes_on), longer.take(goes_on)
        numbers[longer] = numbers.take(longer) << 7 | raw.take(places) - MORE
    return numbers
