"""Discovers the layers of a table to a depth, searches the last, and backs up the others."""

import functools
import math
import threading
from collections.abc import Sequence

import numpy as np

from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored, group_keys
from gridsolve.errors import MissingState
from gridsolve.games.flats.board import FLATS
from gridsolve.games.flats.depth.keys import DEPTH_SHIFT, DepthKeys
from gridsolve.games.flats.depth.layers import States
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.source import Searchers, table_bytes_for
from gridsolve.storage.codecs.sorted_keys import find_keys, sorted_distinct

_MOST_SEARCH_BYTES, _QUERIES_WORTH = 512 * MB, 8


def search_bytes(keys: DepthKeys) -> int:
    """The searches of a layer have much in common, so they gain from a larger table than one query does."""
    return min(_QUERIES_WORTH * table_bytes_for(keys.free_dots), _MOST_SEARCH_BYTES)


class DepthKernel(SparseKernel):
    def __init__(self, rules: FlatsRules, keys: DepthKeys) -> None:
        self._keys, self._making = keys, threading.Lock()
        self._searchers = functools.cache(
            lambda: Searchers(rules, search_bytes(keys), keys.start.setup.holes)
        )

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        if parents:
            reached = np.concatenate(
                [self._reached_from(parent, shard) for parent in parents], axis=1
            )
        else:
            reached = np.stack(self._keys.of_boards(0, [self._keys.start])[1:])
        keys = group_keys(*sorted_distinct(*reached))
        if shard >> DEPTH_SHIFT == self._keys.depth:
            return keys, []
        return keys, np.unique(self._moves(shard, keys)[1]).tolist()

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        mover, states = self._keys.layers.mover(shard >> DEPTH_SHIFT), self._states(shard, keys)
        margins, searched = np.empty(len(keys.marks), np.int8), np.ones(len(keys.marks), bool)
        if shard >> DEPTH_SHIFT < self._keys.depth:
            parents, *children = self._moves(shard, keys)
            moving, firsts = np.unique(parents, return_index=True)
            best = np.maximum if mover == FLATS else np.minimum
            margins[moving], searched[moving] = (
                best.reduceat(_margins(needs, *children), firsts),
                False,
            )
        for row in np.flatnonzero(searched).tolist():
            node = Node(
                int(states.flats[row]),
                int(states.steeps[row]),
                bool(states.compensation[row]),
                mover,
            )
            with self._making:
                searcher = self._searchers().own
            margins[row], _ = searcher.margin_bounds(node, math.inf)
        return Solution([margins])

    def _states(self, shard: int, keys: Keys) -> States:
        return self._keys.states(shard, np.repeat(keys.classes, np.diff(keys.starts)), keys.marks)

    def _moves(self, shard: int, keys: Keys) -> tuple[Words, Words, Words, Words]:
        """For each move, the row that it is made from, and the shard, class and marks that it leads to."""
        parents, children = self._keys.of_children(shard >> DEPTH_SHIFT, self._states(shard, keys))
        return parents, *children

    def _reached_from(self, parent: Stored, shard: int) -> Array:
        shards, classes, marks = parent.remember(
            "children", lambda: sorted_distinct(*self._moves(parent.shard, parent.keys())[1:])
        )
        part = slice(*np.searchsorted(shards, [shard, shard + 1]))
        return np.stack([classes[part], marks[part]])


def _margins(needs: Sequence[Stored], shards: Words, classes: Words, marks: Words) -> Array:
    margins, order = np.empty(len(shards), np.int8), np.argsort(shards)
    by_shard = {need.shard: need for need in needs}
    distinct, firsts = np.unique(shards[order], return_index=True)
    for shard, asked in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
        if shard not in by_shard:
            raise MissingState
        keys = by_shard[shard].keys()
        stored = np.repeat(keys.classes, np.diff(keys.starts)), keys.marks
        margins[asked] = by_shard[shard].values()[0][
            find_keys(stored, (classes[asked], marks[asked]))
        ]
    return margins
