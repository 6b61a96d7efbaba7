"""A grid as the kernels see it. Dot `row * cols + col` is that bit of a mask, and a segment goes by its first dot."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import highest_bit, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.compiled.wide import WORD_BITS, as_wide_as, load_like, low_word, to_words, wide
from gridsolve.games.flats.search.claims import Claims
from gridsolve.search.pruning import MIRRORS, Pruning
from gridsolve.search.state import SECOND_PLAYER_MOVES, State, Words

STEEPS_MOVES = SECOND_PLAYER_MOVES
_MIRRORS_PAY_ABOVE = 0.7
"""Of the whole pot. Later, mirror images seldom meet."""

# The setup array holds these numbers, then masks of two words each.
_PRUNING, _ROWS, _COLS, _STEEP_STEP, _SYMMETRIES, _OPENING_POT, _REGION = range(7)
_DOTS, _FLATS, _STEEPS, _ONES, _TWOS, _FOURS, _FIRST_ROW, _FIRST_COLUMN = range(7, 23, 2)


class Direction(NamedTuple):
    """Where one player's own segments run."""

    step: int
    starts: int
    """The dots that have a neighbour `step` bits higher."""


class Lines(NamedTuple):
    """All rows, or all columns."""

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
    symmetries: int
    """A bit for each mirror that keeps the holes."""
    region: int
    """The most dots in one, or in Straight the most segments."""
    rows: Lines
    columns: Lines


def mask_words(claims: Claims) -> int:
    return 1 if claims.size.cells <= WORD_BITS else 2


def setup_for(claims: Claims, pruning: Pruning, region: int) -> Words:
    rows, cols = claims.size
    # A shift by a mask's whole width is undefined. One row has no steeps, so any step serves there.
    steep_step = cols if rows > 1 else 1
    symmetries = sum(1 << mirror for mirror in claims.symmetries)
    numbers = [
        pruning.value,
        rows,
        cols,
        steep_step,
        symmetries,
        round(claims.whole_pot * _MIRRORS_PAY_ABOVE),
        region,
    ]
    first_column = sum(1 << row * cols for row in range(rows))
    masks = claims.dots, *claims.starts, *claims.degree, (1 << cols) - 1, first_column
    return np.array(numbers + [word for mask in masks for word in to_words(mask, 2)], np.int64)


@functools.cache
def geometry_reader(words: int) -> Callable[[Words], Geometry]:
    is_wide = words == 2
    like: Callable[[], int] = inline((lambda: wide(0, 0)) if is_wide else (lambda: low_word(0)))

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
        opening_pot, symmetries, region = setup[_OPENING_POT], setup[_SYMMETRIES], setup[_REGION]
        return Geometry(
            setup[_PRUNING],
            dots,
            flat,
            steep,
            degree,
            opening_pot,
            symmetries,
            region,
            rows,
            columns,
        )

    return geometry_of


@inline
def directions(geometry: Geometry, flags: int) -> tuple[Direction, Direction]:
    """The mover's direction, then the opponent's."""
    return (
        (geometry.steep, geometry.flat) if flags & STEEPS_MOVES else (geometry.flat, geometry.steep)
    )


@inline
def first_of(mask: int, backwards: bool) -> int:
    """The lowest bit of a mask, or the highest."""
    return as_wide_as(mask, 1) << highest_bit(mask | 1) & mask if backwards else mask & -mask


@inline
def ends(segments: int, way: Direction) -> int:
    return segments | segments << way.step


@inline
def touching(dots: int, way: Direction) -> int:
    """The first dots of segments that would touch these dots. The caller masks off those that don't exist."""
    return dots | shift_right(dots, way.step)


@inline
def _mirrored(geometry: Geometry, state: State, upside_down: bool, of_segments: bool) -> State:
    """Reverses the order of the rows, or of the columns."""
    line, lines, step = geometry.rows if upside_down else geometry.columns
    mine = theirs = free = line ^ line
    for index in range(lines):
        mine = mine << step | shift_right(state.mine, index * step) & line
        theirs = theirs << step | shift_right(state.theirs, index * step) & line
        free = free << step | shift_right(state.free, index * step) & line
    # A flip along a segment makes its first dot its second.
    if of_segments and upside_down == bool(state.flags & STEEPS_MOVES):
        mine = shift_right(mine, step)
    elif of_segments:
        theirs = shift_right(theirs, step)
    return State(mine, theirs, free, state.flags)


@inline
def least_image(geometry: Geometry, state: State, pot: int, of_segments: bool) -> State:
    """In the opening, the least of a state's images under the mirrors that keep the holes."""
    least = state
    if geometry.pruning & MIRRORS and pot >= geometry.opening_pot:
        for mirror in range(1, 4):  # left to right, then a half turn, then upside down
            state = _mirrored(geometry, state, mirror == 2, of_segments)
            is_less = (
                state.mine < least.mine if state.mine != least.mine else state.theirs < least.theirs
            )
            if state.free != least.free:
                is_less = state.free < least.free
            if is_less and geometry.symmetries >> mirror & 1:
                least = state
    return least
