"""The hooks that search an impartial game by nimbers: does the mover win a state plus a Nim heap?

A state's nimber, or Grundy value, is the one heap beside which it is lost. By the Sprague-Grundy
theorem, a part of a sum can give way to a heap of its nimber, and two heaps to their exclusive or.
So the search finds the nimbers of a sum's small parts, and then asks about its largest part and
one heap. This is the method of Lemoine and Viennot. A value is 1 for a win, and -1 for a loss.

A key is its flags, the heap, and the low and the high word of a canonical state. There are two
kinds of frame:

- A part, whose options are its moves and the smaller heaps.
- A sum, whose options are its parts with unknown nimbers. Each but the last is a side question,
  which is asked with ever larger heaps until it is lost. The frame's NOTE gathers the nimbers.

The table of regions keeps each nimber that is found.
"""

from gridsolve.compiled.bits import at, prefetch
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.core.search_values import SOME_LOSS, SOME_WIN
from gridsolve.search.alphabeta import drop_option
from gridsolve.search.general.calling import call_game, returned, row_of, written_rows
from gridsolve.search.hooks import Hooks, write_option
from gridsolve.search.stack import (
    BEST,
    KEY,
    LAST_OPTION,
    NEEDS_PYTHON,
    NOTE,
    OPEN,
    OTHER_SIDE,
    RANK,
    ROW,
    SAME_SIDE,
    SIDE_QUESTION,
    SIGN,
    STACK_IS_FULL,
    SUBTREE_NODES,
    TRIED,
)
from gridsolve.search.transpositions import UNKNOWN, Key, bucket_of, look_up_pair, record_pair

SUM, PART = 0, 1
"""The flags of a key."""
_HEAP, _LOW, _HIGH = KEY + 1, KEY + 2, KEY + 3
_ANY_KEY = (0, 0, 0, 0)
_SMALLER_HEAP_RANK = 1 << 31


@inline
def _nimber_key(low: int, high: int) -> Key:
    return PART, 0, low, high


@inline
def _known_nimber(regions: Words, low: int, high: int) -> int:
    nimber, _ = look_up_pair(regions, _nimber_key(low, high))
    return nimber


@inline
def _by_known_nimber(setup: Words, regions: Words, stack: Words, frame: int) -> int:
    """Answer a part whose nimber is known. It is lost beside that heap alone."""
    nimber = _known_nimber(regions, stack[at(frame + _LOW)], stack[at(frame + _HIGH)])
    if nimber == UNKNOWN:
        return OPEN
    return SOME_LOSS if nimber == stack[at(frame + _HEAP)] else SOME_WIN


@inline
def _keep_nimber(regions: Words, stack: Words, frame: int, value: int) -> None:
    if value == SOME_LOSS and stack[at(frame + KEY)] == PART:
        key = _nimber_key(stack[at(frame + _LOW)], stack[at(frame + _HIGH)])
        nodes = max(1, stack[at(frame + SUBTREE_NODES)])
        record_pair(regions, key, stack[at(frame + _HEAP)], 0, nodes)


@inline
def _list_options(setup: Words, table: Words, regions: Words, stack: Words, frame: int) -> int:
    flags, heap = stack[at(frame + KEY)], stack[at(frame + _HEAP)]
    low, high = stack[at(frame + _LOW)], stack[at(frame + _HIGH)]
    if not call_game(setup, low, high, heap, flags):
        return NEEDS_PYTHON
    value, is_answered, count = returned(setup)
    if is_answered:
        return value
    if frame + (count + heap + 2) * ROW > stack.size:
        return STACK_IS_FULL
    stack[at(frame + BEST)] = SOME_LOSS
    if flags == PART:
        return _list_moves(setup, table, regions, stack, frame, count)
    return _list_parts(setup, table, regions, stack, frame, count)


