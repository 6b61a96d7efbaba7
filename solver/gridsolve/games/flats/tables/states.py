"""What the keys of Straight and Articulated share.

A codec turns each player's dots into a state, which is all that can still matter to the margin,
and the half segments that are banked, which are those that nobody can contest any more. A state's
key is two words: its class and its marks.

A switch is a settled corner that is worth 2, 3 or 4 half segments to whoever takes it first. Equal
switches cancel, so the low three bits of the marks say which sizes occur an odd number of times.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.tables.grid import DotGrid, bit_counts, signed
from gridsolve.games.flats.tables.partition import Partition

SWITCH_BITS = 3
SWITCHES = (1 << SWITCH_BITS) - 1
SMALLEST_SWITCH = 2


class EncodedStates(NamedTuple):
    """Where some positions are in a table, and how to get their margins from its values."""

    shards: Words
    classes: Words
    marks: Words
    banked: Words
    """Half segments, Flats minus Steeps, that the table's value leaves out."""
    transposed: Array
    """Whether the table has the state with the players' places traded."""
    sizes: Words
    """The sizes of switch that the position has, or can come to have without a change of key."""


class StateCodec(ABC):
    """Encodes the positions that follow from `start`. Making one is cheap, on any grid."""

    subset_bits = SWITCH_BITS
    """A key has one row for each subset of so many low bits of its marks."""
    transposing = False
    """Whether swapping rows with columns counts as a mirror."""
    wide = False
    """Whether kernels need two words for the marks."""
    most_plain_dots: int
    """A table of up to so many dots takes less time in NumPy than the kernels take to compile."""
    past_limit: str | None = None
    """What the grid has too much of, if it is too large for this encoding."""

    def __init__(self, start: Board, version: int) -> None:
        self.start = start
        self.version = version
        self.holes = signed(start.setup.holes)

    @cached_property
    def grid(self) -> DotGrid:
        return DotGrid(self.start.size, self.transposing)

    @property
    def is_whole(self) -> bool:
        """Whether the start is the empty grid, with no holes."""
        return not any(self.start.dots) and not self.holes

    @property
    @abstractmethod
    def mirrors(self) -> list[int]:
        """The mirrors that leave the start's dots in play as they are."""

    @abstractmethod
    def shard_bits(self, dots: int) -> int:
        """Return about log2 of the number of shards, with so many dots in play at the start."""

    @property
    @abstractmethod
    def in_play(self) -> int:
        """The dots in play at the start."""

    @property
    @abstractmethod
    def partition(self) -> Partition:
        """How the states are divided into shards."""

    @cached_property
    def root(self) -> tuple[int, int, int]:
        """The shard, class and marks of the start's key."""
        compensation = np.array([self.start.compensation_left], np.int64)
        states = self.encode(*self._dots_at_start(), compensation)
        return states.shards.item(), states.classes.item(), (states.marks | states.sizes).item()

    @abstractmethod
    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> EncodedStates:
        """Encode positions, given each player's dots and whether the compensation is left."""

    @abstractmethod
    def moves(self, classes: Words, marks: Words) -> tuple[Words, Words, EncodedStates]:
        """Make every move from some keys of encoding 1.

        Return, for each move, the index of its key, its side, and its child. The child has only
        the switches that the move makes, and not those of the key.
        """

    @abstractmethod
    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]:
        """Return keys as the named columns of an export."""

    @abstractmethod
    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        """Return the classes and marks that `name_keys` made these columns from."""

    def _dots_at_start(self) -> tuple[Words, Words]:
        """Return Flats's dots and Steeps's, each as an array of one mask."""
        flats_dots, steeps_dots = self.start.dots
        return np.array([signed(flats_dots)]), np.array([signed(steeps_dots)])


def odd_switches(twos: Words, threes: Words, fours: Words) -> Words:
    """Return the sizes that occur an odd number of times, given a dot for each switch."""
    return (bit_counts(twos) & 1) | ((bit_counts(threes) & 1) << 1) | ((bit_counts(fours) & 1) << 2)


def any_switches(twos: Words, threes: Words, fours: Words) -> Words:
    """Return the sizes that occur at all, given a dot for each switch."""
    sizes = np.where(twos, 1, 0) | np.where(threes, 2, 0) | np.where(fours, 4, 0)
    return np.asarray(sizes, np.int64)
