"""Checks a finished table: its checksums, each value against its children, and its endgames."""

import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from gridsolve.core.encoding import DenseEncoding
from gridsolve.core.parameters import Parameter
from gridsolve.errors import BadInput, BadRecord
from gridsolve.runtime.base import Done
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Meter, Report
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import (
    CARRY,
    DISCOVERED,
    KEYS,
    SOLVED,
    VALUES,
    Table,
    blocks_of,
    shard_key,
    shard_records,
)
from gridsolve.tables.frontiers import Backward
from gridsolve.tables.literal import check_games
from gridsolve.tables.location import TableLocation
from gridsolve.tables.room import demand_of, runtime_for
from gridsolve.tables.shards import each_shard, inputs_for, needs_of
from gridsolve.tables.solve import summary_of
from gridsolve.tables.steps import Context, Recipe, run_step

_GAMES, _BRUTE_FORCE_MOVES = 20, 2000


@dataclass(frozen=True)
class Verification:
    """A table that passed. One that fails raises `Damaged`."""

    game: str
    size: str
    ok: bool
    states: int
    states_checked: int
    """The states that were held against their children, or against a dense table's formula."""
    positions_checked: int
    """The positions that were held against brute force by the literal rules."""
    digest: str
    seconds: float
    params: dict[str, Parameter] | None = field(default=None, hash=False)


def verify_table(
    location: TableLocation,
    resources: Resources,
    sample: int | None,
    seed: int,
    report: Report | None,
) -> Verification:
    """Check a table, or raise Damaged.

    With `sample`, only that many random shards are solved again. Every checksum is read all the
    same.
    """
    if sample is not None and sample < 1:
        raise BadInput(f"--sample is a number of shards, at least 1, not {sample}.")
    started, encoding, table = time.monotonic(), location.encoding, location.open()
    with location.explaining_damage():
        with table.snapshot() as snapshot:
            discovered = shard_records(snapshot, DISCOVERED)
            solved = shard_records(snapshot, SOLVED)
        needs = needs_of(encoding, discovered)
        summary = summary_of(solved, 0)
        wanted = {*encoding.first_shards(), *(need for some in needs.values() for need in some)}
        if (
            not wanted == needs.keys() == solved.keys()
            or summary["digest"] != table.summary["digest"]
        ):
            raise BadRecord("its shards do not add up to its digest")
        _check_checksums(table, solved, Meter(report, location.name, "reading", summary["states"]))
        chosen = Random(seed).sample(sorted(solved), min(sample or len(solved), len(solved)))
        checked = sum(solved[shard]["rows"] for shard in chosen)
        _check_shards(location, table, resources, solved, chosen, needs, report)
        _, positions = check_games(encoding, table.read, seed, _GAMES, _BRUTE_FORCE_MOVES)
    seconds = round(time.monotonic() - started, 3)
    return Verification(
        location.game.id.name,
        location.game.id.size,
        True,
        summary["states"],
        checked,
        positions,
        summary["digest"],
        seconds,
        location.game.id.options.shown_params,
    )


def _check_checksums(table: Table, solved: dict[int, Fields], meter: Meter) -> None:
    def check(shard: int) -> None:
        with table.snapshot(readahead=True) as snapshot:
            for kind in (KEYS, VALUES, CARRY):
                if kind == VALUES or snapshot.has(shard_key(kind, shard)):
                    blocks_of(snapshot, kind, shard).check()

    for shard, _ in each_shard(check, solved):
        meter.advance(solved[shard]["rows"])


def _check_shards(
    location: TableLocation,
    table: Table,
    resources: Resources,
    solved: dict[int, Fields],
    chosen: list[int],
    needs: dict[int, list[int]],
    report: Report | None,
) -> None:
    """Solve the chosen shards again on the workers, and compare them with what is stored."""
    encoding, dense = location.encoding, isinstance(location.encoding, DenseEncoding)
    # A dense shard is checked with carries made afresh, so that needs all the shards before it.
    again = not dense or len(chosen) == len(needs)
    carries: dict[bytes, bytes] = {}
    users = Counter(need for some in needs.values() for need in some)
    # Shards with cycles would wait for each other for ever.
    frontier = Backward(encoding.rank, needs if again and not encoding.has_cycles else {}, chosen)

    def take() -> Job | None:
        if (shard := frontier.take()) is None:
            return None
        inputs = [
            shard_key(VALUES, shard),
            *(inputs_for(encoding, shard, needs[shard]) if again else []),
        ]
        memory = encoding.task_bytes(
            shard, solved[shard]["rows"], sum(solved[need]["rows"] for need in needs[shard])
        )
        arguments = context, "recheck" if again else "check", shard, inputs
        outputs = [shard_key(CARRY, shard)] if dense and again else []
        return Job(shard, run_step, arguments, memory, [] if context.access else inputs, outputs)

    def compare(batch: list[Done]) -> None:
        for job, fields, outputs, _ in batch:
            if fields != solved[job.tag]:
                raise BadRecord(f"shard {job.tag} does not match its digest")
            carries.update(zip(job.outputs, map(bytes, outputs), strict=True))
            frontier.finish(job.tag)
            for need in needs[job.tag]:
                users[need] -= 1
                if not users[need]:
                    carries.pop(shard_key(CARRY, need), None)
        meter.advance(sum(done.result["rows"] for done in batch))

    rows = sum(solved[shard]["rows"] for shard in chosen)
    demand = demand_of(encoding.estimate(), rows / max(table.summary["states"], 1) / 2)
    with runtime_for(location.data, resources, demand) as runtime:
        meter = Meter(report, location.name, "checking", rows, nodes=runtime.nodes)
        access = location.store.worker_access(table.header)
        sees_inputs = (runtime.is_local or access.is_shared) and not dense
        context = Context(
            Recipe.of(location.game, encoding), table.seed, access if sees_inputs else None
        )
        Scheduler(
            runtime, None if sees_inputs else lambda key: carries.get(key) or table.get(key)
        ).run(take, compare)
    if meter.done != rows:  # The scheduler stops as soon as no shard is ready.
        raise BadRecord("some of its shards wait for each other, and so cannot be checked")
