"""Connect Four: Red, then Yellow, drop stones into columns. Four in a line wins.

A full board is a draw.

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
LOSS, DRAW = -1, 0
MOST_PLACES = 120

# The ways in which people write a board: the signs of Red, of Yellow, and of a free cell.
SIGN_SETS = [("r", "y", "._-0"), ("x", "o", "._-b"), ("1", "2", "._-0"), ("🔴", "🟡", "._-⚪⚫")]


class ConnectFour(gridsolve.Rules):
    title = "Connect Four"
    players = ("red", "yellow")
    diagram_needs_mover = False

    def __init__(self, rows: int, cols: int) -> None:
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
        # The distances between neighbours: upward, on the two diagonals, and sideways.
        self.steps = [1, self.height - 1, self.height, self.height + 1]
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
        if self._has_four(other):
            return
        landing = ((own | other) + self.bottom) & self.board
        for col in range(self.cols):
            if cell := landing & (self.column << (col * self.height)):
                # The top bit moves up, and leaves a set bit behind for Red.
                stone = cell << 1 if self.to_move(state) == RED else cell
                yield str(col + 1), state + (1 << self.places) + stone

    def final_result(self, state: int) -> int:
        return LOSS if self._has_four(self._stones(state)[1]) else DRAW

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

    def search_hint(self, state: int) -> int:
        """Judge first by a game that ends at once, then by the opponent's threats and centre."""
        own, other = self._stones(state)
        if self._has_four(other):
            return -1000
        free = self.board ^ (own | other)
        if self._threats(own) & free & ((own | other) + self.bottom):
            return 1000
        middle = self.column << (self.cols // 2 * self.height)
        return -8 * (self._threats(other) & free).bit_count() - (other & middle).bit_count()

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
        """Refuse a board with a line of four that the last stone cannot have made."""
        own, other = self._stones(state)
        to_move = self.to_move(state)
        if self._has_four(own):
            name = self.players[to_move].title()
            raise ValueError(f"{name} has four in a line, so the game ended before the last stone")
        on_top = other & ~((own | other) >> 1)
        last_stones = [on_top & (self.column << (col * self.height)) for col in range(self.cols)]
        if all(self._has_four(other ^ stone) for stone in last_stones):
            name = self.players[1 - to_move].title()
            raise ValueError(f"{name} had four in a line before the last stone, whichever that was")

    def _stones(self, state: int) -> tuple[int, int]:
        """Return the stones of the player to move, and those of the other."""
        # The cell under each column's top bit is filled, and so is every cell under that.
        filled = (state >> 1) & self.board
        for distance, mask in self.falls:
            filled |= (filled >> distance) & mask
        red = state & filled
        return (red, filled ^ red) if self.to_move(state) == RED else (filled ^ red, red)

    def _has_four(self, stones: int) -> bool:
        lines = 0
        for step in self.steps:
            pairs = stones & (stones >> step)
            lines |= pairs & (pairs >> (2 * step))
        return lines != 0

    def _threats(self, stones: int) -> int:
        """Return the places that would complete a line of four."""
        places = 0
        for step in self.steps:
            # Each of these has a bit at the start of every line whose first, second, ... is a
            # stone.
            first = stones
            second = stones >> step
            third = stones >> (2 * step)
            fourth = stones >> (3 * step)
            places |= second & third & fourth
            places |= (first & third & fourth) << step
            places |= (first & second & fourth) << (2 * step)
            places |= (first & second & third & (self.board >> (3 * step))) << (3 * step)
        return places
