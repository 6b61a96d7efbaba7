"""The `states` dataset: a whole table as Parquet, and back.

Rows come shard by shard, in the table's own order, and no row group or file splits its rows by any
other rule than the table's. So the same table always gives the same files.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import AnyEncoding, DenseEncoding
from gridsolve.core.kernel import Keys, group_keys
from gridsolve.errors import BadRecord
from gridsolve.storage import packing
from gridsolve.storage.blocks import record_seed
from gridsolve.storage.table import DISCOVERED, KEYS, SOLVED, VALUES, Table, shard_key, shard_records

ROWS_PER_FILE = 32_000_000
_ROWS_PER_GROUP = 1 << 19
_METADATA = b"gridsolve"


class Shard(NamedTuple):
    shard: int
    rows: int
    needs: list[int]


def split_into_files(table: Table) -> list[list[Shard]]:
    with table.snapshot() as snapshot:
        discovered, solved = shard_records(snapshot, DISCOVERED), shard_records(snapshot, SOLVED)
    files: list[list[Shard]] = [[]]
    rows = 0
    for shard, fields in sorted(solved.items()):
        if rows and rows + fields["rows"] > ROWS_PER_FILE:
            files.append([])
            rows = 0
        files[-1].append(Shard(shard, fields["rows"], discovered[shard]["needs"] if discovered else []))
        rows += fields["rows"]
    return files


def schema_of(encoding: AnyEncoding, shards: Sequence[Shard]) -> tuple[pa.Schema, dict[str, Any]]:
    """The columns, and the options that write them compactly."""
    nothing = np.empty(0, np.int64)
    keys = {name: column.dtype for name, column in encoding.name_keys(shards[0].shard, nothing, nothing).items()}
    types = (
        {"encoding": np.dtype("i1"), "shard": np.dtype("i8")}
        | keys
        | {name: np.dtype(kind) for name, kind in encoding.layout.columns}
    )
    fields = [pa.field(name, pa.from_numpy_dtype(kind), nullable=False) for name, kind in types.items()]
    deltas = [name for name, kind in keys.items() if kind.itemsize > 1]
    options = {
        "use_dictionary": [name for name in types if name not in deltas],
        "column_encoding": dict.fromkeys(deltas, "DELTA_BINARY_PACKED"),
        "write_statistics": ["shard", deltas[0]],
    }
    return pa.schema(fields, {_METADATA: json.dumps({"shards": shards})}), options


def batches_of(encoding: AnyEncoding, table: Table, schema: pa.Schema, shard: Shard) -> Iterator[pa.Table]:
    def stored(kind: bytes) -> tuple[int, bytes]:
        key = shard_key(kind, shard.shard)
        return record_seed(table.seed, key), table.get(key)

    values = packing.unpack_values(*stored(VALUES), [kind for _, kind in encoding.layout.columns])
    if encoding.layout.key_words:
        classes, marks = packing.each_row(packing.unpack_keys(*stored(KEYS)), encoding.layout.subset_bits, shard.rows)
    else:
        classes = marks = np.arange(shard.rows)
    for start in range(0, shard.rows, _ROWS_PER_GROUP):
        part = slice(start, start + _ROWS_PER_GROUP)
        keys, count = encoding.name_keys(shard.shard, classes[part], marks[part]), len(marks[part])
        constants = np.full(count, encoding.version, np.int8), np.full(count, shard.shard)
        yield pa.table([*constants, *keys.values(), *(column[part] for column in values)], schema=schema)


def records_from(encoding: AnyEncoding, seed: int, path: Path) -> Iterator[tuple[int, dict[bytes, Any]]]:
    """Each shard of a file, with the table's records for it."""
    try:
        with pq.ParquetFile(path) as file:
            shards = [Shard(*shard) for shard in json.loads(file.schema_arrow.metadata[_METADATA])["shards"]]
            if not file.schema_arrow.equals(schema_of(encoding, shards)[0]):
                raise BadRecord("its columns are not those of this game")
            groups = iter(range(file.num_row_groups))
            for shard in shards:
                yield shard.shard, _records(encoding, seed, shard, _read_shard(encoding, file, groups, shard))
    except (pa.ArrowException, OSError, ValueError, TypeError, LookupError, OverflowError, RuntimeError) as error:
        raise BadRecord(f"it is not a `states` file of gridsolve ({type(error).__name__})") from None


def _read_shard(encoding: AnyEncoding, file: pq.ParquetFile, groups: Iterator[int], shard: Shard) -> list[Array]:
    """Classes, marks and values."""
    if not 0 <= shard.rows <= file.metadata.num_rows:
        raise BadRecord("a shard has an impossible number of rows")
    columns = [np.empty(shard.rows, kind) for kind in ("i8", "i8", *(kind for _, kind in encoding.layout.columns))]
    names = [name for name in file.schema_arrow.names if name not in ("encoding", "shard")]
    for start in range(0, shard.rows, _ROWS_PER_GROUP):
        group = file.read_row_group(next(groups), names, use_threads=False)
        named = {name: group[name].to_numpy() for name in names}
        parts = [*encoding.pack_keys(shard.shard, named), *(named[name] for name, _ in encoding.layout.columns)]
        for column, part in zip(columns, parts, strict=True):
            column[start : start + _ROWS_PER_GROUP] = part
    return columns


def _records(encoding: AnyEncoding, seed: int, shard: Shard, columns: list[Array]) -> dict[bytes, Any]:
    classes, marks, *values = columns
    keys_key, values_key = shard_key(KEYS, shard.shard), shard_key(VALUES, shard.shard)
    records: dict[bytes, Any] = {values_key: packing.pack_values(record_seed(seed, values_key), values)}
    keys = None
    if encoding.layout.key_words:
        keys = _keys(classes, marks, encoding.layout.subset_bits)
        records[keys_key] = packing.pack_keys(record_seed(seed, keys_key), keys, encoding.layout.subset_bits)[0]
        records[shard_key(DISCOVERED, shard.shard)] = {"rows": shard.rows, "needs": [int(need) for need in shard.needs]}
    elif (
        not isinstance(encoding, DenseEncoding)
        or classes.any()
        or not np.array_equal(marks, np.arange(encoding.rows(shard.shard)))
    ):
        raise BadRecord("its rows are out of order")
    digest = packing.digest(shard.shard, keys, encoding.layout.subset_bits, values)
    return records | {shard_key(SOLVED, shard.shard): {"rows": shard.rows, "digest": digest}}


def _keys(classes: Words, marks: Words, subset_bits: int) -> Keys:
    """A key is the last of its rows, the one with the largest subset."""
    new_class, later = classes[1:] > classes[:-1], marks[1:] > marks[:-1]
    if not (new_class | (classes[1:] == classes[:-1]) & later).all():
        raise BadRecord("its rows are out of order")
    last = np.flatnonzero(np.append(new_class | (marks[1:] ^ marks[:-1] >= 1 << subset_bits), len(marks) > 0))
    return group_keys(classes[last], marks[last])
