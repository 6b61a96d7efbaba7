"""A search in plain Python, on the rules that check certificates of format 1.

It finishes a tiny proof sooner than the compiled search could even be loaded.
"""

from collections.abc import Hashable

from gridsolve.games.flats.checker import format_1
from gridsolve.games.flats.checker.format_1 import FLATS, Position, rival_of
from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import Node

MOST_NODES = 1000
"""The limit for all questions together. So many nodes take about as long as importing Numba."""


def is_small(game: GridGame) -> bool:
    """Return whether the plain search is worth trying before the compiled one."""
    most_dots = 16 if game.articulated else 25
    return not game.holes and game.size.cells <= most_dots


class _OutOfNodes(Exception):
    """The search has expanded MOST_NODES."""


def _position_of(node: Node) -> Position:
    return Position(node.flats, node.steeps, node.compensation)


class PlainSearch:
    """A depth-first search. Flats's goal is to reach a margin, and Steeps's is to prevent that."""

    def __init__(self, game: GridGame) -> None:
        self._rules = format_1.rules_for(game.articulated, *game.size)
        self._known: dict[Hashable, bool] = {}
        self.nodes = 0

    def at_least(self, node: Node, margin: int) -> bool | None:
        """Return whether the node reaches the margin, or None once the nodes are used up."""
        try:
            mover_succeeds = self._succeeds(_position_of(node), node.mover, margin)
        except _OutOfNodes:
            return None
        return mover_succeeds if node.mover == FLATS else not mover_succeeds

    def lacking(self, node: Node, margin: int) -> int:
        """Return how many points the player who has just moved needs, beyond their sure ones."""
        return self._lacking(_position_of(node), rival_of(node.mover), margin, moves_first=False)

    def _lacking(self, position: Position, player: int, margin: int, moves_first: bool) -> int:
        need = self._summary(position, player, margin).need
        return need - self._rules.sure_points(position, player, moves_first)

    def _summary(self, position: Position, player: int, margin: int) -> format_1.Summary:
        """Return the checker's summary, with the need for this margin in place of that for 1."""
        in_play, need = self._rules.summary(position, player)
        if player == FLATS:
            return format_1.Summary(in_play, need + (margin - 1))
        return format_1.Summary(in_play, need - (margin - 1))

    def _succeeds(self, position: Position, mover: int, margin: int) -> bool:
        """Return whether the mover achieves their goal."""
        if self._lacking(position, mover, margin, moves_first=True) <= 0:
            return True
        if self._lacking(position, rival_of(mover), margin, moves_first=False) <= 0:
            return False
        key = (self._summary(position, mover, margin), mover)
        if key not in self._known:
            self._known[key] = self._some_move_succeeds(position, mover, margin)
        return self._known[key]

    def _some_move_succeeds(self, position: Position, mover: int, margin: int) -> bool:
        """Expand a node, and try first the moves that leave the mover lacking the least."""
        if self.nodes >= MOST_NODES:
            raise _OutOfNodes
        self.nodes += 1
        ranked = []
        for move in self._rules.moves_that_matter(position, mover):
            child = self._rules.play(position, mover, move)
            ranked.append((self._lacking(child, mover, margin, moves_first=False), child))
        return any(
            lacking <= 0 or not self._succeeds(child, rival_of(mover), margin)
            for lacking, child in sorted(ranked)
        )
