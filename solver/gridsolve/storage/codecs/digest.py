"""The digest of a shard: the sum of a hash of each row, which no order of rows or of shards changes."""

from collections.abc import Sequence

import numpy as np

from gridsolve.compiled.bits import at, popcount, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.errors import BadRecord


def digest(shard: int, keys: Keys | None, subset_bits: int, columns: Sequence[Array]) -> int:
    if keys is None:
        return (
            sum(_sum_dense(shard, number, column) for number, column in enumerate(columns)) % 2**64
        )
    hashes = np.empty(len(columns[0]), np.int64)
    if _spell_rows(*keys, (1 << subset_bits) - 1, True, hashes) != len(hashes):
        raise BadRecord("a shard's keys and values differ in number")
    return sum(_sum(hashes, number, column) for number, column in enumerate(columns)) % 2**64


def each_row(keys: Keys, subset_bits: int, rows: int) -> tuple[Words, Words]:
    """The class and marks of each row."""
    marks, subsets = np.empty(rows, np.int64), (1 << subset_bits) - 1
    if _spell_rows(*keys, subsets, False, marks) != rows:
        raise BadRecord("a shard's keys and values differ in number")
    ends = np.append(0, np.cumsum(1 << np.bitwise_count(keys.marks & subsets), dtype=np.int64))
    return np.repeat(keys.classes, np.diff(ends[keys.starts])), marks


@inline
def _mix(word: int) -> int:
    word = (word ^ shift_right(word, 31)) * 0x2545F4914F6CDD1D
    word = (word ^ shift_right(word, 29)) * 0x5851F42D4C957F2D
    return word ^ shift_right(word, 32)


@kernel
def _spell_rows(
    classes: Words, starts: Words, marks: Words, subsets: int, hashed: bool, rows: Words
) -> int:
    """Write each row's marks, with the hash of its class added if `hashed`. Returns the number of rows."""
    row = 0
    for block in range(len(classes)):
        added = _mix(classes[block] + 1) if hashed else 0
        for key in range(starts[block], starts[block + 1]):
            largest, subset = marks[at(key)] & subsets, 0
            if row + (1 << popcount(largest)) > len(rows):
                return -1
            for _ in range(1 << popcount(largest)):
                rows[at(row)] = added + (marks[at(key)] ^ largest | subset)
                subset = (subset - largest) & largest
                row += 1
    return row


@kernel
def _sum(rows: Words, number: int, column: Array) -> int:
    total = 0
    for row in range(len(column)):
        total += _mix(_mix(rows[row]) + (column[row] << 8 | number))
    return total


@kernel
def _sum_dense(shard: int, number: int, column: Array) -> int:
    total = 0
    for row in range(len(column)):
        total += _mix(_mix(_mix(shard + 1) + row) + (column[row] << 8 | number))
    return total
