"""Keys and shards of a table to a depth.

A key is Flats's dots and Steeps's dots, as the least of their mirror images. Keys are positive, so dot 63 goes in
the shard's number, with the compensation:

    shard = | depth | bucket: 13 bits | Flats has dot 63 | Steeps has dot 63 | compensation left |

A bucket is a hash of the key. The last layer has many, since its searches are nearly all the work.
"""

import functools
import math

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.depth.layers import MOST_DOTS, Layers, States, states_of
from gridsolve.storage.codecs.sorted_keys import sorted_distinct

DEPTH_SHIFT, _BUCKET_SHIFT = 16, 3
KEY_DOTS = 2**63 - 1
_COMPENSATION, _STEEPS_HAS_LAST, _FLATS_HAS_LAST = 1, 2, 4
_LAST_DOT = 63
_MIXERS, _HASH_SHIFT = (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93), 40
_MOST_BUCKETS, _STATES_IN_INNER_BUCKET = 2048, 20_000

Key = tuple[Words, Words, Words]
"""The shard, class and marks of each of some states."""


class DepthKeys:
    def __init__(self, start: Board, depth: int) -> None:
        self.start, self.depth = start, min(depth, len(start.names))  # no game is longer
        self.free_dots = start.size.cells - (sum(start.dots) | start.setup.holes).bit_count()

    @functools.cached_property
    def layers(self) -> Layers:
        return Layers(self.start)

    def of_boards(self, depths: Words | int, boards: list[Board]) -> Key:
        return self._of_least_images(depths, self.layers.least_images(states_of(boards)))

    def of_children(self, depth: int, states: States) -> tuple[Words, Key]:
        """For each move, the index of the state that it is made from, and the key that it leads to."""
        parents, children = self.layers.children(depth, states)
        return parents, self._of_least_images(depth + 1, children)

    def states(self, shards: Words | int, classes: Words, marks: Words) -> States:
        flags = np.broadcast_to(shards, marks.shape)
        flats = (
            classes.astype(np.uint64) | (flags & _FLATS_HAS_LAST > 0).astype(np.uint64) << _LAST_DOT
        )
        steeps = (
            marks.astype(np.uint64) | (flags & _STEEPS_HAS_LAST > 0).astype(np.uint64) << _LAST_DOT
        )
        return States(flats, steeps, flags & _COMPENSATION > 0)

    def every_key(self) -> list[Words]:
        """In order, for a table that fits in memory."""
        layers = [[*self.of_boards(0, [self.start])]]
        for depth in range(self.depth):
            layers.append(sorted_distinct(*self.of_children(depth, self.states(*layers[-1]))[1]))
        return [*np.concatenate(layers, axis=1)]

    def buckets_at(self, depth: int) -> int:
        """Part of the format, as is `states_at`. The larger the grid, the fewer searches make a good task."""
        searches = 1 << max(0, (MOST_DOTS - self.free_dots) // 4 - 2)
        in_a_bucket = searches if depth == self.depth else _STATES_IN_INNER_BUCKET
        return min(1 + self.states_at(depth) // in_a_bucket, _MOST_BUCKETS)

    def states_at(self, depth: int) -> int:
        """Roughly: each move takes one of the pairs of dots that are left, in any order, up to the four mirrors."""
        choices = math.prod(max(self.free_dots - 2 * moves, 1) for moves in range(depth))
        orders = math.factorial(depth // 2) * math.factorial(depth - depth // 2)
        return 1 + choices // orders // (1 if any(self.start.dots) else 4)

    @functools.cached_property
    def _buckets(self) -> Words:
        return np.array([*map(self.buckets_at, range(self.depth + 1))])

    def _of_least_images(self, depths: Words | int, states: States) -> Key:
        flats, steeps, compensation = states
        mixed = (flats * _MIXERS[0] ^ steeps) * _MIXERS[1]
        buckets = (mixed >> _HASH_SHIFT).astype(np.int64) % self._buckets[depths]
        last = (flats >> _LAST_DOT) * _FLATS_HAS_LAST | (steeps >> _LAST_DOT) * _STEEPS_HAS_LAST
        shards = (
            depths << DEPTH_SHIFT | buckets << _BUCKET_SHIFT | last.astype(np.int64) | compensation
        )
        return shards, (flats & KEY_DOTS).astype(np.int64), (steeps & KEY_DOTS).astype(np.int64)
