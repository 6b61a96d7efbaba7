"""Updates a catalog of datasets, in a folder or a bucket, so that it is valid at every moment.

File names hold a hash of their content, so new files go in beside the old. The manifest and the
data card, which both name every file, are then each replaced in one step. Only then do the old
files go.
"""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.core.ids import SolutionId
from gridsolve.datasets import card, manifest
from gridsolve.datasets.homes.base import Home
from gridsolve.datasets.manifest import (
    COLUMNS,
    DATASETS,
    Entry,
    File,
    Manifest,
    NewerManifest,
    game_folder_of,
    parse_manifest,
    partition_of,
)
from gridsolve.datasets.recovery import is_dataset_file, recovered_entries
from gridsolve.datasets.schemas import ONE_ROW, SHARED
from gridsolve.datasets.staging import Staging
from gridsolve.errors import BadInput, Damaged, GridsolveError

_STAGING = ".staging"
_ROWS_AT_ONCE = 5000
_log = logging.getLogger(__name__)


class _Written(NamedTuple):
    """A catalog as this process left it: its manifest, both as text and parsed."""

    address: str
    text: bytes
    manifest: Manifest


_last_written: _Written | None = None
"""The catalog that this process last updated to the end. While its manifest stays the same, the
next grid of a range need not check that again, or search the whole folder for stray files."""


def require_catalog_home(home: Home) -> Manifest | None:
    """Refuse a place that gridsolve may not write datasets into.

    Returns its manifest, if it has a sound one.
    """
    home.require_writable()
    try:
        if (text := home.read(manifest.NAME, manifest.MOST_BYTES + 1)) is not None:
            written = _last_written
            if written and (written.address, written.text) == (home.address, text):
                return written.manifest
            return parse_manifest(text, home)
    except NewerManifest:
        raise
    except (Damaged, OSError):
        pass
    taken = [name for name in (manifest.NAME, card.NAME) if home.has(name)]
    if taken and not _was_a_catalog(home):
        raise BadInput(
            f"{home} has a {taken[0]} of its own, which a catalog's would replace. "
            "Choose another folder."
        )
    return None


def _was_a_catalog(home: Home) -> bool:
    """Return whether a place with no sound manifest has other files that gridsolve wrote."""
    outcomes = home.find("outcomes/*/*/*")
    return card.is_card(home) or any(is_dataset_file(home, name) for name in outcomes)


class Catalog:
    """A catalog that is open for changes. Get one from `updating`."""

    def __init__(self, home: Home) -> None:
        """Open a catalog whose lock the caller holds, and tidy up after a stopped export."""
        self.home = home
        sound = require_catalog_home(home)
        self.manifest = sound or Manifest.of(recovered_entries(home), card.chosen_license(home))
        # An export that was killed or failed has left its staging folder, and maybe other files.
        self._was_abandoned = bool(home.find(f"{_STAGING}*/*"))
        self.staging = Staging(home, _STAGING)
        self._has_warned = False
        if sound is None and (self.manifest.tables or home.has(manifest.NAME)):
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
        """Return whether all the files are there, exactly as they are listed."""
        return all(self.home.holds(file.path, file.bytes, file.sha256) for file in files)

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

    def publish(self, entry: Entry, staged: Mapping[str, str]) -> None:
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
        for dataset in DATASETS:
            for name in self.home.find(f"{dataset}/{partitions}/part-*.parquet"):
                if name not in listed:
                    self.home.remove(
                        name, lambda one: one in known or is_dataset_file(self.home, one)
                    )

    def _replace(self, by_partition: Mapping[str, Entry], staged: Mapping[str, str]) -> None:
        """Move staged files in, list entries in place of those in their partitions, and tidy up."""
        if not self.home.has(manifest.NAME):
            # This marks the place as a catalog, so that what a kill leaves in it is tidied.
            self._save_manifest()
        self.home.move(staged)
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
            new.path: self.staging.copy(old.path) for old, new in zip(files, moved, strict=True)
        }
        self._replace({entry.partition: entry.model_copy(update={"files": moved})}, staged)

    def _widened(self, file: File) -> tuple[File, str]:
        """Stage a copy of a file with today's columns. Return its listing, and where it is."""
        schema = SHARED[file.dataset]

        def batches() -> Iterator[pa.Table]:
            with self.home.open(file.path) as opened, pq.ParquetFile(opened) as old:
                for batch in old.iter_batches(_ROWS_AT_ONCE):
                    flags = {"certified": False, "misere": False}
                    yield pa.Table.from_pylist([flags | row for row in batch.to_pylist()], schema)

        options = ONE_ROW if file.dataset == "outcomes" else {}
        staged = self.staging.write(["widened", file.path, file.sha256], schema, batches, **options)
        return staged.listed(file.dataset, file.partition), staged.name

    def _is_as_last_written(self) -> bool:
        """Return whether nothing has happened to the catalog since this process updated it."""
        if _last_written is None or _last_written.manifest is not self.manifest:
            return False
        return not self._was_abandoned and self.home.has(card.NAME)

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
        where = ""
        if self.home.size(manifest.NAME):
            # It is kept, since it may hold a user's edits.
            aside = f"manifest-{self.home.sha256(manifest.NAME)[:12]}.damaged"
            self.home.move({aside: manifest.NAME})
            where = f" The old one is now {aside}."
        self._save_manifest()
        self._save_card()
        _log.warning(
            "The manifest of %s was missing or damaged, and was made again from its files.%s",
            self.home,
            where,
        )

    def _save_manifest(self) -> None:
        self.home.write(manifest.NAME, self.manifest.text().encode())

    def _save_card(self) -> None:
        """Write the data card, unless the user has edited it."""
        if card.may_replace(self.home, self.manifest):
            self.home.write(card.NAME, card.text(self.manifest).encode())
        elif not self._has_warned:
            self._has_warned = True
            _log.warning(
                "%s has changes of yours, so it was left as it is, and its list of files "
                "and its licence may be out of date. "
                "Move it aside and export again to get a new data card.",
                f"{self.home}/{card.NAME}",
            )


def _paths_of(entries: Iterable[Entry]) -> set[str]:
    return {file.path for entry in entries for file in entry.files}


@contextmanager
def updating(home: Home, license: str | None = None) -> Iterator[Catalog]:
    """Lock a catalog and open it for changes. It is made if it does not exist."""
    global _last_written
    require_catalog_home(home)
    with home.locked():
        catalog = Catalog(home)
        _last_written = None
        try:
            if license is not None:
                catalog.choose_license(license)
            yield catalog
        except BaseException:
            with suppress(GridsolveError):  # The home itself may be what has failed.
                catalog.staging.close_if_empty()
            raise
        catalog.staging.close()
        _last_written = _Written(home.address, catalog.manifest.text().encode(), catalog.manifest)
