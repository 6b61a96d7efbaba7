"""The `positions` dataset: real positions with every move's value, for people and for machine learning."""

from collections.abc import Iterator
from itertools import zip_longest
from random import Random
from typing import Any

import pyarrow as pa

from gridsolve.engine.answers import Answer, answer_each
from gridsolve.games.base import Game, Read

MOVES_PER_POSITION = 200
"""The dataset holds at most this many moves for each position asked for, which only very wide games reach."""

_MOVES_PER_BATCH = 100_000
_FEATURES = {
    "dots": pa.list_(pa.int8()),
    "segments": pa.list_(pa.int8()),
    "compensation_left": pa.bool_(),
    "piles": pa.list_(pa.int32()),
    "state": pa.int64(),
}
_VALUES = [("wins", pa.bool_()), ("margin", pa.int16()), ("plies", pa.int32()), ("grundy", pa.int32())]

SCHEMA = pa.schema(
    [
        ("position", pa.string()),
        ("ply", pa.int32()),
        ("board", pa.string()),
        *_FEATURES.items(),
        ("to_move", pa.string()),
        ("winner", pa.string()),
        *_VALUES,
        ("moves", pa.list_(pa.struct([("move", pa.string()), *_VALUES]))),
        ("mirror_id", pa.string()),
    ]
)


def batches_of(game: Game[Any], read: Read, count: int, seed: int) -> Iterator[pa.Table]:
    moves_left = MOVES_PER_POSITION * max(count, 1000)
    chosen = choose(game, count, seed, moves_left)
    start, size = 0, 1
    while start < len(chosen) and moves_left > 0:
        batch = chosen[start : start + size]
        answers = answer_each(game, read, [position for _, position in batch])
        yield pa.Table.from_pylist(
            [_row(game, *one, answer) for one, answer in zip(batch, answers, strict=True)], SCHEMA
        )
        moves = sum(len(answer.moves) + 1 for answer in answers)
        start, moves_left = start + size, moves_left - moves
        size = max(1, min(size * _MOVES_PER_BATCH // moves, 64 * size))


def choose(game: Game[Any], count: int, seed: int, most_moves: int) -> list[tuple[int, Any]]:
    """Positions with their plies: the start and each first move, and then all others or a sample, up to `count`.

    The sample follows random games ply by ply, as many at each ply, so that late plies are not starved.
    """
    random, start = Random(seed), game.parse("")
    seen = {game.identity(start)}

    def unseen(positions: list[Any]) -> list[Any]:
        fresh = {game.identity(position): position for position in positions}
        new = [position for identity, position in fresh.items() if identity not in seen]
        seen.update(fresh)
        return new

    first = unseen([child for _, child in game.moves(start)])
    # Each ply keeps every position while it has few, so that a small game is listed whole.
    plies, listed = [first], 0
    while plies[-1] and listed < most_moves:
        children: list[Any] = []
        whole = sum(map(len, plies)) <= count
        parents = plies[-1] if whole else random.sample(plies[-1], min(len(plies[-1]), max(count // 5, 20)))
        for parent in parents:
            moves = [child for _, child in game.moves(parent)]
            listed += len(moves)
            children += unseen(moves if whole and len(children) <= count else random.sample(moves, min(2, len(moves))))
            if listed >= most_moves:
                break
        plies.append(children)
    later = [[(ply, position) for position in random.sample(some, len(some))] for ply, some in enumerate(plies[1:], 2)]
    spread = [one for turn in zip_longest(*later) for one in turn if one][: max(0, count - 1 - len(first))]
    return [(0, start), *((1, position) for position in first), *sorted(spread, key=lambda one: one[0])]


def _row(game: Game[Any], ply: int, position: Any, answer: Answer) -> dict[str, Any]:
    named = ("position", "to_move", "winner", "wins", "margin", "plies", "grundy")
    return {
        **{name: getattr(answer, name) for name in named},
        **game.features(position),
        "ply": ply,
        "board": game.draw(position),
        "moves": [(move.move, move.wins, move.margin, move.plies, move.grundy) for move in answer.moves],
        "mirror_id": game.mirror_id(position),
    }
