"""The public Python API. Every command is a thin call into it, and nothing here prints.

Common arguments:

- `game` is a name such as `"articulated"`, or the path of a `.py` file. `size` is `"4x5"`, or 4 for 4x4.
- `data` is the data directory: by default `GRIDSOLVE_DATA`, or else the user's.
- `workers`, `memory` (`"4GB"`, or bytes), `address` and `ray` say where a job runs. None fits the machine.
- `progress` is called with a `Progress` a few times a second.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridsolve import inventory, runs
from gridsolve.datasets.outcomes import Outcome
from gridsolve.engine.answers import Answer, Move, to_json
from gridsolve.engine.conformance import Conformance, check_conformance
from gridsolve.engine.location import Status, TableLocation
from gridsolve.engine.plan import Plan, plan_table
from gridsolve.engine.progress import Progress, Report
from gridsolve.engine.verify import Verification, verify_table
from gridsolve.errors import NotSolved
from gridsolve.games.base import Values
from gridsolve.games.general.rules import Rules
from gridsolve.games.registry import GameName, game_name, open_game
from gridsolve.queries import Table, picture_path
from gridsolve.runs import Settings, Solved
from gridsolve.runtime.budget import Resources
from gridsolve.search.kept import Proof, ProvedMove, prove_wythoff
from gridsolve.storage.directory import DataDirectory, PathLike

if TYPE_CHECKING:
    from gridsolve.datasets.manifest import Entry

__all__ = [
    "Answer",
    "Conformance",
    "Move",
    "Outcome",
    "Plan",
    "Progress",
    "Proof",
    "ProvedMove",
    "Published",
    "Rules",
    "Solved",
    "Status",
    "Table",
    "Values",
    "Verification",
    "check",
    "download",
    "export",
    "open_table",
    "outcomes",
    "plan",
    "plot_outcomes",
    "prove",
    "prove_piles",
    "published",
    "query",
    "remove",
    "resume",
    "run_plan",
    "solve",
    "solve_all",
    "status",
    "to_json",
    "verify",
]

Memory = str | int | None


@dataclass(frozen=True)
class Published:
    """One grid in a catalog."""

    game: str
    size: str
    datasets: tuple[str, ...]
    """With `states` among them, the table can be downloaded and queried."""
    bytes: int
    grundy: bool
    outcome: Outcome


def solve(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    data: PathLike | None = None,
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
    `repair` rebuilds whatever is damaged in the table.
    """
    (solved,) = solve_all(
        game,
        [size],
        grundy=grundy,
        data=data,
        workers=workers,
        memory=memory,
        address=address,
        ray=ray,
        export=export,
        out=out,
        positions=positions,
        seed=seed,
        force=force,
        repair=repair,
        progress=progress,
    )
    return solved


