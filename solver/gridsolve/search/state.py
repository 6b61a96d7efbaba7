"""Both games as the division of a pot, seen by the player to move.

The pot holds a point for each contested segment (Straight), or for each neighbour of each free dot
(Articulated). A state's value is the mover's share of it.
"""

from typing import NamedTuple

from gridsolve.compiled.bits import lowest_bit, popcount, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.search.node import Rule

# State.flags:  bit 9         bits 8 to 1                     bit 0
#               compensation  bit n: a switch worth n points  Steeps moves
STEEPS_MOVES, SWITCH_BITS, COMPENSATION = 1, 0b111111110, 512

TABLE, MIRRORS, DOMINANCE = Rule.TABLE.value, Rule.MIRRORS.value, Rule.DOMINANCE.value
SWITCHES, SURE_SHARE, REGIONS = Rule.SWITCHES.value, Rule.SURE_SHARE.value, Rule.REGIONS.value


class State(NamedTuple):
    """Straight: each side's contested segments, by first dot. Articulated: the free dots in its reach."""

    mine: int
    theirs: int
    free: int
    """Always 0 in Straight."""
    flags: int


class Direction(NamedTuple):
    """Where one player's own segments run."""

    step: int
    starts: int
    """The dots that have a neighbour `step` bits higher."""


class Grid(NamedTuple):
    """All that stays fixed during a search."""

    articulated: bool
    rules: int
    rows: int
    cols: int
    flat: Direction
    steep: Direction
    degree: tuple[int, int, int]
    """The three bits of each dot's number of neighbours, lowest first."""
    first_column: int
    segments: int


def signed(mask: int) -> int:
    """A mask as the int64 that kernels take."""
    return mask - (mask >> 63 << 64)


def make_grid(rows: int, cols: int, articulated: bool, rules: Rule) -> Grid:
    """The masks of a grid of at most 64 dots."""
    places = [divmod(dot, cols) for dot in range(rows * cols)]

    def mask(chosen: list[bool]) -> int:
        return signed(sum(bit << dot for dot, bit in enumerate(chosen)))

    degrees = [(row > 0) + (row < rows - 1) + (col > 0) + (col < cols - 1) for row, col in places]
    ones, twos, fours = (mask([bool(degree & bit) for degree in degrees]) for bit in (1, 2, 4))
    flat = Direction(1, mask([col < cols - 1 for _, col in places]))
    # A shift by 64 is undefined. One row has no steeps, so any step serves there.
    steep = Direction(min(cols, 63), mask([row < rows - 1 for row, _ in places]))
    first_column = mask([col == 0 for _, col in places])
    segments = sum(degrees) // 2
    return Grid(articulated, rules.value, rows, cols, flat, steep, (ones, twos, fours), first_column, segments)


@inline
def directions(grid: Grid, flags: int) -> tuple[Direction, Direction]:
    """The mover's direction, then the opponent's."""
    return (grid.steep, grid.flat) if flags & STEEPS_MOVES else (grid.flat, grid.steep)


@inline
def ends(segments: int, way: Direction) -> int:
    return segments | segments << way.step


@inline
def touching(dots: int, way: Direction) -> int:
    """The first dots of segments that would touch these dots. The caller masks off those that don't exist."""
    return dots | shift_right(dots, way.step)


@inline
def add_switch(flags: int, points: int) -> tuple[int, int]:
    """The new flags, and what each player banks: equal switches go one to each."""
    return flags ^ 1 << points, points * (flags >> points & 1)


@inline
def switch_total(flags: int) -> int:
    """Adds up the set bits' indices, one binary digit at a time."""
    return popcount(flags & 0xAA) + 2 * popcount(flags & 0xCC) + 4 * popcount(flags & 0xF0) + (flags >> 5 & 8)


@inline
def first_pick_lead(prizes: int) -> int:
    """How far ahead the first to pick ends, when bit n is a prize of n points and both pick the largest."""
    lead = 0
    while prizes:
        lead = lowest_bit(prizes) - lead
        prizes &= prizes - 1
    return lead
