"""The steps that solve a table's shards, in an order in which they can run.

Usually a shard is one step, which reads the keys and the values of all its needs. Where a hash
divides the states, those needs are a whole layer, which may be too much for every worker to read.
Such a layer *shuffles* the values, and each of its shards then meets only its own moves:

1. `ask`: each shard makes its moves, and sends each child to the shard that it lies in.
2. `answer`: each of those shards looks up the children that it was sent, and returns their values.
3. `solve`: each shard backs up the values that it gets.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence

from gridsolve.core.encoding import SparseEncoding
from gridsolve.runtime.scheduler import Job
from gridsolve.storage.table import KEYS, VALUES, shard_key
from gridsolve.tables.dispatch import Dispatcher, Step
from gridsolve.tables.frontiers import Backward
from gridsolve.tables.post import Posted
from gridsolve.tables.shards import inputs_for, solved_kinds


class Retrograde:
    def __init__(
        self,
        dispatcher: Dispatcher,
        needs: Mapping[int, Sequence[int]],
        rows: Mapping[int, int],
        todo: Collection[int],
    ) -> None:
        self._dispatcher = dispatcher
        self._encoding = dispatcher.encoding
        self._needs = needs
        self._rows = rows
        dispatcher.post.room = 0  # The workers now need their memory for the shards that they read.
        self._shuffling: set[int] = set()
        """The shards of the layers that shuffle."""
        solving = {shard: Step("solve", shard) for shard in todo}
        waits_for = {
            step: [solving[need] for need in needs[shard] if need in solving]
            for shard, step in solving.items()
        }
        if isinstance(self._encoding, SparseEncoding) and self._encoding.is_shuffled:
            self._plan_shuffles(self._encoding, todo, waits_for)
        rank = self._encoding.rank
        self._frontier = Backward(lambda step: rank(step.shard), waits_for, waits_for.keys())

    def take(self) -> Job | None:
        if (step := self._frontier.take()) is None:
            return None
        name, shard, _ = step
        encoding, needs, rows = self._encoding, self._needs[shard], self._rows[shard]
        if name == "solve" and shard not in self._shuffling:
            rows_read = sum(map(self._rows.__getitem__, needs))
            memory_bytes = encoding.task_bytes(shard, rows, rows_read)
            inputs = inputs_for(encoding, shard, needs)
            return self._dispatcher.job(step, inputs, solved_kinds(encoding), memory_bytes, rows)
        inputs = [shard_key(KEYS, shard)]
        if name == "answer":
            inputs.append(shard_key(VALUES, shard))
        output_kinds = [VALUES] if name == "solve" else []
        return self._dispatcher.job(step, inputs, output_kinds, rows=rows, box=step)

    def finish(self, step: Step, sent: Mapping[int, Posted]) -> None:
        boxes: dict[int, Hashable] = {shard: Step("solve", shard) for shard in sent}
        if step.name == "ask":  # Its one parcel for itself says what to do with the answers.
            layer = self._encoding.layer(step.shard)
            boxes |= {shard: Step("answer", shard, layer) for shard in sent if shard != step.shard}
        self._dispatcher.post.discard(step)
        self._dispatcher.post.accept(step.shard, sent, boxes)
        self._frontier.finish(step)

    def _plan_shuffles(
        self,
        encoding: SparseEncoding[object],
        todo: Collection[int],
        waits_for: dict[Step, list[Step]],
    ) -> None:
        """Add the steps of each layer that gains by a shuffle."""
        runtime = self._dispatcher.runtime
        deepest_first = sorted(todo, key=encoding.layer, reverse=True)
        earlier: list[Step] = []  # One step that solves a shard, from each of the layers so far.
        for layer, group in itertools.groupby(deepest_first, encoding.layer):
            shards = list(group)
            askers: dict[int, list[int]] = defaultdict(list)
            for shard in shards:
                for need in self._needs[shard]:
                    askers[need].append(shard)
            own_rows = sum(map(self._rows.__getitem__, shards))
            needed_rows = sum(map(self._rows.__getitem__, askers))
            processes = 1 if runtime.shares_memory else min(runtime.workers(), len(shards))
            if encoding.gains_by_shuffle(own_rows, needed_rows, processes, runtime.private_bytes):
                self._shuffling.update(shards)
                for need, its_askers in askers.items():
                    questions = [Step("ask", shard) for shard in its_askers]
                    waits_for[Step("answer", need, layer)] = [Step("solve", need), *questions]
                for shard in shards:
                    # Questions need no values. But they take room, so they run only a layer ahead.
                    waits_for[Step("ask", shard)] = earlier[-2:-1]
                    answers = [Step("answer", need, layer) for need in self._needs[shard]]
                    waits_for[Step("solve", shard)] = [Step("ask", shard), *answers]
            earlier.append(Step("solve", shards[-1]))
