"""Discovers and solves one shard of Articulated, by the steps of `scaffold/blocks.py`.

This is the part in Python, which keeps the arrays. The work is done by `articulated_links` and
`articulated_moves`.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from gridsolve.compiled.readiness import is_compiled
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Stored
from gridsolve.errors import MissingState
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
    with_room,
)
from gridsolve.games.flats.scaffold.byte_tables import for_kernels
from gridsolve.games.flats.tables.articulated import ArticulatedCodec
from gridsolve.games.flats.tables.articulated_links import (
    LINK_WORDS,
    MOST_LINKS,
    Target,
    copy_blocks,
    from_base3,
    list_links,
    to_base3,
)
from gridsolve.games.flats.tables.articulated_moves import add_children, back_up
from gridsolve.games.flats.tables.compiled_grid import ANYWHERE
from gridsolve.games.flats.tables.grid import WORD_BITS, DotGrid
from gridsolve.games.flats.tables.lanes import empty_values, first_rows, no_moves

_MOST_TAG_BITS = 6


class ArticulatedKernel(BlockKernel):
    def __init__(self, codec: ArticulatedCodec) -> None:
        self.codec = codec
        self.grid = codec.grid
        self.partition = codec.partition
        self.anywhere = Target(
            shard=ANYWHERE,
            symmetries=0,
            cols=self.grid.cols,
            has_left=self.grid.has_left,
            dots=codec.dots,
            keys=self.partition.keys,
            subset_bits=codec.subset_bits,
            compensation_bit=codec.compensation_bit,
            simplifies_dominoes=codec.simplifies_dominoes,
            degrees=codec.degrees,
            dot_table=for_kernels(self.grid.dot_table),
            marks_table=for_kernels(codec.marks_table),
        )

    @staticmethod
    def is_ready() -> bool:
        """Return whether this kernel can run without waiting to be compiled."""
        return is_compiled(back_up)

    def root_block(self, shard: int) -> Keys | None:
        root_shard, root_class, root_marks = self.codec.root
        if shard != root_shard:
            return None
        return self.widened(Keys(np.array([root_class]), np.arange(2), np.array([root_marks])))

    def finder(self, shard: int) -> BlockFinder:
        return _ArticulatedFinder(self, shard)

    def solver(self, shard: int, keys: Keys) -> BlockSolver:
        return _ArticulatedSolver(self, shard, keys)

    def target(self, shard: int) -> Target:
        return self.anywhere._replace(shard=shard, symmetries=self.partition.symmetries(shard))

    def empty_marks(self, length: int) -> Words:
        """Return room for marks, in the width that the kernels hold them in."""
        return np.empty((length, 2) if self.codec.wide else length, np.int64)

    def widened(self, keys: Keys) -> Keys:
        """Return a table's keys with their marks as the kernels hold them."""
        if not self.codec.wide:
            return keys
        marks = self.empty_marks(len(keys.marks))
        from_base3(*keys, self.anywhere, marks)
        return keys._replace(marks=marks)

    def as_stored(self, classes: Words, starts: Words, marks: Words) -> Keys:
        """Return blocks with their marks as a table has them, sorted within each block."""
        if self.codec.wide:
            wide_marks = marks
            marks = np.empty(len(wide_marks), np.int64)
            to_base3(wide_marks, self.codec.subset_bits, marks)
            spare_bits = 0
        else:
            spare_bits = WORD_BITS - 1 - 2 * self.grid.size.cells - self.codec.subset_bits
        _sort_within_blocks(starts, marks, min(max(spare_bits, 0), _MOST_TAG_BITS))
        return Keys(classes, starts, marks)


def _sort_within_blocks(starts: Words, marks: Words, tag_bits: int) -> None:
    """Sort the marks of each block, in place. They must leave `tag_bits` clear below the sign.

    A call to sort costs as much as a hundred keys. So several blocks are sorted in one call, and
    are kept apart by a tag in those bits.
    """
    blocks_at_once = 1 << tag_bits
    block_tags = np.arange(len(starts) - 1) & (blocks_at_once - 1)
    tags = np.repeat(block_tags << (WORD_BITS - 1 - tag_bits), np.diff(starts))
    marks ^= tags
    edges = [*starts[:-1:blocks_at_once].tolist(), len(marks)]
    for start, end in pairwise(edges):
        marks[start:end].sort()
    marks ^= tags


