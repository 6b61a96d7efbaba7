"""States in arrays, and the shard that each belongs to.

An array of states has a row for each: one word, or the low and the high word of 128 bits. A table's
keys are two words of 63 bits, the marks below the class, so the last two bits of the widest states
go in the shard's number.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gridsolve.core.arrays import Array, Words

NARROW_BITS, KEY_BITS, MOST_BITS = 63, 126, 128
_WORD, _KEY_WORD = (1 << 64) - 1, (1 << NARROW_BITS) - 1
_SCRAMBLE, _HIGH_SCRAMBLE = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


def to_rows(states: Sequence[int], words: int) -> Words:
    """Turn states into an array with one or two words for each."""
    if words == 1:
        return np.array(states, np.int64).reshape(-1, 1)
    return (
        np.array([(state & _WORD, state >> 64) for state in states], np.uint64)
        .reshape(-1, 2)
        .view(np.int64)
    )


def to_ints(rows: Words) -> list[int]:
    states: list[int] = rows[:, 0].tolist()
    return (
        states
        if rows.shape[1] == 1
        else [(high << 64) | low for low, high in rows.view(np.uint64).tolist()]
    )


def to_keys(rows: Words) -> tuple[Words, Words]:
    """Return the class and the marks of each state."""
    low = rows[:, 0]
    if rows.shape[1] == 1:
        return np.zeros(len(low), np.int64), low
    return ((rows[:, 1] << 1) | (low < 0)) & _KEY_WORD, low & _KEY_WORD


def state_columns(rows: Words) -> dict[str, Array]:
    """Return the columns that hold some states in the `states` dataset."""
    if rows.shape[1] == 1:
        return {"state": rows[:, 0]}
    low, high = rows.T
    return {"state_high": np.ascontiguousarray(high), "state_low": np.ascontiguousarray(low)}


def rows_in(columns: Mapping[str, Array], words: int) -> Words:
    """Turn the columns of `state_columns` back into states."""
    names = ["state"] if words == 1 else ["state_low", "state_high"]
    return np.stack([columns[name] for name in names], axis=1)


def fingerprints(rows: Words) -> Words:
    """Return one word for each state, which wide states share only by rare chance."""
    return (
        rows[:, 0]
        if rows.shape[1] == 1
        else rows[:, 0] + (rows[:, 1] ^ (rows[:, 1] >> 32)) * _HIGH_SCRAMBLE
    )


def distinct(rows: Words) -> tuple[Words, Words]:
    """Return each distinct state of a sample, and how often it occurs. It goes by fingerprints."""
    if rows.shape[1] == 1:
        states, repeats = np.unique(rows[:, 0], return_counts=True)
        return states.reshape(-1, 1), repeats
    _, firsts, repeats = np.unique(fingerprints(rows), return_index=True, return_counts=True)
    return rows[firsts], repeats


def in_key_order(rows: Words) -> Words:
    return (
        np.sort(rows[:, 0]).reshape(-1, 1)
        if rows.shape[1] == 1
        else rows[np.lexsort(to_keys(rows)[::-1])]
    )


class Partition(NamedTuple):
    """How states are divided. A shard is one of the `parts` of a depth, or a `span` of depths."""

    parts: int
    span: int
    tops: int
    """4 where the two highest bits of a state are in the shard's number, and otherwise 1."""
    by_group: bool
    """Whether the game says which part a state is in. Otherwise a hash does."""

    @property
    def per_layer(self) -> int:
        return self.parts * self.tops

    def shards_of(self, rows: Words, depths: Words, groups: Words) -> Words:
        high = rows[:, 1] if rows.shape[1] == 2 else 0
        shards: Words = shard_of(self, rows[:, 0], high, depths, groups)
        return shards

    def rows_of(self, shard: int, classes: Words, marks: Words, words: int) -> Words:
        """Turn a shard's keys back into states."""
        if words == 1:
            return marks.reshape(-1, 1)
        return np.stack(
            [
                marks | (classes << NARROW_BITS),
                (classes >> 1) | (np.int64(shard % self.tops) << 62),
            ],
            axis=1,
        )


def shard_of(partition: Partition, low: Any, high: Any, depth: Any, group: Any) -> Any:
    """Return the shard of a state. It works on NumPy's arrays and on a kernel's words alike."""
    if partition.span > 1:
        return depth // partition.span
    if not partition.by_group:
        # A hash of 31 bits is scaled to the number of parts, which is quicker than a remainder.
        hashed = (((low + high * _HIGH_SCRAMBLE) * _SCRAMBLE) >> 32) & 0x7FFFFFFF
        group = (hashed * partition.parts) >> 31
    top_bits = (high >> 62) & (partition.tops - 1)
    return (depth * partition.parts + group) * partition.tops + top_bits
