"""The safe squares and Grundy values of Wythoff's Nim, as read from a table."""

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


class TableSafeSquares:
    def __init__(self, id: GameId, encoding: TileEncoding, table: Table) -> None:
        self._id, self._encoding, self._table, self._size = id, encoding, table, encoding.rules.size

    def pairs(self) -> list[tuple[int, int]]:
        return [*self._pairs]

    @cached_property
    def _pairs(self) -> list[tuple[int, int]]:
        """Every cell is read. The theorem only checks what was found."""
        tiling = self._encoding.tiling
        found = sorted(pair for shard in tiling.shards() for pair in self._safe_in(shard))
        in_table = takewhile(
            lambda pair: pair[0] < tiling.smalls and pair[1] < tiling.larges,
            map(safe_pair, count()),
        )
        if found != [*in_table]:
            raise BadRecord("its safe squares are not those of Wythoff's theorem")
        return found

    def _safe_in(self, shard: int) -> list[tuple[int, int]]:
        tile, rows, first = self._encoding.tiling.tile(shard), [], 0
        with self._table.snapshot(readahead=True) as snapshot:
            blocks = blocks_of(snapshot, VALUES, shard)
            for block in range(len(blocks)):
                plies = blocks.values(block, [kind for _, kind in self._encoding.layout.columns])[0]
                rows.append(first + np.flatnonzero(plies & 1 == 0))
                first += len(plies)
        small, large = tile.piles(np.concatenate(rows))
        if len(small) > tile.height:
            raise BadRecord("a row has two safe squares")
        return [*zip(small.tolist(), large.tolist(), strict=True)]

    def text(self, most_pairs: int, grundy: bool) -> str:
        pairs, size = self.pairs(), self._size
        corner, safe = (
            Size(*(min(side, _WIDEST_BOARD) for side in size)),
            {*pairs, *(pair[::-1] for pair in pairs)},
        )
        signs = [
            ["●" if (a, b) in safe else "·" for b in range(corner.cols)] for a in range(corner.rows)
        ]
        if grundy:
            signs = (
                self._grundy(*np.indices(corner).reshape(2, -1))
                .reshape(corner)
                .astype(str)
                .tolist()
            )
        if isinstance(self._encoding.rules, LadyRules) and corner == size and not grundy:
            board = draw_squares(size, signs)
        else:
            lines = [
                *([str(a), *signs[a]] for a in reversed(range(corner.rows))),
                ["", *map(str, range(corner.cols))],
            ]
            width = max(len(cell) for line in lines for cell in line)
            board = "\n".join(" ".join(cell.rjust(width) for cell in line) for line in lines)
        title = "Grundy values" if grundy else "● is safe: the player to move loses there"
        part = f" (piles below {_WIDEST_BOARD})" * (corner != size)
        rows = [["k", "pair", "kφ", "kφ²"]]
        rows += [
            [str(k), f"{a},{b}", f"{k * GOLDEN_RATIO:.3f}", f"{k * GOLDEN_RATIO**2:.3f}"]
            for k, (a, b) in enumerate(pairs[:most_pairs])
        ]
        more = f"\n... of {len(pairs):,}; --pairs N lists more" * (len(pairs) > most_pairs)
        return f"{self._id}: {title}{part}\n\n{board}\n\n{aligned(rows)}{more}"

    def figure(self, grundy: bool) -> "Figure":
        from gridsolve.games.wythoff import pictures

        if grundy:
            return pictures.grundy_values(self._size, self._grundy)
        return pictures.safe_squares(self._size, self.pairs())

    def _grundy(self, a: Words, b: Words) -> Words:
        return self._encoding.values_of_piles(a, b, self._table.read)[:, 2]
