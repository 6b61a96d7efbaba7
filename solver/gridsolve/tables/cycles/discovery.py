"""Discovers a table with cycles, one layer after another, by breadth-first search.

In each *wave*, every shard that was sent children adds those that are new to it, and sends theirs
on. A layer is finished when a wave sends nothing into it.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gridsolve.core.cycle_kernel import Kept, is_kept
from gridsolve.core.encoding import Forecast, SparseEncoding
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import KEYS
from gridsolve.tables.cycles.stages import Stage, Stages, StepKind
from gridsolve.tables.dispatch import Dispatcher, StepResult

_RESEND = StepKind("resend", reads=[KEYS])
_SPREAD = StepKind("spread", [Kept.STATES], takes_arrivals=True)
_SPREAD_AGAIN = StepKind("spread_again", [Kept.STATES])
_DISCOVER = StepKind("discover", [Kept.STATES], writes=[KEYS])
_REDISCOVER = StepKind("rediscover", [Kept.STATES], reads=[KEYS])


class DiscoveryInWaves(Stages):
    """It stands in for `tables.discovery.Discovery`, with the same arguments and members."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        encoding: SparseEncoding[Any],
        finished: Mapping[int, Fields],
        is_check: bool = False,
    ) -> None:
        super().__init__(dispatcher, "discover")
        self._receipts = finished
        self._is_check = is_check
        self._finished = set() if is_check else set(finished)
        self._needs = {shard: finished[shard]["needs"] for shard in self._finished}
        self.pending = set(encoding.first_shards()).union(*self._needs.values()) - self._finished
        self._found: dict[int, int] = {}
        """The states so far of each shard of the present layer."""
        self.states_under_way = 0

    def new_forecast(self) -> Forecast | None:
        """Nothing tells how many states are left until there are none."""
        if self.pending:
            return None
        return Forecast(sum(receipt["rows"] for receipt in self._receipts.values()), 1, 1)

    def _stages(self) -> Iterator[Stage]:
        # The parcels of an earlier run are gone, so they are sent again before anything else.
        yield _RESEND.on(shard for shard, needs in self._needs.items() if self.pending & {*needs})
        while self.pending:
            yield from self._discover_layer(min(map(self._encoding.layer, self.pending)))

    def _discover_layer(self, layer: int) -> Iterator[Stage]:
        def within_layer(shards: Iterable[int]) -> set[int]:
            return {shard for shard in shards if self._encoding.layer(shard) == layer}

        wave = 0
        finished = within_layer(self._needs)
        if not self._is_check and (checkpoint := self._checkpoints.begin_layer(layer, finished)):
            shards = checkpoint.parts.keys() - finished
            if (yield from self._restore(checkpoint, shards, "restore_states", Kept.STATES)):
                wave = checkpoint.round
                self.pending |= shards
                yield _SPREAD_AGAIN.on(shards)

        shards = within_layer(self.pending)
        while shards:
            yield _SPREAD.on(shards)
            wave += 1
            shards = within_layer(self._addressed)
            if shards and not self._is_check and self._checkpoints.is_due:
                yield from self._save(wave, self._found, [Kept.STATES])

        yield (_REDISCOVER if self._is_check else _DISCOVER).on(self._found)
        self._drop_kept()
        self._checkpoints.end_layer()

    def _note(self, result: StepResult) -> None:
        shard = result.step.shard
        if result.step.name in (_SPREAD.name, _SPREAD_AGAIN.name):
            self.states_under_way += result.report["states"] - self._found.get(shard, 0)
            self._found[shard] = result.report["states"]
        if result.receipt:
            self.states_under_way -= self._found.pop(shard)
            self._finished.add(shard)
            self.pending.remove(shard)
        targets = {target for target in result.sent if not is_kept(target)}
        self._drop_arrivals(targets & self._finished)  # An earlier run has discovered those.
        self.pending |= targets - self._finished

    def _rows(self, shard: int) -> int:
        return self._found.get(shard, 0)
