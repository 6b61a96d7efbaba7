"""Makes tables, and checks them."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import cast

from gridsolve.core.ids import Scope, options_of
from gridsolve.core.paths import expanded
from gridsolve.core.size import expand_sizes
from gridsolve.errors import BadInput
from gridsolve.games.registry import GameName, game_name, is_file
from gridsolve.inventory import listing as inventory
from gridsolve.inventory.listing import Status
from gridsolve.inventory.selection import table_to_read, table_to_solve
from gridsolve.jobs.agendas import Job
from gridsolve.jobs.running import run_job
from gridsolve.jobs.runs import Solved
from gridsolve.jobs.settings import Memory, Settings
from gridsolve.jobs.steps import Step
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.tables.conformance import Conformance, check_conformance
from gridsolve.tables.copying import copy_to_lmdb
from gridsolve.tables.verify import Verification, verify_table

_log = logging.getLogger(__name__)


def solve(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    encoding: int | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool = True,
    out: PathLike | None = None,
    license: str | None = None,
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    progress: Report | None = None,
) -> Solved:
    """Solve every position, or go on with an interrupted solve, and export it. A finished table is kept.

    `out` is the catalog, by default `export` in the data directory, and `license` is the licence
    that the catalog states. `force` skips the check of free disk.
    `repair` rebuilds whatever is damaged in the table. `encoding` asks for an older one, to reproduce its digest.
    """
    arguments = dict(locals())
    if len(expand_sizes(size)) > 1:
        raise BadInput(f"{size} is a range, and `solve` takes one size. `solve_all` takes ranges.")
    (solved,) = solve_all(sizes=[arguments.pop("size")], **arguments)
    return solved


def solve_all(
    game: GameName,
    sizes: str | int | Sequence[str | int],
    *,
    grundy: bool = False,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    encoding: int | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool = True,
    out: PathLike | None = None,
    license: str | None = None,
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    progress: Report | None = None,
) -> Iterator[Solved]:
    """`solve` for several sizes or ranges, as the iterator is read. All are checked before the first begins."""
    settings = Settings(workers, memory, address, ray).overridden(
        export=export, out=out, license=license, positions=positions, seed=seed
    )
    table = {
        "grundy": bool(grundy),
        "misere": bool(misere),
        "start": start,
        "depth": depth,
        "encoding": encoding,
    }
    name = os.fspath(game) if is_file(game) else game_name(game)
    steps = [Step("solve", name, size, table) for size in expand_sizes(sizes)]
    job = Job(steps, settings, bool(force), bool(repair))
    return cast(Iterator[Solved], run_job(job, DataDirectory(data, store), progress))


def run_plan(
    config: PathLike,
    *,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool | None = None,
    out: PathLike | None = None,
    license: str | None = None,
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    margin: bool = False,
    all_moves: bool = False,
    progress: Report | None = None,
) -> Iterator[Solved | Proof]:
    """Run a TOML plan as the iterator is read. All of it is checked first, and arguments override its settings.

    `margin` and `all_moves` are asked of each of its proofs.
    """
    from gridsolve.jobs.plans import read_plan

    planned, steps = read_plan(expanded(config))
    planned_store = planned.pop("store", None)
    settings = Settings().overridden(**planned)
    settings = settings.overridden(workers=workers, memory=memory, address=address, ray=ray)
    settings = settings.overridden(
        export=export, out=out, license=license, positions=positions, seed=seed
    )
    asked = {
        name: True for name, wanted in (("margin", margin), ("all_moves", all_moves)) if wanted
    }
    steps = [
        replace(step, options=step.options | asked) if step.verb == "prove" else step
        for step in steps
    ]

    verbs = {step.verb for step in steps}
    if "prove" not in verbs:
        _warn_of_unused(asked, "has no [[prove]] entry")
    if "solve" not in verbs:
        for_tables = {
            "store": store,
            "positions": positions,
            "seed": seed,
            "force": force,
            "repair": repair,
        }
        _warn_of_unused(for_tables, "has no [[solve]] entry")
    elif not settings.export:
        _warn_of_unused({"positions": positions, "seed": seed}, "is not exported")
    if not settings.export:
        _warn_of_unused({"out": out, "license": license}, "is not exported")
    return run_job(
        Job(steps, settings, force, repair), DataDirectory(data, store or planned_store), progress
    )


def _warn_of_unused(given: Mapping[str, object], lacking: str) -> None:
    for name, value in given.items():
        if value is not None and value is not False:
            _log.warning("--%s has no effect, since the plan %s.", name.replace("_", "-"), lacking)


def verify(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Verification:
    """Check a table, or raise Damaged. With `sample`, only that many shards are held against their children."""
    location = table_to_read(
        DataDirectory(data, store), game, size, options_of(grundy, misere), Scope(start, depth)
    )
    return verify_table(location, Resources(workers, memory, address, ray), sample, seed, progress)


def copy(
    game: GameName,
    size: str | int,
    *,
    store: str,
    grundy: bool = False,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    data: PathLike | None = None,
    progress: Report | None = None,
) -> Status:
    """Copy a finished table from a shared store into the data directory, as LMDB, checking every checksum."""
    location = table_to_read(
        DataDirectory(data, store), game, size, options_of(grundy, misere), Scope(start, depth)
    )
    copy_to_lmdb(location, progress)
    return inventory.table_status(
        DataDirectory(data), inventory.Stored(location.folder, location.id)
    )


def check(
    game: GameName, size: str | int, *, grundy: bool = False, misere: bool = False, seed: int = 0
) -> Conformance:
    """Run the conformance test on a small size of a game, or raise BadInput. It stores nothing."""
    return check_conformance(
        table_to_solve(DataDirectory(), game, size, options_of(grundy, misere)).game, seed
    )
