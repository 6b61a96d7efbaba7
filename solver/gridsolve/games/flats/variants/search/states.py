"""A variant's positions and moves in the search's kernel.

A state keeps only what bears on the rest of the game. Its two planes hold the owned dots that are
beside a free one: Flats's in the first, Steeps's in the second, and Slopes's in both.

Where both players attach in the same ways, a margin is counted by worth. A dot is then worth half a
segment for each that ends on it, and the planes hold the free dots that each player reaches.
Otherwise a move gains two halves for each segment that it adds between the mover's dots.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gridsolve.compiled.bits import popcount, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.compiled.wide import to_words
from gridsolve.core.arrays import Words
from gridsolve.games.flats.definitions import FLATS, STEEPS
from gridsolve.games.flats.variants.search.grid import Links
from gridsolve.games.flats.variants.search.node import MOST_PLAYERS

if TYPE_CHECKING:
    from gridsolve.games.flats.variants.search.game import VariantGame

# The fields of a state's flags.
MOVER_MASK = 3
COMPENSATION = 1 << 2
WAITED = 1 << 3  # For a margin: the last player had no claim to make.
GOAL_SHIFT, HERO_SHIFT = 4, 6
SPARE_BITS = 16
"""The word of spare moves has a count of so many bits for each player."""

# The setup array has three numbers, and then groups of words. A set of segments is a group with a
# mask of lower dots for each step.
DIRECTIONS = 4
PLAYERS, MISERE, BY_WORTH = range(3)
STEPS = 3
DEGREES = STEPS + DIRECTIONS  # The four binary digits of each dot's degree.
STRAY = DEGREES + DIRECTIONS
JOINED = STRAY + DIRECTIONS
ANYWHERE = JOINED + DIRECTIONS  # This and the next have a group for each player.
ATTACHED = ANYWHERE + MOST_PLAYERS * DIRECTIONS


class State(NamedTuple):
    flags: int
    spares: int
    free: int
    first_plane: int
    second_plane: int


def is_by_worth(game: "VariantGame") -> bool:
    return game.players == 2 and not game.misere and game.grid.is_shared


def setup_for(game: "VariantGame") -> Words:
    grid = game.grid
    nobodys = [Links((), ())] * (MOST_PLAYERS - game.players)
    digits = [
        sum(1 << dot for dot, degree in enumerate(grid.degrees) if (degree >> digit) & 1)
        for digit in range(DIRECTIONS)
    ]
    sets = grid.stray, grid.joined, *grid.anywhere, *nobodys, *grid.attached, *nobodys
    numbers = [game.players, int(game.misere), int(is_by_worth(game))]
    for group in (grid.joined.steps, digits, *(links.starts for links in sets)):
        numbers += [to_words(word, 1)[0] for word in group] + [0] * (DIRECTIONS - len(group))
    return np.array(numbers, np.int64)


@inline
def attached_of(player: int) -> int:
    """Return where the setup has the segments that a player may draw from a dot of their own."""
    return ATTACHED + player * DIRECTIONS


@inline
def beside(setup: Words, links: int, dots: int) -> int:
    """Return the dots that a segment of a set joins to one of these."""
    joined = 0
    for direction in range(DIRECTIONS):
        step, starts = setup[STEPS + direction], setup[links + direction]
        joined |= ((dots & starts) << step) | (shift_right(dots, step) & starts)
    return joined


@inline
def pairs_among(setup: Words, links: int, direction: int, dots: int) -> int:
    """Return the lower dots of a set's segments in one direction that lie among these dots."""
    return int(dots & shift_right(dots, setup[STEPS + direction]) & setup[links + direction])


@inline
def segments_added(setup: Words, player: int, own: int, dots: int) -> int:
    """Return how many more segments lie between a player's dots, once these are theirs too."""
    added = 0
    for direction in range(DIRECTIONS):
        after = pairs_among(setup, attached_of(player), direction, own | dots)
        added += popcount(after ^ pairs_among(setup, attached_of(player), direction, own))
    return added


@inline
def worth_of(setup: Words, dots: int) -> int:
    """Return the sum of these dots' degrees."""
    worth = 0
    for digit in range(DIRECTIONS):
        worth += popcount(dots & setup[DEGREES + digit]) << digit
    return worth


@inline
def spare_moves(state: State, player: int) -> int:
    return (state.spares >> (SPARE_BITS * player)) & ((1 << SPARE_BITS) - 1)


@inline
def own_dots(state: State, player: int) -> int:
    """Return a player's dots, unless the margin is counted by worth."""
    first = state.first_plane if player != STEEPS else ~state.first_plane
    second = state.second_plane if player != FLATS else ~state.second_plane
    return first & second


@inline
def reach_of(setup: Words, state: State, player: int) -> int:
    """Return the free dots that a player may attach to."""
    if setup[BY_WORTH]:
        return state.first_plane if player == FLATS else state.second_plane
    return beside(setup, attached_of(player), own_dots(state, player)) & state.free


@inline
def after_claim(setup: Words, state: State, dots: int) -> tuple[State, int]:
    """Give some free dots to the mover, and drop all that no longer matters. The flags stay.

    Also return the worth of the lone dots that this leaves to Flats, less those left to Steeps.
    """
    mover = state.flags & MOVER_MASK
    added = beside(setup, attached_of(mover), dots) if setup[BY_WORTH] else dots
    first = state.first_plane | (added if mover != STEEPS else 0)
    second = state.second_plane | (added if mover != FLATS else 0)
    free = state.free & ~dots
    lone = free & ~beside(setup, JOINED, free)

    if setup[BY_WORTH]:  # A lone dot stays only while both players reach it.
        banked = worth_of(setup, lone & first & ~second) - worth_of(setup, lone & second & ~first)
        free &= ~lone | (first & second)
        return State(state.flags, state.spares, free, first & free, second & free), banked

    claimed = State(state.flags, state.spares, free, first, second)
    reached = useful = 0
    for player in range(setup[PLAYERS]):
        reached |= reach_of(setup, claimed, player)
        useful |= own_dots(claimed, player) & beside(setup, attached_of(player), free)
    free &= ~lone | reached
    return State(state.flags, state.spares, free, first & useful, second & useful), 0


@inline
def stuck_between(setup: Words, state: State, player: int) -> tuple[int, int]:
    """Return the fewest and the most plies until a player is stuck, if nobody else is before."""
    players = setup[PLAYERS]
    until_their_turn = (player - (state.flags & MOVER_MASK)) % players
    soonest = until_their_turn + players * spare_moves(state, player)
    most_gained = segments_added(setup, player, own_dots(state, player), state.free)
    return soonest, soonest + players * most_gained
