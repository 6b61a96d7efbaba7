"""The hooks of a game of pots: can the player to move take `need` points of the pot?

A state's value is its mover's share of the pot. A move's GAIN is what the mover gets by it if the
opponent takes nothing more, from which the opponent's share is subtracted. An option's NOTE, and so
its frame's, is its outlook: the estimated share of its mover, less the most that would miss their
need. The setup is the game's array of geometry, and the weights of its network.
"""

import functools
from collections.abc import Callable

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.search.hooks import Hooks, write_option
from gridsolve.search.pots.network import POINT, Weights
from gridsolve.search.pots.ordering import POT_AFTER, ordering_for
from gridsolve.search.pots.pruning import REGIONS, SURE_SHARE
from gridsolve.search.pots.state import (
    Moves,
    PotRules,
    key_of,
    load_state,
    store_state,
    turned,
)
from gridsolve.search.pots.thermography import LARGEST_POT, region_bound
from gridsolve.search.stack import (
    BEST,
    EXPANDED,
    KEY,
    LAST_OPTION,
    LOG,
    NEED,
    NOTE,
    OPEN,
    OTHER_SIDE,
    ROW,
    SUBTREE_NODES,
)
from gridsolve.search.transpositions import bucket_of, look_up

Setup = tuple[Words, Weights]

_NEAR_MISS = 3
"""A region bound that falls short by at most this many points is tried again with other cuts."""
_ALWAYS_LOGGED = 8
"""Frames of fewer nodes than this are many, and are logged in proportion to their nodes."""


@inline
def _log_refuted_frame(regions: Words, stack: Words, frame: int, share: int) -> None:
    """Copy a frame to the log from which the network learns, if there is one with room."""
    if stack[LOG] and stack[LOG] < stack.size and share < stack[at(frame + NEED)]:
        # The count of nodes stands in for a random number. A frame of no nodes counts as half.
        if stack[EXPANDED] % (2 * _ALWAYS_LOGGED) > 2 * stack[at(frame + SUBTREE_NODES)]:
            return
        for field in range(ROW):
            stack[at(stack[LOG] + field)] = stack[at(frame + field)]
        stack[LOG] += ROW


@functools.cache
def hooks_for(rules: PotRules) -> Hooks:
    """Return the hooks of one game at one width of mask."""
    # Numba can call a function of a closure, but not one that is a field of a tuple.
    geometry_of = rules.geometry_of
    pot_of = rules.pot
    moves_of = rules.moves
    play = rules.play
    representative = rules.representative
    sure_share = rules.sure_share
    share_of_regions = region_bound(rules)
    order_moves = ordering_for(rules).rank_options

    @inline
    def static_bound(setup: Setup, regions: Words, stack: Words, frame: int) -> int:
        geometry = geometry_of(setup[0])
        state = load_state(geometry.dots, stack, frame + KEY)
        need = stack[at(frame + NEED)]
        pot = pot_of(geometry, state)
        if pot < need:
            return pot

        # The other bounds take time, so they are tried only for the likely winner.
        mover_leads = stack[at(frame + NOTE)] > POINT // 2
        if mover_leads:
            leaders_view = state
            leaders_need = need
        else:
            leaders_view = turned(state)
            leaders_need = pot - need + 1
        sure = 0
        if geometry.pruning & SURE_SHARE:
            sure = sure_share(geometry, leaders_view, mover_leads)
        if sure < leaders_need and geometry.pruning & REGIONS and pot <= LARGEST_POT:
            for attempt in range(2):
                backwards = attempt > 0
                sure = share_of_regions(
                    geometry, regions, stack, frame, leaders_view, mover_leads, backwards
                )
                is_near_miss = leaders_need - _NEAR_MISS <= sure < leaders_need
                if not is_near_miss:
                    break

        if sure < leaders_need:
            return OPEN
        if mover_leads:
            return sure  # A lower bound.
        return pot - sure  # An upper bound, since the opponent is sure of the rest.

    @inline
    def list_options(setup: Setup, table: Words, regions: Words, stack: Words, frame: int) -> int:
        """Write an option for each move that may reach the need, unless one banks it at once."""
        geometry = geometry_of(setup[0])
        state = load_state(geometry.dots, stack, frame + KEY)
        need = stack[at(frame + NEED)]
        moves = moves_of(geometry, state)
        row = frame
        best = 0
        for _ in range(max(moves.flags, 1)):  # A mover with no move waits.
            child, banked, moves = play(geometry, state, moves)
            pot = pot_of(geometry, child)
            if banked >= need:
                return banked
            if banked + pot < need:
                best = max(best, banked + pot)
                continue
            child = representative(geometry, child, pot)
            row += ROW
            write_option(table, stack, row, key_of(child), banked + pot, OTHER_SIDE)
            stack[at(row + POT_AFTER)] = pot
        stack[at(frame + LAST_OPTION)] = row
        stack[at(frame + BEST)] = best
        return OPEN

    @inline
    def rank_options(setup: Setup, stack: Words, frame: int) -> None:
        order_moves(geometry_of(setup[0]), setup[1], stack, frame)

    return Hooks(
        key_words=1 + 3 * rules.mask_words,
        list_options=list_options,
        static_bound=static_bound,
        rank_options=rank_options,
        end_frame=_log_refuted_frame,
        has_regions=True,
    )


