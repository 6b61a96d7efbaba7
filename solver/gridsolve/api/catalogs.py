"""Outcomes by size, exports and downloads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridsolve.api.inventory import locations_of, stored_in
from gridsolve.api.positions import picture_path
from gridsolve.api.selection import table_to_read
from gridsolve.api.settings import Memory, Settings
from gridsolve.core.ids import MISERE, options_of
from gridsolve.datasets.outcomes import Outcome, completeness, grid_order, outcome_of_proof, outcome_of_table
from gridsolve.engine.location import TableLocation
from gridsolve.engine.progress import Report
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.registry import GameName, game_name, open_game, table_name
from gridsolve.runtime.budget import Resources
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.storage.proofs import read_proofs

if TYPE_CHECKING:
    from gridsolve.datasets.manifest import Entry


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


def outcomes(game: GameName, *, data: PathLike | None = None, published: bool = True) -> list[Outcome]:
    """Who wins each size: from the tables and proofs here and, with `published`, those that ship with gridsolve."""
    return known_outcomes(DataDirectory(data), game, published)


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
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    progress: Report | None = None,
) -> list[Published]:
    """Add finished tables and proved outcomes to the catalog `out`: all, or those of a game or a grid.

    `datasets` chooses among `states`, `positions` and `pairs`. `outcomes` is always written.
    """
    settings = Settings(workers, memory).overridden(out=out, positions=positions, seed=seed)
    return [
        _published(entry) for entry in export_all(DataDirectory(data, store), game, size, settings, datasets, progress)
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
    name, grid = table_name(game), open_game(game, size).id.size
    entry = origin.manifest().find(name, grid)
    if entry is None or not (out or entry.files_of("states")):
        what = "only the outcome" if entry else "nothing"
        raise NotSolved(
            f"The catalog {origin.where} has {what} of {name} {grid}. `gridsolve download` lists its tables."
        )
    if out:
        save_files(origin, entry, Path(out).expanduser(), progress)
    else:
        load_table(
            origin,
            entry,
            TableLocation(directory, open_game(game, size, options_of(entry.grundy))),
            resources,
            progress,
        )
    return _published(entry, published=True)


def _published(entry: "Entry", **changes: Any) -> Published:
    outcome, datasets = (replace(entry.outcome, **changes), tuple(dict.fromkeys(file.dataset for file in entry.files)))
    return Published(
        outcome.game, outcome.size, datasets, sum(file.bytes for file in entry.files), entry.grundy, outcome
    )


def proved_outcomes(data: DataDirectory, game: GameName | None, size: str | int | None) -> Iterator[Outcome]:
    for folder, id in stored_in(data, data.proofs, game, size):
        if proved := read_proofs(data, folder).outcome:
            yield outcome_of_proof(id.game, id.size, proved)


def published_outcomes(source: str | Path | None) -> list[Outcome]:
    from gridsolve.datasets.sources import Source

    return [replace(entry.outcome, published=True) for entry in Source(source).manifest().tables]


def known_outcomes(data: DataDirectory, game: GameName, published: bool) -> list[Outcome]:
    """The fullest outcome of each size."""
    name, found = game_name(game), list(proved_outcomes(data, game, None))
    for location in locations_of(data, game, None):
        if location.is_sealed and location.id.scope.start is None and MISERE not in location.id.options:
            view = TableLocation(data, open_game(game, location.id.size, location.id.options), location.id.scope)
            found.append(outcome_of_table(view, view.open()))
    if published:
        from gridsolve.datasets.sources import shipped_catalog

        found += [outcome for outcome in published_outcomes(shipped_catalog()) if outcome.game == name]
    fullest = {outcome.size: outcome for outcome in sorted(found, key=completeness)}
    return sorted(fullest.values(), key=grid_order)


def export_proved(
    data: DataDirectory, game: GameName | None, size: str | int | None, settings: Settings
) -> list["Entry"]:
    from gridsolve.datasets.catalog import updating
    from gridsolve.datasets.export import export_outcome

    if not (proved := list(proved_outcomes(data, game, size))):
        return []
    with updating(settings.catalog(data)) as catalog:
        return [export_outcome(catalog, outcome) for outcome in proved]


def export_all(
    data: DataDirectory,
    game: GameName | None,
    size: str | int | None,
    settings: Settings,
    datasets: Sequence[str] | None,
    report: Report | None,
) -> list["Entry"]:
    from gridsolve.datasets.manifest import DATASETS

    if unknown := set(datasets or ()) - set(DATASETS):
        raise BadInput(f"{min(unknown)[:40]!r} is not a dataset. The datasets are {', '.join(DATASETS)}.")
    locations = [location for location in locations_of(data, game, size) if location.is_sealed]
    entries = [export_table_at(location, settings, datasets, report) for location in locations]
    entries += export_proved(data, game, size, settings)
    if not entries:
        if game is not None and size is not None:
            table_to_read(data, game, size).open()  # says how to solve it
        raise NotSolved(f"There is nothing to export in {data.path}. Solve something with `gridsolve solve GAME SIZE`.")
    return list({(entry.outcome.game, entry.outcome.size): entry for entry in entries}.values())


def export_table_at(
    location: TableLocation, settings: Settings, datasets: Sequence[str] | None, report: Report | None
) -> "Entry":
    from gridsolve.datasets.catalog import updating
    from gridsolve.datasets.export import export_table
    from gridsolve.datasets.manifest import DATASETS

    if location.game.id.name != location.id.game:  # a view is published as the table that it reads
        location = TableLocation(location.data, open_game(location.id.game, location.id.size, location.id.options))
    with updating(settings.catalog(location.data)) as catalog:
        sample = settings.positions, settings.seed
        return export_table(catalog, location, datasets or DATASETS, sample, settings.resources, report)
