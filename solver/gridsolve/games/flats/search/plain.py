"""A search in plain Python, on the checker's rules. It ends a tiny proof before the kernels could even be loaded."""

from collections.abc import Hashable

from gridsolve.games.flats.search import checker
from gridsolve.games.flats.search.checker import FLATS, STEEPS, Position
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.subject import Grid

MOST_NODES = 1000
"""Over all questions. They take about as long as importing Numba."""


def is_small(grid: Grid) -> bool:
    return not grid.holes and grid.size.cells <= (16 if grid.articulated else 25)


class _OutOfNodes(Exception):
    pass


class PlainSearch:
    def __init__(self, grid: Grid) -> None:
        self._grid, self.nodes = checker.Grid(grid.articulated, *grid.size), 0
        self._known: dict[Hashable, bool] = {}

    def at_least(self, node: Node, margin: int) -> bool | None:
        """None once the nodes are used up."""
        try:
            return self._gets_way(Position(*node[:3]), node.mover, margin) == (node.mover == FLATS)
        except _OutOfNodes:
            return None

    def lacking(self, node: Node, margin: int) -> int:
        """How many more points than they are sure of the player who has just moved needs."""
        return self._lacking(Position(*node[:3]), 1 - node.mover, margin, first=False)

    def _lacking(self, position: Position, player: int, margin: int, first: bool) -> int:
        return self._summary(position, player, margin)[1] - self._grid.sure_points(
            position, player, first
        )

    def _summary(self, position: Position, player: int, margin: int) -> tuple[Hashable, int]:
        in_play, need = self._grid.summary(position, player)  # for a margin of 1
        return in_play, need + (1 - margin if player == STEEPS else margin - 1)

    def _gets_way(self, position: Position, mover: int, margin: int) -> bool:
        if self._lacking(position, mover, margin, first=True) <= 0:
            return True
        if self._lacking(position, 1 - mover, margin, first=False) <= 0:
            return False
        key = self._summary(position, mover, margin), mover
        if key not in self._known:
            if self.nodes >= MOST_NODES:
                raise _OutOfNodes
            self.nodes += 1
            children = [
                self._grid.play(position, mover, move)
                for move in self._grid.choices(position, mover)
            ]
            ranked = sorted(
                (self._lacking(child, mover, margin, first=False), child) for child in children
            )
            self._known[key] = ranked[0][0] <= 0 or not all(
                self._gets_way(child, 1 - mover, margin) for _, child in ranked
            )
        return self._known[key]