def _longest_block(keys: Keys) -> int:
    return int(np.diff(keys.starts).max(initial=0))


class _LinkList:
    """Links in one array, which grows as needed."""

    def __init__(self, grid: DotGrid) -> None:
        self._grid = grid
        self.rows = np.empty((1 << 16, LINK_WORDS), np.int64)
        self.used = 0

    def add(
        self, keys: Keys, target: Target, mirror: int = 0, leaving: int = 0, best_only: bool = False
    ) -> Words:
        """Append the links from mirrored blocks into a target, and return a view of the new ones.

        `leaving` has the key dots that must leave play on the way.
        """
        near = self._grid.dots
        if leaving:
            # A dot leaves play only if it or a neighbour is taken, and one dot is enough to go by.
            dot = leaving & -leaving
            near = dot | self._grid.around(dot)
        classes, starts, _ = keys
        first = self.used
        block = 0
        while block < len(classes):
            self.rows = with_room(self.rows, self.used, self.used + MOST_LINKS)
            block, self.used = list_links(
                classes, starts, block, mirror, near, best_only, target, self.rows, self.used
            )
        return self.rows[first : self.used]

    def by_child(self, indices: Words) -> Words:
        """Return some of the links, sorted by child."""
        children = self.rows[:, CHILD][indices]
        return self.rows.take(sort_by(children, indices, self.used), axis=0)

    def clear(self) -> None:
        self.used = 0


class _ArticulatedFinder(BlockFinder):
    """All its links stay in one list, and `waiting` holds their indices."""

    def __init__(self, kernel: ArticulatedKernel, shard: int) -> None:
        super().__init__(kernel.empty_marks(1 << 20))
        self._kernel = kernel
        self._target = kernel.target(shard)
        self._links = _LinkList(kernel.grid)
        self._table = np.zeros_like(self.marks[: 1 << 14])

    def link_from_parents(self, parents: Sequence[Stored]) -> None:
        first_link = self._links.used
        for parent in parents:
            self._add_links(parent.shard, parent.remember("keys", partial(self._keys_of, parent)))
        self._file_links(first_link)

    def link_from(self, blocks: Keys) -> None:
        first_link = self._links.used
        self._add_links(self._target.shard, blocks)
        self._file_links(first_link)

    def gather(self, waiting: Words) -> Keys:
        links = self._links.by_child(waiting)
        room = int((links[:, END] - links[:, START]).max()) + 1
        moved = self._kernel.empty_marks(room)
        sources = np.empty(room, np.int64)
        level_start = self.end
        parts = []
        while len(links):
            found = np.empty((len(links), END + 1), np.int64)
            new_blocks, links_done, needed = add_children(
                links, self.marks, self.end, self._target, self._table, moved, sources, found
            )
            parts.append(found[:new_blocks].copy())
            if new_blocks:
                self.end = int(found[new_blocks - 1, END])
            links = links[links_done:]
            self.reserve(needed)
            if 2 * needed > len(self._table):
                self._table = np.zeros((4 * needed, *self.marks.shape[1:]), np.int64)
        level = joined(parts)
        return Keys(level[:, CHILD].copy(), np.append(level_start, level[:, END]), self.marks)

    def finish(self) -> tuple[Keys, list[int]]:
        kernel = self._kernel
        blocks = self.blocks_by_class()
        marks = kernel.empty_marks(int((blocks[:, END] - blocks[:, START]).sum()))
        copy_blocks(blocks, self.marks, 0, marks, 0, self._target.marks_table)
        self.marks = marks  # This frees the copies of the parents before the sort.
        keys = kernel.as_stored(blocks[:, CHILD].copy(), np.append(0, blocks[:, END]), marks)

        self._links.clear()
        other_shards = self._links.add(keys, kernel.anywhere)[:, CHILD]
        return keys, kernel.partition.shards_of(other_shards)

    def _keys_of(self, parent: Stored) -> Keys:
        return self._kernel.widened(parent.keys())

    def _add_links(self, shard: int, keys: Keys) -> None:
        """List the links from some blocks of a shard, and copy in those that `marks` lacks."""
        target = self._target
        for mirror, leaving in self._kernel.partition.approaches(shard, target.shard):
            links = self._links.add(keys, target, mirror, leaving)
            is_in_marks = shard == target.shard and not mirror
            if len(links) and not is_in_marks:
                self.reserve(links[-1, END] - links[0, START])
                self.end = copy_blocks(
                    links, keys.marks, mirror, self.marks, self.end, target.marks_table
                )

    def _file_links(self, first_link: int) -> None:
        """Add the links from this one on to `waiting`."""
        for level, indices in by_level(self._links.rows[first_link : self._links.used]):
            self.waiting[level].append(indices + first_link)


