"""Discovers and solves one shard of Articulated, by links between blocks."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from gridsolve.compiled.readiness import is_compiled
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored
from gridsolve.errors import MissingState
from gridsolve.games.flats.tables import articulated_links as linking
from gridsolve.games.flats.tables import articulated_moves as moves
from gridsolve.games.flats.tables.articulated import Articulated
from gridsolve.games.flats.tables.articulated_links import (
    ANYWHERE,
    CHILD,
    END,
    LINK_WORDS,
    START,
    Target,
)
from gridsolve.games.flats.tables.grid import TRANSPOSE, WORD_BITS
from gridsolve.games.flats.tables.lanes import (
    empty_values,
    first_rows,
    for_kernels,
    no_moves,
    with_room,
)

_MOST_TAG_BITS = 6


class ArticulatedKernel(SparseKernel):
    def __init__(self, codec: Articulated) -> None:
        self.codec, self.grid, self.partition = codec, codec.grid, codec.partition
        masks = self.grid.cols, self.grid.has_left, codec.dots, self.partition.keys
        tables = codec.degrees, for_kernels(self.grid.dot_table), for_kernels(codec.marks_table)
        self.anywhere = Target(
            ANYWHERE, 0, *masks, codec.subset_bits, codec.compensation_bit, *tables
        )

    @staticmethod
    def is_ready() -> bool:
        return is_compiled(moves.back_up)

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        to = self._target(shard)
        found, (root_shard, root_class, root_marks) = _Found(to), self.codec.root
        for parent in parents:
            keys = parent.remember("keys", lambda: self._widened(parent.keys()))  # noqa: B023
            self._link_forward(found, parent.shard, keys)
        if shard == root_shard:
            root = self._widened(Keys(np.array([root_class]), np.arange(2), np.array([root_marks])))
            self._link_forward(found, shard, found.seed(root))
        while (level := found.add_next_level()) is not None:
            self._link_forward(found, shard, level)
        keys = self._sorted(*found.blocks())
        found.links.used = 0
        return keys, self.partition.shards_of(
            self._add_links(found.links, keys, 0, 0, False, self.anywhere)[:, CHILD]
        )

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        rows, keys, size = (
            first_rows(keys.marks, self.codec.subset_bits),
            self._widened(keys),
            len(keys.marks),
        )
        links = _Links()
        best, longest = no_moves(2, size, 2), int(np.diff(keys.starts).max(initial=0))
        # Pages are not touched for the mirrors that no link needs.
        images, mirrored, moved = (
            _masks(TRANSPOSE * size, keys.marks),
            set(),
            _masks(longest + 1, keys.marks),
        )

        def back_up(target: int, child: Keys, rows: Words, values: Sequence[Array]) -> None:
            to, links.used = self._target(target), 0
            for mirror, leaving in self.partition.approaches(shard, target):
                if mirror not in mirrored:
                    mirrored.add(mirror)
                    linking.adopt(
                        _span(0, size), keys.marks, mirror, images, mirror * size, to.marks_table
                    )
                self._add_links(
                    links,
                    keys._replace(starts=keys.starts + mirror * size),
                    mirror,
                    leaving,
                    True,
                    to,
                )
            slots = max(8 * int(np.diff(child.starts).max(initial=0)), longest) + 16
            table, scratch = _masks(slots, images), np.empty((3, slots), np.int64)
            by_child, own = links.by_child(np.arange(links.used)), target == shard
            if moves.back_up(
                by_child,
                images,
                best,
                child,
                rows,
                values[0],
                values[1],
                own,
                to,
                table,
                moved,
                scratch,
            ):
                raise MissingState

        for need in needs:
            classes, starts, marks, child_rows, *replies = need.remember(
                "solved", partial(self._unpacked, need)
            )
            back_up(need.shard, Keys(classes, starts, marks), child_rows, replies)
        values = empty_values(rows[-1])
        back_up(shard, keys, rows, values)
        return Solution(list(values))

    def _target(self, shard: int) -> Target:
        return Target(shard, self.partition.symmetries(shard), *self.anywhere[2:])

    def _link_forward(self, found: "_Found", shard: int, keys: Keys) -> None:
        for mirror, leaving in self.partition.approaches(shard, found.to.shard):
            links = self._add_links(found.links, keys, mirror, leaving, False, found.to)
            if len(links) and (mirror or shard != found.to.shard):
                found.adopt(links, keys.marks, mirror)

    def _add_links(
        self, links: "_Links", keys: Keys, mirror: int, leaving: int, best_only: bool, to: Target
    ) -> Words:
        """Returns the new ones."""
        # A dot leaves play only if it or a neighbour is taken.
        near = (
            leaving & -leaving | self.grid.around(leaving & -leaving) if leaving else self.grid.dots
        )
        block, first = 0, links.used
        while block < len(keys.classes):
            links.rows = with_room(links.rows, links.used, links.used + linking.MOST_LINKS)
            block, links.used = linking.list_links(
                *keys[:2], block, mirror, near, best_only, to, links.rows, links.used
            )
        return links.rows[first : links.used]

    def _unpacked(self, stored: Stored) -> tuple[Array, ...]:
        keys = stored.keys()
        return (
            *self._widened(keys),
            first_rows(keys.marks, self.codec.subset_bits),
            *stored.values(keys),
        )

    def _widened(self, keys: Keys) -> Keys:
        if not self.codec.wide:
            return keys
        marks = np.empty((len(keys.marks), 2), np.int64)
        linking.from_base3(*keys, self.anywhere, marks)
        return keys._replace(marks=marks)

    def _sorted(self, classes: Words, starts: Words, marks: Words) -> Keys:
        """Blocks in order, with their marks as a table has them and in order too."""
        spare_bits = WORD_BITS - 1 - 2 * self.grid.size.cells - self.codec.subset_bits
        if self.codec.wide:
            wide_marks, marks, spare_bits = marks, np.empty(len(marks), np.int64), 0
            linking.to_base3(wide_marks, self.codec.subset_bits, marks)
        # A call to sort costs as much as a hundred keys. So several blocks go at once, told apart by the spare bits.
        tag_bits = min(max(spare_bits, 0), _MOST_TAG_BITS)
        tags = np.repeat(
            (np.arange(len(classes)) & (1 << tag_bits) - 1) << WORD_BITS - 1 - tag_bits,
            np.diff(starts),
        )
        marks ^= tags
        edges = [*starts[: -1 : 1 << tag_bits].tolist(), len(marks)]
        for start, end in pairwise(edges):
            marks[start:end].sort()
        marks ^= tags
        return Keys(classes, starts, marks)


def _masks(length: int, like: Words) -> Words:
    return np.empty((length, *like.shape[1:]), np.int64)


def _span(start: int, end: int) -> Words:
    """One block, in the form of a link."""
    return np.array([[0, start, end]])


class _Links:
    def __init__(self) -> None:
        self.rows, self.used = np.empty((1 << 16, LINK_WORDS), np.int64), 0

    def by_child(self, places: Words) -> Words:
        children, place_bits = self.rows[:, CHILD][places], self.used.bit_length()
        if int(children.max(initial=0)).bit_length() + place_bits >= WORD_BITS:
            return self.rows.take(places[np.argsort(children)], axis=0)
        # Sorting values is several times faster than sorting indices.
        return self.rows.take(
            np.sort(children << place_bits | places) & (1 << place_bits) - 1, axis=0
        )


class _Found:
    """The blocks of a shard found so far, with the parents' blocks that lead to the rest."""

    def __init__(self, to: Target) -> None:
        self.to, self.end = to, 0
        self.marks = _masks(1 << 20, to.marks_table)
        self._table = np.zeros_like(self.marks[: 1 << 14])
        self.links, self._filed = _Links(), 0
        self._levels: dict[int, list[Words]] = {}
        """The places of the links, by the number of dots in play in their children."""
        self._blocks = [np.empty((0, END + 1), np.int64)]

    def seed(self, root: Keys) -> Keys:
        self.marks[self.end] = root.marks[0]
        self.end += 1
        self._blocks.append(np.array([[root.classes[0], self.end - 1, self.end]]))
        return Keys(root.classes, np.array([self.end - 1, self.end]), self.marks)

    def adopt(self, links: Words, parents: Words, mirror: int) -> None:
        self.marks = with_room(self.marks, self.end, self.end + links[-1, END] - links[0, START])
        self.end = linking.adopt(links, parents, mirror, self.marks, self.end, self.to.marks_table)

    def add_next_level(self) -> Keys | None:
        """Find the next blocks, with fewer dots in play. All their links are known, since moves take dots."""
        self._file_links()
        if not self._levels:
            return None
        links = self.links.by_child(np.concatenate(self._levels.pop(max(self._levels))))
        longest, blocks, start = int((links[:, END] - links[:, START]).max()) + 1, [], self.end
        room = _masks(longest, self.marks), np.empty(longest, np.int64)
        while len(links):
            found = np.empty((len(links), END + 1), np.int64)
            new, done, needed = moves.add_children(
                links, self.marks, self.end, self.to, self._table, *room, found
            )
            blocks.append(found[:new].copy())
            links, self.end = links[done:], int(found[new - 1, END]) if new else self.end
            self.marks = with_room(self.marks, self.end, self.end + needed)
            if 2 * needed > len(self._table):
                self._table = np.zeros((4 * needed, *self.marks.shape[1:]), np.int64)
        self._blocks.append(level := np.concatenate(blocks))
        return Keys(level[:, CHILD].copy(), np.append(start, level[:, END]), self.marks)

    def blocks(self) -> Keys:
        """In order of class."""
        blocks = np.concatenate(self._blocks)
        blocks = blocks[np.argsort(blocks[:, CHILD])]
        marks = _masks(int((blocks[:, END] - blocks[:, START]).sum()), self.marks)
        linking.adopt(blocks, self.marks, 0, marks, 0, self.to.marks_table)
        self.marks = marks
        return Keys(blocks[:, CHILD].copy(), np.append(0, blocks[:, END]), marks)

    def _file_links(self) -> None:
        in_play = np.bitwise_count(self.links.rows[self._filed : self.links.used, CHILD] >> 1)
        by_level, start = np.argsort(in_play, kind="stable") + self._filed, 0
        for level, end in enumerate(np.cumsum(np.bincount(in_play)).tolist()):
            if end > start:
                self._levels.setdefault(level, []).append(by_level[start:end])
            start = end
        self._filed = self.links.used
