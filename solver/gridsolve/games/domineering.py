"""Domineering: Vertical and Horizontal place dominoes on empty cells, and whoever cannot loses.

A state has a bit for each empty cell, and below those one bit for the player to move.
Cell `row * cols + col` counts from a1. A place is the lower or the left cell of a domino.

The bounds count areas in which a player is sure of moves, as in Nathan Bullock's thesis on
Domineering. docs/internals/pruning.md gives the argument.
"""

import re
from collections.abc import Iterator
from string import ascii_lowercase

import gridsolve

VERTICAL, HORIZONTAL = 0, 1
LOSS, WIN = -1, 1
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
        # These three have an item for each player. A step is the distance between a domino's cells.
        self.steps = [cols, 1]
        self.tiers = [self._places_by_promise(VERTICAL), self._places_by_promise(HORIZONTAL)]
        self.clashes = [
            [self._clashing_squares(cell, player) for cell in range(self.cells)]
            for player in (VERTICAL, HORIZONTAL)
        ]
        self.shards_per_depth = 2 ** min(max(0, self.cells - 30), 12)

    def roots(self) -> list[int]:
        return [(self.board << 1) | VERTICAL, (self.board << 1) | HORIZONTAL]

    def to_move(self, state: int) -> int:
        return state & 1

    def moves(self, state: int) -> Iterator[tuple[str, int]]:
        return self._moves_at(state, self._places(state >> 1, state & 1))

    def actions(self) -> list[str]:
        return [name for start in self.roots() for name, _ in self.moves(start)]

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

    def search_moves(self, state: int) -> Iterator[tuple[str, int]]:
        """Keep the safe moves, which the opponent cannot take away, until no other is left."""
        empty, player = state >> 1, state & 1
        places = self._places(empty, player)
        unsafe = places ^ self._places(empty & ~self._coverable(empty, 1 - player), player)
        kept = unsafe or places & -places
        for tier in self.tiers[player]:
            yield from self._moves_at(state, kept & tier)

    def bounds(self, state: int) -> tuple[int, int]:
        empty, player = state >> 1, state & 1
        if self._wins_by_counting(empty, 1 - player, moves_first=False):
            return LOSS, LOSS
        if self._wins_by_counting(empty, player, moves_first=True):
            return WIN, WIN
        return LOSS, WIN

    def plies_bounds(self, state: int, result: int) -> tuple[int, int]:
        """The game lasts as long as the loser can move.

        They can make no more moves than fit side by side. They get all their safe dominoes, and a
        third of any others beside those, since a move of the winner's spoils two at most.
        """
        empty, wins = state >> 1, result == WIN
        loser = (state & 1) ^ wins
        safe = self._packed(empty & ~self._coverable(empty, 1 - loser), loser)
        others = self._most_moves(empty ^ spread(safe, self.steps[loser]), loser)
        fewest = safe.bit_count() + (others // 3 if wins else (others + 2) // 3)
        return 2 * fewest + wins, 2 * self._most_moves(empty, loser) + wins

    def search_hint(self, state: int) -> int:
        """Count the lead in moves. A move that the opponent cannot take away counts twice."""
        empty, player = state >> 1, state & 1
        rival = 1 - player
        lead = self._most_moves(empty, player) - self._most_moves(empty, rival)
        return lead + self._safe_moves(empty, player) - self._safe_moves(empty, rival)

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

    def _moves_at(self, state: int, places: int) -> Iterator[tuple[str, int]]:
        empty, player = state >> 1, state & 1
        step = self.cols if player == VERTICAL else 1
        while places:
            bit = places & -places
            places ^= bit
            cell = bit.bit_length() - 1
            left_empty = empty ^ bit ^ (bit << step)
            name = f"{self.squares[cell]}-{self.squares[cell + step]}"
            yield name, (left_empty << 1) | (1 - player)

    def _wins_by_counting(self, empty: int, player: int, moves_first: bool) -> bool:
        """Say whether a player is sure of as many moves as the opponent can possibly make."""
        exposed = self._coverable(empty, 1 - player)
        moves, squares, crowded, lone = self._areas(empty, player, exposed)
        # A domino that the player takes denies the opponent each of its cells that is exposed. That
        # is one at least, and two if the domino is whole. The player takes the whole ones first.
        whole = self._places(exposed, player)
        crowded, whole_crowded = crowded.bit_count(), (crowded & whole).bit_count()
        lone, whole_lone = lone.bit_count(), (lone & whole).bit_count()
        squares_taken = denied = 0

        # Any first move is sound. The best takes what the sharing out below would leave over.
        if moves_first and squares and (squares % 2 or not (crowded or lone)):
            squares -= 1
            squares_taken = 1
        elif moves_first and crowded and (crowded % 3 or not lone % 2):
            moves += 1
            denied = 2 if whole_crowded else 1
            crowded, whole_crowded = crowded - 1, max(0, whole_crowded - 1)
        elif moves_first and lone:
            moves += 1
            denied = 2 if whole_lone else 1
            lone, whole_lone = lone - 1, max(0, whole_lone - 1)

        # From here the player answers. A move of the opponent's spoils one square, so the player
        # gets one in two. That is two moves, and denies four cells. An odd square is two dominoes.
        squares_taken += squares // 2
        crowded += 2 * (squares % 2)
        whole_crowded += 2 * (squares % 2)
        # A move spoils two crowded dominoes or one lone one, so the player gets one in three, and
        # one in two. If both kinds leave a remainder, the opponent can spoil only one of those.
        dominoes = crowded // 3 + lone // 2 + (1 if crowded % 3 and lone % 2 else 0)
        moves += 2 * squares_taken + dominoes
        denied += 4 * squares_taken + dominoes + whole_crowded // 3 + whole_lone // 2

        # Each square that is taken shortens two of the opponent's lines by a move.
        by_lines = self._most_moves(empty, 1 - player) - 2 * squares_taken
        by_cells = (exposed.bit_count() - denied) // 2
        replies = min(by_lines, by_cells)
        return moves > replies if moves_first else moves >= replies

    def _areas(self, empty: int, player: int, exposed: int) -> tuple[int, int, int, int]:
        """Pack a player's areas into the empty cells, of which the opponent can cover `exposed`.

        Return the number of safe dominoes, the number of protective squares, and the places of the
        vulnerable dominoes: those that the opponent can spoil together with another area, which are
        crowded, and the lone ones.
        """
        along, across = self.steps[player], self.steps[1 - player]
        safe = self._packed(empty & ~exposed, player)
        squares = self._protective_squares(empty, player)
        in_squares = spread(spread(squares, along), across)
        vulnerable = self._packed(empty ^ spread(safe, along) ^ in_squares, player)
        in_touch = self._coverable(spread(vulnerable, along) | in_squares, 1 - player)
        crowded = vulnerable & (in_touch | (in_touch >> along))
        return safe.bit_count(), squares.bit_count(), crowded, vulnerable ^ crowded

    def _protective_squares(self, empty: int, player: int) -> int:
        """Return the first cells of some squares of four, in each of which a move makes a safe one.

        Such a square has one of the player's two dominoes against an edge or against filled cells.
        No domino of the opponent's reaches two of them.
        """
        along, across = self.steps[player], self.steps[1 - player]
        places, rivals_places = self._places(empty, player), self._places(empty, 1 - player)
        crossed = rivals_places | (rivals_places >> along)
        open_after = crossed >> across
        open_before = (crossed & (self.board >> across)) << across
        candidates = places & (places >> across) & rivals_places & ~(open_before & open_after)
        squares = 0
        while candidates:
            first = candidates & -candidates
            squares |= first
            candidates &= ~self.clashes[player][first.bit_length() - 1]
        return squares

    def _places_by_promise(self, player: int) -> list[int]:
        """Sort the places into tiers, by which a search orders moves that look equally good.

        Best are those that leave an even number of cells to the end of their line, in every second
        line from the edge. The line at the edge comes last, since it is the easiest to make safe.
        """
        tiers = [0] * 5
        for cell in range(self.cells):
            row, col = divmod(cell, self.cols)
            if player == VERTICAL:
                line, gap = min(col, self.cols - 1 - col), min(row, self.rows - 2 - row)
            else:
                line, gap = min(row, self.rows - 1 - row), min(col, self.cols - 2 - col)
            tier = (0 if line % 2 else 2) + gap % 2 if line else 4
            tiers[tier] |= 1 << cell
        return tiers

    def _clashing_squares(self, cell: int, player: int) -> int:
        """Return the squares that overlap one, or that one domino of the opponent's joins to it."""
        row, col = divmod(cell, self.cols)
        rows_apart, cols_apart = (1, 2) if player == VERTICAL else (2, 1)
        return sum(
            1 << (other_row * self.cols + other_col)
            for other_row in range(row, min(row + rows_apart + 1, self.rows))
            for other_col in range(max(0, col - cols_apart), min(col + cols_apart + 1, self.cols))
        )

    def _packed(self, empty: int, player: int) -> int:
        """Return the places of as many of a player's dominoes as fit side by side."""
        step, places, packed = self.steps[player], self._places(empty, player), 0
        while places:
            first_in_line = places & ~(places << step)
            packed |= first_in_line
            places &= ~spread(first_in_line, step)
        return packed

    def _most_moves(self, empty: int, player: int) -> int:
        return self._packed(empty, player).bit_count()

    def _safe_moves(self, empty: int, player: int) -> int:
        """Return how many moves a player has in cells that the opponent cannot cover."""
        return self._most_moves(empty & ~self._coverable(empty, 1 - player), player)

    def _coverable(self, empty: int, player: int) -> int:
        """Return the cells that some domino of a player's can cover."""
        return spread(self._places(empty, player), self.steps[player])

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


def spread(cells: int, step: int) -> int:
    """Return some cells, together with those a step further."""
    return cells | (cells << step)
