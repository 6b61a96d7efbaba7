"""Adopts a stored table of a user's game whose identity is not today's, if it has today's rows.

That is so of a table from before an edit that changed no rule, and of one whose identity left out
something that counts today. Nothing answers from such a table until all of it has been checked.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace

from gridsolve.core.encoding import SparseEncoding
from gridsolve.core.ids import SolutionId
from gridsolve.errors import BadRecord, CannotAccess, Damaged, Unavailable
from gridsolve.runtime.base import Done
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Meter, Report
from gridsolve.storage.codecs.blocks import Buffer, record_seed
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import (
    DISCOVERED,
    KEYS,
    SOLVED,
    SUMMARY,
    VALUES,
    Table,
    blocks_of,
    shard_key,
    shard_records,
)
from gridsolve.tables.discovery import discovery_for
from gridsolve.tables.dispatch import Dispatcher, result_of
from gridsolve.tables.location import TableLocation
from gridsolve.tables.room import demand_of, runtime_for
from gridsolve.tables.verify import verify_table


def adopt_earlier_table(
    location: TableLocation,
    resources: Resources,
    settings: Fields,
    report: Report | None,
    before_sealing: Callable[[], None] | None = None,
) -> bool:
    """Make the table at `location` out of an earlier one that agrees with it, if there is one.

    Returns whether there was. The caller holds the table's lock. The earlier table is kept.
    """
    candidates = (
        one for one in earlier_tables(location) if location.accepts_encoding(one.encoding.version)
    )
    return any(
        adopt(earlier, location, resources, settings, report, before_sealing)
        for earlier in candidates
    )


def adopt(
    earlier: TableLocation,
    location: TableLocation,
    resources: Resources,
    settings: Fields,
    report: Report | None,
    before_sealing: Callable[[], None] | None = None,
) -> bool:
    """Copy an earlier table to an empty location if it agrees with the rules. Say if it did."""
    if not _agrees(earlier, resources, report):
        return False
    target = TableLocation(location.place, location.game, location.scope, earlier.encoding.version)
    _copy(earlier, target, settings, report, before_sealing)
    return True


def retire_outdated_copies(location: TableLocation) -> None:
    """Delete the tables that this finished one takes the place of.

    Those have its very rows, and were solved from the same path by a version of gridsolve whose
    digests covered less.
    """
    if not (file := location.game.id.file) or not file.outdated_digests:
        return
    digest = location.open().summary["digest"]
    for earlier in earlier_tables(location):
        with suppress(Damaged, Unavailable, CannotAccess):  # A copy that stays does no harm.
            table = earlier.open()
            is_by_an_old_version = (
                table.settings.get("file") == file.game and "fingerprint" not in table.settings
            )
            if (
                is_by_an_old_version
                and earlier.id.source in file.outdated_digests
                and table.summary["digest"] == digest
            ):
                earlier.store.delete()


def earlier_tables(location: TableLocation) -> Iterator[TableLocation]:
    """Yield this grid's finished tables of other games that have the same name.

    The file may have been both edited and moved since, so only a check of its rows can tell.
    """
    if not (file := location.game.id.file):
        return
    for store in location.place.tables(f"{location.game.id.name}-{location.game.id.size}-"):
        if store.name == location.store.name:
            continue
        try:
            header, _ = store.described()
        except (BadRecord, OSError):
            continue
        stored = SolutionId.from_header(header)
        if not (stored.source and store.is_sealed and stored.folder_name == store.name):
            continue
        if replace(stored, source=file.digest) in location.possible_ids:
            yield location.stored_as(stored.source, stored.encoding)


def _agrees(earlier: TableLocation, resources: Resources, report: Report | None) -> bool:
    """Say whether today's rules reach exactly a table's states, and give each its value."""
    try:
        table = earlier.open()
        if not earlier.agrees_in_seeded_games(table):  # Most other rules fail at once.
            return False
        _check_discovery(earlier, table, resources, report)
        verify_table(earlier, resources, None, 0, report)
    except (BadRecord, Damaged):
        return False
    return True


def _check_discovery(
    location: TableLocation, table: Table, resources: Resources, report: Report | None
) -> None:
    """Discover each shard again, and raise BadRecord unless it has the stored keys."""
    encoding, discovered = location.encoding, _receipts(table, DISCOVERED)
    assert isinstance(encoding, SparseEncoding)
    unreached = set(discovered)
    needed = {need for receipt in discovered.values() for need in receipt["needs"]}
    if lacking := {*encoding.first_shards(), *needed} - unreached:
        raise BadRecord(f"it lacks shard {min(lacking)}")

    def compare(batch: list[Done]) -> None:
        for result in map(result_of, batch):
            if result.receipt:
                shard = result.step.shard
                if result.receipt["needs"] != discovered[shard]["needs"]:
                    raise BadRecord(f"shard {shard} leads to other shards")
                unreached.discard(shard)
                meter.advance(discovered[shard]["rows"])
            discovery.finish(result)

    demand = demand_of(encoding.estimate(), share=0.5)
    with runtime_for(location.data, resources, demand) as runtime:
        states = table.summary["states"]
        meter = Meter(report, location.name, "checking", states, nodes=runtime.nodes)
        dispatcher = Dispatcher(location, runtime, table.header)
        discovery = discovery_for(dispatcher, encoding, discovered, is_check=True)
        with closing(dispatcher.post):
            dispatcher.scheduler.run(discovery.take, compare)
    if unreached:
        raise BadRecord("it has shards that play does not reach")


def _copy(
    earlier: TableLocation,
    target: TableLocation,
    settings: Fields,
    report: Report | None,
    before_sealing: Callable[[], None] | None,
) -> None:
    """Copy a table under another header. A stopped copy is a table that a solve can finish."""
    table, seed = earlier.open(), lmdb_file.seed_of(target.header)
    meter = Meter(report, target.name, "copying", 2 * table.summary["states"])
    with target.store.writing(target.header, settings) as writer:
        access = target.store.worker_access(target.header)
        for receipt_kind, kind in ((DISCOVERED, KEYS), (SOLVED, VALUES)):
            for shard, receipt in sorted(
                _receipts(table, receipt_kind).items(), reverse=kind == VALUES
            ):
                key, receipt_key = shard_key(kind, shard), shard_key(receipt_kind, shard)
                with earlier.explaining_damage(), table.snapshot(readahead=True) as snapshot:
                    record = blocks_of(snapshot, kind, shard).with_seed(record_seed(seed, key))
                # A shared store takes the record at once. LMDB hands it back, to be committed.
                is_handed_back = bool(access.keep(receipt_key, receipt, {key: record}))
                records: dict[bytes, Buffer | Fields] = {key: record} if is_handed_back else {}
                writer.commit(records | {receipt_key: receipt}, writer.progress)
                meter.advance(receipt["rows"])
        writer.commit({SUMMARY: table.summary}, writer.progress)
        if before_sealing:
            before_sealing()


def _receipts(table: Table, kind: bytes) -> Mapping[int, Fields]:
    with table.snapshot() as snapshot:
        return shard_records(snapshot, kind)
