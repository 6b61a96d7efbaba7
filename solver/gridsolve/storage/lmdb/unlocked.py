"""Reads an LMDB file that may be written at any moment, for a user who cannot take LMDB's lock.

A reader tells LMDB's writer which pages it needs by an entry in the lock file. Without one, the
writer may reuse a page while it is being read. It leaves the pages of its last commit alone until
it has committed again, so a read holds if no commit came between its start and its end. Such reads
are plain ones, since LMDB itself would crash on a page that has changed.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from gridsolve.errors import BadRecord, Unavailable
from gridsolve.storage.lmdb.pages import PageTree, meta_pages

_MOST_ATTEMPTS = 1000


class UnlockedReader:
    """Each call sees one whole commit, and a later call may see a later one."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, key: bytes) -> memoryview | None:
        record = self._records(key).get(key)
        return None if record is None else memoryview(record)

    def items(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        return iter(self._records(prefix).items())

    def _records(self, prefix: bytes) -> dict[bytes, bytes]:
        with self._path.open("rb", buffering=0) as file:
            for _ in range(_MOST_ATTEMPTS):
                before = meta_pages(file)
                try:
                    located = PageTree(self._path, prefix=prefix).records
                except BadRecord:
                    if meta_pages(file) == before:
                        raise
                    continue
                records = {
                    key: os.pread(file.fileno(), length, offset)
                    for key, (offset, length) in located.items()
                }
                if not os.path.samestat(os.fstat(file.fileno()), self._path.stat()):
                    break  # a repair has put another file in its place
                if meta_pages(file) == before:
                    return records
        raise Unavailable(f"{self._path.parent} keeps changing while it is read. Try again.")
