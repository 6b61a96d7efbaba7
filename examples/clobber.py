"""Clobber: move a stone of yours onto a neighbouring stone of the opponent's, which is removed.

The board starts full, in the pattern of a chessboard, with Black on a1. Whoever cannot move loses.

    gridsolve prove examples/clobber.py 4x5

A state has a bit for the player to move, then a bit for each of their stones, and then a bit for
each of the opponent's. Cell `row * cols + col` counts from a1.
"""

import gridsolve


class Clobber(gridsolve.Rules):
    players = ("black", "white")
    diagram_signs = ".bw"

    def __init__(self, rows, cols):
        if rows * cols > 63 or cols > 26:
            raise ValueError("a board may have at most 63 cells, and 26 columns")
        self.cols, self.cells = cols, rows * cols
        self.state_bits = 2 * self.cells + 1
        self.board = (1 << self.cells) - 1
        self.first_column = self.board // ((1 << cols) - 1)
        self.squares = [f"{chr(97 + col)}{row + 1}" for row in range(rows) for col in range(cols)]

    def roots(self):
        black = sum(
            1 << cell for cell in range(self.cells) if sum(divmod(cell, self.cols)) % 2 == 0
        )
        white = self.board ^ black
        return [self.state_of(black, white, 0), self.state_of(white, black, 1)]

    def to_move(self, state):
        return state & 1

    def moves(self, state):
        own, other = self.stones(state)
        attackers = own & self.beside(other)
        while attackers:
            stone = attackers & -attackers
            attackers ^= stone
            victims = other & self.beside(stone)
            while victims:
                victim = victims & -victims
                victims ^= victim
                start, end = stone.bit_length() - 1, victim.bit_length() - 1
                child = self.state_of(other ^ victim, own ^ stone ^ victim, 1 - (state & 1))
                yield f"{self.squares[start]}-{self.squares[end]}", child

    def depth(self, state):
        return self.cells - (state >> 1).bit_count()

    def canonical(self, state):
        """Remove each group of one colour that touches no other, since it can never move."""
        own, other = self.stones(state)
        live, grown = 0, own & self.beside(other)
        while grown != live:
            live = grown
            grown |= (own | other) & self.beside(live)
        # Colours do not matter either, but only whose turn it is.
        return self.state_of(own & live, other & live, 0)

    def search_hint(self, state):
        """Moves that leave few stones in touch are tried first, and then those that leave ours."""
        own, other = self.stones(state)
        in_touch = (own & self.beside(other)).bit_count() + (other & self.beside(own)).bit_count()
        return in_touch + 2 * (own.bit_count() - other.bit_count())

    def cell_signs(self, state):
        own, other = self.stones(state)
        black, white = (other, own) if state & 1 else (own, other)
        return "".join(
            "b" if black >> cell & 1 else "w" if white >> cell & 1 else "."
            for cell in range(self.cells)
        )

    def from_diagram(self, signs, mover):
        black = sum(1 << cell for cell, sign in enumerate(signs) if sign == "b")
        white = sum(1 << cell for cell, sign in enumerate(signs) if sign == "w")
        return self.state_of(white, black, 1) if mover else self.state_of(black, white, 0)

    def state_of(self, own, other, mover):
        return (other << self.cells | own) << 1 | mover

    def stones(self, state):
        """Return the stones of the player to move, and those of the other."""
        return state >> 1 & self.board, state >> 1 >> self.cells

    def beside(self, cells):
        """Return the cells that share a side with one of these."""
        sideways = (cells & ~self.first_column) >> 1 | cells << 1 & ~self.first_column
        return (sideways | cells >> self.cols | cells << self.cols) & self.board
