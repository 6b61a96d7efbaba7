"""Works on a key's values for all settings of its switches at once, in the kernels of both games.

A key's low bits are the sizes of switch that can occur beside it. A setting is a subset of the
sizes, and the key has one row for each subset of its own. Moves do not depend on the switches, so
each is made once for a key, and its values for the eight settings travel together as the eight
bytes, or lanes, of a word.
"""

import numpy as np

from gridsolve.compiled.bits import (
    at,
    lanes_add,
    lanes_max,
    lanes_shuffle,
    lanes_subtract,
    load_word,
    popcount,
)
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.tables.states import SMALLEST_SWITCH, SWITCH_BITS, SWITCHES

_ONE_IN_EVERY_LANE = 0x0101010101010101
_NO_MOVE = -128
_NO_MOVE_IN_EVERY_LANE = 0x8080808080808080 - 2**64
_SETTINGS = SWITCHES + 1


def _row_orders() -> Words:
    """Return the shuffles that turn a child's rows into lanes.

    Entry `8 * sizes + flipped` is for a child with those sizes of switch, reached by a move that
    flips those. Each lane says which of the child's rows that setting leads to.
    """
    orders = np.zeros((_SETTINGS, _SETTINGS, _SETTINGS), np.int8)
    for sizes, flipped, setting in np.ndindex(orders.shape):
        rows = [subset for subset in range(_SETTINGS) if (subset & sizes) == subset]
        orders[sizes, flipped, setting] = rows.index((setting ^ flipped) & sizes)
    return orders.view(np.int64).ravel()


_ROW_ORDERS = _row_orders()


def no_moves(*shape: int) -> Words:
    """Return an array for the worth of each best move to its side, in lanes, with none yet seen."""
    return np.full(shape, _NO_MOVE_IN_EVERY_LANE)


def empty_values(rows: int) -> tuple[Array, Array]:
    """Return the columns for Flats and for Steeps to move."""
    values = np.zeros((2, rows + _SETTINGS), np.int8)  # Loading lanes may read past the last row.
    return values[0, :rows], values[1, :rows]


def first_rows(marks: Words, subset_bits: int) -> Words:
    """Return the first row of each key, and then the number of rows."""
    subsets = marks.astype(np.uint8) & ((1 << subset_bits) - 1)
    rows = np.zeros(len(marks) + 1, np.int64)
    np.cumsum(1 << np.bitwise_count(subsets), out=rows[1:])
    return rows


@inline
def in_every_lane(number: int) -> int:
    """Return a word with a small signed number in each of its lanes."""
    return (number & 255) * _ONE_IN_EVERY_LANE


@inline
def lanes_of(values: Array, row: int, sizes: int) -> int:
    """Return the values of the key at `row`, for each of the eight settings."""
    return lanes_shuffle(load_word(values, row), _ROW_ORDERS[at(sizes * _SETTINGS)])


@inline
def flip(lanes: int, switches: int) -> int:
    """Return the values of each setting once these switches are added to it."""
    return lanes_shuffle(lanes, _ROW_ORDERS[at(SWITCHES * _SETTINGS + switches)])


@inline
def consider(
    best: int, side: int, replies: Array, row: int, sizes: int, flipped: int, gain: int
) -> int:
    """Return `best`, improved by a move to the child at `row`.

    `replies` is the column of the other side, and `gain` counts for Flats.
    """
    values = lanes_shuffle(load_word(replies, row), _ROW_ORDERS[at(sizes * _SETTINGS + flipped)])
    values = lanes_add(values, in_every_lane(gain))
    return lanes_max(best, lanes_subtract(0, values) if side else values)


@inline
def _lane(lanes: int, setting: int) -> int:
    """Return one lane as a signed number."""
    return (lanes << (56 - 8 * setting)) >> 56


@inline
def write_rows(
    flats_best: int, steeps_best: int, sizes: int, row: int, flats_first: Array, steeps_first: Array
) -> None:
    """Write a key's values from `row` on, given each side's best move on the grid.

    This also weighs the moves that take a switch, which lead to earlier rows of the same key.
    """
    setting = 0
    for offset in range(1 << popcount(sizes)):
        flats = _lane(flats_best, setting)
        steeps = _lane(steeps_best, setting)
        for bit in range(SWITCH_BITS):
            if (setting >> bit) & 1:
                smaller_sizes = sizes & ((1 << bit) - 1)
                without = at(row + offset - (1 << popcount(smaller_sizes)))
                flats = max(flats, SMALLEST_SWITCH + bit + steeps_first[without])
                steeps = max(steeps, SMALLEST_SWITCH + bit - flats_first[without])
        # A side with nothing to claim waits.
        if flats == _NO_MOVE:
            flats = 0 if steeps == _NO_MOVE else -steeps
        if steeps == _NO_MOVE:
            steeps = -flats
        flats_first[at(row + offset)] = flats
        steeps_first[at(row + offset)] = -steeps
        setting = (setting - sizes) & sizes  # This is the next subset of `sizes`.
