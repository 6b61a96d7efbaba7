"""Straight on a grid too long to search or draw. Cuts give the winner of the empty grid, and nothing else."""

from dataclasses import dataclass, replace

from gridsolve.core.kinds import Margin
from gridsolve.core.size import Size
from gridsolve.core.values import Bounds, Value, Verdict
from gridsolve.errors import BadInput
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.node import MAX_DOTS
from gridsolve.games.flats.variants import STRAIGHT
from gridsolve.games.flats.view import FlatsView
from gridsolve.games.notation import split_moves


@dataclass(frozen=True)
class _Winner(Margin):
    def verdict(self, mover: int, value: Value) -> Verdict:
        verdict = super().verdict(mover, value)
        return replace(verdict, margin=None, words=f"{self.players[value[1]].title()} wins")

    def settles(self, bounds: Bounds) -> bool:
        return bounds.low[1] == bounds.high[1]


class LongRules(FlatsRules):
    lists_moves = False

    def __init__(self, size: Size) -> None:
        super().__init__(STRAIGHT, size)
        self.kind = _Winner(STRAIGHT.players)

    def parse(self, text: str, first: str | None = None) -> Board:
        self.refuse_first(first)
        if split_moves(text):
            raise self._too_long()
        return self.start

    def format(self, position: Board) -> str:
        return ""

    def moves(self, position: Board) -> list[tuple[str, Board]]:
        raise self._too_long()

    def _too_long(self) -> BadInput:
        dots = self.size.cells
        return BadInput(f"{self.size} has {dots:,} dots. Past {MAX_DOTS}, only the winner of the empty grid is known.")


class LongView(FlatsView):
    def draw(self, position: Board) -> str:
        return ""
