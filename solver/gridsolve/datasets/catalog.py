"""Updates a catalog, which is a folder of datasets, so that it is valid at every moment.

File names hold a hash of their content, so new files go in beside the old. The manifest and the
data card, which both name every file, are then each replaced in one step. Only then do the old
files go.
"""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.core.ids import SolutionId
from gridsolve.datasets import card, manifest
from gridsolve.datasets.manifest import (
    COLUMNS,
    Entry,
    File,
    Manifest,
    NewerManifest,
    game_folder_of,
    parse_manifest,
    partition_of,
    sha256_of,
)
from gridsolve.datasets.recovery import is_dataset_file, recovered_entries
from gridsolve.datasets.schemas import ONE_ROW, SHARED
from gridsolve.datasets.staging import Staging
from gridsolve.errors import BadInput, Damaged
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import explaining_writes, require_writable

_CARD = "README.md"
_PATIENCE_SECONDS = 3600
_ROWS_AT_ONCE = 5000
_log = logging.getLogger(__name__)


class _Written(NamedTuple):
    """A catalog as this process left it: its manifest, both as text and parsed."""

    folder: Path
    text: bytes
    manifest: Manifest


_last_written: _Written | None = None
"""The catalog that this process last updated to the end. While its manifest stays the same, the
next grid of a range need not check that again, or search the whole folder for stray files."""


def require_catalog_folder(folder: Path) -> Manifest | None:
    """Refuse a folder that gridsolve may not write datasets into.

    Returns its manifest, if it has a sound one.
    """
    require_writable(folder)
    try:
        with (folder / manifest.NAME).open("rb") as file:
            text = file.read(manifest.MOST_BYTES + 1)
        if (written := _last_written) and (written.folder, written.text) == (folder, text):
            return written.manifest
        return parse_manifest(text, folder)
    except NewerManifest:
        raise
    except (Damaged, OSError):
        pass
    taken = [name for name in (manifest.NAME, _CARD) if os.path.lexists(folder / name)]
    if taken and not _was_a_catalog(folder):
        raise BadInput(
            f"{folder} has a {taken[0]} of its own, which a catalog's would replace. "
            "Choose another folder."
        )
    return None


def _was_a_catalog(folder: Path) -> bool:
    """Return whether a folder with no sound manifest has other files that gridsolve wrote."""
    return card.is_card(folder / _CARD) or any(map(is_dataset_file, folder.glob("outcomes/*/*/*")))


