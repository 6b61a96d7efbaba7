"""Fetches a published table, and loads it into LMDB or saves its files."""

import shutil
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gridsolve.core.amounts import format_bytes
from gridsolve.datasets import states
from gridsolve.datasets.catalog import Catalog, updating
from gridsolve.datasets.export import on_threads, threads_for
from gridsolve.datasets.manifest import Entry, File
from gridsolve.datasets.outcomes import completeness
from gridsolve.datasets.sources import Source
from gridsolve.engine.location import TableLocation
from gridsolve.engine.progress import Meter, Report
from gridsolve.engine.shards import row_kinds
from gridsolve.engine.solve import summary_of
from gridsolve.errors import BadInput, BadRecord, Damaged, Unavailable
from gridsolve.runtime.budget import Resources
from gridsolve.storage.directory import explaining_writes
from gridsolve.storage.lmdb_file import Fields, NewerFormat
from gridsolve.storage.table import SETTINGS, SOLVED, SUMMARY, SealedTable, blocks_of, seal, shard_key, shard_records

_COMMIT_ROWS = 8_000_000


def save_files(source: Source, entry: Entry, out: Path, report: Report | None) -> None:
    """The folder becomes a catalog too."""
    with updating(out) as catalog:
        listed = _merged(catalog, entry, source)
        wanted = [file for file in entry.files if not catalog.is_whole([file])]
        paths = _fetch_all(source, entry, wanted, catalog.staging, report)
        catalog.publish(listed, {file.path: path for file, path in zip(wanted, paths, strict=True)})


def _merged(catalog: Catalog, entry: Entry, source: Source) -> Entry:
    """What to list for a grid that the folder may already have. Nothing that only the folder has is given up."""
    old = catalog.manifest.find(entry.outcome.game, entry.outcome.size)
    if old is None:
        return entry
    if old.is_of_table(entry.outcome.digest, entry.source):
        kept = [file for file in old.files if file.dataset not in entry.datasets]
        sample = entry.sample if "positions" in entry.datasets else old.sample
        return entry.model_copy(update={"files": entry.files + kept, "sample": sample})
    if old.outcome.method == "search" and completeness(old.outcome) <= completeness(entry.outcome):
        return entry
    raise BadInput(
        f"{catalog.folder} has other results for {old.outcome.game} {old.outcome.size} than {source.where}. "
        "They were kept. Choose another folder."
    )


def load_table(
    source: Source, entry: Entry, location: TableLocation, resources: Resources, report: Report | None
) -> None:
    """The table appears only once its digest is the published one."""
    outcome, files = entry.outcome, entry.files_of("states")
    if (outcome.encoding, outcome.rules) != (location.id.encoding, location.id.rules):
        raise Damaged(
            f"{location.name} at {source.where} has encoding {outcome.encoding} and rules {outcome.rules}. "
            "Upgrade gridsolve."
        )
    if entry.source != location.header["source"]:
        raise Damaged(
            f"{location.name} at {source.where} was solved from another version of the game file. Use that one."
        )
    threads, parts = threads_for(location, resources), location.data.path / "downloads" / location.folder.name
    location.data.require_local_and_writable()
    with location.data.locked(location.folder):
        if _is_here(location, entry):
            shutil.rmtree(parts, ignore_errors=True)
            return
        started = time.monotonic()
        paths = _fetch_all(source, entry, files, parts, report)
        meter = Meter(report, location.name, "loading", outcome.states or 0)
        solved: dict[int, Fields] = {}
        try:
            with location.data.building(location.folder, location.header, seal) as writer:

                def load(path: Path, stop: threading.Event) -> None:
                    batch: dict[bytes, Any] = {}
                    rows = 0
                    for shard, records in states.records_from(location.encoding, writer.seed, path):
                        if stop.is_set():
                            return
                        solved[shard] = records[shard_key(SOLVED, shard)]
                        batch |= records
                        meter.advance(solved[shard]["rows"])
                        if (rows := rows + solved[shard]["rows"]) > _COMMIT_ROWS:
                            writer.commit(batch)
                            batch, rows = {}, 0
                    writer.commit(batch)

                on_threads(threads, load, paths)
                summary = summary_of(solved, time.monotonic() - started) | {"software": outcome.software}
                if (summary["digest"], summary["states"]) != (outcome.digest, outcome.states):
                    raise BadRecord("its rows do not have the digest that the manifest lists")
                writer.commit({SUMMARY: summary, SETTINGS: location.game_file})
        except BadRecord as error:
            shutil.rmtree(parts, ignore_errors=True)
            raise Damaged(f"{location.name} at {source.where} is damaged: {error}. Nothing was loaded.") from None
        shutil.rmtree(parts, ignore_errors=True)


def _is_here(location: TableLocation, entry: Entry) -> bool:
    """A damaged table is not, so a download replaces it. One that a later gridsolve wrote is left alone."""
    with location.explaining_damage():
        try:
            digest = _checked_digest(location) if location.is_sealed else None
        except NewerFormat:
            raise
        except BadRecord:
            return False
    if digest not in (None, entry.outcome.digest):
        raise Damaged(
            f"{location.name} is here with digest {digest}, and the catalog has {entry.outcome.digest}. "
            f"Yours was kept: check it with {location.command('verify')}."
        )
    return digest is not None


def _checked_digest(location: TableLocation) -> str:
    table = SealedTable(location.folder)
    location.require_own(table.header)
    with table.snapshot() as snapshot:
        for shard in shard_records(snapshot, SOLVED):
            for kind in row_kinds(location.encoding):
                blocks_of(snapshot, kind, shard).check()
    return str(table.summary["digest"])


def _fetch_all(source: Source, entry: Entry, files: Sequence[File], folder: Path, report: Report | None) -> list[Path]:
    name = f"{entry.outcome.game} {entry.outcome.size}"
    meter = Meter(report, name, "downloading", sum(file.bytes for file in files), unit="bytes")
    paths = [folder / f"{file.sha256}.part" for file in files]
    with explaining_writes(folder):
        folder.mkdir(parents=True, exist_ok=True)
        needed, free = (
            meter.total - sum(path.stat().st_size for path in paths if path.exists()),
            shutil.disk_usage(folder).free,
        )
        if needed > free:
            raise Unavailable(
                f"{name} needs {format_bytes(needed)} of disk, and {folder} has {format_bytes(free)} free."
            )
        for file, path in zip(files, paths, strict=True):
            source.fetch(file, path, meter.advance)
    return paths
