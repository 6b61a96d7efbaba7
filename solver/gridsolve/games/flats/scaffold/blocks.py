"""The steps of a kernel that works a block at a time, as those of Articulated and the variants do.

A key is a class, which is the dots in play above one flag bit, and marks, which are the rest. A
block is the keys of one class. A move takes a whole block into one child class, so that class is
worked out once and recorded as a link: a row of words that names the child class, the parent's
block and the move. What is left to do for each key is a few operations on its marks.

A level is the blocks that have the same number of dots in play. A link always takes dots out of
play, so once the higher levels are known, so are all the links into the next.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys, Solution, SparseKernel, Stored

# The first words of every link. START and END bound the parent's block in an array of marks.
CHILD, START, END = range(3)


class BlockFinder(ABC):
    """Finds the blocks of one shard.

    `marks[:end]` holds those found so far, among copies of the parents' blocks that lead to them.
    """

    def __init__(self, marks: Words) -> None:
        self.marks = marks
        self.end = 0
        self.waiting: dict[int, list[Words]] = defaultdict(list)
        """For each level not yet found, batches of its links, in the form that `gather` takes."""
        self._blocks = [np.empty((0, END + 1), np.int64)]

    @abstractmethod
    def link_from_parents(self, parents: Sequence[Stored]) -> None:
        """Add to `waiting` the links that lead from other shards into this one."""

    @abstractmethod
    def link_from(self, blocks: Keys) -> None:
        """Add to `waiting` the links that stay in the shard, from blocks that were just found."""

    @abstractmethod
    def gather(self, waiting: Words) -> Keys:
        """Append to `marks` the blocks that one level's links lead to, and return them."""

    @abstractmethod
    def finish(self) -> tuple[Keys, list[int]]:
        """Return the shard's keys in order, and the other shards that their moves lead to."""

    def add_root(self, root: Keys) -> None:
        """Add the block of the table's start."""
        start = self.append(root.marks)
        self._add(Keys(root.classes, np.array([start, self.end]), self.marks))

    def add_levels(self) -> None:
        """Find every level, from the most dots in play to the fewest."""
        while self.waiting:
            batches = self.waiting.pop(max(self.waiting))
            self._add(self.gather(joined(batches)))

    def append(self, marks: Words) -> int:
        """Append a copy of some marks, and return where it starts."""
        start = self.end
        self.reserve(len(marks))
        self.end += len(marks)
        self.marks[start : self.end] = marks
        return start

    def reserve(self, more: int) -> None:
        """Make room for so many more marks."""
        self.marks = with_room(self.marks, self.end, self.end + more)

    def blocks_by_class(self) -> Words:
        """Return the class, start and end of each block that was found, in order of class."""
        blocks = np.concatenate(self._blocks)
        return blocks[np.argsort(blocks[:, CHILD])]

    def _add(self, blocks: Keys) -> None:
        classes, starts, _ = blocks
        self._blocks.append(np.array([classes, starts[:-1], starts[1:]]).T)
        self.link_from(blocks)


class BlockSolver(ABC):
    """Solves one shard, keeping the best move seen so far for each of its states."""

    @abstractmethod
    def back_up_from(self, need: Stored) -> None:
        """Weigh the moves into another shard, which is solved."""

    @abstractmethod
    def finish(self) -> list[Array]:
        """Weigh the moves that stay in the shard, and return its columns of values."""


class BlockKernel(SparseKernel):
    """A kernel that is made of a finder and a solver."""

    @abstractmethod
    def root_block(self, shard: int) -> Keys | None:
        """Return the block of the table's start, if it lies in this shard."""

    @abstractmethod
    def finder(self, shard: int) -> BlockFinder: ...

    @abstractmethod
    def solver(self, shard: int, keys: Keys) -> BlockSolver: ...

    def discover(self, shard: int, parents: Sequence[Stored]) -> tuple[Keys, list[int]]:
        finder = self.finder(shard)
        finder.link_from_parents(parents)
        root = self.root_block(shard)
        if root is not None:
            finder.add_root(root)
        finder.add_levels()
        return finder.finish()

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        assert keys is not None
        solver = self.solver(shard, keys)
        for need in needs:
            solver.back_up_from(need)
        return Solution(solver.finish())


def by_level(links: Words) -> Iterator[tuple[int, Words]]:
    """Yield each level that some links lead into, with the indices of those links."""
    levels = np.bitwise_count(links[:, CHILD] >> 1)
    order = np.argsort(levels, kind="stable")  # On bytes, this is a radix sort.
    start = 0
    for level, end in enumerate(np.cumsum(np.bincount(levels)).tolist()):
        if end > start:
            yield level, order[start:end]
        start = end


def sort_by(labels: Words, indices: Words, index_limit: int) -> Words:
    """Return indices, all less than `index_limit`, in the order of their labels."""
    index_bits = index_limit.bit_length()
    if int(labels.max(initial=0)).bit_length() + index_bits >= 64:
        return indices[np.argsort(labels)]
    # Sorting values is several times faster than `argsort`, so each index rides below its label.
    return np.sort((labels << index_bits) | indices) & ((1 << index_bits) - 1)


def joined(arrays: list[Words]) -> Words:
    """Concatenate arrays, with no copy if there is only one."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def with_room(array: Array, used: int, needed: int) -> Array:
    """Return the same array if it is long enough, or else a longer copy of its used part."""
    if needed <= len(array):
        return array
    longer = np.empty((max(needed, 2 * len(array)), *array.shape[1:]), array.dtype)
    longer[:used] = array[:used]
    return longer
