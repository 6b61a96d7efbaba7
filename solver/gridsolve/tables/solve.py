"""Solves one table from wherever it stands.

Its shards are discovered forward from the start, and then solved backward from the end. Each
finished step is committed, and the table is sealed after the last.
"""

import functools
import time
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from typing import Any, Protocol

from gridsolve.core.encoding import SparseEncoding
from gridsolve.errors import BadRecord
from gridsolve.runtime.base import Done, Runtime
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Meter, Report
from gridsolve.runtime.scheduler import Job
from gridsolve.storage.codecs import heap
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import DISCOVERED, SOLVED, SUMMARY, shard_key
from gridsolve.storage.table_store import TableWriter
from gridsolve.tables.discovery import discovery_for
from gridsolve.tables.dispatch import Dispatcher, Step, StepResult, result_of
from gridsolve.tables.frontiers import parallelism
from gridsolve.tables.location import TableLocation
from gridsolve.tables.retrograde import retrograde_for
from gridsolve.tables.room import demand_of, forget_shards, runtime_for, second_opinion
from gridsolve.tables.shards import needs_of, rows_of
from gridsolve.version import __version__


class Sideline(Protocol):
    """Other work on a table, which takes the workers that its solve leaves idle."""

    def plan(self, needs: Mapping[int, Sequence[int]], rows: Mapping[int, int]) -> None:
        """Hear of all the shards, once they are discovered."""

    def note_solved(self, shard: int, receipt: Fields) -> None: ...

    def take(self, dispatcher: Dispatcher) -> Job | None: ...

    def finish(self, done: Done) -> None: ...


def solve_table(
    location: TableLocation, resources: Resources, settings: Fields, report: Report | None
) -> None:
    """Solve what is left of a table, and seal it. The caller holds its lock."""
    with workers_to_solve(location, resources) as runtime:
        solve_on(runtime, location, settings, report)


def workers_to_solve(
    location: TableLocation, resources: Resources
) -> AbstractContextManager[Runtime]:
    """Start the workers for a solve, unless what is stored of its table is damaged."""
    with location.explaining_damage():
        if location.store.exists:
            location.check_unfinished()
    return runtime_for(location.data, resources, demand_of(location.encoding.estimate()))


def solve_on(
    runtime: Runtime,
    location: TableLocation,
    settings: Fields,
    report: Report | None,
    sideline: Sideline | None = None,
    before_sealing: Callable[[], None] | None = None,
) -> None:
    """Do as `solve_table` does, on workers that may go on to other work afterwards."""
    writing = location.store.writing(location.header, settings)
    with location.explaining_damage(), writing as writer, second_opinion():
        Solve(location, writer, runtime, report, sideline).run()
        if before_sealing:
            before_sealing()
    forget_shards()


def summary_of(solved: Mapping[int, Fields], seconds: float) -> Fields:
    """Add up the receipts of the solved shards. No order of solving changes the digest."""
    return {
        "states": sum(shard["rows"] for shard in solved.values()),
        "digest": f"{sum(shard['digest'] for shard in solved.values()) % 2**64:016x}",
        "shards": len(solved),
        "seconds": seconds,
        "software": __version__,
    }


def _require_every_shard(wanted: Set[int], finished: Set[int], step: str) -> None:
    """Check that a phase is whole. The scheduler stops as soon as no shard is ready."""
    if missing := wanted - finished:
        raise BadRecord(
            f"{len(missing):,} of its {len(wanted):,} shards could not be {step}, "
            "so it is not sealed"
        )
    if extra := finished - wanted:
        raise BadRecord(
            f"no move leads to {len(extra):,} of the shards that were {step}, so it is not sealed"
        )


