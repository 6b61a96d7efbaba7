"""The checker's debts and their moves, as NumPy arrays. options.c is the other half."""

from ctypes import c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.checker.walking import Walk

SOURCE = Path(__file__).with_name("options.c")
_MOST_MOVES = 256

POSITION = np.dtype(
    [
        ("held", np.int64, (2, 2)),
        ("free", np.int64, 2),
        ("switches", np.int32),
        ("compensation", np.int32),
        ("mover", np.int32),
        ("banked", np.int32),
    ]
)
"""A `Position` of walk.c. Each mask is two words, of which the low one comes first."""


class Options(NamedTuple):
    """Some debts, and the position after each of their moves."""

    debts: Array
    after: Array
    ends: Words
    """For each debt, where its options end in `after`."""

    @property
    def starts(self) -> Words:
        return np.append(0, self.ends[:-1])

    @property
    def debt_of_each(self) -> Words:
        """For each option, the index of its debt."""
        return np.repeat(np.arange(len(self.ends)), self.ends - self.starts)

    def only(self, is_kept: Array) -> "Options":
        """Return those debts for which `is_kept` is true, with their options."""
        ends = np.cumsum((self.ends - self.starts)[is_kept])
        return Options(self.debts[is_kept], self.after[is_kept[self.debt_of_each]], ends)


def options_of(walk: Walk, indices: range) -> Options:
    """Return the debts that are due with these indices. The walk must be built from SOURCE."""
    count = len(indices)
    debts, after = np.empty(count, POSITION), np.empty(count * _MOST_MOVES, POSITION)
    ends = np.empty(count, np.int64)
    arrays = map(_address_of, (debts, after, ends))
    walk.library.list_options(
        c_void_p(walk.handle), c_size_t(indices.start), c_size_t(count), *arrays
    )
    return Options(debts, after[: ends[-1]], ends)


def are_secured(walk: Walk, positions: Array) -> Array:
    """Return for each position whether the checker needs no further step for it."""
    answers = np.empty(len(positions), bool)
    walk.library.are_secured(
        c_void_p(walk.handle), _address_of(positions), c_size_t(len(answers)), _address_of(answers)
    )
    return answers


def _address_of(array: Array) -> c_void_p:
    assert array.flags.c_contiguous
    return c_void_p(array.ctypes.data)
