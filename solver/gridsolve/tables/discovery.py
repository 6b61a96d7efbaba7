"""The steps that discover a table's shards, in an order in which they can run."""

from collections.abc import Mapping
from typing import Any

from gridsolve.core.encoding import Forecast, SparseEncoding
from gridsolve.runtime.scheduler import Job
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import KEYS, shard_key
from gridsolve.tables.cycles.discovery import DiscoveryInWaves
from gridsolve.tables.dispatch import Dispatcher, Step, StepResult
from gridsolve.tables.frontiers import forward

_GROWTH_TO_FORECAST = 1.05


class Discovery:
    """A shard gets its states from its parents' keys, or in a shuffled table from their parcels."""

    states_under_way = 0
    """The states that unfinished shards are known to have. Here each is found in one step."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        encoding: SparseEncoding[Any],
        finished: Mapping[int, Fields],
        is_check: bool = False,
    ) -> None:
        """`finished` has the receipts of earlier runs, and the caller adds each new one to it.

        With `is_check`, it has those of a whole table, which is discovered again to check it.
        """
        self._dispatcher = dispatcher
        self._encoding = encoding
        self._receipts = finished
        self._is_check = is_check
        needs = {} if is_check else {shard: fields["needs"] for shard, fields in finished.items()}
        self.frontier = forward(encoding, needs)
        # The parcels of an earlier run are gone, so they are sent again before anything else.
        parents = self.frontier.parents.values() if encoding.is_shuffled else ()
        self._unsent = sorted({parent for some in parents for parent in some})
        self._resends_left = len(self._unsent)
        self._rows_found = sum(receipt["rows"] for receipt in finished.values())
        self._rows_at_forecast = 0
        # Workers keep nothing else while they discover such a table, so threads spare that memory.
        runtime = dispatcher.runtime
        dispatcher.post.room = runtime.worker_bytes if runtime.shares_memory else 0

    @property
    def pending(self) -> set[int]:
        """The shards that some move is known to reach, and that are not finished."""
        return self.frontier.pending

    @property
    def is_over(self) -> bool:
        return not self.pending

    def new_forecast(self) -> Forecast | None:
        """Forecast the whole table, if enough has been discovered since the last time."""
        is_due = self._rows_found > _GROWTH_TO_FORECAST * self._rows_at_forecast
        if not self._encoding.can_forecast or (self.frontier.pending and not is_due):
            return None
        self._rows_at_forecast = self._rows_found
        rows = {shard: receipt["rows"] for shard, receipt in self._receipts.items()}
        return self._encoding.forecast(rows, self.frontier.pending)

    def take(self) -> Job | None:
        if self._unsent:
            step = Step("resend", self._unsent.pop())
            mail = self._dispatcher.post.mail_from(step)
            return self._dispatcher.job(step, [shard_key(KEYS, step.shard)], mail=mail)
        if self._resends_left or (shard := self.frontier.take()) is None:
            return None
        parents = self.frontier.parents.pop(shard, [])
        rows_read = sum(self._receipts[parent]["rows"] for parent in parents)
        memory_bytes = self._encoding.task_bytes(shard, None, rows_read)
        is_shuffled = self._encoding.is_shuffled
        shards_read = [] if is_shuffled else parents
        if self._is_check:
            step, shards_read = Step("rediscover", shard), [shard, *shards_read]
        else:
            step = Step("discover", shard)
        return self._dispatcher.job(
            step,
            [shard_key(KEYS, one) for one in shards_read],
            [] if self._is_check else [KEYS],
            memory_bytes,
            rows=rows_read / max(1, len(parents)),  # A shard is about as large as its parents.
            mail=self._dispatcher.post.mail_from(shard) if is_shuffled else None,
        )

    def finish(self, result: StepResult) -> None:
        step, receipt, sent, _ = result
        post = self._dispatcher.post
        if step.name == "resend":
            self._resends_left -= 1
            post.discard(step)
        else:
            self._rows_found += self._receipts[step.shard]["rows"]
            post.discard(step.shard)
            self.frontier.finish(step.shard, receipt["needs"])
        post.accept(step.shard, sent, {shard: shard for shard in sent})
        for shard in sent.keys() - self.frontier.pending:
            post.discard(shard)  # An earlier run has discovered that one.


def discovery_for(
    dispatcher: Dispatcher,
    encoding: SparseEncoding[Any],
    finished: Mapping[int, Fields],
    is_check: bool = False,
) -> Discovery | DiscoveryInWaves:
    kind = DiscoveryInWaves if encoding.has_cycles else Discovery
    return kind(dispatcher, encoding, finished, is_check)