class Catalog:
    """A catalog that is open for changes. Get one from `updating`."""

    def __init__(self, folder: Path) -> None:
        """Open a catalog whose lock the caller holds, and tidy up after a stopped export."""
        self.folder = folder
        sound = require_catalog_folder(folder)
        self.manifest = sound or Manifest.of(
            recovered_entries(folder), card.chosen_license(folder / _CARD)
        )
        self.staging = Staging(folder)
        self._has_warned = False
        if sound is None and (self.manifest.tables or (folder / manifest.NAME).exists()):
            self._mend()
        elif self._is_as_last_written():
            return
        elif sound is not None:
            self._bring_up_to_date()
        self._tidy()

    def choose_license(self, name: str) -> None:
        """State a licence, which holds for the whole catalog until another is chosen."""
        if name != self.manifest.chosen_license:
            self.manifest = Manifest.of(self.manifest.tables, name)
            if self.manifest.tables:
                self._save_manifest()
                self._save_card()

    def is_whole(self, files: Sequence[File]) -> bool:
        """Return whether all the files are in the folder, exactly as they are listed."""
        return all(file.matches(self.folder / file.path) for file in files)

    def partition_for(
        self, key: SolutionId, outdated: Callable[[], Collection[str]] = tuple
    ) -> str:
        """Return the partition for an entry's files.

        A user's game goes by its plain name, unless another game has that. `outdated` gives the
        digests of its earlier versions, whose place it takes.
        """
        if listed := self.manifest.find(key):
            return listed.partition
        plain = game_folder_of(partition_of(key, with_source=False))
        other_games = [entry for entry in self.manifest.tables if entry.source != key.source]
        rivals = [entry for entry in other_games if game_folder_of(entry.partition) == plain]
        if rivals:
            earlier_versions = outdated()
            rivals = [entry for entry in rivals if entry.source not in earlier_versions]
        if key.source is None:
            # A built-in game has no other name, so the user's game makes way.
            for rival in rivals:
                self._move_aside(rival)
        return partition_of(key, with_source=bool(rivals))

    def publish(self, entry: Entry, staged: Mapping[str, Path]) -> None:
        """List an entry in place of the one in its partition.

        `staged` says where each of its files is that is not in place yet, by its path in the
        catalog.
        """
        self._replace({entry.partition: entry}, staged)

    def widen_old_files(self) -> None:
        """Give older files today's columns, since readers refuse a folder that has both kinds."""
        changed = {}
        staged = {}
        for entry in self.manifest.tables:
            files = list(entry.files)
            for index, file in enumerate(entry.files):
                if file.columns < COLUMNS.get(file.dataset, 1) and self.is_whole([file]):
                    files[index], path = self._widened(file)
                    staged[files[index].path] = path
                    changed[entry.partition] = entry.model_copy(update={"files": files})
        if changed:
            self._replace(changed, staged)

    def _tidy(self) -> None:
        self._remove_unlisted("*/*", _paths_of(self.manifest.tables))

    def _remove_unlisted(
        self, partitions: str, listed: Collection[str], known: Collection[str] = ()
    ) -> None:
        """Remove our unlisted dataset files, since readers of the folder would see them.

        `partitions` is a glob pattern. A file is ours if its path is `known`, or if its name holds
        the hash of its contents.
        """
        for path in list(self.folder.glob(f"*/{partitions}/part-*.parquet")):
            name = path.relative_to(self.folder).as_posix()
            is_ours = Path.is_file if name in known else is_dataset_file
            if name not in listed and removal.remove_file(path, is_ours):
                removal.remove_if_empty(path.parent)
                removal.remove_if_empty(path.parent.parent)

    def _replace(self, by_partition: Mapping[str, Entry], staged: Mapping[str, Path]) -> None:
        """Move staged files in, list entries in place of those in their partitions, and tidy up."""
        if not (self.folder / manifest.NAME).exists():
            # This marks the folder as a catalog, so that what a kill leaves in it is tidied.
            self._save_manifest()
        for path, file in staged.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            removal.move(file, self.folder / path)
        old = [entry for entry in self.manifest.tables if entry.partition in by_partition]
        kept = [entry for entry in self.manifest.tables if entry.partition not in by_partition]
        self.manifest = Manifest.of([*kept, *by_partition.values()], self.manifest.chosen_license)
        self._save_manifest()
        self._save_card()
        listed = _paths_of(by_partition.values())
        replaced = _paths_of(old)
        for partition in by_partition:
            self._remove_unlisted(partition, listed, replaced)

    def _move_aside(self, entry: Entry) -> None:
        """Move an entry of a user's game to the partition whose name includes its digest."""
        files = [file for file in entry.files if self.is_whole([file])]
        moved = [file.moved_to(partition_of(entry.key, with_source=True)) for file in files]
        staged = {
            new.path: self.staging.copy(self.folder / old.path)
            for old, new in zip(files, moved, strict=True)
        }
        self._replace({entry.partition: entry.model_copy(update={"files": moved})}, staged)

    def _widened(self, file: File) -> tuple[File, Path]:
        """Stage a copy of a file with today's columns. Return its listing, and where it is."""
        schema = SHARED[file.dataset]

        def batches() -> Iterator[pa.Table]:
            with pq.ParquetFile(self.folder / file.path) as old:
                for batch in old.iter_batches(_ROWS_AT_ONCE):
                    flags = {"certified": False, "misere": False}
                    yield pa.Table.from_pylist([flags | row for row in batch.to_pylist()], schema)

        options = ONE_ROW if file.dataset == "outcomes" else {}
        staged = self.staging.write(["widened", file.path, file.sha256], schema, batches, **options)
        return staged.listed(file.dataset, file.partition), staged.path

    def _is_as_last_written(self) -> bool:
        """Return whether nothing has happened to the catalog since this process updated it."""
        if _last_written is None or _last_written.manifest is not self.manifest:
            return False
        return not self.staging.was_abandoned and (self.folder / _CARD).exists()

    def _bring_up_to_date(self) -> None:
        """Rewrite the card, which may lag behind, and correct a licence that is not due."""
        found = self.manifest
        self._save_card()
        self.manifest = Manifest.of(found.tables, found.chosen_license)
        if self.manifest.license != found.license:
            self._save_manifest()
            self._save_card()

    def _mend(self) -> None:
        """Save the recovered manifest in place of a missing or damaged one, and warn of it."""
        damaged = self.folder / manifest.NAME
        where = ""
        if damaged.is_file() and damaged.stat().st_size:
            # It is kept, since it may hold a user's edits.
            aside = self.folder / f"manifest-{sha256_of(damaged)[:12]}.damaged"
            removal.move(damaged, aside)
            where = f" The old one is now {aside.name}."
        self._save_manifest()
        self._save_card()
        _log.warning(
            "The manifest of %s was missing or damaged, and was made again from its files.%s",
            self.folder,
            where,
        )

    def _save_manifest(self) -> None:
        with removal.replacing(self.folder / manifest.NAME) as draft:
            draft.write_text(self.manifest.text(), "utf-8")

    def _save_card(self) -> None:
        """Write the data card, unless the user has edited it."""
        path = self.folder / _CARD
        if card.may_replace(path, self.manifest):
            with removal.replacing(path) as draft:
                draft.write_text(card.text(self.manifest), "utf-8")
        elif not self._has_warned:
            self._has_warned = True
            _log.warning(
                "%s has changes of yours, so it was left as it is, and its list of files "
                "and its licence may be out of date. "
                "Move it aside and export again to get a new data card.",
                path,
            )


def _paths_of(entries: Iterable[Entry]) -> set[str]:
    return {file.path for entry in entries for file in entry.files}


@contextmanager
def updating(folder: Path, license: str | None = None) -> Iterator[Catalog]:
    """Lock a catalog and open it for changes. The folder is made if it does not exist."""
    global _last_written
    require_catalog_folder(folder)
    with explaining_writes(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with removal.holding_folder(
            folder, f"Another process is writing the catalog {folder}.", _PATIENCE_SECONDS
        ):
            catalog = Catalog(folder)
            _last_written = None
            try:
                if license is not None:
                    catalog.choose_license(license)
                yield catalog
            except BaseException:
                catalog.staging.close_if_empty()
                raise
            catalog.staging.close()
            _last_written = _Written(folder, catalog.manifest.text().encode(), catalog.manifest)
