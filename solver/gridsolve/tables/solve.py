"""Solves one table from wherever it stands.

Its shards are discovered forward from the start, and then solved backward from the end. Each
finished step is committed, and the table is sealed after the last.
"""

import functools
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Set
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from gridsolve.core.amounts import MB, format_bytes
from gridsolve.core.encoding import Estimate, SparseEncoding
from gridsolve.errors import BadRecord, Unavailable
from gridsolve.runtime.base import Done, Runtime
from gridsolve.runtime.budget import Demand, Resources, allot, least_bytes, started
from gridsolve.runtime.progress import Meter, Report
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.disk.access import require_writable
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import DISCOVERED, KEYS, SOLVED, SUMMARY, shard_key
from gridsolve.storage.table_store import TableWriter
from gridsolve.tables.frontiers import Backward, forward, parallelism
from gridsolve.tables.location import TableLocation
from gridsolve.tables.shards import inputs_for, needs_of, rows_of, solved_kinds
from gridsolve.tables.steps import Context, Recipe, UnreadByWorker, run_step
from gridsolve.version import __version__


def demand_of(estimate: Estimate, share: float = 1) -> Demand:
    """Return what a job needs that does this share of a solve's work."""
    useful = estimate.states * estimate.kept_bytes_per_state
    seconds = share * estimate.cpu_seconds
    return Demand(
        seconds, estimate.task_bytes, useful, estimate.prefers_threads, estimate.usual_task_bytes
    )


def transfer_demand(estimate: Estimate) -> Demand:
    """Return what an export or a download needs: a shard and Parquet's buffers on each thread."""
    return Demand(0, estimate.task_bytes / 2 + 100 * MB, 0)


def least_transfer_bytes(estimate: Estimate) -> int:
    return least_bytes(transfer_demand(estimate), on_ray=False, workers=1)


def check_room(
    location: TableLocation, resources: Resources, force: bool, catalog: Path | None
) -> None:
    """Refuse a solve that cannot fit, with its export to `catalog`, before anything is changed."""
    estimate = location.encoding.estimate()
    store = location.store
    free, device = store.room()
    needed = estimate.table_bytes - store.size
    if catalog and require_writable(catalog).stat().st_dev == device:
        needed += estimate.export_bytes
    if needed > free and not force:
        place = store.arguments[-1] if store.arguments else location.data.path
        instead = f" {location.command('prove')} needs no table." if location.game.can_prove else ""
        raise Unavailable(
            f"{location.name} needs about {format_bytes(needed)} of disk, and {place} has "
            f"{format_bytes(free)} free. Nothing was changed. "
            f"Make room, or pass --force to try anyway.{instead}"
        )
    allot(resources, demand_of(estimate), least_transfer_bytes(estimate) if catalog else 0)


@contextmanager
def runtime_for(data: DataDirectory, resources: Resources, demand: Demand) -> Iterator[Runtime]:
    """Start the workers for a job on a table, and free what they kept afterwards."""
    try:
        with (
            data.or_temporary() as data,
            data.scratch() as scratch,
            started(resources, demand, scratch) as runtime,
        ):
            yield runtime
    except UnreadByWorker as report:
        report.confirm()
    except MemoryError:
        raise Unavailable(
            "Memory ran out. All committed work is kept: go on with a lower --memory."
        ) from None
    finally:
        if tasks := sys.modules.get("gridsolve.tables.tasks"):
            tasks.forget()


