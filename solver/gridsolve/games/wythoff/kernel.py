"""Solves one tile of Wythoff's Nim in one sweep.

Every move runs along a row, a column or a diagonal. So each such line carries a summary of its
cells so far, and a cell reads three summaries in place of all its moves. A summary is a row of
words: the best score among the cells, and then for Grundy values the set of those seen, as bits.
A tile's carry, which it hands to later tiles, is the summaries of its rows, its columns and its
diagonals, in that order. A cell is safe if the player to move there loses.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Kernel, Keys, Solution, Stored
from gridsolve.games.wythoff import golden
from gridsolve.games.wythoff.tiles import Tile, Tiling

# Moving to a cell scores 1 + its plies if it is unsafe, and this less its plies if it is safe. So
# any win beats any loss, a quick win beats a slow one, and a slow loss beats a quick one. Having no
# move scores 0.
_WINNING = 1 << 30


class WythoffKernel(Kernel):
    def __init__(self, tiling: Tiling, grundy: bool) -> None:
        self.tiling = tiling
        self.grundy = grundy
        self.words = 1
        """The length of a summary."""
        if grundy:  # A Grundy value is at most the number of moves.
            self.words += (2 * tiling.smalls + tiling.larges) // 64 + 1

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        tile = self.tiling.tile(shard)
        carry = np.zeros((2 * (tile.height + tile.width) - 1, self.words), np.int64)
        lines = _lines_of(tile, carry)
        for need in needs:
            their_carry = need.carry().reshape(-1, self.words)
            their_lines = _lines_of(self.tiling.tile(need.shard), their_carry)
            for ours, theirs in zip(lines, their_lines, strict=True):
                _merge_summaries(ours, theirs)

        rows, columns, diagonals = (family.summaries for family in lines)
        plies = np.empty(tile.cells, np.int32)
        _sweep_plies(rows, columns, diagonals, tile.on_diagonal, plies)
        if not self.grundy:
            return Solution([plies], carry.ravel())
        grundy = np.empty(tile.cells, np.int32)
        _sweep_grundy(rows, columns, diagonals, tile.on_diagonal, grundy)
        return Solution([plies, grundy], carry.ravel())

    def contradictions(self, shard: int, values: list[Array]) -> int:
        """Count the values of a tile that disagree with Wythoff's theorem."""
        tile = self.tiling.tile(shard)
        row_partners = _partners(tile.small, tile.height)
        column_partners = _partners(tile.large, tile.width)
        gaps = range(_first_diagonal(tile), tile.large - tile.small + tile.width)
        lowers = np.array([golden.safe_pair(max(gap, 0))[0] for gap in gaps])
        plies = values[0]
        wrong = _against_formula(tile, row_partners, column_partners, lowers, plies)
        if self.grundy:  # Exactly the safe cells have a Grundy value of 0.
            is_safe = plies % 2 == 0
            wrong += int(np.count_nonzero((values[1] == 0) != is_safe))
        return wrong


class _Lines(NamedTuple):
    """The rows of a tile, or its columns, or its diagonals."""

    first: int
    """The number of the first of these lines in the whole table."""
    summaries: Words

    @property
    def end(self) -> int:
        return self.first + len(self.summaries)


def _first_diagonal(tile: Tile) -> int:
    """Return large - small for the cell at the bottom left, which numbers its diagonal."""
    return tile.large - (tile.small + tile.height - 1)


def _lines_of(tile: Tile, carry: Words) -> list[_Lines]:
    """Return a tile's rows, columns and diagonals, as views into its carry."""
    rows, columns, diagonals = np.split(carry, [tile.height, tile.height + tile.width])
    return [
        _Lines(tile.small, rows),
        _Lines(tile.large, columns),
        _Lines(_first_diagonal(tile), diagonals),
    ]


def _merge_summaries(ours: _Lines, theirs: _Lines) -> None:
    """Add to our summaries what an earlier tile saw on the lines that cross both tiles."""
    first = max(ours.first, theirs.first)
    end = min(ours.end, theirs.end)
    if first < end:
        shared = ours.summaries[first - ours.first : end - ours.first]
        seen = theirs.summaries[first - theirs.first : end - theirs.first]
        shared[:, 0] = np.maximum(shared[:, 0], seen[:, 0])
        shared[:, 1:] |= seen[:, 1:]


