"""The layout of the search's stack, which is one array of words, cut into rows.

A row is named by the index of its first word, so `stack[row + FIELD]` is one of its fields. A frame
is the row of a position that is being searched. Its options, the moves that are not yet refuted,
are the rows that follow it. The frame that searches one of them is the row after the last option.
"""

ROW = 16
"""The number of words in a row."""
KEY = 8
"""The offset at which a frame or an option holds its position's key, after its other fields."""

# The fields of a frame.
NEED = 0  # The value that the mover is asked to reach.
BEST = 1  # The highest upper bound among the refuted moves.
LAST_OPTION = 2  # The row of the last option, or of the frame itself if none is left.
PARENT = 3  # The row of the frame that pushed this one.
EXPANDED_BEFORE = 4  # The value of EXPANDED when the frame began.
TRIED = 5  # The row of the option that is being searched.
NOTE = 6  # This is for the game's hooks. It starts as the NOTE of the option that led here.
SUBTREE_NODES = 7  # How much EXPANDED has grown by the end of the frame.

# The fields of an option, which also has a NOTE. The move is worth GAIN + SIGN * the value after
# it.
GAIN = 0
SIGN = 1
RANK = 2  # The option of least rank is searched first.
BUCKET = 3  # Where the transposition table would hold the position after the move.

# The values of SIGN.
OTHER_SIDE = -1  # The opponent moves next.
SAME_SIDE = 1  # The same player moves again, or an ally does.
SIDE_QUESTION = 0  # It is no move, but a question whose answer goes to the hook `take_answer`.

# The first row is not a frame. It holds the settings, and what a paused search needs to go on.
TOP = 0  # The row of the frame to search next.
NODES = 1  # The nodes expanded so far, with those inside regions.
ANSWER = 2  # The bound that answers the root's question, or else why there is none yet.
EXPANDED = 3  # The nodes expanded so far, without those inside regions.
LOG = 4  # If there is a log, the row to which the next refuted frame is copied. Otherwise 0.
COUNTS_PLIES = 5  # Whether values are results with their lengths, as in core/search_values.py.
STORES_BOUNDS = 6  # Whether the transposition table is written. Only tests switch that off.

ROOT = ROW
"""The row of the first frame."""

# These stand in for a value, and are far below any.
OPEN = -(1 << 40)
"""The answer is not known yet."""
STACK_IS_FULL = OPEN - 1
"""The search can go on once the stack is longer."""
NEEDS_PYTHON = OPEN - 2
"""The search can go on once Python has done a step of the game's."""
