"""Kernel parts that both games share: mirrors, and the values of all switch settings at once.

A key's low bits are the sizes of switch that can occur beside it, and it has one row for each subset of
them. Moves do not depend on the switches, so each is made once for a key, and its values for the eight
settings travel together as the eight bytes, or lanes, of a word.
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
    shift_right,
)
from gridsolve.compiled.jit import inline
from gridsolve.compiled.masks import as_mask, mask_at
from gridsolve.compiled.wide import low_word, word_count
from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.tables import grid
from gridsolve.games.flats.tables.partition import KeyDots
from gridsolve.games.flats.tables.states import SMALLEST_SWITCH, SWITCH_BITS, SWITCHES

around = inline(grid.around)

EVERY_LANE = 0x0101010101010101
_NO_MOVE = -128
NO_MOVES = 0x8080808080808080 - 2**64
_SETTINGS = SWITCHES + 1


def _row_orders() -> Words:
    """For a child's switch sizes and those that a move flips: the child's row for each of our settings."""
    orders = np.zeros((_SETTINGS, _SETTINGS, _SETTINGS), np.int8)
    for sizes, flipped, setting in np.ndindex(orders.shape):
        rows = [subset for subset in range(_SETTINGS) if subset & sizes == subset]
        orders[sizes, flipped, setting] = rows.index((setting ^ flipped) & sizes)
    return orders.view(np.int64).ravel()


_ROW_ORDERS = _row_orders()


def no_moves(*shape: int) -> Words:
    """For the best move so far, in lanes, as the side that makes it sees it."""
    return np.full(shape, NO_MOVES)


def empty_values(rows: int) -> tuple[Array, Array]:
    """Columns for Flats and for Steeps to move. A lane load may read past the last row, hence the room."""
    values = np.zeros((2, rows + _SETTINGS), np.int8)
    return values[0, :rows], values[1, :rows]


def first_rows(marks: Words, subset_bits: int) -> Words:
    """The first row of each key, and then the number of rows."""
    rows = np.zeros(len(marks) + 1, np.int64)
    np.cumsum(1 << np.bitwise_count(marks.astype(np.uint8) & (1 << subset_bits) - 1), out=rows[1:])
    return rows


@inline
def lanes_of(values: Array, row: int, sizes: int) -> int:
    """The values of the key at `row`, for each of the eight settings."""
    return lanes_shuffle(load_word(values, row), _ROW_ORDERS[at(sizes * _SETTINGS)])


@inline
def flip(lanes: int, switches: int) -> int:
    """The values of each setting once these switches are added to it."""
    return lanes_shuffle(lanes, _ROW_ORDERS[at(SWITCHES * _SETTINGS + switches)])


@inline
def consider(
    best: int, side: int, replies: Array, row: int, sizes: int, flipped: int, gain: int
) -> int:
    """Improve `best` with a move to the child at `row`. `replies` is the column of the other side."""
    values = lanes_shuffle(load_word(replies, row), _ROW_ORDERS[at(sizes * _SETTINGS + flipped)])
    values = lanes_add(values, (gain & 255) * EVERY_LANE)
    return lanes_max(best, lanes_subtract(0, values) if side else values)


@inline
def finish(
    flats_best: int, steeps_best: int, sizes: int, row: int, flats_first: Array, steeps_first: Array
) -> None:
    """Write a key's rows, now also weighing the moves that take a switch. Those lead to earlier rows."""
    setting = 0
    for offset in range(1 << popcount(sizes)):
        flats, steeps = (
            flats_best << (56 - 8 * setting) >> 56,
            steeps_best << (56 - 8 * setting) >> 56,
        )
        for bit in range(SWITCH_BITS):
            if setting >> bit & 1:
                without = at(row + offset - (1 << popcount(sizes & ((1 << bit) - 1))))
                flats = max(flats, SMALLEST_SWITCH + bit + steeps_first[without])
                steeps = max(steeps, SMALLEST_SWITCH + bit - flats_first[without])
        if flats == _NO_MOVE:  # a side with nothing to claim waits
            flats = 0 if steeps == _NO_MOVE else -steeps
        if steeps == _NO_MOVE:
            steeps = -flats
        flats_first[at(row + offset)], steeps_first[at(row + offset)] = flats, -steeps
        setting = (setting - sizes) & sizes


@inline
def key_dots_of(in_play: int, keys: KeyDots) -> int:
    return in_play & keys.dots | around(in_play, keys.cols, keys.has_left) & keys.corners


@inline
def shard_mask(in_play: int, keys: KeyDots) -> int:
    """Which shard a state belongs to, before mirroring."""
    return key_dots_of(in_play, keys) | keys.group & -np.int64(
        popcount(in_play & keys.group) >= keys.quorum
    )  # type: ignore[return-value]


@inline
def mirrored(tables: Words, mirror: int, mask: int) -> int:
    """`tables` is a table of `Grid.mirror_table` with its first three axes made one, for masks of either width."""
    image, length = as_mask(tables, 0), 8 * word_count(mask)
    for byte in range(length):
        image |= mask_at(
            tables, (mirror * length + byte) * 256 + (low_word(shift_right(mask, 8 * byte)) & 255)
        )
    return image


def for_kernels(table: Words) -> Words:
    return table.reshape(-1, *table.shape[3:])


def with_room(array: Array, used: int, needed: int) -> Array:
    """The same array if it is long enough, or else a longer copy of its used part."""
    if needed <= len(array):
        return array
    longer = np.empty((max(needed, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer
