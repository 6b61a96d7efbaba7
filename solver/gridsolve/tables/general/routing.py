"""Sorts children by their shard, and keeps them until that shard is discovered."""

import threading
from collections.abc import Mapping

import numpy as np

from gridsolve.authoring.expansion import Expansion
from gridsolve.authoring.states import Partition, shard_of
from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words

_COUNTED_SHARDS = 1 << 16
_shard_of = inline(shard_of)


def shards_of(partition: Partition, expansion: Expansion) -> Words:
    """Return the shard of each child of an expansion."""
    shards = np.empty(len(expansion.children), np.int64)
    _label(partition, expansion.children.ravel(), expansion.depths, expansion.groups, shards)
    return shards


def routes_of(partition: Partition, expansion: Expansion) -> list[tuple[int, Words]]:
    """Return each shard that an expansion leads to, with the children in it."""
    if not len(labels := shards_of(partition, expansion)):
        return []
    least, most = int(labels.min()), int(labels.max())
    if most - least < _COUNTED_SHARDS:
        shards = np.arange(most - least + 1) + least
    else:
        shards, labels = np.unique(labels, return_inverse=True)
        least = 0
    ends, ordered = np.zeros(len(shards), np.int64), np.empty_like(expansion.children)
    _sort_by_label(expansion.children.ravel(), labels, least, ends, ordered.ravel())
    used = np.flatnonzero(np.diff(ends, prepend=0))
    edges = [0, *ends[used].tolist()]
    return [
        (shard, ordered[start:end])
        for shard, start, end in zip(shards[used].tolist(), edges, edges[1:], strict=False)
    ]


@kernel
def _label(partition: Partition, words: Words, depths: Words, groups: Words, shards: Words) -> None:
    """Write each child's shard. Each case has its own loop, so the usual ones are vectorised."""
    if partition.span > 1 or len(words) > len(depths):
        is_wide = len(words) > len(depths)
        for row in range(len(depths)):
            low, high = (words[2 * row], words[2 * row + 1]) if is_wide else (words[row], 0)
            shards[row] = _shard_of(
                partition, low, high, depths[row], groups[row] if partition.by_group else 0
            )
    elif partition.by_group:
        for row in range(len(depths)):
            shards[row] = _shard_of(
                Partition(partition.parts, 1, 1, True), 0, 0, depths[row], groups[row]
            )
    else:
        for row in range(len(depths)):
            shards[row] = _shard_of(
                Partition(partition.parts, 1, 1, False), words[row], 0, depths[row], 0
            )


@kernel
def _sort_by_label(words: Words, labels: Words, least: int, ends: Words, ordered: Words) -> None:
    """Copy rows into `ordered` by a counting sort, and leave in `ends` where each label's end."""
    width, total = len(words) // len(labels), 0
    for row in range(len(labels)):
        ends[at(labels[row] - least)] += width
    for label in range(len(ends)):
        ends[label], total = total, total + ends[label]
    for row in range(len(labels)):
        label = at(labels[row] - least)
        place = ends[label]
        ends[label] = place + width
        ordered[at(place)] = words[at(row * width)]
        if width == 2:
            ordered[at(place + 1)] = words[at(row * width + 1)]
    for label in range(len(ends)):
        ends[label] >>= width - 1  # This turns words into rows, since a row is one word or two.


class Handover:
    """The children that each shard has in others. Threads may share it.

    Shards are discovered in order, so when memory runs short, what is needed last goes first.
    Whatever is gone is made again from its parent.
    """

    def __init__(self) -> None:
        self._waiting: dict[int, dict[int, Words]] = {}
        self._bytes = 0
        self._lock = threading.Lock()

    def give(self, parent: int, exits: Mapping[int, Words], most_bytes: int) -> None:
        """Keep a parent's children for their shards, within a limit on all that is kept."""
        with self._lock:
            for shard, children in exits.items():
                if self._waiting.setdefault(shard, {}).setdefault(parent, children) is children:
                    self._bytes += children.nbytes
            while self._bytes > most_bytes:
                self._take(max(self._waiting))

    def take(self, shard: int, first_of_layer: int) -> dict[int, Words]:
        """Hand over the children that wait for a shard, by parent.

        Whatever still waits for an earlier layer is dropped, since other workers have discovered
        that.
        """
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
