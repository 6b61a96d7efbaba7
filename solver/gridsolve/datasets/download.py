"""Fetches what a catalog has published for one grid.

Either the `states` files are loaded into a table that answers queries, or the files are saved as
they are, in a catalog of the user's own. Nothing appears until it has been checked.
"""

import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from gridsolve.answers.outcomes import (
    Outcome,
    are_compatible,
    completeness,
    contradiction,
    outcome_of_table,
)
from gridsolve.core.amounts import format_bytes
from gridsolve.core.game import AnyGame
from gridsolve.datasets import licenses, states
from gridsolve.datasets.catalog import Catalog, updating
from gridsolve.datasets.homes.base import PART
from gridsolve.datasets.homes.folder import FolderHome
from gridsolve.datasets.manifest import Entry, File
from gridsolve.datasets.schemas import read_outcome
from gridsolve.datasets.sources import Source
from gridsolve.datasets.threads import on_threads, threads_for
from gridsolve.errors import BadInput, BadRecord, Damaged, Unavailable
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Meter, Report
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import explaining_writes
from gridsolve.storage.lmdb.lmdb_file import Fields, NewerFormat, Writer
from gridsolve.storage.lmdb_store import LmdbStore
from gridsolve.storage.place import Place
from gridsolve.storage.table import (
    SETTINGS,
    SOLVED,
    SUMMARY,
    SealedTable,
    Table,
    blocks_of,
    seal,
    shard_key,
    shard_records,
)
from gridsolve.tables.adoption import adopt
from gridsolve.tables.location import TableLocation
from gridsolve.tables.shards import row_kinds
from gridsolve.tables.solve import summary_of

_ROWS_AT_ONCE = 2_000_000
"""A thread loads and commits about this many rows at a time."""


def save_files(
    source: Source, entry: Entry, out: Path, license: str | None, report: Report | None
) -> Entry:
    """Save an entry's files in the catalog `out`, and return the entry as it is there.

    `license` is the one that the source's publisher chose, if any.
    """
    with updating(FolderHome(str(out.absolute()))) as catalog:
        _carry_license(catalog, source, entry, license)
        partition = catalog.partition_for(entry.key)
        moved = [file.moved_to(partition) for file in entry.files]
        here = entry.model_copy(update={"files": moved})
        listed = _merged(catalog, here, source)
        wanted = [file for file in entry.files if not catalog.is_whole([file.moved_to(partition)])]
        fetched = fetch_all(source, entry, wanted, out / catalog.staging.folder, report)
        staged = {
            file.moved_to(partition).path: path.relative_to(out).as_posix()
            for file, path in zip(wanted, fetched, strict=True)
        }
        for file in here.files_of("outcomes"):
            _check_row(source, entry, out / staged.get(file.path, file.path))
        catalog.publish(listed, staged)
        all_files = (file for other in catalog.manifest.tables for file in other.files)
        kinds = {(file.dataset, file.columns) for file in all_files}
        has_mixed_columns = len(kinds) > len(dict(kinds))
        if has_mixed_columns:
            catalog.widen_old_files()
        return here


def _carry_license(catalog: Catalog, source: Source, entry: Entry, license: str | None) -> None:
    """Give the catalog the licence of the source, or refuse if it already has another.

    A catalog has one licence, and saved files must not come under another than their own.
    """
    here = catalog.manifest
    if license is None and (entry.source is None or here.chosen_license is None):
        return
    theirs = license or licenses.UNKNOWN
    if here.tables and here.license.lower() != theirs.lower():
        raise BadInput(
            f"The licence of {source.where} is {theirs}, "
            f"and that of {catalog.home} is {here.license}. "
            "Nothing was saved. Choose another folder."
        )
    catalog.choose_license(theirs)


def _check_row(source: Source, entry: Entry, path: Path) -> None:
    """Raise Damaged unless the `outcomes` file at `path` agrees with its entry."""
    try:
        wrong = entry.outcome and contradiction(entry.outcome, read_outcome(path)[0])
    except ValueError:
        wrong = "there is no outcome"
    if wrong:
        raise Damaged(
            f"The manifest of {source.where} is wrong about {entry.key}: in its file {wrong}. "
            "Nothing was saved."
        )


