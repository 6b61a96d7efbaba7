"""Solves one table from wherever it stands: discovers its shards, solves them backward, and seals it."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridsolve.core.amounts import MB, format_bytes
from gridsolve.engine.frontiers import Backward, Forward
from gridsolve.engine.location import TableLocation, folder_bytes
from gridsolve.engine.progress import Meter, Report
from gridsolve.engine.scheduler import Context, Job, Scheduler
from gridsolve.errors import Unavailable
from gridsolve.games.base import Estimate, Game
from gridsolve.runtime.base import Done, Runtime
from gridsolve.runtime.budget import Demand, Resources, allot, least_bytes, started
from gridsolve.storage import lmdb_file
from gridsolve.storage.directory import DataDirectory, explaining_writes, require_writable
from gridsolve.storage.lmdb_file import Fields, Writer
from gridsolve.storage.table import (
    CARRY,
    DISCOVERED,
    KEYS,
    PROGRESS,
    SETTINGS,
    SOLVED,
    SUMMARY,
    VALUES,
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


def check_room(place: TableLocation, resources: Resources, force: bool, catalog: Path | None) -> None:
    """Refuse, before anything is changed, a solve that cannot fit, with its export to `catalog` if there is one."""
    estimate = place.game.estimate()
    free = place.data.require_local_and_writable()
    needed = estimate.table_bytes - folder_bytes(place.folder)
    if catalog and require_writable(catalog).stat().st_dev == require_writable(place.data.path).stat().st_dev:
        needed += estimate.export_bytes
    if needed > free and not force:
        raise Unavailable(
            f"{place.name} needs about {format_bytes(needed)} of disk, and {place.data.path} has "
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
    place: TableLocation,
    resources: Resources,
    settings: Fields,
    report: Report | None,
    before_sealing: Callable[[], None] | None = None,
) -> None:
    """The caller holds the table's lock."""
    with place.explaining_damage():
        if place.folder.exists():
            place.check_pages()
        with runtime_for(place.data, resources, demand_of(place.game.estimate())) as runtime:
            if not place.folder.exists():
                with place.data.building(place.folder, place.header) as writer:
                    writer.commit({SETTINGS: settings, PROGRESS: NO_PROGRESS})
            with lmdb_file.writing(place.folder, place.header) as writer:
                writer.commit({SETTINGS: settings})
                _Solve(place, writer, runtime, report).run()
        with explaining_writes(place.folder):
            if before_sealing:
                before_sealing()
            seal(place.folder)


def summary_of(solved: Mapping[int, Fields], seconds: float) -> Fields:
    return {
        "states": sum(shard["rows"] for shard in solved.values()),
        "digest": f"{sum(shard['digest'] for shard in solved.values()) % 2**64:016x}",
        "shards": len(solved),
        "seconds": seconds,
        "software": __version__,
    }


def needs_of(game: Game[Any], discovered: Mapping[int, Fields]) -> dict[int, list[int]]:
    if game.layout.key_words:
        return {shard: fields["needs"] for shard, fields in discovered.items()}
    return {shard: game.needs(shard) for shard in game.first_shards()}


def inputs_for(game: Game[Any], shard: int, needs: Sequence[int]) -> list[bytes]:
    """The records that solving a shard reads."""
    if game.layout.key_words:
        return [shard_key(KEYS, shard), *(shard_key(kind, need) for need in needs for kind in (KEYS, VALUES))]
    return [shard_key(CARRY, need) for need in needs]


class _Solve:
    def __init__(self, place: TableLocation, writer: Writer, runtime: Runtime, report: Report | None) -> None:
        self.game, self.name, self.writer, self.report = place.game, place.name, writer, report
        self.context = Context(place.game.table_spec, writer.seed, runtime.worker_bytes)
        self.scheduler = Scheduler(runtime, writer.get, place.folder)
        with writer.snapshot() as snapshot:
            self.discovered, self.solved = (shard_records(snapshot, DISCOVERED), shard_records(snapshot, SOLVED))
            self.before = snapshot.fields(PROGRESS)
        self.started = time.monotonic()

    @property
    def seconds(self) -> float:
        return float(self.before["seconds"]) + time.monotonic() - self.started

    def run(self) -> None:
        if self.game.layout.key_words:
            self.discover()
        self.solve()
        self.writer.commit({SUMMARY: summary_of(self.solved, self.seconds)})

    def discover(self) -> None:
        frontier = Forward(self.game, needs_of(self.game, self.discovered))

        def job_for(shard: int) -> Job:
            parents = [shard_key(KEYS, parent) for parent in frontier.parents[shard]]
            return Job(shard, "discover", (self.context,), parents, [shard_key(KEYS, shard)])

        known = lambda: {*self.discovered, *frontier.pending}  # noqa: E731
        commit = self.committer("discovering", DISCOVERED, self.discovered, self.game.estimate().states, known)
        self.scheduler.run(frontier, job_for, commit)

    def solve(self) -> None:
        game, needs = self.game, needs_of(self.game, self.discovered)
        kinds = [VALUES] if game.layout.key_words else [VALUES, CARRY]
        total = sum(self.discovered[shard]["rows"] if self.discovered else game.rows(shard) for shard in needs)

        def job_for(shard: int) -> Job:
            outputs = [shard_key(kind, shard) for kind in kinds]
            return Job(shard, "solve", (self.context,), inputs_for(game, shard, needs[shard]), outputs)

        frontier = Backward(game, needs, needs.keys() - self.solved.keys())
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
            meter.advance(rows, lambda: (map(self.game.layer, finished), map(self.game.layer, known())))

        return commit
