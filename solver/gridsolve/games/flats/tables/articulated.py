"""The state of Articulated: the free dots, who can attach to each, and the compensation.

    encoding 1   class   the free dots << 1 | whether the compensation is left
                 marks   reach << 3 | the switches
    encoding 2   class   the free dots << 1 | whether the compensation may be left
                 marks   reach << 4 | whether it is << 3 | the switches

In `reach`, bit 2d says that Flats can attach to free dot d, and bit 2d + 1 that Steeps can. A free dot
is in play while it has a free neighbour. Each dot is worth a half segment for each of its neighbours.

In encoding 2 the states with and without the compensation share one key, so their moves are made once. And a region of
two dots is stored as the simplest one of the same value.

Past 30 dots the marks are wide: kernels hold them in two words. A table still has them in one, since only a dot beside
a taken one has any reach, and it has one of three. So there `reach` is a number in base 3, with a digit for each such.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.size import Size
from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.flats.tables.grid import Bits, count, mask_of, permute, size_of
from gridsolve.games.flats.tables.partition import Partition
from gridsolve.games.flats.tables.states import (
    SWITCH_BITS,
    SWITCHES,
    StateCodec,
    States,
    any_switches,
    odd_switches,
)

MOST_NARROW_DOTS = 30
MOST_DOTS = 49
"""At most 37 of so many can lie beside taken ones, and 3 ** 37 fits the 59 bits that a word has left."""
# The fewest shards that keep 25 cores busy, by measurement.
_KEY_DOTS = {Size(5, 5): "k...k .k.k. k.k.k .k.k. k...k"}


def spread(dots: Bits) -> Bits:
    """Moves bit d to bit 2d, for up to 32 dots."""
    dots = (dots | dots << 16) & 0x0000FFFF0000FFFF
    dots = (dots | dots << 8) & 0x00FF00FF00FF00FF
    dots = (dots | dots << 4) & 0x0F0F0F0F0F0F0F0F
    dots = (dots | dots << 2) & 0x3333333333333333
    return (dots | dots << 1) & 0x5555555555555555


def dominoes(in_play: Bits, cols: int, has_left: int) -> tuple[Bits, Bits]:
    """The regions of two dots, flat and steep, each by its first dot."""
    flats, steeps = in_play & (in_play & has_left) >> 1, in_play & in_play >> cols
    beyond_flat = steeps | steeps << cols | flats & flats << 1
    beyond_steep = flats | flats << 1 | steeps & steeps << cols
    return flats & ~(beyond_flat | beyond_flat >> 1), steeps & ~(
        beyond_steep | beyond_steep >> cols
    )


def idle_reach(own: Bits, other: Bits, firsts: Bits, along: int) -> Bits:
    """Where the reach of the player who can take a whole domino makes no difference to its value.

    It matters only at a dot that the other can leave behind, by taking its partner, and is willing to.
    """
    both = own & other
    return both & (firsts & ~(both >> along) | (firsts & ~both) << along)


class Articulated(StateCodec):
    most_plain_dots = 16

    def __init__(self, start: Board, version: int) -> None:
        super().__init__(start, version)
        cells, most = start.size.cells, MOST_NARROW_DOTS if version == 1 else MOST_DOTS
        self.wide = cells > MOST_NARROW_DOTS
        self.compensation_bit = 0 if version == 1 else 1 << SWITCH_BITS
        self.subset_bits = SWITCH_BITS + (version > 1)
        if cells > most:
            self.past_limit = f"{cells} dots, and {'encoding 1' if version == 1 else 'a table'} takes up to {most}"

    @cached_property
    def dots(self) -> int:
        return self.grid.dots & ~self.holes

    @cached_property
    def in_play(self) -> int:
        free = self.dots & ~sum(self.start.dots)
        return free & self.grid.around(free)

    @cached_property
    def mirrors(self) -> list[int]:
        return self.grid.mirrors_keeping(self.in_play, self.holes)

    def shard_bits(self, dots: int) -> int:
        if self.version == 1:
            return min(24, max(4, dots - 13)) - 2
        return max(2, min(dots - 16, (5 * dots - 66) // 6, 22))

    @cached_property
    def partition(self) -> Partition:
        grid = self.grid
        if self.version == 1:
            return Partition.by_corners(grid, self.shard_bits(grid.size.cells) + 2)
        if self.in_play == grid.dots and grid.size in _KEY_DOTS:
            return Partition.drawn(grid, _KEY_DOTS[grid.size])
        return Partition.spread_out(
            grid, self.mirrors, self.in_play, self.shard_bits(size_of(self.in_play))
        )

    @cached_property
    def degrees(self) -> Words:
        return count(self.grid.around(1 << np.arange(self.grid.size.cells)) & self.dots)

    @cached_property
    def marks_table(self) -> Words:
        """For kernels, in their width."""
        bits = range(2 * self.grid.size.cells + self.subset_bits)
        return self.grid.mirror_table(bits, self._mirror_mark, 1 + self.wide)

    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> States:
        free = self.dots & ~(flats_dots | steeps_dots)
        return self._states(free, flats_dots, steeps_dots, 0 * free, 0 * free, compensation)

    def moves(self, classes: Words, marks: Words) -> tuple[Words, Words, States]:
        grid, dots, free = self.grid, np.arange(self.grid.size.cells), classes >> 1
        reach = [
            (marks[:, None] >> SWITCH_BITS + 2 * dots + side & 1) @ (1 << dots)
            for side in (FLATS, STEEPS)
        ]
        flats, steeps = free & free >> 1 & grid.flats, free & free >> grid.cols
        # A flat, a steep, the compensation, and a dot that is attached for either side.
        places = np.stack([flats, steeps, flats * (classes & 1), *reach])
        shapes, sides = np.array(
            [[3, 1 | 1 << grid.cols, 3, 1, 1], [FLATS, STEEPS, STEEPS, FLATS, STEEPS]]
        )
        kinds, sources, firsts = np.nonzero(places[..., None] & 1 << dots)
        taken, sides, left = shapes[kinds] << firsts, sides[kinds], classes[sources] & (kinds != 2)
        before = reach[FLATS][sources], reach[STEEPS][sources]
        return (
            sources,
            sides,
            self._states(free[sources] & ~taken, taken * (1 - sides), taken * sides, *before, left),
        )

    def _states(
        self,
        free: Words,
        flats_dots: Words,
        steeps_dots: Words,
        flats_reach: Words,
        steeps_reach: Words,
        compensation: Words,
    ) -> States:
        """The reach is that from before these dots were taken."""
        grid = self.grid
        in_play = free & grid.around(free)
        lone = free & ~in_play
        flats_reach, steeps_reach = (
            flats_reach | grid.around(flats_dots),
            steeps_reach | grid.around(steeps_dots),
        )
        banked = self._worth(flats_dots | lone & flats_reach) - self._worth(
            steeps_dots | lone & steeps_reach
        )
        switches = [lone & flats_reach & steeps_reach & dots for dots in self._by_degree[2:]]
        usable = in_play & (in_play & grid.has_left) >> 1 != 0
        low_bits = odd_switches(*switches) | (compensation & usable) * self.compensation_bit
        if self.version > 1:
            flat, steep = dominoes(in_play, grid.cols, grid.has_left)
            flats_reach &= ~idle_reach(flats_reach, steeps_reach, flat, 1)
            steeps_reach &= ~idle_reach(steeps_reach, flats_reach, steep, grid.cols)
            compensation = compensation * 0 + self.start.compensation_left
        classes = permute(grid.dot_table, in_play) << 1 | compensation & usable
        reach = self._reach(
            *(permute(grid.dot_table, dots & in_play) for dots in (flats_reach, steeps_reach))
        )
        shards, classes, marks, transposed = self.partition.least_image(
            in_play, classes, reach << self.subset_bits
        )
        return States(
            shards, classes, marks | low_bits, banked, transposed, any_switches(*switches)
        )

    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]:
        compensation = classes if self.version == 1 else marks >> SWITCH_BITS
        return {
            "free": classes >> 1,
            "compensation": (compensation & 1).astype(np.int8),
            self._reach_name: (marks.view(np.uint64) >> self.subset_bits).view(np.int64),
            "switches": (marks & SWITCHES).astype(np.int8),
        }

    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        free, compensation = columns["free"], columns["compensation"]
        marks = columns[self._reach_name] << self.subset_bits | compensation * self.compensation_bit
        if self.version > 1:
            compensation = (
                free & (free & self.grid.has_left) >> 1 != 0
            ) & self.start.compensation_left
        return free << 1 | compensation, marks | columns["switches"]

    @property
    def _reach_name(self) -> str:
        return "reach_base3" if self.wide else "reach"

    @cached_property
    def _by_degree(self) -> list[int]:
        return [mask_of(np.flatnonzero(self.degrees == degree).tolist()) for degree in range(5)]

    def _reach(self, flats: Words, steeps: Words) -> Words:
        if not self.wide:
            return spread(flats) | spread(steeps) << 1
        number = np.zeros_like(flats)
        for dot in reversed(range(self.grid.size.cells)):
            reach = flats >> dot & 1 | (steeps >> dot & 1) << 1
            number = np.where(reach, 3 * number + reach - 1, number)
        return number

    def _worth(self, dots: Words) -> Words:
        return sum(
            (degree * count(dots & self._by_degree[degree]) for degree in range(1, 5)), 0 * dots
        )

    def _mirror_mark(self, mirror: int, bit: int) -> int:
        if bit < self.subset_bits:
            return bit
        dot, player = divmod(bit - self.subset_bits, 2)
        return self.subset_bits + 2 * self.grid.mirror_dot(mirror, dot) + player