def solve_all(
    game: GameName,
    sizes: Sequence[str | int],
    *,
    grundy: bool = False,
    data: PathLike | None = None,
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
    """`solve` for several sizes, as the iterator is read. All are checked before the first begins."""
    settings = Settings(workers, memory, address, ray).but(export=export, out=out, positions=positions, seed=seed)
    places = [TableLocation(DataDirectory(data), open_game(game, size, grundy)) for size in sizes]
    for place in places:
        runs.check_solve(place, settings, force)
    return (runs.run_solve(place, settings, force, repair, progress) for place in places)


def run_plan(
    config: PathLike,
    *,
    data: PathLike | None = None,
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
    from gridsolve.plans import read_plan

    planned, steps = read_plan(Path(config).expanduser())
    settings = Settings().but(**planned).but(workers=workers, memory=memory, address=address, ray=ray)
    settings, directory = (settings.but(export=export, out=out, positions=positions, seed=seed), DataDirectory(data))
    places = [
        TableLocation(directory, open_game(step.game, step.size, **step.options))
        for step in steps
        if step.verb == "solve"
    ]
    proofs = [(runs.searchable(step.game, step.size), step.options) for step in steps if step.verb == "prove"]
    for place in places:
        runs.check_solve(place, settings, force)
    runs.check_export(directory, settings)  # a plan may hold only proofs

    def results() -> Iterator[Solved | Proof]:
        for place in places:
            yield runs.run_solve(place, settings, force, repair, progress)
        for game, options in proofs:
            question = {"position": "", "margin": False, "all_moves": False} | options
            yield runs.run_proof(directory, game, question, settings, progress)
            if settings.export:
                inventory.export_proved(directory, game.spec.name, game.spec.size, settings)

    return results()


def resume(
    game: GameName | None = None,
    size: str | int | None = None,
    *,
    data: PathLike | None = None,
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
    directory = DataDirectory(data)
    given = {"workers": workers, "memory": memory, "address": address, "ray": ray, "export": export, "out": out}
    Settings().but(**given)
    results: list[Solved | Proof] = []
    for place in inventory.places_of(directory, game, size):
        if size is not None or not directory.is_busy(place.folder):
            results += runs.resume_table(place, given, force, progress)
    for folder in inventory.folders_of(directory, directory.proofs, game, size):
        if size is not None or not directory.is_busy(folder):
            results += runs.resume_proofs(directory, folder, given, progress)
    left = inventory.statuses(directory, game, size)
    if stranded := next((one for one in left if one.state == "interrupted"), None):
        raise NotSolved(
            f"{stranded.game} {stranded.size} cannot be resumed: its game file has moved or changed. "
            "Solve the file as it was, or remove the run."
        )
    if game is not None and size is not None and not left:
        place = TableLocation(directory, open_game(game, size, beyond_limits=True))
        verb = "solve" if place.game.has_table else "prove"
        raise NotSolved(f"There is no run of {place.name} to resume. Start one with {place.command(verb)}.")
    return results


def plan(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    nodes: int = 1,
    cores: int | None = None,
    memory: Memory = None,
) -> Plan:
    """Estimate a solve on this machine, or on `nodes` machines with `cores` each. Solves nothing."""
    return plan_table(open_game(game, size, grundy, beyond_limits=True), nodes, cores, memory)


def status(
    game: GameName | None = None, size: str | int | None = None, *, data: PathLike | None = None
) -> list[Status]:
    """The tables and proofs in the data directory: all, or those of a game or a grid."""
    return inventory.statuses(DataDirectory(data), game, size)


def remove(game: GameName, size: str | int, *, proofs_only: bool = False, data: PathLike | None = None) -> list[Status]:
    """Delete a grid's tables, runs and proofs, and return what they were. Exports stay."""
    directory = DataDirectory(data)
    found = [one for one in inventory.statuses(directory, game, size) if one.kind == "proof" or not proofs_only]
    if not found:
        raise NotSolved(f"There is nothing of {game_name(game)} {size} in {directory.path}.")
    for shelf in (directory.proofs,) if proofs_only else (directory.tables, directory.proofs):
        for folder in inventory.folders_of(directory, shelf, game, size):
            directory.delete(folder)
    return found


def open_table(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    data: PathLike | None = None,
    solve_tiny: bool = True,
    progress: Report | None = None,
) -> Table:
    """Open a finished table. One of up to 200,000 states is solved on demand, unless `solve_tiny` is False."""
    return Table(inventory.best_place(DataDirectory(data), game, size, grundy), solve_tiny, progress)


def query(
    game: GameName,
    size: str | int,
    position: str = "",
    *,
    first: str | None = None,
    grundy: bool = False,
    data: PathLike | None = None,
) -> Answer:
    """The verdict on one position, every move's value, and the best line.

    >>> answer = query("articulated", "4x4")
    >>> answer.winner, answer.margin, answer.moves[0].move
    ('flats', 1, 'b2-c2')
    """
    place = inventory.best_place(DataDirectory(data), game, size, grundy)
    place.game.parse(position, first)
    return Table(place, True, None).query(position, first=first)


def verify(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    sample: int | None = None,
    seed: int = 0,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Verification:
    """Check a table, or raise Damaged. With `sample`, only that many shards are held against their children."""
    place = inventory.best_place(DataDirectory(data), game, size, grundy)
    return verify_table(place, Resources(workers, memory, address, ray), sample, seed, progress)


def check(game: GameName, size: str | int, *, grundy: bool = False, seed: int = 0) -> Conformance:
    """Run the conformance test on a small size of a game, or raise BadInput. It stores nothing."""
    return check_conformance(open_game(game, size, grundy), seed)


def prove(
    game: GameName,
    size: str | int,
    position: str = "",
    *,
    margin: bool = False,
    all_moves: bool = False,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Proof:
    """Answer for one position of Flats and Steeps by search, on up to 64 dots. The proof is kept."""
    question = {"position": position, "margin": margin, "all_moves": all_moves}
    settings = Settings(workers, memory, address, ray)
    return runs.run_proof(DataDirectory(data), runs.searchable(game, size), question, settings, progress)


def prove_piles(piles: str | tuple[int, int]) -> Proof:
    """The verdict and every winning move in Wythoff's Nim, by the golden ratio, for up to 4,000 digits."""
    return prove_wythoff(piles)


def outcomes(game: GameName, *, data: PathLike | None = None, published: bool = True) -> list[Outcome]:
    """Who wins each size: from the tables and proofs here and, with `published`, those that ship with gridsolve."""
    return inventory.known_outcomes(DataDirectory(data), game, published)


def plot_outcomes(
    games: Sequence[GameName], file: PathLike, *, data: PathLike | None = None, published: bool = True
) -> None:
    """Draw the winners by grid size of some games, side by side, as PNG or SVG."""
    path = picture_path(file)
    charts = {game_name(game).title(): outcomes(game, data=data, published=published) for game in games}
    if not charts or not all(charts.values()):
        raise NotSolved("No size of this game is solved yet, so there is nothing to draw.")
    from gridsolve.datasets import pictures

    pictures.save(pictures.winners(charts), path)


def export(
    game: GameName | None = None,
    size: str | int | None = None,
    *,
    out: PathLike | None = None,
    datasets: Sequence[str] | None = None,
    positions: int | None = None,
    seed: int | None = None,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    progress: Report | None = None,
) -> list[Published]:
    """Add finished tables and proved outcomes to the catalog `out`: all, or those of a game or a grid.

    `datasets` chooses among `states`, `positions` and `pairs`. `outcomes` is always written.
    """
    settings = Settings(workers, memory).but(out=out, positions=positions, seed=seed)
    return [
        _published(entry)
        for entry in inventory.export_all(DataDirectory(data), game, size, settings, datasets, progress)
    ]


def published(source: PathLike | None = None) -> list[Published]:
    """What a catalog holds. `source` is a folder or an http(s) address: by default `GRIDSOLVE_SOURCE`, or
    else the catalog that ships with gridsolve."""
    from gridsolve.datasets.sources import Source

    return [_published(entry, published=True) for entry in Source(source).manifest().tables]


def download(
    game: GameName,
    size: str | int,
    *,
    source: PathLike | None = None,
    out: PathLike | None = None,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    progress: Report | None = None,
) -> Published:
    """Fetch a published table, check it, and load it for queries. With `out`, just save its Parquet files there."""
    from gridsolve.datasets.download import load_table, save_files
    from gridsolve.datasets.sources import Source

    origin, resources, directory = Source(source), Resources(workers, memory), DataDirectory(data)
    name, grid, *_ = open_game(game, size, beyond_limits=True).table_spec
    entry = origin.manifest().find(name, grid)
    if entry is None or not (out or entry.files_of("states")):
        what = "only the outcome" if entry else "nothing"
        raise NotSolved(
            f"The catalog {origin.where} has {what} of {name} {grid}. `gridsolve download` lists its tables."
        )
    if out:
        save_files(origin, entry, Path(out).expanduser(), progress)
    else:
        load_table(origin, entry, TableLocation(directory, open_game(game, size, entry.grundy)), resources, progress)
    return _published(entry, published=True)


def _published(entry: "Entry", **changes: Any) -> Published:
    outcome, datasets = (replace(entry.outcome, **changes), tuple(dict.fromkeys(file.dataset for file in entry.files)))
    return Published(
        outcome.game, outcome.size, datasets, sum(file.bytes for file in entry.files), entry.grundy, outcome
    )
