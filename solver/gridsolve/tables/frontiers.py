"""Says which shards are ready to be discovered or solved.

Both orders follow what each shard waits for, so a layer need not end with idle workers. Their work
is linear in the shards and their needs.
"""

import heapq
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.encoding import AnyEncoding, SparseEncoding

Step = TypeVar("Step", bound=Hashable)


class Forward(ABC):
    """The order of discovery. A shard is ready once no unfinished shard may lead to it."""

    def __init__(
        self, encoding: SparseEncoding[Any], finished: Mapping[int, Sequence[int]]
    ) -> None:
        """`finished` gives the needs of each shard that an earlier run has discovered."""
        self._encoding = encoding
        self.parents: dict[int, list[int]] = defaultdict(list)
        """For each pending shard, the finished ones that lead to it."""
        self.pending: set[int] = set()
        """The shards that some move is known to reach, and that are not finished."""
        self._ready: list[tuple[int, int]] = []
        self._finished_earlier = set(finished)
        self._meet(set(encoding.first_shards()) - self._finished_earlier)
        for shard, needs in finished.items():
            self._note_children(shard, needs)

    def take(self) -> int | None:
        return heapq.heappop(self._ready)[1] if self._ready else None

    def finish(self, shard: int, needs: Sequence[int]) -> None:
        """Mark a shard as discovered, and release the shards that waited only for it."""
        self._note_children(shard, needs)
        self.pending.remove(shard)
        self._release_after(shard)

    @abstractmethod
    def _release_after(self, finished: int) -> None: ...

    def _note_children(self, shard: int, needs: Sequence[int]) -> None:
        # A repair discovers a lost shard again, and the shards after it must stay as they are.
        children = [child for child in needs if child not in self._finished_earlier]
        for child in children:
            self.parents[child].append(shard)
        self._meet(children)

    def _meet(self, shards: Iterable[int]) -> None:
        self.pending.update(shards)

    def _release(self, shard: int) -> None:
        heapq.heappush(self._ready, (self._encoding.rank(shard), shard))


class _ByLayers(Forward):
    """Any shard may lead to any of a later layer, so the layers go one after another."""

    def __init__(
        self, encoding: SparseEncoding[Any], finished: Mapping[int, Sequence[int]]
    ) -> None:
        self._waiting: dict[int, list[int]] = {}
        self._layers: list[int] = []
        self._unfinished_in_layer = 0
        super().__init__(encoding, finished)
        self._begin_next_layer()

    def _meet(self, shards: Iterable[int]) -> None:
        for shard in set(shards) - self.pending:
            self.pending.add(shard)
            layer = self._encoding.layer(shard)
            if layer not in self._waiting:
                heapq.heappush(self._layers, layer)
            self._waiting.setdefault(layer, []).append(shard)

    def _release_after(self, finished: int) -> None:
        self._unfinished_in_layer -= 1
        if not self._unfinished_in_layer:
            self._begin_next_layer()

    def _begin_next_layer(self) -> None:
        if self._layers:
            shards = self._waiting.pop(heapq.heappop(self._layers))
            self._unfinished_in_layer = len(shards)
            for shard in shards:
                self._release(shard)


class _BySubsets(Forward):
    """A shard is a set of parts, and may lead only to its subsets.

    This walks down through all the sets, from the full one. A set is *passed* once every set with
    one part more is passed, and it is itself finished or was never reached by a move.
    """

    def __init__(
        self, encoding: SparseEncoding[Any], finished: Mapping[int, Sequence[int]], parts: Words
    ) -> None:
        super().__init__(encoding, finished)
        self._parts = parts
        self._unpassed_supersets: dict[int, int] = {}
        self._arrive_at([int(np.bitwise_or.reduce(parts[:, 0]))])

    def _release_after(self, finished: int) -> None:
        self._arrive_at(self._pass(finished))

    def _arrive_at(self, sets: list[int]) -> None:
        """Release or pass some sets whose supersets are all passed."""
        while sets:
            if (shard := sets.pop()) in self.pending:
                self._release(shard)
            else:
                sets += self._pass(shard)

    def _pass(self, shard: int) -> list[int]:
        """Return the subsets that have waited only for this set."""
        freed = []
        for subset in self._neighbours(shard, smaller=True):
            waits_for = self._unpassed_supersets.pop(subset, None)
            if waits_for is None:
                waits_for = len(self._neighbours(subset, smaller=False))
            if waits_for == 1:
                freed.append(subset)
            else:
                self._unpassed_supersets[subset] = waits_for - 1
        return freed

    def _neighbours(self, shard: int, smaller: bool) -> set[int]:
        """Return the shards that have one part less than this one, or one part more."""
        is_present = self._parts[:, 0] & shard != 0
        images = np.bitwise_or.reduce(self._parts[is_present])
        if smaller:
            changed = images & ~self._parts[is_present]
        else:
            changed = images | self._parts[~is_present]
        # Each row is now a set, as a mask in each mirror. Its shard is the least of those.
        return set(changed.min(axis=1).tolist())


def forward(encoding: SparseEncoding[Any], finished: Mapping[int, Sequence[int]]) -> Forward:
    """Return the order of discovery that suits an encoding."""
    parts = encoding.shard_parts()
    if parts is None:
        return _ByLayers(encoding, finished)
    return _BySubsets(encoding, finished, parts)


class Backward(Generic[Step]):
    """The order of solving. A step is ready once none of its needs is left to do.

    Of the steps that are ready, the one of the highest rank goes first.
    """

    def __init__(
        self,
        rank: Callable[[Step], int],
        needs: Mapping[Step, Sequence[Step]],
        todo: Collection[Step],
    ) -> None:
        self._rank = rank
        self._missing = Counter[Step]()
        self._waiting: dict[Step, list[Step]] = defaultdict(list)
        left = set(todo)
        for step in todo:
            for need in needs.get(step, ()):
                if need in left:
                    self._missing[step] += 1
                    self._waiting[need].append(step)
        self._ready = sorted((-rank(step), step) for step in todo if not self._missing[step])

    def take(self) -> Step | None:
        return heapq.heappop(self._ready)[1] if self._ready else None

    def finish(self, step: Step) -> None:
        for waiter in self._waiting.pop(step, ()):
            self._missing[waiter] -= 1
            if not self._missing[waiter]:
                heapq.heappush(self._ready, (-self._rank(waiter), waiter))


def parallelism(
    encoding: AnyEncoding, needs: Mapping[int, Sequence[int]], work: Mapping[int, float]
) -> float:
    """Return the most cores that would help.

    That is all the work, divided by that of the longest chain of shards that wait for each other.
    """
    chains: dict[int, float] = {}
    for shard in sorted(needs, key=encoding.rank, reverse=True):
        waited_for = needs[shard]
        if encoding.has_cycles:  # The shards of one layer work side by side.
            layer = encoding.layer(shard)
            waited_for = [need for need in waited_for if encoding.layer(need) != layer]
        chains[shard] = work[shard] + max(map(chains.__getitem__, waited_for), default=0)
    return sum(work.values()) / (max(chains.values()) or 1)