def solve_table(
    location: TableLocation,
    resources: Resources,
    settings: Fields,
    report: Report | None,
    before_sealing: Callable[[], None] | None = None,
) -> None:
    """Solve what is left of a table, and seal it. The caller holds its lock."""
    with location.explaining_damage(), ExitStack() as sealing:
        if location.store.exists:
            location.check_unfinished()
        with runtime_for(
            location.data, resources, demand_of(location.encoding.estimate())
        ) as runtime:
            writer = sealing.enter_context(location.store.writing(location.header, settings))
            Solve(location, writer, runtime, report).run()
        if before_sealing:
            before_sealing()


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
    """The driver's part of a solve: it hands out the shards that are ready, and commits them."""

    def __init__(
        self, location: TableLocation, writer: TableWriter, runtime: Runtime, report: Report | None
    ) -> None:
        self._encoding, self._name, self._report = location.encoding, location.name, report
        self._writer, self._runtime = writer, runtime
        access = location.store.worker_access(location.header)
        sees_table = runtime.is_local or access.is_shared
        recipe = Recipe.of(location.game, location.encoding)
        seed = lmdb_file.seed_of(location.header)
        self._context = Context(recipe, seed, access if sees_table else None)
        self._scheduler = Scheduler(
            runtime, None if sees_table else lambda key: bytes(access.read(key))
        )
        self._discovered, self._solved = writer.receipts(DISCOVERED), writer.receipts(SOLVED)
        self._started = time.monotonic() - float(writer.progress["seconds"])

    def run(self) -> None:
        if isinstance(self._encoding, SparseEncoding):
            self._discover(self._encoding)
        needs = needs_of(self._encoding, self._discovered)
        rows = rows_of(self._encoding, self._discovered)
        wanted = set(self._encoding.first_shards()).union(*needs.values())
        _require_every_shard(wanted, needs.keys(), "discovered")
        self._solve(needs, rows)
        _require_every_shard(wanted, self._solved.keys(), "solved")
        summary = summary_of(self._solved, time.monotonic() - self._started)
        summary["parallelism"] = round(parallelism(self._encoding, needs, rows), 1)
        self._writer.commit({SUMMARY: summary}, self._writer.progress)

    def _discover(self, encoding: SparseEncoding[Any]) -> None:
        discovered = self._discovered
        frontier = forward(encoding, needs_of(encoding, discovered))

        def take() -> Job | None:
            if (shard := frontier.take()) is None:
                return None
            parents = frontier.parents.pop(shard, [])
            memory = encoding.task_bytes(
                shard, None, sum(discovered[parent]["rows"] for parent in parents)
            )
            return self._job(
                "discover", shard, [shard_key(KEYS, parent) for parent in parents], [KEYS], memory
            )

        def finish(shard: int) -> None:
            frontier.finish(shard, discovered[shard]["needs"])

        meter = self._meter("discovering", encoding.estimate().states, discovered)
        commit = self._committer(
            meter, DISCOVERED, discovered, finish, lambda: [*discovered, *frontier.pending]
        )
        self._scheduler.run(take, commit)

    def _solve(self, needs: Mapping[int, list[int]], rows: Mapping[int, int]) -> None:
        encoding, kinds = self._encoding, solved_kinds(self._encoding)
        frontier = Backward(encoding.rank, needs, needs.keys() - self._solved.keys())

        def take() -> Job | None:
            if (shard := frontier.take()) is None:
                return None
            memory = encoding.task_bytes(
                shard, rows[shard], sum(map(rows.__getitem__, needs[shard]))
            )
            return self._job(
                "solve", shard, inputs_for(encoding, shard, needs[shard]), kinds, memory
            )

        meter = self._meter("solving", sum(rows.values()), self._solved)
        self._scheduler.run(
            take, self._committer(meter, SOLVED, self._solved, frontier.finish, needs.keys)
        )

    def _job(
        self, step: str, shard: int, inputs: list[bytes], kinds: list[bytes], memory: float
    ) -> Job:
        sent = [] if self._context.access else inputs
        outputs = [shard_key(kind, shard) for kind in kinds]
        return Job(shard, run_step, (self._context, step, shard, inputs), memory, sent, outputs)

    def _meter(self, phase: str, total: float, finished: Mapping[int, Fields]) -> Meter:
        done = sum(receipt["rows"] for receipt in finished.values())
        return Meter(self._report, self._name, phase, total, done, nodes=self._runtime.nodes)

    def _committer(
        self,
        meter: Meter,
        kind: bytes,
        finished: dict[int, Fields],
        finish: Callable[[int], None],
        known: Callable[[], Collection[int]],
    ) -> Callable[[list[Done]], None]:
        """Return the function that stores finished tasks, and releases what waited for them."""
        layer = functools.cache(self._encoding.layer)

        def commit(batch: list[Done]) -> None:
            records: dict[bytes, Any] = {}
            for job, receipt, outputs, _ in batch:
                records.update(zip(job.outputs, outputs, strict=bool(outputs)))
                records[shard_key(kind, job.tag)] = finished[job.tag] = receipt
                finish(job.tag)
            rows = sum(done.result["rows"] for done in batch)
            progress = {
                "phase": meter.phase,
                "done": meter.done + rows,
                "total": meter.total,
                "steps": len(self._discovered) + len(self._solved),
                "seconds": time.monotonic() - self._started,
            }
            self._writer.commit(records, progress)
            meter.advance(rows, lambda: (map(layer, finished), map(layer, known())))

        return commit
