"""Sorts children by their shard, and keeps them until that shard is discovered."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.games.general.expansion import Expansion
from gridsolve.games.general.states import Partition, shard_of

_COUNTED_SHARDS = 1 << 16
_shard_of = inline(shard_of)


class Route(NamedTuple):
    shard: int
    children: Words
    moves: Words
    """The place of each child in its expansion."""


def routes_of(partition: Partition, expansion: Expansion) -> list[Route]:
    children = expansion.children
    if not len(children):
        return []
    labels = np.empty(len(children), np.int64)
    least, most = _label(partition, children, expansion.depths, expansion.groups, labels)
    if most - least < _COUNTED_SHARDS:
        shards = np.arange(most - least + 1) + least
    else:
        (shards, labels), least = np.unique(labels, return_inverse=True), 0
    ends, ordered, moves = np.zeros(len(shards), np.int64), np.empty_like(children), np.empty_like(labels)
    _sort_by_label(children, labels, least, ends, ordered, moves)
    used = np.flatnonzero(np.diff(ends, prepend=0))
    edges = [0, *ends[used].tolist()]
    spans = zip(shards[used].tolist(), edges, edges[1:], strict=False)
    return [Route(shard, ordered[start:end], moves[start:end]) for shard, start, end in spans]


@kernel
def _label(partition: Partition, rows: Words, depths: Words, groups: Words, shards: Words) -> tuple[int, int]:
    least, most = (1 << 63) - 1, 0
    for row in range(len(rows)):
        high = rows[row, 1] if rows.shape[1] == 2 else 0
        shard = _shard_of(partition, rows[row, 0], high, depths[row], groups[row] if partition.by_group else 0)
        shards[row], least, most = shard, min(least, shard), max(most, shard)
    return least, most


@kernel
def _sort_by_label(rows: Words, labels: Words, least: int, ends: Words, ordered: Words, moves: Words) -> None:
    last, total = at(rows.shape[1] - 1), 0
    for row in range(len(labels)):
        ends[at(labels[row] - least)] += 1
    for label in range(len(ends)):
        ends[label], total = total, total + ends[label]
    for row in range(len(rows)):
        label = at(labels[row] - least)
        place = at(ends[label])
        ends[label] += 1
        ordered[place, 0], ordered[place, last], moves[place] = rows[row, 0], rows[row, last], row


class Handover:
    """The children that each shard has in others. Threads may share it.

    Shards are discovered in order, so when memory runs short, what is needed last goes first. Whatever is gone is made
    again from its parent.
    """

    def __init__(self) -> None:
        self._waiting: dict[int, dict[int, Words]] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def give(self, parent: int, exits: Mapping[int, Words], most_bytes: int) -> None:
        with self._lock:
            for shard, children in exits.items():
                if self._waiting.setdefault(shard, {}).setdefault(parent, children) is children:
                    self._bytes += children.nbytes
            while self._bytes > most_bytes:
                self._take(max(self._waiting))

    def take(self, shard: int, first_of_layer: int) -> dict[int, Words]:
        """By parent. What still waits for earlier layers was discovered by other workers."""
        with self._lock:
            for stale in [other for other in self._waiting if other < first_of_layer]:
                self._take(stale)
            return self._take(shard)

    def clear(self) -> None:
        with self._lock:
            self._waiting, self._bytes = {}, 0

    def _take(self, shard: int) -> dict[int, Words]:
        by_parent = self._waiting.pop(shard, {})
        self._bytes -= sum(children.nbytes for children in by_parent.values())
        return by_parent