@inline
def _list_moves(
    setup: Words, table: Words, regions: Words, stack: Words, frame: int, count: int
) -> int:
    """Write the options of a part, unless the known nimbers show a winning move."""
    rows, heap = written_rows(setup), stack[at(frame + _HEAP)]
    # The nimbers of all the parts load at once.
    for index in range(count):
        low, high, parts, _ = row_of(rows, index)
        if not parts:
            prefetch(regions, bucket_of(regions, _nimber_key(low, high)))

    row, index = frame, 0
    while index < count:
        child_low, child_high, parts, _ = row_of(rows, index)
        rest, unknown, size = heap, 0, 0
        open_low = open_high = 0
        for part in range(index + 1, index + 1 + parts):
            low, high, _, hint = row_of(rows, part)
            nimber = _known_nimber(regions, low, high)
            if nimber == UNKNOWN:
                unknown += 1
                size += hint
                open_low, open_high = low, high
            else:
                rest ^= nimber
        index += 1 + parts

        if not unknown and not rest:
            return SOME_WIN
        if unknown:
            row += ROW
            if unknown == 1:
                key = (PART, rest, open_low, open_high)
            else:
                key = (SUM, heap, child_low, child_high)
            write_option(table, stack, row, key, 0, OTHER_SIDE)
            stack[at(row + RANK)] = min(size, _SMALLER_HEAP_RANK - 1)

    low, high = stack[at(frame + _LOW)], stack[at(frame + _HIGH)]
    for smaller in range(heap):
        row += ROW
        write_option(table, stack, row, (PART, smaller, low, high), 0, OTHER_SIDE)
        stack[at(row + RANK)] = _SMALLER_HEAP_RANK + smaller
    stack[at(frame + LAST_OPTION)] = row
    return OPEN


@inline
def _list_parts(
    setup: Words, table: Words, regions: Words, stack: Words, frame: int, count: int
) -> int:
    """Write the options of a sum, unless the nimbers of all its parts are known."""
    rows, heap = written_rows(setup), stack[at(frame + _HEAP)]
    row = frame
    for index in range(count):
        low, high, _, hint = row_of(rows, index)
        nimber = _known_nimber(regions, low, high)
        if nimber == UNKNOWN:
            row += ROW
            write_option(table, stack, row, (PART, 0, low, high), 0, SIDE_QUESTION)
            stack[at(row + RANK)] = hint
        else:
            heap ^= nimber
    if row == frame:
        return SOME_WIN if heap else SOME_LOSS
    stack[at(frame + LAST_OPTION)] = row
    stack[at(frame + NOTE)] = heap
    # The next step looks options up by their BUCKET, which must be that of their final key.
    if row == frame + ROW:
        key = (PART, heap, stack[at(row + _LOW)], stack[at(row + _HIGH)])
        write_option(table, stack, row, key, 0, SAME_SIDE)
    return OPEN


@inline
def _take_answer(stack: Words, frame: int, value: int) -> None:
    """Go on to a part's next heap, or else add the nimber that is found to the sum's heap."""
    tried = stack[at(frame + TRIED)]
    if value == SOME_WIN:
        stack[at(tried + _HEAP)] += 1
        return
    stack[at(frame + NOTE)] ^= stack[at(tried + _HEAP)]
    drop_option(_ANY_KEY, stack, frame, tried, SOME_LOSS)
    last = stack[at(frame + LAST_OPTION)]
    if last == frame + ROW:  # One part is left, and with the heap it is worth what the sum is.
        # Its BUCKET goes stale, but a frame's options are looked up only when they are listed.
        stack[at(last + _HEAP)] = stack[at(frame + NOTE)]
        stack[at(last + SIGN)] = SAME_SIDE


BY_SUMS = Hooks(
    key_words=4,
    list_options=_list_options,
    static_bound=_by_known_nimber,
    end_frame=_keep_nimber,
    take_answer=_take_answer,
    has_regions=True,
    bytes_per_node=32,
)
