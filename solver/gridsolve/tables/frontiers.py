"""Says which shards are ready to be discovered or solved.

Both orders follow what each shard waits for, so no layer ends with idle workers.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Words
from gridsolve.core.encoding import AnyEncoding, SparseEncoding

_RELEASED = 1 << 62
"""It stands in place of a count of blockers, so that no shard is found ready twice."""


class Forward:
    """The order of discovery. A shard is ready once no unfinished shard may lead to it."""

    def __init__(
        self, encoding: SparseEncoding[Any], finished: Mapping[int, Sequence[int]]
    ) -> None:
        self._encoding = encoding
        self.parents: dict[int, list[int]] = defaultdict(list)
        self._seen = set(finished)
        self._ready: list[tuple[int, int]] = []
        # The shards that are known and not finished, each with the number of others among them that
        # may lead to it.
        self._pending: Words = np.empty(0, np.int64)
        self._blockers: Words = np.empty(0, np.int64)
        self._meet(encoding.first_shards())
        for shard, needs in finished.items():
            self._note_children(shard, needs)
        self._release(self._blockers == 0)

    @property
    def pending(self) -> list[int]:
        shards: list[int] = self._pending.tolist()
        return shards

    def take(self) -> int | None:
        return heapq.heappop(self._ready)[1] if self._ready else None

    def finish(self, shard: int, needs: Sequence[int]) -> None:
        """Mark a shard as discovered, and release the shards that waited only for it."""
        # Its children are noted first, so that they block whatever it alone was blocking for them.
        self._note_children(shard, needs)
        others = self._pending != shard
        self._pending = self._pending[others]
        self._blockers = self._blockers[others] - self._encoding.may_lead(
            np.array([shard]), self._pending
        )
        self._release(self._blockers == 0)

    def _release(self, free: NDArray[np.bool_]) -> None:
        """Put the pending shards that are free in the queue."""
        for shard in self._pending[free].tolist():
            heapq.heappush(self._ready, (self._encoding.rank(shard), shard))
        self._blockers[free] = _RELEASED

    def _note_children(self, shard: int, needs: Sequence[int]) -> None:
        for child in needs:
            self.parents[child].append(shard)
        self._meet(needs)

    def _meet(self, shards: Sequence[int]) -> None:
        """Make each new shard pending, and count whom it blocks and who blocks it."""
        for shard in shards:
            if shard not in self._seen:
                self._seen.add(shard)
                new = np.array([shard])
                blocked = self._blockers + self._encoding.may_lead(new, self._pending)
                self._blockers = np.append(
                    blocked, np.count_nonzero(self._encoding.may_lead(self._pending, new))
                )
                self._pending = np.append(self._pending, shard)


class Backward:
    """The order of solving. A shard is ready once none of its needs is left to do."""

    def __init__(
        self, encoding: AnyEncoding, needs: Mapping[int, Sequence[int]], todo: Collection[int]
    ) -> None:
        self._encoding = encoding
        self._missing = dict.fromkeys(todo, 0)
        self._waiting: dict[int, list[int]] = defaultdict(list)
        for shard in todo:
            for need in needs.get(shard, ()):
                if need in self._missing:
                    self._missing[shard] += 1
                    self._waiting[need].append(shard)
        self._ready = sorted(
            (-encoding.rank(shard), shard) for shard in todo if not self._missing[shard]
        )

    def take(self) -> int | None:
        return heapq.heappop(self._ready)[1] if self._ready else None

    def finish(self, shard: int) -> None:
        for waiter in self._waiting.pop(shard, ()):
            self._missing[waiter] -= 1
            if not self._missing[waiter]:
                heapq.heappush(self._ready, (-self._encoding.rank(waiter), waiter))


def parallelism(
    encoding: AnyEncoding, needs: Mapping[int, Sequence[int]], work: Mapping[int, float]
) -> float:
    """Return the most cores that would help.

    That is all the work, divided by that of the longest chain of shards that wait for each other.
    """
    chains: dict[int, float] = {}
    frontier = Backward(encoding, needs, needs.keys())
    while (shard := frontier.take()) is not None:
        chains[shard] = work[shard] + max(map(chains.__getitem__, needs[shard]), default=0)
        frontier.finish(shard)
    return sum(work.values()) / (max(chains.values()) or 1)
