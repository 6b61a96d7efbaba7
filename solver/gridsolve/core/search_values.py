"""The numbers by which a search compares positions.

A margin or a score stands for itself. A result is for the player to move, and includes its length:

    a win in p plies   SURE - p
    a draw             0
    a loss in p plies  p - SURE

So a lower bound of 1 means a win of any length, and an upper bound of -1 a loss of any length.
"""

SURE = 1 << 30
"""No value is above this, or below its negative."""
SOME_WIN, SOME_LOSS = 1, -1


def replys_threshold(threshold: int) -> int:
    """Return what the opponent must miss after a move, for a result to reach the threshold."""
    if SOME_LOSS < threshold <= SOME_WIN:  # This asks only about the result.
        return 1 - threshold
    # After the move, the end is one ply nearer.
    if threshold > 0:
        return -threshold
    return 2 - threshold
