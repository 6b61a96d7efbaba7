"""A job is the array of words through which a caller and a compiled game talk.

The caller fills in the counts and the addresses of its arrays, and the game's function returns a
status. That function calls an entry, such as those of entries.py, for each state.
"""

from collections.abc import Callable

import numpy as np

from gridsolve.core.arrays import Words

# How many states there are, and how many are done. How many moves fit, and how many are written.
STATES, STATES_DONE, ROOM, MOVES_DONE = range(4)
# The addresses of the arrays that have an item for each state. `ENDS` gets where each one's moves
# end, and the last two get the two numbers that the entry returns.
ROWS, ENDS, FIRST_RESULTS, SECOND_RESULTS = range(4, 8)
# The addresses of the arrays that have an item for each move. The entry says what the last two are.
CHILDREN, FIRST_COLUMN, SECOND_COLUMN = range(8, 11)
ARENA = 11  # The address of the arena.
ARGUMENTS = 12  # Up to two further arguments for the entry.
MARKS = 14  # The marks of the branches that earlier states have reached.

LEAST_ROOM = 1 << 10

FINISHED = 0
PAUSED = 1
"""Slow states have taken a good part of a second. Signals get their turn, and the job may go on."""
FULL = 2
"""The moves of the next state do not fit."""
NEW_BRANCH = 3
"""The last state that is done was the first to reach some branch."""


def arguments_of(entry: Callable[..., object]) -> int:
    """Return how many arguments an entry takes after the game, the state and `write_move`."""
    return entry.__code__.co_argcount - 3


def address_of(array: Words) -> int:
    assert array.flags.c_contiguous and array.dtype == np.int64
    return int(array.ctypes.data)
