"""Cram: the players take turns to place a domino on two empty cells, either way.

Whoever cannot loses. A state has a bit for each empty cell. Cell `row * cols + col` counts from a1.
"""

from collections.abc import Iterator

import gridsolve

MOST_CELLS = 126


class Cram(gridsolve.Rules):
    def __init__(self, rows: int, cols: int) -> None:
        if rows * cols > MOST_CELLS:
            raise ValueError(f"a board may have at most {MOST_CELLS} cells")
        self.rows, self.cols = rows, cols
        self.state_bits = self.cells = rows * cols
        self.board = (1 << self.cells) - 1
        first_row = (1 << cols) - 1
        self.first_column = self.board // first_row
        self.column_swaps = [
            (self.first_column << col, cols - 1 - 2 * col) for col in range(cols // 2 or 1)
        ]
        self.row_swaps = [
            (first_row << (row * cols), (rows - 1 - 2 * row) * cols)
            for row in range(rows // 2 or 1)
        ]
        letters = "abcdefghijklmnopqrstuvwxyz"
        columns = [first + second for first in ["", *letters] for second in letters]
        self.squares = [f"{columns[col]}{row + 1}" for row in range(rows) for col in range(cols)]

    def roots(self) -> list[int]:
        return [self.board]

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        flat, upright = self._places(state)
        places = flat | upright
        while places:
            bit = places & -places
            places ^= bit
            cell = bit.bit_length() - 1
            if flat & bit:
                yield f"{self.squares[cell]}-{self.squares[cell + 1]}", state ^ bit ^ (bit << 1)
            if upright & bit:
                yield (
                    f"{self.squares[cell]}-{self.squares[cell + self.cols]}",
                    state ^ bit ^ (bit << self.cols),
                )

    def depth(self, state: int) -> int:
        return self.cells - state.bit_count()

    def canonical(self, state: int) -> int:
        """Return the least of the four mirror images, without cells that nothing can cover."""
        flat, upright = self._places(state)
        empty = flat | (flat << 1) | upright | (upright << self.cols)
        mirrored = swapped(empty, self.column_swaps)
        return min(
            empty, mirrored, swapped(empty, self.row_swaps), swapped(mirrored, self.row_swaps)
        )

    def read_move(self, state: int, word: str) -> str:
        """Read a move. Either end may come first, and the dash may be left out."""
        ends = word.replace("-", "")
        halves = [
            (ends[:cut], ends[cut:]) for cut in range(len(ends)) if ends[:cut] in self.squares
        ]
        cells = next(
            (sorted(map(self.squares.index, pair)) for pair in halves if pair[1] in self.squares),
            None,
        )
        if cells is None:
            raise ValueError(
                f"is not a move: write two neighbours from a1 to {self.squares[-1]}, such as a1-b1"
            )
        first, second = cells
        if second - first != self.cols and (second - first != 1 or second % self.cols == 0):
            raise ValueError("does not join two neighbours in a row or a column")
        for cell in cells:
            if not (state >> cell) & 1:
                raise ValueError(f"covers {self.squares[cell]}, which is taken")
        return f"{self.squares[first]}-{self.squares[second]}"

    def cell_signs(self, state: int) -> str:
        return "".join("." if (state >> cell) & 1 else "#" for cell in range(self.cells))

    def from_diagram(self, signs: str, mover: int) -> int:
        return sum(1 << cell for cell, sign in enumerate(signs) if sign == ".")

    def _places(self, empty: int) -> tuple[int, int]:
        """Return the left cells of the flat dominoes that fit, and the lower of the upright."""
        return empty & ((empty & ~self.first_column) >> 1), empty & (empty >> self.cols)


def swapped(cells: int, swaps: list[tuple[int, int]]) -> int:
    """Exchange the cells under each mask with those a distance above them."""
    for mask, distance in swaps:
        differing = ((cells >> distance) ^ cells) & mask
        cells ^= differing | (differing << distance)
    return cells
