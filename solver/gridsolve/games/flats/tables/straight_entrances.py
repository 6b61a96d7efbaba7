"""Chooses the few moves of Straight that discovery must make to find all of a shard.

Moves can be played in any order, so every position is reached by a game whose last move is the
nearest to a dot of our choosing. A shard chooses a key dot that is out of play, since some move
lies near that. An entrance is such a set of moves into one image of the shard.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from gridsolve.games.flats.tables.grid import bit_count, bits_of, signed
from gridsolve.games.flats.tables.straight import StraightCodec
from gridsolve.games.flats.tables.straight_batches import MoveFilter

_SETTLING_STEPS = 4
"""A move takes no dot out of play that is more steps away than this."""


class Entrance(NamedTuple):
    moves: MoveFilter
    mirrors: int
    """A mask of the mirrors that take the image that the moves lead into to the shard itself."""


class Entrances:
    """Finds the entrances of one table's shards, and remembers the parts that recur."""

    def __init__(self, codec: StraightCodec) -> None:
        self._codec = codec
        self._grid = codec.grid
        self._partition = codec.partition
        self._keys = codec.partition.keys
        self.shard_of = functools.lru_cache(maxsize=1 << 16)(self._find_shard_of)
        self._within = functools.lru_cache(maxsize=1 << 12)(self._grid.within)
        self._images = functools.lru_cache(maxsize=1 << 8)(self._grid.images)
        self._last_moves = functools.cache(self._find_last_moves)

    def into(self, shard: int) -> dict[int, Entrance]:
        """Return, for each image of a shard, the moves that are enough to reach all of it."""
        partition = self._partition
        near_in_mirror = self._images(self._dots_of_last_move(shard))
        near_in_image: dict[int, int] = {}
        for mirror, image in zip(partition.mirrors, partition.images(shard), strict=True):
            near_in_image[image] = near_in_image.get(image, 0) | near_in_mirror[mirror]

        entrances = {}
        for image, near in near_in_image.items():
            flats, steeps = self._grid.segments_touching(near)
            no_flats, no_steeps = self._grid.segments_touching(self._staying(image))
            moves = MoveFilter(flats=flats & ~no_flats, steeps=steeps & ~no_steeps, shard=image)
            _, mirrors = self.shard_of(image)
            entrances[image] = Entrance(moves, mirrors)
        return entrances

    def from_parent(self, parent: int, entrances: dict[int, Entrance]) -> Iterator[Entrance]:
        """Yield the entrances that a parent shard can use, narrowed to the moves that it needs."""
        for image, (moves, mirrors) in entrances.items():
            if (image & parent) != image:
                continue
            flats = moves.flats
            steeps = moves.steeps
            for near in self._near_leaving_dots(parent, image):
                near_flats, near_steeps = self._grid.segments_touching(near)
                flats &= near_flats
                steeps &= near_steeps
            if flats or steeps:
                yield Entrance(MoveFilter(flats=flats, steeps=steeps, shard=image), mirrors)

    def _find_shard_of(self, image: int) -> tuple[int, int]:
        """Return the shard of which this is an image, and a mask of the mirrors that show it."""
        images = self._partition.images(image)
        shard = min(images)
        in_mirrors = zip(self._partition.mirrors, images, strict=True)
        return shard, sum(1 << mirror for mirror, shown in in_mirrors if shown == shard)

    def _staying(self, image: int) -> int:
        """Return the dots that are sure to be in play in an image, so that no move takes them."""
        return image & self._keys.dots & ~self._keys.corners

    def _dots_of_last_move(self, shard: int) -> int:
        """Return few dots, one of which has been taken in every position of a shard."""
        keys = self._keys
        at_start = self._codec.in_play
        gone = ((keys.dots & ~shard) | self._within(1, keys.corners & ~shard)) & at_start
        choices = [dots for dot in bits_of(gone) for dots in self._last_moves(dot)]
        takeable = at_start & ~shard
        return min(choices, key=lambda dots: bit_count(dots & takeable), default=self._grid.dots)

    def _find_last_moves(self, dot: int) -> list[int]:
        """Return sets of dots. If this dot has left play, some move has taken a dot of each set."""
        if not self._codec.is_whole:
            return [self._within(_SETTLING_STEPS, 1 << dot)]
        # If nothing beside it is taken, it has all its segments. Then it has left play only if its
        # neighbours do not keep all of theirs.
        beside = self._within(1, 1 << dot)
        neighbours = beside & ~self._grid.corners & ~(1 << dot)
        beside_each = [self._within(1, signed(1 << other)) for other in bits_of(neighbours)]
        alike = [beside | dots for dots in beside_each if bit_count(dots) <= bit_count(beside)]
        return alike or [self._within(2, 1 << dot)]

    def _near_leaving_dots(self, parent: int, image: int) -> Iterator[int]:
        """Yield sets of dots. A move from the parent into the image must take a dot of each set."""
        keys = self._keys
        leaving = parent & ~image
        for dot in bits_of(leaving & keys.dots):
            beside = self._within(1, 1 << dot)
            if keys.corners & (1 << dot):
                yield self._within(_SETTLING_STEPS, beside)
            elif beside & self._staying(image):
                # Beside a dot that stays in play, a dot is never settled as part of a switch: it
                # must be taken, or lose a crossing.
                yield beside
            else:
                yield self._within(_SETTLING_STEPS, 1 << dot)
        if leaving & keys.group:
            yield self._within(_SETTLING_STEPS, keys.group)
