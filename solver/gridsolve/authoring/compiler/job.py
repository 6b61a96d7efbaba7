"""A job is the array of words through which a caller and a compiled game talk.

These are its fields.

The caller fills in the counts and the addresses of its arrays, and the game's function returns a
status.
"""

import numpy as np

from gridsolve.core.arrays import Words

# How many states there are, and how many are done. How many moves fit, and how many are written.
STATES, STATES_DONE, ROOM, MOVES_DONE = range(4)
# The addresses of the arrays that have an entry for each state. `ENDS` gets where each one's moves
# end.
ROWS, ENDS, MOVERS, ENDINGS = range(4, 8)
# The addresses of the arrays that have an entry for each move. The entry function says what the
# last two are.
CHILDREN, FIRST_COLUMN, SECOND_COLUMN = range(8, 11)
# The address of the arena. After it come the marks of the branches that earlier states have
# reached.
ARENA, MARKS = 11, 12

FINISHED = 0
PAUSED = 1
"""Slow states have taken a good part of a second. Signals get their turn, and the job may go on."""
FULL = 2
"""The moves of the next state do not fit."""
NEW_BRANCH = 3
"""The last state that is done was the first to reach some branch."""


def address_of(array: Words) -> int:
    assert array.flags.c_contiguous and array.dtype == np.int64
    return int(array.ctypes.data)
