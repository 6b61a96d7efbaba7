"""The digest of a table, by which two solves can be compared.

It is the sum of a hash of each value with its state, so no order of rows or of shards changes it.
"""

from collections.abc import Sequence

import numpy as np

from gridsolve.compiled.bits import at, popcount, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.errors import BadRecord


def digest(shard: int, keys: Keys | None, subset_bits: int, columns: Sequence[Array]) -> int:
    """Return a shard's part of its table's digest. A dense table has no `keys`."""
    if keys is None:
        sums = [_sum_dense(shard, number, column) for number, column in enumerate(columns)]
    else:
        hashes = np.empty(len(columns[0]), np.int64)
        if _expand_keys(*keys, (1 << subset_bits) - 1, True, hashes) != len(hashes):
            raise BadRecord("a shard's keys and values differ in number")
        sums = [_sum(hashes, number, column) for number, column in enumerate(columns)]
    return sum(sums) % 2**64


def each_row(keys: Keys, subset_bits: int, rows: int) -> tuple[Words, Words]:
    """Return the class and the marks of each row that some keys stand for."""
    marks = np.empty(rows, np.int64)
    subset_mask = (1 << subset_bits) - 1
    if _expand_keys(*keys, subset_mask, False, marks) != rows:
        raise BadRecord("a shard's keys and values differ in number")
    row_counts = 1 << np.bitwise_count(keys.marks & subset_mask)
    ends = np.append(0, np.cumsum(row_counts, dtype=np.int64))
    return np.repeat(keys.classes, np.diff(ends[keys.starts])), marks


@inline
def _mix(word: int) -> int:
    """Hash a word. Published digests depend on these constants."""
    word = (word ^ shift_right(word, 31)) * 0x2545F4914F6CDD1D
    word = (word ^ shift_right(word, 29)) * 0x5851F42D4C957F2D
    return word ^ shift_right(word, 32)


@kernel
def _expand_keys(
    classes: Words, starts: Words, marks: Words, subset_mask: int, hashed: bool, rows: Words
) -> int:
    """Write each row's marks into `rows`, with the hash of its class added if `hashed`.

    Returns the number of rows, or -1 if they do not fit.
    """
    row = 0
    for i in range(len(classes)):
        added = _mix(classes[i] + 1) if hashed else 0
        for key in range(starts[i], starts[i + 1]):
            largest = marks[at(key)] & subset_mask
            subset = 0
            if row + (1 << popcount(largest)) > len(rows):
                return -1
            for _ in range(1 << popcount(largest)):
                rows[at(row)] = added + ((marks[at(key)] ^ largest) | subset)
                # This steps to the next subset of `largest`, in rising order.
                subset = (subset - largest) & largest
                row += 1
    return row


@kernel
def _sum(rows: Words, number: int, column: Array) -> int:
    """Add up the hashes of the column with this `number`. `rows` identifies each row's state."""
    total = 0
    for row in range(len(column)):
        total += _mix(_mix(rows[row]) + ((column[row] << 8) | number))
    return total


@kernel
def _sum_dense(shard: int, number: int, column: Array) -> int:
    """Do as `_sum` does, for states that are identified by their shard and their row."""
    total = 0
    for row in range(len(column)):
        total += _mix(_mix(_mix(shard + 1) + row) + ((column[row] << 8) | number))
    return total
