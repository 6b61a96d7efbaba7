"""A shard as plain rows, and back, for those who need not know how its records hold them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Layout
from gridsolve.core.kernel import Keys, group_keys
from gridsolve.errors import BadRecord
from gridsolve.storage.codecs import packing
from gridsolve.storage.codecs.blocks import Buffer, record_seed
from gridsolve.storage.codecs.digest import digest, each_row
from gridsolve.storage.table import DISCOVERED, KEYS, SOLVED, VALUES, shard_key


class Rows(NamedTuple):
    """In the table's order. In a dense table the classes are 0 and the marks are row numbers."""

    classes: Words
    marks: Words
    values: list[Array]


def read_rows(layout: Layout, seed: int, read: Callable[[bytes], Buffer], shard: int) -> Rows:
    """Unpack a shard of the table with this seed, whose records `read` gives."""

    def stored(kind: bytes) -> tuple[int, Buffer]:
        key = shard_key(kind, shard)
        return record_seed(seed, key), memoryview(read(key))  # type: ignore[arg-type]

    keys = packing.unpack_keys(*stored(KEYS), layout) if layout.key_words else None
    values = packing.unpack_values(*stored(VALUES), layout, keys)
    if keys is None:
        return Rows(np.zeros(len(values[0]), np.int64), np.arange(len(values[0])), values)
    return Rows(*each_row(keys, layout.subset_bits, len(values[0])), values)


def records_of(
    layout: Layout, seed: int, shard: int, rows: Rows, needs: Sequence[int]
) -> dict[bytes, Any]:
    """All that a table with this seed holds of a finished shard.

    Raises BadRecord if the rows cannot be one.
    """
    keys_key, values_key, count = shard_key(KEYS, shard), shard_key(VALUES, shard), len(rows.marks)
    records: dict[bytes, Any] = {}
    keys = None
    if layout.key_words:
        keys = _keys(rows.classes, rows.marks, layout.subset_bits)
        records[keys_key] = packing.pack_keys(record_seed(seed, keys_key), keys, layout)[0]
        records[shard_key(DISCOVERED, shard)] = {"rows": count, "needs": [*map(int, needs)]}
    elif rows.classes.any() or not np.array_equal(rows.marks, np.arange(count)):
        raise BadRecord("its rows are out of order")
    records[shard_key(SOLVED, shard)] = {
        "rows": count,
        "digest": digest(shard, keys, layout.subset_bits, rows.values),
    }
    return records | {
        values_key: packing.pack_values(record_seed(seed, values_key), rows.values, layout, keys)
    }


def _keys(classes: Words, marks: Words, subset_bits: int) -> Keys:
    """A key is the last of its rows, the one with the largest subset."""
    new_class, later = classes[1:] > classes[:-1], marks[1:] > marks[:-1]
    if not (new_class | (classes[1:] == classes[:-1]) & later).all():
        raise BadRecord("its rows are out of order")
    last = np.flatnonzero(
        np.append(new_class | ((marks[1:] ^ marks[:-1]) >> subset_bits != 0), len(marks) > 0)
    )
    return group_keys(classes[last], marks[last])
