"""Reads a finished table in a shared store. A lookup fetches only the pages that it needs."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.shared.layout import RECEIPTS, SEAL, TableObjects
from gridsolve.storage.table import RecordReader, Table, shard_key

_PAGE_BYTES, _PAGES_KEPT, _HEADS_KEPT = 1 << 17, 256, 4096


class SharedTable(Table):
    def __init__(self, objects: TableObjects) -> None:
        super().__init__()
        seal = objects.required(SEAL).fields
        self.header, self.summary, self.settings = seal["header"], seal["summary"], seal["settings"]
        lmdb_file.check_format(self.header)
        self.seed = lmdb_file.seed_of(self.header)
        self.objects = replace(objects, seed=self.seed)
        self.head = functools.lru_cache(_HEADS_KEPT)(self.objects.required)
        self.page = functools.lru_cache(_PAGES_KEPT)(self._fetch_page)

    @contextmanager
    def snapshot(self, readahead: bool = False) -> Iterator[RecordReader]:
        yield _Reader(self, readahead)

    @functools.cached_property
    def receipts(self) -> dict[bytes, list[tuple[int, Fields]]]:
        return {
            kind.encode(): some for kind, some in self.objects.required(RECEIPTS).fields.items()
        }

    def _fetch_page(self, key: bytes, number: int) -> bytes:
        start = self.head(key).start + number * _PAGE_BYTES
        return self.objects.objects.read(self.objects.name_of(key), start, _PAGE_BYTES) or b""


class _Reader:
    def __init__(self, table: SharedTable, whole_records: bool) -> None:
        self._table, self._whole_records, self.seed = table, whole_records, table.seed

    def has(self, key: bytes) -> bool:
        return self._table.objects.has(key)

    def view(self, key: bytes) -> Any:
        return (
            self._table.objects.read(key) if self._whole_records else _PagedRecord(self._table, key)
        )

    def each(self, prefix: bytes) -> Iterator[tuple[bytes, Fields]]:
        return (
            (shard_key(prefix, shard), fields) for shard, fields in self._table.receipts[prefix]
        )


class _PagedRecord:
    """A record that is fetched as it is sliced."""

    def __init__(self, table: SharedTable, key: bytes) -> None:
        self._table, self._key = table, key

    def __len__(self) -> int:
        return self._table.head(self._key).length

    def __bytes__(self) -> bytes:
        return bytes(self._table.objects.read(self._key))

    def __getitem__(self, part: slice) -> bytes:
        start, end, _ = part.indices(len(self))
        first, skipped = divmod(start, _PAGE_BYTES)
        pages = (
            self._table.page(self._key, number) for number in range(first, -(-end // _PAGE_BYTES))
        )
        return b"".join(pages)[skipped : skipped + end - start]
