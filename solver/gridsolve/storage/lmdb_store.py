"""A table as one LMDB file in the data directory. The driver alone writes it."""

import errno
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.errors import BadRecord
from gridsolve.storage.codecs.blocks import Blocks, Buffer, record_seed
from gridsolve.storage.depot import Depot
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import explaining_writes, require_writable
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import FILE, Fields, Writer
from gridsolve.storage.lmdb.pages import PageTree
from gridsolve.storage.local_store import EXPORT_PENDING, LocalStore
from gridsolve.storage.objects.folder import FolderObjects
from gridsolve.storage.table import PROGRESS, SEAL, SETTINGS, SealedTable, seal, shard_records
from gridsolve.storage.table_store import (
    NO_PROGRESS,
    Room,
    Steps,
    TableStore,
    TableWriter,
    Unfinished,
    WorkerAccess,
)

_REPLACEMENT = ".gridsolve-replacement"
_CHECKPOINTS = ".gridsolve-checkpoints"
_COMMIT_BYTES = 64 << 20
_PROGRESS_SECONDS = 3

Records = Mapping[bytes, Buffer | Fields]


def _raise_unless_damage(error: OSError) -> None:
    """Let a bad sector or an impossible offset pass. No other failure shows a record lost."""
    if error.errno not in (errno.EIO, errno.EINVAL):
        raise error


class _LocalAccess(NamedTuple):
    folder: str
    is_sealed: bool
    is_shared: bool = False
    is_remote: bool = False

    def require_visible(self) -> None:
        """Do nothing, since only tasks on the driver's own machine are given this access."""

    def read(self, key: bytes) -> bytes:
        # A snapshot that stayed open through a long task would keep the writer from reusing pages.
        folder, being_written = Path(self.folder), not self.is_sealed
        with lmdb_file.reading(folder, being_written, readahead=True) as snapshot:
            return bytes(snapshot.view(key))

    def receipt(self, key: bytes) -> None:
        return None

    def keep(self, key: bytes, receipt: Fields, records: Mapping[bytes, Buffer]) -> list[Buffer]:
        return [*records.values()]


class _LmdbWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._last_commit_time = time.monotonic()
        with writer.snapshot() as snapshot:
            self.progress = snapshot.fields(PROGRESS)

    def receipts(self, kind: bytes) -> dict[int, Fields]:
        with self._writer.snapshot() as snapshot:
            return shard_records(snapshot, kind)

    def commit(self, records: Records, progress: Fields) -> None:
        """Store a shard's blocks with its receipt in one transaction. That is the checkpoint.

        Inside a layer with cycles there is progress and no record, which `status` should see too.
        """
        is_late = time.monotonic() > self._last_commit_time + _PROGRESS_SECONDS
        if records or (is_late and progress["done"] != self.progress["done"]):
            self._writer.commit({**records, PROGRESS: progress})
            self.progress, self._last_commit_time = progress, time.monotonic()


