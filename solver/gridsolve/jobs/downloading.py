"""Finds a table in a published catalog, and loads it for queries or saves its files."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from gridsolve.core.ids import SolutionId, Target
from gridsolve.core.text import command_line
from gridsolve.datasets.download import (
    fetch_all,
    load_and_adopt,
    load_table,
    location_for,
    save_files,
)
from gridsolve.datasets.manifest import Entry, Manifest, key_of
from gridsolve.datasets.sources import Source
from gridsolve.datasets.training import TrainingData, training_data
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import open_game
from gridsolve.inventory.selection import checked_scope, game_of
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Report
from gridsolve.storage.place import Place


def download_files(source: Source, target: Target, out: Path, report: Report | None) -> Entry:
    """Save a grid's Parquet files in a folder, which becomes a catalog too."""
    key, _ = _keys_of(target)
    manifest = source.manifest()
    entry = manifest.find(key)
    if entry is None:
        raise _lacking(manifest, key, source.where)
    return save_files(source, entry, out, manifest.chosen_license, report)


def download_training_data(source: Source, target: Target, report: Report | None) -> TrainingData:
    """Fetch and check a grid's positions, and return them as arrays. No file is kept."""
    key, _ = _keys_of(target)
    entry = source.manifest().find(key)
    if entry is None or not entry.files_of("positions"):
        raise NotSolved(
            f"The catalog {source.where} has no positions of {key}. "
            "`export` writes them, from a table or by search."
        )
    with TemporaryDirectory() as folder:
        files = fetch_all(source, entry, entry.files_of("positions"), Path(folder), report)
        return training_data(game_of(target), files)


def download_table(
    source: Source, target: Target, place: Place, resources: Resources, report: Report | None
) -> Entry:
    """Load a table into the data directory. Its entry is returned with the table's own outcome."""
    key, outdated_keys = _keys_of(target)
    manifest = source.manifest()
    entry = next(filter(None, map(manifest.find, [key, *outdated_keys])), None)
    if entry is None or not entry.files_of("states"):
        raise _lacking(manifest, key, source.where)
    try:
        # A view loads the table that it reads.
        game = open_game(target.game if key.source else key.game, key.size, entry.options)
    except BadInput as error:
        raise Damaged(
            f"The manifest of {source.where} gives {key} Grundy values, but {error}"
        ) from None
    location = location_for(source, entry, place, game)
    load = load_table if entry.source == key.source else load_and_adopt
    outcome = load(source, entry, location, resources, report)
    return entry.model_copy(update={"outcome": outcome})


def _keys_of(target: Target) -> tuple[SolutionId, list[SolutionId]]:
    """Return a table's key in a catalog, and those that earlier versions of gridsolve gave it."""
    game = game_of(target)
    name, size, options, file = game.id
    scope = checked_scope(game, target.scope)
    key = key_of(SolutionId(game.table_name(name), size, options, scope))
    if not file:
        return key, []
    outdated = [replace(key, source=digest) for digest in sorted(file.outdated_digests)]
    return replace(key, source=file.digest), outdated


def _lacking(manifest: Manifest, key: SolutionId, where: str) -> NotSolved | Damaged:
    """Return the error for a table that a catalog lacks, with what it has of that grid."""
    of_this_grid = [
        entry
        for entry in manifest.tables
        if (entry.key.game, entry.key.size) == (key.game, key.size)
    ]
    of_this_version = [entry for entry in of_this_grid if entry.source == key.source]
    if key.source and of_this_grid and not of_this_version:
        return Damaged(
            f"{key} at {where} was solved from another version of the game file. Use that one."
        )

    entry = manifest.find(key)
    if entry is None:
        what = "nothing"
    elif entry.datasets == {"outcomes"}:
        what = "only the outcome"
    else:
        what = "no table"
    if others := [str(entry.key) for entry in of_this_version if entry.files_of("states")]:
        advice = f"It has {', '.join(others)}: add --set, --misere, --start or --depth."
    else:
        advice = f"{command_line('download', '--from', where)} lists its tables."
    return NotSolved(f"The catalog {where} has {what} of {key}. {advice}")
