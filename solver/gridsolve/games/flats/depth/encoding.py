"""Keys and shards of a table to a depth.

A key is Flats's dots and Steeps's dots, as the least of their mirror images. Keys are positive, so dot 63 goes in
the shard's number, with the compensation:

    shard = | depth | bucket: 13 bits | Flats has dot 63 | Steeps has dot 63 | compensation left |

A bucket is a hash of the key. The last layer has many, since its searches are nearly all the work.
"""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Estimate, Layout, Read, SparseEncoding
from gridsolve.core.ids import Scope
from gridsolve.core.kernel import SparseKernel
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.depth.layers import MOST_DOTS, Layers, States, states_of
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.source import table_bytes_for
from gridsolve.games.flats.variants import ARTICULATED
from gridsolve.storage.sorted_keys import sorted_distinct

FLAG_BITS, DEPTH_SHIFT = 3, 16
MOST_SEARCH_BYTES = 512 * MB
_COMPENSATION, _STEEPS_HAS_LAST, _FLATS_HAS_LAST = 1, 2, 4
_LAST_DOT, _OTHER_DOTS = np.uint64(63), np.uint64(2**63 - 1)
_MOST_BUCKETS, _STATES_IN_INNER_BUCKET = 2048, 20_000
_MOST_STATES = 10**9
# The seconds to search a grid's start, fitted to measurements, and what each move takes off.
_LOG_SECONDS = {True: (-9.3, 0.27), False: (-8.6, 0.18)}
_LOG_SECONDS_FOR_A_MOVE, _LEAST_SECONDS = 1.3, 1e-4


