"""Discovers and solves one shard of any variant."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored
from gridsolve.errors import MissingState
from gridsolve.games.flats.variants.blocks import back_up, gather
from gridsolve.games.flats.variants.links import ANY_SHARD, CHILD, END, SHARD, START, list_links
from gridsolve.games.flats.variants.moves import Moved
from gridsolve.games.flats.variants.space import Space, space_of
from gridsolve.games.flats.variants.states import Form, StateSpace

_NOTHING = np.empty(0, np.int64)
_CLASSES_AT_ONCE = 8192  # each needs room for all its claims
_LEAST_MOVES = 1024


class CountingKernel(SparseKernel):
    def __init__(self, states: StateSpace, misere: bool, columns: int) -> None:
        self._states, self._space, self._columns = states, space_of(states, misere), columns
        self._root = states.encode([states.start], every_switch=True)

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        found, needs = _Found(self._space), set()

        def link_forward(keys: Keys) -> None:
            links = _links(keys, shard, ANY_SHARD, False, self._space)
            needs.update(np.unique_values(links[:, SHARD]).tolist())
            found.expect(links.compress(links[:, SHARD] == shard, axis=0))

        for parent in parents:
            keys = parent.remember("keys", parent.keys)
            found.inherit(_links(keys, parent.shard, shard, False, self._space), keys.marks)
        if shard == self._root.shards[0]:
            link_forward(found.add_block(self._root.classes, self._root_block()))
        for in_play in range(self._space.dot_count, -1, -1):
            for keys in found.add_children(in_play):
                link_forward(keys)
        return found.keys(), sorted(needs - {shard})

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        best, space = np.zeros((self._columns, len(keys.marks)), np.int16), self._space
        links = _links(keys, shard, ANY_SHARD, True, space)
        moved, by_shard = _room_for(links), dict(_grouped(links, links[:, SHARD]))

        def offer(target: int, child: Keys, values: Array) -> None:
            into = _by_child(by_shard.pop(target, links[:0]))
            if not back_up(into, keys.marks, best, child, values, target == shard, space, moved):
                raise MissingState

        for need in needs:
            if need.shard in by_shard:
                classes, starts, marks, values = need.remember("solved", partial(_unpacked, need))
                offer(need.shard, Keys(classes, starts, marks), values)
        offer(shard, keys, best)
        if by_shard:
            raise MissingState
        return Solution(list(best))

    def _root_block(self) -> Words:
        """The start, and what follows from it by spare moves or by taking switches."""
        states, (marks,) = self._states, self._root.marks.tolist()
        if states.form is not Form.SPARES:
            counters = (1 << states.low_bits) - 1
            return np.unique([marks & ~taken for taken in range(counters + 1)])
        boards = [states.start]
        while spare := [
            one
            for one in boards[-1].legal_segments()
            if boards[-1].after(one).dots == states.start.dots
        ]:
            boards.append(boards[-1].after(spare[0]))
        return states.encode(boards).marks


def _links(keys: Keys, shard: int, target: int, best_only: bool, space: Space) -> Words:
    classes, starts, marks = keys
    parts = [
        list_links(
            Keys(classes[first:][:_CLASSES_AT_ONCE], starts[first:], marks),
            shard,
            target,
            best_only,
            space,
        )
        for first in range(0, max(len(classes), 1), _CLASSES_AT_ONCE)
    ]
    return _joined(parts)


def _joined(arrays: list[Words]) -> Words:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _unpacked(stored: Stored) -> tuple[Array, ...]:
    return *stored.keys(), np.array(stored.values())


def _room_for(links: Words) -> Moved:
    return Moved(
        *np.empty((3, (links[:, END] - links[:, START]).max(initial=_LEAST_MOVES) + 1), np.int64)
    )


def _order_by(labels: Words) -> Words:
    # Sorting values is several times faster than sorting indices, and a class leaves 31 bits for one.
    return np.sort(labels << 31 | np.arange(len(labels))) & 0x7FFFFFFF


def _by_child(links: Words) -> Words:
    return links.take(_order_by(links[:, CHILD]), axis=0)


def _grouped(links: Words, labels: Words) -> Iterator[tuple[int, Words]]:
    order = _order_by(labels)
    links, labels = links.take(order, axis=0), labels[order]
    starts = np.flatnonzero(np.diff(labels, prepend=-1)).tolist()
    for start, end in zip(starts, [*starts[1:], len(labels)], strict=False):
        yield labels.item(start), links[start:end]


class _Found:
    """The blocks of a shard found so far, in one array with the parents' blocks that lead to the rest."""

    def __init__(self, space: Space) -> None:
        self._space, self._marks, self._end = space, np.empty(1 << 12, np.int64), 0
        self._links: dict[int, list[Words]] = defaultdict(list)
        self._blocks: list[tuple[Words, Words]] = []

    def inherit(self, links: Words, marks: Words) -> None:
        if len(links):
            links[:, START : END + 1] += self._append(marks)
            self.expect(links)

    def expect(self, links: Words) -> None:
        for in_play, some in _grouped(
            links, np.bitwise_count(links[:, CHILD] >> 1).astype(np.int64)
        ):
            self._links[in_play].append(some)

    def add_block(self, classes: Words, marks: Words) -> Keys:
        return self._record(classes, np.array([self._append(marks), self._end]))

    def add_children(self, in_play: int) -> Iterator[Keys]:
        """Find the blocks with this many dots in play. All their links are known, since claims take dots."""
        if in_play not in self._links:
            return
        links = _by_child(_joined(self._links.pop(in_play)))
        moved = _room_for(links)
        while len(links):
            classes, starts, done = gather(links, self._marks, self._end, self._space, moved)
            self._end, links = int(starts[-1]), links[done:]
            yield self._record(classes, starts)
            if len(links):
                self._grow(len(self._marks) + 1)

    def keys(self) -> Keys:
        classes = np.concatenate([_NOTHING, *(classes for classes, _ in self._blocks)])
        starts = np.concatenate([_NOTHING, *(starts[:-1] for _, starts in self._blocks)])
        ends = np.concatenate([_NOTHING, *(starts[1:] for _, starts in self._blocks)])
        order = np.argsort(classes)
        spans = zip(starts[order].tolist(), ends[order].tolist(), strict=True)
        blocks = [self._marks[start:end] for start, end in spans]
        for block in blocks:
            block.sort()
        marks = np.concatenate([_NOTHING, *blocks])
        return Keys(classes[order], np.append(0, np.cumsum((ends - starts)[order])), marks)

    def _append(self, marks: Words) -> int:
        start, end = self._end, self._end + len(marks)
        self._grow(end)
        self._marks[start:end], self._end = marks, end
        return start

    def _grow(self, length: int) -> None:
        if length > len(self._marks):
            held, self._marks = self._marks[: self._end], np.empty(2 * length, np.int64)
            self._marks[: self._end] = held

    def _record(self, classes: Words, starts: Words) -> Keys:
        self._blocks.append((classes, starts))
        return Keys(classes, starts, self._marks)
