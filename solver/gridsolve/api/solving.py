"""Makes tables, and checks them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gridsolve.api import catalogs, inventory, proving, runs
from gridsolve.api.inventory import Status
from gridsolve.api.runs import Solved
from gridsolve.api.selection import table_to_read, table_to_solve
from gridsolve.api.settings import Memory, Settings
from gridsolve.core.ids import Scope, options_of
from gridsolve.core.paths import expanded
from gridsolve.core.size import expand_sizes
from gridsolve.engine.conformance import Conformance, check_conformance
from gridsolve.engine.copying import copy_to_lmdb
from gridsolve.engine.location import TableLocation
from gridsolve.engine.progress import Report
from gridsolve.engine.verify import Verification, verify_table
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import GameName, open_game
from gridsolve.runtime.budget import Resources
from gridsolve.search.results import Proof
from gridsolve.storage.directory import DataDirectory, PathLike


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
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    progress: Report | None = None,
) -> Solved:
    """Solve every position, or go on with an interrupted solve, and export it. A finished table is kept.

    `out` is the catalog, by default `export` in the data directory. `force` skips the check of free disk.
    `repair` rebuilds whatever is damaged in the table. `encoding` asks for an older one, to reproduce its digest.
    """
    arguments = dict(locals())
    (solved,) = solve_all(sizes=[arguments.pop("size")], **arguments)
    return solved


def solve_all(
    game: GameName,
    sizes: Sequence[str | int],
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
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    progress: Report | None = None,
) -> Iterator[Solved]:
    """`solve` for several sizes or ranges, as the iterator is read. All are checked before the first begins."""
    settings = Settings(workers, memory, address, ray).overridden(
        export=export, out=out, positions=positions, seed=seed
    )
    directory, options, scope = DataDirectory(data, store), options_of(grundy, misere), Scope(start, depth)
    locations = [table_to_solve(directory, game, size, options, scope, encoding) for size in expand_sizes(sizes)]
    for location in locations:
        runs.check_solve(location, settings, force)
    return (runs.run_solve(location, settings, force, repair, progress) for location in locations)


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
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    progress: Report | None = None,
) -> Iterator[Solved | Proof]:
    """Run a TOML plan as the iterator is read. All of it is checked first, and arguments override its settings."""
    from gridsolve.api.plans import read_plan

    planned, steps = read_plan(expanded(config))
    planned_store = planned.pop("store", None)
    store = store or planned_store
    settings = Settings().overridden(**planned).overridden(workers=workers, memory=memory, address=address, ray=ray)
    settings, directory = (
        settings.overridden(export=export, out=out, positions=positions, seed=seed),
        DataDirectory(data, store),
    )
    locations = [step.table(directory) for step in steps if step.verb == "solve"]
    proofs = [(proving.provable(step.game, step.size), step.options) for step in steps if step.verb == "prove"]
    for location in locations:
        runs.check_solve(location, settings, force)
    runs.check_export(directory, settings)  # a plan may hold only proofs

    def results() -> Iterator[Solved | Proof]:
        for location in locations:
            yield runs.run_solve(location, settings, force, repair, progress)
        for game, options in proofs:
            question = {"position": "", "margin": False, "all_moves": False} | options
            yield proving.run_proof(directory, game, question, settings, progress)
            if settings.export:
                catalogs.export_proved(directory, game.id.name, game.id.size, settings)

    return results()


def resume(
    game: GameName | None = None,
    size: str | int | None = None,
    *,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool | None = None,
    out: PathLike | None = None,
    force: bool = False,
    progress: Report | None = None,
) -> list[Solved | Proof]:
    """Finish interrupted solves, exports and proofs, with their saved settings unless overridden.

    `ray=True` or `ray=False` moves a run off its cluster. Without a size, runs in progress are left alone.
    """
    return list(resume_all(**locals()))


def resume_all(
    game: GameName | None,
    size: str | int | None,
    data: PathLike | None,
    store: str | None,
    force: bool,
    progress: Report | None,
    **given: Any,
) -> Iterator[Solved | Proof]:
    """`resume` as the iterator is read. Damage to some runs is raised only once the others are finished."""
    directory, damage = DataDirectory(data, store), list[str]()
    Settings().overridden(**given)
    for stored in inventory.stored_in(directory, directory.tables, game, size):
        with _noting(damage):
            try:
                location = inventory.location_of(directory, stored, game)
            except (NotSolved, BadInput):
                continue
            # A shared store's driver may have died a moment ago, and a second one can do no harm.
            if size is not None or location.store.allows_two_writers or not location.store.is_busy:
                yield from runs.resume_table(location, given, force, progress)
    for folder, _ in inventory.stored_in(directory, directory.proofs, game, size):
        if size is not None or not directory.is_busy(folder):
            with _noting(damage):
                yield from proving.resume_proofs(directory, folder, given, progress)
    if damage:
        raise Damaged("\n".join(damage))
    left = inventory.statuses(directory, game, size)
    if stranded := next((one for one in left if one.state == "interrupted"), None):
        raise NotSolved(
            f"{stranded.game} {stranded.size} cannot be resumed: its game file has moved or changed. "
            "Solve the file as it was, or remove the run."
        )
    if game is not None and size is not None and not left:
        location = TableLocation(directory, open_game(game, size))
        verb = "prove" if location.encoding.past_limit else "solve"
        raise NotSolved(f"There is no run of {location.name} to resume. Start one with {location.command(verb)}.")


@contextmanager
def _noting(damage: list[str]) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        damage.append(str(error))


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
    location = table_to_read(DataDirectory(data, store), game, size, options_of(grundy, misere), Scope(start, depth))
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
    location = table_to_read(DataDirectory(data, store), game, size, options_of(grundy, misere), Scope(start, depth))
    copy_to_lmdb(location, progress)
    return inventory.table_status(DataDirectory(data), inventory.Stored(location.folder, location.id))


def check(game: GameName, size: str | int, *, grundy: bool = False, misere: bool = False, seed: int = 0) -> Conformance:
    """Run the conformance test on a small size of a game, or raise BadInput. It stores nothing."""
    return check_conformance(table_to_solve(DataDirectory(), game, size, options_of(grundy, misere)).game, seed)
