"""A finished game held against the table."""

import gridsolve
from gridsolve.games.flats.board import PLAYERS
from gridsolve.web.arena.game import Game
from gridsolve.web.arena.players import answers
from gridsolve.web.arena.schemas import Accuracy, Review, ReviewedMove


def review_of(game: Game, table: gridsolve.Table) -> Review:
    played = str(game.board).split()
    before = answers(table, [" ".join(played[:count]) for count in range(len(played))])
    moves = [_reviewed(move, answer) for move, answer in zip(played, before, strict=True)]
    thrown = [index + 1 for index, move in enumerate(moves) if move.threw_win and index % 2 != game.winner]
    # A loser who was handed the win back, and then ran out of time or resigned, lost by no move.
    decisive = thrown[-1] if thrown and not any(move.threw_win for move in moves[thrown[-1] :]) else None
    flats, steeps = (_accuracy([move for move in moves if move.side == side]) for side in PLAYERS)
    return Review(moves=moves, decisive_move=decisive, flats=flats, steeps=steeps)


def _reviewed(played: str, answer: gridsolve.Answer) -> ReviewedMove:
    move = next(move for move in answer.moves if move.move == played)
    assert answer.to_move is not None and move.margin is not None
    return ReviewedMove(
        move=played,
        side=answer.to_move,
        margin=move.margin,
        best=move.margin == answer.margin,
        threw_win=answer.wins and not move.wins,
        best_moves=[other.move for other in answer.moves if other.margin == answer.margin],
    )


def _accuracy(moves: list[ReviewedMove]) -> Accuracy:
    return Accuracy(moves=len(moves), best=sum(move.best for move in moves))
