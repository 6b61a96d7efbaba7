"""Rebuilds a damaged table from what is still whole in it.

Nothing that may be sound is deleted before its replacement exists. Only a shard that fails its
checksums is dropped. If that does not mend the table, a whole new one is solved beside it, and
takes its place once it is verified.
"""

from contextlib import suppress

from gridsolve.errors import BadRecord, Damaged
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Report
from gridsolve.storage.lmdb.lmdb_file import Fields, NewerFormat
from gridsolve.storage.table import DISCOVERED, KEYS, SOLVED
from gridsolve.tables.location import TableLocation
from gridsolve.tables.shards import solved_kinds
from gridsolve.tables.solve import solve_table
from gridsolve.tables.verify import verify_table


def repair_table(
    location: TableLocation, resources: Resources, settings: Fields, report: Report | None
) -> bool:
    """Make the table sound and sealed. Returns False if there was nothing to repair.

    The caller holds the table's lock. A repair that was stopped goes on where it was.
    """
    store, replacement = location.store, location.store.replacement()
    if _is_finished_and_sound(location, resources, report):
        if replacement.exists:
            replacement.delete()
        return False
    steps = {DISCOVERED: [KEYS], SOLVED: solved_kinds(location.encoding)}
    if not replacement.exists and store.salvage(location.header, settings, steps):
        with suppress(Damaged):
            _finish_and_verify(location, resources, settings, report)
            return True
    _solve_replacement(location, resources, settings, report)
    with location.explaining_damage():
        store.take_replacement()
    store.checkpoints().clear()
    return True


def _is_finished_and_sound(
    location: TableLocation, resources: Resources, report: Report | None
) -> bool:
    """Raises Damaged for a table of a newer format, which must be left alone."""
    try:
        if location.is_sealed:
            verify_table(location, resources, None, 0, report)
            return True
        with location.explaining_damage():
            location.check_unfinished()
    except Damaged as error:
        if isinstance(error.__context__, NewerFormat):
            raise
    return False


def _solve_replacement(
    location: TableLocation, resources: Resources, settings: Fields, report: Report | None
) -> None:
    """Leave a verified replacement, or raise. One that is damaged itself is not kept."""
    store = location.store.replacement()
    replacement = TableLocation(
        location.place, location.game, location.scope, location.encoding.version, store
    )
    if store.exists and not _has_its_own_header(replacement):
        store.delete()
    try:
        with store.locked():
            _finish_and_verify(replacement, resources, settings, report)
    except Damaged:
        store.delete()
        raise


def _has_its_own_header(location: TableLocation) -> bool:
    try:
        return location.store.described()[0] == location.header
    except BadRecord:
        return False


def _finish_and_verify(
    location: TableLocation, resources: Resources, settings: Fields, report: Report | None
) -> None:
    if not location.is_sealed:
        solve_table(location, resources, settings, report)
    verify_table(location, resources, None, 0, report)
