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

    # Find the last position in which the loser stood to win.
    for number, move in reversed(list(enumerate(moves, 1))):
        winner_before = winners[number - 1]
        if winner_before is None:
            return _NOT_KNOWN
        if winner_before != loser:
            continue
        named = f"move {number}, {move.move}"
        if move.side == loser:
            return Headline(f"{name} threw the win away at {named}.", number, is_losers_fault=True)
        return Headline(f"{name} stood to win until {move.side.title()}'s {named}.", number)
    return Headline(f"{name} never had a winning position.")
