"""Parquet files on their way into a catalog. Those that a stopped export finished are checked, and used again."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.datasets.manifest import COLUMNS, File, sha256_of
from gridsolve.datasets.schemas import SHARED
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import sync
from gridsolve.version import __version__

PART = ".part"
_STAGED = ".staged"


class Staged(NamedTuple):
    path: Path
    sha256: str

    def listed(self, dataset: str, partition: str, number: int = 0) -> File:
        return File(
            path=f"{dataset}/{partition}/part-{number:05}-{self.sha256[:12]}.parquet",
            bytes=self.path.stat().st_size,
            rows=pq.read_metadata(self.path).num_rows,
            sha256=self.sha256,
            columns=COLUMNS if dataset in SHARED else 1,
        )


class Staging:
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
        """`recipe` is plain data that settles the contents. A file's name ends in their SHA-256."""
        name = hashlib.sha256(json.dumps([recipe, __version__, COLUMNS]).encode()).hexdigest()[:24]
        for path in self.folder.glob(f"{name}.*{_STAGED}"):
            if sha256_of(path) == (sha256 := path.name.split(".")[1]):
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
        removal.move(draft, path := self.folder / f"{name}.{sha256}{_STAGED}")
        return Staged(path, sha256)

    def copy(self, path: Path) -> Path:
        with removal.replacing(copy := self.folder / f"{path.name}{PART}") as draft:
            shutil.copyfile(path, draft)
        return copy

    def close_if_empty(self) -> None:
        """After a failure, what is finished stays for the next run."""
        if not any(path.suffix in (_STAGED, PART) for path in self.folder.iterdir()):
            self.close()

    def close(self) -> None:
        removal.discard(self.folder)
