"""The state of Articulated: the free dots, who can attach to each, and the compensation.

    encoding 1   class   the free dots << 1 | whether the compensation is left
                 marks   reach << 3 | the switches
    encoding 2   class   the free dots << 1 | whether the compensation may be left
                 marks   reach << 4 | whether it is << 3 | the switches

In `reach`, bit 2d says that Flats can attach to free dot d, and bit 2d + 1 that Steeps can. A free
dot is in play while it has a free neighbour, and is lone once it has none. Each dot is worth its
degree: a half segment for each of its neighbours.

Encoding 2 differs from encoding 1 in these ways:

- The states with and without the compensation share one key, so their moves are made once.
- A domino, which is a region of two dots, is stored as the simplest one of the same value.
- Its key dots lie far apart, and not at the corners.
- It takes more than 30 dots. Then the marks are wide: kernels hold them in two words. A table still
  has them in one, since only a dot beside a taken one has any reach, and it has one of three kinds.
  So there `reach` is a number in base 3, with a digit for each such dot.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.size import Size
from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.flats.scaffold.byte_tables import permute
from gridsolve.games.flats.tables.grid import Bits, bit_count, bit_counts, flats_between, mask_of
from gridsolve.games.flats.tables.partition import Partition
from gridsolve.games.flats.tables.states import (
    SMALLEST_SWITCH,
    SWITCH_BITS,
    SWITCHES,
    EncodedStates,
    StateCodec,
    any_switches,
    odd_switches,
)

MOST_NARROW_DOTS = 30
MOST_DOTS = 49
"""At most 37 of so many can lie beside taken ones, and 3 ** 37 fits the 59 bits that are left."""
_KEY_DOTS = {Size(5, 5): "k...k .k.k. k.k.k .k.k. k...k"}
"""These give the fewest shards that keep 25 cores busy, by measurement."""

# The kinds of move: a dot that either side attaches to their own, a flat or a steep between two
# free dots, and the flat that Steeps draws as the compensation.
FLATS_DOT, STEEPS_DOT, FLAT_PAIR, STEEP_PAIR, COMPENSATION = range(5)
MOVE_KINDS = 5


def to_even_bits(dots: Bits) -> Bits:
    """Move bit d to bit 2d, for up to 32 dots."""
    dots = (dots | (dots << 16)) & 0x0000FFFF0000FFFF
    dots = (dots | (dots << 8)) & 0x00FF00FF00FF00FF
    dots = (dots | (dots << 4)) & 0x0F0F0F0F0F0F0F0F
    dots = (dots | (dots << 2)) & 0x3333333333333333
    return (dots | (dots << 1)) & 0x5555555555555555


def dominoes(in_play: Bits, cols: int, has_left: int) -> tuple[Bits, Bits]:
    """Return the flat and the steep regions of two dots, each by its first dot."""
    flats = in_play & ((in_play & has_left) >> 1)
    steeps = in_play & (in_play >> cols)
    # These are the dots from which a region goes on beyond one flat, or beyond one steep.
    beyond_flat = steeps | (steeps << cols) | (flats & (flats << 1))
    beyond_steep = flats | (flats << 1) | (steeps & (steeps << cols))
    flat_dominoes = flats & ~(beyond_flat | (beyond_flat >> 1))
    steep_dominoes = steeps & ~(beyond_steep | (beyond_steep >> cols))
    return flat_dominoes, steep_dominoes


def idle_reach(own: Bits, other: Bits, firsts: Bits, along: int) -> Bits:
    """Return where the reach of the player who can take a whole domino does not affect its value.

    That reach matters only at a dot that the other player can leave behind, by taking its partner,
    and is willing to. `firsts` are the dominoes' first dots, and `along` is the step to the second.
    """
    both = own & other
    idle_firsts = firsts & ~(both >> along)
    idle_seconds = (firsts & ~both) << along
    return both & (idle_firsts | idle_seconds)


class ArticulatedCodec(StateCodec):
    most_plain_dots = 16

    def __init__(self, start: Board, version: int) -> None:
        super().__init__(start, version)
        self.simplifies_dominoes = version > 1
        self.compensation_in_marks = version > 1
        self.compensation_bit = 0
        """The bit of the marks that says that the compensation is left, if they have one."""
        if self.compensation_in_marks:
            self.compensation_bit = 1 << SWITCH_BITS
            self.subset_bits = SWITCH_BITS + 1

        dots = start.size.cells
        self.wide = dots > MOST_NARROW_DOTS
        if version == 1 and self.wide:
            self.past_limit = f"{dots} dots, and encoding 1 takes up to {MOST_NARROW_DOTS}"
        elif dots > MOST_DOTS:
            self.past_limit = f"{dots} dots, and a table takes up to {MOST_DOTS}"

    @cached_property
    def dots(self) -> int:
        """The dots of the grid, without its holes."""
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
            return Partition.from_picture(grid, _KEY_DOTS[grid.size])
        bits = self.shard_bits(bit_count(self.in_play))
        return Partition.spread_out(grid, self.mirrors, self.in_play, bits)

    @cached_property
    def degrees(self) -> Words:
        """The number of neighbours of each dot."""
        each_dot = 1 << np.arange(self.grid.size.cells)
        return bit_counts(self.grid.around(each_dot) & self.dots)

    @cached_property
    def marks_table(self) -> Words:
        """The byte table that mirrors marks, in the width that the kernels hold them in."""
        bits = range(2 * self.grid.size.cells + self.subset_bits)
        return self.grid.mirror_table(bits, self._mirror_mark, words=2 if self.wide else 1)

    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> EncodedStates:
        free = self.dots & ~(flats_dots | steeps_dots)
        no_reach = np.zeros_like(free)
        return self._states(free, flats_dots, steeps_dots, no_reach, no_reach, compensation)

    def moves(self, classes: Words, marks: Words) -> tuple[Words, Words, EncodedStates]:
        grid = self.grid
        dots = np.arange(grid.size.cells)
        free = classes >> 1
        flats_reach, steeps_reach = (
            ((marks[:, None] >> (SWITCH_BITS + 2 * dots + side)) & 1) @ (1 << dots)
            for side in (FLATS, STEEPS)
        )
        flats = flats_between(free, grid.has_left)
        steeps = free & (free >> grid.cols)

        # For each kind of move: where it can be made, the dots that it takes, and who makes it.
        strays = np.where(classes & 1, flats, 0)
        places = np.stack([flats_reach, steeps_reach, flats, steeps, strays])
        shapes = np.array([1, 1, 0b11, 1 | (1 << grid.cols), 0b11])
        movers = np.array([FLATS, STEEPS, FLATS, STEEPS, STEEPS])

        kinds, sources, first_dots = np.nonzero(places[..., None] & (1 << dots))
        taken = shapes[kinds] << first_dots
        sides = movers[kinds]
        children = self._states(
            free=free[sources] & ~taken,
            flats_dots=np.where(sides == FLATS, taken, 0),
            steeps_dots=np.where(sides == STEEPS, taken, 0),
            flats_reach=flats_reach[sources],
            steeps_reach=steeps_reach[sources],
            compensation=np.where(kinds == COMPENSATION, 0, classes[sources] & 1),
        )
        return sources, sides, children

    def _states(
        self,
        free: Words,
        flats_dots: Words,
        steeps_dots: Words,
        flats_reach: Words,
        steeps_reach: Words,
        compensation: Words,
    ) -> EncodedStates:
        """Encode the states after the players take some dots, given their reach from before."""
        grid = self.grid
        in_play = free & grid.around(free)
        lone = free & ~in_play
        flats_reach = flats_reach | grid.around(flats_dots)
        steeps_reach = steeps_reach | grid.around(steeps_dots)

        # A lone dot goes to whoever can attach to it. If both can, it cancels here and is a switch.
        banked = self._worth(flats_dots | (lone & flats_reach))
        banked -= self._worth(steeps_dots | (lone & steeps_reach))
        contested = lone & flats_reach & steeps_reach
        switches = [contested & dots for dots in self._by_degree[SMALLEST_SWITCH:]]

        if self.simplifies_dominoes:
            flat, steep = dominoes(in_play, grid.cols, grid.has_left)
            flats_reach &= ~idle_reach(flats_reach, steeps_reach, flat, 1)
            steeps_reach &= ~idle_reach(steeps_reach, flats_reach, steep, grid.cols)

        # The compensation counts as spent once no flat is left to use it on.
        has_flat = flats_between(in_play, grid.has_left) != 0
        is_left = compensation & has_flat
        class_flag = is_left
        if self.compensation_in_marks:
            class_flag = has_flat & self.start.compensation_left

        reach = self._pack_reach(
            permute(grid.dot_table, flats_reach & in_play),
            permute(grid.dot_table, steeps_reach & in_play),
        )
        classes = (permute(grid.dot_table, in_play) << 1) | class_flag
        shards, classes, marks, transposed = self.partition.least_image(
            in_play, classes, reach << self.subset_bits
        )
        marks |= odd_switches(*switches) | np.where(is_left, self.compensation_bit, 0)
        return EncodedStates(shards, classes, marks, banked, transposed, any_switches(*switches))

    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]:
        # Cutting words down to bytes first leaves an eighth as much to read.
        low_marks = marks.astype(np.int8)
        if self.compensation_in_marks:
            compensation = low_marks >> SWITCH_BITS
        else:
            compensation = classes.astype(np.int8)
        return {
            "free": classes >> 1,
            "compensation": compensation & 1,
            self._reach_column: (marks.view(np.uint64) >> self.subset_bits).view(np.int64),
            "switches": low_marks & SWITCHES,
        }

    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        free = columns["free"]
        marks = (columns[self._reach_column] << self.subset_bits) | columns["switches"]
        if not self.compensation_in_marks:
            return (free << 1) | columns["compensation"], marks
        has_flat = flats_between(free, self.grid.has_left) != 0
        classes = (free << 1) | (has_flat & self.start.compensation_left)
        return classes, marks | (columns["compensation"] << SWITCH_BITS)

    @property
    def _reach_column(self) -> str:
        return "reach_base3" if self.wide else "reach"

    @cached_property
    def _by_degree(self) -> list[int]:
        """The mask of the dots of each degree, from 0 to 4."""
        return [mask_of(np.flatnonzero(self.degrees == degree).tolist()) for degree in range(5)]

    def _pack_reach(self, flats: Words, steeps: Words) -> Words:
        """Return the two players' reach as one number, as a table has it."""
        if not self.wide:
            return to_even_bits(flats) | (to_even_bits(steeps) << 1)
        number = np.zeros_like(flats)
        for dot in reversed(range(self.grid.size.cells)):
            reach = ((flats >> dot) & 1) | (((steeps >> dot) & 1) << 1)
            number = np.where(reach, 3 * number + reach - 1, number)
        return number

    def _worth(self, dots: Words) -> Words:
        """Return the half segments that some dots are worth together."""
        worth = np.zeros_like(dots)
        for degree in range(1, 5):
            worth += degree * bit_counts(dots & self._by_degree[degree])
        return worth

    def _mirror_mark(self, mirror: int, bit: int) -> int:
        """Return where a mirror takes one bit of the marks."""
        if bit < self.subset_bits:
            return bit
        dot, player = divmod(bit - self.subset_bits, 2)
        return self.subset_bits + 2 * self.grid.mirror_dot(mirror, dot) + player
