"""The `positions` dataset: real positions with every move's value, for people and for machine learning."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from gridsolve.answers.results import Answer
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import SolutionId
from gridsolve.core.values import Value, Verdict, verdict_of
from gridsolve.datasets.schemas import POSITIONS

SAMPLE_METADATA = b"gridsolve"
_MOVES_PER_BATCH = 20_000

LookUp = Callable[[Sequence[Any]], list[Value]]


class Sample(NamedTuple):
    rows: int
    seed: int
    min_ply: int = 0


class _Row(NamedTuple):
    ply: int
    position: Any
    moves: list[tuple[str, Any]]


def schema_of(key: SolutionId, sample: Sample, grundy: bool) -> pa.Schema:
    """With all that a manifest says of the file, so that it can be listed again."""
    grid = {
        "grid": [key.game, key.size, key.options.misere],
        "source": key.source,
        "grundy": grundy,
    }
    about = grid | {"sample": sample[:2], "min_ply": sample.min_ply}
    return POSITIONS.with_metadata(POSITIONS.metadata | {SAMPLE_METADATA: json.dumps(about)})


def looked_up(
    game: AnyGame, chosen: Iterable[tuple[int, Any]], look_up: LookUp
) -> Iterator[pa.Table]:
    """The rows of some positions, from a table that has them and all their children."""
    batch, listed = [], 0
    for ply, position in chosen:
        batch.append(_Row(ply, position, game.rules.moves(position)))
        # A row's own columns take as much memory as several moves.
        if (listed := listed + 4 + len(batch[-1].moves)) >= _MOVES_PER_BATCH:
            yield _table(game, look_up, batch)
            batch, listed = [], 0
    if batch:
        yield _table(game, look_up, batch)


def answered(
    game: AnyGame, chosen: Iterable[tuple[int, Any]], answers: Iterable[Answer]
) -> pa.Table:
    rows = [
        _described(game, ply, position, answer, [*map(vars, answer.moves)])
        for (ply, position), answer in zip(chosen, answers, strict=True)
    ]
    return pa.Table.from_pylist(rows, POSITIONS)


def _table(game: AnyGame, look_up: LookUp, rows: Sequence[_Row]) -> pa.Table:
    values = iter(
        look_up(
            [*(row.position for row in rows), *(child for row in rows for _, child in row.moves)]
        )
    )
    own = [next(values) for _ in rows]
    described = [
        _valued(game, row, value, [next(values) for _ in row.moves])
        for row, value in zip(rows, own, strict=True)
    ]
    return pa.Table.from_pylist(described, POSITIONS)


def _valued(game: AnyGame, row: _Row, value: Value, children: Sequence[Value]) -> dict[str, Any]:
    kind, mover = game.rules.kind, game.rules.mover(row.position)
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
