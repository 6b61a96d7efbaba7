"""A position of a game of `Rules`, as the search is asked about it."""

from typing import NamedTuple


class RulesNode(NamedTuple):
    state: int
    """It is canonical."""
    mover: int = 0
    """It is 0 unless the game has a score."""
    heap: int = 0
    """The size of a Nim heap that is played beside the game. With one, only results are asked."""
