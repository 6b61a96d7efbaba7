"""What the two games' keys share. Each turns owned dots into a state and the half segments already banked.

A switch is a settled corner that is worth 2, 3 or 4 half segments to whoever takes it first. Equal
switches cancel, so the low three bits of a state's marks say which sizes occur an odd number of times.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.tables.grid import Grid, count, signed
from gridsolve.games.flats.tables.partition import Partition

SWITCH_BITS = 3
SWITCHES = 7
SMALLEST_SWITCH = 2


class States(NamedTuple):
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
    """For the positions that follow from `start`. Making one is cheap, on a grid of any size."""

    subset_bits = SWITCH_BITS
    transposing = wide = False
    most_plain_dots: int
    """A table of up to so many takes less time in NumPy than the kernels take to compile."""
    past_limit: str | None = None
    """What the grid has too much of."""

    def __init__(self, start: Board, version: int) -> None:
        self.start, self.version, self.holes = start, version, signed(start.setup.holes)

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.start.size, self.transposing)

    @property
    def is_whole(self) -> bool:
        return not any(self.start.dots) and not self.holes

    @property
    @abstractmethod
    def mirrors(self) -> list[int]:
        """Those that leave the start's dots in play as they are."""

    @abstractmethod
    def shard_bits(self, dots: int) -> int:
        """With so many dots in play at the start, there are about 2 ** this many shards."""

    @property
    @abstractmethod
    def in_play(self) -> int:
        """The dots in play at the start."""

    @property
    @abstractmethod
    def partition(self) -> Partition: ...

    @cached_property
    def root(self) -> tuple[int, int, int]:
        """The shard, class and marks of the start's key."""
        states = self.encode(
            *np.array([[*map(signed, self.start.dots), self.start.compensation_left]]).T
        )
        return states.shards.item(), states.classes.item(), (states.marks | states.sizes).item()

    @abstractmethod
    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> States: ...

    @abstractmethod
    def moves(self, classes: Words, marks: Words) -> tuple[Words, Words, States]:
        """For each move from some keys of encoding 1: which key, which side, and the child, less the old switches."""

    @abstractmethod
    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]: ...

    @abstractmethod
    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]: ...


def odd_switches(twos: Words, threes: Words, fours: Words) -> Words:
    return count(twos) & 1 | (count(threes) & 1) << 1 | (count(fours) & 1) << 2


def any_switches(twos: Words, threes: Words, fours: Words) -> Words:
    return np.asarray((twos != 0) + 2 * (threes != 0) + 4 * (fours != 0))
