"""Discovers and solves one shard of Straight."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from gridsolve.compiled.hashing import build_index
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored, group_keys
from gridsolve.errors import MissingState
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables import straight_moves as moves
from gridsolve.games.flats.tables.encoding import SWITCH_BITS
from gridsolve.games.flats.tables.lanes import empty_values, first_rows, no_moves, with_room
from gridsolve.games.flats.tables.partition import TRANSPOSE, bits_of
from gridsolve.games.flats.tables.straight import Straight
from gridsolve.games.flats.tables.straight_moves import FLATS_WORD, MARKS_WORD, NOTE, Target


class StraightKernel(SparseKernel):
    def __init__(self, encoding: Straight) -> None:
        self.encoding, self.grid = encoding, encoding.grid
        nothing = np.zeros(1, np.int64)
        self.root = encoding.encode(nothing, nothing, nothing)

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        entries: Words = np.empty((1 << 15, 3), np.int64)
        used = int(shard == self.root.shards[0])
        entries[0] = self.root.classes[0], self.root.marks[0], self.grid.size.cells
        slots = build_index(entries, used, len(entries), SWITCH_BITS)

        def add_children(source: int, flats: Words, marks: Words) -> None:
            nonlocal entries, used, slots
            for mirror, to in self._targets(source, shard):
                images = self._mirror(mirror, flats, marks)
                for side in (FLATS, STEEPS):
                    parent = 0
                    while parent < len(flats):
                        if used + moves.BATCH_ROOM > len(entries):
                            entries = with_room(entries, used, len(entries) + 1)
                            slots = build_index(entries, used, len(entries), SWITCH_BITS)
                        parent, used = moves.add_children(*images, parent, side, to, slots, entries, used)

        for stored in parents:
            add_children(stored.shard, *stored.remember("words", partial(_both_words, stored)))
        levels = np.empty(0, np.int8)
        for in_play in range(self.grid.size.cells, 0, -1):
            levels = np.append(levels, entries[len(levels) : used, NOTE].astype(np.int8))
            if len(level := np.flatnonzero(levels == in_play)):
                add_children(shard, entries[level, FLATS_WORD], entries[level, MARKS_WORD])

        order = np.argsort(entries[:used, FLATS_WORD])
        flats, marks = entries[order, FLATS_WORD], entries[order, MARKS_WORD]
        moves.sort_within_classes(flats, marks)
        left_in_play = moves.exits(flats, marks, self._target(0, 0)).tolist()
        return group_keys(flats, marks), sorted({self.grid.shard_of(dots) for dots in left_in_play} - {shard})

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        # In order of the dots in play, each level is a slice whose children come before it.
        flats, steeps = np.repeat(keys.classes, np.diff(keys.starts)), keys.marks >> SWITCH_BITS
        levels = np.bitwise_count((flats | flats << 1) & (steeps | steeps << self.grid.cols))
        order = np.argsort(levels, kind="stable")
        images = {0: (flats[order], keys.marks[order])}
        best = no_moves(len(order))

        def back_up(
            targets: list[tuple[int, Target]], part: slice, child: Words, slots: Array, values: Sequence[Array]
        ) -> None:
            for mirror, to in targets:
                if mirror not in images:
                    images[mirror] = self._mirror(mirror, *images[0])
                flats, marks = (words[part] for words in images[mirror])
                for side in (FLATS, STEEPS):
                    own_side = 1 - side if mirror & TRANSPOSE else side
                    if moves.back_up(flats, marks, best[own_side, part], side, to, slots, child, values[1 - side]):
                        raise MissingState

        for need in needs:
            entries, slots, *replies = need.remember("index", partial(_indexed_with_values, need))
            back_up(list(self._targets(shard, need.shard)), slice(None), entries, slots, replies)
        rows = first_rows(keys.marks)
        values = empty_values(rows[-1])
        rows, own, within, start = rows[order], _indexed(keys), list(self._targets(shard, shard)), 0
        for end in np.unique(np.cumsum(np.bincount(levels))).tolist():
            level, start = slice(start, end), end
            back_up(within, level, *own, values)
            moves.finish_all(best[FLATS, level], best[STEEPS, level], images[0][1][level], rows[level], *values)
        return Solution(list(values))

    def _targets(self, parent: int, child: int) -> Iterator[tuple[int, Target]]:
        for mirror, leaving in self.grid.approaches(parent, child):
            yield mirror, self._target(child, leaving)

    def _target(self, shard: int, leaving: int) -> Target:
        grid = self.grid
        near = reach = grid.dots
        for dot in bits_of(leaving):
            # Beside a dot that stays in play, a dot is never settled: it must be taken, or lose a crossing.
            reach = 1 << dot
            for _ in range(1 if grid.around(1 << dot) & shard else 3):
                reach |= grid.around(reach)
            # The two ends of a segment may each account for some of the dots.
            near &= grid.around(reach) | reach
        tables = self.encoding.flat_table, self.encoding.steep_table
        last = 1 << leaving.bit_length() >> 1 or grid.dots
        return Target(grid.cols, grid.key_dots, shard, grid.symmetries(shard), last, near & reach, *tables)

    def _mirror(self, mirror: int, flats: Words, marks: Words) -> tuple[Words, Words]:
        if not mirror:
            return flats, marks
        return moves.mirror_keys(flats, marks, mirror, self.encoding.flat_table, self.encoding.steep_table)


def _both_words(stored: Stored) -> tuple[Words, Words]:
    keys = stored.keys()
    return np.repeat(keys.classes, np.diff(keys.starts)), keys.marks


def _indexed_with_values(stored: Stored) -> tuple[Array, ...]:
    return *_indexed(stored.keys()), *stored.values()


def _indexed(keys: Keys) -> tuple[Words, Array]:
    entries = moves.entries_of(*keys)
    return entries, build_index(entries, len(entries), 2 * len(entries), SWITCH_BITS)
