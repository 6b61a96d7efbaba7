"""A position as the search is asked about it: who owns which dots, and who moves.

Nothing here loads Numba.
"""

from typing import NamedTuple

MAX_DOTS = 128


class Node(NamedTuple):
    """A position. Its value is the final margin when a stuck player waits.

    That counts every segment that a player may draw between two of their own dots, drawn or not.
    """

    flats: int
    """The dots that Flats owns, as in `Board.dots`."""
    steeps: int
    compensation: bool
    """Whether Steeps may still draw the unattached flat."""
    mover: int
    """0 for Flats, 1 for Steeps."""
