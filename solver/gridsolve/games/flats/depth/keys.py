"""The keys and shards of a table to a depth.

A key is Flats's dots and Steeps's dots, as the least of their mirror images. Keys are positive, so
dot 63 goes in the shard's number, with the compensation:

    shard = | depth | bucket: 13 bits | Flats has dot 63 | Steeps has dot 63 | compensation left |

A bucket is a hash of the key. The last layer has many, since its searches are nearly all the work.
"""

import functools
import math

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.depth.moves import MOST_DOTS, BulkMoves, Masks, Positions, positions_of
from gridsolve.search.depth import DEPTH_SHIFT, Addresses
from gridsolve.storage.codecs.sorted_keys import sorted_distinct

_BUCKET_SHIFT = 3
_COMPENSATION_LEFT = 1
_STEEPS_HAS_LAST_DOT = 2
_FLATS_HAS_LAST_DOT = 4

_LAST_DOT = 63
DOTS_IN_KEY = (1 << _LAST_DOT) - 1
_FIRST_MIXER = 0x9E3779B97F4A7C15
_SECOND_MIXER = 0xD6E8FEB86659FD93
_HASH_SHIFT = 40
_MOST_BUCKETS = 2048
_STATES_IN_INNER_BUCKET = 20_000


class DepthKeys:
    """Turns the positions of one table into keys, and keys back into positions."""

    def __init__(self, start: Board, depth: int) -> None:
        self.start = start
        self.depth = min(depth, len(start.names))  # No game is longer than the grid has segments.
        self.free_dots = start.size.cells - (sum(start.dots) | start.setup.holes).bit_count()

    @functools.cached_property
    def moves(self) -> BulkMoves:
        return BulkMoves(self.start)

    def of_boards(self, depths: Words | int, boards: list[Board]) -> Addresses:
        """Return the keys of some positions, which lie at these depths."""
        return self._of_least_images(depths, self.moves.least_images(positions_of(boards)))

    def of_children(self, depth: int, positions: Positions) -> tuple[Words, Addresses]:
        """Return, for each move, the index of its position and the key that it leads to."""
        parents, children = self.moves.children(depth, positions)
        return parents, self._of_least_images(depth + 1, children)

    def positions(self, shards: Words | int, classes: Words, marks: Words) -> Positions:
        """Return the positions that some keys stand for."""
        flags = np.broadcast_to(shards, marks.shape)
        return Positions(
            flats=_with_last_dot(classes, flags & _FLATS_HAS_LAST_DOT),
            steeps=_with_last_dot(marks, flags & _STEEPS_HAS_LAST_DOT),
            compensation=(flags & _COMPENSATION_LEFT) != 0,
        )

    def every_key(self) -> list[Words]:
        """Return the shards, classes and marks, in order, of a table that fits in memory."""
        layers = [list(self.of_boards(0, [self.start]))]
        for depth in range(self.depth):
            _, children = self.of_children(depth, self.positions(*layers[-1]))
            layers.append(sorted_distinct(*children))
        return list(np.concatenate(layers, axis=1))

    def buckets_at(self, depth: int) -> int:
        """Return how many buckets a layer has. This and `states_at` are part of the format."""
        in_a_bucket = _STATES_IN_INNER_BUCKET
        if depth == self.depth:
            # The larger the grid, the fewer searches make a good task.
            in_a_bucket = 1 << max(0, (MOST_DOTS - self.free_dots) // 4 - 2)
        return min(1 + self.states_at(depth) // in_a_bucket, _MOST_BUCKETS)

    def states_at(self, depth: int) -> int:
        """Return roughly how many states a layer has.

        Each move takes one of the pairs of dots that are left, a player's moves may come in any
        order, and the empty grid has four mirrors.
        """
        choices = math.prod(max(self.free_dots - 2 * moves, 1) for moves in range(depth))
        orders = math.factorial(depth // 2) * math.factorial(depth - depth // 2)
        mirrors = 1 if any(self.start.dots) else 4
        return 1 + choices // orders // mirrors

    @functools.cached_property
    def _buckets_by_depth(self) -> Words:
        return np.array([self.buckets_at(depth) for depth in range(self.depth + 1)])

    def _of_least_images(self, depths: Words | int, positions: Positions) -> Addresses:
        flats, steeps, compensation = positions
        mixed = ((flats * _FIRST_MIXER) ^ steeps) * _SECOND_MIXER
        buckets = (mixed >> _HASH_SHIFT).astype(np.int64) % self._buckets_by_depth[depths]
        shards = (depths << DEPTH_SHIFT) | (buckets << _BUCKET_SHIFT)
        shards |= np.where(flats >> _LAST_DOT, _FLATS_HAS_LAST_DOT, 0)
        shards |= np.where(steeps >> _LAST_DOT, _STEEPS_HAS_LAST_DOT, 0)
        shards |= np.where(compensation, _COMPENSATION_LEFT, 0)
        classes = (flats & DOTS_IN_KEY).astype(np.int64)
        marks = (steeps & DOTS_IN_KEY).astype(np.int64)
        return shards, classes, marks


def _with_last_dot(dots: Words, flags: Words) -> Masks:
    """Return masks of dots, with dot 63 added wherever the flag is not 0."""
    masks = dots.astype(np.uint64)
    masks[flags != 0] |= np.uint64(1 << _LAST_DOT)
    return masks
