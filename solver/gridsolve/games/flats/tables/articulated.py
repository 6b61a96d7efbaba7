"""The state of Articulated: the free dots, who can attach to each, and the compensation.

    class   the free dots << 1 | whether the compensation is left
    marks   reach << 3 | the switches

In `reach`, bit 2d says that Flats can attach to free dot d, and bit 2d + 1 that Steeps can. A free dot
is in play while it has a free neighbour. Each dot is worth a half segment for each of its neighbours.
"""

from collections.abc import Mapping

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.size import Size
from gridsolve.games.flats.tables.encoding import SWITCH_BITS, SWITCHES, StateCodec, States, odd_switches
from gridsolve.games.flats.tables.partition import Bits, Partition, count, mask_of, permute


def flats_marks(dots: Bits) -> Bits:
    """The marks that let Flats attach to some dots. Steeps's are one bit higher."""
    dots = (dots | dots << 16) & 0x0000FFFF0000FFFF
    dots = (dots | dots << 8) & 0x00FF00FF00FF00FF
    dots = (dots | dots << 4) & 0x0F0F0F0F0F0F0F0F
    dots = (dots | dots << 2) & 0x3333333333333333
    return ((dots | dots << 1) & 0x5555555555555555) << SWITCH_BITS


class Articulated(StateCodec):
    most_dots = 30

    def __init__(self, size: Size) -> None:
        self.grid = grid = self.grid_of(size)
        self.degrees = np.array([grid.around(1 << dot).bit_count() for dot in range(size.cells)], np.int64)
        self.marks_table = grid.mirror_table((1 << 2 * size.cells + SWITCH_BITS) - 1, self._mirror_mark)
        self._by_degree = [mask_of(np.flatnonzero(self.degrees == degree).tolist()) for degree in range(5)]

    @staticmethod
    def grid_of(size: Size) -> Partition:
        return Partition(size, min(24, max(4, size.cells - 13)))

    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> States:
        grid = self.grid
        free = grid.dots & ~(flats_dots | steeps_dots)
        in_play = free & grid.around(free)
        lone = free & ~in_play
        flats_reach, steeps_reach = grid.around(flats_dots), grid.around(steeps_dots)
        banked = self._worth(flats_dots | lone & flats_reach) - self._worth(steeps_dots | lone & steeps_reach)
        twos, threes, fours = (lone & flats_reach & steeps_reach & dots for dots in self._by_degree[2:])
        marks = flats_marks(flats_reach & in_play) | flats_marks(steeps_reach & in_play) << 1
        usable = compensation & (in_play & (in_play & grid.has_left) >> 1 != 0)
        shards, classes, marks, transposed = grid.least_image(
            in_play, permute(grid.dot_table, in_play) << 1 | usable, permute(self.marks_table, marks)
        )
        return States(shards, classes, marks | odd_switches(twos, threes, fours), banked, transposed)

    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]:
        return {
            "free": classes >> 1,
            "compensation": (classes & 1).astype(np.int8),
            "reach": marks >> SWITCH_BITS,
            "switches": (marks & SWITCHES).astype(np.int8),
        }

    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return columns["free"] << 1 | columns["compensation"], columns["reach"] << SWITCH_BITS | columns["switches"]

    def _worth(self, dots: Words) -> Words:
        return sum((degree * count(dots & self._by_degree[degree]) for degree in range(1, 5)), 0 * dots)

    def _mirror_mark(self, mirror: int, bit: int) -> int:
        if bit < SWITCH_BITS:
            return bit
        dot, player = divmod(bit - SWITCH_BITS, 2)
        return SWITCH_BITS + 2 * self.grid.mirror_dot(mirror, dot) + player
