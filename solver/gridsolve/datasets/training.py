"""The `positions` dataset as arrays, ready to train a model on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gridsolve.answers.board import Board
from gridsolve.core.game import AnyGame
from gridsolve.core.view import Planes
from gridsolve.errors import BadInput, Damaged

_COLUMNS = ["position", "to_move", "moves"]


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Positions with the value of each action. All values are for the player to move.

    The first axis of each array runs over `positions`, and the second of the last three over
    `actions`. Finished positions are left out, so each has a legal action.
    """

    positions: tuple[str, ...]
    actions: tuple[str, ...]
    planes: Planes
    legal: NDArray[np.bool_]
    results: NDArray[np.int8]
    """1 if an action wins, 0 if it draws or is not legal, and -1 if it loses."""
    values: NDArray[np.float32]
    """The mover's lead at the end, in a game with a margin or a score, and otherwise the result.

    An action that is not legal has minus infinity, so that `argmax` gives a best one.
    """


def training_data(game: AnyGame, files: Iterable[Path]) -> TrainingData:
    """Read the files of one grid's positions. Raises Damaged if a row is not of this game."""
    rows = [
        row
        for file in files
        for row in pq.ParquetFile(file).read(_COLUMNS).to_pylist()
        if row["moves"]
    ]
    rules = game.rules
    shape = len(rows), len(rules.actions)
    planes = np.empty((len(rows), *game.view.planes(rules.parse("")).shape), np.float32)
    legal = np.zeros(shape, np.bool_)
    results = np.zeros(shape, np.int8)
    values = np.full(shape, -np.inf, np.float32)
    for index, row in enumerate(rows):
        board = _board_of(game, row)
        # Margins and scores count for the first player.
        sign = 1 if board.to_move in rules.players[:1] else -1
        actions = rules.action_numbers([move["move"] for move in row["moves"]])
        planes[index] = board.planes()
        legal[index, actions] = True
        results[index, actions] = [_result_of(move) for move in row["moves"]]
        values[index, actions] = [_value_of(move, sign) for move in row["moves"]]
    positions = tuple(row["position"] for row in rows)
    return TrainingData(positions, rules.actions, planes, legal, results, values)


def _board_of(game: AnyGame, row: Mapping[str, Any]) -> Board:
    rules = game.rules
    try:
        position = rules.parse(row["position"])
        if rules.to_move(position) != row["to_move"]:  # Another player began.
            starts = (rules.parse(row["position"], first) for first in rules.starters)
            position = next(one for one in starts if rules.to_move(one) == row["to_move"])
        board = Board(game, position, None)
        if sorted(board.legal_moves) == sorted(move["move"] for move in row["moves"]):
            return board
    except (BadInput, StopIteration):
        pass
    raise Damaged(f"The catalog's position {row['position']!r:.80} is not one of {game.id}.")


def _result_of(move: Mapping[str, Any]) -> int:
    if move["wins"]:
        return 1
    return 0 if move.get("result") == "draw" else -1


def _value_of(move: Mapping[str, Any], sign: int) -> int:
    for measure in ("margin", "score"):
        if move.get(measure) is not None:
            return sign * int(move[measure])
    return _result_of(move)