def _merged(catalog: Catalog, entry: Entry, source: Source) -> Entry:
    """Return what to list for a grid that the folder may already have.

    Nothing that only the folder has is given up.
    """
    old = catalog.manifest.find(entry.key)
    if old is None:
        return entry
    if old.outcome and entry.outcome and (old.digest is None or old.digest != entry.digest):
        says_more = completeness(old.outcome) > completeness(entry.outcome)
        if old.digest or says_more or not are_compatible(old.outcome, entry.outcome):
            raise BadInput(
                f"{catalog.home} has other results for {entry.key} than {source.where}. "
                "They were kept. Choose another folder."
            )
    files = entry.files + [file for file in old.files if file.dataset not in entry.datasets]
    sampled = entry if "positions" in entry.datasets else old
    solved = entry if entry.outcome else old
    return solved.model_copy(
        update={"files": files, "sample": sampled.sample, "min_ply": sampled.min_ply}
    )


def location_for(source: Source, entry: Entry, place: Place, game: AnyGame) -> TableLocation:
    """Return where an entry's table goes, in the encoding that it was published in."""
    outcome = entry.outcome
    scope = entry.key.scope
    assert outcome
    known = [encoding.version for encoding in game.encodings(scope)]
    if outcome.encoding not in known or outcome.rules != game.rules.version:
        raise Damaged(
            f"{entry.key} at {source.where} has encoding {outcome.encoding} and rules "
            f"{outcome.rules}. "
            "Upgrade gridsolve."
        )
    return TableLocation(place, game, scope, outcome.encoding)


def load_table(
    source: Source,
    entry: Entry,
    location: TableLocation,
    resources: Resources,
    report: Report | None,
) -> Outcome:
    """Download a table unless a sound one is here, and return the outcome that the table gives.

    The table appears only once its digest and its outcome are the published ones.
    """
    claimed = entry.outcome
    assert claimed
    threads = threads_for(location, resources)
    location.data.require_local_and_writable()
    store = LmdbStore(location.data, location.store.name)
    with store.locked():
        downloads = location.data.path / "downloads" / store.name
        in_any_encoding = TableLocation(location.place, location.game, location.id.scope)
        outcome = _outcome_here(in_any_encoding, claimed)
        if outcome is not None:
            removal.discard(downloads)
            if wrong := contradiction(claimed, outcome):
                raise Damaged(
                    f"The manifest of {source.where} is wrong about {location.name}: "
                    f"in your table {wrong}."
                )
            return outcome

        started = time.monotonic()
        with explaining_writes(downloads.parent):
            parts = removal.claim(downloads, [f"*{PART}"])
        paths = fetch_all(source, entry, entry.files_of("states"), parts, report)
        finish = partial(_seal_and_check, source, entry, location)
        try:
            with store.building(location.header, finish) as writer:
                meter = Meter(report, location.name, "loading", claimed.states or 0)
                solved = _load(location, writer, paths, threads, meter)
                summary = summary_of(solved, time.monotonic() - started)
                summary["software"] = claimed.software
                if (summary["digest"], summary["states"]) != (claimed.digest, claimed.states):
                    raise BadRecord("its rows do not have the digest that the manifest lists")
                writer.commit({SUMMARY: summary, SETTINGS: location.game.file_fields})
        except BadRecord as error:
            removal.discard(parts)
            raise Damaged(
                f"{location.name} at {source.where} is damaged: {error}. Nothing was loaded."
            ) from None
        removal.discard(parts)
        return outcome_of_table(location, location.open())


def _seal_and_check(source: Source, entry: Entry, location: TableLocation, draft: Path) -> None:
    """Seal a loaded table, and refuse it unless it fits the game's rules and its entry."""
    assert entry.outcome
    seal(draft)
    table = SealedTable(draft)
    if location.game.id.file and not location.agrees_in_seeded_games(table):
        raise _of_other_rules(source, entry)
    try:
        wrong = contradiction(entry.outcome, outcome_of_table(location, table))
    except Damaged:
        raise BadRecord("its start is missing, or disagrees with its moves") from None
    if wrong:
        raise BadRecord(f"its manifest disagrees with its table, where {wrong}")


