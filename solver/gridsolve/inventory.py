"""What a data directory holds, and what is known of each grid."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gridsolve.datasets.outcomes import Outcome, completeness, grid_order, outcome_of_proof, outcome_of_table
from gridsolve.engine.location import Status, TableLocation, folder_bytes, place_of, status_of
from gridsolve.engine.progress import Report
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import WYTHOFF, GameName, game_name, is_file, open_game, table_name
from gridsolve.runs import EXPORT_PENDING, Settings, export_place
from gridsolve.search.kept import read_kept
from gridsolve.storage.directory import DataDirectory

if TYPE_CHECKING:
    from gridsolve.datasets.manifest import Entry


def best_place(data: DataDirectory, game: GameName, size: str | int, grundy: bool = False) -> TableLocation:
    """A finished table with Grundy values also serves those who do not ask for them."""
    place = TableLocation(data, open_game(game, size, grundy, beyond_limits=True))
    if place.game.spec.name in WYTHOFF and not grundy:
        with suppress(BadInput):
            richer = TableLocation(data, open_game(game, size, True))
            if richer.is_sealed or (richer.folder.exists() and not place.folder.exists()):
                return richer
    return place


def folders_of(data: DataDirectory, shelf: Path, game: GameName | None, size: str | int | None) -> list[Path]:
    """The stores of one grid, with any options and of any version of a game file. Or of one game, or all."""
    wanted = []
    if game is not None and size is not None:
        wanted = list(open_game(game, size, beyond_limits=True).table_spec[:2])
    elif game is not None:
        wanted = [table_name(game)]
    chosen = [folder for folder in data.stores(shelf) if folder.name.split("-")[: len(wanted)] == wanted]
    return sorted(
        chosen,
        key=lambda folder: [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", folder.name)],
    )


def places_of(data: DataDirectory, game: GameName | None, size: str | int | None) -> Iterator[TableLocation]:
    """The stored tables whose games can be built. A user's game needs the file that was solved."""
    for folder in folders_of(data, data.tables, game, size):
        if game is not None and is_file(game):
            if (place := TableLocation(data, open_game(game, folder.name.split("-")[1]))).folder == folder:
                yield place
        else:
            with suppress(NotSolved, BadInput):
                yield place_of(data, folder)


def statuses(data: DataDirectory, game: GameName | None = None, size: str | int | None = None) -> list[Status]:
    found = []
    for folder in folders_of(data, data.tables, game, size):
        found.append(status := status_of(data, folder))
        if status.state == "finished" and (folder / EXPORT_PENDING).exists():
            found[-1] = replace(status, detail="its export is not finished")
    for folder in folders_of(data, data.proofs, game, size):
        name, _, grid = folder.name.partition("-")
        status = Status(name, grid, "proof", "finished", folder_bytes(folder))
        try:
            settings, progress, outcome = read_kept(data, folder)
        except Damaged as error:
            found.append(replace(status, state="damaged", detail=str(error).partition("\n")[0]))
            continue
        status = replace(status, shards=progress["steps"], nodes=progress["nodes"])
        if settings["questions"]:
            state = "running" if data.is_busy(folder) else "interrupted"
            status = replace(status, state=state, phase="proving", fraction=round(progress["fraction"], 4))
        found.append(replace(status, detail=f"{outcome['winner'].title()} wins, by search" if outcome else None))
    return found


def proved_outcomes(data: DataDirectory, game: GameName | None, size: str | int | None) -> Iterator[Outcome]:
    for folder in folders_of(data, data.proofs, game, size):
        if proved := read_kept(data, folder).outcome:
            name, _, grid = folder.name.partition("-")
            yield outcome_of_proof(name, grid, proved)


def published_outcomes(source: str | Path | None) -> list[Outcome]:
    from gridsolve.datasets.sources import Source

    return [replace(entry.outcome, published=True) for entry in Source(source).manifest().tables]


def known_outcomes(data: DataDirectory, game: GameName, published: bool) -> list[Outcome]:
    """The fullest outcome of each size."""
    name, found = game_name(game), list(proved_outcomes(data, game, None))
    for place in places_of(data, game, None):
        if place.is_sealed:
            view = (
                TableLocation(data, open_game(name, place.game.spec.size, place.game.spec.grundy))
                if name == "lady"
                else place
            )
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
    places = [place for place in places_of(data, game, size) if place.is_sealed]
    entries = [export_place(place, settings, datasets, report) for place in places]
    entries += export_proved(data, game, size, settings)
    if not entries:
        if game is not None and size is not None:
            best_place(data, game, size).open()  # says how to solve it
        raise NotSolved(f"There is nothing to export in {data.path}. Solve something with `gridsolve solve GAME SIZE`.")
    return list({(entry.outcome.game, entry.outcome.size): entry for entry in entries}.values())
