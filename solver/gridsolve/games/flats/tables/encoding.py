"""What the two encodings share. Each turns owned dots into a state and the half segments already banked.

A switch is a settled corner that is worth 2, 3 or 4 half segments to whoever takes it first. Equal
switches cancel, so the low three bits of a state's marks say which sizes occur an odd number of times.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from gridsolve.core.arrays import Array, Words
from gridsolve.core.size import Size
from gridsolve.games.flats.tables.partition import Partition, count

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


class StateCodec(ABC):
    most_dots: int
    grid: Partition

    @staticmethod
    @abstractmethod
    def grid_of(size: Size) -> Partition:
        """With its key dots. Each two more of those give about four times the shards."""

    @abstractmethod
    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> States: ...

    @abstractmethod
    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]: ...

    @abstractmethod
    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]: ...


def odd_switches(twos: Words, threes: Words, fours: Words) -> Words:
    return count(twos) & 1 | (count(threes) & 1) << 1 | (count(fours) & 1) << 2
