"""The rules of Wythoff's Nim, and of Corner the Lady, which is the same game on a board."""

from collections.abc import Hashable, Iterator
from random import Random

from gridsolve.core.kinds import LOSS, Grundy, WinLoss
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.size import Size, parse_square, square_name
from gridsolve.core.text import plain
from gridsolve.core.values import Value
from gridsolve.errors import BadInput
from gridsolve.games.wythoff import golden
from gridsolve.games.wythoff.golden import Piles

UNPLACED = (-1, -1)
"""The empty board of Corner the Lady."""


class WythoffRules(Ruleset[Piles]):
    title = "Wythoff's Nim"
    names_positions = True

    def __init__(self, size: Size, grundy: bool) -> None:
        self.size, self.grundy, self.kind = size, grundy, Grundy() if grundy else WinLoss()

    def parse(self, text: str, first: str | None = None) -> Piles:
        self.refuse_first(first)
        largest = self.size.rows - 1, self.size.cols - 1
        piles = largest if plain(text) in ("", "start") else golden.parse_piles(text)
        if piles[0] > largest[0] or piles[1] > largest[1]:
            raise BadInput(
                f"The piles of wythoff {self.size} go up to {self.format(largest)}. "
                "`gridsolve prove wythoff A,B` answers for any piles."
            )
        return piles

    def format(self, position: Piles) -> str:
        return f"{position[0]},{position[1]}"

    def moves(self, position: Piles) -> list[tuple[str, Piles]]:
        return [
            (self.format(piles), piles) for piles in self._in_board_order(self.children(position))
        ]

    def likely_moves(self, position: Piles) -> list[tuple[str, Piles]]:
        a, b = position
        nearby = [(x, y) for x, y in ((a - 1, b - 1), (a - 1, b), (a, b - 1)) if min(x, y) >= 0]
        return [
            (self.format(piles), piles)
            for piles in self._in_board_order(golden.winning_moves(position) or nearby)
        ]

    def playout(self, random: Random, start: Piles | None = None) -> Iterator[Piles]:
        a, b = start or (random.randrange(self.size.rows), random.randrange(self.size.cols))
        while a or b:
            yield a, b
            move = random.randrange(a + b + min(a, b))
            both = move - a - b + 1
            a, b = (
                (move, b) if move < a else (a, move - a) if move < a + b else (a - both, b - both)
            )
        yield a, b

    def move_count(self, position: Piles) -> int:
        return sum(self.size) - 1 if position == UNPLACED else sum(position) + min(position)

    def final_value(self, position: Piles) -> Value:
        return (LOSS, 0, 0) if self.grundy else (LOSS, 0)

    def identity(self, position: Piles) -> Hashable:
        return position

    def children(self, position: Piles) -> list[Piles]:
        a, b = position
        both = [(a - taken, b - taken) for taken in range(min(position), 0, -1)]
        return both + [(less, b) for less in range(a)] + [(a, less) for less in range(b)]

    def _in_board_order(self, positions: list[Piles]) -> list[Piles]:
        return sorted(positions)


class LadyRules(WythoffRules):
    """The piles are the queen's distances from the bottom row and from the right column."""

    title = "Corner the Lady"

    def parse(self, text: str, first: str | None = None) -> Piles:
        self.refuse_first(first)
        if plain(text) in ("", "start"):
            return UNPLACED
        row, col = parse_square(plain(text), self.size)
        return row, self.size.cols - 1 - col

    def format(self, position: Piles) -> str:
        return (
            ""
            if position == UNPLACED
            else square_name(position[0], self.size.cols - 1 - position[1])
        )

    def likely_moves(self, position: Piles) -> list[tuple[str, Piles]]:
        return self.moves(position) if position == UNPLACED else super().likely_moves(position)

    def children(self, position: Piles) -> list[Piles]:
        if position != UNPLACED:
            return super().children(position)
        top, left = self.size.rows - 1, self.size.cols - 1
        return [(a, left) for a in range(top)] + [(top, b) for b in range(left + 1)]

    def _in_board_order(self, positions: list[Piles]) -> list[Piles]:
        return sorted(positions, key=lambda piles: (piles[0], -piles[1]))
