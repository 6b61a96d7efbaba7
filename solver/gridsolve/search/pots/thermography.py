"""A lower bound on a share, from small regions that are each solved alone.

The board is cut into regions at the expense of one player, the hero, whose share is to be bounded.
Each region is solved with a tax on every move, for eight taxes at once. This is the thermography
of combinatorial game theory, and docs/internals/pruning.md shows how the results add up to a bound.

A wall is one word that holds the hero's share in half points, with one byte for each tax. A region
has two: the `first` wall for the hero moving first, and the `second` for the hero moving second.
States here are always seen by the hero.
"""

from collections.abc import Callable

from gridsolve.compiled.bits import at, lanes_add, lanes_max, lanes_subtract, prefetch
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.search.pots.state import (
    Geometry,
    PotRules,
    State,
    key_of,
    load_state,
    store_state,
    turned,
)
from gridsolve.search.stack import NODES
from gridsolve.search.transpositions import UNKNOWN, bucket_of, look_up_pair, record_pair

LARGEST_POT = 120
"""With a larger pot, the sums of walls would not fit in their bytes."""
_TAXES = 0x08_07_06_05_04_03_02_00
"""The eight taxes, in half points."""
_HIGHEST_TAX = 8
_IN_EACH_BYTE = 0x01_01_01_01_01_01_01_01
"""Multiplying by this copies a number into all eight bytes."""

# A region that is being solved takes a row at the free end of the search's stack, with these
# fields.
_TURN = 0  # The player whose moves are being tried.
_GAIN = 1  # What the hero banks by the move that is being tried.
_FIRST = 2  # The first wall, over the hero's moves so far.
_SECOND = 3  # The second wall, over the opponent's moves so far.
_POT = 4
_NODES_BEFORE = 5  # The value of NODES when the row was pushed.
_STATE = 8
_MOVES = 16  # The untried moves. Their first word is their number.
_ROW = 24  # The words in such a row.

# The values that _TURN takes, in order.
_NOBODY, _HERO, _OPPONENT = range(3)


@inline
def _highest(wall: int) -> int:
    """Return the highest of a wall's eight bytes."""
    highest = 0
    for lane in range(8):
        highest = max(highest, (wall >> (8 * lane)) & 255)
    return highest


@inline
def _take_walls(stack: Words, row: int, first: int, second: int) -> None:
    """Update a region's walls with those after the move just tried. Its maker pays the tax."""
    gain = 2 * stack[at(row + _GAIN)] * _IN_EACH_BYTE
    if stack[at(row + _TURN)] == _HERO:
        after_tax = lanes_subtract(second + gain, _TAXES)
        stack[at(row + _FIRST)] = lanes_max(stack[at(row + _FIRST)], after_tax)
    else:
        after_tax = lanes_add(first + gain, _TAXES)
        stack[at(row + _SECOND)] = _lanes_min(stack[at(row + _SECOND)], after_tax)


@inline
def _lanes_min(a: int, b: int) -> int:
    """Return the lesser byte in each lane, which is the one that is not the greater."""
    return a ^ b ^ lanes_max(a, b)


@inline
def _freeze(first: int, second: int) -> tuple[int, int]:
    """Return the walls, with the region's mean in place of each part where they cross.

    Under a tax that high, neither player wants to move.
    """
    mean = _highest(_lanes_min(first, second)) * _IN_EACH_BYTE
    return lanes_max(first, mean), _lanes_min(second, mean)


def region_bound(
    rules: PotRules,
) -> Callable[[Geometry, Words, Words, int, State, bool, bool], int]:
    """Return the inline function that bounds a share by regions, for one game."""
    pot_of = rules.pot
    moves_of = rules.moves
    play = rules.play
    split_off = rules.split_off
    shifted = rules.shifted

    @inline
    def solve(
        geometry: Geometry, regions: Words, stack: Words, base: int, region: State
    ) -> tuple[int, int]:
        """Return a region's walls, by a depth-first search on the stack's rows after `base`."""
        row = base
        while True:
            # Step 1. Look the region up, and push a row for it if it is new.
            first, second = look_up_pair(regions, key_of(region))
            if first == UNKNOWN:
                row += _ROW
                stack[at(row + _NODES_BEFORE)] = stack[NODES]
                stack[NODES] += 1
                store_state(stack, row + _STATE, region)
                pot = pot_of(geometry, region)
                stack[at(row + _POT)] = pot
                # These stand if a player has no move, since the other then gets everything.
                stack[at(row + _FIRST)] = 0
                stack[at(row + _SECOND)] = 2 * pot * _IN_EACH_BYTE
                stack[at(row + _TURN)] = _NOBODY
                stack[at(row + _MOVES)] = 0

            # Step 2. Back walls up, and pop rows until one has a move left to try.
            while True:
                if first != UNKNOWN:
                    if row == base:
                        return first, second
                    _take_walls(stack, row, first, second)
                region = load_state(geometry.dots, stack, row + _STATE)
                moves = load_state(geometry.dots, stack, row + _MOVES)
                turn = stack[at(row + _TURN)]
                while moves.flags == 0 and turn != _OPPONENT:
                    turn += 1
                    stack[at(row + _TURN)] = turn
                    moves = moves_of(geometry, region if turn == _HERO else turned(region))
                if moves.flags:
                    break
                first, second = _freeze(stack[at(row + _FIRST)], stack[at(row + _SECOND)])
                nodes = stack[NODES] - stack[at(row + _NODES_BEFORE)]
                record_pair(regions, key_of(region), first, second, nodes)
                row -= _ROW

            # Step 3. Make that move, and return to the hero's point of view.
            movers_view = region if turn == _HERO else turned(region)
            region, gain, moves = play(geometry, movers_view, moves)
            store_state(stack, row + _MOVES, moves)
            if turn == _HERO:
                region = turned(region)
                stack[at(row + _GAIN)] = gain
            else:  # The hero banks whatever left the pot without going to the opponent.
                stack[at(row + _GAIN)] = stack[at(row + _POT)] - gain - pot_of(geometry, region)
            region = shifted(region)

    @inline
    def sure_share(
        geometry: Geometry,
        regions: Words,
        stack: Words,
        base: int,
        state: State,
        moves_first: bool,
        backwards: bool,
    ) -> int:
        """Return a share that the hero cannot be denied. `backwards` cuts from the other end."""
        # All regions are listed first, so that their entries in the table load at once.
        rest = state
        last = base
        while last == base or rest.mine | rest.theirs | rest.free:
            region, rest = split_off(geometry, state, rest, backwards)
            region = shifted(region)
            last += _ROW
            prefetch(regions, bucket_of(regions, key_of(region)))
            store_state(stack, last + _STATE, region)

        total = 0  # The sum of the second walls.
        initiative = 0  # The most that moving first adds in any one region.
        for row in range(base + _ROW, last + _ROW, _ROW):
            region = load_state(geometry.dots, stack, row + _STATE)
            first, second = solve(geometry, regions, stack, last, region)
            total += second
            initiative = lanes_max(initiative, first - second)

        # Each tax gives a bound, and the best of them counts.
        if moves_first:
            halves = _highest(total + initiative)
        else:
            # Moving second may cost one tax. Adding the highest keeps the bytes from going below 0.
            halves = _highest(total + _HIGHEST_TAX * _IN_EACH_BYTE - _TAXES) - _HIGHEST_TAX
        return (halves + 1) >> 1  # A share is a whole number, so the bound rounds up.

    return sure_share