@functools.cache
def root_kernel_for(rules: PotRules) -> Callable[[Setup, Words, int], tuple[int, int, int, int]]:
    """Return the kernel that makes a state ready to be searched."""
    geometry_of = rules.geometry_of
    pot_of = rules.pot
    play = rules.play
    representative = rules.representative
    guess = ordering_for(rules).guess

    @kernel
    def prepare_root(setup: Setup, words: Words, need: int) -> tuple[int, int, int, int]:
        """Let the mover of the state in `words` wait, and write the opponent's state over it.

        Return what the waiting player banks, the pot that is left, the opponent's estimated share
        of it, and the rank for the waiting player's taking `need` points, banked ones included.
        """
        geometry = geometry_of(setup[0])
        before = load_state(geometry.dots, words, 0)
        nothing = geometry.dots ^ geometry.dots  # An empty mask of the right width.
        state, gain, _ = play(geometry, before, Moves(nothing, nothing, nothing, 0))
        pot = pot_of(geometry, state)
        state = representative(geometry, state, pot)
        store_state(words, 0, state)
        share, _, rank = guess(geometry, setup[1], state, pot, gain + pot - need + 1)
        return gain, pot, share, rank

    return prepare_root


@functools.cache
def glance_kernel_for(rules: PotRules) -> Callable[[Setup, Words, Words, Words, bool, Words], None]:
    """Return the kernel that says what is known and guessed of many states, with no search."""
    geometry_of = rules.geometry_of
    pot_of = rules.pot
    guess = ordering_for(rules).guess
    key_words = 1 + 3 * rules.mask_words

    @kernel
    def glance(
        setup: Setup, table: Words, keys: Words, needs: Words, are_movers: bool, found: Words
    ) -> None:
        """Fill the columns of `found` with the fields of `shares.Glances`.

        `needs` are the movers' own, or else their opponents'.
        """
        geometry = geometry_of(setup[0])
        for index in range(len(needs)):
            state = load_state(geometry.dots, keys, index * key_words)
            pot = pot_of(geometry, state)
            need = needs[index] if are_movers else pot - needs[index] + 1
            key = key_of(state)
            lower, upper = look_up(table, bucket_of(table, key), key)
            share, _, rank = guess(geometry, setup[1], state, pot, need)
            found[0, index] = pot
            found[1, index] = need
            found[2, index] = max(lower, 0)
            found[3, index] = min(upper, pot)
            found[4, index] = share
            found[5, index] = rank

    return glance