def load_and_adopt(
    source: Source,
    entry: Entry,
    location: TableLocation,
    resources: Resources,
    report: Report | None,
) -> Outcome:
    """Do as `load_table` does, for a user's game that was published under an outdated digest.

    Such a digest covers too little to tell that the rules are the same. So the table is loaded into
    a scratch folder, and adopted only if it fits the game as it is here.
    """
    assert entry.source
    here = TableLocation(location.place, location.game, location.scope)
    with here.store.locked():
        if here.is_sealed:
            return outcome_of_table(here, here.open())
        if here.store.exists:
            raise here.not_solved()
        with location.data.scratch() as scratch:
            as_published = location.stored_as(entry.source, location.encoding.version)
            published = as_published.within(DataDirectory(scratch))
            load_table(source, entry, published, resources, report)
            if not adopt(published, location, resources, location.game.file_fields, report):
                raise _of_other_rules(source, entry)
    return outcome_of_table(location, location.open())


def _of_other_rules(source: Source, entry: Entry) -> Damaged:
    return Damaged(
        f"{entry.key} at {source.where} does not have the values that the game gives here. "
        "Its modules, its data, "
        "its packages or the environment variables that it reads may differ. Nothing was loaded."
    )


def _load(
    location: TableLocation, writer: Writer, paths: list[Path], threads: int, meter: Meter
) -> dict[int, Fields]:
    """Write the shards of some `states` files into a table, and return the receipt of each."""
    solved: dict[int, Fields] = {}

    def load(run: tuple[Path, list[states.StoredShard]], stop: threading.Event) -> None:
        batch: dict[bytes, Any] = {}
        for shard, records in states.records_from(location.encoding, writer.seed, *run):
            if stop.is_set():
                return
            solved[shard] = records[shard_key(SOLVED, shard)]
            batch |= records
            meter.advance(solved[shard]["rows"])
        writer.commit(batch)

    runs = [
        (path, run) for path in paths for run in _runs_of(states.shards_in(location.encoding, path))
    ]
    on_threads(threads, load, runs)
    return solved


def _runs_of(shards: list[states.StoredShard]) -> Iterator[list[states.StoredShard]]:
    """Split the shards of a file, so that even one large file keeps all cores busy."""
    run, rows = [], 0
    for shard in shards:
        run.append(shard)
        rows += shard.listed.rows
        if rows >= _ROWS_AT_ONCE or shard is shards[-1]:
            yield run
            run, rows = [], 0


def _outcome_here(location: TableLocation, claimed: Outcome) -> Outcome | None:
    """Return the outcome of the table that is already here, if there is one.

    A damaged table counts as absent, so that a download replaces it. One that a later gridsolve
    wrote is left alone.
    """
    with location.explaining_damage():
        try:
            if not location.is_sealed:
                return None
            table = _checked_table(location)
        except NewerFormat:
            raise
        except BadRecord:
            return None
    if location.id.encoding == claimed.encoding and table.summary["digest"] != claimed.digest:
        raise Damaged(
            f"{location.name} is here with digest {table.summary['digest']}, "
            f"and the catalog has {claimed.digest}. "
            f"Yours was kept: check it with {location.command('verify')}."
        )
    return outcome_of_table(location, table)


def _checked_table(location: TableLocation) -> Table:
    """Open a table, and raise BadRecord if any of its blocks fails its checksum."""
    table = location.store.open()
    location.require_own(table.header)
    with table.snapshot() as snapshot:
        for shard in shard_records(snapshot, SOLVED):
            for kind in row_kinds(location.encoding):
                blocks_of(snapshot, kind, shard).check()
    return table


def fetch_all(
    source: Source, entry: Entry, files: Sequence[File], folder: Path, report: Report | None
) -> list[Path]:
    """Download files into `folder`, going on from any parts there, and return their paths."""
    name = str(entry.key)
    meter = Meter(report, name, "downloading", sum(file.bytes for file in files), unit="bytes")
    paths = [folder / f"{file.sha256}{PART}" for file in files]
    with explaining_writes(folder):
        needed = meter.total - sum(path.stat().st_size for path in paths if path.exists())
        free = shutil.disk_usage(folder).free
        if needed > free:
            raise Unavailable(
                f"{name} needs {format_bytes(needed)} of disk, "
                f"and {folder} has {format_bytes(free)} free."
            )
        for file, path in zip(files, paths, strict=True):
            source.fetch(file, path, meter.advance)
    return paths
