"""Scores a program by playing it against perfect play."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import SupportsIndex

from gridsolve.answers.answerer import Answerer, Budget
from gridsolve.answers.board import Board, position_in, side_to_move, sides_of, winning_side
from gridsolve.answers.results import Move

Agent = Callable[[Board], str | SupportsIndex]

_OCCURRENCES_FOR_A_DRAW = 3
"""A game is a draw once a position has occurred so often. A perfect winner never repeats one."""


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
    for number in range(games):
        agents_side, board, plies = number % sides_of(start), start, 0
        occurrences = Counter([board])
        while not board.is_over and occurrences[board] < _OCCURRENCES_FOR_A_DRAW:
            moves = ranked_moves(answerer, board, seconds)
            if side_to_move(board, plies) == agents_side:
                name = board.name_of(agent(board))
                played = [move for move in moves if move.move == name]  # It may be open.
                counts["moves"] += 1
                counts["best_moves"] += name in best_of(moves)
                counts["wins_thrown"] += moves[0].wins and any(not one.wins for one in played)
            else:
                name = chance.choice(best_of(moves))
            board, plies = board.play(name), plies + 1
            occurrences[board] += 1
        winner = winning_side(board, plies) if board.is_over else None
        if winner is None:
            counts["draws"] += 1
        else:
            counts["wins" if winner == agents_side else "losses"] += 1
    names = "moves", "best_moves", "wins_thrown", "wins", "draws", "losses"
    return Evaluation(games, **{name: counts[name] for name in names})


def ranked_moves(answerer: Answerer, board: Board, seconds: float) -> Sequence[Move]:
    """Return the moves of a board with their values, the best first."""
    position = position_in(answerer.game, board)
    return answerer.answer(position, Budget(seconds), best_line=False).moves


def best_of(ranked: Sequence[Move]) -> list[str]:
    return [move.move for move in ranked if _is_as_good(move, ranked[0])]


def _is_as_good(move: Move, best: Move) -> bool:
    measures = "wins", "result", "winner", "margin", "score"
    if any(getattr(move, name) != getattr(best, name) for name in measures):
        return False
    return move.plies == best.plies or None in (move.plies, best.plies)
