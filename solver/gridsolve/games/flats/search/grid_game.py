"""Straight or Articulated on one grid, as a small value that can be sent to a worker.

The worker builds its searcher from it. It also gives the keys under which a proof's ledger keeps
positions. Numba is loaded only when a searcher is asked for.
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gridsolve.core.amounts import MB
from gridsolve.core.size import Size
from gridsolve.core.values import Bounds, Known
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import ARTICULATED
from gridsolve.games.flats.rules import margin_value
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.ownership import OwnershipRules

if TYPE_CHECKING:
    from gridsolve.games.flats.search.searcher import Searcher

_ownership_rules = functools.lru_cache(8)(OwnershipRules)


def node_of(board: Board) -> Node:
    flats, steeps = board.dots
    return Node(flats, steeps, board.compensation_left, board.mover)


def known_from_margins(board: Board, lower: int, upper: int) -> Known:
    """Turn bounds on the margin into the board's value if they meet, or else into bounds on it."""
    low, high = margin_value(board, lower), margin_value(board, upper)
    return low if low == high else Bounds(low, high)


class GridGame(NamedTuple):
    """The `SearchableGame` of one grid. `holes` is a mask of the dots that do not exist."""

    size: Size
    articulated: bool
    holes: int = 0

    @classmethod
    def of(cls, board: Board) -> "GridGame":
        return cls(board.size, board.variant is ARTICULATED, board.setup.holes)

    @property
    def first_table_bytes(self) -> int:
        """The size with which the search's tables start."""
        most_if_small, fewest_if_large = (35, 48) if self.articulated else (49, 72)
        if self.size.cells <= most_if_small:
            return 8 * MB
        if self.size.cells < fewest_if_large:
            return 64 * MB
        return 256 * MB

    def searcher(self, table_bytes: int) -> "Searcher":
        from gridsolve.games.flats.search.searcher import Searcher

        return Searcher(self.size, self.articulated, table_bytes, self.holes)

    def node_from(self, numbers: Sequence[int]) -> Node:
        """Rebuild a node from its fields, as the ledger keeps them."""
        flats, steeps, compensation, mover = numbers
        return Node(flats, steeps, bool(compensation), mover)

    def key(self, node: Node) -> bytes:
        """Return the node's key in the ledger, which its mirror images share."""
        image = _ownership_rules(self.size, self.articulated, self.holes).least_image(node)
        width = 8 if self.size.cells <= 64 else 16
        key = image.flats.to_bytes(width, "big") + image.steeps.to_bytes(width, "big")
        key += bytes([image.compensation, image.mover])
        if self.holes:
            key += self.holes.to_bytes(width, "big")
        return key
