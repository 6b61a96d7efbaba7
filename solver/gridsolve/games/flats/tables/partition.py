"""Divides the states into shards, by which key dots are still in play, up to the mirrors.

Dots only ever leave play, so moves lead to shards with fewer of them, and two shards that each have
a key dot that the other lacks can be solved side by side. Each key dot doubles the shards but adds
only one to the longest chain of them. Key dots that lie apart leave play independently, which makes
the shards even.

    c . . . . c     On Straight 6x6 the key dots are k and c. A corner is seldom in play, so c
    . . k k . .     stands for it and its neighbours: any will do. The mirrors let key dots come
    . k g g k .     only by fours and eights, so one more bit is had from a group g, which is
                    taken to be all in play while at least half of it is.

An orbit is a dot with all its mirror images.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.scaffold.byte_tables import permute
from gridsolve.games.flats.tables.grid import (
    TRANSPOSE,
    DotGrid,
    bit_count,
    bit_counts,
    bits_of,
    mask_of,
)

_CORRELATION = {1: 20, 2: 3}
"""How much two dots tend to leave play together, by the square of their distance."""


class KeyDots(NamedTuple):
    """What a kernel needs to tell a state's shard."""

    dots: int
    group: int
    quorum: int
    """How many of the group must be in play."""
    corners: int
    """The key dots for which a neighbour will do."""
    cols: int
    has_left: int


