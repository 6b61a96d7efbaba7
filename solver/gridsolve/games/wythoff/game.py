"""Wythoff's Nim and Corner the Lady as the engine sees them."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

import numpy as np

from gridsolve.core.size import Size, column_name, parse_square, square_name
from gridsolve.core.text import plain
from gridsolve.errors import BadInput
from gridsolve.games.base import Array, Estimate, Game, Kernel, Layout, Read, Spec, Values, Words, refuse_first
from gridsolve.games.wythoff import golden
from gridsolve.games.wythoff.golden import Piles
from gridsolve.games.wythoff.tiles import SIDE, Tiling

LONGEST_SIDE = 500_000
LONGEST_GRUNDY_SIDE = 20_000
UNPLACED = (-1, -1)
"""The empty board of Corner the Lady."""

_LONGEST_DRAWN_SIDE = 40


class Wythoff(Game[Piles]):
    title = "Wythoff's Nim"

    def __init__(self, size: Size, grundy: bool = False) -> None:
        longest = LONGEST_GRUNDY_SIDE if grundy else LONGEST_SIDE
        if max(size) > longest:
            raise BadInput(
                f"A side may be at most {longest:,}{' with --grundy' if grundy else ''}, and {size} is past that. "
                "`gridsolve prove wythoff A,B` answers for any piles."
            )
        self.size, self.tiling = size, Tiling(size)
        self.spec = Spec(type(self).__name__.lower(), str(size), grundy)
        self.layout = Layout(1, 1, (("plies", "<i4"), ("grundy", "<i4"))[: 1 + grundy], 0)

    @property
    def table_spec(self) -> Spec:
        return self.spec._replace(name="wythoff")

    def parse(self, text: str, first: str | None = None) -> Piles:
        refuse_first(self, first)
        largest = self.size.rows - 1, self.size.cols - 1
        piles = largest if plain(text) in ("", "start") else golden.parse_piles(text)
        if piles[0] > largest[0] or piles[1] > largest[1]:
            raise BadInput(
                f"The piles of wythoff {self.size} go up to {self.format(largest)}. "
                "`gridsolve prove wythoff A,B` answers for any piles."
            )
        return piles

    def format(self, position: Piles) -> str:
        return f"{position[0]},{position[1]}"

    def moves(self, position: Piles) -> list[tuple[str, Piles]]:
        return [(self.format(piles), piles) for piles in self._in_board_order(self._children(position))]

    def likely_moves(self, position: Piles) -> list[tuple[str, Piles]]:
        a, b = position
        nearby = [(x, y) for x, y in ((a - 1, b - 1), (a - 1, b), (a, b - 1)) if min(x, y) >= 0]
        return [(self.format(piles), piles) for piles in self._in_board_order(golden.winning_moves(position) or nearby)]

    def playout(self, random: Random) -> Iterator[Piles]:
        a, b = random.randrange(self.size.rows), random.randrange(self.size.cols)
        while a or b:
            yield a, b
            move = random.randrange(a + b + min(a, b))
            both = move - a - b + 1
            a, b = (move, b) if move < a else (a, move - a) if move < a + b else (a - both, b - both)
        yield a, b

    def draw(self, position: Piles) -> str:
        width = len(str(max(position)))
        stones = ("o" * pile if max(position) <= _LONGEST_DRAWN_SIDE else "stones" for pile in position)
        return "\n".join(f"{pile:>{width}}  {row}".rstrip() for pile, row in zip(position, stones, strict=True))

    def assess(self, positions: Sequence[Piles], read: Read) -> Values:
        a, b = np.array(positions, np.int64).reshape(-1, 2).T
        return self.assess_piles(a, b, read)

    def assess_piles(self, a: Words, b: Words, read: Read) -> Values:
        shards, rows = self.tiling.locate(np.minimum(a, b), np.maximum(a, b))
        plies, *grundy = read(shards, np.zeros_like(rows), rows)
        return Values(plies % 2 == 1, plies=plies, grundy=grundy[0] if grundy else None)

    def identity(self, position: Piles) -> object:
        return position

    def mirror_id(self, position: Piles) -> str:
        return f"{min(position)},{max(position)}"

    def features(self, position: Piles) -> dict[str, Any]:
        return {"piles": list(position)}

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

        return WythoffKernel(self.tiling, self.spec.grundy)

    def estimate(self) -> Estimate:
        smalls, larges, grundy = self.tiling.smalls, self.tiling.larges, self.spec.grundy
        cells = smalls * larges - smalls * (smalls - 1) // 2
        carry_bytes = grundy * 4 * SIDE * (2 * smalls + larges) / 8
        return Estimate(
            states=cells,
            task_bytes=24 * min(cells, SIDE * SIDE) + 5 * carry_bytes,
            cpu_seconds=cells * (12e-9 + grundy * (30e-9 + larges * 5e-12)),
            table_bytes=cells * (0.03 + 1.2 * grundy) + 50_000,
            export_bytes=cells * (0.2 + 1.5 * grundy) + 500_000,
            parallel_tasks=max(1, smalls / SIDE / 4),
            kept_bytes_per_state=0,
        )

    def name_keys(self, shard: int, classes: Words, marks: Words) -> dict[str, Array]:
        small, large = self.tiling.tile(shard).piles(marks)
        return {"small": small.astype(np.int32), "large": large.astype(np.int32)}

    def pack_keys(self, shard: int, columns: Mapping[str, Array]) -> tuple[Words, Words]:
        shards, rows = self.tiling.locate(columns["small"].astype(np.int64), columns["large"].astype(np.int64))
        return shards - shard, rows

    def _children(self, position: Piles) -> list[Piles]:
        a, b = position
        both = [(a - taken, b - taken) for taken in range(min(position), 0, -1)]
        return both + [(less, b) for less in range(a)] + [(a, less) for less in range(b)]

    def _in_board_order(self, positions: list[Piles]) -> list[Piles]:
        return sorted(positions)


class Lady(Wythoff):
    """The piles are the queen's distances from the bottom row and from the right column."""

    title = "Corner the Lady"

    def parse(self, text: str, first: str | None = None) -> Piles:
        refuse_first(self, first)
        if plain(text) in ("", "start"):
            return UNPLACED
        row, col = parse_square(plain(text), self.size)
        return row, self.size.cols - 1 - col

    def format(self, position: Piles) -> str:
        return "" if position == UNPLACED else square_name(position[0], self.size.cols - 1 - position[1])

    def likely_moves(self, position: Piles) -> list[tuple[str, Piles]]:
        return self.moves(position) if position == UNPLACED else super().likely_moves(position)

    def draw(self, position: Piles) -> str:
        rows, cols = self.size
        if max(self.size) > _LONGEST_DRAWN_SIDE:
            return "The board is empty." if position == UNPLACED else f"The queen is on {self.format(position)}."
        signs = {(0, 0): "*", position: "Q"}
        return draw_squares(self.size, [[signs.get((a, b), "·") for b in range(cols)] for a in range(rows)])

    def assess(self, positions: Sequence[Piles], read: Read) -> Values:
        values = super().assess([(0, 0) if piles == UNPLACED else piles for piles in positions], read)
        if UNPLACED in positions:
            assert values.plies is not None
            unplaced = np.array([piles == UNPLACED for piles in positions])
            placed = super().assess(self._children(UNPLACED), read)
            assert placed.plies is not None
            winning = placed.plies[~placed.wins]
            values.wins[unplaced] = len(winning) > 0
            values.plies[unplaced] = 1 + (winning.min() if len(winning) else placed.plies.max())
            if values.grundy is not None and placed.grundy is not None:
                values.grundy[unplaced] = np.setdiff1d(np.arange(len(placed.grundy) + 1), placed.grundy)[0]
        return values

    def _children(self, position: Piles) -> list[Piles]:
        if position != UNPLACED:
            return super()._children(position)
        top, left = self.size.rows - 1, self.size.cols - 1
        return [(a, left) for a in range(top)] + [(top, b) for b in range(left + 1)]

    def _in_board_order(self, positions: list[Piles]) -> list[Piles]:
        return sorted(positions, key=lambda piles: (piles[0], -piles[1]))


def draw_squares(size: Size, signs: Sequence[Sequence[str]]) -> str:
    """A chessboard of `signs[a][b]`, with the empty piles at the bottom right."""
    width = len(column_name(size.cols - 1)) + 1
    lines = [f"{a + 1:>2} " + "".join(sign.rjust(width) for sign in signs[a][::-1]) for a in reversed(range(size.rows))]
    return "\n".join([*lines, "   " + "".join(column_name(col).rjust(width) for col in range(size.cols))])
