"""Solves one tile of Wythoff's Nim in one sweep.

Every move runs along a row, a column or a diagonal, so each such line carries a summary of its cells so
far, and a cell reads three summaries in place of all its moves. A summary is a row of words: the best
score among the cells, then for Grundy values the set of those seen. A tile's carry is the summaries of
its rows, its columns and its diagonals, in that order.
"""

from collections.abc import Sequence

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Kernel, Keys, Solution, Stored
from gridsolve.games.wythoff import golden
from gridsolve.games.wythoff.tiles import Tile, Tiling

# Moving to a cell scores 1 + its plies if it is unsafe, and this less its plies if it is safe: any win beats
# any loss, a quick win beats a slow one, and a slow loss beats a quick one. No move scores 0.
_WINNING = 1 << 30


class WythoffKernel(Kernel):
    def __init__(self, tiling: Tiling, grundy: bool) -> None:
        self.tiling, self.grundy = tiling, grundy
        # A Grundy value is at most the number of moves.
        self.words = 1 + grundy * ((2 * tiling.smalls + tiling.larges) // 64 + 1)

    def solve(self, shard: int, keys: Keys | None, needs: Sequence[Stored]) -> Solution:
        tile = self.tiling.tile(shard)
        carry = np.zeros((2 * (tile.height + tile.width) - 1, self.words), np.int64)
        lines = _lines(tile, carry)
        for need in needs:
            other = self.tiling.tile(need.shard)
            for (first, ours), (start, theirs) in zip(
                lines, _lines(other, need.carry().reshape(-1, self.words)), strict=True
            ):
                low, high = max(first, start), min(first + len(ours), start + len(theirs))
                if low < high:
                    shared, seen = (
                        ours[low - first : high - first],
                        theirs[low - start : high - start],
                    )
                    shared[:, 0] = np.maximum(shared[:, 0], seen[:, 0])
                    shared[:, 1:] |= seen[:, 1:]
        rows, columns, diagonals = (summaries for _, summaries in lines)
        values = [np.empty(tile.cells, np.int32) for _ in range(1 + self.grundy)]
        _sweep_plies(rows, columns, diagonals, tile.on_diagonal, values[0])
        if self.grundy:
            _sweep_grundy(rows, columns, diagonals, tile.on_diagonal, values[1])
        return Solution(list(values), carry.ravel())

    def contradictions(self, shard: int, values: list[Array]) -> int:
        tile = self.tiling.tile(shard)
        piles = [
            *range(tile.small, tile.small + tile.height),
            *range(tile.large, tile.large + tile.width),
        ]
        partners = np.array([golden.partner(pile) for pile in piles])
        gaps = range(
            tile.large - tile.small - tile.height + 1, tile.large - tile.small + tile.width
        )
        lowers = np.array([golden.safe_pair(max(gap, 0))[0] for gap in gaps])
        wrong = _against_formula(
            tile, partners[: tile.height], partners[tile.height :], lowers, values[0]
        )
        return wrong + (
            int(np.count_nonzero((values[1] == 0) != (values[0] % 2 == 0))) if self.grundy else 0
        )


def _lines(tile: Tile, carry: Words) -> list[tuple[int, Words]]:
    """Rows, columns and diagonals, each with the number of its first line in the whole table."""
    rows, columns, diagonals = np.split(carry, [tile.height, tile.height + tile.width])
    return [
        (tile.small, rows),
        (tile.large, columns),
        (tile.large - tile.small - tile.height + 1, diagonals),
    ]


@kernel
def _sweep_plies(
    rows: Words, columns: Words, diagonals: Words, on_diagonal: bool, plies: Array
) -> None:
    cell = 0
    for row in range(len(rows)):
        # Below the diagonal a row is the mirror image of the column that ends there.
        along = columns[row, 0] if on_diagonal else rows[row, 0]
        for col in range(row if on_diagonal else 0, len(columns)):
            column, diagonal = at(col), at(col - row + len(rows) - 1)
            best = max(along, columns[column, 0], diagonals[diagonal, 0])
            safe = best < _WINNING // 2
            value = best if safe else _WINNING - best + 1
            score = _WINNING - value if safe else value + 1
            plies[at(cell)], along = value, max(along, score)
            columns[column, 0], diagonals[diagonal, 0] = (
                max(columns[column, 0], score),
                max(diagonals[diagonal, 0], score),
            )
            cell += 1
        rows[row, 0] = along


@inline
def _first_gap(lines: Words, line: int, word: int) -> int:
    while lines[line, word] == -1:
        word += 1
    return word


@kernel
def _sweep_grundy(
    rows: Words, columns: Words, diagonals: Words, on_diagonal: bool, grundy: Array
) -> None:
    column_gaps = np.ones(len(columns), np.int64)
    cell = 0
    for row in range(len(rows)):
        if on_diagonal:
            rows[row, 1:] = columns[row, 1:]
        row_gap = 1
        for col in range(row if on_diagonal else 0, len(columns)):
            diagonal = col - row + len(rows) - 1
            row_gap, column_gaps[col] = (
                _first_gap(rows, row, row_gap),
                _first_gap(columns, col, column_gaps[col]),
            )
            word = max(row_gap, column_gaps[col])
            while rows[row, word] | columns[col, word] | diagonals[diagonal, word] == -1:
                word += 1
            seen = rows[row, word] | columns[col, word] | diagonals[diagonal, word]
            least = ~seen & (seen + 1)
            rows[row, word] |= least
            columns[col, word] |= least
            diagonals[diagonal, word] |= least
            grundy[cell] = 64 * (word - 1) + lowest_bit(least)
            cell += 1


@kernel
def _against_formula(
    tile: Tile, row_partners: Words, column_partners: Words, lowers: Words, plies: Array
) -> int:
    """Safe pair k lasts 2k plies, and any other cell one more than the least safe pair that it reaches."""
    wrong = cell = 0
    for row in range(tile.height):
        for col in range(row if tile.small == tile.large else 0, tile.width):
            small, large = tile.small + row, tile.large + col
            k = _WINNING
            if row_partners[row] < large:
                k = abs(row_partners[row] - small)
            if column_partners[col] < small:
                k = min(k, large - column_partners[col])
            if lowers[col - row + tile.height - 1] < small:
                k = min(k, large - small)
            wrong += plies[cell] != (
                2 * (large - small) if row_partners[row] == large else 2 * k + 1
            )
            cell += 1
    return wrong
