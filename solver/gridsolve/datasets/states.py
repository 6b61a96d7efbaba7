"""The `states` dataset: a whole table as Parquet, and back.

Rows come layer by layer and shard by shard, and row groups and files are cut by the number of rows
alone. So the same table always gives the same files.
"""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.core.encoding import AnyEncoding, DenseEncoding
from gridsolve.errors import BadRecord
from gridsolve.storage.shard_rows import Rows, records_of

BYTES_PER_UNPACKED_ROW = 40
SECONDS_PER_ROW = 70e-9
# One worker writes each file, so there should be many. But a manifest must list them all.
_WANTED_FILES = 2000
_LEAST_ROWS_PER_FILE = 4_000_000
_MOST_ROWS_PER_FILE = 32_000_000
_ROWS_PER_GROUP = 1 << 19
_ROWS_PER_PAGE = 1 << 16
_METADATA = b"gridsolve"


class ListedShard(NamedTuple):
    """A shard, as the metadata of a `states` file lists it."""

    shard: int
    rows: int
    needs: Sequence[int]
    """The shards that its moves lead to."""


class StoredShard(NamedTuple):
    listed: ListedShard
    first_group: int
    """The number of its first row group in its file."""


def split_into_files(
    encoding: AnyEncoding, needs: Mapping[int, Sequence[int]], rows: Mapping[int, int]
) -> list[list[ListedShard]]:
    """Return the shards of each file. A shard is never split, however large it is.

    They go by layers, so that most files can be written while the first layers are being solved.
    """
    even_share = sum(rows.values()) // _WANTED_FILES
    most_rows = min(max(even_share, _LEAST_ROWS_PER_FILE), _MOST_ROWS_PER_FILE)
    files: list[list[ListedShard]] = [[]]
    rows_in_file = 0
    for shard in sorted(rows, key=lambda shard: (encoding.layer(shard), shard)):
        its_rows = rows[shard]
        if rows_in_file and rows_in_file + its_rows > most_rows:
            files.append([])
            rows_in_file = 0
        its_needs = [] if isinstance(encoding, DenseEncoding) else needs[shard]
        files[-1].append(ListedShard(shard, its_rows, its_needs))
        rows_in_file += its_rows
    return files


def schema_of(
    encoding: AnyEncoding, shards: Sequence[ListedShard]
) -> tuple[pa.Schema, dict[str, Any]]:
    """Return the schema of a file with these shards, and the options that write it compactly."""
    nothing = np.empty(0, np.int64)
    empty_keys = encoding.name_keys(shards[0].shard, nothing, nothing)
    keys = {name: column.dtype for name, column in empty_keys.items()}
    values = {name: np.dtype(kind) for name, kind in encoding.layout.columns}
    types = {"encoding": np.dtype("i1"), "shard": np.dtype("i8")} | keys | values
    fields = [
        pa.field(name, pa.from_numpy_dtype(kind), nullable=False) for name, kind in types.items()
    ]
    wide_keys = [name for name, kind in keys.items() if kind.itemsize > 1]
    # A column that never changes is quickest to write as it is, and zstd makes it tiny.
    plain = ["encoding", "shard"]
    if encoding.layout.subset_bits:
        # The second word of a key falls back with each new class, so it has no small differences.
        # The columns of bytes are written nearly twice as fast by differences as by a dictionary.
        plain += wide_keys
        deltas = [name for name in types if name not in plain]
    else:
        deltas = wide_keys  # Keys are sorted, so the differences between them are small.
    options = {
        "use_dictionary": [name for name in types if name not in deltas + plain],
        "column_encoding": dict.fromkeys(deltas, "DELTA_BINARY_PACKED"),
        "write_statistics": ["shard", wide_keys[0]],
        "write_batch_size": _ROWS_PER_PAGE // 2,
        "max_rows_per_page": _ROWS_PER_PAGE,
    }
    return pa.schema(fields, {_METADATA: json.dumps({"shards": shards})}), options


def batches_of(
    encoding: AnyEncoding, rows: Rows, schema: pa.Schema, shard: ListedShard
) -> Iterator[pa.Table]:
    """Yield the rows of a shard, one row group at a time."""
    classes, marks, values = rows
    if len(marks) != shard.rows:
        raise BadRecord(f"shard {shard.shard} has the wrong number of rows")
    for start in range(0, shard.rows, _ROWS_PER_GROUP):
        part = slice(start, start + _ROWS_PER_GROUP)
        keys = encoding.name_keys(shard.shard, classes[part], marks[part])
        count = len(marks[part])
        constants = np.full(count, encoding.version, np.int8), np.full(count, shard.shard)
        yield pa.table(
            [*constants, *keys.values(), *(column[part] for column in values)], schema=schema
        )


def shards_in(encoding: AnyEncoding, path: Path) -> list[StoredShard]:
    """List the shards of a file.

    The file may come from anywhere. Here and in `records_from`, what is wrong raises BadRecord.
    """
    with _reading(path) as file:
        metadata = json.loads(file.schema_arrow.metadata[_METADATA])
        shards = [ListedShard(*shard) for shard in metadata["shards"]]
        if not file.schema_arrow.equals(schema_of(encoding, shards)[0]):
            raise BadRecord("its columns are not those of this game")
        stored, first_group = [], 0
        for shard in shards:
            if isinstance(encoding, DenseEncoding) and shard.rows != encoding.rows(shard.shard):
                raise BadRecord("its rows are out of order")
            if not 0 <= shard.rows <= file.metadata.num_rows:
                raise BadRecord("a shard has an impossible number of rows")
            stored.append(StoredShard(shard, first_group))
            first_group += -(-shard.rows // _ROWS_PER_GROUP)
        return stored


def records_from(
    encoding: AnyEncoding, seed: int, path: Path, shards: Sequence[StoredShard]
) -> Iterator[tuple[int, dict[bytes, Any]]]:
    """Yield the number of each of these shards of a file, with the table's records for it."""
    with _reading(path) as file:
        for shard, first_group in shards:
            rows = _read_shard(encoding, file, itertools.count(first_group), shard)
            yield shard.shard, records_of(encoding.layout, seed, shard.shard, rows, shard.needs)


@contextmanager
def _reading(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except (
        pa.ArrowException,
        OSError,
        ValueError,
        TypeError,
        LookupError,
        OverflowError,
        RuntimeError,
    ) as error:
        raise BadRecord(
            f"it is not a `states` file of gridsolve ({type(error).__name__})"
        ) from None


def _read_shard(
    encoding: AnyEncoding, file: pq.ParquetFile, groups: Iterator[int], shard: ListedShard
) -> Rows:
    """Read a shard from the next row groups of a file, whose numbers `groups` yields."""
    classes = np.empty(shard.rows, np.int64)
    marks = np.empty(shard.rows, np.int64)
    values = [np.empty(shard.rows, kind) for _, kind in encoding.layout.columns]
    names = [name for name in file.schema_arrow.names if name not in ("encoding", "shard")]
    for start in range(0, shard.rows, _ROWS_PER_GROUP):
        group = file.read_row_group(next(groups), names, use_threads=False)
        named = {name: group[name].to_numpy() for name in names}
        parts = [
            *encoding.pack_keys(shard.shard, named),
            *(named[name] for name, _ in encoding.layout.columns),
        ]
        for column, part in zip([classes, marks, *values], parts, strict=True):
            column[start : start + _ROWS_PER_GROUP] = part
    return Rows(classes, marks, values)
