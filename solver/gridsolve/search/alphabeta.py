"""Null-window alpha-beta search: can the player to move take `need` points of the pot?

The pot is the points that are still undecided, and a player's share is the part of it that they
get under best play. The search is fail-soft, so it answers with a bound on the mover's share:
either a lower bound that reaches the need (it fails high), or an upper bound that falls short of
the need (it fails low).

`advance` is the main loop, and is the place to start reading. It keeps its own stack and does not
recurse, so that it can pause at any node. stack.py describes the frames and options on that stack.

Several functions take `like`, which is any mask of the game. Only its width is used.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from gridsolve.compiled.bits import at, prefetch
from gridsolve.compiled.jit import inline, kernel
from gridsolve.search.network import POINT, POINT_BITS, PRUDENCE_LANE, SLACK_ROW, Weights, evaluate
from gridsolve.search.pruning import REGIONS, SURE_SHARE, TABLE
from gridsolve.search.stack import (
    BEST,
    BUCKET,
    CEILING,
    EXPANDED,
    EXPANDED_BEFORE,
    LAST_OPTION,
    LOG,
    NEED,
    NODES,
    OPEN,
    OUTLOOK,
    PARENT,
    POT,
    RANK,
    ROOT,
    ROW,
    SHARE,
    SLACK,
    STATE,
    SUBTREE_NODES,
    TOP,
    TRIED,
)
from gridsolve.search.state import (
    UNBOUNDED,
    Geometry,
    Moves,
    SearchRules,
    State,
    Words,
    load_state,
    store_state,
    turned,
)
from gridsolve.search.thermography import LARGEST_POT, region_bound
from gridsolve.search.transpositions import bucket_of, look_up, record

_ROW_BITS = 24
"""The index of any row of the stack fits in this many bits."""
_RISK = 4
"""A move with less than one point of slack may fail. Each missing point counts in the order of
moves as if it doubled the move's cost this many times."""
_NEAR_MISS = 3
"""A region bound that falls short by at most this many points is tried again with other cuts."""


class Kernels(NamedTuple):
    """The compiled entry points of the search for one game."""

    prepare_root: Callable[[Words, Weights, Words, int], tuple[int, int, int, int]]
    advance: Callable[[Words, Weights, Words, Words, Words, int], None]


@inline
def _drop_option(like: int, stack: Words, frame: int, row: int, upper: int) -> None:
    """Close an option that gives the mover at most `upper`. The last option takes its row."""
    last = stack[at(frame + LAST_OPTION)]
    for field in range(POT + 1):
        stack[at(row + field)] = stack[at(last + field)]
    store_state(stack, row + STATE, load_state(like, stack, last + STATE))
    stack[at(frame + LAST_OPTION)] = last - ROW
    stack[at(frame + BEST)] = max(stack[at(frame + BEST)], upper)


@inline
def _look_up_options(like: int, table: Words, stack: Words, frame: int) -> int:
    """Look up each option in the transposition table, and drop those that it refutes.

    Return a lower bound on the mover's share if some option reaches the need, and else OPEN.
    """
    need = stack[at(frame + NEED)]
    for row in range(stack[at(frame + LAST_OPTION)], frame, -ROW):
        child = load_state(like, stack, row + STATE)
        opponents_lower, opponents_upper = look_up(table, stack[at(row + BUCKET)], child)
        # The mover gets what the opponent does not, so the two bounds change places.
        lower = stack[at(row + CEILING)] - opponents_upper
        upper = stack[at(row + CEILING)] - opponents_lower
        if lower >= need:
            return int(lower)
        if upper < need:
            _drop_option(like, stack, frame, row, upper)
    return OPEN


@inline
def _push_best_option(like: int, stack: Words, frame: int) -> int:
    """Push a frame for the open option of least rank, and return that frame."""
    child = stack[at(frame + LAST_OPTION)] + ROW
    # With the rank above the row in one word, `min` finds the best row without a branch.
    least = 1 << 62
    for row in range(frame + ROW, child, ROW):
        least = min(least, (stack[at(row + RANK)] << _ROW_BITS) | row)
    chosen = least & ((1 << _ROW_BITS) - 1)
    stack[at(frame + TRIED)] = chosen

    store_state(stack, child + STATE, load_state(like, stack, chosen + STATE))
    # The opponent refutes the move by taking one point more than the mover can spare.
    spare = stack[at(chosen + CEILING)] - stack[at(frame + NEED)]
    stack[at(child + NEED)] = spare + 1
    stack[at(child + PARENT)] = frame
    stack[at(child + OUTLOOK)] = stack[at(chosen + SLACK)]
    return int(child)


