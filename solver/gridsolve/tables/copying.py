"""Copies a finished table from a shared store into the data directory, as LMDB."""

from collections.abc import Iterator

from gridsolve.core.amounts import format_bytes
from gridsolve.core.encoding import SparseEncoding
from gridsolve.errors import BadRecord, Damaged, Unavailable
from gridsolve.runtime.progress import Meter, Report
from gridsolve.storage.lmdb.lmdb_file import NewerFormat
from gridsolve.storage.lmdb_store import LmdbStore, Records
from gridsolve.storage.table import (
    DISCOVERED,
    KEYS,
    SETTINGS,
    SOLVED,
    SUMMARY,
    Table,
    seal,
    shard_key,
    shard_records,
)
from gridsolve.tables.location import TableLocation
from gridsolve.tables.shards import each_shard, solved_kinds
from gridsolve.tables.solve import summary_of


def copy_to_lmdb(location: TableLocation, report: Report | None) -> None:
    """Copy a table, which appears only when it is whole. It replaces one that is not sound."""
    table, store = location.open(), LmdbStore(location.data, location.store.name)
    free, needed = store.room().free_bytes, location.store.size
    with store.locked():
        if (digest := _sealed_digest(location.within(location.data))) == table.summary["digest"]:
            return
        if digest:
            raise Damaged(
                f"{store.where} has another table of {location.name}, which was kept. "
                "Use another --data."
            )
        if needed > free:
            raise Unavailable(
                f"{location.name} needs {format_bytes(needed)} of disk, "
                f"and {location.data.path} has {format_bytes(free)} free. Nothing was changed."
            )
        with location.explaining_damage():
            store.build(table.header, _records(location, table, report), seal)


def _sealed_digest(local: TableLocation) -> str | None:
    """Return the digest of a sound table, or None. One of a newer format raises Damaged."""
    with local.explaining_damage():
        try:
            return str(local.store.open().summary["digest"]) if local.is_sealed else None
        except NewerFormat:
            raise
        except BadRecord:
            return None


def _records(location: TableLocation, table: Table, report: Report | None) -> Iterator[Records]:
    with table.snapshot() as snapshot:
        receipts = {kind: shard_records(snapshot, kind) for kind in (DISCOVERED, SOLVED)}
    if summary_of(receipts[SOLVED], 0)["digest"] != table.summary["digest"]:
        raise BadRecord("its shards do not add up to its digest")
    kinds = solved_kinds(location.encoding)
    if isinstance(location.encoding, SparseEncoding):
        kinds = [KEYS, *kinds]
    meter = Meter(report, location.name, "copying", table.summary["states"])

    def fetch(shard: int) -> Records:
        blocks = {shard_key(kind, shard): table.get(shard_key(kind, shard)) for kind in kinds}
        return blocks | {
            shard_key(kind, shard): some[shard] for kind, some in receipts.items() if some
        }

    for shard, records in each_shard(fetch, receipts[SOLVED]):
        yield records
        meter.advance(receipts[SOLVED][shard]["rows"])
    yield {SUMMARY: table.summary, SETTINGS: table.settings}
