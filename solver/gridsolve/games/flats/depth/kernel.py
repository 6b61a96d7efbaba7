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
from gridsolve.games.flats.depth.keys import DEPTH_SHIFT, Addresses, DepthKeys
from gridsolve.games.flats.depth.layers import Positions
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.scaffold.blocks import class_of_each_key
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.source import Searchers, table_bytes_for
from gridsolve.storage.codecs.sorted_keys import find_keys, sorted_distinct

_MOST_SEARCH_BYTES = 512 * MB
_TIMES_A_QUERY = 8


def search_bytes(keys: DepthKeys) -> int:
    """Return the memory for the transposition table.

    The searches of a layer have much in common, so they gain from a larger one than a query does.
    """
    return min(_TIMES_A_QUERY * table_bytes_for(keys.free_dots), _MOST_SEARCH_BYTES)


class DepthKernel(SparseKernel):
    def __init__(self, rules: FlatsRules, keys: DepthKeys) -> None:
        self._keys = keys
        # The searchers are made at the first search, and the lock lets only one thread make them.
        self._searchers = functools.cache(
            lambda: Searchers(rules, search_bytes(keys), keys.start.setup.holes)
        )
        self._making_searchers = threading.Lock()

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        if parents:
            reached = [self._reached_from(parent, shard) for parent in parents]
            classes, marks = np.concatenate(reached, axis=1)
        else:
            _, classes, marks = self._keys.of_boards(0, [self._keys.start])
        keys = group_keys(*sorted_distinct(classes, marks))
        if shard >> DEPTH_SHIFT == self._keys.depth:
            return keys, []
        _, (child_shards, _, _) = self._moves(shard, keys)
        return keys, np.unique(child_shards).tolist()

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        depth = shard >> DEPTH_SHIFT
        mover = self._keys.layers.mover(depth)
        margins = np.empty(len(keys.marks), np.int8)
        has_children = np.zeros(len(keys.marks), bool)
        if depth < self._keys.depth:
            parents, children = self._moves(shard, keys)
            rows, first_moves = np.unique(parents, return_index=True)
            best = np.maximum if mover == FLATS else np.minimum
            margins[rows] = best.reduceat(_read_margins(needs, *children), first_moves)
            has_children[rows] = True

        # What is left is the last layer, and the positions in which the mover is stuck.
        flats, steeps, compensation = self._positions(shard, keys)
        for row in np.flatnonzero(~has_children).tolist():
            node = Node(int(flats[row]), int(steeps[row]), bool(compensation[row]), mover)
            with self._making_searchers:
                searcher = self._searchers().own
            margins[row], _ = searcher.margin_bounds(node, math.inf)
        return Solution([margins])

    def _positions(self, shard: int, keys: Keys) -> Positions:
        return self._keys.positions(shard, class_of_each_key(keys), keys.marks)

    def _moves(self, shard: int, keys: Keys) -> tuple[Words, Addresses]:
        """Return, for each move, the row that it is made from and the key that it leads to."""
        return self._keys.of_children(shard >> DEPTH_SHIFT, self._positions(shard, keys))

    def _reached_from(self, parent: Stored, shard: int) -> Array:
        """Return the classes and the marks, as two rows, of a parent's children in one shard."""

        def all_children() -> list[Words]:
            _, children = self._moves(parent.shard, parent.keys())
            return sorted_distinct(*children)

        shards, classes, marks = parent.remember("children", all_children)
        start, end = np.searchsorted(shards, [shard, shard + 1])
        return np.stack([classes[start:end], marks[start:end]])


def _read_margins(needs: Sequence[Stored], shards: Words, classes: Words, marks: Words) -> Array:
    """Return the margins of some keys, from the solved shards that hold them."""
    solved = {need.shard: need for need in needs}
    margins = np.empty(len(shards), np.int8)
    order = np.argsort(shards)
    distinct, firsts = np.unique(shards[order], return_index=True)
    for shard, asked in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
        if shard not in solved:
            raise MissingState
        keys = solved[shard].keys()
        rows = find_keys((class_of_each_key(keys), keys.marks), (classes[asked], marks[asked]))
        (stored_margins,) = solved[shard].values()
        margins[asked] = stored_margins[rows]
    return margins
