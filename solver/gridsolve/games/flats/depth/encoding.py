"""A table to a depth as an encoding: each state's margin, with the player to move fixed by its depth."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Coverage, Estimate, Layout, Read, SparseEncoding
from gridsolve.core.ids import Scope
from gridsolve.core.kernel import SparseKernel
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import ARTICULATED
from gridsolve.games.flats.depth.kernel import DepthKernel, search_bytes
from gridsolve.games.flats.depth.keys import DEPTH_SHIFT, KEY_DOTS, DepthKeys
from gridsolve.games.flats.depth.layers import MOST_DOTS
from gridsolve.games.flats.rules import FlatsRules

_MOST_STATES = 10**9
# The seconds to search a grid's start, fitted to measurements, and what each move takes off.
_LOG_SECONDS = {True: (-9.3, 0.27), False: (-8.6, 0.18)}
_LOG_SECONDS_FOR_A_MOVE, _LEAST_SECONDS = 1.3, 1e-4


class DepthEncoding(SparseEncoding[Board]):
    rules: FlatsRules
    layout = Layout((("margin", "i1"),), 2)

    def __init__(self, rules: FlatsRules, scope: Scope) -> None:
        assert scope.depth is not None
        self.rules, self.scope, self.keys = (
            rules,
            scope,
            DepthKeys(rules.parse(scope.start or ""), scope.depth),
        )
        self._drawn_at_start = len(self.keys.start.drawn())
        if rules.size.cells > MOST_DOTS:
            self.past_limit = f"{rules.size} has {rules.size.cells} dots, and tables to a depth take up to {MOST_DOTS}."
        elif (states := max(map(self.keys.states_at, range(self.keys.depth + 1)))) > _MOST_STATES:
            self.past_limit = (
                f"Depth {self.keys.depth} of {rules.size} has some {states:.0e} positions, and a table to a depth "
                f"takes up to {_MOST_STATES:.0e} in a layer. Choose a smaller --depth."
            )

    def coverage(self, position: Board) -> Coverage:
        start, depth = self.keys.start, self._depth_of(position)
        in_turn = position.mover == (start.mover + depth) % 2
        if not (
            0 <= depth <= self.keys.depth and in_turn and position.setup.holes == start.setup.holes
        ):
            return Coverage.NONE
        follows = (
            position.setup == start.setup
            and position.segments[: len(start.segments)] == start.segments
        )
        return Coverage.CERTAIN if follows else Coverage.POSSIBLE

    def values(self, positions: Sequence[Board], read: Read) -> Words:
        depths = np.array([*map(self._depth_of, positions)], np.int64)
        (margins,) = read(*self.keys.of_boards(depths, [*positions]))
        steeps_wins = margins < np.array(
            [position.winning_margin for position in positions], np.int64
        )
        return np.stack([margins.astype(np.int64), steeps_wins], axis=1)

    def first_shards(self) -> list[int]:
        return [int(self.keys.of_boards(0, [self.keys.start])[0][0])]

    def layer(self, shard: int) -> int:
        return shard >> DEPTH_SHIFT

    def may_lead(self, parents: Words, children: Words) -> NDArray[np.bool_]:
        return parents >> DEPTH_SHIFT < children >> DEPTH_SHIFT

    def kernel(self) -> SparseKernel:
        return DepthKernel(self.rules, self.keys)

    def estimate(self) -> Estimate:
        depth = self.keys.depth
        states, searched = (
            sum(map(self.keys.states_at, range(depth + 1))),
            self.keys.states_at(depth),
        )
        constant, for_a_dot = _LOG_SECONDS[self.rules.variant is ARTICULATED]
        each = math.exp(
            constant + for_a_dot * self.keys.free_dots - _LOG_SECONDS_FOR_A_MOVE * depth
        )
        return Estimate(
            states,
            task_bytes=search_bytes(self.keys) + 5000 * min(states, 100_000),
            cpu_seconds=searched * (each + _LEAST_SECONDS),
            table_bytes=8 * states + 1000 * self.keys.buckets_at(depth),
            export_bytes=8 * states,
            parallel_tasks=self.keys.buckets_at(depth),
            kept_bytes_per_state=300,
            uncertainty=5,
            prefers_threads=True,  # they share one transposition table
        )

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        flats, steeps, compensation = self.keys.states(shard, classes, marks)
        depth = self.layer(shard)
        return {
            "flats_dots": flats.view(np.int64),
            "steeps_dots": steeps.view(np.int64),
            "compensation_left": compensation,
            "moves_made": np.full(len(marks), depth, np.int8),
            "steeps_moves_next": np.full(len(marks), bool(self.keys.layers.mover(depth))),
        }

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        return columns["flats_dots"] & KEY_DOTS, columns["steeps_dots"] & KEY_DOTS

    def _depth_of(self, position: Board) -> int:
        return len(position.setup.drawn) + len(position.segments) - self._drawn_at_start
