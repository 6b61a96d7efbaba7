"""Quixo: X, then O, takes a cube from the rim and pushes it back in at an end of its row or column.

The cube must be blank or the player's own, and goes back with their mark. A full row, column or
long diagonal wins. But a move that leaves a line of the opponent's loses, even if it makes one too.

A state has a bit for each cube of the player to move, then one for each of the opponent's, and last
the index of the player to move. Cell `row * side + col` counts from a1.
"""

import re
from collections.abc import Iterator

import gridsolve

LOSS, WIN = -1, 1
SIDES = range(3, 6)
SYMMETRIES = 8


class Quixo(gridsolve.Rules):
    players = ("x", "o")
    diagram_signs = ".xo"
    cycles = True

    def __init__(self, rows: int, cols: int) -> None:
        if rows != cols or rows not in SIDES:
            raise ValueError("the board is 3x3, 4x4 or 5x5")
        self.side = side = rows
        self.cells = side * side
        self.board = (1 << self.cells) - 1
        self.turn = 1 << (2 * self.cells)
        self.states = 3**self.cells // SYMMETRIES
        self.squares = [f"{'abcde'[col]}{row + 1}" for row in range(side) for col in range(side)]

        across = [range(row * side, (row + 1) * side) for row in range(side)]
        upward = [range(col, self.cells, side) for col in range(side)]
        diagonals = [range(0, self.cells, side + 1), range(side - 1, self.cells - 1, side - 1)]
        self.lines = [_mask_of(line) for line in across + upward + diagonals]

        rim = {*across[0], *across[-1], *upward[0], *upward[-1]}
        self.pushes = [
            self._push(taken, end, line.step)
            for taken in sorted(rim)
            for line in (across[taken // side], upward[taken % side])
            for end in (line[0], line[-1])
            if end != taken
        ]

        # Each swap is a mask of cells, and the distance to those that they change places with.
        half = range(side // 2)
        self.mirror = [(self._for_both(upward[col]), side - 1 - 2 * col) for col in half]
        self.flip = [(self._for_both(across[row]), (side - 1 - 2 * row) * side) for row in half]
        self.transpose = [
            (self._for_both(range(gap, (side - gap) * side, side + 1)), gap * (side - 1))
            for gap in range(1, side)
        ]

    def roots(self) -> list[int]:
        return [0]

    def depth(self, state: int) -> int:
        return (state & (self.turn - 1)).bit_count()

    def to_move(self, state: int) -> int:
        return state >> (2 * self.cells)

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        own, other = state & self.board, (state >> self.cells) & self.board
        if self._has_line(own) or self._has_line(other):
            return
        # After the move, the two players have changed places.
        turned = other | (own << self.cells) | (self.turn & ~state)
        for taken, end, staying, sliding, up, down in self.pushes:
            if not (other >> taken) & 1:
                slid = ((turned & sliding) << up) >> down
                child = (turned & staying) | slid | (1 << (self.cells + end))
                yield f"{self.squares[taken]}-{self.squares[end]}", child

    def actions(self) -> list[str]:
        return [name for name, _ in self.moves(0)]

    def final_result(self, state: int) -> int:
        return WIN if self._has_line(state & self.board) else LOSS

    def final_words(self, state: int) -> str:
        own, other = self.players[self.to_move(state)], self.players[1 - self.to_move(state)]
        if self.final_result(state) == WIN:
            return f"{other.title()} has completed a line of {own.title()}'s."
        return f"{other.title()} has a line."

    def final_cells(self, state: int) -> list[int]:
        winners = state if self.final_result(state) == WIN else state >> self.cells
        lines = [line for line in self.lines if winners & line == line]
        return [cell for cell in range(self.cells) if any((line >> cell) & 1 for line in lines)]

    def canonical(self, state: int) -> int:
        """Return the least of the eight mirror images, with X to move in the mover's place."""
        cubes = state & (self.turn - 1)
        return min(self._least_mirror(cubes), self._least_mirror(_swapped(cubes, self.transpose)))

    def search_hint(self, state: int) -> int:
        """A state looks better with each cube that the player to move has more."""
        return 2 * (state & self.board).bit_count() - self.depth(state)

    def read_move(self, state: int, word: str) -> str:
        squares = re.fullmatch("([a-z][0-9])-*([a-z][0-9])", word)
        if not squares or not {*squares.groups()} <= {*self.squares}:
            raise ValueError(
                "is not a move: write the cube that is taken and where it goes in, "
                f"such as a1-{self.squares[self.side - 1]}"
            )
        taken, end = map(self.squares.index, squares.groups())
        ends = [push[1] for push in self.pushes if push[0] == taken]
        if not ends:
            raise ValueError("takes a cube that is not on the rim")
        if end not in ends:
            raise ValueError("does not push the cube in at another end of its row or column")
        if (state >> (self.cells + taken)) & 1:
            raise ValueError("takes a cube of the opponent's")
        return "-".join(squares.groups())

    def cell_signs(self, state: int) -> str:
        own, other = self.players[self.to_move(state)], self.players[1 - self.to_move(state)]
        return "".join(
            own if (state >> cell) & 1 else other if (state >> (self.cells + cell)) & 1 else "."
            for cell in range(self.cells)
        )

    def from_diagram(self, signs: str, mover: int) -> int:
        own, other = (
            sum(1 << cell for cell, sign in enumerate(signs) if sign == self.players[player])
            for player in (mover, 1 - mover)
        )
        return own | (other << self.cells) | (self.turn * mover)

    def _push(self, taken: int, end: int, step: int) -> tuple[int, int, int, int, int, int]:
        """Return a move's two cells, the bits that stay and that slide, and how far up and down."""
        toward_gap = step if end < taken else -step
        sliding = self._for_both(range(end, taken, toward_gap))
        staying = (2 * self.turn - 1) ^ sliding ^ self._for_both(range(taken, taken + 1))
        return taken, end, staying, sliding, max(toward_gap, 0), max(-toward_gap, 0)

    def _for_both(self, cells: range) -> int:
        """Return the bits that these cells have, for both players."""
        return _mask_of(cells) | (_mask_of(cells) << self.cells)

    def _has_line(self, cubes: int) -> bool:
        return any(cubes & line == line for line in self.lines)

    def _least_mirror(self, cubes: int) -> int:
        mirrored = _swapped(cubes, self.mirror)
        return min(cubes, mirrored, _swapped(cubes, self.flip), _swapped(mirrored, self.flip))


def _mask_of(cells: range) -> int:
    return sum(1 << cell for cell in cells)


def _swapped(bits: int, swaps: list[tuple[int, int]]) -> int:
    for mask, distance in swaps:
        differing = ((bits >> distance) ^ bits) & mask
        bits ^= differing | (differing << distance)
    return bits
