"""Domineering: Vertical and Horizontal place dominoes on empty cells, and whoever cannot loses.

A state has a bit for each empty cell, and below those one bit for the player to move.
Cell `row * cols + col` counts from a1.
"""

import re
from collections.abc import Iterator
from string import ascii_lowercase

import gridsolve

VERTICAL, HORIZONTAL = 0, 1
MOST_CELLS = 126
COLUMN_NAMES = [first + second for first in ["", *ascii_lowercase] for second in ascii_lowercase]


class Domineering(gridsolve.Rules):
    players = ("vertical", "horizontal")

    def __init__(self, rows: int, cols: int) -> None:
        if rows * cols > MOST_CELLS:
            raise ValueError(f"a board may have at most {MOST_CELLS} cells")
        self.rows, self.cols, self.cells = rows, cols, rows * cols
        self.state_bits = self.cells + 1
        self.board = (1 << self.cells) - 1
        self.first_column = self.board // ((1 << cols) - 1)
        self.squares = [
            f"{COLUMN_NAMES[col]}{row + 1}" for row in range(rows) for col in range(cols)
        ]
        self.images = [self._images_of_byte(cell) for cell in range(0, self.cells, 8)]
        self.shards_per_depth = 2 ** min(max(0, self.cells - 30), 12)

    def roots(self) -> list[int]:
        return [(self.board << 1) | VERTICAL, (self.board << 1) | HORIZONTAL]

    def to_move(self, state: int) -> int:
        return state & 1

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        empty, player = state >> 1, state & 1
        step = self.cols if player == VERTICAL else 1
        places = self._places(empty, player)
        while places:
            bit = places & -places
            places ^= bit
            cell = bit.bit_length() - 1
            left_empty = empty ^ bit ^ (bit << step)
            yield (
                f"{self.squares[cell]}-{self.squares[cell + step]}",
                (left_empty << 1) | (1 - player),
            )

    def depth(self, state: int) -> int:
        return self.cells - (state >> 1).bit_count()

    def canonical(self, state: int) -> int:
        """Return the least of the four mirror images, without the cells that nothing can cover."""
        upright = self._places(state >> 1, VERTICAL)
        flat = self._places(state >> 1, HORIZONTAL)
        coverable = upright | (upright << self.cols) | flat | (flat << 1)
        rest, mirrored, flipped, turned = coverable, 0, 0, 0
        for images in self.images:
            byte_mirrored, byte_flipped, byte_turned = images[rest & 255]
            mirrored |= byte_mirrored
            flipped |= byte_flipped
            turned |= byte_turned
            rest >>= 8
        return (min(coverable, mirrored, flipped, turned) << 1) | (state & 1)

    def search_hint(self, state: int) -> int:
        """Count the lead in moves. A move that the opponent cannot take away counts twice."""
        empty = state >> 1
        upright, flat = self._places(empty, VERTICAL), self._places(empty, HORIZONTAL)
        safe_upright = self._places(empty & ~(flat | (flat << 1)), VERTICAL)
        safe_flat = self._places(empty & ~(upright | (upright << self.cols)), HORIZONTAL)
        lead = upright.bit_count() - flat.bit_count()
        lead += safe_upright.bit_count() - safe_flat.bit_count()
        return lead if state & 1 == VERTICAL else -lead

    def read_move(self, state: int, word: str) -> str:
        """Either end may come first, and the dash may be left out."""
        ends = re.fullmatch("([a-z]+[0-9]+)-*([a-z]+[0-9]+)", word)
        if not ends:
            raise ValueError("is not a move: write two neighbours, such as b2-c2")
        first, second = sorted(map(self._cell_named, ends.groups()))
        is_upright = second - first == self.cols
        if not is_upright and (second - first != 1 or second % self.cols == 0):
            raise ValueError("does not join two neighbours in a row or a column")
        if is_upright != (state & 1 == VERTICAL):
            raise ValueError(f"lies the wrong way: {self.players[state & 1].title()} is to move")
        for cell in (first, second):
            if not (state >> (1 + cell)) & 1:
                raise ValueError(f"covers {self.squares[cell]}, which is taken")
        return f"{self.squares[first]}-{self.squares[second]}"

    def cell_signs(self, state: int) -> str:
        return "".join("." if (state >> (1 + cell)) & 1 else "#" for cell in range(self.cells))

    def from_diagram(self, signs: str, mover: int) -> int:
        return (sum(1 << cell for cell, sign in enumerate(signs) if sign == ".") << 1) | mover

    def _cell_named(self, square: str) -> int:
        without_zeros = re.sub("(?<=[a-z])0+", "", square)
        if without_zeros not in self.squares:
            raise ValueError(f"leaves the board: its squares run from a1 to {self.squares[-1]}")
        return self.squares.index(without_zeros)

    def _places(self, empty: int, player: int) -> int:
        """Return the lower or the left cell of each domino that a player can place."""
        if player == VERTICAL:
            return empty & (empty >> self.cols)
        return empty & ((empty & ~self.first_column) >> 1)

    def _images_of_byte(self, first_cell: int) -> list[tuple[int, int, int]]:
        """List the images of each set of eight cells: from side to side, upside down, and both."""
        images = [(0, 0, 0)]
        for cell in range(first_cell, min(first_cell + 8, self.cells)):
            row, col = divmod(cell, self.cols)
            other_row, other_col = self.rows - 1 - row, self.cols - 1 - col
            mirrored = 1 << (row * self.cols + other_col)
            flipped = 1 << (other_row * self.cols + col)
            turned = 1 << (other_row * self.cols + other_col)
            images += [
                (one | mirrored, two | flipped, three | turned) for one, two, three in images
            ]
        return images
