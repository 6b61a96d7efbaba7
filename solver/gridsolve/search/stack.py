"""The search's stack: one array, in rows. A row goes by the index of its first word.

A frame is one row, and its open options are the rows that follow it. The frame that searches one of
them stands on the row after the last.
"""

import numpy as np

from gridsolve.search.state import Words

ROW = 24
"""Words."""
STATE = 8
"""Where each row holds a state, after its other fields."""

# A frame. BEST is the most that a closed option yields, LAST the last open option, OUTLOOK the estimated surplus over
# its need, BEGUN what EXPANDED was at its start, and SPENT how much that has grown by its end.
NEED, BEST, LAST, PARENT, BEGUN, TRIED, OUTLOOK, SPENT = range(8)
# An option. CEILING is what the mover gets if the opponent gets no more.
CEILING, RANK, SLACK, BUCKET, POT = range(5)
# The first row is not a frame, but holds what a paused search needs to go on.
# EXPANDED counts the nodes outside regions. LOG is 0, or the row to which the next refuted frame is copied.
TOP, NODES, SHARE, EXPANDED, LOG = range(5)
ROOT = ROW
OPEN = -1
"""In place of a share that is not known yet."""


def new_stack(most_plies: int, most_moves: int) -> Words:
    return np.zeros((most_plies + 2) * (most_moves + 1) * ROW, np.int64)