@inline
def _store_bound(like: int, table: Words, stack: Words, frame: int, share: int) -> None:
    """Record in the transposition table the bound with which a frame has ended."""
    if share >= stack[at(frame + NEED)]:  # It failed high.
        lower = share
        upper = UNBOUNDED
    else:  # It failed low.
        lower = 0
        upper = share
    state = load_state(like, stack, frame + STATE)
    record(table, state, lower, upper, stack[at(frame + SUBTREE_NODES)])


@inline
def _log_frame(stack: Words, frame: int) -> None:
    """Copy a frame to the log from which the network is trained, if the log has room."""
    if stack[LOG] < stack.size:
        for field in range(ROW):
            stack[at(stack[LOG] + field)] = stack[at(frame + field)]
        stack[LOG] += ROW


@functools.cache
def kernels_for(rules: SearchRules) -> Kernels:
    """Return the search for one game at one width of mask. It is compiled on its first call."""
    # Numba can call a function of a closure, but not one that is a field of a tuple.
    geometry_of = rules.geometry_of
    pot_of = rules.pot
    moves_of = rules.moves
    play = rules.play
    representative = rules.representative
    sure_share = rules.sure_share
    patterns = rules.patterns
    share_of_regions = region_bound(rules)

    @inline
    def estimate(
        geometry: Geometry, weights: Weights, state: State, pot: int, need: int
    ) -> tuple[int, int]:
        """Return the network's guess at the mover's share, and the state's rank.

        The lower the rank, the cheaper and safer it looks to prove that the mover misses `need`.
        """
        # The network speaks of leads over half the pot. The need is missed at need - 1/2.
        denied_lead = (2 * need - 1 - pot) * (POINT // 2)
        lead, cost, _ = evaluate(weights, state.flags, patterns(geometry, state), denied_lead)
        slack = denied_lead - lead
        risk = max(POINT - slack, 0) * _RISK
        comfort = (slack * weights[SLACK_ROW, PRUDENCE_LANE]) >> POINT_BITS
        return lead + pot * (POINT // 2), cost + risk - comfort

    @inline
    def static_bound(
        geometry: Geometry, table: Words, regions: Words, stack: Words, frame: int
    ) -> int:
        """Return a bound that answers the frame's question without trying a move, or else OPEN."""
        state = load_state(geometry.dots, stack, frame + STATE)
        need = stack[at(frame + NEED)]
        lower, upper = look_up(table, bucket_of(table, state), state)
        pot = pot_of(geometry, state)
        upper = min(upper, pot)
        if lower >= need:
            return lower
        if upper < need:
            return upper

        # The other bounds take time, so they are tried only for the likely winner.
        mover_leads = stack[at(frame + OUTLOOK)] > POINT // 2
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
    def list_options(geometry: Geometry, table: Words, stack: Words, frame: int) -> int:
        """Write an option for each move that may reach the need.

        Return a lower bound on the mover's share if some move banks the need, and else OPEN.
        """
        state = load_state(geometry.dots, stack, frame + STATE)
        need = stack[at(frame + NEED)]
        moves = moves_of(geometry, state)
        row = frame
        best = 0
        for _ in range(max(moves.flags, 1)):  # A mover with no move waits.
            child, gain, moves = play(geometry, state, moves)
            pot = pot_of(geometry, child)
            if gain >= need:
                return gain
            ceiling = gain + pot
            if ceiling < need:
                best = max(best, ceiling)
                continue
            child = representative(geometry, child, pot)
            row += ROW
            # The child's bucket loads while the other moves are generated.
            bucket = bucket_of(table, child)
            prefetch(table, bucket)
            store_state(stack, row + STATE, child)
            stack[at(row + CEILING)] = ceiling
            stack[at(row + BUCKET)] = bucket
            stack[at(row + POT)] = pot
        stack[at(frame + LAST_OPTION)] = row
        stack[at(frame + BEST)] = best
        return OPEN

    @inline
    def rank_options(geometry: Geometry, weights: Weights, stack: Words, frame: int) -> None:
        """Write the network's RANK and SLACK into each open option."""
        for row in range(frame + ROW, stack[at(frame + LAST_OPTION)] + ROW, ROW):
            child = load_state(geometry.dots, stack, row + STATE)
            spare = stack[at(row + CEILING)] - stack[at(frame + NEED)]
            share, rank = estimate(geometry, weights, child, stack[at(row + POT)], spare + 1)
            stack[at(row + SLACK)] = share - spare * POINT
            stack[at(row + RANK)] = rank

    @kernel
    def prepare_root(
        setup: Words, weights: Weights, words: Words, need: int
    ) -> tuple[int, int, int, int]:
        """Let the mover of the state in `words` wait, and write the opponent's state over it.

        Return what the waiting player banks, the pot that is left, the opponent's estimated share
        of it, and the rank for the waiting player's taking `need` points, banked ones included.
        """
        geometry = geometry_of(setup)
        before = load_state(geometry.dots, words, 0)
        nothing = geometry.dots ^ geometry.dots  # An empty mask of the right width.
        state, gain, _ = play(geometry, before, Moves(nothing, nothing, nothing, 0))
        pot = pot_of(geometry, state)
        state = representative(geometry, state, pot)
        store_state(words, 0, state)
        share, rank = estimate(geometry, weights, state, pot, gain + pot - need + 1)
        return gain, pot, share, rank

    @kernel
    def advance(
        setup: Words, weights: Weights, table: Words, regions: Words, stack: Words, node_limit: int
    ) -> None:
        """Search until SHARE holds a bound that answers the root, or NODES reaches the limit.

        `table` is the transposition table, and `regions` is the table of solved regions.
        """
        geometry = geometry_of(setup)
        like = geometry.dots
        frame = stack[TOP]
        while stack[NODES] < node_limit:
            # Step 1. Probe the transposition table, and try the static bounds.
            share = static_bound(geometry, table, regions, stack, frame)
            is_expanded = share == OPEN
            stack[at(frame + EXPANDED_BEFORE)] = stack[EXPANDED]

            # Step 2. Generate the moves.
            if is_expanded:
                stack[NODES] += 1
                stack[EXPANDED] += 1
                share = list_options(geometry, table, stack, frame)

            # Step 3. Enhanced transposition cutoff: probe all children before searching any.
            if share == OPEN:
                share = _look_up_options(like, table, stack, frame)

            # Step 4. Order the moves.
            if share == OPEN:
                rank_options(geometry, weights, stack, frame)

            # Step 5. Pop each frame that has its answer, or has no move left to try.
            while share != OPEN or stack[at(frame + LAST_OPTION)] == frame:
                if share == OPEN:  # Every move was refuted, so the frame fails low.
                    share = stack[at(frame + BEST)]
                subtree_nodes = stack[EXPANDED] - stack[at(frame + EXPANDED_BEFORE)]
                stack[at(frame + SUBTREE_NODES)] = subtree_nodes
                if stack[LOG] and share < stack[at(frame + NEED)]:
                    _log_frame(stack, frame)

                # Step 6. Store the bound in the transposition table.
                if is_expanded and geometry.pruning & TABLE:
                    _store_bound(like, table, stack, frame, share)
                if frame == ROOT:
                    stack[SHARE] = share
                    return

                # Step 7. Back the bound up. The parent gets what the child does not. If that
                # reaches the parent's need it is a beta cutoff, and the parent is popped next.
                frame = stack[at(frame + PARENT)]
                is_expanded = True
                tried = stack[at(frame + TRIED)]
                share = stack[at(tried + CEILING)] - share
                if share < stack[at(frame + NEED)]:
                    _drop_option(like, stack, frame, tried, share)
                    share = OPEN

            # Step 8. Descend into the best move that is left.
            frame = _push_best_option(like, stack, frame)
        stack[TOP] = frame

    return Kernels(prepare_root, advance)
