"""A folder of datasets that is valid at every moment.

File names hold a hash of their content, so new files go in beside the old, the manifest is replaced in
one step, and only then do the old files go.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.datasets import card, manifest
from gridsolve.datasets.manifest import Entry, File, Manifest, is_catalog_file, parse_manifest, partition, sha256_of
from gridsolve.datasets.outcomes import grid_order
from gridsolve.errors import BadInput
from gridsolve.storage.directory import explaining_writes, require_writable
from gridsolve.storage.lmdb_file import replacing, sync_folder
from gridsolve.storage.removal import holding_folder
from gridsolve.version import __version__

_CARD = "README.md"
_PATIENCE_SECONDS = 3600


def require_catalog_folder(folder: Path) -> Manifest:
    """The manifest of a folder that gridsolve may write datasets into. An empty one, if it has none yet."""
    require_writable(folder)
    if (folder / manifest.NAME).exists():
        with (folder / manifest.NAME).open("rb") as file:
            return parse_manifest(file.read(manifest.MOST_BYTES + 1), folder)
    if (folder / _CARD).exists():
        raise BadInput(f"{folder} has a {_CARD} of its own, which the data card would replace. Choose another folder.")
    return Manifest(format=1, software=__version__, tables=[])


class Catalog:
    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, require_catalog_folder(folder)
        self.staging = folder / ".staging"

    def is_whole(self, files: Sequence[File]) -> bool:
        return all(file.matches(self.folder / file.path) for file in files)

    def write(self, name: str, schema: pa.Schema, batches: Iterator[pa.Table], **options: Any) -> Path:
        """Stage a Parquet file. One of this name that a killed export finished is kept."""
        path = self.staging / name
        if not path.exists():
            self.staging.mkdir(exist_ok=True)
            with replacing(path) as draft, pq.ParquetWriter(draft, schema, compression="zstd", **options) as writer:
                for batch in batches:
                    writer.write_table(batch)
        return path

    def describe(self, staged: Path, dataset: str, game: str, size: str, number: int = 0) -> File:
        sha256 = sha256_of(staged)
        path = f"{dataset}/{partition(game, size)}/part-{number:05}-{sha256[:12]}.parquet"
        return File(path=path, bytes=staged.stat().st_size, rows=pq.read_metadata(staged).num_rows, sha256=sha256)

    def publish(self, entry: Entry, staged: dict[str, Path]) -> None:
        """List an entry in place of the one for its grid. `staged` has the files that are not in place yet."""
        old = self.manifest.find(entry.outcome.game, entry.outcome.size)
        if not (self.folder / manifest.NAME).exists():
            self._save_manifest()  # marks the folder as a catalog, so that what a kill leaves in it is tidied
        for path, file in staged.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            file.replace(self.folder / path)
            sync_folder((self.folder / path).parent)
        others = [other for other in self.manifest.tables if other is not old]
        entries = sorted([*others, entry], key=lambda listed: grid_order(listed.outcome))
        self.manifest = Manifest(format=1, software=__version__, tables=entries)
        self._save_manifest()
        self.tidy(partition(entry.outcome.game, entry.outcome.size))
        with replacing(self.folder / _CARD) as draft:
            draft.write_text(card.text(self.manifest), "utf-8")

    def tidy(self, grids: str = "*/*") -> None:
        """Remove dataset files that the manifest does not list, since readers of the folder would see them."""
        listed = {file.path for entry in self.manifest.tables for file in entry.files}
        for path in list(self.folder.glob(f"*/{grids}/part-*.parquet")):
            name = path.relative_to(self.folder).as_posix()
            if is_catalog_file(name) and name not in listed:
                path.unlink()
                with suppress(OSError):
                    path.parent.rmdir()

    def _save_manifest(self) -> None:
        with replacing(self.folder / manifest.NAME) as draft:
            draft.write_text(self.manifest.text(), "utf-8")


@contextmanager
def updating(folder: Path) -> Iterator[Catalog]:
    require_catalog_folder(folder)
    with explaining_writes(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with holding_folder(folder, f"Another process is writing the catalog {folder}.", _PATIENCE_SECONDS):
            catalog = Catalog(folder)
            if (folder / manifest.NAME).exists():
                catalog.tidy()
            yield catalog
            shutil.rmtree(catalog.staging, ignore_errors=True)
