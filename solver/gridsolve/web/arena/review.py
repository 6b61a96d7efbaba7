"""A finished game held against best play, as far as that can be found in the time allowed."""

from gridsolve.core.opponent import keeps_value, wins
from gridsolve.core.values import Known, verdict_of
from gridsolve.web.answers import Answers, Assessment, Spot
from gridsolve.web.arena.match import Match
from gridsolve.web.arena.schemas import Accuracy, Review, ReviewedMove
from gridsolve.web.grids import GridName


async def review_of(match: Match, answers: Answers, client: str, seconds: float) -> Review:
    """From the end backward, since late positions are quick and what they settle serves earlier ones."""
    grid, played = (
        await answers.grids.open(GridName(match.game, match.size)),
        match.position.split(),
    )
    spots = [Spot(grid, " ".join(played[:count])) for count in range(len(played) + 1)]
    line = (await answers.assess(spots[::-1], client, seconds / 2, with_moves=False))[::-1]
    steps = list(zip(line, played, (after.value for after in line[1:]), strict=False))

    # Every alternative is looked up, and those to a mistake are also searched.
    mistakes = [
        before.spot
        for before, move, after in steps[::-1]
        if _judged(before, move, after).best is False
    ]
    await answers.assess(mistakes, client, seconds / 2)
    moves = [
        _judged(await answers.look_up(before.spot), move, after) for before, move, after in steps
    ]

    accuracies = {
        side: _accuracy([move for move in moves if move.side == side]) for side in match.sides
    }
    complete = all(move.best is not None and move.best_moves for move in moves)
    return Review(
        moves=moves, decisive_move=_decisive(match, moves), complete=complete, **accuracies
    )


def _judged(before: Assessment, move: str, after: Known) -> ReviewedMove:
    kind, mover = before.spot.rules.kind, before.spot.mover
    won_before, won_after = wins(kind, mover, before.value), wins(kind, mover, after, of_move=True)
    verdict = None if after is None else verdict_of(kind, mover, after, True)
    threw_win = (
        False
        if won_after or won_before is False
        else None
        if None in (won_before, won_after)
        else True
    )
    return ReviewedMove(
        move=move,
        side=kind.players[mover],
        margin=verdict.margin if verdict else None,
        winner=verdict.winner if verdict else None,
        best=False if threw_win else keeps_value(kind, mover, before.value, after),
        threw_win=threw_win,
        best_moves=[
            name
            for name, child in before.moves.items()
            if keeps_value(kind, mover, before.value, child)
        ],
    )


def _decisive(match: Match, moves: list[ReviewedMove]) -> int | None:
    """The last win that was thrown away. If that was the winner's, they won by time or resignation and by no move."""
    for number, move in reversed(list(enumerate(moves, 1))):
        if move.threw_win is not False:
            return (
                number if move.threw_win and match.sides.index(move.side) != match.winner else None
            )
    return None


def _accuracy(moves: list[ReviewedMove]) -> Accuracy:
    judged = [move.best for move in moves if move.best is not None]
    return Accuracy(moves=len(judged), best=sum(judged))