class Solve:
    """The driver's part of a solve: it hands out the steps that are ready, and commits them."""

    def __init__(
        self,
        location: TableLocation,
        writer: TableWriter,
        runtime: Runtime,
        report: Report | None,
        sideline: Sideline | None = None,
    ) -> None:
        self._encoding = location.encoding
        self._name = location.name
        self._report = report
        self._writer = writer
        self._sideline = sideline
        self._sideline_may_start = True
        self._dispatcher = Dispatcher(location, runtime, location.header)
        self._discovered = writer.receipts(DISCOVERED)
        self._solved = writer.receipts(SOLVED)
        self._started = time.monotonic() - float(writer.progress["seconds"])
        self._forecast: Fields | None = writer.progress.get("forecast")
        self._worker_seconds = writer.progress.get(
            "worker_seconds", writer.progress["seconds"] * runtime.workers()
        )
        """The time of all the runs so far, times the workers that had something to do."""
        self._last_commit_time = time.monotonic()

    @heap.collecting_rarely()
    def run(self) -> None:
        if isinstance(self._encoding, SparseEncoding):
            self._discover(self._encoding)
        needs = needs_of(self._encoding, self._discovered)
        rows = rows_of(self._encoding, self._discovered)
        wanted = set(self._encoding.first_shards()).union(*needs.values())
        _require_every_shard(wanted, needs.keys(), "discovered")
        self._solve(needs, rows)
        _require_every_shard(wanted, self._solved.keys(), "solved")
        self._dispatcher.post.close()
        summary = summary_of(self._solved, time.monotonic() - self._started)
        summary["parallelism"] = round(parallelism(self._encoding, needs, rows), 1)
        self._writer.commit({SUMMARY: summary}, self._writer.progress)

    def _discover(self, encoding: SparseEncoding[Any]) -> None:
        discovery = discovery_for(self._dispatcher, encoding, self._discovered)
        meter = self._meter("discovering", encoding.estimate().states, self._discovered)

        def revise_total() -> None:
            if forecast := discovery.new_forecast():
                meter.total = int(forecast.states)
                self._forecast = {
                    "states": forecast.states,
                    "uncertainty": forecast.uncertainty,
                    # Solving takes about as long as discovery.
                    "cpu_seconds": 2 * self._worker_seconds / max(forecast.discovered_share, 1e-9),
                }

        # Where a hash divides the states, the shards of a layer can all keep one list of needs.
        lists_of_needs: dict[tuple[int, ...], list[int]] = {}

        def share_needs(receipt: Fields) -> None:
            if receipt and encoding.is_shuffled:
                needs = receipt["needs"]
                receipt["needs"] = lists_of_needs.setdefault(tuple(needs), needs)

        for earlier_receipt in self._discovered.values():
            share_needs(earlier_receipt)

        def finish(result: StepResult) -> int:
            share_needs(result.receipt)
            discovery.finish(result)
            revise_total()
            return discovery.states_under_way

        def known() -> list[int]:
            return [*self._discovered, *discovery.pending]

        commit = self._committer(meter, DISCOVERED, self._discovered, finish, known)
        if discovery.pending:
            revise_total()
        # The sideline's jobs need not hold up the next phase.
        self._dispatcher.scheduler.run(
            self._or_sideline(discovery.take), commit, lambda: discovery.is_over
        )

    def _solve(self, needs: Mapping[int, list[int]], rows: Mapping[int, int]) -> None:
        sideline = self._sideline
        if sideline:
            sideline.plan(needs, rows)
            for shard, receipt in self._solved.items():
                sideline.note_solved(shard, receipt)
        retrograde = retrograde_for(
            self._dispatcher, needs, rows, needs.keys() - self._solved.keys()
        )

        def finish(result: StepResult) -> int:
            retrograde.finish(result)
            if sideline and result.receipt:
                sideline.note_solved(result.step.shard, result.receipt)
            if len(self._solved) == len(needs):
                self._sideline_may_start = False  # The table should be sealed without more delay.
            return retrograde.states_under_way

        meter = self._meter("solving", sum(rows.values()), self._solved)
        commit = self._committer(meter, SOLVED, self._solved, finish, needs.keys)
        self._dispatcher.scheduler.run(self._or_sideline(retrograde.take), commit)

    def _or_sideline(self, take: Callable[[], Job | None]) -> Callable[[], Job | None]:
        """Return a `take` that falls back on the sideline, if a worker would otherwise be idle."""
        dispatcher, sideline = self._dispatcher, self._sideline

        def take_either() -> Job | None:
            if dispatcher.post.is_congested:
                return None
            if (job := take()) or not (sideline and self._sideline_may_start):
                return job
            has_idle_worker = dispatcher.scheduler.running < dispatcher.runtime.workers()
            return sideline.take(dispatcher) if has_idle_worker else None

        return take_either

    def _count_worker_seconds(self, just_finished: int) -> None:
        dispatcher, now = self._dispatcher, time.monotonic()
        busy = min(dispatcher.scheduler.running + just_finished, dispatcher.runtime.workers())
        self._worker_seconds += busy * (now - self._last_commit_time)
        self._last_commit_time = now

    def _meter(self, phase: str, total: float, finished: Mapping[int, Fields]) -> Meter:
        done = sum(receipt["rows"] for receipt in finished.values())
        nodes = self._dispatcher.runtime.nodes
        return Meter(self._report, self._name, phase, total, done, nodes=nodes)

    def _committer(
        self,
        meter: Meter,
        kind: bytes,
        finished: dict[int, Fields],
        finish: Callable[[StepResult], int],
        known: Callable[[], Collection[int]],
    ) -> Callable[[list[Done]], None]:
        """Return the function that stores finished tasks, and releases what waited for them.

        `finish` hears of each step, and returns how many states of unfinished shards are done.
        """
        layer = functools.cache(self._encoding.layer)
        in_finished_shards, under_way = meter.done, 0

        def commit(batch: list[Done]) -> None:
            nonlocal in_finished_shards, under_way
            self._count_worker_seconds(len(batch))
            records: dict[bytes, Any] = {}
            for done in batch:
                if self._sideline and not isinstance(done.tag.tag, Step):
                    self._sideline.finish(done)
                    continue
                result = result_of(done)
                if receipt := result.receipt:
                    shard = result.step.shard
                    records.update(zip(done.tag.outputs, done.outputs, strict=bool(done.outputs)))
                    records[shard_key(kind, shard)] = finished[shard] = receipt
                    in_finished_shards += receipt["rows"]
                under_way = finish(result)
            rows = in_finished_shards + under_way - meter.done
            progress = {
                "phase": meter.phase,
                "done": meter.done + rows,
                "total": meter.total,
                "steps": len(self._discovered) + len(self._solved),
                "seconds": time.monotonic() - self._started,
                "worker_seconds": self._worker_seconds,
                "forecast": self._forecast,
            }
            self._writer.commit(records, progress)
            meter.advance(rows, lambda: (map(layer, finished), map(layer, known())))

        return commit
