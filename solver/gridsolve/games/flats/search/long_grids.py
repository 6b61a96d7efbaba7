"""Straight or Articulated on a grid that is too long to search or to draw.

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
from gridsolve.games.flats.definitions import Variant
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.node import MAX_DOTS
from gridsolve.games.flats.view import FlatsView


def why_no_table(variant: Variant, size: Size) -> str:
    """Return the message that refuses whatever else is asked of a long grid."""
    return (
        f"{size} has {size.cells:,} dots. Past {MAX_DOTS} there is only the winner "
        f"of the empty grid, from `gridsolve prove {variant.name} {size}`."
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

    def __init__(self, variant: Variant, size: Size) -> None:
        super().__init__(variant, size)
        self.kind = _WinnerOnly(variant.players)

    def parse(self, text: str, first: str | None = None) -> Board:
        self.refuse_first(first)
        if split_moves(text):
            raise BadInput(why_no_table(self.variant, self.size))
        return self.start

    def format(self, position: Board) -> str:
        return ""

    def moves(self, position: Board) -> list[tuple[str, Board]]:
        raise BadInput(why_no_table(self.variant, self.size))


class LongView(FlatsView):
    """A view that draws nothing."""

    def draw(self, position: Board) -> str:
        return ""

    def scene(self, position: Board) -> NoReturn:
        raise BadInput(why_no_table(position.variant, position.size))
