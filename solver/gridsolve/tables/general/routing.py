"""Sorts children by their shard, and puts what comes back for them in their first order."""

from collections.abc import Mapping, Sequence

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


def routes_of(children: Words, labels: Words) -> list[tuple[int, Words]]:
    """Return each shard that some children are labelled with, and its children in their order."""
    if not len(labels):
        return []
    least, most = int(labels.min()), int(labels.max())
    if most - least < _COUNTED_SHARDS:
        shards = np.arange(most - least + 1) + least
    else:
        shards, labels = np.unique(labels, return_inverse=True)
        least = 0
    ends, ordered = np.zeros(len(shards), np.int64), np.empty_like(children)
    _sort_by_label(children.ravel(), labels, least, ends, ordered.ravel())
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


def numbered(shards: Words, numbers: Mapping[int, int]) -> Words:
    """Return the number of each shard."""
    known = np.array(sorted(numbers), np.int64)
    their_numbers = np.array([numbers[shard] for shard in known.tolist()], np.int64)
    if not numbers or known[-1] - known[0] >= _COUNTED_SHARDS:
        return their_numbers[np.searchsorted(known, shards)]
    by_offset = np.zeros(known[-1] - known[0] + 1, np.int64)
    by_offset[known - known[0]] = their_numbers
    return by_offset.take(shards - int(known[0]))


def scatter(labels: Words, parts: Sequence[Words]) -> Words:
    """Undo a sort by label: give each move the next word of the part that its label names."""
    lengths = np.array([*map(len, parts)], np.int64)
    words = np.empty(len(labels), np.int64)
    if parts:
        ordered = np.concatenate(parts, dtype=np.int64)
        _scatter(labels, np.cumsum(lengths) - lengths, ordered, words)
    return words


@kernel
def _scatter(labels: Words, places: Words, ordered: Words, words: Words) -> None:
    for move in range(len(labels)):
        label = at(labels[move])
        words[move] = ordered[at(places[label])]
        places[label] += 1
