"""Domineering: Vertical and Horizontal place dominoes on empty cells, and whoever cannot loses.

A state is the empty cells << 1 | the player to move. Cell `row * cols + col` counts from a1.
"""

from collections.abc import Iterator

from gridsolve.core.size import Size
from gridsolve.games.general.rules import Rules
from gridsolve.games.notation import is_upright, pair_names, parse_pair, place_name

VERTICAL, HORIZONTAL = 0, 1
MOST_CELLS = 126


class Domineering(Rules):
    players = ("vertical", "horizontal")

    def __init__(self, rows: int, cols: int) -> None:
        if rows * cols > MOST_CELLS:
            raise ValueError(f"a board may have at most {MOST_CELLS} cells")
        self.size, self.rows, self.cols = Size(rows, cols), rows, cols
        self.state_bits = rows * cols + 1
        self.cells = (1 << rows * cols) - 1
        self.first_column = self.cells // ((1 << cols) - 1)
        self.images = [self._images_of_byte(cell) for cell in range(0, rows * cols, 8)]
        self.names = {1 << first | 1 << second: name for (first, second), name in pair_names(self.size).items()}
        self.shards_per_depth = 2 ** min(max(0, rows * cols - 30), 12)

    def roots(self) -> list[int]:
        return [self.cells << 1 | VERTICAL, self.cells << 1 | HORIZONTAL]

    def to_move(self, state: int) -> int:
        return state & 1

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        step = self.cols if state & 1 == VERTICAL else 1
        places = self._places(state >> 1, state & 1)
        while places:
            cell = places & -places
            places ^= cell
            domino = cell | cell << step
            yield self.names[domino], state ^ domino << 1 ^ 1

    def depth(self, state: int) -> int:
        return self.size.cells - (state >> 1).bit_count()

    def canonical(self, state: int) -> int:
        """The least of the four mirror images, without the cells that nothing can cover."""
        upright, flat = self._places(state >> 1, VERTICAL), self._places(state >> 1, HORIZONTAL)
        empty = upright | upright << self.cols | flat | flat << 1
        rest, mirrored, flipped, turned = empty, 0, 0, 0
        for images in self.images:
            one, two, three = images[rest & 255]
            rest, mirrored, flipped, turned = rest >> 8, mirrored | one, flipped | two, turned | three
        return min(empty, mirrored, flipped, turned) << 1 | state & 1

    def search_hint(self, state: int) -> int:
        """Moves count, and twice those that the opponent cannot take away."""
        empty = state >> 1
        upright, flat = self._places(empty, VERTICAL), self._places(empty, HORIZONTAL)
        safe_upright = self._places(empty & ~(flat | flat << 1), VERTICAL)
        safe_flat = self._places(empty & ~(upright | upright << self.cols), HORIZONTAL)
        lead = upright.bit_count() - flat.bit_count() + safe_upright.bit_count() - safe_flat.bit_count()
        return lead if state & 1 == VERTICAL else -lead

    def read_move(self, state: int, word: str) -> str:
        pair = parse_pair(word, self.size)
        if is_upright(pair, self.size) != (state & 1 == VERTICAL):
            raise ValueError(f"lies the wrong way: {self.players[state & 1].title()} is to move")
        for cell in pair:
            if not state >> 1 + cell & 1:
                raise ValueError(f"covers {place_name(cell, self.size)}, which is taken")
        return pair_names(self.size)[pair]

    def cell_signs(self, state: int) -> str:
        return "".join("." if state >> 1 + cell & 1 else "#" for cell in range(self.size.cells))

    def from_diagram(self, signs: str, mover: int) -> int:
        return sum(1 << cell for cell, sign in enumerate(signs) if sign == ".") << 1 | mover

    def _places(self, empty: int, player: int) -> int:
        """The lower or left cell of each domino that a player can place."""
        return empty & (empty >> self.cols if player == VERTICAL else (empty & ~self.first_column) >> 1)

    def _images_of_byte(self, first_cell: int) -> list[tuple[int, int, int]]:
        """For each set of the eight cells from this one: its images from side to side, upside down, and both."""
        images = [(0, 0, 0)]
        for cell in range(first_cell, min(first_cell + 8, self.size.cells)):
            row, col = divmod(cell, self.cols)
            other_row, other_col = self.rows - 1 - row, self.cols - 1 - col
            mirrored, flipped = 1 << row * self.cols + other_col, 1 << other_row * self.cols + col
            turned = 1 << other_row * self.cols + other_col
            images += [(one | mirrored, two | flipped, three | turned) for one, two, three in images]
        return images
