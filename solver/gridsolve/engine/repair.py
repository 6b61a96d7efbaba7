"""Rebuilds a damaged table from what is still whole in it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gridsolve.engine.location import TableLocation
from gridsolve.engine.progress import Report
from gridsolve.engine.shards import solved_kinds
from gridsolve.engine.solve import NO_PROGRESS, solve_table
from gridsolve.engine.verify import verify_table
from gridsolve.errors import BadRecord, Damaged
from gridsolve.runtime.budget import Resources
from gridsolve.storage import lmdb_file
from gridsolve.storage.blocks import Blocks, record_seed
from gridsolve.storage.lmdb_file import FILE, Fields, NewerFormat
from gridsolve.storage.pages import PageTree
from gridsolve.storage.table import DISCOVERED, KEYS, PROGRESS, SETTINGS, SOLVED

_COMMIT_BYTES = 64 << 20


def repair_table(location: TableLocation, resources: Resources, settings: Fields, report: Report | None) -> bool:
    """Keep each shard whose checksums hold and solve the rest. If `verify` still objects, solve it all.

    The caller holds the table's lock. Returns False if there was nothing to repair.
    """
    try:
        if location.is_sealed:
            verify_table(location, resources, None, 0, report)
            return False
        with location.explaining_damage():
            location.check_pages()
    except Damaged as error:
        if isinstance(error.__context__, NewerFormat):
            raise
    for salvage in (True, False):
        with location.data.building(location.folder, location.header) as writer:
            writer.commit({SETTINGS: settings, PROGRESS: NO_PROGRESS})
            for records in _whole_shards(location, writer.seed) if salvage else ():
                writer.commit(records)
        try:
            solve_table(location, resources, settings, report)
            verify_table(location, resources, None, 0, report)
            break
        except Damaged:
            if not salvage:
                raise
    return True


def _whole_shards(location: TableLocation, seed: int) -> Iterator[dict[bytes, Any]]:
    """Batches of records. They are read without LMDB, which cannot be trusted with this file."""
    try:
        located = PageTree(location.folder / FILE, salvage=True).records
    except (BadRecord, OSError):
        return
    steps = {DISCOVERED: [KEYS], SOLVED: solved_kinds(location.encoding)}
    batch: dict[bytes, Any] = {}
    with (location.folder / FILE).open("rb") as file:

        def read(key: bytes) -> bytes:
            offset, length = located[key]
            file.seek(offset)
            return file.read(length)

        for key in located:
            with suppress(BadRecord, KeyError, OSError, ValueError):
                blocks = {kind + key[1:]: read(kind + key[1:]) for kind in steps[key[:1]]}
                for name, record in blocks.items():
                    Blocks(record_seed(seed, name), record).check()
                batch |= blocks | {key: lmdb_file.unpack(seed, key, read(key))}
            if sum(map(len, batch.values())) > _COMMIT_BYTES:
                yield batch
                batch = {}
    yield batch
