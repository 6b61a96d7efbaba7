"""The rules of Wythoff's Nim, and of Corner the Lady, which is the same game on a board.

There are two piles. A move takes any number from one pile, or the same number from both, and the
player who takes the last stone wins.
"""

import itertools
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
_MOST_ACTIONS = 1 << 22


class WythoffRules(Ruleset[Piles]):
    title = "Wythoff's Nim"
    names_positions = True

    def __init__(self, size: Size, grundy: bool) -> None:
        self.size = size
        self.grundy = grundy
        self.kind = Grundy() if grundy else WinLoss()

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
        return self._named(self.children(position))

    def move_between(self, position: Piles, other: Piles) -> str | None:
        if UNPLACED in (position, other):
            return super().move_between(position, other)
        first, second = position[0] - other[0], position[1] - other[1]
        takes_some = min(first, second) >= 0 and first + second > 0
        is_legal = takes_some and (first == second or 0 in (first, second))
        return self.format(other) if is_legal else None

    def why_over(self, position: Piles, mover: str) -> str:
        return "The last stone is taken."

    def list_actions(self) -> tuple[str, ...]:
        self.require_small()
        every_pair = itertools.product(range(self.size.rows), range(self.size.cols))
        return tuple(name for name, _ in self._named([*every_pair]))

    def require_small(self) -> None:
        """Refuse to make an array with an item for each square, if that would be huge."""
        if self.size.cells > _MOST_ACTIONS:
            raise BadInput(f"Actions and planes are for grids of up to {_MOST_ACTIONS:,} squares.")

    def likely_moves(self, position: Piles) -> list[tuple[str, Piles]]:
        """Return the winning moves, or if there are none, those that take the least."""
        a, b = position
        nearby = [(x, y) for x, y in ((a - 1, b - 1), (a - 1, b), (a, b - 1)) if min(x, y) >= 0]
        return self._named(golden.winning_moves(position) or nearby)

    def playout(self, random: Random, start: Piles | None = None) -> Iterator[Piles]:
        a, b = start or (random.randrange(self.size.rows), random.randrange(self.size.cols))
        while a or b:
            yield a, b
            # The moves are numbered, so that one can be drawn without listing them all.
            move = random.randrange(a + b + min(a, b))
            if move < a:
                a = move
            elif move < a + b:
                b = move - a
            else:
                taken = move - a - b + 1
                a, b = a - taken, b - taken
        yield a, b

    def move_count(self, position: Piles) -> int:
        if position == UNPLACED:  # The queen starts in the top row or the left column.
            return self.size.rows + self.size.cols - 1
        return sum(position) + min(position)

    def final_value(self, position: Piles) -> Value:
        return (LOSS, 0, 0) if self.grundy else (LOSS, 0)

    def identity(self, position: Piles) -> Hashable:
        return position

    def children(self, position: Piles) -> list[Piles]:
        """Return the positions after each move."""
        a, b = position
        both = [(a - taken, b - taken) for taken in range(min(position), 0, -1)]
        return both + [(less, b) for less in range(a)] + [(a, less) for less in range(b)]

    def _in_board_order(self, positions: list[Piles]) -> list[Piles]:
        return sorted(positions)

    def _named(self, positions: list[Piles]) -> list[tuple[str, Piles]]:
        """Return the moves to these positions. A move has the name of the position after it."""
        return [(self.format(piles), piles) for piles in self._in_board_order(positions)]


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
        if position == UNPLACED:
            return ""
        row, from_right = position
        return square_name(row, self.size.cols - 1 - from_right)

    def why_over(self, position: Piles, mover: str) -> str:
        return "The queen is in the corner."

    def likely_moves(self, position: Piles) -> list[tuple[str, Piles]]:
        return self.moves(position) if position == UNPLACED else super().likely_moves(position)

    def children(self, position: Piles) -> list[Piles]:
        if position != UNPLACED:
            return super().children(position)
        top, left = self.size.rows - 1, self.size.cols - 1
        return [(a, left) for a in range(top)] + [(top, b) for b in range(left + 1)]

    def _in_board_order(self, positions: list[Piles]) -> list[Piles]:
        return sorted(positions, key=lambda piles: (piles[0], -piles[1]))
