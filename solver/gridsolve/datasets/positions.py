"""The `positions` dataset: real positions with the value of every move.

Unlike `states`, it needs no decoding, so it suits people and machine learning. The values come from
a table, or from searches.

A sample is cut into *slices* of a few dozen positions. One task values a *part*, which is some
slices, and the parts are then joined into the row groups of one file.
"""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from gridsolve.answers.results import Answer
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import SolutionId
from gridsolve.core.values import Value, Verdict, verdict_of
from gridsolve.datasets.schemas import POSITIONS
from gridsolve.errors import BadInput

SAMPLE_METADATA = b"gridsolve"
_MOVES_PER_SLICE = 1200
_SLICES_PER_GROUP = 50
_MOVES_PER_BATCH = _MOVES_PER_SLICE * _SLICES_PER_GROUP
"""One lookup values about so many moves."""
_ROWS_AS_OBJECTS = 200
"""So many rows at a time are Python objects, which take far more memory than Arrow's columns."""
_ROW_WEIGHT = 4
"""A row's own columns take about as much memory as this many moves."""

LookUp = Callable[[Sequence[Any]], list[Value]]


class Sample(NamedTuple):
    """How positions are drawn: how many, with which seed, and from which ply on."""

    rows: int
    seed: int
    min_ply: int = 0


class _Row(NamedTuple):
    """A chosen position, with the name and the resulting position of each of its moves."""

    ply: int
    position: Any
    moves: list[tuple[str, Any]]


def schema_of(key: SolutionId, sample: Sample, grundy: bool) -> pa.Schema:
    """Return the schema, with all that a manifest says of the file, in case that is lost."""
    grid = {
        "grid": [key.game, key.size, key.options.misere],
        **key.options.stored_params,
        "source": key.source,
        "grundy": grundy,
    }
    about = grid | {"sample": (sample.rows, sample.seed), "min_ply": sample.min_ply}
    return POSITIONS.with_metadata(POSITIONS.metadata | {SAMPLE_METADATA: json.dumps(about)})


def rows_in_a_slice(first_moves: int) -> int:
    """Return the fewest positions that a task values, in a game that starts with so many moves."""
    return max(1, _MOVES_PER_SLICE // (_ROW_WEIGHT + first_moves))


def slices_in_a_part(slices: int, workers: int) -> int:
    """Return how many slices of a sample one task values.

    Lookups meet the same blocks again and again, so a few long parts unpack the least. But each
    worker should get one. Whole parts make a row group, so the file is the same however it is cut.
    """
    lengths = (one for one in range(1, _SLICES_PER_GROUP + 1) if _SLICES_PER_GROUP % one == 0)
    return max((one for one in lengths if one * (workers - 1) < slices), default=1)


def parts_in_a_group(slices_in_a_part: int) -> int:
    """Return how many parts are joined into one row group of the finished file."""
    return _SLICES_PER_GROUP // slices_in_a_part


def no_games_so_long(name: object, sample: Sample) -> BadInput:
    return BadInput(
        f"No sampled game of {name} lasts {sample.min_ply} plies. Choose a smaller --min-ply."
    )


def looked_up(
    game: AnyGame, chosen: Iterable[tuple[int, Any]], look_up: LookUp
) -> Iterator[pa.Table]:
    """Yield the rows of some positions in batches, from a table that has their children too.

    `chosen` gives each position after its ply.
    """
    batch = []
    weight = 0
    for ply, position in chosen:
        batch.append(_Row(ply, position, game.rules.moves(position)))
        weight += _ROW_WEIGHT + len(batch[-1].moves)
        if weight >= _MOVES_PER_BATCH:
            yield _table(game, look_up, batch)
            batch = []
            weight = 0
    if batch:
        yield _table(game, look_up, batch)


def answered(
    game: AnyGame, chosen: Iterable[tuple[int, Any]], answers: Iterable[Answer]
) -> pa.Table:
    """Return the rows of some positions, given an answer for each."""
    rows = [
        _described(game, ply, position, answer, [*map(vars, answer.moves)])
        for (ply, position), answer in zip(chosen, answers, strict=True)
    ]
    return pa.Table.from_pylist(rows, POSITIONS)


def _table(game: AnyGame, look_up: LookUp, rows: Sequence[_Row]) -> pa.Table:
    """Return a batch of rows, with one lookup for all the positions and their children."""
    positions = [row.position for row in rows]
    children = [child for row in rows for _, child in row.moves]
    values = iter(look_up(positions + children))
    own = [next(values) for _ in rows]
    described = (
        _valued(game, row, value, [next(values) for _ in row.moves])
        for row, value in zip(rows, own, strict=True)
    )
    tables = []
    while some := list(itertools.islice(described, _ROWS_AS_OBJECTS)):
        tables.append(pa.Table.from_pylist(some, POSITIONS))
    return pa.concat_tables(tables)


def _valued(game: AnyGame, row: _Row, value: Value, children: Sequence[Value]) -> dict[str, Any]:
    """Return the columns of a row, with its moves in order from the best to the worst."""
    kind = game.rules.kind
    mover = game.rules.mover(row.position)
    ranked = sorted(
        zip(row.moves, children, strict=True),
        key=lambda move: kind.preference(mover, move[1]),
        reverse=True,
    )
    moves = [
        {"move": name, **vars(verdict_of(kind, mover, child, True))} for (name, _), child in ranked
    ]
    return _described(game, row.ply, row.position, verdict_of(kind, mover, value), moves)


def _described(
    game: AnyGame, ply: int, position: Any, verdict: Verdict, moves: list[dict[str, Any]]
) -> dict[str, Any]:
    """Return the columns of a row by their names."""
    return {
        **verdict.as_fields(),
        **game.view.features(position),
        "position": game.rules.format(position),
        "ply": ply,
        "board": game.view.draw(position),
        "to_move": game.rules.to_move(position),
        "moves": moves,
        "mirror_id": game.view.mirror_id(position),
    }
