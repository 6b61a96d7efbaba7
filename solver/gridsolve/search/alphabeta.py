"""Null-window alpha-beta search: is a position worth at least `need` to the player to move?

The search is fail-soft, so it answers with a bound on the value: either a lower bound that reaches
the need (it fails high), or an upper bound that falls short of the need (it fails low).

`advance` is the main loop, and is the place to start reading. It keeps its own stack and does not
recurse, so that it can pause at any node. stack.py describes the frames and options on that stack,
and hooks.py all that the loop knows of a game.

Several functions take `like`, which is any key of the game. Only its length is used.
"""

import functools
from collections.abc import Callable

from gridsolve.compiled.bits import at, prefetch
from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.tuples import load_words, store_words
from gridsolve.core.arrays import Words
from gridsolve.core.search_values import SOME_LOSS, SOME_WIN, SURE
from gridsolve.search.hooks import Hooks, Setup
from gridsolve.search.stack import (
    ANSWER,
    BEST,
    BUCKET,
    COUNTS_PLIES,
    EXPANDED,
    EXPANDED_BEFORE,
    GAIN,
    KEY,
    LAST_OPTION,
    NEED,
    NODES,
    NOTE,
    OPEN,
    OTHER_SIDE,
    PARENT,
    RANK,
    ROOT,
    ROW,
    SAME_SIDE,
    SIDE_QUESTION,
    SIGN,
    STORES_BOUNDS,
    SUBTREE_NODES,
    TOP,
    TRIED,
)
from gridsolve.search.transpositions import Key, bucket_of, look_up, record

ROW_BITS = 30
"""The index of any row of the stack fits in this many bits."""

Advance = Callable[[Setup, Words, Words, Words, int], None]


@inline
def _value_of_move(stack: Words, row: int, childs_value: int) -> int:
    """Return what an option is worth to the mover, if the position after it has this value."""
    value: int = stack[at(row + GAIN)] + stack[at(row + SIGN)] * childs_value
    if stack[COUNTS_PLIES]:  # Before the move, a win or a loss is one ply further off.
        if value > SOME_WIN:
            return value - 1
        if value < SOME_LOSS:
            return value + 1
    return value


@inline
def _childs_need(stack: Words, row: int, need: int) -> int:
    """Return the need of the position after an option, whose answer decides the option."""
    if stack[COUNTS_PLIES]:  # After the move, a win or a loss is one ply nearer.
        if need > SOME_WIN:
            need += 1
        elif need <= SOME_LOSS:
            need -= 1
    gain: int = stack[at(row + GAIN)]
    sign = stack[at(row + SIGN)]
    if sign == OTHER_SIDE:
        # The opponent refutes the move by getting one more than the mover can spare.
        return gain - need + 1
    if sign == SAME_SIDE:
        return need - gain
    return 1  # This is what a side question asks.


@inline
def _look_up_frame(like: Key, table: Words, stack: Words, frame: int) -> int:
    """Return a bound from the transposition table that answers a frame, or else OPEN."""
    key = load_words(like, stack, frame + KEY)
    lower, upper = look_up(table, bucket_of(table, key), key)
    if lower >= stack[at(frame + NEED)]:
        return lower
    if upper < stack[at(frame + NEED)]:
        return upper
    return OPEN


@inline
def drop_option(like: Key, stack: Words, frame: int, row: int, upper: int) -> None:
    """Close an option that gives the mover at most `upper`. The last option takes its row."""
    last = stack[at(frame + LAST_OPTION)]
    for field in range(KEY + len(like)):
        stack[at(row + field)] = stack[at(last + field)]
    stack[at(frame + LAST_OPTION)] = last - ROW
    stack[at(frame + BEST)] = max(stack[at(frame + BEST)], upper)


@inline
def _look_up_options(like: Key, table: Words, stack: Words, frame: int) -> int:
    """Look up each option in the transposition table, and drop those that it refutes.

    Return a lower bound on the frame's value if some option reaches the need, and else OPEN.
    """
    # In a large table each bucket's address must first be translated, which holds up whatever
    # follows its prefetch. With nothing between the prefetches, those waits overlap.
    for row in range(stack[at(frame + LAST_OPTION)], frame, -ROW):
        prefetch(table, stack[at(row + BUCKET)])

    need = stack[at(frame + NEED)]
    for row in range(stack[at(frame + LAST_OPTION)], frame, -ROW):
        if stack[at(row + SIGN)] == SIDE_QUESTION:
            continue
        child = load_words(like, stack, row + KEY)
        childs_lower, childs_upper = look_up(table, stack[at(row + BUCKET)], child)
        # If the opponent moves next, the two bounds change places.
        one = _value_of_move(stack, row, childs_lower)
        other = _value_of_move(stack, row, childs_upper)
        if min(one, other) >= need:
            return min(one, other)
        if max(one, other) < need:
            drop_option(like, stack, frame, row, max(one, other))
    return OPEN


