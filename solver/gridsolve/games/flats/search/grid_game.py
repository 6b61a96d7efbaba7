"""Straight or Articulated on one grid, as a small value that can be sent to a worker.

The worker builds its searcher from it. It also gives the keys under which a proof's ledger keeps
positions. Numba is loaded only when a searcher is asked for.
"""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gridsolve.core.size import Size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.ownership import OwnershipRules

if TYPE_CHECKING:
    from gridsolve.games.flats.search.searcher import GridSearcher

_ownership_rules = functools.lru_cache(8)(OwnershipRules)


def node_of(board: Board) -> Node:
    flats, steeps = board.dots
    return Node(flats, steeps, board.compensation_left, board.mover)


class GridGame(NamedTuple):
    """The `SearchableGame` of one grid. `holes` is a mask of the dots that do not exist."""

    size: Size
    articulated: bool
    holes: int = 0

    @classmethod
    def of(cls, board: Board) -> "GridGame":
        return cls(board.size, board.variant.is_articulated, board.setup.holes)

    @property
    def counts_plies(self) -> bool:
        return False

    @property
    def is_compiled(self) -> bool:
        return True

    @property
    def board_name(self) -> str:
        return f"{self.size} without {self.holes}"

    def searcher(self, table_bytes: int) -> "GridSearcher":
        from gridsolve.games.flats.search.searcher import GridSearcher

        return GridSearcher(self.size, self.articulated, table_bytes, self.holes)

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

    def node_with_key(self, key: bytes) -> Node | None:
        """Return a node that has this key in the ledger, or None if it is of other holes."""
        width = 8 if self.size.cells <= 64 else 16
        masks, (compensation, mover), holes = (
            key[: 2 * width],
            key[2 * width :][:2],
            key[2 * width + 2 :],
        )
        if int.from_bytes(holes, "big") != self.holes:
            return None
        flats, steeps = divmod(int.from_bytes(masks, "big"), 1 << (8 * width))
        return Node(flats, steeps, bool(compensation), mover)
