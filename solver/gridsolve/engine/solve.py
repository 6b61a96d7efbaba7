"""Solves one table from wherever it stands: discovers its shards, solves them backward, and seals it."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridsolve.core.amounts import MB, format_bytes
from gridsolve.core.encoding import Estimate, SparseEncoding
from gridsolve.engine.frontiers import Backward, Forward
from gridsolve.engine.location import TableLocation, folder_bytes
from gridsolve.engine.progress import Meter, Report
from gridsolve.engine.scheduler import Context, Job, Recipe, Scheduler
from gridsolve.engine.shards import inputs_for, needs_of, solved_kinds, total_rows
from gridsolve.errors import Unavailable
from gridsolve.runtime.base import Done, Runtime
from gridsolve.runtime.budget import Demand, Resources, allot, least_bytes, started
from gridsolve.storage import lmdb_file
from gridsolve.storage.directory import DataDirectory, explaining_writes, require_writable
from gridsolve.storage.lmdb_file import Fields, Writer
from gridsolve.storage.table import (
    DISCOVERED,
    KEYS,
    PROGRESS,
    SETTINGS,
    SOLVED,
    SUMMARY,
    seal,
    shard_key,
    shard_records,
)
from gridsolve.version import __version__

NO_PROGRESS = {"phase": "discovering", "done": 0, "total": 0, "steps": 0, "seconds": 0.0}


def demand_of(estimate: Estimate, share: float = 1) -> Demand:
    """For a job that does this share of a solve's work."""
    useful = estimate.states * estimate.kept_bytes_per_state
    return Demand(share * estimate.cpu_seconds, estimate.task_bytes, useful)


def transfer_demand(estimate: Estimate) -> Demand:
    """For an export or a download, which holds one unpacked shard and Parquet's buffers on each thread."""
    return Demand(0, estimate.task_bytes / 2 + 100 * MB, 0)


def least_transfer_bytes(estimate: Estimate) -> int:
    return least_bytes(transfer_demand(estimate), on_ray=False, workers=1)


def check_room(location: TableLocation, resources: Resources, force: bool, catalog: Path | None) -> None:
    """Refuse, before anything is changed, a solve that cannot fit, with its export to `catalog` if there is one."""
    estimate = location.encoding.estimate()
    free = location.data.require_local_and_writable()
    needed = estimate.table_bytes - folder_bytes(location.folder)
    if catalog and require_writable(catalog).stat().st_dev == require_writable(location.data.path).stat().st_dev:
        needed += estimate.export_bytes
    if needed > free and not force:
        raise Unavailable(
            f"{location.name} needs about {format_bytes(needed)} of disk, and {location.data.path} has "
            f"{format_bytes(free)} free. Nothing was changed. Make room, or pass --force to try anyway."
        )
    allot(resources, demand_of(estimate), least_transfer_bytes(estimate) if catalog else 0)


@contextmanager
def runtime_for(data: DataDirectory, resources: Resources, demand: Demand) -> Iterator[Runtime]:
    try:
        with data.scratch() as scratch, started(resources, demand, scratch) as runtime:
            yield runtime
    except MemoryError:
        raise Unavailable("Memory ran out. All committed work is kept: go on with a lower --memory.") from None
    finally:
        if tasks := sys.modules.get("gridsolve.engine.tasks"):
            tasks.forget()


def solve_table(
    location: TableLocation,
    resources: Resources,
    settings: Fields,
    report: Report | None,
    before_sealing: Callable[[], None] | None = None,
) -> None:
    """The caller holds the table's lock."""
    with location.explaining_damage():
        if location.folder.exists():
            location.check_pages()
        with runtime_for(location.data, resources, demand_of(location.encoding.estimate())) as runtime:
            if not location.folder.exists():
                with location.data.building(location.folder, location.header) as writer:
                    writer.commit({SETTINGS: settings, PROGRESS: NO_PROGRESS})
            with lmdb_file.writing(location.folder, location.header) as writer:
                writer.commit({SETTINGS: settings})
                _Solve(location, writer, runtime, report).run()
        with explaining_writes(location.folder):
            if before_sealing:
                before_sealing()
            seal(location.folder)


