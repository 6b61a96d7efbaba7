"""What the search knows of a game: a pot of points, of which the player to move wants a share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline
from gridsolve.compiled.wide import load_like, store, word_count

Words = NDArray[np.int64]
Geometry = Any
"""A game's named tuple of all that is fixed during a search. It has `pruning`, and `dots`, a mask of its width."""

FLAG_BITS = 10
SECOND_PLAYER_MOVES = 1
"""The one flag that the search knows."""
UNBOUNDED = 511
"""More than any pot."""


class State(NamedTuple):
    """A position as the player to move sees it. The masks are all of one word, or all of two."""

    mine: int
    theirs: int
    free: int
    flags: int


Moves = State
"""Three masks of moves that are still to be tried, and in `flags` how many moves are left in all."""
Patterns = tuple[tuple[int, tuple[int, ...]], ...]
"""Groups of a mask of places and some planes. A place's pattern is the number that its bits in the planes spell."""


class SearchRules(NamedTuple):
    """A game, as inline functions. Owning more must never hurt a player, so that waiting never helps."""

    geometry_of: Callable[[Words], Geometry]
    pot: Callable[[Geometry, State], int]
    moves: Callable[[Geometry, State], Moves]
    play: Callable[[Geometry, State, Moves], tuple[State, int, Moves]]
    """The opponent's state after the next move, the points that the mover banks, and the other moves.

    With no moves the mover waits, and banks what needs no move."""
    representative: Callable[[Geometry, State, int], State]
    """One state for all its mirror images, if with this pot that is worth its time."""
    sure_share: Callable[[Geometry, State, bool], int]
    """A share that the state's player cannot be denied, moving first or else second."""
    split_off: Callable[[Geometry, State, State, bool], tuple[State, State]]
    """From a whole state and the rest of it: a small region from one end or the other, and the new rest.

    The sum of the regions is no better for the state's player than the whole."""
    shifted: Callable[[State], State]
    """A region at the place under which it is kept, if its value is the same wherever it lies."""
    patterns: Callable[[Geometry, State], Patterns]


@inline
def turned(state: State) -> State:
    """The same position with the other player to move."""
    return State(state.theirs, state.mine, state.free, state.flags ^ SECOND_PLAYER_MOVES)


@inline
def load_state(like: int, words: Words, index: int) -> State:
    """A state is stored as its flags, then its masks."""
    step = word_count(like)
    mine, theirs = load_like(like, words, index + 1), load_like(like, words, index + 1 + step)
    return State(mine, theirs, load_like(like, words, index + 1 + 2 * step), words[at(index)])


@inline
def store_state(words: Words, index: int, state: State) -> None:
    step = word_count(state.mine)
    words[at(index)] = state.flags
    store(words, index + 1, state.mine)
    store(words, index + 1 + step, state.theirs)
    store(words, index + 1 + 2 * step, state.free)
