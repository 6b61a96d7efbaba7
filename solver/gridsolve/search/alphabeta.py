"""Null-window search: can the mover take `need` points of the pot?

A frame ends with a bound on the mover's share: a lower one that reaches the need, or an upper one
that falls short of it.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

from gridsolve.compiled.bits import at, prefetch
from gridsolve.compiled.jit import inline, kernel
from gridsolve.search.network import POINT, POINT_BITS, PRUDENCE_LANE, SLACK_ROW, Weights, evaluate
from gridsolve.search.pruning import REGIONS, SURE_SHARE, TABLE
from gridsolve.search.stack import (
    BEGUN,
    BEST,
    BUCKET,
    CEILING,
    EXPANDED,
    LAST,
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
    SPENT,
    STATE,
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
_RISK = 4
"""Doublings for each point by which a slack is less than one, since the move may then fail."""
_NEAR_MISS = 3
"""Points. A region bound that falls short by no more is tried again with other cuts."""


class Kernels(NamedTuple):
    settle: Callable[[Words, Weights, Words, int], tuple[int, int, int, int]]
    advance: Callable[[Words, Weights, Words, Words, Words, int], None]


@inline
def _drop(like: int, stack: Words, frame: int, row: int, share: int) -> None:
    """Closes an option that yields at most `share`. The last option takes its row."""
    last = stack[at(frame + LAST)]
    for field in range(POT + 1):
        stack[at(row + field)] = stack[at(last + field)]
    store_state(stack, row + STATE, load_state(like, stack, last + STATE))
    stack[at(frame + LAST)] = last - ROW
    stack[at(frame + BEST)] = max(stack[at(frame + BEST)], share)


@inline
def _look_up_options(like: int, table: Words, stack: Words, frame: int) -> int:
    """Drops the options that the table refutes. Returns the share if it proves one, else OPEN."""
    need = stack[at(frame + NEED)]
    for row in range(stack[at(frame + LAST)], frame, -ROW):
        ceiling = stack[at(row + CEILING)]
        lower, upper = look_up(table, stack[at(row + BUCKET)], load_state(like, stack, row + STATE))
        if ceiling - upper >= need:
            return int(ceiling - upper)
        if ceiling - lower < need:
            _drop(like, stack, frame, row, ceiling - lower)
    return OPEN


@inline
def _descend(like: int, stack: Words, frame: int) -> int:
    """Stacks a frame for the open option of least rank."""
    top = stack[at(frame + LAST)] + ROW
    least = 1 << 62
    for row in range(frame + ROW, top, ROW):
        least = min(least, stack[at(row + RANK)] << _ROW_BITS | row)
    chosen = stack[at(frame + TRIED)] = least & (1 << _ROW_BITS) - 1
    store_state(stack, top + STATE, load_state(like, stack, chosen + STATE))
    stack[at(top + NEED)] = stack[at(chosen + CEILING)] - stack[at(frame + NEED)] + 1
    stack[at(top + PARENT)], stack[at(top + OUTLOOK)] = frame, stack[at(chosen + SLACK)]
    return int(top)


@inline
def _log(stack: Words, frame: int) -> None:
    if stack[LOG] < stack.size:
        for field in range(ROW):
            stack[at(stack[LOG] + field)] = stack[at(frame + field)]
        stack[LOG] += ROW


@functools.cache
def kernels_for(rules: SearchRules) -> Kernels:
    """Only the game and the width in use are compiled."""
    geometry_of, pot_of, moves_of, play = rules.geometry_of, rules.pot, rules.moves, rules.play
    representative, sure_share, patterns = rules.representative, rules.sure_share, rules.patterns
    share_of_regions = region_bound(rules)

    @inline
    def estimate(
        geometry: Geometry, weights: Weights, state: State, pot: int, need: int
    ) -> tuple[int, int]:
        """The mover's share, and the state's rank among those in which to deny them the need: the least goes first."""
        denied = (2 * need - 1 - pot) * (POINT // 2)
        lead, cost, _ = evaluate(weights, state.flags, patterns(geometry, state), denied)
        slack = denied - lead
        risk = max(POINT - slack, 0) * _RISK - (
            slack * weights[SLACK_ROW, PRUDENCE_LANE] >> POINT_BITS
        )
        return lead + pot * (POINT // 2), cost + risk

    @inline
    def static_bound(
        geometry: Geometry, table: Words, solved: Words, stack: Words, frame: int
    ) -> int:
        """A bound that answers the frame's question without a move, or OPEN."""
        state, need = load_state(geometry.dots, stack, frame + STATE), stack[at(frame + NEED)]
        lower, upper = look_up(table, bucket_of(table, state), state)
        pot = pot_of(geometry, state)
        if lower >= need or min(upper, pot) < need:
            return lower if lower >= need else min(upper, pot)
        # Only the likely winner's bounds are worth their time.
        mover_leads = stack[at(frame + OUTLOOK)] > POINT // 2
        view, goal = (state, need) if mover_leads else (turned(state), pot - need + 1)
        sure = 0
        if geometry.pruning & SURE_SHARE:
            sure = sure_share(geometry, view, mover_leads)
        if sure < goal and geometry.pruning & REGIONS and pot <= LARGEST_POT:
            for attempt in range(2):
                sure = share_of_regions(
                    geometry, solved, stack, frame, view, mover_leads, attempt > 0
                )
                if not goal - _NEAR_MISS <= sure < goal:
                    break
        if sure < goal:
            return OPEN
        return sure if mover_leads else pot - sure

    @inline
    def list_options(geometry: Geometry, table: Words, stack: Words, frame: int) -> int:
        """Lists the moves that may reach the need. Returns the share if one reaches it at once, else OPEN."""
        state, need = load_state(geometry.dots, stack, frame + STATE), stack[at(frame + NEED)]
        moves = moves_of(geometry, state)
        row, best = frame, 0
        for _ in range(max(moves.flags, 1)):  # A mover with no move waits.
            child, gain, moves = play(geometry, state, moves)
            pot = pot_of(geometry, child)
            if gain >= need:
                return gain
            if gain + pot < need:
                best = max(best, gain + pot)
                continue
            child = representative(geometry, child, pot)
            row += ROW
            bucket = bucket_of(table, child)
            prefetch(table, bucket)
            store_state(stack, row + STATE, child)
            stack[at(row + CEILING)], stack[at(row + BUCKET)], stack[at(row + POT)] = (
                gain + pot,
                bucket,
                pot,
            )
        stack[at(frame + LAST)], stack[at(frame + BEST)] = row, best
        return OPEN

    @inline
    def rank_options(geometry: Geometry, weights: Weights, stack: Words, frame: int) -> None:
        """An option's slack is how far the opponent's share should exceed what the mover can spare."""
        for row in range(frame + ROW, stack[at(frame + LAST)] + ROW, ROW):
            child = load_state(geometry.dots, stack, row + STATE)
            spare = stack[at(row + CEILING)] - stack[at(frame + NEED)]
            share, rank = estimate(geometry, weights, child, stack[at(row + POT)], spare + 1)
            stack[at(row + SLACK)], stack[at(row + RANK)] = share - spare * POINT, rank

    @kernel
    def settle(
        setup: Words, weights: Weights, words: Words, need: int
    ) -> tuple[int, int, int, int]:
        """Lets the mover of the state in `words` wait. Returns their gain, then the pot and the estimates.

        The rank is for their taking `need` points, that gain included.
        """
        geometry = geometry_of(setup)
        before, nothing = load_state(geometry.dots, words, 0), geometry.dots ^ geometry.dots
        state, gain, _ = play(geometry, before, Moves(nothing, nothing, nothing, 0))
        pot = pot_of(geometry, state)
        state = representative(geometry, state, pot)
        store_state(words, 0, state)
        share, rank = estimate(geometry, weights, state, pot, gain + pot - need + 1)
        return gain, pot, share, rank

    @kernel
    def advance(
        setup: Words, weights: Weights, table: Words, solved: Words, stack: Words, node_limit: int
    ) -> None:
        """Searches until SHARE holds a bound that answers the root's question, or NODES reaches the limit.

        `table` is the transposition table, and `solved` holds the regions.
        """
        geometry, frame = geometry_of(setup), stack[TOP]
        while stack[NODES] < node_limit:
            share = static_bound(geometry, table, solved, stack, frame)
            searched = share == OPEN
            stack[at(frame + BEGUN)] = stack[EXPANDED]
            if searched:
                stack[NODES] += 1
                stack[EXPANDED] += 1
                share = list_options(geometry, table, stack, frame)
            if share == OPEN:
                share = _look_up_options(geometry.dots, table, stack, frame)
            if share == OPEN:
                rank_options(geometry, weights, stack, frame)
            while share != OPEN or stack[at(frame + LAST)] == frame:
                share = stack[at(frame + BEST)] if share == OPEN else share
                nodes = stack[at(frame + SPENT)] = stack[EXPANDED] - stack[at(frame + BEGUN)]
                if stack[LOG] and share < stack[at(frame + NEED)]:
                    _log(stack, frame)
                if searched and geometry.pruning & TABLE:
                    lower, upper = (
                        (share, UNBOUNDED) if share >= stack[at(frame + NEED)] else (0, share)
                    )
                    record(
                        table, load_state(geometry.dots, stack, frame + STATE), lower, upper, nodes
                    )
                if frame == ROOT:
                    stack[SHARE] = share
                    return
                frame, searched = stack[at(frame + PARENT)], True
                tried = stack[at(frame + TRIED)]
                share = stack[at(tried + CEILING)] - share
                if share < stack[at(frame + NEED)]:
                    _drop(geometry.dots, stack, frame, tried, share)
                    share = OPEN
            frame = _descend(geometry.dots, stack, frame)
        stack[TOP] = frame

    return Kernels(settle, advance)
