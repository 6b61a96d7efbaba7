"""What the search knows of a game of pots.

Such a game divides a fixed number of points between two players. Points that are decided are
banked, and the rest are the pot. A state holds only what bears on the pot, and its value is the
share of the pot that the player to move gets. A game supplies the functions of `PotRules`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline
from gridsolve.compiled.tuples import store_words, words_of
from gridsolve.compiled.wide import load_like, word_count
from gridsolve.core.arrays import Words
from gridsolve.search.transpositions import Key

Geometry = Any
"""A game's own named tuple of all that is fixed during a search. The search reads two fields:
`pruning`, the rules that are switched on, and `dots`, a mask as wide as those of the states."""

SECOND_PLAYER_MOVES = 1
"""The one flag that the search knows. The others are the game's."""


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


class PotRules(NamedTuple):
    """A game, as inline functions.

    Owning more must never hurt a player, so that waiting never helps. No pot may reach the
    SMALL_LIMIT of a transposition table.
    """

    mask_words: int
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
    store_words(words, index, key_of(state))


@inline
def key_of(state: State) -> Key:
    """Return a state as words: its flags, followed by its masks."""
    # Numba can add tuples, but cannot unpack them into a new one.
    masks = words_of(state.mine) + words_of(state.theirs) + words_of(state.free)
    return words_of(state.flags) + masks
