"""The columns of the datasets `outcomes` and `positions`.

Every game has them all, so that one folder reads as one table.
"""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, BinaryIO, get_args, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq

from gridsolve.answers.outcomes import VERDICT_FIELDS, Outcome, StarterOutcome
from gridsolve.core.parameters import as_params
from gridsolve.core.values import Verdict

_ARROW_TYPES = {bool: pa.bool_(), int: pa.int32(), str: pa.string()}
_OTHER_WIDTHS = {"margin": pa.int16(), "score": pa.int64()}


def _verdict_type(name: str) -> pa.DataType:
    """Return the type of the column for a field of `Verdict`, from that field's annotation."""
    if name in _OTHER_WIDTHS:
        return _OTHER_WIDTHS[name]
    hint = _HINTS[name]
    # The first member of `int | None` is its type, since any column may be null.
    members = get_args(hint) or [hint]
    return _ARROW_TYPES[members[0]]


_HINTS = get_type_hints(Verdict)
_VERDICT = [(name, _verdict_type(name)) for name in VERDICT_FIELDS]

OUTCOMES = pa.schema(
    [
        ("grid", pa.string()),
        *_VERDICT,
        ("winning_moves", pa.list_(pa.string())),
        ("moves_complete", pa.bool_()),
        ("starter", pa.string()),
        ("by_starter", pa.list_(pa.struct([("starter", pa.string()), *_VERDICT]))),
        ("outcome_class", pa.string()),
        ("method", pa.string()),
        ("certified", pa.bool_()),
        ("misere", pa.bool_()),
        ("depth", pa.int32()),
        ("start", pa.string()),
        ("source", pa.string()),
        ("states", pa.int64()),
        ("digest", pa.string()),
        ("rules", pa.int16()),
        ("encoding", pa.int16()),
        ("software", pa.string()),
        ("params", pa.string()),
        ("search_nodes", pa.int64()),
        ("search_seconds", pa.float64()),
    ]
)

# Without this, pandas reads whole numbers as floats where some are null, and a float holds only 53
# bits.
_FOR_PANDAS = {
    "index_columns": [],
    "columns": [
        {"name": "state", "field_name": "state", "pandas_type": "int64", "numpy_type": "Int64"}
    ],
}
POSITIONS = pa.schema(
    [
        ("position", pa.string()),
        ("ply", pa.int32()),
        ("board", pa.string()),
        ("dots", pa.list_(pa.int8())),
        ("segments", pa.list_(pa.int8())),
        ("compensation_left", pa.bool_()),
        ("piles", pa.list_(pa.int32())),
        ("state", pa.int64()),
        ("to_move", pa.string()),
        *_VERDICT,
        ("moves", pa.list_(pa.struct([("move", pa.string()), *_VERDICT]))),
        ("mirror_id", pa.string()),
    ],
    {"pandas": json.dumps(_FOR_PANDAS)},
)

SHARED = {"outcomes": OUTCOMES, "positions": POSITIONS}
"""The datasets whose columns are the same for every game."""
ONE_ROW = {"use_dictionary": False, "write_statistics": False, "store_schema": False}
"""Options of a writer that halve a file of one row."""


def outcome_row(outcome: Outcome, source: str | None) -> pa.Table:
    # Most readers take `game` and `size` from the path, and fail if the file has them too. `grid`
    # is for the others.
    flags = {"certified": bool(outcome.certified), "misere": bool(outcome.misere)}
    row = asdict(outcome) | flags | {"grid": f"{outcome.game} {outcome.size}", "source": source}
    row["params"] = outcome.params and json.dumps(outcome.params)
    return pa.Table.from_pylist([row], OUTCOMES)


def read_outcome(path: Path | BinaryIO) -> tuple[Outcome, str | None]:
    """Return the outcome and the source that `outcome_row` was given, from its file.

    Raises ValueError for any other file.
    """
    try:
        with pq.ParquetFile(path) as file:
            (row,) = file.read().to_pylist()
        known: dict[str, Any] = {
            field.name: row[field.name] for field in fields(Outcome) if field.name in row
        }
        known |= {name: row.get(name) or None for name in ("certified", "misere")}
        known["params"] = dict(as_params(json.loads(row.get("params") or "{}"))) or None
        known["winning_moves"] = tuple(row["winning_moves"])
        by_starter = tuple(StarterOutcome(**one) for one in row.get("by_starter") or ())
        known["by_starter"] = by_starter or None
        return Outcome(*row["grid"].split(), **known), row.get("source")
    except (pa.ArrowException, OSError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(error) from None
