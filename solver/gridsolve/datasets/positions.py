"""The `positions` dataset: real positions with every move's value, for people and for machine learning."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from gridsolve.core.encoding import AnyEncoding, Read
from gridsolve.core.game import AnyGame
from gridsolve.core.values import Value, verdict_of
from gridsolve.datasets.sampling import choose

_MOVES_PER_BATCH = 50_000
_FEATURES = {
    "dots": pa.list_(pa.int8()),
    "segments": pa.list_(pa.int8()),
    "compensation_left": pa.bool_(),
    "piles": pa.list_(pa.int32()),
    "state": pa.int64(),
}
_VALUES = [("wins", pa.bool_()), ("margin", pa.int16()), ("plies", pa.int32()), ("grundy", pa.int32())]
_MOVE = pa.struct([("move", pa.string()), *_VALUES])

SCHEMA = pa.schema(
    [
        ("position", pa.string()),
        ("ply", pa.int32()),
        ("board", pa.string()),
        *_FEATURES.items(),
        ("to_move", pa.string()),
        ("winner", pa.string()),
        *_VALUES,
        ("moves", pa.list_(_MOVE)),
        ("mirror_id", pa.string()),
    ]
)


class _Row(NamedTuple):
    ply: int
    position: Any
    moves: list[tuple[str, Any]]


def batches_of(game: AnyGame, encoding: AnyEncoding, read: Read, count: int, seed: int) -> Iterator[pa.Table]:
    batch, listed = [], 0
    for ply, position in choose(game.rules, count, seed):
        batch.append(_Row(ply, position, game.rules.moves(position)))
        if (listed := listed + 1 + len(batch[-1].moves)) >= _MOVES_PER_BATCH:
            yield _table(game, encoding, read, batch)
            batch, listed = [], 0
    if batch:
        yield _table(game, encoding, read, batch)


def _table(game: AnyGame, encoding: AnyEncoding, read: Read, rows: Sequence[_Row]) -> pa.Table:
    positions = [*(row.position for row in rows), *(child for row in rows for _, child in row.moves)]
    values = map(tuple, encoding.values(positions, read).tolist())
    own = [next(values) for _ in rows]
    described = [
        _described(game, row, value, [next(values) for _ in row.moves]) for row, value in zip(rows, own, strict=True)
    ]
    return pa.Table.from_pylist(described, SCHEMA)


def _described(game: AnyGame, row: _Row, value: Value, children: Sequence[Value]) -> dict[str, Any]:
    rules, view, kind, mover = game.rules, game.view, game.rules.kind, game.rules.mover(row.position)
    ranked = sorted(
        zip(row.moves, children, strict=True), key=lambda move: kind.preference(mover, move[1]), reverse=True
    )
    return {
        "position": rules.format(row.position),
        "ply": row.ply,
        "board": view.draw(row.position),
        **view.features(row.position),
        "to_move": rules.to_move(row.position),
        **vars(verdict_of(kind, mover, value)),
        "moves": [{"move": name, **vars(verdict_of(kind, mover, child, True))} for (name, _), child in ranked],
        "mirror_id": view.mirror_id(row.position),
    }
