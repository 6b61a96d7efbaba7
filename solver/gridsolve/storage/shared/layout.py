"""The objects of one table.

    shards/TABLE/header            what the table is; its hash seeds the checksums of the shards
                 keys/SHARD        a record of blocks, with the receipt of the shard's discovery
                 carry/SHARD       a record of blocks, written before the values
                 values/SHARD      a record of blocks, with the receipt of the shard's solve
                 receipts, seal    written last; the seal has the summary
                 settings, progress, export-pending     replaced as a run goes on
                 replacement/      the same again, while a repair solves the whole table afresh
                 parcels/          what tasks send each other during a run, as depot.py writes it
                 checkpoints/      likewise, how far a layer with cycles has got

All but those two are | MAGIC | length of the fields | fields, with their checksum | record |.
"""

import functools
import re
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import tenacity

from gridsolve.errors import BadRecord, Unavailable
from gridsolve.storage.codecs.blocks import Blocks, Buffer, record_seed
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.objects.base import MAGIC, SUFFIX, Objects
from gridsolve.storage.table import CARRY, DISCOVERED, KEYS, SOLVED, VALUES, shard_key

TABLES, REPLACEMENT, PARCELS, CHECKPOINTS = "shards", "replacement", "parcels", "checkpoints"
HEADER, RECEIPTS, SEAL, SETTINGS, PROGRESS, EXPORT_PENDING = NOTES = (
    b"header", b"receipts", b"seal", b"settings", b"progress", b"export-pending",
)  # fmt: skip
FOLDERS = {KEYS: "keys", VALUES: "values", CARRY: "carry"}
CARRIER = {DISCOVERED: KEYS, SOLVED: VALUES}
"""The record whose object holds each kind of receipt."""

REQUESTS_AT_ONCE = 16

_FIELDS_AT = len(MAGIC) + 8
_USUAL_HEAD_BYTES = 4096
_SHARD_NAME = re.compile(rf"([0-9a-f]{{16}}){re.escape(SUFFIX)}")

# An object may be harmed on its way here, or not be seen yet. Only the third bad reading counts.
reread = tenacity.retry(
    retry=tenacity.retry_if_exception_type(BadRecord),
    stop=tenacity.stop_after_attempt(3),
    wait=tenacity.wait_exponential(0.02),
    reraise=True,
)


class Head(NamedTuple):
    fields: Fields
    start: int
    """Where the record begins in the object."""
    length: int


@dataclass(frozen=True)
class TableObjects:
    """Reads and writes a table's objects, by the keys that the same records have in LMDB.

    Once it has the table's seed, it is also the `WorkerAccess` that tasks are given.
    """

    objects: Objects
    table: str
    seed: int = 0
    is_shared = True

    @property
    def is_remote(self) -> bool:
        return self.objects.is_remote

    @property
    def folder(self) -> str:
        return f"{TABLES}/{self.table}"

    def name_of(self, key: bytes) -> str:
        inside = key.decode() if key in NOTES else f"{FOLDERS[key[:1]]}/{key[1:].hex()}"
        return f"{self.folder}/{inside}{SUFFIX}"

    def has(self, key: bytes) -> bool:
        return self.objects.has(self.name_of(key))

    def sizes(self, kind: bytes) -> dict[bytes, int]:
        listed = self.objects.sizes(f"{self.folder}/{FOLDERS[kind]}")
        named = ((_SHARD_NAME.fullmatch(name), size) for name, size in listed.items())
        return {shard_key(kind, int(name[1], 16)): size for name, size in named if name}

    def write(
        self, key: bytes, fields: Fields, record: Buffer = b"", replace: bool = False
    ) -> None:
        packed = lmdb_file.pack(self._seed_for(key), key, {"fields": fields, "length": len(record)})
        self.objects.write(
            self.name_of(key), [MAGIC, len(packed).to_bytes(8, "little"), packed, record], replace
        )

    @reread
    def head(self, key: bytes) -> Head | None:
        """Read an object's fields without fetching its record."""
        return self._read_head(key)

    def fields(self, key: bytes) -> Fields | None:
        head = self.head(key)
        return head and head.fields

    @reread
    def required(self, key: bytes) -> Head:
        if (head := self._read_head(key)) is None:
            raise self.bad(key, "is missing")
        return head

    @reread
    def read(self, key: bytes) -> memoryview:
        """Read a record, and check every checksum in it."""
        if (data := self.objects.read(self.name_of(key))) is None:
            raise self.bad(key, "is missing")
        head = self._parse(key, data)
        record = memoryview(data)[head.start :]
        if len(record) != head.length:
            raise self.bad(key, "has the wrong length")
        try:
            Blocks(record_seed(self.seed, key), record).check()
        except BadRecord:
            raise self.bad(key, "fails its checksum") from None
        return record

    def require_visible(self) -> None:
        """Refuse a node that lacks the mount, which would write to a folder of its own."""
        # A mount can go away during a run. A bucket cannot, and asking it takes a request.
        is_visible = self._was_visible if self.is_remote else self._is_visible()
        if not is_visible:
            raise Unavailable(
                f"{socket.gethostname()} does not see the table in {self.objects.address}. "
                "The store must be the same on every node. All finished work is kept."
            )

    def receipt(self, key: bytes) -> Fields | None:
        return self.fields(CARRIER[key[:1]] + key[1:])

    def keep(self, key: bytes, receipt: Fields, records: Mapping[bytes, Buffer]) -> list[Buffer]:
        carrier = CARRIER[key[:1]] + key[1:]
        for other in records.keys() - {carrier}:
            self.write(other, {}, records[other])
        self.write(carrier, receipt, records[carrier])
        return []

    def bad(self, key: bytes, fault: str) -> BadRecord:
        return BadRecord(f"{self.objects.address}/{self.name_of(key)} {fault}")

    def _is_visible(self) -> bool:
        # NFS may need the first look to forget that the table was absent.
        return self.has(HEADER) or self.has(SEAL) or self.has(HEADER)

    @functools.cached_property
    def _was_visible(self) -> bool:
        return self._is_visible()

    def _read_head(self, key: bytes) -> Head | None:
        if (data := self.objects.read(self.name_of(key), 0, _USUAL_HEAD_BYTES)) is None:
            return None
        if _start_of_record(data) > _USUAL_HEAD_BYTES:
            data = self.objects.read(self.name_of(key)) or b""
        return self._parse(key, data)

    def _parse(self, key: bytes, data: bytes) -> Head:
        start = _start_of_record(data)
        try:
            described = lmdb_file.unpack(self._seed_for(key), key, data[_FIELDS_AT:start])
        except BadRecord:
            raise self.bad(key, "fails its checksum") from None
        return Head(described["fields"], start, described["length"])

    def _seed_for(self, key: bytes) -> int:
        """Return the seed of an object's checksum. Notes are read before the table's is known."""
        return self.seed if key == RECEIPTS or key not in NOTES else 0


def _start_of_record(data: bytes) -> int:
    if not data.startswith(MAGIC):
        return 0
    return _FIELDS_AT + int.from_bytes(data[len(MAGIC) : _FIELDS_AT], "little")
