"""The records of a table, its seal, and lookups in a finished one."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Words
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage import lmdb_file, removal
from gridsolve.storage.array_cache import ArrayCache
from gridsolve.storage.blocks import FIRST_CLASS, FIRST_MARKS, FIRST_ROW, ROWS_PER_BLOCK, Blocks, record_seed
from gridsolve.storage.lmdb_file import FILE, Fields, Snapshot
from gridsolve.storage.pages import PageTree, hash_pages

SEAL = "seal"
SETTINGS, PROGRESS, SUMMARY = b"settings", b"progress", b"summary"
# A shard has up to three records of blocks, and a msgpack record for each of its two steps.
KEYS, VALUES, CARRY, DISCOVERED, SOLVED = b"K", b"V", b"C", b"D", b"S"

_REMEMBERED_BYTES = 128 << 20
# Where a subset comes among the subsets of a set of three bits, or -1.
_SUBSET_RANK = np.array(
    [
        [sum(less & whole == less for less in range(part)) if part & whole == part else -1 for part in range(8)]
        for whole in range(8)
    ]
)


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
    removal.remove_file(folder / f"{FILE}-lock", lambda _: True)  # LMDB made it for this very table


class Table(ABC):
    """A finished table. It reads the blocks that lookups need, and remembers the latest. Threads may share it."""

    header: Fields
    seed: int
    summary: Fields
    settings: Fields

    def __init__(self) -> None:
        self._recent = ArrayCache()

    @abstractmethod
    def snapshot(self, readahead: bool = False) -> AbstractContextManager[RecordReader]:
        """`readahead` is for those who read whole records."""

    def get(self, key: bytes) -> bytes:
        with self.snapshot(readahead=True) as snapshot:
            return bytes(snapshot.view(key))

    def read(self, shards: Words, classes: Words, marks: Words) -> list[NDArray[Any]]:
        """The value columns of some states. Raises MissingState if one is not there."""
        types = [kind for _, kind in self.header["columns"]]
        columns = [np.empty(len(shards), np.int64) for _ in types]
        with self.snapshot() as snapshot:
            for shard, asked in _groups(shards):
                if not snapshot.has(shard_key(VALUES, shard)):
                    raise MissingState("a shard is missing")
                rows = marks[asked]
                if self.header["key_words"]:
                    rows = self._find_rows(blocks_of(snapshot, KEYS, shard), shard, classes[asked], rows)
                blocks = blocks_of(snapshot, VALUES, shard)
                if rows.max() >= blocks.items:
                    raise BadRecord("a state has no value")
                for block, inside in _groups(rows // ROWS_PER_BLOCK):
                    values = self._remember((VALUES, shard, block), blocks.values, block, types)
                    for column, part in zip(columns, values, strict=True):
                        column[asked[inside]] = part[rows[inside] % ROWS_PER_BLOCK]
        return columns

    def _find_rows(self, blocks: Blocks, shard: int, classes: Words, marks: Words) -> Words:
        subsets = (1 << self.header["subset_bits"]) - 1
        firsts = blocks.index[:, FIRST_CLASS], blocks.index[:, FIRST_MARKS]
        # A key's low bits are not known in advance, so ask with all of them set and take the key at or before.
        containing = np.searchsorted(_sortable(*firsts), _sortable(classes, marks | subsets), side="right") - 1
        if containing.min() < 0:
            raise MissingState("a state is missing")
        rows = np.empty(len(marks), np.int64)
        for block, asked in _groups(containing):
            keys, offsets = self._remember((KEYS, shard, block), _searchable, blocks, block, subsets)
            wanted = marks[asked]
            places = np.searchsorted(keys, _sortable(classes[asked], wanted | subsets), side="right") - 1
            found_classes, found_marks = keys[places].view(">i8").reshape(-1, 2).T
            ranks = _SUBSET_RANK[found_marks & subsets, wanted & subsets]
            if np.any((found_classes != classes[asked]) | (found_marks ^ wanted > subsets) | (ranks < 0)):
                raise MissingState("a state is missing")
            rows[asked] = offsets[places] + ranks + blocks.index.item(block, FIRST_ROW)
        return rows

    def _remember(self, key: object, make: Callable[..., list[NDArray[Any]]], *arguments: Any) -> list[NDArray[Any]]:
        return self._recent.get(key, partial(make, *arguments), _REMEMBERED_BYTES)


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
                raise BadRecord(f"its file has {status.st_size:,} bytes instead of {fields['bytes']:,}")
            with (self.folder / FILE).open("rb") as file:
                if hash_pages(file, fields["page_size"], fields["pages"]) != fields["hash"]:
                    raise BadRecord("its LMDB pages do not match the seal")
        except (FileNotFoundError, IsADirectoryError) as error:
            raise BadRecord(f"{Path(error.filename).name} is missing") from None
        self._checked = version


def _groups(labels: Words) -> Iterator[tuple[int, Words]]:
    """Each label with the places where it occurs."""
    order = np.argsort(labels)
    edges = [0, *(np.flatnonzero(labels[order[1:]] != labels[order[:-1]]) + 1).tolist(), len(labels)]
    for start, end in zip(edges, edges[1:] if len(labels) else [], strict=False):
        yield labels.item(order[start]), order[start:end]


def _sortable(classes: Words, marks: Words) -> NDArray[np.bytes_]:
    """Two-word keys as big-endian strings, which NumPy can search."""
    pairs = np.empty((len(classes), 2), ">i8")
    pairs[:, 0], pairs[:, 1] = classes, marks
    return pairs.view("S16").ravel()


def _searchable(blocks: Blocks, block: int, subsets: int) -> list[NDArray[Any]]:
    classes, marks = blocks.keys(block)
    rows = 1 << np.bitwise_count(marks.astype(np.uint8) & subsets)
    return [_sortable(classes, marks), np.cumsum(rows, dtype=np.int32) - rows]