class _ArticulatedSolver(BlockSolver):
    def __init__(self, kernel: ArticulatedKernel, shard: int, keys: Keys) -> None:
        self._kernel = kernel
        self._shard = shard
        self._rows = first_rows(keys.marks, kernel.codec.subset_bits)
        self._keys = kernel.widened(keys)
        self._links = _LinkList(kernel.grid)
        self._best = no_moves(2, len(keys.marks), 2)
        self._longest = _longest_block(keys)
        self._moved = kernel.empty_marks(self._longest + 1)
        # The marks in each mirror, end to end. The pages of an unused mirror are never touched.
        self._images = kernel.empty_marks(len(kernel.grid.mirrors) * len(keys.marks))
        self._mirrors_made: set[int] = set()

    def back_up_from(self, need: Stored) -> None:
        classes, starts, marks, rows, *values = need.remember("solved", partial(self._unpack, need))
        self._back_up(need.shard, Keys(classes, starts, marks), rows, values)

    def finish(self) -> list[Array]:
        values = list(empty_values(self._rows[-1]))
        self._back_up(self._shard, self._keys, self._rows, values)
        return values

    def _back_up(self, shard: int, child: Keys, rows: Words, values: Sequence[Array]) -> None:
        """Weigh the moves into one shard, given its keys, their first rows, and its values."""
        target = self._kernel.target(shard)
        self._links.clear()
        for mirror, leaving in self._kernel.partition.approaches(self._shard, shard):
            self._links.add(self._in_mirror(mirror), target, mirror, leaving, best_only=True)

        slots = max(8 * _longest_block(child), self._longest) + 16
        flats_first, steeps_first = values
        missing = back_up(
            links=self._links.by_child(np.arange(self._links.used)),
            marks=self._images,
            best=self._best,
            child=child,
            rows=rows,
            flats_first=flats_first,
            steeps_first=steeps_first,
            own=shard == self._shard,
            target=target,
            table=self._kernel.empty_marks(slots),
            moved=self._moved,
            scratch=np.empty((3, slots), np.int64),
        )
        if missing:
            raise MissingState

    def _in_mirror(self, mirror: int) -> Keys:
        """Return the shard's blocks, pointing at their marks as a mirror shows them."""
        classes, starts, marks = self._keys
        offset = mirror * len(marks)
        if mirror not in self._mirrors_made:
            self._mirrors_made.add(mirror)
            as_one_block = np.array([[0, 0, len(marks)]])
            marks_table = self._kernel.anywhere.marks_table
            copy_blocks(as_one_block, marks, mirror, self._images, offset, marks_table)
        return Keys(classes, starts + offset, self._images)

    def _unpack(self, solved: Stored) -> tuple[Array, ...]:
        keys = solved.keys()
        rows = first_rows(keys.marks, self._kernel.codec.subset_bits)
        return *self._kernel.widened(keys), rows, *solved.values(keys)
