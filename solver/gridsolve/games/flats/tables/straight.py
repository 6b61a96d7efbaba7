"""The state of Straight: the segments that the opponent can still spoil.

    class   the contested flats
    marks   the contested steeps << 3 | the switches

A dot is in play while a flat and a steep still cross there. On a square, swapping rows with columns
trades the players' places and nothing else, which halves the table.

Encoding 2 takes more regions out of the key, and banks a guess at the rest, so that its values lie close to 0.
"""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.size import Size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.tables.grid import (
    TRANSPOSE,
    Bits,
    bits_of,
    count,
    permute,
    signed,
    size_of,
)
from gridsolve.games.flats.tables.partition import Partition
from gridsolve.games.flats.tables.states import (
    SWITCH_BITS,
    SWITCHES,
    StateCodec,
    States,
    any_switches,
    odd_switches,
)

_MOST_DOTS = {1: 56, 2: 64}
_MOST_STEEPS = 60
# The best of many: by the states of 6x6, and by samples of those pieced together for the larger grids.
_KEY_DOTS = {
    Size(6, 6): "c....c ..kk.. .kggk. .kggk. ..kk.. c....c",
    Size(6, 7): ".g.k.g. k.k.k.k .k.k.k. .k.k.k. k.k.k.k .g.k.g.",
    Size(7, 6): ".k..k. g.kk.g .k..k. k.kk.k .k..k. g.kk.g .k..k.",
    Size(7, 7): "c..k..c ..k.k.. .k.k.k. k.k.k.k .k.k.k. ..k.k.. c..k..c",
}


def settle(
    flats: Bits, steeps: Bits, cols: int, newer: int
) -> tuple[Bits, Bits, Bits, Bits, Bits, Bits, Bits, Bits]:
    """Find the regions that are switches: either player can take all of their segments there with one move.

    With a flats and b steeps, such a region banks a - b half segments and leaves a switch of a + b, which must be at
    most 4. Encoding 1 knows those in which every flat crosses every steep: a lone dot, or two dots joined by a hub.
    With `newer` of -1 in place of 0, three more count, each of two flats and two steeps:

        a pair  |  |       an elbow  o--       a square  o--o
                o--o--               |  |                |  |
                                     o--o                o--o

    Returns the dots still in play; one dot of each switch of 2, of 3 and of 4; those with a > b, with b > a, and where
    they differ by 2; and the pairs and elbows, in which a poor move leaves a switch of 2.
    """
    crossings = (flats | flats << 1) & (steeps | steeps << cols)
    flat_links = crossings & crossings >> 1 & flats
    steep_links = crossings & crossings >> cols & steeps
    on_flat_link, on_steep_link = flat_links | flat_links << 1, steep_links | steep_links << cols
    two_flats, two_steeps = crossings & flats & flats << 1, crossings & steeps & steeps << cols

    branches = two_flats | on_steep_link
    flat_hubs = flat_links & ~(branches | branches >> 1 | two_steeps & two_steeps >> 1)
    branches = two_steeps | on_flat_link
    steep_hubs = steep_links & ~(branches | branches >> cols | two_flats & two_flats >> cols)

    # A plain dot has one flat and one steep. The other end of a pair has one segment more, which leads nowhere.
    plain = crossings & ~(two_flats | two_steeps) & newer
    flat_tips, steep_tips = plain & ~on_steep_link, plain & ~on_flat_link
    tailed = two_flats & ~(two_steeps | on_steep_link | flat_links & flat_links << 1)
    flat_pairs = flat_links & (flat_tips & tailed >> 1 | tailed & flat_tips >> 1)
    tailed = two_steeps & ~(two_flats | on_flat_link | steep_links & steep_links << cols)
    steep_pairs = steep_links & (steep_tips & tailed >> cols | tailed & steep_tips >> cols)
    elbows = plain & ((flat_tips & flat_links) << 1 | flat_tips >> 1 & flat_links)
    elbows &= (steep_tips & steep_links) << cols | steep_tips >> cols & steep_links
    rungs = flat_links & plain & plain >> 1
    squares = rungs & rungs >> cols & steep_links

    flats_out = (
        flat_hubs | flat_pairs | flat_links & (elbows | elbows >> 1) | squares | squares << cols
    )
    steeps_out = steep_hubs | steep_pairs | steep_links & (elbows | elbows >> cols)
    linked = on_flat_link | on_steep_link
    in_play = linked & ~(flats_out | flats_out << 1 | steeps_out | steeps_out << cols)

    lone, loose = crossings & ~linked, flat_pairs | steep_pairs | elbows
    wide_hubs = flat_hubs & (two_steeps | two_steeps >> 1) | steep_hubs & (
        two_flats | two_flats >> cols
    )
    twos = lone & ~(two_flats | two_steeps)
    threes = lone & (two_flats ^ two_steeps) | (flat_hubs | steep_hubs) & ~wide_hubs
    fours = lone & two_flats & two_steeps | wide_hubs | loose | squares
    more_flats = lone & two_flats & ~two_steeps | steep_hubs
    more_steeps = lone & two_steeps & ~two_flats | flat_hubs
    return in_play, twos, threes, fours, more_flats, more_steeps, wide_hubs, loose


