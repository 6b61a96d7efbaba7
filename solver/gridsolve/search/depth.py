"""Tables to a depth: the first moves of a game that is too large to solve whole.

A layer is the positions that lie the same number of moves from the start. The last layer is valued
by search, and each of the others is backed up from the next. A game supplies its `Layers`.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import (
    Keys,
    Solution,
    SparseKernel,
    Stored,
    class_of_each_key,
    group_keys,
)
from gridsolve.core.values import Value, ValueKind
from gridsolve.errors import MissingState
from gridsolve.search.appraisals import Appraisal
from gridsolve.search.pool import SearcherPools
from gridsolve.storage.codecs.sorted_keys import find_keys, sorted_distinct

DEPTH_SHIFT = 16
"""A shard's number is its layer, shifted by so many bits, and then bits of the game's choice."""
MOST_STATES = 10**9
"""The limit for one layer."""
MOST_SEARCH_BYTES = 512 * MB

Addresses = tuple[Words, Words, Words]
"""The shard, class and marks of each of some states."""


def past_limit(name: str, depth: int, states: float) -> str | None:
    """Say why a table whose largest layer has so many states cannot be built, if it cannot."""
    if states <= MOST_STATES:
        return None
    return (
        f"Depth {depth} of {name} has some {states:.0e} positions, and a table to a depth takes up "
        f"to {MOST_STATES:.0e} in a layer. Choose a smaller --depth."
    )


class Layers(ABC):
    """The states of one table. Its methods take the classes and marks of some in one shard."""

    kind: ValueKind
    depth: int
    """The number of the last layer."""

    @abstractmethod
    def starts(self) -> Addresses:
        """Return the states of the first layer."""

    @abstractmethod
    def moves(self, shard: int, classes: Words, marks: Words) -> tuple[Words, Addresses]:
        """Return, for each move, the index of its state and the key that it leads to, in order."""

    @abstractmethod
    def movers(self, shard: int, classes: Words, marks: Words) -> list[int]: ...

    @abstractmethod
    def appraisals(self, shard: int, classes: Words, marks: Words) -> list[Appraisal]: ...

    @abstractmethod
    def values_of(self, stored: Sequence[Array]) -> Words:
        """Turn the stored columns of some states into a row for each, with its value."""

    @abstractmethod
    def stored_of(self, values: Words) -> list[Array]:
        """Turn such rows back into the columns that are stored."""


class DepthKernel(SparseKernel):
    """Discovers the layers, searches the last, and backs up the others."""

    def __init__(self, layers: Layers, search_bytes: int) -> None:
        self._layers = layers
        self._pools = SearcherPools(search_bytes, most_kept=1)

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        if parents:
            reached = [self._reached_from(parent, shard) for parent in parents]
            classes, marks = np.concatenate(reached, axis=1)
        else:
            shards, classes, marks = self._layers.starts()
            classes, marks = classes[shards == shard], marks[shards == shard]
        classes, marks = sorted_distinct(classes, marks)
        if shard >> DEPTH_SHIFT == self._layers.depth:
            return group_keys(classes, marks), []
        _, (child_shards, _, _) = self._layers.moves(shard, classes, marks)
        return group_keys(classes, marks), np.unique(child_shards).tolist()

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        classes, marks = _flat(keys)
        values = np.empty((len(marks), len(self._layers.kind.columns)), np.int64)
        is_backed_up = np.zeros(len(marks), bool)
        if shard >> DEPTH_SHIFT < self._layers.depth:
            for row, value in self._backed_up(shard, classes, marks, needs).items():
                values[row] = value
                is_backed_up[row] = True

        # What is left is the last layer, and the positions in which the mover has no move.
        rows = np.flatnonzero(~is_backed_up)
        appraisals = self._layers.appraisals(shard, classes[rows], marks[rows])
        for row, appraisal in zip(rows.tolist(), appraisals, strict=True):
            with self._pools.of(appraisal.game).borrowed() as searcher:
                appraisal.expect(searcher.outlook(appraisal.node))
                appraisal.find_value(searcher.bound)
            values[row] = appraisal.value_at(appraisal.window.lower)
        return Solution(self._layers.stored_of(values))

    def _backed_up(
        self, shard: int, classes: Words, marks: Words, needs: Sequence[Stored]
    ) -> dict[int, Value]:
        """Return the value of each state that has moves, by its index."""
        parents, children = self._layers.moves(shard, classes, marks)
        movers = self._layers.movers(shard, classes, marks)
        moves = zip(parents.tolist(), self._read(needs, *children).tolist(), strict=True)
        return {
            row: self._layers.kind.back_up(movers[row], [tuple(child) for _, child in its_moves])
            for row, its_moves in itertools.groupby(moves, key=lambda move: move[0])
        }

    def _read(self, needs: Sequence[Stored], shards: Words, classes: Words, marks: Words) -> Words:
        """Return the values of some keys, from the solved shards that hold them."""
        solved = {need.shard: need for need in needs}
        values = np.empty((len(shards), len(self._layers.kind.columns)), np.int64)
        order = np.argsort(shards)
        distinct, firsts = np.unique(shards[order], return_index=True)
        for shard, asked in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
            if shard not in solved:
                raise MissingState
            rows = find_keys(_flat(solved[shard].keys()), (classes[asked], marks[asked]))
            values[asked] = self._layers.values_of([one[rows] for one in solved[shard].values()])
        return values

    def _reached_from(self, parent: Stored, shard: int) -> Array:
        """Return the classes and the marks, as two rows, of a parent's children in one shard."""

        def all_children() -> list[Words]:
            _, children = self._layers.moves(parent.shard, *_flat(parent.keys()))
            return sorted_distinct(*children)

        shards, classes, marks = parent.remember("children", all_children)
        start, end = np.searchsorted(shards, [shard, shard + 1])
        return np.stack([classes[start:end], marks[start:end]])


def _flat(keys: Keys) -> tuple[Words, Words]:
    """Return the class and the marks of each key."""
    return class_of_each_key(keys), keys.marks