def summary_of(solved: Mapping[int, Fields], seconds: float) -> Fields:
    return {
        "states": sum(shard["rows"] for shard in solved.values()),
        "digest": f"{sum(shard['digest'] for shard in solved.values()) % 2**64:016x}",
        "shards": len(solved),
        "seconds": seconds,
        "software": __version__,
    }


class _Solve:
    def __init__(self, location: TableLocation, writer: Writer, runtime: Runtime, report: Report | None) -> None:
        self.encoding, self.name, self.writer, self.report = location.encoding, location.name, writer, report
        self.context = Context(Recipe.of(location.game, location.encoding), writer.seed, runtime.worker_bytes)
        self.scheduler = Scheduler(runtime, writer.get, location.folder)
        with writer.snapshot() as snapshot:
            self.discovered, self.solved = (shard_records(snapshot, DISCOVERED), shard_records(snapshot, SOLVED))
            self.before = snapshot.fields(PROGRESS)
        self.started = time.monotonic()

    @property
    def seconds(self) -> float:
        return float(self.before["seconds"]) + time.monotonic() - self.started

    def run(self) -> None:
        if isinstance(self.encoding, SparseEncoding):
            self.discover(self.encoding)
        self.solve()
        self.writer.commit({SUMMARY: summary_of(self.solved, self.seconds)})

    def discover(self, encoding: SparseEncoding[Any]) -> None:
        frontier = Forward(encoding, needs_of(self.encoding, self.discovered))

        def job_for(shard: int) -> Job:
            parents = [shard_key(KEYS, parent) for parent in frontier.parents[shard]]
            return Job(shard, "discover", (self.context,), parents, [shard_key(KEYS, shard)])

        known = lambda: {*self.discovered, *frontier.pending}  # noqa: E731
        commit = self.committer("discovering", DISCOVERED, self.discovered, self.encoding.estimate().states, known)
        self.scheduler.run(frontier, job_for, commit)

    def solve(self) -> None:
        encoding, needs = self.encoding, needs_of(self.encoding, self.discovered)
        kinds, total = solved_kinds(encoding), total_rows(encoding, self.discovered)

        def job_for(shard: int) -> Job:
            outputs = [shard_key(kind, shard) for kind in kinds]
            return Job(shard, "solve", (self.context,), inputs_for(encoding, shard, needs[shard]), outputs)

        frontier = Backward(encoding, needs, needs.keys() - self.solved.keys())
        self.scheduler.run(frontier, job_for, self.committer("solving", SOLVED, self.solved, total, needs.keys))

    def committer(
        self, phase: str, kind: bytes, finished: dict[int, Fields], total: float, known: Callable[[], Any]
    ) -> Callable[[list[Done]], None]:
        meter = Meter(self.report, self.name, phase, total, sum(shard["rows"] for shard in finished.values()))

        def commit(batch: list[Done]) -> None:
            """A shard's blocks and its record go in one transaction, which is the only checkpoint."""
            records: dict[bytes, Any] = {}
            for job, fields, outputs, _ in batch:
                records |= dict(zip(job.outputs, outputs, strict=True)) | {shard_key(kind, job.shard): fields}
                finished[job.shard] = fields
            rows = sum(done.result["rows"] for done in batch)
            if batch:
                records[PROGRESS] = {
                    "phase": phase,
                    "done": meter.done + rows,
                    "total": meter.total,
                    "steps": len(self.discovered) + len(self.solved),
                    "seconds": self.seconds,
                }
                self.writer.commit(records)
            meter.advance(rows, lambda: (map(self.encoding.layer, finished), map(self.encoding.layer, known())))

        return commit
