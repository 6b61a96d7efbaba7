"""One LMDB file of checksummed records. Tables and proofs are both stores.

The header record says what the store is. Its hash seeds every other record's checksum, together
with the record's key, so a record from another store or another key is refused.
"""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import lmdb
import msgpack

from gridsolve.errors import BadRecord, CannotAccess, Unavailable
from gridsolve.storage.codecs.blocks import Buffer, checksum, record_seed
from gridsolve.storage.lmdb.environments import MOST_READERS, Environment, opened
from gridsolve.storage.lmdb.unlocked import UnlockedReader

FORMAT, TABLE_FORMAT = 1, 2
"""The newest that can be read: of seals and proofs, and of tables."""
FILE = "table.lmdb"
HEADER = b"header"

Fields = dict[str, Any]

_NEARLY_FULL_BYTES = 1 << 26


class NewerFormat(BadRecord):
    """Repairing would not help: the reader is too old."""


def pack(seed: int, key: bytes, fields: Mapping[str, Any]) -> bytes:
    """Turn fields into a record: a checksum, and then msgpack."""
    body: bytes = msgpack.packb(fields)
    return checksum(body, record_seed(seed, key)).to_bytes(8, "little") + body


def unpack(seed: int, key: bytes, record: bytes) -> Fields:
    if checksum(record[8:], record_seed(seed, key)) != int.from_bytes(record[:8], "little"):
        raise BadRecord("a record fails its checksum")
    fields: Fields = msgpack.unpackb(record[8:])
    return fields


def seed_of(header: Mapping[str, Any]) -> int:
    """Return the hash of a header, which seeds the checksums of its store's records."""
    return checksum(msgpack.packb(sorted(header.items())), 0)


def check_format(fields: Mapping[str, Any]) -> None:
    """Raise NewerFormat for a header or a seal that this gridsolve is too old for."""
    newest = TABLE_FORMAT if "columns" in fields else FORMAT
    if fields.get("format") not in range(1, newest + 1):
        raise NewerFormat(
            f"it has format {fields.get('format')!r}, and this gridsolve reads format {newest}"
        )


class _Records(Protocol):
    def get(self, key: bytes) -> memoryview | None: ...
    def items(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]: ...


class _Transaction:
    """The records as LMDB reads them."""

    def __init__(self, transaction: Any) -> None:
        self._transaction = transaction
        self.get = transaction.get

    def items(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        cursor = self._transaction.cursor()
        found = cursor.set_range(prefix)
        while found and (key := bytes(cursor.key())).startswith(prefix):
            yield key, bytes(cursor.value())
            found = cursor.next()


class Snapshot:
    """The records at one moment. A view is valid only while the snapshot is open."""

    def __init__(self, records: _Records) -> None:
        self._records = records
        self.header = unpack(0, HEADER, bytes(self.view(HEADER)))
        check_format(self.header)
        self.seed = seed_of(self.header)

    def has(self, key: bytes) -> bool:
        return self._records.get(key) is not None

    def view(self, key: bytes) -> memoryview:
        record = self._records.get(key)
        if record is None:
            raise BadRecord("a record is missing")
        return record

    def fields(self, key: bytes) -> Fields:
        return unpack(self.seed, key, bytes(self.view(key)))

    def each(self, prefix: bytes) -> Iterator[tuple[bytes, Fields]]:
        for key, record in self._records.items(prefix):
            yield key, unpack(self.seed, key, record)


@contextmanager
def reading(
    folder: Path, being_written: bool = False, readahead: bool = False
) -> Iterator[Snapshot]:
    """Open a store whose pages the caller has checked."""
    if being_written and not os.access(folder / f"{FILE}-lock", os.W_OK):
        yield Snapshot(UnlockedReader(folder / FILE))
        return
    with (
        _explaining(folder, "Reading"),
        opened(
            folder / FILE, readonly=True, lock=being_written, readahead=readahead
        ) as environment,
        environment.reading() as transaction,
    ):
        yield Snapshot(_Transaction(transaction))


class Writer:
    """The one writer of a store. A commit is on disk, whole, when it returns."""

    def __init__(self, folder: Path, environment: Environment, header: Fields) -> None:
        self.folder, self._environment, self.seed = folder, environment, seed_of(header)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """Open the records for reading. Close them before this thread commits again."""
        with self._environment.reading() as transaction:
            yield Snapshot(_Transaction(transaction))

    def get(self, key: bytes) -> bytes:
        with self._environment.reading() as transaction:
            if (record := transaction.get(key)) is None:
                raise BadRecord("a record is missing")
            return bytes(record)

    def commit(self, records: Mapping[bytes, Buffer | Fields]) -> None:
        self._environment.write(
            {
                key: pack(self.seed, key, one) if isinstance(one, dict) else one
                for key, one in records.items()
            }
        )


@contextmanager
def writing(folder: Path, header: Fields) -> Iterator[Writer]:
    """Open a store whose lock the caller holds and whose pages it has checked, or start one."""
    new = not (folder / FILE).exists()
    with _explaining(folder, "Writing"), opened(folder / FILE) as environment:
        writer = Writer(folder, environment, header)
        if new:
            writer.commit({HEADER: pack(0, HEADER, header)})
        yield writer


@contextmanager
def _explaining(folder: Path, deed: str) -> Iterator[None]:
    """Tell damage from a machine's limits, for which a repair would be bad advice."""
    try:
        yield
    except (
        lmdb.CorruptedError,
        lmdb.PageNotFoundError,
        lmdb.InvalidError,
        lmdb.VersionMismatchError,
    ) as error:
        raise BadRecord(f"LMDB cannot read it ({error})") from None
    except lmdb.ReadonlyError:
        raise CannotAccess(f"{deed} in {folder} is not permitted.") from None
    except lmdb.ReadersFullError:
        raise Unavailable(
            f"{folder} has {MOST_READERS:,} readers already, the most at once. Try again."
        ) from None
    except lmdb.MemoryError:
        raise Unavailable(
            f"{folder} does not fit in the address space. Raise `ulimit -v`. "
            "All committed work is kept."
        ) from None
    except lmdb.Error as error:
        # A write that fills the disk halfway is reported as a plain I/O error.
        nearly_full = deed == "Writing" and shutil.disk_usage(folder).free < _NEARLY_FULL_BYTES
        cause = (
            "The disk is full"
            if nearly_full or isinstance(error, lmdb.DiskError)
            else f"{deed} failed ({error})"
        )
        raise Unavailable(f"{cause} in {folder}. All committed work is kept.") from None
