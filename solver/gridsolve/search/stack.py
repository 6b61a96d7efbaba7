"""The search's stack, a table of rows.

A frame is one row, and its open options are the rows that follow it. The frame that searches one of
them stands on the row after the last.
"""

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline
from gridsolve.search.state import State
from gridsolve.search.table import Words

# Every row starts with a state. A frame's row goes on:
NEED, BEST, OPTIONS, PARENT, BEGUN, TRIED, OUTLOOK = range(4, 11)
# (BEST is the most that a closed option yields, BEGUN the node count, OUTLOOK the estimated surplus.)
# An option's row goes on. CEILING is what the mover gets if the opponent gets no more.
CEILING, RANK, SLACK, BUCKET, POT = range(4, 9)
# Row 0 is not a frame, but holds what a paused search needs to go on.
TOP, NODES, SHARE = range(3)
ROOT = 1
OPEN = -1
"""In place of a share that is not known yet."""

_WIDTH = 12
_DEPTH = 2 * 64 + 4  # Every claim takes a dot, and a wait may come between any two.
_MOST_OPTIONS = 112 + 64 + 2  # Every segment, every dot and a switch.


def new_stack() -> Words:
    return np.zeros((_DEPTH * _MOST_OPTIONS, _WIDTH), np.int64)


@inline
def state_at(stack: Words, row: int) -> State:
    return State(stack[at(row), 0], stack[at(row), 1], stack[at(row), 2], stack[at(row), 3])


@inline
def put_state(stack: Words, row: int, state: State) -> None:
    stack[at(row), 0], stack[at(row), 1], stack[at(row), 2], stack[at(row), 3] = state
