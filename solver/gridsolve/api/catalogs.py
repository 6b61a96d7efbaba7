"""Exports and downloads."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gridsolve.answers.outcomes import Outcome
from gridsolve.answers.results import Answer
from gridsolve.api.querying import open_grid
from gridsolve.api.winners import OnDamage, finished_among, proved_outcomes
from gridsolve.core.amounts import MB
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GRUNDY, MISERE, WHOLE, Scope, options_of
from gridsolve.core.paths import expanded
from gridsolve.core.size import expand_sizes
from gridsolve.core.text import command_line, quoted
from gridsolve.errors import BadInput, BadRecord, Damaged, NotSolved, OutOfTime
from gridsolve.games.registry import GameName, open_game, table_name
from gridsolve.inventory.listing import Stored, stored_in
from gridsolve.inventory.selection import scope_of, table_to_read
from gridsolve.jobs.settings import Memory, Settings
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Report
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.storage.stores import table_store
from gridsolve.tables.location import TableLocation

if TYPE_CHECKING:
    from gridsolve.datasets.manifest import Entry, Key, Manifest

SEARCH_SECONDS = 120.0
_LEAST_SEARCH_BYTES, _MOST_SEARCH_BYTES = 32 * MB, 2048 * MB


@dataclass(frozen=True)
class Published:
    """One table or grid in a catalog."""

    game: str
    size: str
    datasets: tuple[str, ...]
    """With `states` among them, the table can be downloaded and queried."""
    bytes: int
    grundy: bool
    outcome: Outcome | None
    """None if the catalog has only sampled positions of the grid."""
    folder: str = ""
    """Where its files lie within each dataset."""
    misere: bool | None = None
    depth: int | None = None
    start: str | None = None
    source: str | None = None
    """The digest of a user's game."""


def export(
    game: GameName | None = None,
    size: str | int | None = None,
    *,
    out: PathLike | None = None,
    license: str | None = None,
    only: str | Sequence[str] | None = None,
    positions: int | None = None,
    seed: int | None = None,
    min_ply: int = 0,
    seconds: float = SEARCH_SECONDS,
    grundy: bool = False,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    progress: Report | None = None,
    datasets: Sequence[str] | None = None,
) -> list[Published]:
    """Add finished tables and proved outcomes to the catalog `out`: all, or those of a game, a grid or a range.

    `only` chooses among `states`, `positions` and `pairs`, and `datasets` is another name for it. `outcomes` is
    always written. `grundy`, `misere`, `start` and `depth` choose among the tables.
    `license` is the licence that the whole catalog states from then on.

    For a grid with no full table, `only="positions"` values the sample as `query` would, with `seconds` for each.
    """
    settings = Settings(workers, memory).overridden(
        out=out, license=license, positions=positions, seed=seed
    )
    directory, chosen = DataDirectory(data, store), _datasets_named(only, datasets)
    options, scope = options_of(grundy, misere), Scope(start, depth)
    if min_ply < 0 or not seconds >= 0:
        raise BadInput("--min-ply and --seconds are numbers from 0 up.")
    if size is not None and game is None:
        raise BadInput("A size needs a game.")
    damage: list[Damaged] = []
    entries: list[Entry] = []
    sizes = [None] if size is None else expand_sizes([size])
    stored_tables, stored_proofs = (
        _by_size(directory, shelf, game, sizes) for shelf in (directory.tables, directory.proofs)
    )
    for one in sizes:
        tables = [
            t
            for t in finished_among(directory, stored_tables[one], game, damage.append)
            if _is_chosen(t, options, scope)
        ]
        # Of two tables that share an entry, that with Grundy values goes last and stays.
        for location in sorted(tables, key=lambda table: GRUNDY in table.id.options):
            try:
                entries.append(export_table_at(location, settings, chosen, progress, min_ply))
            except Damaged as error:
                damage.append(error)
        if not options and scope == WHOLE and stored_proofs[one]:
            entries += export_proved(directory, game, one, settings, damage.append)
        is_asked = (
            "positions" in chosen
            if chosen
            else not tables and (positions is not None or min_ply > 0)
        )
        has_whole = any(t.id.scope == WHOLE and (MISERE in t.id.options) == misere for t in tables)
        if game is not None and one is not None and is_asked and scope == WHOLE and not has_whole:
            entries.append(
                _export_searched(
                    directory, game, one, options, settings, min_ply, seconds, progress
                )
            )
    if damage:
        raise Damaged(f"{damage[0]}" + "\nThe rest was exported." * bool(entries))
    if not entries:
        if game is not None and sizes[0] is not None:
            _explain_absence(table_to_read(directory, game, sizes[0], options, scope))
        raise NotSolved(
            f"There is nothing to export in {directory.path}. Solve something with `gridsolve solve GAME SIZE`."
        )
    return [_published(entry) for entry in {entry.key: entry for entry in entries}.values()]


