"""How the table of Wythoff's Nim is cut into square tiles, each of which is one shard.

The order of the piles does not matter, so the table holds only the cells with small <= large.

small ↓   large →
  \\ 0 | 1 | 2        A tile needs the one above, the one to its left and the one between those,
     \\  3 | 4        so the tiles on one antidiagonal, a layer, can be solved together. Within
         \\  5        a tile the cells run row by row.
"""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.size import Size

Index = TypeVar("Index", int, Words)

SIDE = 1024
_COLUMN_BITS = 20


def shard_at(tile_row: Index, tile_col: Index) -> Index:
    """Return the number of the shard that holds a tile."""
    return (tile_row << _COLUMN_BITS) | tile_col


class Tile(NamedTuple):
    """A rectangle of cells. On the diagonal, only its upper right half is stored."""

    small: int
    """The small pile of its first cell."""
    large: int
    """The large pile of its first cell."""
    height: int
    width: int

    @property
    def on_diagonal(self) -> bool:
        return self.small == self.large

    @property
    def cells(self) -> int:
        if self.on_diagonal:
            return self.height * self.width - self.height * (self.height - 1) // 2
        return self.height * self.width

    def piles(self, rows: Words) -> tuple[Words, Words]:
        """Return the small and the large piles of the cells at these rows of the shard."""
        if not self.on_diagonal:
            down, across = np.divmod(rows, self.width)
            return self.small + down, self.large + across
        # Each line of cells starts on the diagonal, and is one shorter than the one above.
        lines = np.arange(self.height)
        starts = lines * self.width - lines * (lines - 1) // 2
        down = np.searchsorted(starts, rows, side="right") - 1
        across = down + rows - starts[down]
        return self.small + down, self.large + across


class Tiling:
    """The tiles of one table, which has `smalls` sizes of one pile and `larges` of the other."""

    def __init__(self, size: Size) -> None:
        self.smalls, self.larges = sorted(size)

    def shards(self) -> list[int]:
        down, across = (math.ceil(side / SIDE) for side in (self.smalls, self.larges))
        return [shard_at(row, col) for row in range(down) for col in range(row, across)]

    def tile(self, shard: int) -> Tile:
        small, large = (SIDE * index for index in divmod(shard, 1 << _COLUMN_BITS))
        return Tile(small, large, min(SIDE, self.smalls - small), min(SIDE, self.larges - large))

    def needs(self, shard: int) -> list[int]:
        """Return the shards of the neighbouring tiles that must be solved before this one."""
        row, col = divmod(shard, 1 << _COLUMN_BITS)
        before = (row - 1, col - 1), (row - 1, col), (row, col - 1)
        return [shard_at(down, across) for down, across in before if 0 <= down <= across]

    def layer(self, shard: int) -> int:
        """Return a tile's antidiagonal, counted from the far corner, where play begins."""
        tile = self.tile(shard)
        far_corner = (self.smalls - 1) // SIDE + (self.larges - 1) // SIDE
        return far_corner - (tile.small + tile.large) // SIDE

    def locate(self, small: Words, large: Words) -> tuple[Words, Words]:
        """Return the shard of each cell, and its row in that shard."""
        tile_row, down = divmod(small, SIDE)
        tile_col, across = divmod(large, SIDE)
        width = np.minimum(SIDE, self.larges - tile_col * SIDE)
        # A tile on the diagonal leaves out the cells below it.
        left_out = np.where(tile_row == tile_col, down * (down + 1) // 2, 0)
        return shard_at(tile_row, tile_col), down * width + across - left_out
