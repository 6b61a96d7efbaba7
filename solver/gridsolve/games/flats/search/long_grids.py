"""Straight on a grid that is too long to search or to draw.

Cuts give the winner of the empty grid. The rules and the view here refuse everything else.
"""

from dataclasses import dataclass, replace
from typing import NoReturn

from gridsolve.core.kinds import Margin
from gridsolve.core.notation import split_moves
from gridsolve.core.size import Size
from gridsolve.core.values import Bounds, Value, Verdict
from gridsolve.errors import BadInput
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import STRAIGHT
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.node import MAX_DOTS
from gridsolve.games.flats.view import FlatsView


def why_no_table(size: Size) -> str:
    """Return the message that refuses whatever else is asked of a long grid."""
    return (
        f"{size} has {size.cells:,} dots. Past {MAX_DOTS} there is only the winner "
        f"of the empty grid, from `gridsolve prove straight {size}`."
    )


@dataclass(frozen=True)
class _WinnerOnly(Margin):
    """A kind of value whose verdict names the winner, and leaves out the margin."""

    def verdict(self, mover: int, value: Value) -> Verdict:
        verdict = super().verdict(mover, value)
        return replace(verdict, margin=None, words=f"{self.players[value[1]].title()} wins")

    def settles(self, bounds: Bounds) -> bool:
        return bounds.low[1] == bounds.high[1]


class LongRules(FlatsRules):
    """Rules whose only position is the empty grid."""

    lists_moves = False

    def __init__(self, size: Size) -> None:
        super().__init__(STRAIGHT, size)
        self.kind = _WinnerOnly(STRAIGHT.players)

    def parse(self, text: str, first: str | None = None) -> Board:
        self.refuse_first(first)
        if split_moves(text):
            raise BadInput(why_no_table(self.size))
        return self.start

    def format(self, position: Board) -> str:
        return ""

    def moves(self, position: Board) -> list[tuple[str, Board]]:
        raise BadInput(why_no_table(self.size))


class LongView(FlatsView):
    """A view that draws nothing."""

    def draw(self, position: Board) -> str:
        return ""

    def scene(self, position: Board) -> NoReturn:
        raise BadInput(why_no_table(position.size))
