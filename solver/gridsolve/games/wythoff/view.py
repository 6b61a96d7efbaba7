"""Piles and queens as text and as numbers."""

from collections.abc import Sequence
from typing import Any

from gridsolve.core.size import Size, column_name
from gridsolve.core.view import BoardView
from gridsolve.games.wythoff.golden import Piles
from gridsolve.games.wythoff.rules import UNPLACED, WythoffRules

_LONGEST_DRAWN_SIDE = 40


class PilesView(BoardView[Piles]):
    def __init__(self, rules: WythoffRules) -> None:
        self._rules, self.size = rules, rules.size

    def draw(self, position: Piles) -> str:
        width = len(str(max(position)))
        stones = (
            "o" * pile if max(position) <= _LONGEST_DRAWN_SIDE else "stones" for pile in position
        )
        return "\n".join(
            f"{pile:>{width}}  {row}".rstrip() for pile, row in zip(position, stones, strict=True)
        )

    def mirror_id(self, position: Piles) -> str:
        return f"{min(position)},{max(position)}"

    def features(self, position: Piles) -> dict[str, Any]:
        return {"piles": list(position)}


class QueenView(PilesView):
    def draw(self, position: Piles) -> str:
        rows, cols = self.size
        if max(self.size) > _LONGEST_DRAWN_SIDE:
            return (
                "The board is empty."
                if position == UNPLACED
                else f"The queen is on {self._rules.format(position)}."
            )
        signs = {(0, 0): "*", position: "Q"}
        return draw_squares(
            self.size, [[signs.get((a, b), "·") for b in range(cols)] for a in range(rows)]
        )


def draw_squares(size: Size, signs: Sequence[Sequence[str]]) -> str:
    """A chessboard of `signs[a][b]`, with the empty piles at the bottom right."""
    width = len(column_name(size.cols - 1)) + 1
    lines = [
        f"{a + 1:>2} " + "".join(sign.rjust(width) for sign in signs[a][::-1])
        for a in reversed(range(size.rows))
    ]
    return "\n".join(
        [*lines, "   " + "".join(column_name(col).rjust(width) for col in range(size.cols))]
    )
