"""The built-in players."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

import gridsolve
from gridsolve.games.flats.board import Board
from gridsolve.games.notation import Pair, pair_names
from gridsolve.web.arena.game import Game
from gridsolve.web.tables import Tables

BuiltIn = Literal["perfect", "easy", "random"]
BUILT_IN: tuple[BuiltIn, ...] = get_args(BuiltIn)

_MOVES_CONSIDERED = 4


async def choose_move(player: str, game: Game, tables: Tables) -> str:
    if player == "perfect":
        (answer,) = await tables.ask(game.grid, lambda table: answers(table, [str(game.board)]))
        # The best margin is also the stiffest resistance in a lost position.
        return random.choice([move.move for move in answer.moves if move.margin == answer.margin])
    if player == "easy":
        return await asyncio.to_thread(_easy_move, game.board)
    return random.choice(game.legal_moves)


def answers(table: gridsolve.Table, positions: Sequence[str]) -> list[gridsolve.Answer]:
    """For positions that the referee has passed. Quicker than `query`, which also finds the best line."""
    found = []
    for answer in table.query_many(positions):
        if isinstance(answer, gridsolve.BadInput):
            raise answer
        found.append(answer)
    return found


def _easy_move(board: Board) -> str:
    """Of a few random moves, the one that leaves it the most moves compared with the opponent. Needs no table."""

    def lead(segment: Pair) -> int:
        after = board.after(segment)
        passed = replace(after, segments=(*after.segments, segment))  # drawing it twice hands the turn back
        return len(passed.legal_segments()) - len(after.legal_segments())

    legal = board.legal_segments()
    return pair_names(board.size)[max(random.sample(legal, min(len(legal), _MOVES_CONSIDERED)), key=lead)]
