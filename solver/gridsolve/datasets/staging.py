"""Staging folders, where Parquet files wait on their way into a catalog.

The files that a stopped export finished stay there. The next export checks them and uses them
again. A staged file's name holds a hash of its *recipe*, which is plain data that settles its
contents, and then the SHA-256 of those contents.
"""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.datasets.homes.base import PART, STAGED, Home
from gridsolve.datasets.manifest import COLUMNS, File
from gridsolve.version import __version__

Item = TypeVar("Item")


def in_groups(items: list[Item], length: int) -> Iterator[list[Item]]:
    """Yield the items in order, `length` at a time. The last group may be shorter."""
    return (items[start : start + length] for start in range(0, len(items), length))


class Staged(NamedTuple):
    """A finished file in a staging folder."""

    name: str
    """Its path from the catalog's home."""
    sha256: str
    bytes: int
    rows: int

    def listed(self, dataset: str, partition: str, number: int = 0) -> File:
        """Return the file as the manifest will list it, with its path in the catalog."""
        return File(
            path=f"{dataset}/{partition}/part-{number:05}-{self.sha256[:12]}.parquet",
            bytes=self.bytes,
            rows=self.rows,
            sha256=self.sha256,
            columns=COLUMNS.get(dataset, 1),
        )


class Written(NamedTuple):
    """What a task gives the driver for a file."""

    staged: Staged
    content: bytes | None
    """The file itself, if the worker could not put it in the staging folder."""


Batches = Callable[[], Iterable[pa.Table]]


@dataclass(frozen=True)
class Slot:
    """The place of one file in a staging folder. It travels with the task that writes the file."""

    home: Home
    folder: str
    recipe_hash: str
    earlier: str | None
    """The name of the file that an earlier run has left there."""
    token: str | None = None
    """A file of the driver's in that folder. A worker that does not see it is on another disk."""

    def fill(self, schema: pa.Schema, batches: Batches, **options: Any) -> Written:
        """Write the batches as a Parquet file, unless the earlier file is whole.

        `options` go to the Parquet writer.
        """
        is_reachable = self.token is None or self.home.is_reachable(self.folder, self.token)
        if is_reachable and (earlier := self.whole_earlier_file()):
            return Written(earlier, None)
        sink, rows = pa.BufferOutputStream(), 0
        options |= {"compression": "zstd", "write_page_checksum": True}
        with pq.ParquetWriter(sink, schema, **options) as writer:
            for batch in batches():
                writer.write_table(batch)
                rows += len(batch)
        content = memoryview(sink.getvalue())
        sha256 = hashlib.sha256(content).hexdigest()
        name = f"{self.folder}/{self.recipe_hash}.{sha256}.{len(content)}.{rows}{STAGED}"
        staged = Staged(name, sha256, len(content), rows)
        if not is_reachable:
            return Written(staged, bytes(content))
        self.home.stage(name, content)
        return Written(staged, None)

    def whole_earlier_file(self) -> Staged | None:
        """Return the file that an earlier run left, if it has the length and hash in its name."""
        with suppress(ValueError):
            sha256, length, rows = (self.earlier or "").removesuffix(STAGED).split(".")[-3:]
            staged = Staged(self.earlier or "", sha256, int(length), int(rows))
            return staged if self.home.holds(staged.name, staged.bytes, sha256) else None
        return None


class Staging:
    """One staging folder, as the driver sees it."""

    def __init__(self, home: Home, folder: str) -> None:
        self.home = home
        self.folder = home.claim(folder)
        self.names = set(home.find(f"{self.folder}/*{STAGED}"))
        """The files that were there when it was opened."""
        self._by_recipe = {name.split("/")[-1].split(".")[0]: name for name in sorted(self.names)}
        self._token: str | None = None

    def slot(self, recipe: object) -> Slot:
        identity = json.dumps([recipe, __version__, COLUMNS])
        recipe_hash = hashlib.sha256(identity.encode()).hexdigest()[:24]
        return Slot(self.home, self.folder, recipe_hash, self._by_recipe.get(recipe_hash))

    def slot_for_another_machine(self, recipe: object) -> Slot:
        if self._token is None:
            self._token = f"token-{secrets.token_hex(8)}{STAGED}"
            self.home.stage(f"{self.folder}/{self._token}", b"")
        return replace(self.slot(recipe), token=self._token)

    def accept(self, written: Written) -> Staged:
        """Stage a file that a worker has sent back, if it has."""
        if written.content is not None:
            self.home.stage(written.staged.name, written.content)
        return written.staged

    def write(self, recipe: object, schema: pa.Schema, batches: Batches, **options: Any) -> Staged:
        """Write a file here and now."""
        return self.slot(recipe).fill(schema, batches, **options).staged

    def copy(self, name: str) -> str:
        """Copy a file of the catalog into the staging folder, and return the copy's name."""
        copy = f"{self.folder}/{name.rpartition('/')[2]}{STAGED}"
        with self.home.open(name) as file:
            self.home.stage(copy, file.read())
        return copy

    def joined(self, parts: list[Staged], length: int, schema: pa.Schema) -> Iterator[pa.Table]:
        """Yield the rows of some staged files, those of `length` files at a time."""
        for group in in_groups(parts, length):
            # A writer may end a page where a chunk ends, so the chunks are made one.
            yield pa.concat_tables(self._read(one).cast(schema) for one in group).combine_chunks()

    def _read(self, staged: Staged) -> pa.Table:
        with self.home.open(staged.name) as file:
            return pq.ParquetFile(file).read(use_threads=False)

    def close_if_empty(self) -> None:
        """Remove the folder, unless it holds work that the next run can use."""
        if not any(self.home.find(f"{self.folder}/*{ending}") for ending in (STAGED, PART)):
            self.close()

    def close(self) -> None:
        self.home.discard(self.folder)
