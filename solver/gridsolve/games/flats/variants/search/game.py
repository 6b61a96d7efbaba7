"""A variant on one grid, as a small value that can be sent to a worker.

Numba is loaded only when a searcher is asked for.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from gridsolve.core.size import Size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import Variant
from gridsolve.games.flats.variants.search.grid import Grid, grid_of, image_in
from gridsolve.games.flats.variants.search.node import (
    MARGIN,
    MOST_PLAYERS,
    PLIES,
    PODIUM,
    VariantNode,
)

if TYPE_CHECKING:
    from gridsolve.games.flats.variants.search.searcher import VariantSearcher

_MASK_BYTES = 8


class VariantGame(NamedTuple):
    """The `SearchableGame` of one grid. `holes` is a mask of the dots that do not exist."""

    variant: Variant
    size: Size
    misere: bool
    holes: int = 0

    @property
    def players(self) -> int:
        return len(self.variant.players)

    @property
    def counts_plies(self) -> bool:
        return self.misere and self.players == 2

    @property
    def grid(self) -> Grid:
        return grid_of(self.variant, self.size, self.holes)

    def node_of(self, board: Board) -> VariantNode:
        counts = board.segment_counts()
        return self.node_with(board.dots, board.compensation_left, board.mover, counts)

    def node_with(
        self, dots: Sequence[int], compensation: bool, mover: int, drawn: Sequence[int]
    ) -> VariantNode:
        """Return the node in which the players own these dots, and have drawn so many segments."""
        if self.players > 2:
            goal = PODIUM
        else:
            goal = PLIES if self.misere else MARGIN
        owned, spares = [0] * MOST_PLAYERS, [0] * MOST_PLAYERS
        for player, own in enumerate(dots):
            owned[player] = own
            if goal != MARGIN:
                spares[player] = self.grid.attached[player].count_within(own) - drawn[player]
        return self.node_from([*owned, int(compensation), mover, *spares, goal])

    @property
    def is_compiled(self) -> bool:
        return True

    @property
    def board_name(self) -> str:
        return f"{self.size} without {self.holes}"

    def searcher(self, table_bytes: int) -> "VariantSearcher":
        from gridsolve.games.flats.variants.search.searcher import VariantSearcher

        return VariantSearcher(self, table_bytes)

    def node_from(self, numbers: Sequence[int]) -> VariantNode:
        return VariantNode(*numbers)

    def key(self, node: VariantNode) -> bytes:
        least = min([image_in(own, mirror) for own in node.dots] for mirror in self.grid.mirrors)
        masks = b"".join(mask.to_bytes(_MASK_BYTES, "big") for mask in (*least, self.holes))
        return masks + bytes(node[MOST_PLAYERS:])