class Partition:
    """The shards of one table. A shard's number is the least image of its key dots and group."""

    def __init__(
        self, grid: DotGrid, mirrors: Sequence[int], key_dots: int, group: int = 0, corners: int = 0
    ) -> None:
        self.grid = grid
        self.mirrors = list(mirrors)
        quorum = (bit_count(group) + 1) // 2
        self.keys = KeyDots(key_dots, group, quorum, key_dots & corners, grid.cols, grid.has_left)
        self.images = functools.lru_cache(maxsize=1 << 16)(self._images)

    @classmethod
    def by_corners(cls, grid: DotGrid, most_dots: int) -> "Partition":
        """Return the partition of encoding 1, whose key dots are as near the corners as can be."""
        rows, cols = grid.size
        quarter = [(row, col) for row in range((rows + 1) // 2) for col in range((cols + 1) // 2)]
        chosen = 0
        for row, col in sorted(quarter, key=lambda dot: (sum(dot), min(dot), dot)):
            orbit = _orbit(grid, grid.mirrors, row * cols + col)
            if bit_count(chosen | orbit) <= most_dots:
                chosen |= orbit
        return cls(grid, grid.mirrors, chosen)

    @classmethod
    def spread_out(
        cls, grid: DotGrid, mirrors: Sequence[int], in_play: int, bits: int, corners: int = 0
    ) -> "Partition":
        """Return the partition of encoding 2: about 2 ** bits shards, with the key dots far apart.

        The mirrors must keep the dots in play at the start.
        """
        most_dots = bits + len(mirrors).bit_length() - 1
        orbits = {_orbit(grid, mirrors, dot) for dot in bits_of(in_play)}
        orbits = {orbit for orbit in orbits if orbit > 0}  # A shard's number has no sign.
        correlations = _correlations(grid)
        chosen = 0

        def crowding(orbit: int) -> tuple[int, int, int]:
            with_each_dot = correlations[next(bits_of(orbit))]
            with_chosen = with_each_dot[list(bits_of(chosen))].sum()
            with_own = with_each_dot[list(bits_of(orbit))].sum()
            # A pair within the orbit is shared by two of its dots, so it counts half as much.
            return 2 * with_chosen + with_own, -bit_count(orbit), orbit

        while fitting := [orbit for orbit in orbits if bit_count(chosen | orbit) <= most_dots]:
            best = min(fitting, key=crowding)
            chosen |= best
            orbits.remove(best)
        group = 0
        if orbits and bit_count(chosen) < most_dots:
            group = min(orbits, key=crowding)
        return cls(grid, mirrors, chosen, group, corners)

    @classmethod
    def from_picture(cls, grid: DotGrid, rows: str) -> "Partition":
        """Read a picture like that at the top of this module, with spaces between its rows."""
        signs = rows.replace(" ", "")

        def marked(wanted: str) -> int:
            return mask_of(dot for dot, sign in enumerate(signs) if sign == wanted)

        return cls(grid, grid.mirrors, marked("k") | marked("c"), marked("g"), marked("c"))

    @property
    def bits(self) -> int:
        """The number of key dots, with the group as one."""
        return self._bits_in_play(self.keys.dots | self.keys.group)

    def layer(self, shard: int) -> int:
        """Return how many key dots have left play, with the group as one."""
        return self.bits - self._bits_in_play(shard)

    def shards_of(self, masks: Words) -> list[int]:
        """Return the shards of which these masks are images, once each."""
        return sorted({min(self.images(mask)) for mask in set(masks.tolist())})

    def least_image(
        self, in_play: Words, classes: Words, marks: Words
    ) -> tuple[Words, Words, Words, Array]:
        """Return each state's least image, by shard, class and marks, and whether it is transposed.

        `classes` and `marks` have a row for every mirror of the grid.
        """
        shards = permute(self.grid.dot_table, self._shard_masks(in_play))
        beaten = np.zeros((len(self.mirrors), len(in_play)), bool)
        least = []
        for every_image in (shards, classes, marks):
            images = every_image[self.mirrors]
            least.append(np.where(beaten, np.iinfo(np.int64).max, images).min(axis=0))
            beaten |= images != least[-1]
        untransposed = np.less(self.mirrors, TRANSPOSE)
        transposed = np.asarray(beaten[untransposed].all(axis=0))
        return least[0], least[1], least[2], transposed

    def approaches(self, parent: int, child: int) -> list[tuple[int, int]]:
        """Return each mirror in which one shard may lead to another.

        With each mirror come the key dots that must then leave play.
        """
        return [
            (mirror, image & ~child & self.keys.dots)
            for mirror, image in zip(self.mirrors, self.images(parent), strict=True)
            if (image & child) == child
        ]

    def symmetries(self, shard: int) -> int:
        """Return a mask of the mirrors other than 0 that leave a shard as it is."""
        return sum(1 << mirror for mirror, _ in self.approaches(shard, shard)[1:])

    def parts(self) -> Words:
        """Return a row for each key dot and one for the group, with its image in each mirror."""
        masks = [*(1 << dot for dot in bits_of(self.keys.dots)), self.keys.group]
        images = [self.images(mask) for mask in masks if mask]
        return np.array(images, np.int64).reshape(-1, len(self.mirrors))

    def _bits_in_play(self, shard: int) -> int:
        key_dots = bit_count(shard & self.keys.dots)
        return key_dots + 1 if shard & self.keys.group else key_dots

    def _shard_masks(self, in_play: Words) -> Words:
        """Return each state's shard, before mirroring."""
        keys = self.keys
        key_dots = (in_play & keys.dots) | (self.grid.around(in_play) & keys.corners)
        has_quorum = bit_counts(in_play & keys.group) >= keys.quorum
        return np.where(has_quorum, key_dots | keys.group, key_dots)

    def _images(self, mask: int) -> list[int]:
        images = self.grid.images(mask)
        return [images[mirror] for mirror in self.mirrors]


def _orbit(grid: DotGrid, mirrors: Sequence[int], dot: int) -> int:
    return mask_of(grid.mirror_dot(mirror, dot) for mirror in mirrors)


def _correlations(grid: DotGrid) -> Words:
    """Return, for every two dots, how much they tend to leave play together."""
    places = np.array([divmod(dot, grid.cols) for dot in range(grid.size.cells)])
    distances = ((places[:, None] - places) ** 2).sum(axis=2)
    cases = [distances == distance for distance in _CORRELATION]
    return np.select(cases, list(_CORRELATION.values()))