def published(source: PathLike | None = None) -> list[Published]:
    """What a catalog holds. `source` is a folder or an http(s) address: by default `GRIDSOLVE_SOURCE`, or
    else the catalog that ships with gridsolve."""
    from gridsolve.datasets.sources import Source

    return [_published(entry, elsewhere=True) for entry in Source(source).manifest().tables]


def download(
    game: GameName,
    size: str | int,
    *,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    source: PathLike | None = None,
    out: PathLike | None = None,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    progress: Report | None = None,
) -> Published:
    """Fetch a published table, check it, and load it for queries. With `out`, just save its Parquet files there."""
    from gridsolve.datasets.download import load_and_adopt, load_table, location_for, save_files
    from gridsolve.datasets.sources import Source

    origin, resources = Source(source), Resources(workers, memory)
    opened = open_game(game, size, options_of(misere=misere))
    key, manifest = _key_of(opened, scope_of(opened, start, depth)), origin.manifest()
    # What was published under an outdated digest must be checked, and files that are only saved are not.
    digests = [
        key.source,
        *sorted(opened.id.file.outdated_digests if opened.id.file and not out else ()),
    ]
    entry = next(
        filter(None, (manifest.find(key._replace(source=digest)) for digest in digests)), None
    )
    if entry is None or not (out or entry.files_of("states")):
        raise _lacking(manifest, key, origin.where)
    if out:
        return _published(
            save_files(origin, entry, expanded(out), manifest.chosen_license, progress),
            elsewhere=True,
        )
    try:
        owner = open_game(game if key.source else key.game, key.size, entry.options)
    except BadInput as error:
        raise Damaged(
            f"The manifest of {origin.where} gives {key} Grundy values, but {error}"
        ) from None
    location = location_for(origin, entry, DataDirectory(data), owner)
    load = load_table if entry.source == key.source else load_and_adopt
    outcome = load(origin, entry, location, resources, progress)
    return _published(entry.model_copy(update={"outcome": outcome}), elsewhere=True)


def export_table_at(
    location: TableLocation,
    settings: Settings,
    datasets: Sequence[str] | None,
    report: Report | None,
    min_ply: int = 0,
) -> "Entry":
    from gridsolve.datasets.catalog import updating
    from gridsolve.datasets.export import export_table
    from gridsolve.datasets.manifest import DATASETS
    from gridsolve.datasets.positions import Sample

    if location.game.id.name != location.id.game:  # a view is published as the table that it reads
        location = TableLocation(
            location.data, open_game(location.id.game, location.id.size, location.id.options)
        )
    sample, outdated = (
        Sample(settings.positions, settings.seed, min_ply),
        partial(_earlier_versions, location),
    )
    with updating(settings.catalog(location.data), settings.license) as catalog:
        return export_table(
            catalog, location, datasets or DATASETS, sample, settings.resources, report, outdated
        )


def _by_size(
    data: DataDirectory, shelf: Path, game: GameName | None, sizes: Sequence[str | None]
) -> dict[str | None, list[Stored]]:
    """The tables or the proofs of each size. The folder is listed once for a whole range."""
    if game is None or len(sizes) == 1:
        return {size: stored_in(data, shelf, game, size) for size in sizes}
    by_grid = defaultdict(list)
    for stored in stored_in(data, shelf, game, None):
        by_grid[stored.id.size].append(stored)
    return {size: by_grid[open_game(game, str(size)).id.size] for size in sizes}


def _raise(error: Damaged) -> None:
    raise error


def export_proved(
    data: DataDirectory,
    game: GameName | None,
    size: str | int | None,
    settings: Settings,
    on_damage: OnDamage = _raise,
) -> list["Entry"]:
    from gridsolve.datasets.catalog import updating
    from gridsolve.datasets.export import export_outcome

    if not (proved := list(proved_outcomes(data, game, size, on_damage))):
        return []
    with updating(settings.catalog(data), settings.license) as catalog:
        return [export_outcome(catalog, outcome) for outcome in proved]


