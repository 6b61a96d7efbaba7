"""Answers questions about the margin of one position, without a solved table."""

import copy
import math
from typing import NamedTuple

from gridsolve.core.size import Size
from gridsolve.games.flats.search.claims import FLATS, Claims
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.problem import problem_for, variant_of
from gridsolve.search.network import POINT, Weights
from gridsolve.search.null_window import NullWindowSearch, Root, Tables
from gridsolve.search.pruning import Pruning
from gridsolve.search.state import UNBOUNDED


class _Question(NamedTuple):
    """A node's margin is `base + sign * share`, where the share is the mover's of the root's pot."""

    root: Root
    base: int
    sign: int

    def share_for(self, margin: int) -> int:
        return (margin - self.base) * self.sign

    def need_for(self, margin: int) -> int:
        """The share with which Flats, to move, reaches the margin, or Steeps, to move, denies it."""
        return self.share_for(margin) + (self.sign < 0)


class Searcher:
    """One thread's search of one game and grid. What it learns about one position serves the next.

    `holes` is a mask of dots that do not exist. `weights` and the size of a `region` change only the work.
    """

    def __init__(
        self,
        size: Size,
        articulated: bool,
        table_bytes: int,
        holes: int = 0,
        pruning: Pruning = Pruning.ALL,
        weights: Weights | None = None,
        region: int | None = None,
    ) -> None:
        self.claims, self._pruning = Claims(size, articulated, holes), pruning
        self._last_movers_view = variant_of(articulated).last_movers_view
        self.search = NullWindowSearch(
            problem_for(self.claims, pruning, weights, region), Tables.of_size(table_bytes)
        )

    def for_another_thread(self) -> "Searcher":
        """It shares this one's tables."""
        other = copy.copy(self)
        other.search = NullWindowSearch(self.search.problem, self.search.tables)
        return other

    def compile(self) -> None:
        """Compiles or loads the kernels, which the first question would otherwise do."""
        self.search.bound(self._ask(Node(0, 0, False, FLATS)).root._replace(pot=1), 1, node_limit=0)

    @property
    def nodes(self) -> int:
        """How many nodes have had their moves generated, over all calls."""
        return self.search.nodes

    def at_least(self, node: Node, margin: int, node_limit: int | None = None) -> bool | None:
        """Whether the value is at least `margin`, or None if `node_limit` more nodes did not settle it.

        Asking the same again goes on from where the search stopped. The limit may be passed by the few
        nodes that finish a region.
        """
        question = self._ask(node)
        need = question.need_for(margin)
        share = self.search.bound(
            question.root, need, math.inf if node_limit is None else node_limit
        )
        return None if share is None else (share >= need) == (node.mover == FLATS)

    def margin_bounds(
        self,
        node: Node,
        deadline: float,
        low: int | None = None,
        high: int | None = None,
        guess: int | None = None,
    ) -> tuple[int, int]:
        """The least and the most that the margin may be. They meet unless `time.monotonic()` passes the deadline.

        `low` and `high` are bounds that are known already, and `guess` replaces the estimate.
        """
        root, base, sign = question = self._ask(node)
        below, above = (low, high)[::sign]
        least = 0 if below is None else max(question.share_for(below), 0)
        most = root.pot if above is None else min(question.share_for(above), root.pot)
        likely = round(root.share / POINT) if guess is None else question.share_for(guess)
        low, high = (
            base + sign * share
            for share in self.search.narrow(root, least, most, likely, deadline)[::sign]
        )
        return low, high

    def estimate(self, node: Node) -> float:
        """A guess at the margin."""
        root, base, sign = self._ask(node)
        return base + sign * root.share / POINT

    def children(self, node: Node, margin: int) -> list[Node]:
        """Successors that decide `at_least`, best first: by any if Flats moves, by all if Steeps does.

        There are none only if `at_least` needs no search.
        """
        question = self._ask(node)
        if not 0 < question.need_for(margin) <= question.root.pot:
            return []
        distinct: dict[Node, Node] = {}
        for child in self.claims.successors(node, Pruning.DOMINANCE in self._pruning):
            distinct.setdefault(
                self.canonical(child) if Pruning.MIRRORS in self._pruning else child, child
            )
        return sorted(distinct.values(), key=lambda child: self.cost(child, margin))

    def canonical(self, node: Node) -> Node:
        """The least mirror image."""
        return self.claims.least_image(node)

    def rank(self, child: Node) -> int:
        """Among the successors of one node, the least is guessed to be the best move."""
        root, base, sign = self._ask(child)
        return root.share + sign * base * POINT

    def cost(self, child: Node, margin: int) -> int:
        """Among the successors of one node, `at_least` tries the least first: the likeliest to be settled soon."""
        return self._ask(child, margin).root.rank

    def root_of(self, node: Node) -> Root:
        return self._ask(node).root

    def _ask(self, node: Node, margin: int = 0) -> _Question:
        """The root's rank is for the last mover's reaching the margin, or if that is Steeps denying it."""
        self.claims.check(node)
        before, banked = self._last_movers_view(self.claims, node)
        for_flats = self.claims.par + max(-UNBOUNDED, min(margin, UNBOUNDED))
        total = self.claims.whole_pot - for_flats + 1 if node.mover == FLATS else for_flats
        root = self.search.root_after(before, total - banked)
        ceiling = (
            banked + root.gain + root.pot
        )  # what the last mover ends with, if the mover gets no more
        if node.mover == FLATS:
            return _Question(root, self.claims.whole_pot - ceiling - self.claims.par, 1)
        return _Question(root, ceiling - self.claims.par, -1)