class DepthEncoding(SparseEncoding[Board]):
    rules: FlatsRules
    layout = Layout((("margin", "i1"),), 2)

    def __init__(self, rules: FlatsRules, scope: Scope) -> None:
        assert scope.depth is not None
        self.rules, self.scope, self.start = rules, scope, rules.parse(scope.start or "")
        self.depth = min(scope.depth, len(self.start.names))  # no game is longer
        self._free_dots = rules.size.cells - (sum(self.start.dots) | self.start.setup.holes).bit_count()
        self._drawn_at_start = len(self.start.drawn())
        if rules.size.cells > MOST_DOTS:
            self.past_limit = f"{rules.size} has {rules.size.cells} dots, and tables to a depth take up to {MOST_DOTS}."
        elif (states := max(map(self._states_at, range(self.depth + 1)))) > _MOST_STATES:
            self.past_limit = (
                f"Depth {self.depth} of {rules.size} has some {states:.0e} positions, and a table to a depth takes up "
                f"to {_MOST_STATES:.0e} in a layer. Choose a smaller --depth."
            )

    @functools.cached_property
    def layers(self) -> Layers:
        return Layers(self.start)

    def coverage(self, position: Board) -> Coverage:
        start, depth = self.start, self._depth_of(position)
        in_turn = position.mover == (start.mover + depth) % 2
        if not (0 <= depth <= self.depth and in_turn and position.setup.holes == start.setup.holes):
            return Coverage.NONE
        follows = position.setup == start.setup and position.segments[: len(start.segments)] == start.segments
        return Coverage.CERTAIN if follows else Coverage.POSSIBLE

    def values(self, positions: Sequence[Board], read: Read) -> Words:
        depths = np.array([*map(self._depth_of, positions)], np.int64)
        (margins,) = read(*self.keys_of(depths, self.layers.least_images(states_of([*positions]))))
        steeps_wins = margins < np.array([position.winning_margin for position in positions], np.int64)
        return np.stack([margins.astype(np.int64), steeps_wins], axis=1)

    def keys_of(self, depths: Words | int, states: States) -> tuple[Words, Words, Words]:
        """The shard, class and marks of states that are least images."""
        flats, steeps, compensation = states
        mixed = (flats * np.uint64(0x9E3779B97F4A7C15) ^ steeps) * np.uint64(0xD6E8FEB86659FD93)
        buckets = (mixed >> np.uint64(40)).astype(np.int64) % self._buckets[depths]
        last = (flats >> _LAST_DOT) * _FLATS_HAS_LAST | (steeps >> _LAST_DOT) * _STEEPS_HAS_LAST
        shards = depths << DEPTH_SHIFT | buckets << FLAG_BITS | last.astype(np.int64) | compensation
        return shards, (flats & _OTHER_DOTS).astype(np.int64), (steeps & _OTHER_DOTS).astype(np.int64)

    def states_of(self, shards: Words | int, classes: Words, marks: Words) -> States:
        flags = np.broadcast_to(shards, marks.shape)
        flats = classes.astype(np.uint64) | (flags & _FLATS_HAS_LAST > 0).astype(np.uint64) << _LAST_DOT
        steeps = marks.astype(np.uint64) | (flags & _STEEPS_HAS_LAST > 0).astype(np.uint64) << _LAST_DOT
        return States(flats, steeps, flags & _COMPENSATION > 0)

    def start_key(self) -> tuple[Words, Words, Words]:
        return self.keys_of(0, self.layers.least_images(states_of([self.start])))

    def every_key(self) -> list[Words]:
        """In order, for a table that fits in memory."""
        layers = [[*self.start_key()]]
        for depth in range(self.depth):
            _, children = self.layers.children(depth, self.states_of(*layers[-1]))
            layers.append(sorted_distinct(*self.keys_of(depth + 1, children)))
        return [*np.concatenate(layers, axis=1)]

    def first_shards(self) -> list[int]:
        return [int(self.start_key()[0][0])]

    def layer(self, shard: int) -> int:
        return shard >> DEPTH_SHIFT

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        return parents >> DEPTH_SHIFT < children >> DEPTH_SHIFT

    def kernel(self) -> SparseKernel:
        from gridsolve.games.flats.depth.kernel import DepthKernel

        return DepthKernel(self)

    def estimate(self) -> Estimate:
        depth = self.depth
        states, searched = sum(map(self._states_at, range(depth + 1))), self._states_at(depth)
        constant, for_a_dot = _LOG_SECONDS[self.rules.variant is ARTICULATED]
        each = math.exp(constant + for_a_dot * self._free_dots - _LOG_SECONDS_FOR_A_MOVE * depth)
        return Estimate(
            states,
            task_bytes=table_bytes_for(self.rules.size.cells, MOST_SEARCH_BYTES) + 5000 * min(states, 100_000),
            cpu_seconds=searched * (each + _LEAST_SECONDS),
            table_bytes=8 * states + 1000 * self._buckets_at(depth),
            export_bytes=8 * states,
            parallel_tasks=self._buckets_at(depth),
            kept_bytes_per_state=300,
            uncertainty=5,
        )

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        flats, steeps, compensation = self.states_of(shard, classes, marks)
        depth = self.layer(shard)
        return {
            "flats_dots": flats.view(np.int64),
            "steeps_dots": steeps.view(np.int64),
            "compensation_left": compensation,
            "moves_made": np.full(len(marks), depth, np.int8),
            "steeps_moves_next": np.full(len(marks), bool(self.layers.mover(depth))),
        }

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return columns["flats_dots"] & int(_OTHER_DOTS), columns["steeps_dots"] & int(_OTHER_DOTS)

    def _depth_of(self, position: Board) -> int:
        return len(position.setup.drawn) + len(position.segments) - self._drawn_at_start

    @functools.cached_property
    def _buckets(self) -> Words:
        return np.array([*map(self._buckets_at, range(self.depth + 1))])

    def _buckets_at(self, depth: int) -> int:
        """Part of the format, as is `_states_at`. The larger the grid, the fewer searches make a good task."""
        searches = 1 << max(0, (MOST_DOTS - self._free_dots) // 4 - 2)
        in_a_bucket = searches if depth == self.depth else _STATES_IN_INNER_BUCKET
        return min(1 + self._states_at(depth) // in_a_bucket, _MOST_BUCKETS)

    def _states_at(self, depth: int) -> int:
        """Roughly: each move takes one of the pairs of dots that are left, in any order, up to the four mirrors."""
        choices = math.prod(max(self._free_dots - 2 * moves, 1) for moves in range(depth))
        orders = math.factorial(depth // 2) * math.factorial(depth - depth // 2)
        return 1 + choices // orders // (4 if self.scope.start is None else 1)
