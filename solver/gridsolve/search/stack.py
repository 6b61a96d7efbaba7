"""The layout of the search's stack, which is one array of words, cut into rows.

A row is named by the index of its first word, so `stack[row + FIELD]` is one of its fields. A frame
is the row of a position that is being searched. Its options, the moves that are not yet refuted,
are the rows that follow it. The frame that searches one of them is the row after the last option.
"""

import numpy as np

from gridsolve.search.state import Words

ROW = 24
"""The number of words in a row."""
STATE = 8
"""The offset at which a frame or an option holds its state, after its other fields."""

# The fields of a frame.
NEED = 0  # The share that the mover is asked to reach.
BEST = 1  # The highest upper bound among the refuted moves.
LAST_OPTION = 2  # The row of the last option, or of the frame itself if none is left.
PARENT = 3  # The row of the frame that pushed this one.
EXPANDED_BEFORE = 4  # The value of EXPANDED when the frame began.
TRIED = 5  # The row of the option that is being searched.
OUTLOOK = 6  # The mover's estimated share, less the most that would miss the need.
SUBTREE_NODES = 7  # How much EXPANDED has grown by the end of the frame.

# The fields of an option.
CEILING = 0  # What the mover gets by this move if the opponent takes nothing more.
RANK = 1  # The option of least rank is searched first.
SLACK = 2  # The opponent's estimated share, less what the mover can spare.
BUCKET = 3  # Where the transposition table would hold the state after the move.
POT = 4  # The pot after the move.

# The first row is not a frame. It holds what a paused search needs to go on.
TOP = 0  # The row of the frame to search next.
NODES = 1  # The nodes expanded so far, with those inside regions.
SHARE = 2  # The answer to the root's question, or OPEN.
EXPANDED = 3  # The nodes expanded so far, without those inside regions.
LOG = 4  # In training, the row to which the next refuted frame is copied. Otherwise 0.

ROOT = ROW
"""The row of the first frame."""
OPEN = -1
"""This stands in for a share that is not known yet."""


def new_stack(most_plies: int, most_moves: int) -> Words:
    """Return a stack with room for the longest game, with the most moves at every ply."""
    return np.zeros((most_plies + 2) * (most_moves + 1) * ROW, np.int64)
