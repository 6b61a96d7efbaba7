"""Null-window search: can the mover take `need` points of the pot?

A frame ends with a bound on the mover's share: a lower one that reaches the need, or an upper one
that falls short of it.
"""

from gridsolve.compiled.bits import at, prefetch
from gridsolve.compiled.jit import inline, kernel
from gridsolve.search import play, regions
from gridsolve.search.estimate import estimate
from gridsolve.search.stack import (
    BEGUN,
    BEST,
    BUCKET,
    CEILING,
    NEED,
    NODES,
    OPEN,
    OPTIONS,
    OUTLOOK,
    PARENT,
    POT,
    RANK,
    ROOT,
    SHARE,
    SLACK,
    TOP,
    TRIED,
    put_state,
    state_at,
)
from gridsolve.search.state import REGIONS, SURE_SHARE, TABLE, Grid
from gridsolve.search.table import UNBOUNDED, Words, bucket_of, is_opening, least_image, look_up, record
from gridsolve.search.weights import POINT


@inline
def _settled_share(grid: Grid, table: Words, known: Words, stack: Words, frame: int) -> int:
    """A bound that answers the frame's question without a move, or OPEN."""
    state, need = state_at(stack, frame), stack[at(frame), NEED]
    lower, upper = look_up(table, bucket_of(table, state), state)
    pot = play.pot(grid, state)
    if lower >= need or min(upper, pot) < need:
        return lower if lower >= need else min(upper, pot)
    # Only the likely winner's bounds are worth their time.
    mover_leads = stack[at(frame), OUTLOOK] > POINT // 2
    view, goal = (state, need) if mover_leads else (play.turned(state), pot - need + 1)
    sure = 0
    if grid.rules & SURE_SHARE:
        sure = play.sure_share(grid, view, mover_leads)
    if sure < goal and grid.rules & REGIONS and grid.articulated and pot <= regions.LARGEST_POT:
        sure = regions.sure_share(grid, known, stack, frame, view, mover_leads)
    if sure < goal:
        return OPEN
    return sure if mover_leads else pot - sure


@inline
def _list_options(grid: Grid, table: Words, stack: Words, frame: int) -> int:
    """Lists the moves that may reach the need. Returns the share if one reaches it at once, else OPEN."""
    state, need = state_at(stack, frame), stack[at(frame), NEED]
    moves = play.moves(grid, state)
    row, best = frame, 0
    # A mover with nothing to claim waits, which is a claim of no prize and no switch.
    for _ in range(max(play.count_moves(state, moves), 1)):
        prize, used, moves = play.next_move(grid, state, moves)
        child, gain = play.claim(grid, state, prize, used)
        pot = play.pot(grid, child)
        if gain >= need:
            return gain
        if gain + pot < need:
            best = max(best, gain + pot)
            continue
        if is_opening(grid, pot):
            child = least_image(grid, child)
        row += 1
        bucket = bucket_of(table, child)
        prefetch(table, bucket)
        put_state(stack, row, child)
        stack[at(row), CEILING], stack[at(row), BUCKET], stack[at(row), POT] = gain + pot, bucket, pot
    stack[at(frame), OPTIONS], stack[at(frame), BEST] = row - frame, best
    return OPEN


@inline
def _drop(stack: Words, frame: int, row: int, share: int) -> None:
    """Closes an option that yields at most `share`. The last option takes its row."""
    last = frame + stack[at(frame), OPTIONS]
    for column in range(POT + 1):
        stack[at(row), column] = stack[at(last), column]
    stack[at(frame), OPTIONS] -= 1
    stack[at(frame), BEST] = max(stack[at(frame), BEST], share)


@inline
def _look_up_options(table: Words, stack: Words, frame: int) -> int:
    """Drops the options that the table refutes. Returns the share if it proves one, else OPEN."""
    need = stack[at(frame), NEED]
    for row in range(frame + stack[at(frame), OPTIONS], frame, -1):
        ceiling = stack[at(row), CEILING]
        lower, upper = look_up(table, stack[at(row), BUCKET], state_at(stack, row))
        if ceiling - upper >= need:
            return int(ceiling - upper)
        if ceiling - lower < need:
            _drop(stack, frame, row, ceiling - lower)
    return OPEN


@inline
def _rank_options(grid: Grid, weights: Words, stack: Words, frame: int) -> None:
    """An option's slack is how far the opponent's share should exceed what the mover can spare."""
    need = stack[at(frame), NEED]
    for row in range(frame + 1, frame + 1 + stack[at(frame), OPTIONS]):
        share, work = estimate(grid, weights, state_at(stack, row), stack[at(row), POT])
        slack = share - (stack[at(row), CEILING] - need) * POINT
        stack[at(row), SLACK], stack[at(row), RANK] = slack, slack + work


@inline
def _descend(stack: Words, frame: int) -> int:
    """Stacks a frame for the open option of least rank."""
    top = frame + stack[at(frame), OPTIONS] + 1
    least = 1 << 62
    for row in range(frame + 1, top):
        least = min(least, stack[at(row), RANK] << 16 | row)
    chosen = stack[at(frame), TRIED] = least & 0xFFFF
    put_state(stack, top, state_at(stack, chosen))
    stack[at(top), NEED] = stack[at(chosen), CEILING] - stack[at(frame), NEED] + 1
    stack[at(top), PARENT], stack[at(top), OUTLOOK] = frame, stack[at(chosen), SLACK]
    return int(top)


@inline
def _take_reply(stack: Words, frame: int, reply: int) -> int:
    """Takes in the opponent's share after the option tried. Returns the mover's if enough, else OPEN."""
    tried = stack[at(frame), TRIED]
    share = stack[at(tried), CEILING] - reply
    if share >= stack[at(frame), NEED]:
        return int(share)
    _drop(stack, frame, tried, share)
    return OPEN


@inline
def _remember(table: Words, stack: Words, frame: int, share: int) -> None:
    lower, upper = (share, UNBOUNDED) if share >= stack[at(frame), NEED] else (0, share)
    record(table, state_at(stack, frame), lower, upper, stack[0, NODES] - stack[at(frame), BEGUN])


@kernel
def advance(grid: Grid, weights: Words, table: Words, known: Words, stack: Words, node_limit: int) -> None:
    """Searches until SHARE holds a bound that answers the root's question, or NODES reaches the limit.

    `table` is the transposition table, and `known` holds the solved regions.
    """
    frame = stack[0, TOP]
    while stack[0, NODES] < node_limit:
        share = _settled_share(grid, table, known, stack, frame)
        searched = share == OPEN
        if searched:
            stack[at(frame), BEGUN] = stack[0, NODES]
            stack[0, NODES] += 1
            share = _list_options(grid, table, stack, frame)
        if share == OPEN:
            share = _look_up_options(table, stack, frame)
        if share == OPEN:
            _rank_options(grid, weights, stack, frame)
        while share != OPEN or stack[at(frame), OPTIONS] == 0:
            share = stack[at(frame), BEST] if share == OPEN else share
            if searched and grid.rules & TABLE:
                _remember(table, stack, frame, share)
            if frame == ROOT:
                stack[0, SHARE] = share
                return
            frame, searched = stack[at(frame), PARENT], True
            share = _take_reply(stack, frame, share)
        frame = _descend(stack, frame)
    stack[0, TOP] = frame
