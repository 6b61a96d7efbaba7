"""Shows positions of Wythoff's Nim as piles of stones, and of Corner the Lady as a board."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridsolve.core.size import Size, column_name
from gridsolve.core.view import BoardView, Planes
from gridsolve.games.wythoff.golden import Piles
from gridsolve.games.wythoff.rules import UNPLACED, WythoffRules

_LONGEST_DRAWN_SIDE = 40


class PilesView(BoardView[Piles]):
    def __init__(self, rules: WythoffRules) -> None:
        self._rules = rules
        self.size = rules.size

    def draw(self, position: Piles) -> str:
        width = len(str(max(position)))
        is_drawable = max(position) <= _LONGEST_DRAWN_SIDE
        lines = []
        for pile in position:
            stones = "o" * pile if is_drawable else "stones"
            lines.append(f"{pile:>{width}}  {stones}".rstrip())
        return "\n".join(lines)

    def planes(self, position: Piles) -> Planes:
        """There is one plane, with a one at the row of the first pile and the second's column."""
        self._rules.require_small()
        planes = np.zeros((1, *self.size), np.float32)
        if position != UNPLACED:
            planes[0, *position] = 1
        return planes

    def mirror_id(self, position: Piles) -> str:
        return f"{min(position)},{max(position)}"

    def features(self, position: Piles) -> dict[str, Any]:
        return {"piles": list(position)}


class QueenView(PilesView):
    def planes(self, position: Piles) -> Planes:
        """The second pile counts from the right, and the board's columns from the left."""
        return super().planes(position)[:, :, ::-1].copy()

    def draw(self, position: Piles) -> str:
        rows, cols = self.size
        if max(self.size) > _LONGEST_DRAWN_SIDE:
            if position == UNPLACED:
                return "The board is empty."
            return f"The queen is on {self._rules.format(position)}."
        marked = {(0, 0): "*", position: "Q"}
        signs = [[marked.get((a, b), "·") for b in range(cols)] for a in range(rows)]
        return draw_squares(self.size, signs)


def draw_squares(size: Size, signs: Sequence[Sequence[str]]) -> str:
    """Draw a chessboard of `signs[a][b]`, with the empty piles at the bottom right."""
    width = len(column_name(size.cols - 1)) + 1
    lines = [
        f"{a + 1:>2} " + "".join(sign.rjust(width) for sign in signs[a][::-1])
        for a in reversed(range(size.rows))
    ]
    lines.append("   " + "".join(column_name(col).rjust(width) for col in range(size.cols)))
    return "\n".join(lines)
