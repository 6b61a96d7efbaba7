"""Reads the safe squares and Grundy values of Wythoff's Nim from a table, and shows them.

A square is safe if the player to move there loses.
"""

from functools import cached_property
from itertools import count, takewhile
from typing import TYPE_CHECKING

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.ids import GameId
from gridsolve.core.size import Size
from gridsolve.core.text import aligned
from gridsolve.errors import BadRecord
from gridsolve.games.wythoff.encoding import TileEncoding
from gridsolve.games.wythoff.golden import GOLDEN_RATIO, safe_pair
from gridsolve.games.wythoff.rules import LadyRules
from gridsolve.games.wythoff.view import draw_squares
from gridsolve.storage.table import VALUES, Table, blocks_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDEST_BOARD = 40
"""As text, only a corner with at most this side is shown."""


class TableSafeSquares:
    """The safe squares of one solved table."""

    def __init__(self, id: GameId, encoding: TileEncoding, table: Table) -> None:
        self._id = id
        self._encoding = encoding
        self._table = table
        self._size = encoding.rules.size

    def pairs(self) -> list[tuple[int, int]]:
        """Return the safe pairs in order, each with its smaller pile first."""
        return list(self._pairs)

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        """The safe pairs, found by reading every cell. The theorem only checks what was found."""
        tiling = self._encoding.tiling
        found = sorted(pair for shard in tiling.shards() for pair in self._safe_in(shard))

        def is_in_table(pair: tuple[int, int]) -> bool:
            return pair[0] < tiling.smalls and pair[1] < tiling.larges

        if found != list(takewhile(is_in_table, map(safe_pair, count()))):
            raise BadRecord("its safe squares are not those of Wythoff's theorem")
        return found

    def _safe_in(self, shard: int) -> list[tuple[int, int]]:
        """Return the safe pairs of one tile, which are the cells whose plies are even."""
        tile = self._encoding.tiling.tile(shard)
        column_types = [kind for _, kind in self._encoding.layout.columns]
        safe_rows = []
        first_row = 0
        with self._table.snapshot(readahead=True) as snapshot:
            blocks = blocks_of(snapshot, VALUES, shard)
            for block in range(len(blocks)):
                plies = blocks.values(block, column_types)[0]
                safe_rows.append(first_row + np.flatnonzero((plies & 1) == 0))
                first_row += len(plies)
        small, large = tile.piles(np.concatenate(safe_rows))
        if len(small) > tile.height:
            raise BadRecord("a row has two safe squares")
        return list(zip(small.tolist(), large.tolist(), strict=True))

    def text(self, most_pairs: int, grundy: bool) -> str:
        """Return a board of the safe squares or Grundy values, and a list of the first pairs."""
        pair_list = _list_pairs(self.pairs(), most_pairs)
        corner = Size(*(min(side, _WIDEST_BOARD) for side in self._size))
        is_whole = corner == self._size
        signs = self._grundy_signs(corner) if grundy else self._safe_signs(corner)
        if isinstance(self._encoding.rules, LadyRules) and is_whole and not grundy:
            board = draw_squares(corner, signs)
        else:
            board = _draw_by_piles(corner, signs)
        title = "Grundy values" if grundy else "● is safe: the player to move loses there"
        if not is_whole:
            title += f" (piles below {_WIDEST_BOARD})"
        return f"{self._id}: {title}\n\n{board}\n\n{pair_list}"

    def figure(self, grundy: bool) -> "Figure":
        """Return a picture of the safe squares, or of the Grundy values."""
        from gridsolve.games.wythoff import pictures

        if grundy:
            return pictures.grundy_values(self._size, self._grundy)
        return pictures.safe_squares(self._size, self.pairs())

    def _grundy(self, a: Words, b: Words) -> Words:
        return self._encoding.values_of_piles(a, b, self._table.read)[:, 2]

    def _grundy_signs(self, corner: Size) -> list[list[str]]:
        a, b = np.indices(corner).reshape(2, -1)
        return [[str(value) for value in row] for row in self._grundy(a, b).reshape(corner)]

    def _safe_signs(self, corner: Size) -> list[list[str]]:
        safe = set(self._pairs) | {(large, small) for small, large in self._pairs}
        return [
            ["●" if (a, b) in safe else "·" for b in range(corner.cols)] for a in range(corner.rows)
        ]


def _draw_by_piles(size: Size, signs: list[list[str]]) -> str:
    """Draw `signs[a][b]` with the piles as labels, and the empty piles at the bottom left."""
    lines = [[str(a), *signs[a]] for a in reversed(range(size.rows))]
    lines.append(["", *map(str, range(size.cols))])
    width = max(len(cell) for line in lines for cell in line)
    return "\n".join(" ".join(cell.rjust(width) for cell in line) for line in lines)


def _list_pairs(pairs: list[tuple[int, int]], most_pairs: int) -> str:
    """List the first safe pairs, beside the multiples of φ and φ² that round down to them."""
    rows = [["k", "pair", "kφ", "kφ²"]]
    for k, (a, b) in enumerate(pairs[:most_pairs]):
        rows.append([str(k), f"{a},{b}", f"{k * GOLDEN_RATIO:.3f}", f"{k * GOLDEN_RATIO**2:.3f}"])
    text = aligned(rows)
    if len(pairs) > most_pairs:
        text += f"\n... of {len(pairs):,}; --pairs N lists more"
    return text