def _export_searched(
    data: DataDirectory,
    game: GameName,
    size: str,
    options: tuple[str, ...],
    settings: Settings,
    min_ply: int,
    seconds: float,
    report: Report | None,
) -> "Entry":
    from gridsolve.datasets.catalog import updating
    from gridsolve.datasets.export import export_searched, spare_bytes
    from gridsolve.datasets.positions import Sample

    opened, sample = (
        open_game(game, size, options),
        Sample(settings.positions, settings.seed, min_ply),
    )
    if opened.id.name != table_name(game):  # a view is published as the game that it shows
        game = table_name(game)
        opened = open_game(game, size, options)
    memory = min(
        spare_bytes(opened, sample, settings.resources, _LEAST_SEARCH_BYTES), _MOST_SEARCH_BYTES
    )
    flags = {"grundy": GRUNDY in options, "misere": MISERE in options}
    grid = open_grid(
        game,
        size,
        memory=memory,
        data=data.path,
        store=data.store,
        solve_tiny=True,
        progress=report,
        **flags,
    )

    def answer(ply: int, position: str) -> Answer:
        try:
            return grid.query(position, seconds=seconds, best_line=False)
        except OutOfTime:
            raise OutOfTime(
                f"{seconds:g} s of search did not settle every move of {position or 'the start'} on {opened.id}."
                f"\nBegin later with --min-ply {ply + 2}, or allow more with --seconds N. Finished work is kept."
            ) from None

    with updating(settings.catalog(data), settings.license) as catalog:
        return export_searched(catalog, opened, _key_of(opened, WHOLE), sample, answer, report)


def _datasets_named(only: str | Sequence[str] | None, datasets: Sequence[str] | None) -> list[str]:
    from gridsolve.datasets.manifest import DATASETS

    given = [
        name
        for names in (only, datasets)
        for name in ([names] if isinstance(names, str) else names or ())
    ]
    chosen = [name.strip().lower() for names in given for name in names.split(",")]
    if unknown := set(chosen) - set(DATASETS):
        raise BadInput(
            f"{quoted(min(unknown))} is not a dataset. The datasets are {', '.join(DATASETS)}."
        )
    return chosen


def _is_chosen(location: TableLocation, options: tuple[str, ...], scope: Scope) -> bool:
    id = location.id
    same_start = (
        scope.start is None or scope_of(location.game, scope.start, None).start == id.scope.start
    )
    return set(options) <= set(id.options) and scope.depth in (None, id.scope.depth) and same_start


def _explain_absence(location: TableLocation) -> None:
    try:
        location.open()
    except NotSolved as error:
        hint = (
            "\n`--only positions` exports a sample that search values, with no table."
            * location.game.can_prove
        )
        raise NotSolved(f"{error}{hint}") from None


def _earlier_versions(location: TableLocation) -> set[str]:
    """The digests that a user's game has had at its present path, as far as the tables here remember.

    The same files under other environment variables are another game, and not an earlier version.
    An outdated digest may be that of either, so it is left out too.
    """
    file, digests = location.game.id.file, set()
    for stored in stored_in(location.data, location.data.tables, file.path, None) if file else ():
        with suppress(BadRecord, OSError):
            header, settings = table_store(location.data, stored.folder.name).described()
            is_of_this_path = settings.get("file") == location.game_file["file"]
            if (
                header["source"]
                and is_of_this_path
                and settings.get("files") != location.game_file["files"]
            ):
                digests.add(header["source"])
    return digests - (file.outdated_digests if file else set())


def _key_of(game: AnyGame, scope: Scope) -> "Key":
    from gridsolve.datasets.manifest import Key

    name, size, options, file = game.id
    return Key(game.table_name(name), size, MISERE in options, scope, file.digest if file else None)


def _lacking(manifest: "Manifest", key: "Key", where: str) -> NotSolved | Damaged:
    siblings = [entry for entry in manifest.tables if entry.key[:2] == key[:2]]
    if key.source and siblings and all(entry.source != key.source for entry in siblings):
        return Damaged(
            f"{key} at {where} was solved from another version of the game file. Use that one."
        )
    entry = manifest.find(key)
    what = (
        "nothing"
        if entry is None
        else "only the outcome"
        if entry.datasets == {"outcomes"}
        else "no table"
    )
    others = [
        str(entry.key)
        for entry in siblings
        if entry.files_of("states") and entry.source == key.source
    ]
    advice = f"It has {', '.join(others)}: add --misere, --start or --depth." if others else ""
    advice = advice or f"{command_line('download', '--from', where)} lists its tables."
    return NotSolved(f"The catalog {where} has {what} of {key}. {advice}")


def _published(entry: "Entry", elsewhere: bool = False) -> Published:
    game, size, misere, scope, source = entry.key
    return Published(
        game,
        size,
        tuple(dict.fromkeys(file.dataset for file in entry.files)),
        sum(file.bytes for file in entry.files),
        entry.grundy,
        entry.outcome and replace(entry.outcome, published=elsewhere),
        entry.partition,
        misere or None,
        scope.depth,
        scope.start,
        source,
    )
