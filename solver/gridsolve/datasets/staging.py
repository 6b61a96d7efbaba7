"""The staging folder, where Parquet files wait on their way into a catalog.

The files that a stopped export finished stay there. The next export checks them and uses them
again.
"""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.datasets.manifest import COLUMNS, File, sha256_of
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import sync
from gridsolve.version import __version__

PART = ".part"
_STAGED = ".staged"


class Staged(NamedTuple):
    """A finished file in the staging folder."""

    path: Path
    sha256: str

    def listed(self, dataset: str, partition: str, number: int = 0) -> File:
        """Return the file as the manifest will list it, with its path in the catalog."""
        return File(
            path=f"{dataset}/{partition}/part-{number:05}-{self.sha256[:12]}.parquet",
            bytes=self.path.stat().st_size,
            rows=pq.read_metadata(self.path).num_rows,
            sha256=self.sha256,
            columns=COLUMNS.get(dataset, 1),
        )


class Staging:
    """The staging folder of one catalog."""

    def __init__(self, catalog: Path) -> None:
        self.was_abandoned = any(map(removal.is_marked, catalog.glob(".staging*")))
        """Whether an export was killed or failed, and so may have left files in the catalog."""
        self.folder = removal.claim(catalog / ".staging", [f"*{_STAGED}", f"*{PART}"])

    def write(
        self,
        recipe: object,
        schema: pa.Schema,
        batches: Callable[[], Iterable[pa.Table]],
        **options: Any,
    ) -> Staged:
        """Write the batches as a Parquet file, unless a whole one with the same recipe is there.

        `recipe` is plain data that settles the contents. The file's name holds a hash of the
        recipe, and then the SHA-256 of the contents. `options` go to the Parquet writer.
        """
        identity = json.dumps([recipe, __version__, COLUMNS])
        name = hashlib.sha256(identity.encode()).hexdigest()[:24]
        for path in self.folder.glob(f"{name}.*{_STAGED}"):
            sha256 = path.name.split(".")[1]
            if sha256_of(path) == sha256:
                return Staged(path, sha256)
            removal.remove_file(path)
        draft = self.folder / f"{name}{PART}"
        with pq.ParquetWriter(
            draft, schema, compression="zstd", write_page_checksum=True, **options
        ) as writer:
            for batch in batches():
                writer.write_table(batch)
        sha256 = sha256_of(draft)
        sync(draft)
        path = self.folder / f"{name}.{sha256}{_STAGED}"
        removal.move(draft, path)
        return Staged(path, sha256)

    def copy(self, path: Path) -> Path:
        """Copy a file into the staging folder, and return the copy's path."""
        copy = self.folder / f"{path.name}{PART}"
        with removal.replacing(copy) as draft:
            shutil.copyfile(path, draft)
        return copy

    def close_if_empty(self) -> None:
        """Remove the folder, unless it holds work that the next run can use."""
        if not any(path.suffix in (_STAGED, PART) for path in self.folder.iterdir()):
            self.close()

    def close(self) -> None:
        removal.discard(self.folder)
