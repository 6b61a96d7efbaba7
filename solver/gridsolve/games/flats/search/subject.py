"""A grid as the subject of a proof: what a worker needs to search it, and the keys of its positions."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gridsolve.core.amounts import MB
from gridsolve.core.size import Size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import ARTICULATED
from gridsolve.games.flats.search.claims import Claims
from gridsolve.games.flats.search.node import Node

if TYPE_CHECKING:
    from gridsolve.games.flats.search.searcher import Searcher

_SMALL_AND_LARGE_DOTS = {False: (49, 72), True: (35, 48)}
_claims_of = functools.lru_cache(8)(Claims)


def node_of(board: Board) -> Node:
    flats, steeps = board.dots
    return Node(flats, steeps, board.compensation_left, board.mover)


class Grid(NamedTuple):
    size: Size
    articulated: bool
    holes: int = 0

    @classmethod
    def of(cls, board: Board) -> "Grid":
        return cls(board.size, board.variant is ARTICULATED, board.setup.holes)

    @property
    def first_table_bytes(self) -> int:
        small, large = _SMALL_AND_LARGE_DOTS[self.articulated]
        return (8 if self.size.cells <= small else 64 if self.size.cells < large else 256) * MB

    def searcher(self, table_bytes: int) -> "Searcher":
        from gridsolve.games.flats.search.searcher import Searcher

        return Searcher(self.size, self.articulated, table_bytes, self.holes)

    def node_from(self, numbers: Sequence[int]) -> Node:
        flats, steeps, compensation, mover = numbers
        return Node(flats, steeps, bool(compensation), mover)

    def key(self, node: Node) -> bytes:
        flats, steeps, compensation, mover = _claims_of(*self).least_image(node)
        width = 8 if self.size.cells <= 64 else 16
        holes = self.holes.to_bytes(width, "big") if self.holes else b""
        return (
            flats.to_bytes(width, "big")
            + steeps.to_bytes(width, "big")
            + bytes([compensation, mover])
            + holes
        )
