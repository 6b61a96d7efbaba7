"""Says in one sentence what decided a finished game, from the loser's point of view."""

from collections.abc import Sequence
from typing import NamedTuple

from gridsolve.web.arena.match import ENDINGS, Match
from gridsolve.web.arena.schemas import ReviewedMove


class Headline(NamedTuple):
    words: str
    move: int | None = None
    """The number, from 1, of the move that the words name."""
    is_losers_fault: bool = False
    """Whether the loser threw a win away with that move."""


_NOT_KNOWN = Headline("What decided this game is not known yet.")


def headline_of(
    match: Match, moves: Sequence[ReviewedMove], winners: Sequence[str | None]
) -> Headline:
    """`winners` has who wins with best play before each move, and last in the final position.

    With three players, one may lose a win without a fault, through a poor move of another.
    """
    assert match.loser is not None
    loser = match.sides[match.loser]
    name = loser.title()
    if winners[-1] is None:
        return _NOT_KNOWN
    if winners[-1] == loser:
        return Headline(f"{name} {ENDINGS[str(match.reason)]} in a winning position.")

    latest_first = list(enumerate(moves, 1))[::-1]
    for number, move in latest_first:
        if move.side == loser and move.threw_win is None:
            return _NOT_KNOWN
        if move.side == loser and move.threw_win:
            words = f"{name} threw the win away at move {number}, {move.move}."
            return Headline(words, number, is_losers_fault=True)
    for number, move in latest_first:
        winner_before = winners[number - 1]
        if winner_before is None:
            return _NOT_KNOWN
        if winner_before == loser:
            other = move.side.title()
            return Headline(
                f"{name} stood to win until {other}'s move {number}, {move.move}.", number
            )
    return Headline(f"{name} never had a winning position.")
