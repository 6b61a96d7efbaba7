"""What the search knows of a game.

A game divides a fixed number of points between two players. Points that are decided are banked, and
the rest are the pot. A state holds only what bears on the pot, and its value is the share of the
pot that the player to move gets. A game supplies the functions of `SearchRules`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline
from gridsolve.compiled.wide import load_like, store, word_count

Words = NDArray[np.int64]
Geometry = Any
"""A game's own named tuple of all that is fixed during a search. The search reads two fields:
`pruning`, the rules that are switched on, and `dots`, a mask as wide as those of the states."""

FLAG_BITS = 10
SECOND_PLAYER_MOVES = 1
"""The one flag that the search knows. The others are the game's."""
UNBOUNDED = 511
"""A share that is larger than any pot."""


class State(NamedTuple):
    """A position as the player to move sees it. The masks are all of one word, or all of two."""

    mine: int
    theirs: int
    free: int
    flags: int


Moves = State
"""Three masks of moves that are still to be tried, and in `flags` how many moves are left in all.
It has the shape of a state so that it can be stored like one."""
Patterns = tuple[tuple[int, tuple[int, ...]], ...]
"""The network's input, in groups. A group is a mask of places, and some more masks called planes.
The pattern of a place is the binary number that its bits in the planes spell."""


class SearchRules(NamedTuple):
    """A game, as inline functions.

    Owning more must never hurt a player, so that waiting never helps.
    """

    geometry_of: Callable[[Words], Geometry]
    """Read the geometry from the array in which Python passes it."""
    pot: Callable[[Geometry, State], int]
    """Return the number of points that are still undecided."""
    moves: Callable[[Geometry, State], Moves]
    """Return the moves that are worth trying."""
    play: Callable[[Geometry, State, Moves], tuple[State, int, Moves]]
    """Make the next of the moves. Return the opponent's state, the points that the mover banks, and
    the other moves. With no moves the mover waits, and banks what needs no move."""
    representative: Callable[[Geometry, State, int], State]
    """Return one state for all its mirror images, if with this pot that is worth the time."""
    sure_share: Callable[[Geometry, State, bool], int]
    """Return a share that the state's player cannot be denied, moving first or else second."""
    split_off: Callable[[Geometry, State, State, bool], tuple[State, State]]
    """Given a whole state and what is left of it, cut a small region from one end or the other.
    Return the region and the new rest. The sum of all the regions must be no better for the
    state's player than the whole."""
    shifted: Callable[[State], State]
    """Move a region to the place under which it is kept, if its value is the same anywhere."""
    patterns: Callable[[Geometry, State], Patterns]
    """Return what the network sees of a state."""


@inline
def turned(state: State) -> State:
    """Return the same position with the other player to move."""
    return State(state.theirs, state.mine, state.free, state.flags ^ SECOND_PLAYER_MOVES)


@inline
def load_state(like: int, words: Words, index: int) -> State:
    """Read a state that `store_state` wrote, whose masks are as wide as `like`."""
    step = word_count(like)
    mine = load_like(like, words, index + 1)
    theirs = load_like(like, words, index + 1 + step)
    free = load_like(like, words, index + 1 + 2 * step)
    return State(mine, theirs, free, words[at(index)])


@inline
def store_state(words: Words, index: int, state: State) -> None:
    """Write a state as its flags, followed by its masks."""
    words[at(index)] = state.flags
    store_masks(words, index + 1, state)


@inline
def store_masks(words: Words, index: int, state: State) -> None:
    """Write the three masks of a state, one after another."""
    step = word_count(state.mine)
    store(words, index, state.mine)
    store(words, index + step, state.theirs)
    store(words, index + 2 * step, state.free)
