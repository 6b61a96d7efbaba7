"""The state of Straight: the segments that the opponent can still spoil.

    class   the contested flats
    marks   the contested steeps << 3 | the switches

A dot is in play while a flat and a steep still cross there. On a square, swapping rows with columns
trades the players' places and nothing else, which halves the table.
"""

from collections.abc import Mapping

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.size import Size
from gridsolve.games.flats.tables.encoding import SWITCH_BITS, SWITCHES, StateCodec, States, odd_switches
from gridsolve.games.flats.tables.partition import TRANSPOSE, Bits, Partition, count, permute


def settle(flats: Bits, steeps: Bits, cols: int) -> tuple[Bits, Bits, Bits, Bits, Bits, Bits, Bits]:
    """Find the clusters in which each of a flats crosses each of b steeps, with a + b at most 4.

    Such a cluster is one lone dot, or two dots joined by a segment, its hub. It banks a - b half
    segments and leaves a switch of a + b. Returns the dots still in play, one dot of each cluster with
    a + b of 2, of 3 and of 4, the clusters with a > b and with b > a, and those where they differ by 2.
    """
    crossings = (flats | flats << 1) & (steeps | steeps << cols)
    flat_links = crossings & crossings >> 1 & flats
    steep_links = crossings & crossings >> cols & steeps
    on_flat_link, on_steep_link = flat_links | flat_links << 1, steep_links | steep_links << cols
    two_flats, two_steeps = crossings & flats & flats << 1, crossings & steeps & steeps << cols

    branches = two_flats | on_steep_link
    flat_hubs = flat_links & ~(branches | branches >> 1 | two_steeps & two_steeps >> 1)
    branches = two_steeps | on_flat_link
    steep_hubs = steep_links & ~(crossings & branches | (crossings & branches) >> cols)
    steep_hubs &= ~(two_flats & two_flats >> cols)
    linked = on_flat_link | on_steep_link
    in_play = crossings & linked & ~(flat_hubs | flat_hubs << 1 | steep_hubs | steep_hubs << cols)

    lone = crossings & ~linked
    wide_hubs = flat_hubs & (two_steeps | two_steeps >> 1) | steep_hubs & (two_flats | two_flats >> cols)
    twos = lone & ~(two_flats | two_steeps)
    threes = lone & (two_flats ^ two_steeps) | (flat_hubs | steep_hubs) & ~wide_hubs
    fours = lone & two_flats & two_steeps | wide_hubs
    more_flats = lone & two_flats & ~two_steeps | steep_hubs
    more_steeps = lone & two_steeps & ~two_flats | flat_hubs
    return in_play, twos, threes, fours, more_flats, more_steeps, wide_hubs


class Straight(StateCodec):
    most_dots = 56

    def __init__(self, size: Size) -> None:
        self.grid = grid = self.grid_of(size)
        self.flat_table = grid.mirror_table(
            grid.flats, lambda mirror, flat: min(grid.mirror_dot(mirror, end) for end in (flat, flat + 1))
        )
        self.steep_table = grid.mirror_table(
            grid.steeps, lambda mirror, steep: min(grid.mirror_dot(mirror, end) for end in (steep, steep + grid.cols))
        )

    @staticmethod
    def grid_of(size: Size) -> Partition:
        return Partition(size, min(24, max(4, (size.cells - 18) * 2 // 3)), transposing=size.rows == size.cols)

    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> States:
        grid, cols = self.grid, self.grid.cols
        flats = grid.flats & ~(steeps_dots | steeps_dots >> 1)
        steeps = grid.steeps & ~(flats_dots | flats_dots >> cols)
        in_play, twos, threes, fours, more_flats, more_steeps, by_two = settle(flats, steeps, cols)
        contested_flats = flats & (in_play | in_play >> 1)
        contested_steeps = steeps & (in_play | in_play >> cols)
        # A cluster's segments leave play at full value here, so half of its lead is taken back.
        lead = count(more_flats) + count(more_flats & by_two) - count(more_steeps) - count(more_steeps & by_two)
        banked = 2 * (count(flats ^ contested_flats) - count(steeps ^ contested_steeps)) - lead
        images = np.stack([permute(self.flat_table, contested_flats), permute(self.steep_table, contested_steeps)])
        images[:, TRANSPOSE:] = images[::-1, TRANSPOSE:]
        shards, classes, marks, transposed = grid.least_image(in_play, *images)
        return States(shards, classes, marks << SWITCH_BITS | odd_switches(twos, threes, fours), banked, transposed)

    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]:
        return {"flats": classes, "steeps": marks >> SWITCH_BITS, "switches": (marks & SWITCHES).astype(np.int8)}

    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return columns["flats"], columns["steeps"] << SWITCH_BITS | columns["switches"]
