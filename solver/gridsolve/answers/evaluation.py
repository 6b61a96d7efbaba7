"""Scores a program by playing it against perfect play."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import SupportsIndex

from gridsolve.answers.answerer import Answerer, Budget
from gridsolve.answers.board import Board, position_in
from gridsolve.answers.results import Move

Agent = Callable[[Board], str | SupportsIndex]


@dataclass(frozen=True)
class Evaluation:
    """How an agent did. All the counts are of the agent's own moves and results."""

    games: int
    moves: int
    best_moves: int
    """Those that were as good as any, by the exact margin, score or plies.

    Where search has left a length open, a move counts if nothing is known to be better.
    """
    wins_thrown: int
    """The moves that turned a won position into one that is not."""
    wins: int
    draws: int
    losses: int


def evaluate_agent(
    agent: Agent, answerer: Answerer, start: Board, games: int, seed: int, seconds: float
) -> Evaluation:
    chance, counts = Random(int(seed)), Counter[str]()
    sides = len(start.players) or 2
    for number in range(games):
        agents_side, board = number % sides, start
        for ply in itertools.count():
            side = start.players.index(board.to_move) if board.to_move else ply % 2
            if board.is_over:
                counts[_ending(board, agents_side, side)] += 1
                break
            position = position_in(answerer.game, board)
            moves = answerer.answer(position, Budget(seconds), best_line=False).moves
            best = [move.move for move in moves if _is_as_good(move, moves[0])]
            if side != agents_side:
                board = board.play(chance.choice(best))
                continue
            name = board.name_of(agent(board))
            (played,) = (move for move in moves if move.move == name)
            counts["moves"] += 1
            counts["best_moves"] += name in best
            counts["wins_thrown"] += moves[0].wins and not played.wins
            board = board.play(name)
    names = "moves", "best_moves", "wins_thrown", "wins", "draws", "losses"
    return Evaluation(games, **{name: counts[name] for name in names})


def _is_as_good(move: Move, best: Move) -> bool:
    measures = "wins", "result", "winner", "margin", "score"
    if any(getattr(move, name) != getattr(best, name) for name in measures):
        return False
    return move.plies == best.plies or None in (move.plies, best.plies)


def _ending(board: Board, agents_side: int, side_to_move: int) -> str:
    """Return the count that a finished game adds to."""
    verdict = board.verdict
    assert verdict
    if verdict.result == "draw":
        return "draws"
    if verdict.winner:
        has_won = verdict.winner == board.players[agents_side]
    else:
        has_won = verdict.wins == (side_to_move == agents_side)
    return "wins" if has_won else "losses"
