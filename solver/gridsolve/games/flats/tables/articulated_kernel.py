"""Discovers and solves one shard of Articulated, by links between blocks."""

import threading
from collections.abc import Sequence
from functools import partial

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored
from gridsolve.errors import MissingState
from gridsolve.games.flats.tables import articulated_moves as moves
from gridsolve.games.flats.tables.articulated import Articulated
from gridsolve.games.flats.tables.articulated_moves import CHILD, END, LINK_WORDS, START, Target
from gridsolve.games.flats.tables.lanes import empty_values, first_rows, mirror_all, no_moves, with_room
from gridsolve.games.flats.tables.partition import count


class ArticulatedKernel(SparseKernel):
    def __init__(self, encoding: Articulated) -> None:
        self.encoding, self.grid = encoding, encoding.grid
        nothing = np.zeros(1, np.int64)
        self.root = encoding.encode(nothing, nothing, nothing + 1)
        self._spare = threading.local()  # the last discovery's room, which saves the next from growing its own

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        to = self._target(shard)
        found = _Found(to, getattr(self._spare, "marks", np.empty(1 << 20, np.int64)))
        for parent in parents:
            self._link_forward(found, parent.shard, parent.remember("keys", parent.keys), to)
        if shard == self.root.shards[0]:
            self._link_forward(found, shard, found.seed(self.root.classes, self.root.marks), to)
        for in_play in range(self.grid.size.cells, -1, -1):
            if (keys := found.add_children(in_play)) is not None:
                self._link_forward(found, shard, keys, to)
        keys, self._spare.marks = found.keys(), found.marks
        left_in_play = np.unique(moves.exits(keys.classes, to)).tolist()
        return keys, sorted({self.grid.shard_of(dots) for dots in left_in_play} - {shard})

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        vars(self._spare).clear()
        best = no_moves(len(keys.marks))
        images: dict[int, Words] = {}

        def back_up(target: int, child: Keys, rows: Words, values: Sequence[Array]) -> None:
            to = self._target(target)
            links: list[Words] = []
            marks: list[Words] = []
            for mirror, leaving in self.grid.approaches(shard, target):
                if mirror not in images:
                    images[mirror] = mirror_all(to.marks_table, mirror, keys.marks)
                links.append(self._links(keys, mirror, leaving, True, to))
                if marks:
                    links[-1][:, START : END + 1] += len(marks) * len(keys.marks)
                marks.append(images[mirror])
            by_child, joined = _by_child(_joined(links)), _joined(marks)
            if moves.back_up(by_child, joined, best, child, rows, values[0], values[1], target == shard, to):
                raise MissingState

        for need in needs:
            classes, starts, marks, rows, *replies = need.remember("solved", partial(_unpacked, need))
            back_up(need.shard, Keys(classes, starts, marks), rows, replies)
        rows = first_rows(keys.marks)
        values = empty_values(rows[-1])
        back_up(shard, keys, rows, values)
        return Solution(list(values))

    def _target(self, shard: int) -> Target:
        grid = self.grid
        masks = grid.has_left, grid.dots, grid.key_dots
        tables = self.encoding.degrees, grid.dot_table, self.encoding.marks_table
        return Target(grid.cols, *masks, shard, grid.symmetries(shard), *tables)

    def _link_forward(self, found: "_Found", shard: int, keys: Keys, to: Target) -> None:
        for mirror, leaving in self.grid.approaches(shard, to.shard):
            links = self._links(keys, mirror, leaving, False, to)
            found.add_links(links, keys.marks, mirror, already_held=shard == to.shard and not mirror)

    def _links(self, keys: Keys, mirror: int, leaving: int, best_only: bool, to: Target) -> Words:
        # A dot leaves play only if it or a neighbour is taken.
        near = leaving & -leaving | self.grid.around(leaving & -leaving) if leaving else self.grid.dots
        classes = mirror_all(to.dot_table, mirror, keys.classes >> 1) << 1 | keys.classes & 1
        links = np.empty(((6 if leaving else 24) * len(classes), LINK_WORDS), np.int64)
        block = used = 0
        while block < len(classes):
            links = with_room(links, used, used + moves.MOST_LINKS)
            block, used = moves.list_links(classes, keys.starts, block, near, best_only, to, links, used)
        return links[:used]


def _unpacked(stored: Stored) -> tuple[Array, ...]:
    keys = stored.keys()
    return *keys, first_rows(keys.marks), *stored.values()


def _joined(arrays: list[Words]) -> Words:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _by_child(links: Words) -> Words:
    # Sorting values is several times faster than sorting indices, and a class leaves 32 bits for one.
    order = np.sort(links[:, CHILD] << 32 | np.arange(len(links))) & 0xFFFFFFFF
    return links.take(order, axis=0)


class _Found:
    """The blocks of a shard found so far, with the parents' blocks that lead to the rest."""

    def __init__(self, to: Target, room: Words) -> None:
        self.to, self.marks = to, room
        self.end = 0
        self.links: dict[int, list[Words]] = {}
        self.blocks: list[tuple[Words, Words]] = []

    def seed(self, classes: Words, marks: Words) -> Keys:
        self.marks[self.end] = marks[0]
        self.end += 1
        return self._record(classes, np.array([self.end - 1, self.end]))

    def add_links(self, links: Words, parents: Words, mirror: int, already_held: bool) -> None:
        if not len(links):
            return
        if not already_held:
            self.marks = with_room(self.marks, self.end, self.end + links[-1, END] - links[0, START])
            self.end = moves.adopt(links, parents, mirror, self.marks, self.end, self.to.marks_table)
        in_play = count(links[:, CHILD] >> 1).astype(np.uint8)
        by_level = links.take(np.argsort(in_play, kind="stable"), axis=0)
        start = 0
        for level, end in enumerate(np.cumsum(np.bincount(in_play)).tolist()):
            if end > start:
                self.links.setdefault(level, []).append(by_level[start:end])
            start = end

    def add_children(self, in_play: int) -> Keys | None:
        """Find the blocks with this many dots in play. All their links are known, since moves take dots."""
        if in_play not in self.links:
            return None
        links = _by_child(_joined(self.links.pop(in_play)))
        classes, starts = [], [np.array([self.end])]
        while True:
            new_classes, new_starts, done = moves.add_children(links, self.marks, self.end, self.to)
            classes.append(new_classes)
            starts.append(new_starts[1:])
            links, self.end = links[done:], int(new_starts[-1])
            if not len(links):
                return self._record(np.concatenate(classes), np.concatenate(starts))
            self.marks = with_room(self.marks, self.end, len(self.marks) + 1)

    def keys(self) -> Keys:
        nothing = np.empty(0, np.int64)
        classes = np.concatenate([nothing, *(classes for classes, _ in self.blocks)])
        starts = np.concatenate([nothing, *(starts[:-1] for _, starts in self.blocks)])
        ends = np.concatenate([nothing, *(starts[1:] for _, starts in self.blocks)])
        order = np.argsort(classes)
        blocks = [
            self.marks[start:end] for start, end in zip(starts[order].tolist(), ends[order].tolist(), strict=True)
        ]
        for block in blocks:
            block.sort()
        return Keys(classes[order], np.append(0, np.cumsum((ends - starts)[order])), np.concatenate([nothing, *blocks]))

    def _record(self, classes: Words, starts: Words) -> Keys:
        self.blocks.append((classes, starts))
        return Keys(classes, starts, self.marks)
