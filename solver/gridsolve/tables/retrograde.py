"""The steps that solve a table's shards, in an order in which they can run.

Usually a shard is one step, which reads the keys and the values of all its needs. Where a hash
divides the states, those needs are a whole layer, which may be too much for every worker to read.
Such a layer *shuffles* the values, and each of its shards then meets only its own moves:

1. `ask`: each shard makes its moves, and sends each child to the shard that it lies in.
2. `answer`: each of those shards looks up the children that it was sent, and returns their values.
3. `solve`: each shard backs up the values that it gets.
"""

import itertools
from collections.abc import Collection, Hashable, Mapping, Sequence

from gridsolve.core.encoding import SparseEncoding
from gridsolve.runtime.scheduler import Job
from gridsolve.storage.table import KEYS, VALUES, shard_key
from gridsolve.tables.cycles.retrograde import RetrogradeInRounds
from gridsolve.tables.dispatch import Dispatcher, Step, StepResult
from gridsolve.tables.frontiers import Backward
from gridsolve.tables.shards import inputs_for, solved_kinds


class Retrograde:
    states_under_way = 0
    """The states that unfinished shards have settled. Here a shard settles all of them at once."""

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
        self._waits_for: dict[Step, Sequence[Step]] = {}
        self._gates: dict[tuple[str, tuple[int, ...], int], Step] = {}
        if isinstance(self._encoding, SparseEncoding) and self._encoding.is_shuffled:
            self._plan_by_layers(self._encoding, todo)
        else:
            solving = {shard: Step("solve", shard) for shard in todo}
            for shard, step in solving.items():
                self._waits_for[step] = [solving[need] for need in needs[shard] if need in solving]
        rank = self._encoding.rank
        self._frontier = Backward(lambda step: rank(step.shard), self._waits_for, self._waits_for)
        self._waits_for.clear()
        self._gates.clear()

    def take(self) -> Job | None:
        while (step := self._frontier.take()) and step.name == "gate":
            self._frontier.finish(step)
        if step is None:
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
        mail = self._dispatcher.post.mail_from(step)
        return self._dispatcher.job(step, inputs, output_kinds, rows=rows, mail=mail)

    def finish(self, result: StepResult) -> None:
        step, sent = result.step, result.sent
        boxes: dict[int, Hashable] = {shard: Step("solve", shard) for shard in sent}
        if step.name == "ask":  # Its one parcel for itself says what to do with the answers.
            layer = self._encoding.layer(step.shard)
            boxes |= {shard: Step("answer", shard, layer) for shard in sent if shard != step.shard}
        self._dispatcher.post.discard(step)
        self._dispatcher.post.accept(step.shard, sent, boxes)
        self._frontier.finish(step)

    def _plan_by_layers(self, encoding: SparseEncoding[object], todo: Collection[int]) -> None:
        """Choose for each layer whether it shuffles, and add its steps."""
        runtime = self._dispatcher.runtime
        deepest_first = sorted(todo, key=encoding.layer, reverse=True)
        last_layer: list[int] = []
        layer_before_that: list[int] = []
        kept: set[int] = set()  # The needs that the workers last read whole.
        for layer, group in itertools.groupby(deepest_first, encoding.layer):
            shards = list(group)
            needed = {need for shard in shards for need in self._needs[shard]}
            own_rows = sum(map(self._rows.__getitem__, shards))
            needed_rows = sum(map(self._rows.__getitem__, needed))
            processes = 1 if runtime.shares_memory else min(runtime.workers(), len(shards))
            to_read = processes * sum(map(self._rows.__getitem__, needed - kept))
            if encoding.gains_by_shuffle(own_rows, needed_rows, to_read, runtime.private_bytes):
                # Questions need no values. But they take room, so they run only one layer ahead.
                self._plan_shuffle(layer, shards, needed, after=layer_before_that)
            else:
                kept = needed
                for shard in shards:
                    solved_needs = self._gate("solve", self._needs[shard])
                    self._waits_for[Step("solve", shard)] = solved_needs
            last_layer, layer_before_that = shards, last_layer

    def _plan_shuffle(
        self, layer: int, shards: list[int], needed: Collection[int], after: list[int]
    ) -> None:
        """Add the three steps of a layer. None begins until the shards `after` are solved."""
        self._shuffling.update(shards)
        all_asked = self._gate("ask", shards)
        for need in needed:
            self._waits_for[Step("answer", need, layer)] = [Step("solve", need), *all_asked]
        for shard in shards:
            self._waits_for[Step("ask", shard)] = self._gate("solve", after)
            all_answered = self._gate("answer", self._needs[shard], layer)
            self._waits_for[Step("solve", shard)] = [Step("ask", shard), *all_answered]

    def _gate(self, name: str, shards: Sequence[int], layer: int = 0) -> list[Step]:
        """Return what to wait for, in order to wait for this step on all these shards.

        Many shards of a layer have the same needs. They all wait for one *gate*, a step that does
        nothing, and only that waits for each need.
        """
        if not shards:
            return []
        key = name, tuple(shards), layer
        if key not in self._gates:
            gate = self._gates[key] = Step("gate", shards[0], len(self._gates))
            self._waits_for[gate] = [Step(name, shard, layer) for shard in shards]
        return [self._gates[key]]


def retrograde_for(
    dispatcher: Dispatcher,
    needs: Mapping[int, Sequence[int]],
    rows: Mapping[int, int],
    todo: Collection[int],
) -> Retrograde | RetrogradeInRounds:
    if dispatcher.encoding.has_cycles:
        return RetrogradeInRounds(dispatcher, rows, todo)
    return Retrograde(dispatcher, needs, rows, todo)
