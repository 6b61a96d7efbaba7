"""Connect Four: Red, then Yellow, drop stones into columns. Four in a line wins.

A full board is a draw. The parameter `line` asks for more or fewer than four.

In a state, a column has a bit for each cell, which is set for a red stone. It has one more set bit
just above its top stone. The number of stones comes above all the columns. With three rows:

    3  7 11        . . .
    2  6 10        1 . .      the first column holds a yellow stone on a red one,
    1  5  9        0 . 1      the second is empty,
    0  4  8        1 1 1      and the third holds a red stone
"""

from collections.abc import Iterator

import gridsolve

RED, YELLOW = 0, 1
LOSS, DRAW, WIN = -1, 0, 1
MOST_PLACES = 120

# The ways in which people write a board: the signs of Red, of Yellow, and of a free cell.
SIGN_SETS = [("r", "y", "._-0"), ("x", "o", "._-b"), ("1", "2", "._-0"), ("🔴", "🟡", "._-⚪⚫")]


class ConnectFour(gridsolve.Rules):
    title = "Connect Four"
    players = ("red", "yellow")
    diagram_needs_mover = False
    search_moves_keep_plies = True

    def __init__(self, rows: int, cols: int, *, line: int = 4) -> None:
        if not 2 <= line <= MOST_PLACES:
            raise ValueError(f"a line has from 2 to {MOST_PLACES} stones")
        self.line = line
        self.rows, self.cols, self.height = rows, cols, rows + 1
        self.places = self.height * cols
        if self.places > MOST_PLACES:
            raise ValueError(
                f"the columns times one more than the rows may be at most {MOST_PLACES}"
            )
        # On a board of one row, digits would be taken for moves.
        self.diagram_signs = ".ryxo_-b🔴🟡⚪⚫" + ("012" if rows > 1 else "")
        self.state_bits = self.places + (rows * cols).bit_length()
        self.column = (1 << self.height) - 1
        # The lowest place of each column, and all the places that are cells of the board.
        self.bottom = ((1 << self.places) - 1) // self.column
        self.board = self.bottom * (self.column >> 1)
        # The distances between neighbours: along a row and its two diagonals, and then upward.
        self.sideways_steps = [self.height - 1, self.height, self.height + 1]
        self.steps = [1, *self.sideways_steps]
        # Shifts by 1, 2, 4 and so on, with masks that keep each bit within its column.
        self.falls = [
            (1 << power, self.bottom * (self.column >> (1 << power)))
            for power in range(rows.bit_length())
        ]
        # Each column of the left half, with the distance to its mirror image.
        self.swaps = [
            (self.column << (col * self.height), (cols - 1 - 2 * col) * self.height)
            for col in range(cols // 2 or 1)
        ]
        self.answering_rows = sum(self.bottom << row for row in range(rows - 1, -1, -2))
        self.middle_first = sorted(range(cols), key=lambda col: abs(2 * col + 1 - cols))
        # Larger boards are split into more shards, by the heights of more columns.
        if rows * cols <= 18:
            self.outer_pairs = 0
        else:
            self.outer_pairs = min(cols // 2, 1 if rows * cols <= 25 else 2)

    def roots(self) -> list[int]:
        return [self.bottom]

    def depth(self, state: int) -> int:
        return state >> self.places

    def to_move(self, state: int) -> int:
        return (state >> self.places) & 1

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        own, other = self._stones(state)
        if self._has_line(other):
            return
        landing = self._landing(own | other)
        for col in range(self.cols):
            if cell := landing & (self.column << (col * self.height)):
                yield str(col + 1), self._after(state, cell)

    def actions(self) -> list[str]:
        return [str(col + 1) for col in range(self.cols)]

    def final_result(self, state: int) -> int:
        return LOSS if self._has_line(self._stones(state)[1]) else DRAW

    def final_words(self, state: int) -> str:
        if self.final_result(state) == DRAW:
            return "The board is full."
        return f"{self.players[1 - self.to_move(state)].title()} has {self._line_in_words()}."

    def final_cells(self, state: int) -> Iterator[int]:
        """Yield the cells of each line that the last stone made."""
        _, stones = self._stones(state)
        for step in self.steps:
            firsts = stones & self._followed_by(stones, step, self.line - 1)
            for first in range(self.places):
                if (firsts >> first) & 1:
                    for place in range(first, first + self.line * step, step):
                        col, row = divmod(place, self.height)
                        yield row * self.cols + col

    def canonical(self, state: int) -> int:
        """Return the lesser of a state and its mirror image."""
        mirrored = state
        for mask, distance in self.swaps:
            differing = ((mirrored >> distance) ^ mirrored) & mask
            mirrored ^= differing | (differing << distance)
        return min(state, mirrored)

    def shard_group(self, state: int) -> int:
        """Group by the heights of the outer columns, of which a move changes one at most."""
        from_left = from_right = 0
        for col in range(self.outer_pairs):
            left = ((state >> (col * self.height)) & self.column).bit_length() - 1
            right = (
                (state >> ((self.cols - 1 - col) * self.height)) & self.column
            ).bit_length() - 1
            from_left = (from_left * self.height + left) * self.height + right
            from_right = (from_right * self.height + right) * self.height + left
        return min(from_left, from_right) % 4096

    def bounds(self, state: int) -> tuple[int, int]:
        """Look two plies ahead. Past those, a win takes three plies, and a loss four."""
        own, other = self._stones(state)
        plies_left = self.rows * self.cols - self.depth(state)
        if self._has_line(other):
            return LOSS, LOSS
        if self._winning_cells(own, other):
            return WIN, WIN
        if plies_left and not self._safe_cells(own, other):
            return LOSS, LOSS
        worst = LOSS if plies_left >= 4 else DRAW
        if plies_left % 2:
            return worst, WIN if plies_left >= 3 else DRAW
        return worst, self._best_if_followed(own, other)

    def plies_bounds(self, state: int, result: int) -> tuple[int, int]:
        """The winner drops the last stone, so a win takes an odd number of plies."""
        own, other = self._stones(state)
        plies_left = self.rows * self.cols - self.depth(state)
        if self._has_line(other):
            return 0, 0
        if result == WIN:
            most = max(0, plies_left - (plies_left + 1) % 2)
            return (1, 1) if self._winning_cells(own, other) else (3, most)
        return (4, plies_left - plies_left % 2) if self._safe_cells(own, other) else (2, 2)

    def search_moves(self, state: int) -> Iterator[tuple[str, int]]:
        """Win at once if that can be done, and never lose at once unless every move does."""
        own, other = self._stones(state)
        if self._has_line(other):
            return
        cells = self._winning_cells(own, other) or self._safe_cells(own, other)
        cells = cells or self._landing(own | other)
        for col in self.middle_first:
            if cell := cells & (self.column << (col * self.height)):
                yield str(col + 1), self._after(state, cell)

    def search_hint(self, state: int) -> int:
        """A state looks worse with each cell in which the opponent would have a line."""
        own, other = self._stones(state)
        return -self._threats(other, own).bit_count()

    def move_words(self, text: str) -> list[str]:
        """Split a text into moves. Up to nine columns, they need no spaces."""
        words = super().move_words(text)
        if self.cols > 9:
            return words
        return [sign for word in words for sign in (word if word.isdigit() else [word])]

    def read_move(self, state: int, word: str) -> str:
        if word not in map(str, range(1, self.cols + 1)):
            raise ValueError(f"is not a column: they run from 1 to {self.cols}")
        if (state >> ((int(word) - 1) * self.height + self.rows)) & 1:
            raise ValueError("drops a stone into a full column")
        return word

    def cell_signs(self, state: int) -> str:
        filled = sum(self._stones(state))
        places = [col * self.height + row for row in range(self.rows) for col in range(self.cols)]
        return "".join(
            "yr"[(state >> place) & 1] if (filled >> place) & 1 else "." for place in places
        )

    def from_diagram(self, signs: str, mover: int) -> int:
        """Read a board. The numbers of stones tell who is to move."""
        red, yellow = self._stones_in(signs)
        filled = red | yellow
        if floating := filled & ~((filled << 1) | self.bottom):
            col = (floating.bit_length() - 1) // self.height
            raise ValueError(
                f"a stone in column {col + 1} has a free cell under it. The top row comes first"
            )
        if red.bit_count() - yellow.bit_count() not in (0, 1):
            raise ValueError(
                f"Red has {red.bit_count()} stones and Yellow {yellow.bit_count()}. "
                "Red (R, X or 1) begins, so it has as many as Yellow or one more"
            )
        state = (filled.bit_count() << self.places) | (filled + self.bottom) | red
        self._check_win(state)
        return state

    def draw(self, state: int) -> str:
        signs, width = self.cell_signs(state).upper().replace(".", "·"), len(str(self.cols))
        lines = [[*signs[row * self.cols :][: self.cols]] for row in reversed(range(self.rows))]
        lines.append([str(col + 1) for col in range(self.cols)])
        return "\n".join("  " + " ".join(sign.rjust(width) for sign in line) for line in lines)

    def _stones_in(self, signs: str) -> tuple[int, int]:
        """Return Red's stones and Yellow's in a diagram."""
        for red, yellow, free in SIGN_SETS:
            if set(signs) <= {red, yellow, *free}:
                bits = [
                    1 << (col * self.height + row)
                    for row in range(self.rows)
                    for col in range(self.cols)
                ]
                cells = list(zip(bits, signs, strict=True))
                return (
                    sum(bit for bit, sign in cells if sign == red),
                    sum(bit for bit, sign in cells if sign == yellow),
                )
        raise ValueError(
            "its signs do not go together. Write the stones as R and Y, X and O, or 1 and 2"
        )

    def _check_win(self, state: int) -> None:
        """Refuse a board with a line that the last stone cannot have made."""
        own, other = self._stones(state)
        to_move = self.to_move(state)
        if self._has_line(own):
            name = self.players[to_move].title()
            raise ValueError(
                f"{name} has {self._line_in_words()}, so the game ended before the last stone"
            )
        on_top = other & ~((own | other) >> 1)
        last_stones = [on_top & (self.column << (col * self.height)) for col in range(self.cols)]
        if all(self._has_line(other ^ stone) for stone in last_stones):
            name = self.players[1 - to_move].title()
            raise ValueError(
                f"{name} had {self._line_in_words()} before the last stone, whichever that was"
            )

    def _line_in_words(self) -> str:
        return "four in a line" if self.line == 4 else f"{self.line} in a line"

    def _stones(self, state: int) -> tuple[int, int]:
        """Return the stones of the player to move, and those of the other."""
        # The cell under each column's top bit is filled, and so is every cell under that.
        filled = (state >> 1) & self.board
        for distance, mask in self.falls:
            filled |= (filled >> distance) & mask
        red = state & filled
        return (red, filled ^ red) if self.to_move(state) == RED else (filled ^ red, red)

    def _landing(self, filled: int) -> int:
        """Return the cell in which a stone would land, for each column that is not full."""
        return (filled + self.bottom) & self.board

    def _after(self, state: int, cell: int) -> int:
        # The column's top bit moves up, and leaves a set bit behind for Red.
        stone = cell << 1 if self.to_move(state) == RED else cell
        return state + (1 << self.places) + stone

    def _winning_cells(self, own: int, other: int) -> int:
        return self._threats(own, other) & self._landing(own | other)

    def _safe_cells(self, own: int, other: int) -> int:
        """Return the moves after which the opponent cannot win at once."""
        threats, cells = self._threats(other, own), self._landing(own | other)
        if to_block := cells & threats:
            cells = to_block if to_block.bit_count() == 1 else 0
        return cells & ~(threats >> 1)

    def _best_if_followed(self, own: int, other: int) -> int:
        """Return the most that the player to move can get, if an even number of cells is free.

        The opponent can answer each stone on top of it. A column with an odd number of free cells
        breaks that, but such columns come in pairs, and the answer then goes into another of them.
        So the opponent is sure of every second cell from the top, except where a stone lands now.
        """
        free = self.board ^ own ^ other
        theirs = free & self.answering_rows & ~self._landing(own | other)
        if self._has_line(own | (free ^ theirs)):
            return WIN
        return LOSS if self._has_line(other | theirs) else DRAW

    def _has_line(self, stones: int) -> bool:
        lines = 0
        for step in self.steps:
            if self.line == 4:  # Two pairs take a step less than four single stones.
                pairs = stones & (stones >> step)
                lines |= pairs & (pairs >> (2 * step))
            else:
                lines |= stones & self._followed_by(stones, step, self.line - 1)
        return lines != 0

    def _followed_by(self, stones: int, step: int, count: int) -> int:
        """Return the cells whose next so many cells in a direction hold these stones."""
        cells = self.board
        for _ in range(count):
            cells = (cells & stones) >> step
        return cells

    def _preceded_by(self, stones: int, step: int, count: int) -> int:
        cells = self.board
        for _ in range(count):
            cells = (cells & stones & (self.board >> step)) << step
        return cells

    def _threats(self, stones: int, others: int) -> int:
        """Return the free cells that would give these stones a line."""
        free = self.board ^ stones ^ others
        if self.line == 4:
            return free & self._completing_four(stones)
        cells = 0
        for step in self.steps:
            for before in range(self.line):
                after = self.line - 1 - before
                cells |= self._preceded_by(stones, step, before) & self._followed_by(
                    stones, step, after
                )
        return free & cells

    def _completing_four(self, stones: int) -> int:
        """Find the same cells for the usual line, in fewer steps."""
        # In a column, the three stones can only be under the free cell.
        cells = (stones & (stones >> 1) & (stones >> 2)) << 3
        for step in self.sideways_steps:
            # Each of these has the cells whose next one or two on that side hold stones.
            one_after, one_before = stones >> step, (stones & (self.board >> step)) << step
            two_after = one_after & (one_after >> step)
            two_before = one_before & ((one_before & (self.board >> step)) << step)
            cells |= two_after & (one_before | (two_after >> step))
            cells |= two_before & (one_after | ((two_before & (self.board >> step)) << step))
        return cells
