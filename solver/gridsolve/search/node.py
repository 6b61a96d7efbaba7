"""What the search is asked about. Nothing here imports Numba."""

import enum
from typing import NamedTuple

MAX_DOTS = 64


class Node(NamedTuple):
    """A position. Its value is the final margin, drawn segments included, when a stuck player waits."""

    flats: int
    """The dots that Flats owns, as in `Board.dots`."""
    steeps: int
    compensation: bool
    """Whether Steeps may still draw the unattached flat."""
    mover: int
    """0 for Flats, 1 for Steeps."""


class Rule(enum.Flag):
    """The pruning rules of docs/pruning.md. Any subset gives the same answers."""

    NONE = 0
    TABLE = enum.auto()
    MIRRORS = enum.auto()
    DOMINANCE = enum.auto()
    SWITCHES = enum.auto()
    SURE_SHARE = enum.auto()
    REGIONS = enum.auto()
    ALL = TABLE | MIRRORS | DOMINANCE | SWITCHES | SURE_SHARE | REGIONS
