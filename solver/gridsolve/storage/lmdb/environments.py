"""Open LMDB files. LMDB lets a process open each only once, so threads share it."""

import resource
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import lmdb

MOST_READERS = 1024
_MOST_SPARE_BYTES = 64 << 30
_LARGEST_PAGE = 1 << 16

_open: dict[Path, "Environment"] = {}
_opening = threading.Condition()


class Environment:
    """One open file. Its map takes address space, which may be limited, so it grows with it."""

    def __init__(self, path: Path, readonly: bool, lock: bool, readahead: bool) -> None:
        self._path, self.users = path, 0
        self._transactions, self._growing, self._changed = 0, False, threading.Condition()
        self._map_bytes = _map_bytes(path) if lock else 1  # LMDB rounds it up to what the file uses
        self._lmdb = lmdb.open(
            str(path),
            subdir=False,
            lib_version=0,
            mode=0o666,
            readonly=readonly,
            lock=lock,
            readahead=readahead,
            map_size=self._map_bytes,
            max_readers=MOST_READERS,
        )
        if lock:
            self._lmdb.reader_check()

    @contextmanager
    def reading(self) -> Iterator[Any]:
        while True:
            with self._in_use() as mapped:
                try:
                    transaction = self._lmdb.begin(buffers=True)
                except lmdb.MapResizedError:
                    pass  # the writer is another process, and has outgrown this map
                else:
                    with transaction:
                        yield transaction
                    return
            self._grow(mapped)

    def write(self, records: dict[bytes, Any]) -> None:
        """Commit records. The thread must not be reading, as a map cannot grow under a reader."""
        while True:
            try:
                with self._in_use() as mapped, self._lmdb.begin(write=True) as transaction:
                    for key, record in records.items():
                        transaction.put(key, record)
                return
            except lmdb.MapFullError:
                self._grow(mapped)

    def close(self) -> None:
        self._lmdb.close()

    @contextmanager
    def _in_use(self) -> Iterator[int]:
        """Count a transaction for as long as it lasts, and give the size of the map."""
        with self._changed:
            self._changed.wait_for(lambda: not self._growing)
            self._transactions += 1
        try:
            yield self._map_bytes
        finally:
            with self._changed:
                self._transactions -= 1
                self._changed.notify_all()

    def _grow(self, too_few_bytes: int) -> None:
        """Enlarge the map once no transaction uses it, unless another thread has done so."""
        with self._changed:
            self._changed.wait_for(lambda: not self._growing)
            if self._map_bytes > too_few_bytes:
                return
            self._growing = True
            try:
                self._changed.wait_for(lambda: not self._transactions)
                self._map_bytes = _map_bytes(self._path, too_few_bytes)
                self._lmdb.set_mapsize(self._map_bytes)
            finally:
                self._growing = False
                self._changed.notify_all()


@contextmanager
def opened(
    file: Path, readonly: bool = False, lock: bool = True, readahead: bool = True
) -> Iterator[Environment]:
    """Open a file, or share the opening that another thread has."""
    path = file.resolve()
    with _opening:
        if not readonly:
            _opening.wait_for(lambda: path not in _open)  # readers may have opened it read-only
        environment = _open[path] = _open.get(path) or Environment(path, readonly, lock, readahead)
        environment.users += 1
    try:
        yield environment
    finally:
        with _opening:
            environment.users -= 1
            if not environment.users:
                _open.pop(path).close()
                _opening.notify_all()


def spare_bytes() -> int:
    """Return how far a map reaches past its file."""
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return (
        _MOST_SPARE_BYTES
        if limit == resource.RLIM_INFINITY
        else min(limit // 32, _MOST_SPARE_BYTES)
    )


def _map_bytes(path: Path, least: int = 0) -> int:
    used = path.stat().st_size if path.exists() else 0
    return (max(used, least) + spare_bytes()) // _LARGEST_PAGE * _LARGEST_PAGE
