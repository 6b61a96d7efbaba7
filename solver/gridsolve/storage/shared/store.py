"""A table in a shared store. Workers write its shards, and the driver only what describes it.

No lock is needed. A shard's object depends only on the table, and is written only where there is
none yet, so two drivers can at worst do the same work twice.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from gridsolve.core.text import command_line
from gridsolve.errors import BadInput, BadRecord, GridsolveError, Unavailable
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.depot import Depot
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.objects.base import MAGIC, Objects
from gridsolve.storage.shared import layout
from gridsolve.storage.shared.heartbeat import HEARTBEAT_SECONDS, heartbeat, seems_alive
from gridsolve.storage.shared.layout import (
    CARRIER,
    EXPORT_PENDING,
    FOLDERS,
    HEADER,
    PROGRESS,
    SEAL,
    TableObjects,
)
from gridsolve.storage.shared.table import SharedTable
from gridsolve.storage.store import portable
from gridsolve.storage.table import SUMMARY, shard_key
from gridsolve.storage.table_store import (
    NO_PROGRESS,
    Room,
    Steps,
    TableStore,
    TableWriter,
    Unfinished,
    WorkerAccess,
)

Result = TypeVar("Result")


class _SharedWriter:
    def __init__(self, objects: TableObjects, progress: Fields) -> None:
        self._objects, self.progress = objects, progress
        self._receipts: dict[bytes, dict[int, Fields]] = {kind: {} for kind in CARRIER}
        self._next_heartbeat = 0.0
        self.summary: Fields = {}

    def receipts(self, kind: bytes) -> dict[int, Fields]:
        sizes = self._objects.sizes(CARRIER[kind])
        for key, head in _at_once(self._objects.required, sizes):
            if head.start + head.length != sizes[key]:
                raise self._objects.bad(key, "has the wrong length")
            self._receipts[kind][int.from_bytes(key[1:], "big")] = head.fields
        return dict(self._receipts[kind])

    def commit(self, records: Mapping[bytes, Buffer | Fields], progress: Fields) -> None:
        for key, fields in records.items():
            assert isinstance(fields, dict), "workers store the records themselves"
            if key == SUMMARY:
                self.summary = fields
            else:
                self._receipts[key[:1]][int.from_bytes(key[1:], "big")] = fields
        self.progress = progress
        if time.monotonic() > self._next_heartbeat:
            self.publish(heartbeat())
            self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS

    def publish(self, driver: Fields | None) -> None:
        self._objects.write(PROGRESS, self.progress | {"driver": driver}, replace=True)

    def require_stored(self) -> None:
        """Check that each receipt's object has reached the store that the driver sees."""
        for kind, receipts in self._receipts.items():
            listed = self._objects.sizes(CARRIER[kind])
            for shard in receipts:
                # A listing may lag on a network file system, so the object itself is asked for.
                if (key := shard_key(CARRIER[kind], shard)) not in listed:
                    self._objects.required(key)

    def listed_receipts(self) -> Fields:
        return {kind.decode(): sorted(some.items()) for kind, some in self._receipts.items()}


