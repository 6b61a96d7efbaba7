"""Rebuilds a damaged table from what is still whole in it."""

from gridsolve.engine.location import TableLocation
from gridsolve.engine.progress import Report
from gridsolve.engine.shards import solved_kinds
from gridsolve.engine.solve import solve_table
from gridsolve.engine.verify import verify_table
from gridsolve.errors import Damaged
from gridsolve.runtime.budget import Resources
from gridsolve.storage.lmdb_file import Fields, NewerFormat
from gridsolve.storage.table import DISCOVERED, KEYS, SOLVED


def repair_table(location: TableLocation, resources: Resources, settings: Fields, report: Report | None) -> bool:
    """Keep each shard whose checksums hold and solve the rest. If `verify` still objects, solve it all.

    The caller holds the table's lock. Returns False if there was nothing to repair.
    """
    try:
        if location.is_sealed:
            verify_table(location, resources, None, 0, report)
            return False
        with location.explaining_damage():
            location.check_unfinished()
    except Damaged as error:
        if isinstance(error.__context__, NewerFormat):
            raise
    for salvage in (True, False):
        steps = {DISCOVERED: [KEYS], SOLVED: solved_kinds(location.encoding)}
        location.store.salvage(location.header, settings, steps if salvage else {})
        try:
            solve_table(location, resources, settings, report)
            verify_table(location, resources, None, 0, report)
            break
        except Damaged:
            if not salvage:
                raise
    return True
