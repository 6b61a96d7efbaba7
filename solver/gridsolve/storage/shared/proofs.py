"""The proofs of one grid in a shared store. Only the driver reads and writes them.

    proofs/GRID/header      what is proved here; it is written after the first commit
                journal/    an object for each commit, with the records that it changed
                entries/    the costly entries of an unfinished proof
                driver      the heartbeat of the run that is writing

The records are those of a ledger in LMDB. A reader merges the journal in memory, where a later
record replaces an earlier. Each record is true by itself, so if two drivers should ever write at
once, they can lose some of each other's work but never give a wrong answer.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from gridsolve.core.text import command_line
from gridsolve.errors import BadInput, BadRecord, GridsolveError, Unavailable
from gridsolve.storage.ledger import RecordWriter
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import HEADER, Fields, Snapshot
from gridsolve.storage.objects.base import MAGIC, SUFFIX, Objects
from gridsolve.storage.objects.series import Series
from gridsolve.storage.proof_store import SAVED_ENTRIES, ProofStore
from gridsolve.storage.shared.heartbeat import HEARTBEAT_SECONDS, heartbeat, seems_alive
from gridsolve.storage.shared.layout import REQUESTS_AT_ONCE, reread
from gridsolve.storage.store import portable
from gridsolve.storage.table import SETTINGS

_PROOFS = "proofs"
_JOURNAL = "journal"
_DRIVER = b"driver"
_LONGEST_JOURNAL = 200
"""A journal of more objects than this is merged into a single one."""
_RECORDS_FOR_AN_OBJECT = 50
"""Merging rewrites every record. So a large journal may be longer: it may have one object for each
50 records."""
_MISSED_HEARTBEATS = 3
"""A driver on another machine is taken for dead once it has missed so many."""


class _Journal:
    """The merged records of a journal. It is also the writer that adds to them."""

    def __init__(self, series: Series, header: Fields) -> None:
        self._series = series
        self._seed = lmdb_file.seed_of(header)
        self.names = series.names()
        """The objects whose records it has."""
        self._records = {HEADER: lmdb_file.pack(0, HEADER, header)}
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as requests:
            for commit in requests.map(series.read, self.names):
                self._records |= commit["records"]

    def get(self, key: bytes) -> memoryview | None:
        return memoryview(self._records[key]) if key in self._records else None

    def items(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        return (item for item in self._records.items() if item[0].startswith(prefix))

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        yield Snapshot(self)

    def commit(self, records: Mapping[bytes, Fields]) -> None:
        packed = {
            key: lmdb_file.pack(self._seed, key, portable(fields) if key == SETTINGS else fields)
            for key, fields in records.items()
        }
        self.names.append(self._series.add({"records": packed}))
        self._records |= packed
        if len(self.names) > max(_LONGEST_JOURNAL, len(self._records) // _RECORDS_FOR_AN_OBJECT):
            self.compact()

    def compact(self) -> None:
        """Replace the objects with a single one. A kill leaves at least all the records."""
        if len(self.names) > 1:
            replaced, self.names = self.names, [self._series.add({"records": self._records})]
            self._series.delete(replaced)


class SharedProofStore(ProofStore):
    def __init__(self, objects: Objects, name: str) -> None:
        self._objects = objects
        self._folder = f"{_PROOFS}/{name}"
        self._commits = Series(objects, f"{self._folder}/{_JOURNAL}")
        self._last_read: _Journal | None = None
        self.name = name
        self.where = f"{objects.address}/{self._folder}"
        self.arguments = "--store", objects.address

    @property
    def exists(self) -> bool:
        return self._objects.has(self._name_of(HEADER))

    @property
    def is_busy(self) -> bool:
        return seems_alive(self._driver())

    @property
    def size(self) -> int:
        notes = sum(self._objects.sizes(self._folder).values())
        return notes + self._commits.size + self.saved_entries().size

    def is_surely_busy(self) -> bool:
        """Wait for a recent driver's next heartbeat, which shows that it is still alive."""
        first = self._driver()
        deadline = time.monotonic() + _MISSED_HEARTBEATS * HEARTBEAT_SECONDS
        while seems_alive(driver := self._driver()) and time.monotonic() < deadline:
            if driver != first:
                return True
            time.sleep(HEARTBEAT_SECONDS / 10)
        return False

    def salvaged_header(self) -> Fields:
        return self._read_note(HEADER)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Refuse to run beside another driver, and show a heartbeat until the block ends."""
        if self.is_surely_busy():
            status = command_line("status", *self.arguments)
            raise Unavailable(
                f"{self.name} is busy: another process is proving it. {status} shows how far it is."
            )
        self._write_note(_DRIVER, heartbeat())
        has_ended = threading.Event()

        def beat() -> None:
            while not has_ended.wait(HEARTBEAT_SECONDS):
                with suppress(GridsolveError):  # The next commit reports a store that fails.
                    self._write_note(_DRIVER, heartbeat())

        beating = threading.Thread(target=beat, daemon=True)
        beating.start()
        store_may_be_down = False
        try:
            yield
        except Unavailable:
            # Asking it once more would only delay the error. The heartbeat is left to go stale.
            store_may_be_down = True
            raise
        finally:
            has_ended.set()
            if not store_may_be_down:
                beating.join()
                with suppress(GridsolveError):
                    self._objects.delete(self._name_of(_DRIVER))

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        if self._last_read is None or self._last_read.names != self._commits.names():
            self._last_read = self._read_journal()
        yield Snapshot(self._last_read)

    def require_writable(self) -> None:
        self._objects.room()

    @contextmanager
    def writing(
        self, header: Fields, begin: Callable[[RecordWriter], None]
    ) -> Iterator[RecordWriter]:
        if not self.exists:
            # A run may have been killed between its first commit and its header. Its records may be
            # of a game that has changed since, so they are deleted.
            self._commits.clear()
            begin(_Journal(self._commits, header))
            self._write_note(HEADER, header)
        journal = self._read_journal()
        yield journal
        journal.compact()

    def saved_entries(self) -> Series:
        return Series(self._objects, f"{self._folder}/{SAVED_ENTRIES}")

    @property
    def has_saved_entries(self) -> bool:
        return bool(self.saved_entries().names())

    def delete(self) -> None:
        commits = (f"{self._folder}/{_JOURNAL}/{name}" for name in self._commits.names())
        names = [self._name_of(HEADER), *commits]
        if not any(self._objects.read(name, 0, len(MAGIC)) == MAGIC for name in names):
            raise BadInput(
                f"Nothing in {self.where} bears gridsolve's mark, so it is left alone. "
                "Move it away."
            )
        with self.locked():
            self.saved_entries().clear()
            self._commits.clear()
            # The header goes last, so that a kill leaves something that `remove` still finds.
            self._objects.delete(self._name_of(HEADER))
        self._objects.settle(self._folder)

    @reread
    def _read_journal(self) -> _Journal:
        """Read the records. A running driver may replace the journal meanwhile."""
        journal = _Journal(self._commits, self._read_note(HEADER))
        if journal.get(SETTINGS) is None:
            raise BadRecord(f"the first commit is missing from {self.where}")
        return journal

    def _driver(self) -> Fields | None:
        with suppress(BadRecord):
            return self._read_note(_DRIVER)
        return None

    def _name_of(self, note: bytes) -> str:
        return f"{self._folder}/{note.decode()}{SUFFIX}"

    def _read_note(self, note: bytes) -> Fields:
        data = self._objects.read(self._name_of(note)) or b""
        return lmdb_file.unpack(0, note, data.removeprefix(MAGIC))

    def _write_note(self, note: bytes, fields: Fields) -> None:
        record = lmdb_file.pack(0, note, fields)
        self._objects.write(self._name_of(note), [MAGIC, record], replace=True)


def shared_proof_stores(objects: Objects, prefix: str) -> list[SharedProofStore]:
    """Return a store for each folder whose name begins so. Not all of them need hold proofs."""
    names = sorted(name for name in objects.folders(_PROOFS) if name.startswith(prefix))
    return [SharedProofStore(objects, name) for name in names]
