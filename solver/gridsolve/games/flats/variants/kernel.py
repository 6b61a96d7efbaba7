"""Discovers and solves one shard of any variant, by the steps of `scaffold/blocks.py`.

This is the part in Python, which keeps the arrays. The work is done by `links` and `blocks`.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Stored
from gridsolve.errors import MissingState
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.scaffold.blocks import (
    CHILD,
    END,
    START,
    BlockFinder,
    BlockKernel,
    BlockSolver,
    by_level,
    joined,
    sort_by,
)
from gridsolve.games.flats.variants.blocks import add_children, back_up
from gridsolve.games.flats.variants.links import ANY_SHARD, SHARD, list_links
from gridsolve.games.flats.variants.moves import Moved
from gridsolve.games.flats.variants.space import PackedSpace, pack_space
from gridsolve.games.flats.variants.states import Form, StateSpace

_CLASSES_AT_ONCE = 8192
"""Links are listed for so many classes at a time, since each needs room for all its claims."""
_LEAST_ROOM_FOR_MOVES = 1024


class VariantKernel(BlockKernel):
    def __init__(self, states: StateSpace, misere: bool, columns: int) -> None:
        self._states = states
        self._space = pack_space(states, misere)
        self._columns = columns
        self._root = states.encode([states.start], every_switch=True)

    def root_block(self, shard: int) -> Keys | None:
        """Return the start, and what follows from it by spare moves or by taking switches."""
        if shard != self._root.shards[0]:
            return None
        states = self._states
        if states.form is Form.SPARES:
            marks = states.encode(_line_of_spare_moves(states.start)).marks
        else:
            marks = np.unique(self._root.marks & ~np.arange(1 << states.low_bits))
        return Keys(self._root.classes, np.array([0, len(marks)]), marks)

    def finder(self, shard: int) -> BlockFinder:
        return _VariantFinder(self._space, shard)

    def solver(self, shard: int, keys: Keys) -> BlockSolver:
        return _VariantSolver(self._space, shard, keys, self._columns)


class _VariantFinder(BlockFinder):
    """Its `waiting` holds the links themselves."""

    def __init__(self, space: PackedSpace, shard: int) -> None:
        super().__init__(np.empty(1 << 12, np.int64))
        self._space = space
        self._shard = shard
        self._needs: set[int] = set()

    def link_from_parents(self, parents: Sequence[Stored]) -> None:
        for parent in parents:
            keys = parent.remember("keys", parent.keys)
            links = _links(keys, parent.shard, self._shard, self._space)
            if len(links):
                links[:, START : END + 1] += self.append(keys.marks)
                self._file_links(links)

    def link_from(self, blocks: Keys) -> None:
        links = _links(blocks, self._shard, ANY_SHARD, self._space)
        self._needs.update(np.unique_values(links[:, SHARD]).tolist())
        self._file_links(links.compress(links[:, SHARD] == self._shard, axis=0))

    def gather(self, waiting: Words) -> Keys:
        links = _sorted_by(waiting, CHILD)
        moved = _room_for_moves(links)
        all_classes = []
        all_starts = [np.array([self.end])]
        while len(links):
            classes, starts, done = add_children(links, self.marks, self.end, self._space, moved)
            all_classes.append(classes)
            all_starts.append(starts[1:])
            self.end = int(starts[-1])
            links = links[done:]
            if len(links):  # Room ran out, so ask for more than is left.
                self.reserve(len(self.marks) - self.end + 1)
        return Keys(joined(all_classes), np.concatenate(all_starts), self.marks)

    def finish(self) -> tuple[Keys, list[int]]:
        classes, starts, ends = self.blocks_by_class().T
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        blocks = [self.marks[start:end] for start, end in spans]
        for block in blocks:
            block.sort()
        marks = np.concatenate([np.empty(0, np.int64), *blocks])
        keys = Keys(classes.copy(), np.append(0, np.cumsum(ends - starts)), marks)
        return keys, sorted(self._needs - {self._shard})

    def _file_links(self, links: Words) -> None:
        for level, indices in by_level(links):
            self.waiting[level].append(links.take(indices, axis=0))


class _VariantSolver(BlockSolver):
    def __init__(self, space: PackedSpace, shard: int, keys: Keys, columns: int) -> None:
        self._space = space
        self._shard = shard
        self._keys = keys
        self._best = np.zeros((columns, len(keys.marks)), np.int16)
        links = _links(keys, shard, ANY_SHARD, space, best_only=True)
        self._moved = _room_for_moves(links)
        self._links_into = _by_shard(links)
        self._links_into.setdefault(shard, links[:0].copy())

    def back_up_from(self, need: Stored) -> None:
        if need.shard in self._links_into:
            classes, starts, marks, values = need.remember("solved", partial(_unpack, need))
            self._back_up(need.shard, Keys(classes, starts, marks), values)

    def finish(self) -> list[Array]:
        self._back_up(self._shard, self._keys, self._best)
        if self._links_into:  # Some moves lead to a shard that was not among the needs.
            raise MissingState
        return list(self._best)

    def _back_up(self, shard: int, child: Keys, values: Array) -> None:
        links = _sorted_by(self._links_into.pop(shard), CHILD)
        marks = self._keys.marks
        own = shard == self._shard
        if not back_up(links, marks, self._best, child, values, own, self._space, self._moved):
            raise MissingState


def _line_of_spare_moves(start: Board) -> list[Board]:
    """Return a position, and those that follow for as long as the mover has a spare move."""
    boards = [start]
    while True:
        children = map(boards[-1].after, boards[-1].legal_segments())
        by_spare_move = next((child for child in children if child.dots == start.dots), None)
        if by_spare_move is None:
            return boards
        boards.append(by_spare_move)


def _links(
    keys: Keys, shard: int, target: int, space: PackedSpace, best_only: bool = False
) -> Words:
    """Call `list_links` on a few classes at a time, and return all the links."""
    classes, starts, marks = keys
    parts = []
    for first in range(0, max(len(classes), 1), _CLASSES_AT_ONCE):
        some_keys = Keys(classes[first : first + _CLASSES_AT_ONCE], starts[first:], marks)
        parts.append(list_links(some_keys, shard, target, best_only, space))
    return joined(parts)


def _unpack(solved: Stored) -> tuple[Array, ...]:
    return *solved.keys(), np.array(solved.values())


def _room_for_moves(links: Words) -> Moved:
    longest_block = (links[:, END] - links[:, START]).max(initial=_LEAST_ROOM_FOR_MOVES)
    return Moved(*np.empty((3, longest_block + 1), np.int64))


def _sorted_by(links: Words, word: int) -> Words:
    """Return links in the order of one of their words."""
    return links.take(sort_by(links[:, word], np.arange(len(links)), len(links)), axis=0)


def _by_shard(links: Words) -> dict[int, Words]:
    """Group links by the shard that they lead into."""
    links = _sorted_by(links, SHARD)
    starts = np.flatnonzero(np.diff(links[:, SHARD], prepend=-1)).tolist()
    spans = pairwise([*starts, len(links)])
    return {links.item(start, SHARD): links[start:end] for start, end in spans}
