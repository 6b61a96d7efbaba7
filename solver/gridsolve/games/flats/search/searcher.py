"""Answers questions about the margin of one position, without a solved table.

Callers speak of nodes and margins, which count for Flats. The compiled search speaks of states and
of the mover's share of the pot. This module translates between the two.
"""

import copy
import math
from typing import NamedTuple

from gridsolve.core.size import Size
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.ownership import FLATS, STEEPS, OwnershipRules
from gridsolve.games.flats.search.problem import problem_for, variant_of
from gridsolve.search.network import POINT, Weights
from gridsolve.search.null_window import NullWindowSearch, Root, Tables
from gridsolve.search.pruning import Pruning
from gridsolve.search.state import UNBOUNDED


class _Translation(NamedTuple):
    """A node as a root of the search, and how the mover's share there gives the node's margin."""

    root: Root
    mover: int
    base: int
    """The margin if the mover gets none of the pot. Flats's share adds, and Steeps's subtracts."""

    def margin_for(self, share: int) -> int:
        if self.mover == FLATS:
            return self.base + share
        return self.base - share

    def share_for(self, margin: int) -> int:
        if self.mover == FLATS:
            return margin - self.base
        return self.base - margin

    def need_for(self, margin: int) -> int:
        """Return the share with which Flats, to move, reaches the margin, or Steeps denies it."""
        if self.mover == FLATS:
            return self.share_for(margin)
        return self.share_for(margin - 1)


class Searcher:
    """One thread's search of one game and grid. What it learns of one position serves the next.

    `holes` is a mask of the dots that do not exist. `pruning`, `weights` and the size of a `region`
    change only the work, and never an answer.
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
        self.ownership = OwnershipRules(size, articulated, holes)
        self._pruning = pruning
        self._last_movers_view = variant_of(articulated).last_movers_view
        problem = problem_for(self.ownership, pruning, weights, region)
        self.search = NullWindowSearch(problem, Tables.of_size(table_bytes))

    def for_another_thread(self) -> "Searcher":
        """Return a new searcher that shares this one's tables."""
        other = copy.copy(self)
        other.search = NullWindowSearch(self.search.problem, self.search.tables)
        return other

    def compile(self) -> None:
        """Compile or load the kernels, which the first question would otherwise do."""
        # With a pot of 1, even a grid that has no segments gets as far as the kernel.
        root = self.root_of(Node(0, 0, False, FLATS))._replace(pot=1)
        self.search.bound(root, need=1, node_limit=0)

    @property
    def nodes(self) -> int:
        """How many nodes have had their moves generated, over all calls."""
        return self.search.nodes

    def at_least(self, node: Node, margin: int, node_limit: int | None = None) -> bool | None:
        """Return whether the node reaches the margin, or None after `node_limit` more nodes.

        Asking the same again goes on from where the search stopped. The limit may be passed by the
        few nodes that finish a region.
        """
        translation = self._translate(node)
        need = translation.need_for(margin)
        limit = math.inf if node_limit is None else node_limit
        share = self.search.bound(translation.root, need, limit)
        if share is None:
            return None
        if node.mover == FLATS:
            return share >= need
        return share < need

    def margin_bounds(
        self,
        node: Node,
        deadline: float,
        low: int | None = None,
        high: int | None = None,
        guess: int | None = None,
    ) -> tuple[int, int]:
        """Return a lower and an upper bound on the margin.

        They meet unless `time.monotonic()` passes the deadline first. `low` and `high` are bounds
        that are known already, and `guess` replaces the network's estimate.
        """
        translation = self._translate(node)
        root = translation.root
        if node.mover == FLATS:
            worst_margin, best_margin = low, high
        else:
            worst_margin, best_margin = high, low

        lower = 0
        if worst_margin is not None:
            lower = max(translation.share_for(worst_margin), 0)
        upper = root.pot
        if best_margin is not None:
            upper = min(translation.share_for(best_margin), root.pot)
        likely = round(root.share / POINT) if guess is None else translation.share_for(guess)
        lower, upper = self.search.narrow(root, lower, upper, likely, deadline)

        if node.mover == FLATS:
            return translation.margin_for(lower), translation.margin_for(upper)
        return translation.margin_for(upper), translation.margin_for(lower)

    def estimate(self, node: Node) -> float:
        """Return the network's guess at the margin."""
        root, mover, base = self._translate(node)
        if mover == FLATS:
            return base + root.share / POINT
        return base - root.share / POINT

    def children(self, node: Node, margin: int) -> list[Node]:
        """Return the successors that decide `at_least`, best first.

        If Flats moves, any of them must reach the margin, and if Steeps moves, all must. There are
        none only if `at_least` needs no search.
        """
        translation = self._translate(node)
        if not 0 < translation.need_for(margin) <= translation.root.pot:
            return []
        distinct: dict[Node, Node] = {}
        for child in self.ownership.successors(node, Pruning.DOMINANCE in self._pruning):
            key = self.canonical(child) if Pruning.MIRRORS in self._pruning else child
            distinct.setdefault(key, child)
        return sorted(distinct.values(), key=lambda child: self.cost(child, margin))

    def canonical(self, node: Node) -> Node:
        """Return the least of the node's mirror images."""
        return self.ownership.least_image(node)

    def rank(self, child: Node) -> int:
        """Return a number that is least for the successor that is guessed to be the best move."""
        root, mover, base = self._translate(child)
        if mover == FLATS:
            return root.share + base * POINT
        return root.share - base * POINT

    def cost(self, child: Node, margin: int) -> int:
        """Return a number that is least for the successor likeliest to settle a question soon."""
        return self._translate(child, margin).root.rank

    def root_of(self, node: Node) -> Root:
        """Return the node as the compiled search sees it."""
        return self._translate(node).root

    def _translate(self, node: Node, margin: int = 0) -> _Translation:
        """Turn a node into a root. Its rank is for the last mover's side of the margin."""
        ownership = self.ownership
        ownership.check(node)
        before, banked = self._last_movers_view(ownership, node)
        # Any margin may be asked about, but the kernel's numbers must stay small.
        flats_goal = ownership.par + max(-UNBOUNDED, min(margin, UNBOUNDED))
        steeps_goal = ownership.whole_pot - flats_goal + 1
        last_movers_goal = steeps_goal if node.mover == FLATS else flats_goal
        root = self.search.root_after(before, last_movers_goal - banked)

        # This is what the last mover ends with, if the mover gets none of the pot.
        ceiling = banked + root.gain + root.pot
        flats_points = ceiling if node.mover == STEEPS else ownership.whole_pot - ceiling
        return _Translation(root, node.mover, flats_points - ownership.par)