class SharedStore(TableStore):
    allows_two_writers = True

    def __init__(self, objects: Objects, name: str) -> None:
        self._objects, self._table, self.name = objects, TableObjects(objects, name), name
        self.where = f"{objects.address}/{self._table.folder}"
        self.arguments = "--store", objects.address

    @property
    def exists(self) -> bool:
        return self._table.has(HEADER) or self.is_sealed

    @property
    def is_sealed(self) -> bool:
        return self._table.has(SEAL)

    @property
    def is_busy(self) -> bool:
        return seems_alive(self._progress().get("driver"))

    @property
    def size(self) -> int:
        return sum(sum(self._objects.sizes(folder).values()) for folder in self._folders())

    def opener(self) -> Callable[[], SharedTable]:
        return partial(SharedTable, self._table)

    def unfinished(self) -> Unfinished:
        header = self._table.required(HEADER).fields
        lmdb_file.check_format(header)
        steps = sum(len(self._table.sizes(kind)) for kind in CARRIER.values())
        return Unfinished(
            header, self._table.fields(layout.SETTINGS) or {}, self._progress() | {"steps": steps}
        )

    def salvaged_header(self) -> Fields:
        with suppress(BadRecord):
            return self._table.required(HEADER).fields
        copy_in_seal: Fields = self._table.required(SEAL).fields["header"]
        return copy_in_seal

    def worker_access(self, header: Fields) -> WorkerAccess:
        return self._seeded(header)

    def depot(self) -> Depot:
        return Depot(self._objects, f"{self._table.folder}/{layout.PARCELS}")

    def checkpoints(self) -> Depot:
        return Depot(self._objects, f"{self._table.folder}/{layout.CHECKPOINTS}")

    def room(self) -> Room:
        return self._objects.room()

    def locked(self) -> AbstractContextManager[None]:
        return nullcontext()

    def check_unfinished(self) -> None:
        """Do nothing. Damage cannot make writing unsafe, since no shard is written twice."""

    @contextmanager
    def writing(self, header: Fields, settings: Fields) -> Iterator[TableWriter]:
        table, settings = self._seeded(header), portable(settings)
        # Before any worker looks for them: NFS remembers for a minute that a folder was absent.
        for folder in self._folders():
            self._objects.make_folder(folder)
        table.write(HEADER, header)
        if table.required(HEADER).fields != header:
            raise Unavailable(f"Another driver has just begun a different table in {self.where}.")
        table.write(layout.SETTINGS, settings, replace=True)
        # A killed run leaves its parcels. On another host it seems alive for half a minute more,
        # and then they are kept until this run has finished the table.
        if not self.is_busy:
            self.depot().clear()
        earlier_parcels = self.depot().names()
        writer = _SharedWriter(table, self._progress())
        try:
            yield writer
        except (Unavailable, MemoryError):
            raise  # the store may be what failed, and would be waited for again
        except BaseException:
            with suppress(GridsolveError):
                writer.publish(None)
            raise
        writer.publish(None)
        writer.require_stored()
        if earlier_parcels:
            self.depot().delete_all(earlier_parcels)
        table.write(layout.RECEIPTS, writer.listed_receipts())
        self._settle()
        table.write(SEAL, {"header": header, "settings": settings, "summary": writer.summary})
        self._objects.settle(table.folder)

    def salvage(self, header: Fields, settings: Fields, steps: Steps) -> bool:
        table, stored = self._seeded(header), self._own_shards()
        whole = {
            key for key, is_whole in _at_once(lambda key: _is_whole(table, key), stored) if is_whole
        }
        if not whole:
            return False
        # One that could not be found is not known to be damaged, and there is nothing to delete.
        damaged = {key for key in stored - whole if table.has(key)}
        # A receipt must not outlast any other record of its step.
        for receipt, kinds in steps.items():
            for key in (key for key in whole if key[:1] == CARRIER[receipt]):
                others = (kind + key[1:] for kind in kinds)
                if not all(other in whole or _is_whole(table, other) for other in others):
                    damaged.add(key)
        table.write(HEADER, header, replace=True)
        self._delete([SEAL], [layout.RECEIPTS, PROGRESS], damaged)
        table.write(layout.SETTINGS, portable(settings), replace=True)
        return True

    def replacement(self) -> "SharedStore":
        return SharedStore(self._objects, f"{self.name}/{layout.REPLACEMENT}")

    def take_replacement(self) -> None:
        replacement = self.replacement()
        source = replacement._seeded(replacement.open().header)
        old_shards, new_shards = self._own_shards(), replacement._own_shards()

        def copy(key: bytes) -> None:
            fields = source.required(key).fields
            record = b"" if key in layout.NOTES else source.read(key)
            replace(source, table=self.name).write(key, fields, record, replace=True)

        # While old and new shards are mixed, a void seal makes every reader refuse the table.
        self._objects.write(self._table.name_of(SEAL), [MAGIC], replace=True)
        _at_once(copy, [*new_shards, HEADER, layout.SETTINGS, layout.RECEIPTS, PROGRESS])
        self._delete(old_shards - new_shards)
        self._settle()
        copy(SEAL)
        replacement.delete()

    def delete(self) -> None:
        if self.is_busy:
            status = command_line("status", *self.arguments)
            raise Unavailable(f"{self.name} is being solved. {status} shows how far it is.")
        shards = self._own_shards()
        if (replacement := self.replacement()).exists:
            replacement.delete()
        self.depot().clear()
        self.checkpoints().clear()
        # The header goes last, so that a kill leaves an unfinished table.
        self._delete([SEAL], shards, set(layout.NOTES) - {HEADER}, [HEADER])
        self._settle()

    def pending_export(self) -> Fields | None:
        try:
            return self._table.fields(EXPORT_PENDING)
        except BadRecord:
            return {}

    def set_pending_export(self, settings: Fields | None) -> None:
        if settings is not None:
            self._table.write(EXPORT_PENDING, portable(settings), replace=True)
        elif self._table.has(EXPORT_PENDING):
            self._delete([EXPORT_PENDING])

    def _seeded(self, header: Fields) -> TableObjects:
        return replace(self._table, seed=lmdb_file.seed_of(header))

    def _progress(self) -> Fields:
        """Read the progress. Nothing depends on it, so damage to it is passed over."""
        with suppress(BadRecord):
            return self._table.fields(PROGRESS) or NO_PROGRESS
        return NO_PROGRESS

    def _own_shards(self) -> set[bytes]:
        """Return the keys of the stored shards, or raise BadInput if the folder is not ours.

        Names like ours are ours only where some object also bears our mark.
        """
        shards = {key for kind in FOLDERS for key in self._table.sizes(kind)}
        names = map(self._table.name_of, [*layout.NOTES, *shards])
        if not any(self._objects.read(name, 0, len(MAGIC)) == MAGIC for name in names):
            raise BadInput(
                f"Nothing in {self.where} bears gridsolve's mark, so it is left alone. "
                "Move it away."
            )
        return shards

    def _delete(self, *groups: Iterable[bytes]) -> None:
        for keys in groups:
            _at_once(lambda key: self._objects.delete(self._table.name_of(key)), keys)

    def _folders(self) -> list[str]:
        return [*(f"{self._table.folder}/{name}" for name in FOLDERS.values()), self._table.folder]

    def _settle(self) -> None:
        for folder in self._folders():
            self._objects.settle(folder)


def shared_stores(objects: Objects, prefix: str) -> list[SharedStore]:
    """Return a store for each folder whose name begins so. Not all of them need hold a table."""
    names = sorted(name for name in objects.folders(layout.TABLES) if name.startswith(prefix))
    return [SharedStore(objects, name) for name in names]


def _is_whole(table: TableObjects, key: bytes) -> bool:
    try:
        table.read(key)
    except BadRecord:
        return False
    return True


def _at_once(
    function: Callable[[bytes], Result], keys: Iterable[bytes]
) -> list[tuple[bytes, Result]]:
    """Call a function for many keys on threads, since a request mostly waits."""
    keys = list(keys)
    with ThreadPoolExecutor(layout.REQUESTS_AT_ONCE) as pool:
        return list(zip(keys, pool.map(function, keys), strict=True))
