"""Domineering: Vertical and Horizontal place dominoes on empty cells, and whoever cannot loses.

A state is the empty cells << 1 | the player to move. Cell `row * cols + col` counts from a1.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.size import Size, column_name
from gridsolve.games.general.rules import Rules
from gridsolve.games.notation import is_upright, pair_names, parse_pair, place_name

VERTICAL, HORIZONTAL = 0, 1


class Domineering(Rules):
    players = ("vertical", "horizontal")

    def __init__(self, rows: int, cols: int) -> None:
        if rows * cols > 56:
            raise ValueError("a board may have at most 56 cells")
        self.size, self.rows, self.cols = Size(rows, cols), rows, cols
        self.cells = (1 << rows * cols) - 1
        self.first_row = (1 << cols) - 1
        self.first_column = self.cells // self.first_row
        self.shards_per_depth = 2 ** min(max(0, rows * cols - 30), 12)

    def roots(self) -> list[int]:
        return [self.cells << 1 | VERTICAL, self.cells << 1 | HORIZONTAL]

    def to_move(self, state: int) -> int:
        return state & 1

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        for (first, second), name in pair_names(self.size).items():
            domino = (1 << first | 1 << second) << 1
            if state & domino == domino and is_upright((first, second), self.size) == (state & 1 == VERTICAL):
                yield name, state ^ domino ^ 1

    def depth(self, state: int) -> int:
        return self.size.cells - (state >> 1).bit_count()

    def read_move(self, state: int, word: str) -> str:
        pair = parse_pair(word, self.size)
        if is_upright(pair, self.size) != (state & 1 == VERTICAL):
            raise ValueError(f"lies the wrong way: {self.players[state & 1].title()} is to move")
        for cell in pair:
            if not state >> 1 + cell & 1:
                raise ValueError(f"covers {place_name(cell, self.size)}, which is taken")
        return pair_names(self.size)[pair]

    def draw(self, state: int) -> str:
        signs = ["·" if state >> 1 + cell & 1 else "█" for cell in range(self.size.cells)]
        lines = [f"{row + 1:>2}  " + " ".join(signs[row * self.cols :][: self.cols]) for row in range(self.rows)]
        return "\n".join([*reversed(lines), "    " + " ".join(map(column_name, range(self.cols)))])

    def canonical(self, state: int) -> int:
        return int(min(self._images(state >> 1))) << 1 | state & 1

    def expand(self, states: Words) -> tuple[Words, Words]:
        empty, vertical = states >> 1, states & 1 == VERTICAL
        places = empty & np.where(vertical, empty >> self.cols, (empty & ~self.first_column) >> 1)
        shapes = np.where(vertical, 1 | 1 << self.cols, 3)
        # Each round takes one more move from every state that has one.
        rounds, waiting = [np.empty((2, 0), np.int64)], np.flatnonzero(places)
        while len(waiting):
            lowest = places[waiting] & -places[waiting]
            places[waiting] ^= lowest
            rounds.append(np.stack([waiting, empty[waiting] ^ lowest * shapes[waiting]]))
            waiting = waiting[places[waiting] != 0]
        parents, left = np.concatenate(rounds, axis=1)
        return parents, np.minimum.reduce(self._images(left)) << 1 | vertical[parents]

    def depths(self, states: Words) -> Words:
        return self.size.cells - np.asarray(np.bitwise_count(states >> 1), np.int64)

    def _images(self, empty: Any) -> list[Any]:
        """The four mirror images of one mask or of an array of them, without the cells that nothing can cover."""
        cols, inner = self.cols, ~self.first_column
        empty = empty & (empty << 1 & inner | (empty & inner) >> 1 | empty << cols | empty >> cols)
        swapped = sum((empty >> col & self.first_column) << cols - 1 - col for col in range(cols))
        shifts = [(row * cols, (self.rows - 1 - row) * cols) for row in range(self.rows)]
        flipped = [sum((mask >> down & self.first_row) << up for down, up in shifts) for mask in (empty, swapped)]
        return [empty, swapped, *flipped]
