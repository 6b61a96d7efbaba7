"""Which shard a state belongs to: that is told by which key dots are still in play, up to the mirrors.

Dots only ever leave play, so moves lead to shards with fewer of them, and shards that differ in both ways can be solved
side by side. Each key dot doubles the shards but adds only one to the longest chain of them. Key dots that lie apart
leave play independently, which makes the shards even.

    c . . . . c     On Straight 6x6 the key dots are k and c. A corner is seldom in play, so c stands for it and
    . . k k . .     its neighbours: any will do. The mirrors let key dots come only by fours and eights, so one more
    . k g g k .     bit is had from a group g, which is taken to be all in play while at least half of it is.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.tables.grid import (
    TRANSPOSE,
    Grid,
    bits_of,
    count,
    mask_of,
    permute,
    size_of,
)

# How much two dots tend to leave play together, by the square of their distance.
_LIKENESS = {1: 20, 2: 3}


class Partition:
    """A shard's number is the least image of its mask of key dots and group."""

    def __init__(
        self, grid: Grid, mirrors: Sequence[int], key_dots: int, group: int = 0, corners: int = 0
    ) -> None:
        self.grid, self.mirrors = grid, list(mirrors)
        self.keys = KeyDots(
            key_dots, group, (size_of(group) + 1) // 2, key_dots & corners, grid.cols, grid.has_left
        )
        self.images = functools.lru_cache(maxsize=1 << 16)(self._images)

    @classmethod
    def by_corners(cls, grid: Grid, most_dots: int) -> "Partition":
        """That of encoding 1: key dots as near the corners as can be."""
        rows, cols = grid.size
        quarter = [(row, col) for row in range((rows + 1) // 2) for col in range((cols + 1) // 2)]
        chosen = 0
        for row, col in sorted(quarter, key=lambda dot: (sum(dot), min(dot), dot)):
            orbit = mask_of(grid.mirror_dot(mirror, row * cols + col) for mirror in grid.mirrors)
            if size_of(chosen | orbit) <= most_dots:
                chosen |= orbit
        return cls(grid, grid.mirrors, chosen)

    @classmethod
    def spread_out(
        cls, grid: Grid, mirrors: Sequence[int], in_play: int, bits: int, corners: int = 0
    ) -> "Partition":
        """That of encoding 2, with about 2 ** bits shards. The mirrors must keep the dots in play at the start."""
        room, chosen, group = bits + len(mirrors).bit_length() - 1, 0, 0
        orbits = {
            mask_of(grid.mirror_dot(mirror, dot) for mirror in mirrors) for dot in bits_of(in_play)
        }
        orbits = {orbit for orbit in orbits if orbit > 0}  # a shard's number has no sign
        places = np.array([divmod(dot, grid.cols) for dot in range(grid.size.cells)])
        distances = ((places[:, None] - places) ** 2).sum(axis=2)
        likeness = np.select(
            [distances == distance for distance in _LIKENESS], [*_LIKENESS.values()]
        )

        def crowding(orbit: int) -> tuple[int, int, int]:
            to_others = likeness[next(bits_of(orbit))]
            # A pair within the orbit is shared by two of its dots.
            return (
                2 * to_others[[*bits_of(chosen)]].sum() + to_others[[*bits_of(orbit)]].sum(),
                -size_of(orbit),
                orbit,
            )

        while fitting := [orbit for orbit in orbits if size_of(chosen | orbit) <= room]:
            chosen |= (best := min(fitting, key=crowding))
            orbits.remove(best)
        if orbits and size_of(chosen) < room:
            group = min(orbits, key=crowding)
        return cls(grid, mirrors, chosen, group, corners)

    @classmethod
    def drawn(cls, grid: Grid, rows: str) -> "Partition":
        """From a picture like the one above, the rows parted by spaces."""
        signs = rows.replace(" ", "")
        dots, group, corners = (
            mask_of(dot for dot, at in enumerate(signs) if at == sign) for sign in "kgc"
        )
        return cls(grid, grid.mirrors, dots | corners, group, corners)

    @property
    def bits(self) -> int:
        return size_of(self.keys.dots) + bool(self.keys.group)

    def layer(self, shard: int) -> int:
        return self.bits - size_of(shard & self.keys.dots) - bool(shard & self.keys.group)

    def shards_of(self, masks: Words) -> list[int]:
        """The shards of which these are images, once each."""
        return sorted({min(self.images(mask)) for mask in set(masks.tolist())})

    def least_image(
        self, in_play: Words, classes: Words, marks: Words
    ) -> tuple[Words, Words, Words, Array]:
        """Each state's least image by shard, then by class, then by marks, and whether that is transposed.

        `classes` and `marks` have a row for every mirror of the grid.
        """
        every_image = permute(self.grid.dot_table, self._masks(in_play)), classes, marks
        words: list[Any] = [images[self.mirrors] for images in every_image]
        beaten = np.zeros(words[0].shape, bool)
        for index, images in enumerate(words):
            words[index] = np.where(beaten, np.iinfo(np.int64).max, images).min(axis=0)
            beaten |= images != words[index]
        return (
            words[0],
            words[1],
            words[2],
            np.asarray(beaten[np.less(self.mirrors, TRANSPOSE)].all(axis=0)),
        )

    def approaches(self, parent: int, child: int) -> list[tuple[int, int]]:
        """Each mirror in which one shard may lead to another, with the key dots that must then leave play."""
        images = zip(self.mirrors, self.images(parent), strict=True)
        return [
            (mirror, image & ~child & self.keys.dots)
            for mirror, image in images
            if image & child == child
        ]

    def symmetries(self, shard: int) -> int:
        """The mirrors other than 0 that leave a shard as it is, as a mask."""
        return sum(1 << mirror for mirror, _ in self.approaches(shard, shard)[1:])

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        """One of the two is a single shard."""
        if len(parents) == 1:
            return np.asarray(
                (children & ~np.array(self.images(parents.item()))[:, None] == 0).any(axis=0)
            )
        return np.asarray(
            (np.array(self.images(children.item()))[:, None] & ~parents == 0).any(axis=0)
        )

    def _masks(self, in_play: Words) -> Words:
        dots, group, quorum, corners, _, _ = self.keys
        return (
            in_play & dots
            | self.grid.around(in_play) & corners
            | (count(in_play & group) >= quorum) * group
        )

    def _images(self, mask: int) -> list[int]:
        images = self.grid.images(mask)
        return [images[mirror] for mirror in self.mirrors]


class KeyDots(NamedTuple):
    dots: int
    group: int
    quorum: int
    """How many of the group must be in play."""
    corners: int
    """The key dots for which a neighbour will do."""
    cols: int
    has_left: int