@inline
def _push_best_option(like: Key, stack: Words, frame: int) -> int:
    """Push a frame for the open option of least rank, and return that frame."""
    child = stack[at(frame + LAST_OPTION)] + ROW
    # With the rank above the row in one word, `min` finds the best row without a branch.
    least = 1 << 62
    for row in range(frame + ROW, child, ROW):
        least = min(least, (stack[at(row + RANK)] << ROW_BITS) | row)
    chosen = least & ((1 << ROW_BITS) - 1)
    stack[at(frame + TRIED)] = chosen

    store_words(stack, child + KEY, load_words(like, stack, chosen + KEY))
    stack[at(child + NEED)] = _childs_need(stack, chosen, stack[at(frame + NEED)])
    stack[at(child + PARENT)] = frame
    stack[at(child + NOTE)] = stack[at(chosen + NOTE)]
    return int(child)


@inline
def _store_bound(like: Key, table: Words, stack: Words, frame: int, bound: int) -> None:
    """Record in the transposition table the bound with which a frame has ended."""
    if bound >= stack[at(frame + NEED)]:  # It failed high.
        lower = bound
        upper = SURE
    else:  # It failed low.
        lower = -SURE
        upper = bound
    key = load_words(like, stack, frame + KEY)
    record(table, key, lower, upper, stack[at(frame + SUBTREE_NODES)])


@functools.cache
def loop_for(hooks: Hooks) -> Advance:
    """Return the search with one game's hooks in it. It is compiled on its first call."""
    # Numba can call a function of a closure, but not one that is a field of a tuple.
    static_bound = hooks.static_bound
    list_options = hooks.list_options
    rank_options = hooks.rank_options
    end_frame = hooks.end_frame
    take_answer = hooks.take_answer
    like = (0,) * hooks.key_words

    @kernel
    def advance(setup: Setup, table: Words, regions: Words, stack: Words, node_limit: int) -> None:
        """Search until ANSWER is no longer OPEN, or until NODES reaches the limit.

        `table` is the transposition table, and `regions` is the table of solved regions.
        """
        frame = stack[TOP]
        while stack[NODES] < node_limit:
            # Step 1. Probe the transposition table, and try the static bounds.
            bound = _look_up_frame(like, table, stack, frame)
            if bound == OPEN:
                bound = static_bound(setup, regions, stack, frame)
            is_expanded = bound == OPEN
            stack[at(frame + EXPANDED_BEFORE)] = stack[EXPANDED]

            # Step 2. Generate the moves.
            if is_expanded:
                bound = list_options(setup, table, regions, stack, frame)
                if bound < OPEN:  # Python must help first.
                    stack[ANSWER] = bound
                    break
                stack[NODES] += 1
                stack[EXPANDED] += 1

            # Step 3. Enhanced transposition cutoff: probe all children before searching any.
            if bound == OPEN:
                bound = _look_up_options(like, table, stack, frame)

            # Step 4. Order the moves.
            if bound == OPEN:
                rank_options(setup, stack, frame)

            # Step 5. Pop each frame that has its answer, or has no move left to try.
            while bound != OPEN or stack[at(frame + LAST_OPTION)] == frame:
                if bound == OPEN:  # Every move was refuted, so the frame fails low.
                    bound = stack[at(frame + BEST)]
                subtree_nodes = stack[EXPANDED] - stack[at(frame + EXPANDED_BEFORE)]
                stack[at(frame + SUBTREE_NODES)] = subtree_nodes
                end_frame(regions, stack, frame, bound)

                # Step 6. Store the bound in the transposition table.
                if is_expanded and stack[STORES_BOUNDS]:
                    _store_bound(like, table, stack, frame, bound)
                if frame == ROOT:
                    stack[ANSWER] = bound
                    return

                # Step 7. Back the bound up. If the move reaches the parent's need, that is a beta
                # cutoff, and the parent is popped next.
                frame = stack[at(frame + PARENT)]
                is_expanded = True
                tried = stack[at(frame + TRIED)]
                if stack[at(tried + SIGN)] == SIDE_QUESTION:
                    take_answer(stack, frame, bound)
                    bound = OPEN
                else:
                    bound = _value_of_move(stack, tried, bound)
                    if bound < stack[at(frame + NEED)]:
                        drop_option(like, stack, frame, tried, bound)
                        bound = OPEN

            # Step 8. Descend into the best move that is left.
            frame = _push_best_option(like, stack, frame)
        stack[TOP] = frame

    return advance
