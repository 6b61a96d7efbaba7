"""The state of Straight: the contested segments, which the opponent can still spoil.

    class   the contested flats
    marks   the contested steeps << 3 | the switches

A dot is in play while a flat and a steep still cross there. On a square, swapping rows with columns
trades the players' places and nothing else, which halves the table.

Encoding 2 differs from encoding 1 in these ways:

- It knows three more shapes of region as switches, and takes them out of the key (see `settle`).
- It banks a guess at the rest, so that its values lie close to 0 and pack well.
- Its key dots lie far apart, and not at the corners.
- It takes up to 64 dots, and not 56.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Generic, NamedTuple

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.size import Size
from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.flats.scaffold.byte_tables import permute
from gridsolve.games.flats.tables.grid import (
    ALL_BITS,
    TRANSPOSE,
    Bits,
    bit_count,
    bit_counts,
    bits_of,
)
from gridsolve.games.flats.tables.partition import Partition
from gridsolve.games.flats.tables.states import (
    SWITCH_BITS,
    SWITCHES,
    EncodedStates,
    StateCodec,
    any_switches,
    odd_switches,
)

_MOST_DOTS_BY_ENCODING = {1: 56, 2: 64}
_MOST_STEEPS = 60
_KEY_DOTS = {
    Size(6, 6): "c....c ..kk.. .kggk. .kggk. ..kk.. c....c",
    Size(6, 7): ".g.k.g. k.k.k.k .k.k.k. .k.k.k. k.k.k.k .g.k.g.",
    Size(7, 6): ".k..k. g.kk.g .k..k. k.kk.k .k..k. g.kk.g .k..k.",
    Size(7, 7): "c..k..c ..k.k.. .k.k.k. k.k.k.k .k.k.k. ..k.k.. c..k..c",
}
"""These are the best of many that were tried: on the states of 6x6, and on samples of those pieced
together for the larger grids."""


class Settled(NamedTuple, Generic[Bits]):
    """What `settle` finds. Each mask but the first has one dot for each of some switches."""

    in_play: Bits
    twos: Bits
    threes: Bits
    fours: Bits
    more_flats: Bits
    """The switches that have more flats than steeps."""
    more_steeps: Bits
    by_two: Bits
    """The switches in which one side has two more segments than the other."""
    loose: Bits
    """The pairs and elbows, in which a poor move leaves a switch of 2."""


def settle(flats: Bits, steeps: Bits, cols: int, extra_shapes_mask: int) -> Settled[Bits]:
    """Find the switches: the regions where either player can take all their segments with one move.

    With a flats and b steeps, such a region banks a - b half segments and leaves a switch of a + b,
    which must be at most 4. Encoding 1 knows those in which every flat crosses every steep: a lone
    dot, or two dots joined by a segment that is called their hub. Where `extra_shapes_mask` is set,
    three more shapes count, each of two flats and two steeps:

        a pair  |  |       an elbow  o--       a square  o--o
                o--o--               |  |                |  |
                                     o--o                o--o

    This is one function with no branch, so that it serves NumPy and also vectorises when compiled.
    """
    # A crossing is a dot with both a flat and a steep. A link is a segment between two crossings.
    crossings = (flats | (flats << 1)) & (steeps | (steeps << cols))
    flat_links = crossings & (crossings >> 1) & flats
    steep_links = crossings & (crossings >> cols) & steeps
    on_flat_link = flat_links | (flat_links << 1)
    on_steep_link = steep_links | (steep_links << cols)
    two_flats = crossings & flats & (flats << 1)
    two_steeps = crossings & steeps & (steeps << cols)

    # A hub is a link with no other link or segment of its own kind at either end. If both its ends
    # had two crossing segments, the switch would be worth 5.
    branches = two_flats | on_steep_link
    flat_hubs = flat_links & ~(branches | (branches >> 1) | (two_steeps & (two_steeps >> 1)))
    branches = two_steeps | on_flat_link
    steep_hubs = steep_links & ~(branches | (branches >> cols) | (two_flats & (two_flats >> cols)))

    # A plain dot has one flat and one steep. It is a tip if it has no link in the other direction.
    plain = crossings & ~(two_flats | two_steeps) & extra_shapes_mask
    flat_tips = plain & ~on_steep_link
    steep_tips = plain & ~on_flat_link

    # A pair links a tip to a dot with a tail: one segment more, which leads nowhere.
    tailed = two_flats & ~(two_steeps | on_steep_link | (flat_links & (flat_links << 1)))
    flat_pairs = flat_links & ((flat_tips & (tailed >> 1)) | (tailed & (flat_tips >> 1)))
    tailed = two_steeps & ~(two_flats | on_flat_link | (steep_links & (steep_links << cols)))
    steep_pairs = steep_links & ((steep_tips & (tailed >> cols)) | (tailed & (steep_tips >> cols)))

    # An elbow is a plain dot that is linked to a tip in each direction.
    beside_tip = ((flat_tips & flat_links) << 1) | ((flat_tips >> 1) & flat_links)
    over_or_under_tip = ((steep_tips & steep_links) << cols) | ((steep_tips >> cols) & steep_links)
    elbows = plain & beside_tip & over_or_under_tip

    # A square is two rungs, one above the other, which are flat links between plain dots.
    rungs = flat_links & plain & (plain >> 1)
    squares = rungs & (rungs >> cols) & steep_links

    # The dots that stay in play are those on links that are part of no switch.
    flats_out = flat_hubs | flat_pairs | (flat_links & (elbows | (elbows >> 1)))
    flats_out = flats_out | squares | (squares << cols)
    steeps_out = steep_hubs | steep_pairs | (steep_links & (elbows | (elbows >> cols)))
    linked = on_flat_link | on_steep_link
    in_play = linked & ~(flats_out | (flats_out << 1) | steeps_out | (steeps_out << cols))

    # Sort the switches by size, and by who has more segments. A wide hub crosses three segments.
    lone = crossings & ~linked
    loose = flat_pairs | steep_pairs | elbows
    wide_flat_hubs = flat_hubs & (two_steeps | (two_steeps >> 1))
    wide_steep_hubs = steep_hubs & (two_flats | (two_flats >> cols))
    wide_hubs = wide_flat_hubs | wide_steep_hubs
    twos = lone & ~(two_flats | two_steeps)
    threes = (lone & (two_flats ^ two_steeps)) | ((flat_hubs | steep_hubs) & ~wide_hubs)
    fours = (lone & two_flats & two_steeps) | wide_hubs | loose | squares
    more_flats = (lone & two_flats & ~two_steeps) | steep_hubs
    more_steeps = (lone & two_steeps & ~two_flats) | flat_hubs
    return Settled(in_play, twos, threes, fours, more_flats, more_steeps, wide_hubs, loose)


class StraightCodec(StateCodec):
    most_plain_dots = 25

    def __init__(self, start: Board, version: int) -> None:
        super().__init__(start, version)
        size = start.size
        self.transposing = size.rows == size.cols
        # These two are masks and not flags, so that the kernels apply them without a branch.
        self.extra_shapes_mask = 0 if version == 1 else ALL_BITS
        """The dots at which pairs, elbows and squares count as switches."""
        self.guess_mask = 0 if version == 1 else ~1
        """Applied to a key's flats minus its steeps, this gives the guess: 0, or that made even."""

        most_dots = _MOST_DOTS_BY_ENCODING[version]
        steeps = size.cells - size.cols
        if size.cells > most_dots:
            self.past_limit = f"{size.cells} dots, and encoding {version} takes up to {most_dots}"
        elif steeps > _MOST_STEEPS:
            self.past_limit = f"{steeps} steeps, and a table takes up to {_MOST_STEEPS}"

    @cached_property
    def in_play(self) -> int:
        settled = settle(*self.open_at_start, self.grid.cols, self.extra_shapes_mask)
        return int(settled.in_play.item())

    @cached_property
    def open_at_start(self) -> tuple[Words, Words]:
        """The flats and the steeps that may yet be drawn."""
        return self._open_segments(*self._dots_at_start())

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
            return Partition.from_picture(grid, _KEY_DOTS[grid.size])
        bits = self.shard_bits(bit_count(self.in_play))
        corners = grid.corners if self.is_whole else 0
        return Partition.spread_out(grid, self.mirrors, self.in_play, bits, corners)

    @cached_property
    def flat_table(self) -> Words:
        """The byte table that mirrors a mask of flats. Transposing makes steeps of them."""
        return self._segment_table(self.grid.flats, 1)

    @cached_property
    def steep_table(self) -> Words:
        """The byte table that mirrors a mask of steeps."""
        return self._segment_table(self.grid.steeps, self.grid.cols)

    def encode(self, flats_dots: Words, steeps_dots: Words, compensation: Words) -> EncodedStates:
        return self._states(*self._open_segments(flats_dots, steeps_dots))

    def moves(self, classes: Words, marks: Words) -> tuple[Words, Words, EncodedStates]:
        contested = np.stack([classes, marks >> SWITCH_BITS])
        each_dot = 1 << np.arange(self.grid.size.cells)
        sides, sources, segments = np.nonzero(contested[..., None] & each_dot)
        flats_dots = np.where(sides == FLATS, 0b11 << segments, 0)
        steeps_dots = np.where(sides == STEEPS, (1 | (1 << self.grid.cols)) << segments, 0)
        open_flats, open_steeps = self._open_segments(flats_dots, steeps_dots)
        flats, steeps = contested[:, sources]
        return sources, sides, self._states(flats & open_flats, steeps & open_steeps)

    def _states(self, flats: Words, steeps: Words) -> EncodedStates:
        """Encode the states in which these segments may yet be drawn."""
        cols = self.grid.cols
        settled = settle(flats, steeps, cols, self.extra_shapes_mask)
        in_play, twos, threes, fours, more_flats, more_steeps, by_two, loose = settled
        contested_flats = flats & (in_play | (in_play >> 1))
        contested_steeps = steeps & (in_play | (in_play >> cols))

        banked = 2 * (bit_counts(flats ^ contested_flats) - bit_counts(steeps ^ contested_steeps))
        # That counted a switch's segments at full value, so half of its lead is taken back.
        banked -= bit_counts(more_flats) + bit_counts(more_flats & by_two)
        banked += bit_counts(more_steeps) + bit_counts(more_steeps & by_two)

        flat_images = permute(self.flat_table, contested_flats)
        steep_images = permute(self.steep_table, contested_steeps)
        images = np.stack([flat_images, steep_images])
        images[:, TRANSPOSE:] = images[::-1, TRANSPOSE:]  # Transposing trades flats for steeps.
        shards, least_flats, least_steeps, transposed = self.partition.least_image(in_play, *images)

        guess = (bit_counts(least_flats) - bit_counts(least_steeps)) & self.guess_mask
        banked += np.where(transposed, -guess, guess)
        marks = (least_steeps << SWITCH_BITS) | odd_switches(twos, threes, fours)
        sizes = any_switches(twos | loose, threes, fours)
        return EncodedStates(shards, least_flats, marks, banked, transposed, sizes)

    def name_keys(self, classes: Words, marks: Words) -> dict[str, Array]:
        return {
            "flats": classes,
            "steeps": marks >> SWITCH_BITS,
            "switches": marks.astype(np.int8) & SWITCHES,
        }

    def pack_keys(self, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return columns["flats"], (columns["steeps"] << SWITCH_BITS) | columns["switches"]

    def _open_segments(self, flats_dots: Words, steeps_dots: Words) -> tuple[Words, Words]:
        """Return the flats and the steeps that touch no hole and no dot of the other player."""
        grid = self.grid
        no_flats = steeps_dots | self.holes
        no_steeps = flats_dots | self.holes
        flats = grid.flats & ~(no_flats | (no_flats >> 1))
        steeps = grid.steeps & ~(no_steeps | (no_steeps >> grid.cols))
        return flats, steeps

    def _segment_table(self, segments: int, along: int) -> Words:
        """Return the byte table for segments whose second dot is `along` past their first."""
        grid = self.grid

        def first_dot_of_image(mirror: int, first: int) -> int:
            return min(grid.mirror_dot(mirror, first), grid.mirror_dot(mirror, first + along))

        return grid.mirror_table(bits_of(segments), first_dot_of_image)
