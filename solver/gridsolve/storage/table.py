"""The records of a table, its seal, and lookups in a finished one."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Words
from gridsolve.core.encoding import Layout
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage.codecs.blocks import Blocks, record_seed
from gridsolve.storage.codecs.lookup import Lookup
from gridsolve.storage.codecs.sorted_keys import groups
from gridsolve.storage.disk import removal
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import FILE, Fields, Snapshot
from gridsolve.storage.lmdb.pages import PageTree, hash_pages

SEAL = "seal"
SETTINGS, PROGRESS, SUMMARY = b"settings", b"progress", b"summary"
# A shard has up to three records of blocks, and a msgpack record for each of its two steps.
KEYS, VALUES, CARRY, DISCOVERED, SOLVED = b"K", b"V", b"C", b"D", b"S"


class RecordReader(Protocol):
    """The records of a table at one moment."""

    seed: int

    def has(self, key: bytes) -> bool: ...
    def view(self, key: bytes) -> Any: ...
    def each(self, prefix: bytes) -> Iterator[tuple[bytes, Fields]]: ...


def shard_key(kind: bytes, shard: int) -> bytes:
    return kind + shard.to_bytes(8, "big")


def shard_records(snapshot: RecordReader, kind: bytes) -> dict[int, Fields]:
    return {int.from_bytes(key[1:], "big"): fields for key, fields in snapshot.each(kind)}


def blocks_of(snapshot: RecordReader, kind: bytes, shard: int) -> Blocks:
    key = shard_key(kind, shard)
    return Blocks(record_seed(snapshot.seed, key), snapshot.view(key))


def seal(folder: Path) -> None:
    """Record the length of the file and a hash of its tree. The table is never written again."""
    survey = PageTree(folder / FILE)
    with (folder / FILE).open("rb") as file:
        fields = {
            "format": lmdb_file.FORMAT,
            "bytes": os.fstat(file.fileno()).st_size,
            "page_size": survey.page_size,
            "pages": survey.pages,
            "hash": hash_pages(file, survey.page_size, survey.pages),
        }
    with removal.replacing(folder / SEAL) as draft:
        draft.write_bytes(lmdb_file.pack(0, SEAL.encode(), fields))
    # LMDB made this lock file, which no reader of a sealed table needs.
    removal.remove_file(folder / f"{FILE}-lock", lambda _: True)


class Table(ABC):
    """A finished table, which threads may share.

    It reads only the blocks that lookups need, and remembers the latest.
    """

    header: Fields
    seed: int
    summary: Fields
    settings: Fields

    def __init__(self) -> None:
        self._lookup = Lookup()

    @cached_property
    def layout(self) -> Layout:
        header = self.header
        return Layout(
            tuple(map(tuple, header["columns"])),
            header["key_words"],
            header["subset_bits"],
            header["format"],
        )

    @abstractmethod
    def snapshot(self, readahead: bool = False) -> AbstractContextManager[RecordReader]:
        """Open the records for reading. Set `readahead` if whole records will be read."""

    def prepare_for_many_lookups(self) -> None:
        """Unpack blocks with compiled code from now on.

        Loading that code takes about as long as it saves on a few hundred blocks.
        """
        self._lookup = Lookup(may_load_numba=True)

    def get(self, key: bytes) -> bytes:
        with self.snapshot(readahead=True) as snapshot:
            return bytes(snapshot.view(key))

    def read(self, shards: Words, classes: Words, marks: Words) -> list[NDArray[Any]]:
        """Return the value columns of some states. Raises MissingState if one is not there."""
        columns = [np.empty(len(shards), np.int64) for _ in self.layout.columns]
        with self.snapshot() as snapshot:
            for shard, asked in groups(shards):
                if not snapshot.has(shard_key(VALUES, shard)):
                    raise MissingState("a shard is missing")
                keys = blocks_of(snapshot, KEYS, shard) if self.layout.key_words else None
                values = blocks_of(snapshot, VALUES, shard)
                found = self._lookup.read(
                    self.layout, shard, keys, values, classes[asked], marks[asked]
                )
                for column, part in zip(columns, found, strict=True):
                    column[asked] = part
        return columns


class SealedTable(Table):
    """A finished table in LMDB."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self._checked: object = None
        self._check_seal()
        with lmdb_file.reading(folder) as snapshot:
            self.header, self.seed = snapshot.header, snapshot.seed
            self.summary, self.settings = snapshot.fields(SUMMARY), snapshot.fields(SETTINGS)

    @contextmanager
    def snapshot(self, readahead: bool = False) -> Iterator[Snapshot]:
        self._check_seal()
        with lmdb_file.reading(self.folder, readahead=readahead) as snapshot:
            if snapshot.seed != self.seed:
                raise BadRecord("it was replaced by another table")
            yield snapshot

    def _check_seal(self) -> None:
        try:
            status = (self.folder / FILE).stat()
            version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if version == self._checked:
                return
            fields = lmdb_file.unpack(0, SEAL.encode(), (self.folder / SEAL).read_bytes())
            lmdb_file.check_format(fields)
            if status.st_size != fields["bytes"]:
                raise BadRecord(
                    f"its file has {status.st_size:,} bytes instead of {fields['bytes']:,}"
                )
            with (self.folder / FILE).open("rb") as file:
                if hash_pages(file, fields["page_size"], fields["pages"]) != fields["hash"]:
                    raise BadRecord("its LMDB pages do not match the seal")
        except (FileNotFoundError, IsADirectoryError) as error:
            raise BadRecord(f"{Path(error.filename).name} is missing") from None
        self._checked = version
