"""Cram: the players take turns to place a domino on two empty cells, either way.

Whoever cannot loses. A state has a bit for each empty cell. Cell `row * cols + col` counts from a1.
"""

from collections.abc import Iterator

import gridsolve

LOSS, WIN = -1, 1
MOST_CELLS = 126


class Cram(gridsolve.Rules):
    def __init__(self, rows: int, cols: int) -> None:
        if rows * cols > MOST_CELLS:
            raise ValueError(f"a board may have at most {MOST_CELLS} cells")
        self.rows, self.cols = rows, cols
        self.state_bits = self.cells = rows * cols
        self.board = (1 << self.cells) - 1
        self.first_row = first_row = (1 << cols) - 1
        self.first_column = self.board // first_row
        self.column_swaps = [
            (self.first_column << col, cols - 1 - 2 * col) for col in range(cols // 2 or 1)
        ]
        self.row_swaps = [
            (first_row << (row * cols), (rows - 1 - 2 * row) * cols)
            for row in range(rows // 2 or 1)
        ]
        # Shifts by 1, 2, 4 and so on rows, which lay all rows on the first.
        self.folds = [cols << power for power in range(rows.bit_length())]
        self.row_starts = [cell - cell % cols for cell in range(self.cells)]
        # The largest square at a1, and the swaps that turn it over about its diagonal.
        side = min(rows, cols)
        self.square = sum(((1 << side) - 1) << (row * cols) for row in range(side))
        self.diagonal_swaps = [
            (sum(1 << (row * cols + row + gap) for row in range(side - gap)), gap * (cols - 1))
            for gap in range(1, side)
        ] or [(0, 0)]
        letters = "abcdefghijklmnopqrstuvwxyz"
        columns = [first + second for first in ["", *letters] for second in letters]
        self.squares = [f"{columns[col]}{row + 1}" for row in range(rows) for col in range(cols)]

    def roots(self) -> list[int]:
        return [self.board]

    def actions(self) -> list[str]:
        return [name for name, _ in self.moves(self.board)]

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

    def parts(self, state: int) -> Iterator[int]:
        """Yield each group of empty cells that hang together, in its standard form."""
        rest = self._without_needless_cells(state)
        flat, upright = self._places(rest)
        while rest:
            part, grown = 0, rest & -rest
            while grown != part:
                part = grown
                grown |= self._beside(grown, flat, upright)
                grown |= self._beside(grown, flat, upright)  # Two steps save a test between them.
            rest ^= part
            yield self._standard_form(part)

    def bounds(self, state: int) -> tuple[int, int]:
        """If a half turn leaves the cells as they are, the opponent may win by copying each move.

        That works unless a domino could overlap its own image, which it can only at the centre.
        """
        if not state:
            return LOSS, LOSS
        cells, to_right, above = self._in_corner(state)
        turned = swapped(swapped(cells, self.column_swaps), self.row_swaps) >> (to_right + above)
        if turned != cells:
            return LOSS, WIN
        row, is_between_rows = divmod(self.rows - above // self.cols - 1, 2)
        col, is_between_cols = divmod(self.cols - to_right - 1, 2)
        if (is_between_rows and is_between_cols) or not (cells >> (row * self.cols + col)) & 1:
            return LOSS, LOSS
        return LOSS, WIN

    def search_hint(self, state: int) -> int:
        """Guess how hard a state is. It is easy with few moves and cells, and with many leaves."""
        flat, upright = self._places(state)
        moves = flat.bit_count() + upright.bit_count()
        return moves + 3 * state.bit_count() - 2 * self._leaves(flat, upright).bit_count()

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

    def _without_needless_cells(self, empty: int) -> int:
        """Return fewer cells that make the very same game.

        A leaf is a cell with one empty neighbour, which is its hub. A hub needs only one leaf. Any
        other cell that lies only beside hubs is needless too: to cover a hub together with it does
        just what covering that hub with its leaf would do.
        """
        flat, upright = self._places(empty)
        leaves = self._leaves(flat, upright)
        hubs = kept = 0
        for places, step in ((flat, 1), (upright, self.cols)):
            new_hubs = ((leaves & places) << step) & ~hubs
            hubs, kept = hubs | new_hubs, kept | (new_hubs >> step)
            new_hubs = (leaves >> step) & places & ~hubs
            hubs, kept = hubs | new_hubs, kept | (new_hubs << step)
        return kept | self._beside(empty & ~hubs, flat, upright)

    def _leaves(self, flat: int, upright: int) -> int:
        """Return the cells that lie in just one of these dominoes."""
        right, left, above, below = flat, flat << 1, upright, upright << self.cols
        return (right ^ left ^ above ^ below) & ~((right & left) | (above & below))

    def _beside(self, cells: int, flat: int, upright: int) -> int:
        """Return the cells that one of these dominoes joins to one of the given cells."""
        sideways = ((cells & flat) << 1) | ((cells >> 1) & flat)
        return sideways | ((cells & upright) << self.cols) | ((cells >> self.cols) & upright)

    def _standard_form(self, cells: int) -> int:
        """Return the same cells for a shape wherever it lies, and however it is turned."""
        cells, to_right, above = self._in_corner(cells)
        least = self._least_mirror_image(cells, to_right, above)
        if cells & ~self.square:
            return least
        cells, to_right, above = self._in_corner(swapped(cells, self.diagonal_swaps))
        return min(least, self._least_mirror_image(cells, to_right, above))

    def _least_mirror_image(self, cells: int, to_right: int, above: int) -> int:
        """Return the least mirror image of cells in the corner, with each moved back there."""
        mirrored = swapped(cells, self.column_swaps) >> to_right
        flipped = swapped(cells, self.row_swaps) >> above
        turned = swapped(mirrored, self.row_swaps) >> above
        return min(cells, mirrored, flipped, turned)

    def _in_corner(self, cells: int) -> tuple[int, int, int]:
        """Move some cells toward a1, as far as they go.

        Also return by how many bits they could then move to the right, and how many upward.
        """
        columns = cells
        for distance in self.folds:
            columns |= columns >> distance
        columns &= self.first_row
        first_col = (columns & -columns).bit_length() - 1
        cells >>= first_col + self.row_starts[(cells & -cells).bit_length() - 1]
        to_right = self.cols - (columns >> first_col).bit_length()
        above = self.cells - self.cols - self.row_starts[cells.bit_length() - 1]
        return cells, to_right, above

    def _places(self, empty: int) -> tuple[int, int]:
        """Return the left cells of the flat dominoes that fit, and the lower of the upright."""
        return empty & ((empty & ~self.first_column) >> 1), empty & (empty >> self.cols)


def swapped(cells: int, swaps: list[tuple[int, int]]) -> int:
    """Exchange the cells under each mask with those a distance above them."""
    for mask, distance in swaps:
        differing = ((cells >> distance) ^ cells) & mask
        cells ^= differing | (differing << distance)
    return cells