class Straight(StateCodec):
    most_plain_dots = 25

    def __init__(self, start: Board, version: int) -> None:
        super().__init__(start, version)
        size = start.size
        self.transposing, self.newer = size.rows == size.cols, -(version > 1)
        if size.cells > _MOST_DOTS[version]:
            self.past_limit = (
                f"{size.cells} dots, and encoding {version} takes up to {_MOST_DOTS[version]}"
            )
        elif (steeps := size.cells - size.cols) > _MOST_STEEPS:
            self.past_limit = f"{steeps} steeps, and a table takes up to {_MOST_STEEPS}"

    @cached_property
    def in_play(self) -> int:
        return int(settle(*self.open_at_start, self.grid.cols, self.newer)[0].item())

    @cached_property
    def open_at_start(self) -> tuple[Words, Words]:
        """The flats and the steeps that may yet be drawn."""
        return self._open_segments(*np.array([[*map(signed, self.start.dots)]]).T)

    @cached_property
    def mirrors(self) -> list[int]:
        return self.grid.mirrors_keeping(self.in_play)

    def shard_bits(self, dots: int) -> int:
        if self.version == 1:
            return min(24, max(4, (dots - 18) * 2 // 3)) - 2
        return max(2, min((dots - 24) * 5 // 6, 1 + dots // 3))

    @cached_property
    def partition(self) -> Partition:
        grid = self.grid
        if self.version == 1:
            return Partition.by_corners(grid, self.shard_bits(grid.size.cells) + 2)
        if self.in_play == grid.dots and grid.size in _KEY_DOTS:
            return Partition.drawn(grid, _KEY_DOTS[grid.size])
        bits = self.shard_bits(size_of(self.in_play))
        return Partition.spread_out(
            grid, self.mirrors, self.in_play, bits, grid.corners * self.is_whole
        )

    @cached_property
    def flat_table(self) -> Words:
        return self._segment_table(self.grid.flats, 1)

    @cached_property
    def steep_table(self) -> Words:
        return self._segment_table(self.grid.steeps, self.grid.cols)

    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> States:
        return self._states(*self._open_segments(flats_dots, steeps_dots))

    def moves(self, classes: Words, marks: Words) -> tuple[Words, Words, States]:
        cols, steeps, places = (
            self.grid.cols,
            marks >> SWITCH_BITS,
            1 << np.arange(self.grid.size.cells),
        )
        sides, sources, segments = np.nonzero(np.stack([classes, steeps])[..., None] & places)
        flat_ends, steep_ends = (3 << segments) * (1 - sides), ((1 | 1 << cols) << segments) * sides
        left = (
            classes[sources] & ~(steep_ends | steep_ends >> 1),
            steeps[sources] & ~(flat_ends | flat_ends >> cols),
        )
        return sources, sides, self._states(*left)

    def _states(self, flats: Words, steeps: Words) -> States:
        cols = self.grid.cols
        in_play, twos, threes, fours, more_flats, more_steeps, by_two, loose = settle(
            flats, steeps, cols, self.newer
        )
        contested_flats = flats & (in_play | in_play >> 1)
        contested_steeps = steeps & (in_play | in_play >> cols)
        # A switch's segments leave play at full value here, so half of its lead is taken back.
        lead = (
            count(more_flats)
            + count(more_flats & by_two)
            - count(more_steeps)
            - count(more_steeps & by_two)
        )
        banked = 2 * (count(flats ^ contested_flats) - count(steeps ^ contested_steeps)) - lead
        images = np.stack(
            [permute(self.flat_table, contested_flats), permute(self.steep_table, contested_steeps)]
        )
        images[:, TRANSPOSE:] = images[::-1, TRANSPOSE:]
        shards, classes, marks, transposed = self.partition.least_image(in_play, *images)
        guess = count(classes) - count(marks) & ~1 & self.newer
        marks = marks << SWITCH_BITS | odd_switches(twos, threes, fours)
        banked += np.where(transposed, -guess, guess)
        return States(
            shards, classes, marks, banked, transposed, any_switches(twos | loose, threes, fours)
        )

    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]:
        return {
            "flats": classes,
            "steeps": marks >> SWITCH_BITS,
            "switches": (marks & SWITCHES).astype(np.int8),
        }

    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return columns["flats"], columns["steeps"] << SWITCH_BITS | columns["switches"]

    def _open_segments(self, flats_dots: Words, steeps_dots: Words) -> tuple[Words, Words]:
        no_flats, no_steeps = steeps_dots | self.holes, flats_dots | self.holes
        grid = self.grid
        return grid.flats & ~(no_flats | no_flats >> 1), grid.steeps & ~(
            no_steeps | no_steeps >> grid.cols
        )

    def _segment_table(self, segments: int, along: int) -> Words:
        grid = self.grid
        return grid.mirror_table(
            bits_of(segments),
            lambda mirror, first: min(
                grid.mirror_dot(mirror, end) for end in (first, first + along)
            ),
        )
