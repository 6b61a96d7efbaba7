"""Searches the pieces of a cut in this process. Numba is loaded at the first question."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import Node

if TYPE_CHECKING:
    from gridsolve.games.flats.search.searcher import GridSearcher

AskPiece = Callable[[GridGame, Node, int], bool]
"""Says whether a position of some grid reaches a margin."""

QUICK_DOTS = 48
"""A piece of at most so many dots takes a fraction of a second."""


class DeadlinePassed(Exception):
    """A piece was not settled in time."""


class PieceSearch:
    """It keeps what it has learnt of the latest piece, so a question that timed out can go on."""

    def __init__(self, table_bytes: int, on_nodes: Callable[[int], None] | None = None) -> None:
        """`on_nodes` is told the nodes that each question has taken."""
        self._table_bytes = table_bytes
        self._on_nodes = on_nodes
        self._latest: tuple[GridGame, GridSearcher] | None = None

    def ask(self, grid: GridGame, node: Node, margin: int, deadline: float = math.inf) -> bool:
        """This is an `AskPiece`. Raises DeadlinePassed."""
        if time.monotonic() > deadline:
            raise DeadlinePassed
        if self._latest is None or self._latest[0] != grid:
            self._latest = grid, grid.searcher(self._table_bytes)
        _, searcher = self._latest
        before = searcher.nodes
        bound = searcher.bound(node, margin, deadline=deadline)
        if self._on_nodes:
            self._on_nodes(searcher.nodes - before)
        if bound is None:
            raise DeadlinePassed
        return bound >= margin
