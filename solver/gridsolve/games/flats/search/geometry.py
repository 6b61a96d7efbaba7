"""A grid as the kernels see it, and the operations on masks that both games use.

Dot `row * cols + col` is that bit of a mask. A mask of segments holds the first dot of each, which
is its left or lower one. Python packs the grid into a setup array, and a kernel unpacks that into a
`Geometry` whose masks have one word or two.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import highest_bit, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.compiled.wide import WORD_BITS, as_wide_as, load_like, low_word, to_words, wide
from gridsolve.core.arrays import Words
from gridsolve.games.flats.search.ownership import OwnershipRules
from gridsolve.search.pots.pruning import MIRRORS, Pruning
from gridsolve.search.pots.state import SECOND_PLAYER_MOVES, State

STEEPS_MOVES = SECOND_PLAYER_MOVES
_MIRRORS_PAY_ABOVE = 0.7
"""Mirrors are tried while this fraction of the pot is left. Later, images seldom meet."""

# The setup array holds these numbers, then masks of two words each.
_PRUNING, _ROWS, _COLS, _STEEP_STEP, _SYMMETRIES, _OPENING_POT, _REGION = range(7)
_DOTS, _FLATS, _STEEPS, _ONES, _TWOS, _FOURS, _FIRST_ROW, _FIRST_COLUMN = range(7, 23, 2)


class Direction(NamedTuple):
    """Where one player's own segments run."""

    step: int
    starts: int
    """The dots that have a neighbour `step` bits higher."""


class Lines(NamedTuple):
    """All rows or all columns: the mask of the first, their number, and the bits between them."""

    first: int
    number: int
    step: int


class Geometry(NamedTuple):
    """All that stays fixed during a search."""

    pruning: int
    dots: int
    flat: Direction
    steep: Direction
    degree: tuple[int, int, int]
    """The three bits of each dot's number of neighbours, lowest first."""
    opening_pot: int
    """The least pot with which mirrors are tried."""
    symmetries: int
    """A bit for each mirror that keeps the holes."""
    region: int
    """The most dots in a region, or in Straight the most segments."""
    rows: Lines
    columns: Lines


def mask_words(ownership: OwnershipRules) -> int:
    """Return how many words a mask of this grid takes."""
    return 1 if ownership.size.cells <= WORD_BITS else 2


def setup_for(ownership: OwnershipRules, pruning: Pruning, region: int) -> Words:
    """Pack the grid and the settings of a search into the array that kernels take."""
    rows, cols = ownership.size
    # A shift by a mask's whole width is undefined. One row has no steeps, so any step serves there.
    steep_step = cols if rows > 1 else 1
    symmetries = sum(1 << mirror for mirror in ownership.symmetries)
    numbers = [
        pruning.value,
        rows,
        cols,
        steep_step,
        symmetries,
        round(ownership.whole_pot * _MIRRORS_PAY_ABOVE),
        region,
    ]
    first_column = sum(1 << (row * cols) for row in range(rows))
    masks = ownership.dots, *ownership.starts, *ownership.degree, (1 << cols) - 1, first_column
    return np.array(numbers + [word for mask in masks for word in to_words(mask, 2)], np.int64)


@functools.cache
def geometry_reader(words: int) -> Callable[[Words], Geometry]:
    """Return the inline function that unpacks a setup array into masks of this many words."""
    # This returns an empty mask, whose type tells the compiler how wide all the others are.
    like: Callable[[], int] = inline((lambda: wide(0, 0)) if words == 2 else (lambda: low_word(0)))

    @inline
    def geometry_of(setup: Words) -> Geometry:
        dots = load_like(like(), setup, _DOTS)
        flat = Direction(low_word(1), load_like(dots, setup, _FLATS))
        steep = Direction(setup[_STEEP_STEP], load_like(dots, setup, _STEEPS))
        degree = (
            load_like(dots, setup, _ONES),
            load_like(dots, setup, _TWOS),
            load_like(dots, setup, _FOURS),
        )
        rows = Lines(load_like(dots, setup, _FIRST_ROW), setup[_ROWS], steep.step)
        columns = Lines(load_like(dots, setup, _FIRST_COLUMN), setup[_COLS], flat.step)
        return Geometry(
            setup[_PRUNING],
            dots,
            flat,
            steep,
            degree,
            setup[_OPENING_POT],
            setup[_SYMMETRIES],
            setup[_REGION],
            rows,
            columns,
        )

    return geometry_of


@inline
def directions(geometry: Geometry, flags: int) -> tuple[Direction, Direction]:
    """Return the mover's direction, and then the opponent's."""
    if flags & STEEPS_MOVES:
        return geometry.steep, geometry.flat
    return geometry.flat, geometry.steep


@inline
def first_of(mask: int, backwards: bool) -> int:
    """Return only the lowest bit of a mask, or if `backwards` the highest. 0 gives 0."""
    if backwards:
        return (as_wide_as(mask, 1) << highest_bit(mask | 1)) & mask
    return mask & -mask


@inline
def ends(segments: int, direction: Direction) -> int:
    """Return the dots at both ends of these segments."""
    return segments | (segments << direction.step)


@inline
def touching(dots: int, direction: Direction) -> int:
    """Return the segments that touch these dots. The caller masks off those that do not exist."""
    return dots | shift_right(dots, direction.step)


@inline
def _mirrored(geometry: Geometry, state: State, upside_down: bool, of_segments: bool) -> State:
    """Reverse the order of the rows, or else of the columns.

    `of_segments` says that the state's masks hold segments, and not dots.
    """
    line, lines, step = geometry.rows if upside_down else geometry.columns
    mine = theirs = free = line ^ line  # An empty mask of the right width.
    for index in range(lines):
        mine = (mine << step) | (shift_right(state.mine, index * step) & line)
        theirs = (theirs << step) | (shift_right(state.theirs, index * step) & line)
        free = (free << step) | (shift_right(state.free, index * step) & line)
    # A flip along a segment makes its first dot its second.
    if of_segments and upside_down == bool(state.flags & STEEPS_MOVES):
        mine = shift_right(mine, step)
    elif of_segments:
        theirs = shift_right(theirs, step)
    return State(mine, theirs, free, state.flags)


@inline
def least_image(geometry: Geometry, state: State, pot: int, of_segments: bool) -> State:
    """In the opening, return a state's least image under the mirrors that keep the holes."""
    least = state
    if geometry.pruning & MIRRORS and pot >= geometry.opening_pot:
        # Each flip is applied to the last image: left to right, a half turn, then upside down.
        for mirror in range(1, 4):
            state = _mirrored(geometry, state, mirror == 2, of_segments)
            if state.free != least.free:
                is_less = state.free < least.free
            elif state.mine != least.mine:
                is_less = state.mine < least.mine
            else:
                is_less = state.theirs < least.theirs
            if is_less and (geometry.symmetries >> mirror) & 1:
                least = state
    return least
