"""The hooks that search a game of `Rules` move by move, for a result with its length or a score.

A key is no flags, and the low and the high word of a canonical state.
"""

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.search.general.calling import call_game, returned, row_of, written_rows
from gridsolve.search.hooks import Hooks, write_option
from gridsolve.search.stack import (
    BEST,
    KEY,
    LAST_OPTION,
    NEED,
    NEEDS_PYTHON,
    OPEN,
    RANK,
    ROW,
    STACK_IS_FULL,
)

_LOW, _HIGH = KEY + 1, KEY + 2
_PLACES = 64
"""Of moves with equal hints the earlier goes first, as far as so many."""


@inline
def _list_options(setup: Words, table: Words, regions: Words, stack: Words, frame: int) -> int:
    low, high = stack[at(frame + _LOW)], stack[at(frame + _HIGH)]
    if not call_game(setup, low, high, stack[at(frame + NEED)], 0):
        return NEEDS_PYTHON
    number, is_answered, count = returned(setup)
    if is_answered:
        return number
    if frame + (count + 2) * ROW > stack.size:  # The options are followed by a child's frame.
        return STACK_IS_FULL

    rows = written_rows(setup)
    row = frame
    for index in range(count):
        low, high, sign, hint = row_of(rows, index)
        row += ROW
        write_option(table, stack, row, (0, low, high), 0, sign)
        # A hint is for the player to move in the child, and the least rank goes first.
        stack[at(row + RANK)] = -sign * hint * _PLACES + min(index, _PLACES - 1)
    stack[at(frame + LAST_OPTION)] = row
    stack[at(frame + BEST)] = number
    return OPEN


# Most nodes here are leaves, which cost less to search again than new memory does to touch.
BY_MOVES = Hooks(key_words=3, list_options=_list_options, bytes_per_node=8)
