"""The `positions` dataset: real positions with every move's value, for people and for machine learning."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from gridsolve.datasets.sampling import choose
from gridsolve.games.base import Game, Read, Values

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


def batches_of(game: Game[Any], read: Read, count: int, seed: int) -> Iterator[pa.Table]:
    batch, listed = [], 0
    for ply, position in choose(game, count, seed):
        batch.append(_Row(ply, position, game.moves(position)))
        if (listed := listed + 1 + len(batch[-1].moves)) >= _MOVES_PER_BATCH:
            yield _table(game, read, batch)
            batch, listed = [], 0
    if batch:
        yield _table(game, read, batch)


def _table(game: Game[Any], read: Read, rows: Sequence[_Row]) -> pa.Table:
    values = game.assess([row.position for row in rows], read)
    described = [_described(game, row, wins) for row, wins in zip(rows, values.wins, strict=True)]
    columns = _arrays(values) | {"moves": _ranked_moves(game, read, rows)}
    others = {name: [fields.get(name) for fields in described] for name in SCHEMA.names if name not in columns}
    return pa.table(others | columns, SCHEMA)


def _described(game: Game[Any], row: _Row, wins: bool) -> dict[str, Any]:
    to_move = game.to_move(row.position)
    return {
        "position": game.format(row.position),
        "ply": row.ply,
        "board": game.draw(row.position),
        **game.features(row.position),
        "to_move": to_move,
        "winner": to_move and (to_move if wins else game.players[1 - game.players.index(to_move)]),
        "mirror_id": game.mirror_id(row.position),
    }


def _ranked_moves(game: Game[Any], read: Read, rows: Sequence[_Row]) -> pa.ListArray:
    """As `query` gives them, but by columns, since there may be millions."""
    counts = [len(row.moves) for row in rows]
    after = game.assess([child for row in rows for _, child in row.moves], read)
    values = after._replace(wins=~after.wins, plies=None if after.plies is None else after.plies + 1)
    if values.margin is not None:
        signs = [-1 if game.to_move(row.position) == game.players[0] else 1 for row in rows]
        badness = values.margin * np.repeat(signs, counts)
    else:
        assert values.plies is not None
        badness = np.where(values.wins, values.plies, -values.plies)
    order = np.lexsort((badness, after.wins, np.repeat(np.arange(len(rows)), counts)))
    names = pa.array([name for row in rows for name, _ in row.moves], pa.string())
    moves = pa.StructArray.from_arrays([names, *_arrays(values).values()], fields=list(_MOVE))
    return pa.ListArray.from_arrays(np.cumsum([0, *counts]), moves.take(order))


def _arrays(values: Values) -> dict[str, pa.Array]:
    return {
        name: pa.nulls(len(values.wins), kind) if (column := getattr(values, name)) is None else pa.array(column, kind)
        for name, kind in _VALUES
    }
