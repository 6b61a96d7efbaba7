"""Compares a finished game with best play, as far as that can be found in the time allowed."""

from gridsolve.core.opponent import keeps_value, wins
from gridsolve.core.values import Known, verdict_of
from gridsolve.web.answers import Answers
from gridsolve.web.arena.headlines import headline_of
from gridsolve.web.arena.match import Match
from gridsolve.web.arena.schemas import Accuracy, Review, ReviewedMove
from gridsolve.web.assessments import Assessment, GridPosition


async def review_of(match: Match, answers: Answers, client: str, seconds: float) -> Review:
    """Judge every move of a match, searching for at most `seconds`.

    The search goes from the end backward, since late positions are quick and what they settle
    serves earlier ones.
    """
    grid = await answers.grids.open(match.grid)
    played = match.position.split()
    positions = [GridPosition(grid, " ".join(played[:count])) for count in range(len(played) + 1)]
    backward = await answers.assess(positions[::-1], client, seconds / 2, with_moves=False)
    line = backward[::-1]
    # Each step is the position before a move, the move, and what is known after it.
    steps = [(line[index], move, line[index + 1].value) for index, move in enumerate(played)]

    # Every alternative is looked up, and those to a mistake are also searched.
    mistakes = [
        before.asked
        for before, move, after in steps[::-1]
        if _judged(before, move, after).best is False
    ]
    await answers.assess(mistakes, client, seconds / 2)
    moves = [
        _judged(await answers.look_up(before.asked), move, after) for before, move, after in steps
    ]

    accuracies = {
        side: _accuracy([move for move in moves if move.side == side]) for side in match.sides
    }
    complete = all(move.best is not None and move.best_moves for move in moves)
    headline = headline_of(match, moves, [_winner_of(found) for found in line])
    return Review(
        moves=moves,
        headline=headline.words,
        headline_move=headline.move,
        decisive_move=headline.move if headline.is_losers_fault else None,
        complete=complete,
        **accuracies,
    )


def _winner_of(found: Assessment) -> str | None:
    """Return who wins a position with best play, if that is known."""
    if found.value is None:
        return None
    return verdict_of(found.asked.rules.kind, found.asked.mover, found.value).winner


def _judged(before: Assessment, move: str, after: Known) -> ReviewedMove:
    """Judge a move by what is known of the positions before and after it."""
    kind = before.asked.rules.kind
    mover = before.asked.mover
    won_before = wins(kind, mover, before.value)
    won_after = wins(kind, mover, after, of_move=True)
    verdict = None if after is None else verdict_of(kind, mover, after, of_move=True)
    threw_win = _threw_win(won_before, won_after)
    return ReviewedMove(
        move=move,
        side=kind.players[mover],
        margin=verdict.margin if verdict else None,
        winner=verdict.winner if verdict else None,
        best=False if threw_win else keeps_value(kind, mover, before.value, after),
        threw_win=threw_win,
        best_moves=[
            name
            for name, child in (before.moves | {move: after}).items()
            if keeps_value(kind, mover, before.value, child)
        ],
    )


def _threw_win(won_before: bool | None, won_after: bool | None) -> bool | None:
    """Return whether a move turned a win into a loss. None stands for unknown throughout."""
    if won_after or won_before is False:
        return False
    if won_before is None or won_after is None:
        return None
    return True


def _accuracy(moves: list[ReviewedMove]) -> Accuracy:
    judged = [move.best for move in moves if move.best is not None]
    return Accuracy(moves=len(judged), best=sum(judged))