class LmdbStore(LocalStore, TableStore):
    allows_two_writers = False

    def __init__(self, data: DataDirectory, name: str) -> None:
        super().__init__(data, data.tables, name)

    @property
    def is_sealed(self) -> bool:
        return (self.folder / SEAL).exists() and self.exists

    def opener(self) -> Callable[[], SealedTable]:
        return partial(SealedTable, self.folder.absolute())

    def unfinished(self) -> Unfinished:
        with self.reading_unsealed() as snapshot:
            return Unfinished(snapshot.header, snapshot.fields(SETTINGS), snapshot.fields(PROGRESS))

    def worker_access(self, header: Fields) -> WorkerAccess:
        return _LocalAccess(str(self.folder.absolute()), self.is_sealed)

    def checkpoints(self) -> Depot:
        """They lie beside the file, since LMDB would never give their room back."""
        return Depot(FolderObjects(str(self.folder.absolute())), _CHECKPOINTS)

    def room(self) -> Room:
        return Room(
            self.data.require_local_and_writable(),
            require_writable(self.data.tables).stat().st_dev,
        )

    def check_unfinished(self) -> None:
        if not (self.folder / FILE).is_file():
            raise BadRecord(f"{FILE} is missing")
        PageTree(self.folder / FILE)

    @contextmanager
    def writing(self, header: Fields, settings: Fields) -> Iterator[TableWriter]:
        if not self.exists:
            self.build(header, [{SETTINGS: settings, PROGRESS: NO_PROGRESS}])
        with lmdb_file.writing(self.folder, header) as writer:
            writer.commit({SETTINGS: settings})
            yield _LmdbWriter(writer)
        with explaining_writes(self.folder):
            seal(self.folder)

    def build(
        self,
        header: Fields,
        groups: Iterable[Records],
        before_installing: Callable[[Path], None] | None = None,
    ) -> None:
        """Put a new file with these records in the place of whatever is here."""
        with self.building(header, before_installing) as writer:
            batch: dict[bytes, Buffer | Fields] = {}
            held_bytes = 0
            for records in groups:
                batch |= records
                held_bytes += sum(map(len, records.values()))
                if held_bytes > _COMMIT_BYTES:
                    writer.commit(batch)
                    batch, held_bytes = {}, 0
            writer.commit(batch)

    def salvage(self, header: Fields, settings: Fields, steps: Steps) -> bool:
        whole = self._whole_steps(lmdb_file.seed_of(header), steps)
        with explaining_writes(self.folder):
            first = next(whole, None)
        if first is None:
            return False
        self.build(header, chain([{SETTINGS: settings, PROGRESS: NO_PROGRESS}, first], whole))
        return True

    def _whole_steps(self, seed: int, steps: Steps) -> Iterator[dict[bytes, Any]]:
        """Yield the records of each step whose checksums all hold.

        They are read without LMDB, which cannot be trusted with a damaged file.
        """
        try:
            located = PageTree(self.folder / FILE, salvage=True).records
        except (BadRecord, FileNotFoundError, IsADirectoryError):
            return
        except OSError as error:
            _raise_unless_damage(error)
            return
        with (self.folder / FILE).open("rb") as file:

            def read(key: bytes) -> bytes:
                offset, length = located[key]
                file.seek(offset)
                return file.read(length)

            for key in located:
                try:
                    blocks = {kind + key[1:]: read(kind + key[1:]) for kind in steps[key[:1]]}
                    for name, record in blocks.items():
                        Blocks(record_seed(seed, name), record).check()
                    receipt = lmdb_file.unpack(seed, key, read(key))
                except (BadRecord, KeyError, ValueError):
                    continue
                except OSError as error:
                    _raise_unless_damage(error)
                    continue
                yield blocks | {key: receipt}

    def replacement(self) -> "LmdbStore":
        """It lies inside the table's folder, which may be a link to another disk."""
        return LmdbStore(self.data, f"{self.name}/{_REPLACEMENT}")

    def take_replacement(self) -> None:
        replacement = self.replacement()
        with explaining_writes(self.folder):
            # The new file does not match the old seal, so the table reads as damaged in between.
            for name in (FILE, SEAL):
                removal.move(replacement.folder / name, self.folder / name)
            # LMDB's lock file belongs to the old file.
            removal.remove_file(self.folder / f"{FILE}-lock", lambda _: True)
            removal.discard(replacement.folder)

    def _discard_inner_folders(self) -> None:
        self.checkpoints().clear()
        self.replacement().checkpoints().clear()
        removal.discard(self.replacement().folder)

    def pending_export(self) -> Fields | None:
        if not (path := self.folder / EXPORT_PENDING).exists():
            return None
        with suppress(OSError, ValueError):
            if isinstance(settings := json.loads(path.read_bytes()), dict):
                return settings
        return {}  # The file is damaged, but an export is still owed.

    def set_pending_export(self, settings: Fields | None) -> None:
        path = self.folder / EXPORT_PENDING
        if settings is None:
            with suppress(OSError):
                removal.remove_file(path, lambda _: self.exists)
        else:
            with explaining_writes(self.folder), removal.replacing(path) as draft:
                draft.write_text(json.dumps(settings))
