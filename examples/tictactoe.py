"""Tic-tac-toe on any grid: three in a line wins, and a full board is a draw."""

import gridsolve


class TicTacToe(gridsolve.Rules):
    """A state is a bit for each of X's cells, counted from a1, and above those a bit for each of
    O's.
    """

    players = ("x", "o")

    def __init__(self, rows: int, cols: int) -> None:
        if rows * cols > 63 or cols > 26:
            raise ValueError("at most 63 cells and 26 columns fit")
        self.cells, self.state_bits = rows * cols, 2 * rows * cols
        self.names = [f"{chr(97 + col)}{row + 1}" for row in range(rows) for col in range(cols)]
        self.lines = [
            sum(1 << (row + step * up) * cols + col + step * right for step in range(3))
            for row in range(rows)
            for col in range(cols)
            for up, right in [(0, 1), (1, 0), (1, 1), (1, -1)]
            if row + 2 * up < rows and 0 <= col + 2 * right < cols
        ]

    def roots(self) -> list[int]:
        return [0]

    def depth(self, state: int) -> int:
        return state.bit_count()

    def to_move(self, state: int) -> int:
        return state.bit_count() % 2

    def moves(self, state: int) -> list[tuple[str, int]]:
        if self._is_won(state):
            return []
        taken, own = state | state >> self.cells, self.to_move(state) * self.cells
        return [
            (name, state | 1 << own + cell)
            for cell, name in enumerate(self.names)
            if not taken >> cell & 1
        ]

    def final_result(self, state: int) -> int:
        return -1 if self._is_won(state) else 0

    def cell_signs(self, state: int) -> str:
        return "".join(
            ".xo"[(state >> cell & 1) + 2 * (state >> self.cells + cell & 1)]
            for cell in range(self.cells)
        )

    def final_words(self, state: int) -> str:
        last_mover = self.players[1 - self.to_move(state)].upper()
        return f"{last_mover} has three in a line." if self._is_won(state) else "The board is full."

    def final_cells(self, state: int) -> list[int]:
        lines = [line for line in self.lines if self._last_movers_cells(state) & line == line]
        return [cell for cell in range(self.cells) if any(line >> cell & 1 for line in lines)]

    def _is_won(self, state: int) -> bool:
        cells = self._last_movers_cells(state)
        return any(cells & line == line for line in self.lines)

    def _last_movers_cells(self, state: int) -> int:
        return state >> (1 - self.to_move(state)) * self.cells