def _partners(first_pile: int, count: int) -> Words:
    return np.array([golden.partner(pile) for pile in range(first_pile, first_pile + count)])


@kernel
def _sweep_plies(
    rows: Words, columns: Words, diagonals: Words, on_diagonal: bool, plies: Array
) -> None:
    """Write the plies of each cell, and keep the best scores in the summaries up to date."""
    cell = 0
    for row in range(len(rows)):
        # Below the diagonal a row is the mirror image of the column that ends there.
        row_best = columns[row, 0] if on_diagonal else rows[row, 0]
        for col in range(row if on_diagonal else 0, len(columns)):
            column, diagonal = at(col), at(col - row + len(rows) - 1)
            best = max(row_best, columns[column, 0], diagonals[diagonal, 0])
            safe = best < _WINNING // 2
            value = best if safe else _WINNING - best + 1
            score = _WINNING - value if safe else value + 1
            plies[at(cell)] = value
            row_best = max(row_best, score)
            columns[column, 0] = max(columns[column, 0], score)
            diagonals[diagonal, 0] = max(diagonals[diagonal, 0], score)
            cell += 1
        rows[row, 0] = row_best


@inline
def _first_gap(lines: Words, line: int, word: int) -> int:
    """Return the first word of a line's summary, from `word` on, that has a bit not set."""
    while lines[line, word] == -1:
        word += 1
    return word


@kernel
def _sweep_grundy(
    rows: Words, columns: Words, diagonals: Words, on_diagonal: bool, grundy: Array
) -> None:
    """Write each cell's Grundy value: the least number that none of its three lines has seen."""
    # A line's gap is its first word that is not full. The search for a value can start there.
    column_gaps = np.ones(len(columns), np.int64)
    cell = 0
    for row in range(len(rows)):
        # A tile on the board's diagonal holds only the cells on and above it. Below the diagonal,
        # a row is the mirror image of the column that ends there.
        if on_diagonal:
            rows[row, 1:] = columns[row, 1:]
        row_gap = 1
        for col in range(row if on_diagonal else 0, len(columns)):
            diagonal = col - row + len(rows) - 1
            row_gap = _first_gap(rows, row, row_gap)
            column_gaps[col] = _first_gap(columns, col, column_gaps[col])
            word = max(row_gap, column_gaps[col])
            while (rows[row, word] | columns[col, word] | diagonals[diagonal, word]) == -1:
                word += 1
            seen = rows[row, word] | columns[col, word] | diagonals[diagonal, word]
            least = ~seen & (seen + 1)  # The lowest bit that is not set.
            rows[row, word] |= least
            columns[col, word] |= least
            diagonals[diagonal, word] |= least
            grundy[cell] = 64 * (word - 1) + lowest_bit(least)
            cell += 1


@kernel
def _against_formula(
    tile: Tile, row_partners: Words, column_partners: Words, lowers: Words, plies: Array
) -> int:
    """Count the cells whose plies are not those that Wythoff's theorem gives.

    Safe pair k lasts 2k plies, and any other cell one more than the least safe pair that it
    reaches. `lowers` has the lower pile of the safe pair on each diagonal.
    """
    wrong = cell = 0
    for row in range(tile.height):
        for col in range(row if tile.small == tile.large else 0, tile.width):
            small, large = tile.small + row, tile.large + col
            k = _WINNING  # The least safe pair within reach. It starts above them all.
            if row_partners[row] < large:
                k = abs(row_partners[row] - small)
            if column_partners[col] < small:
                k = min(k, large - column_partners[col])
            if lowers[col - row + tile.height - 1] < small:
                k = min(k, large - small)
            is_safe = row_partners[row] == large
            expected = 2 * (large - small) if is_safe else 2 * k + 1
            wrong += plies[cell] != expected
            cell += 1
    return wrong
