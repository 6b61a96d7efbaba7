"""A position of any variant, as the search is asked about it."""

from typing import NamedTuple

# What is asked of a node. The first two are for two players, and the others for three.
MARGIN = 0
"""The final margin, in normal play."""
PLIES = 1
"""The mover's result with its length, in misère play."""
FORCE = 2
"""Whether the hero wins against all the others."""
PODIUM = 3
"""Whether the hero wins if each player wants the best place."""

MOST_PLAYERS = 3


class VariantNode(NamedTuple):
    flats: int
    """The dots that Flats owns, as in `Board.dots`."""
    steeps: int
    slopes: int
    compensation: int
    mover: int
    flats_spare: int
    """How many spare moves Flats has. For a margin these do not matter, and are 0."""
    steeps_spare: int
    slopes_spare: int
    goal: int
    hero: int = 0

    @property
    def dots(self) -> tuple[int, ...]:
        return self[:MOST_PLAYERS]

    @property
    def spares(self) -> tuple[int, ...]:
        return self.flats_spare, self.steeps_spare, self.slopes_spare
