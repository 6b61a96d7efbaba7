"""One LMDB file of checksummed records. Tables and proofs are both stores.

The header record says what the store is. Its hash seeds every other record's checksum, together with
the record's key, so a record from another store or another key is refused.
"""

import errno
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import lmdb
import msgpack

from gridsolve.errors import BadRecord, Unavailable
from gridsolve.storage.access import sync as sync_folder  # noqa: F401
from gridsolve.storage.blocks import Buffer, checksum, record_seed
from gridsolve.storage.removal import replacing as replacing

FORMAT = 1
FILE = "table.lmdb"
HEADER = b"header"

Fields = dict[str, Any]

# LMDB lets a process open a file only once, so threads share it.
_open: dict[Path, tuple[Any, int]] = {}
_opening = threading.Condition()


class NewerFormat(BadRecord):
    """Repairing would not help: the reader is too old."""


def pack(seed: int, key: bytes, fields: Mapping[str, Any]) -> bytes:
    body: bytes = msgpack.packb(fields)
    return checksum(body, record_seed(seed, key)).to_bytes(8, "little") + body


def unpack(seed: int, key: bytes, record: bytes) -> Fields:
    if checksum(record[8:], record_seed(seed, key)) != int.from_bytes(record[:8], "little"):
        raise BadRecord("a record fails its checksum")
    fields: Fields = msgpack.unpackb(record[8:])
    return fields


def seed_of(header: Mapping[str, Any]) -> int:
    return checksum(msgpack.packb(sorted(header.items())), 0)


def check_format(fields: Mapping[str, Any]) -> None:
    if fields.get("format") != FORMAT:
        raise NewerFormat(f"it has format {fields.get('format')!r}, and this gridsolve reads format {FORMAT}")


class Snapshot:
    """The records at one moment. A view is valid only while the snapshot is open."""

    def __init__(self, transaction: Any) -> None:
        self._transaction = transaction
        self.header = unpack(0, HEADER, bytes(self.view(HEADER)))
        check_format(self.header)
        self.seed = seed_of(self.header)

    def has(self, key: bytes) -> bool:
        return self._transaction.get(key) is not None

    def view(self, key: bytes) -> memoryview:
        record: memoryview | None = self._transaction.get(key)
        if record is None:
            raise BadRecord("a record is missing")
        return record

    def fields(self, key: bytes) -> Fields:
        return unpack(self.seed, key, bytes(self.view(key)))

    def each(self, prefix: bytes) -> Iterator[tuple[bytes, Fields]]:
        cursor = self._transaction.cursor()
        found = cursor.set_range(prefix)
        while found and (key := bytes(cursor.key())).startswith(prefix):
            yield key, unpack(self.seed, key, bytes(cursor.value()))
            found = cursor.next()


@contextmanager
def _environment(folder: Path, **options: Any) -> Iterator[Any]:
    path = (folder / FILE).resolve()
    with _opening:
        if not options.get("readonly"):
            _opening.wait_for(lambda: path not in _open)  # readers may have opened it read-only
        environment, users = _open.get(path) or (lmdb.open(str(path), subdir=False, lib_version=0, **options), 0)
        _open[path] = environment, users + 1
    try:
        yield environment
    finally:
        with _opening:
            users = _open.pop(path)[1] - 1
            if users:
                _open[path] = environment, users
            else:
                environment.close()
                _opening.notify_all()


def _map_bytes(folder: Path) -> int:
    """The map is only address space. One as large as the disk never has to grow under a reader."""
    return max(shutil.disk_usage(folder).total, 1 << 32) >> 20 << 20


@contextmanager
def reading(folder: Path, being_written: bool = False, readahead: bool = False) -> Iterator[Snapshot]:
    """Open a store whose pages the caller has checked."""
    lock = being_written and os.access(folder / f"{FILE}-lock", os.W_OK)
    room = {"map_size": _map_bytes(folder)} if lock else {}
    try:
        with (
            _environment(folder, readonly=True, lock=lock, readahead=readahead, **room) as environment,
            environment.begin(buffers=True) as transaction,
        ):
            yield Snapshot(transaction)
    except lmdb.Error as error:
        raise BadRecord(f"LMDB cannot read it ({error})") from None


class Writer:
    """The one writer of a store. A commit is on disk, whole, when it returns."""

    def __init__(self, folder: Path, environment: Any, header: Fields) -> None:
        self.folder, self._environment, self.seed = folder, environment, seed_of(header)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        with self._environment.begin(buffers=True) as transaction:
            yield Snapshot(transaction)

    def get(self, key: bytes) -> bytes:
        with self._environment.begin() as transaction:
            record: bytes | None = transaction.get(key)
        if record is None:
            raise BadRecord("a record is missing")
        return record

    def commit(self, records: Mapping[bytes, Buffer | Fields]) -> None:
        with self._environment.begin(write=True) as transaction:
            for key, record in records.items():
                transaction.put(key, pack(self.seed, key, record) if isinstance(record, dict) else record)


@contextmanager
def writing(folder: Path, header: Fields) -> Iterator[Writer]:
    """Open a store whose lock the caller holds and whose pages it has checked, or start one."""
    new = not (folder / FILE).exists()
    try:
        with _environment(folder, map_size=_map_bytes(folder), mode=0o666) as environment:
            environment.reader_check()
            writer = Writer(folder, environment, header)
            if new:
                writer.commit({HEADER: pack(0, HEADER, header)})
            yield writer
    except (lmdb.CorruptedError, lmdb.PageNotFoundError, lmdb.InvalidError) as error:
        raise BadRecord(f"LMDB cannot read it ({error})") from None
    except lmdb.Error as error:
        # A write that fills the disk halfway is reported as a plain I/O error.
        full = os.strerror(errno.ENOSPC) in str(error) or shutil.disk_usage(folder).free < 1 << 26
        cause = "The disk is full" if full else f"Writing failed ({error})"
        raise Unavailable(f"{cause} in {folder}. All committed work is kept.") from None
