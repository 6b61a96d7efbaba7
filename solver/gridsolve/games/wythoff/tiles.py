"""The table of Wythoff's Nim holds only the cells with small pile <= large pile, cut into square tiles.

small ↓   large →
  \\ 0 | 1 | 2        A tile needs the one above, the one to its left and the one between those,
     \\  3 | 4        so the tiles on one antidiagonal, a layer, can be solved together. Within
         \\  5        a tile the cells run row by row.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.size import Size

Index = TypeVar("Index", int, Words)

SIDE = 1024
_COLUMN_BITS = 20


def shard_at(tile_row: Index, tile_col: Index) -> Index:
    return tile_row << _COLUMN_BITS | tile_col


class Tile(NamedTuple):
    small: int
    """The piles of its first cell."""
    large: int
    height: int
    width: int

    @property
    def on_diagonal(self) -> bool:
        return self.small == self.large

    @property
    def cells(self) -> int:
        return self.height * self.width - self.on_diagonal * self.height * (self.height - 1) // 2

    def piles(self, rows: Words) -> tuple[Words, Words]:
        down = np.arange(self.height)
        starts = down * self.width - self.on_diagonal * (down * (down - 1) // 2)
        row = (
            np.searchsorted(starts, rows, side="right") - 1
            if self.on_diagonal
            else rows // self.width
        )
        return self.small + row, self.large + rows - starts[row] + self.on_diagonal * row


class Tiling:
    def __init__(self, size: Size) -> None:
        self.smalls, self.larges = sorted(size)

    def shards(self) -> list[int]:
        down, across = (-(-side // SIDE) for side in (self.smalls, self.larges))
        return [shard_at(row, col) for row in range(down) for col in range(row, across)]

    def tile(self, shard: int) -> Tile:
        small, large = (SIDE * index for index in divmod(shard, 1 << _COLUMN_BITS))
        return Tile(small, large, min(SIDE, self.smalls - small), min(SIDE, self.larges - large))

    def needs(self, shard: int) -> list[int]:
        row, col = divmod(shard, 1 << _COLUMN_BITS)
        before = (row - 1, col - 1), (row - 1, col), (row, col - 1)
        return [shard_at(down, across) for down, across in before if 0 <= down <= across]

    def layer(self, shard: int) -> int:
        """Counted from the far corner, since moves lead toward the empty piles."""
        tile = self.tile(shard)
        return (
            (self.smalls - 1) // SIDE
            + (self.larges - 1) // SIDE
            - (tile.small + tile.large) // SIDE
        )

    def locate(self, small: Words, large: Words) -> tuple[Words, Words]:
        """The shard and the row of each cell."""
        (tile_row, down), (tile_col, across) = divmod(small, SIDE), divmod(large, SIDE)
        width = np.minimum(SIDE, self.larges - tile_col * SIDE)
        return shard_at(tile_row, tile_col), down * width + across - (tile_row == tile_col) * (
            down * (down + 1) // 2
        )
