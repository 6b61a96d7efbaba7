"""A bound from small regions, each solved alone with a tax on moving.

A wall holds the hero's share in half points, one byte for each tax. The `first` wall is for the hero
to move, the `second` for the opponent. States here are always seen by the hero.
"""

from collections.abc import Callable

from gridsolve.compiled.bits import at, lanes_add, lanes_max, lanes_subtract, prefetch
from gridsolve.compiled.jit import inline
from gridsolve.search.stack import NODES, ROW, STATE
from gridsolve.search.state import (
    Geometry,
    SearchRules,
    State,
    Words,
    load_state,
    store_state,
    turned,
)
from gridsolve.search.transpositions import UNKNOWN, bucket_of, look_up_pair, record_pair

LARGEST_POT = 120
"""So that sums of walls fit in their bytes."""
_TAXES = 0x08_07_06_05_04_03_02_00
_HIGHEST_TAX = 8
_EACH = 0x01_01_01_01_01_01_01_01

# A region being solved takes one row of the stack, with its untried moves after its state.
_TURN, _GAIN, _FIRST, _SECOND, _POT = range(5)
_MOVES = 2 * STATE
_NOBODY, _HERO, _OPPONENT = range(3)


@inline
def _highest(wall: int) -> int:
    highest = 0
    for lane in range(8):
        highest = max(highest, wall >> 8 * lane & 255)
    return highest


@inline
def _take_walls(stack: Words, row: int, first: int, second: int) -> None:
    """Takes in the walls after the move just tried. Whoever made it pays the tax."""
    gain = 2 * stack[at(row + _GAIN)] * _EACH
    if stack[at(row + _TURN)] == _HERO:
        stack[at(row + _FIRST)] = lanes_max(
            stack[at(row + _FIRST)], lanes_subtract(second + gain, _TAXES)
        )
    else:
        stack[at(row + _SECOND)] = _lanes_min(
            stack[at(row + _SECOND)], lanes_add(first + gain, _TAXES)
        )


@inline
def _lanes_min(a: int, b: int) -> int:
    return a ^ b ^ lanes_max(a, b)


@inline
def _freeze(first: int, second: int) -> tuple[int, int]:
    """Under a tax so high that the walls cross, nobody moves, and the region is worth its mean."""
    mean = _highest(_lanes_min(first, second)) * _EACH
    return lanes_max(first, mean), _lanes_min(second, mean)


def region_bound(
    rules: SearchRules,
) -> Callable[[Geometry, Words, Words, int, State, bool, bool], int]:
    pot_of, moves_of, play, split_off = rules.pot, rules.moves, rules.play, rules.split_off
    shifted = rules.shifted

    @inline
    def solve(
        geometry: Geometry, solved: Words, stack: Words, base: int, region: State
    ) -> tuple[int, int]:
        """A region's walls. Uses the rows of the stack after `base`."""
        row = base
        while True:
            first, second = look_up_pair(solved, region)
            if first == UNKNOWN:
                row += ROW
                stack[NODES] += 1
                store_state(stack, row + STATE, region)
                pot = stack[at(row + _POT)] = pot_of(geometry, region)
                # These stand if a player has no move, since the other then gets everything.
                stack[at(row + _FIRST)], stack[at(row + _SECOND)] = 0, 2 * pot * _EACH
                stack[at(row + _TURN)], stack[at(row + _MOVES)] = _NOBODY, 0
            while True:
                if first != UNKNOWN:
                    if row == base:
                        return first, second
                    _take_walls(stack, row, first, second)
                region = load_state(geometry.dots, stack, row + STATE)
                moves, turn = load_state(geometry.dots, stack, row + _MOVES), stack[at(row + _TURN)]
                while moves.flags == 0 and turn != _OPPONENT:
                    turn = stack[at(row + _TURN)] = turn + 1
                    moves = moves_of(geometry, region if turn == _HERO else turned(region))
                if moves.flags:
                    break
                first, second = _freeze(stack[at(row + _FIRST)], stack[at(row + _SECOND)])
                record_pair(solved, region, first, second)
                row -= ROW
            region, gain, moves = play(geometry, region if turn == _HERO else turned(region), moves)
            store_state(stack, row + _MOVES, moves)
            if turn == _HERO:
                region, stack[at(row + _GAIN)] = turned(region), gain
            else:
                stack[at(row + _GAIN)] = stack[at(row + _POT)] - gain - pot_of(geometry, region)
            region = shifted(region)

    @inline
    def sure_share(
        geometry: Geometry,
        solved: Words,
        stack: Words,
        base: int,
        state: State,
        first: bool,
        backwards: bool,
    ) -> int:
        """A share that the hero cannot be denied, if the hero moves first or else second."""
        rest, last, total, initiative = state, base, 0, 0
        # All regions are listed first, so that their entries load at once.
        while last == base or rest.mine | rest.theirs | rest.free:
            region, rest = split_off(geometry, state, rest, backwards)
            region, last = shifted(region), last + ROW
            prefetch(solved, bucket_of(solved, region))
            store_state(stack, last + STATE, region)
        for row in range(base + ROW, last + ROW, ROW):
            region = load_state(geometry.dots, stack, row + STATE)
            first_wall, second_wall = solve(geometry, solved, stack, last, region)
            total += second_wall
            initiative = lanes_max(initiative, first_wall - second_wall)
        # Moving second may cost one tax. Adding the highest keeps the bytes from going below 0.
        extra = initiative if first else _HIGHEST_TAX * _EACH - _TAXES
        halves = _highest(total + extra) - (0 if first else _HIGHEST_TAX)
        return halves + 1 >> 1

    return sure_share
