"""The table of Wythoff's Nim, which Corner the Lady reads too.

It is dense: it has a row for every pair of piles, and stores no keys. A shard is one tile of
tiles.py. A row holds the plies that the game lasts, which are odd exactly if the mover wins, and
the Grundy value if that was asked for.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import DenseEncoding, Estimate, Layout, Read
from gridsolve.core.kernel import Kernel
from gridsolve.core.kinds import LOSS, WIN
from gridsolve.games.wythoff.golden import Piles
from gridsolve.games.wythoff.rules import UNPLACED, WythoffRules
from gridsolve.games.wythoff.tiles import SIDE, Tiling


class TileEncoding(DenseEncoding[Piles]):
    rules: WythoffRules

    def __init__(self, rules: WythoffRules) -> None:
        self.rules = rules
        self.tiling = Tiling(rules.size)
        columns = [("plies", "<i4")]
        if rules.grundy:
            columns.append(("grundy", "<i4"))
        self.layout = Layout(tuple(columns), 0)

    def values(self, positions: Sequence[Piles], read: Read) -> Words:
        a, b = np.array(positions, np.int64).reshape(-1, 2).T
        values = self.values_of_piles(np.maximum(a, 0), np.maximum(b, 0), read)
        # The empty board of Corner the Lady has no row. Its value comes from its moves.
        unplaced = a == UNPLACED[0]
        if unplaced.any():
            placed = self.values(self.rules.children(UNPLACED), read)
            values[unplaced] = self.rules.kind.back_up(0, [*map(tuple, placed.tolist())])
        return values

    def values_of_piles(self, a: Words, b: Words, read: Read) -> Words:
        """Return a row for each pair of piles: win or loss, the plies, and any Grundy value."""
        shards, rows = self.tiling.locate(np.minimum(a, b), np.maximum(a, b))
        plies, *grundy = read(shards, np.zeros_like(rows), rows)
        return np.stack([np.where(plies % 2, WIN, LOSS), plies, *grundy], axis=1)

    def first_shards(self) -> list[int]:
        return self.tiling.shards()

    def layer(self, shard: int) -> int:
        return self.tiling.layer(shard)

    def rank(self, shard: int) -> int:
        return self.tiling.layer(shard)

    def needs(self, shard: int) -> list[int]:
        return self.tiling.needs(shard)

    def rows(self, shard: int) -> int:
        return self.tiling.tile(shard).cells

    def kernel(self) -> Kernel:
        from gridsolve.games.wythoff.kernel import WythoffKernel

        return WythoffKernel(self.tiling, self.rules.grundy)

    def estimate(self) -> Estimate:
        """Return what a solve will take. It grows with the number of cells."""
        smalls, larges = self.tiling.smalls, self.tiling.larges
        cells = smalls * larges - smalls * (smalls - 1) // 2
        seconds_per_cell = 12e-9
        table_bytes_per_cell = 0.03
        export_bytes_per_cell = 0.2
        carry_bytes = 0.0
        if self.rules.grundy:
            seconds_per_cell += 30e-9 + larges * 5e-12
            table_bytes_per_cell += 1.2
            export_bytes_per_cell += 1.5
            # Each of a tile's 4 * SIDE lines carries a bit for each possible Grundy value.
            carry_bytes = 4 * SIDE * (2 * smalls + larges) / 8
        return Estimate(
            states=cells,
            task_bytes=24 * min(cells, SIDE * SIDE) + 5 * carry_bytes,
            cpu_seconds=cells * seconds_per_cell,
            table_bytes=cells * table_bytes_per_cell + 50_000,
            export_bytes=cells * export_bytes_per_cell + 500_000,
            parallel_tasks=max(1, smalls / SIDE / 4),
            kept_bytes_per_state=0,
        )

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        small, large = self.tiling.tile(shard).piles(marks)
        return {"small": small.astype(np.int32), "large": large.astype(np.int32)}

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        small = columns["small"].astype(np.int64)
        large = columns["large"].astype(np.int64)
        shards, rows = self.tiling.locate(small, large)
        return shards - shard, rows
