"""A table to a depth as the engine sees it."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Estimate, Layout, Read, SparseEncoding
from gridsolve.core.ids import Scope
from gridsolve.core.kernel import SparseKernel
from gridsolve.games.flats.board import STEEPS, Board
from gridsolve.games.flats.depth.keys import DOTS_IN_KEY, DepthKeys
from gridsolve.games.flats.depth.layers import FlatsLayers
from gridsolve.games.flats.depth.moves import MOST_DOTS
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.search.depth import DEPTH_SHIFT, MOST_SEARCH_BYTES, DepthKernel, past_limit

_LEAST_SEARCH_BYTES = 32 * MB
_LOG_SECONDS = {"articulated": (-9.3, 0.27), "straight": (-8.6, 0.18)}
"""The logarithm of the seconds to search a grid's start, fitted to measurements: a constant, and so
much for each free dot."""
_LOG_SECONDS_OF_OTHERS = (-10.0, 0.5)
"""The same, roughly, for the other variants and for misère play."""
_LOG_SECONDS_FOR_A_MOVE = 1.3
"""Each move that has been made takes this off that logarithm."""
_LEAST_SECONDS = 1e-4


class DepthEncoding(SparseEncoding[Board]):
    rules: FlatsRules

    def __init__(self, rules: FlatsRules, scope: Scope) -> None:
        assert scope.depth is not None
        self.rules = rules
        self.scope = scope
        self.keys = DepthKeys(rules.parse(scope.start or ""), scope.depth)
        self._layers = FlatsLayers(rules, self.keys)
        self.layout = Layout((self._layers.column,), 2)
        self._drawn_at_start = len(self.keys.start.drawn())
        size = rules.size
        if size.cells > MOST_DOTS:
            self.past_limit = (
                f"{size} has {size.cells} dots, and tables to a depth take up to {MOST_DOTS}."
            )
        else:
            self.past_limit = past_limit(str(size), self.keys.depth, max(self._layer_sizes()))

    def coverage(self, position: Board) -> Coverage:
        start = self.keys.start
        depth = self._depth_of(position)
        in_range = 0 <= depth <= self.keys.depth
        in_turn = position.mover == (start.mover + depth) % 2
        if not (in_range and in_turn and position.setup.holes == start.setup.holes):
            return Coverage.NONE
        # In misère play, it matters who has drawn the segments that lie between owned dots.
        if self.rules.misere and position.segment_counts() != self.keys.moves.drawn(depth):
            return Coverage.NONE
        return Coverage.CERTAIN if position.continues(start) else Coverage.POSSIBLE

    def values(self, positions: Sequence[Board], read: Read) -> Words:
        depths = np.array([self._depth_of(position) for position in positions], np.int64)
        stored = read(*self.keys.of_boards(depths, list(positions)))
        winning_margins = np.array([position.winning_margin for position in positions], np.int64)
        return self._layers.values_with_par(stored, winning_margins)

    def first_shards(self) -> list[int]:
        shards, _, _ = self.keys.of_boards(0, [self.keys.start])
        return [shards.item()]

    def layer(self, shard: int) -> int:
        return shard >> DEPTH_SHIFT

    def kernel(self) -> SparseKernel:
        return DepthKernel(self._layers, self._search_bytes())

    def estimate(self) -> Estimate:
        depth = self.keys.depth
        states = sum(self._layer_sizes())
        if self.rules.is_special:
            constant, for_a_dot = _LOG_SECONDS[self.rules.variant.name]
        else:
            constant, for_a_dot = _LOG_SECONDS_OF_OTHERS
        log_seconds = constant + for_a_dot * self.keys.free_dots - _LOG_SECONDS_FOR_A_MOVE * depth
        return Estimate(
            states,
            task_bytes=self._search_bytes() + 5000 * min(states, 100_000),
            cpu_seconds=self.keys.states_at(depth) * (math.exp(log_seconds) + _LEAST_SECONDS),
            table_bytes=8 * states + 1000 * self.keys.buckets_at(depth),
            export_bytes=8 * states,
            parallel_tasks=self.keys.buckets_at(depth),
            kept_bytes_per_state=300,
            uncertainty=5 if self.rules.is_special else 30,
            prefers_threads=True,  # They share one transposition table.
        )

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        flats, steeps, compensation = self.keys.positions(shard, classes, marks)
        depth = self.layer(shard)
        return {
            "flats_dots": flats.view(np.int64),
            "steeps_dots": steeps.view(np.int64),
            "compensation_left": compensation,
            "moves_made": np.full(len(marks), depth, np.int8),
            "steeps_moves_next": np.full(len(marks), self.keys.moves.mover(depth) == STEEPS),
        }

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return columns["flats_dots"] & DOTS_IN_KEY, columns["steeps_dots"] & DOTS_IN_KEY

    def _search_bytes(self) -> int:
        """Return the memory for the search's tables. Its need doubles with four more dots or so."""
        if not self.rules.is_special:
            return MOST_SEARCH_BYTES
        doublings = max(0, self.keys.free_dots - 24) // 4
        return min(_LEAST_SEARCH_BYTES << doublings, MOST_SEARCH_BYTES)

    def _layer_sizes(self) -> list[int]:
        """Return roughly how many states each layer has."""
        return [self.keys.states_at(depth) for depth in range(self.keys.depth + 1)]

    def _depth_of(self, position: Board) -> int:
        return len(position.setup.drawn) + len(position.segments) - self._drawn_at_start
