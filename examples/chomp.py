"""Chomp: a move eats a square and all above it and to its right. Nobody may eat a1."""

import gridsolve


class Chomp(gridsolve.Rules):
    """A state has one bit for each square that is left, counted from a1."""

    def __init__(self, rows: int, cols: int) -> None:
        if rows * cols > 62 or cols > 26:
            raise ValueError("at most 62 squares and 26 columns fit")
        self.squares = [(row, col) for row in range(rows) for col in range(cols)]

    def roots(self) -> list[int]:
        return [(1 << len(self.squares)) - 1]

    def moves(self, state: int) -> list[tuple[str, int]]:
        return [
            (f"{chr(97 + col)}{row + 1}", state & self._spared_by(row, col))
            for bit, (row, col) in enumerate(self.squares)
            if bit and state >> bit & 1
        ]

    def depth(self, state: int) -> int:
        return len(self.squares) - state.bit_count()

    def cell_signs(self, state: int) -> str:
        return "".join("#."[state >> bit & 1] for bit in range(len(self.squares)))

    def _spared_by(self, row: int, col: int) -> int:
        return sum(1 << bit for bit, (r, c) in enumerate(self.squares) if r < row or c < col)
