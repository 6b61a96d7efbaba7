"""The searcher of Straight and Articulated.

Callers speak of nodes and margins, which count for Flats. The compiled search speaks of states and
of the mover's share of the pot. This module translates between the two.
"""

import copy
import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from gridsolve.core.size import Size
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.ownership import FLATS, STEEPS, OwnershipRules
from gridsolve.games.flats.search.problem import pot_rules_for, problem_for, variant_of
from gridsolve.search.pots.network import POINT, Weights
from gridsolve.search.pots.pruning import Pruning
from gridsolve.search.pots.shares import Root, ShareSearch
from gridsolve.search.searcher import Outlook, Searcher
from gridsolve.search.tables import Tables
from gridsolve.search.transpositions import SMALL_LIMIT, record_one
from gridsolve.storage.ledger import ValueBounds

_NODES_OF_THE_LEARNT = 1 << 30
"""An entry from elsewhere counts as so costly that no other takes its place."""
_ENTRIES_FOR_THE_LEARNT = 8
"""The tables grow as if by so many entries for each, so that those seldom meet in a bucket."""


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


class GridSearcher(Searcher):
    """One thread's search of one game and grid. A node's value is its margin.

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
        tables = Tables(problem.hooks, table_bytes)
        self.search = ShareSearch(pot_rules_for(self.ownership), problem, tables)

    def for_another_thread(self) -> Self:
        other = copy.copy(self)
        other.search = ShareSearch(self.search.rules, self.search.problem, self.search.tables)
        return other

    def compile(self) -> None:
        self.root_of(Node(0, 0, False, FLATS))
        self.search.compile()

    @property
    def tables(self) -> list[Tables]:
        return [self.search.tables]

    @property
    def nodes(self) -> int:
        return self.search.nodes

    def bound(
        self, node: Node, threshold: int, node_limit: float = math.inf, deadline: float = math.inf
    ) -> int | None:
        """Return a bound on the margin. The few nodes that finish a region may pass the limit."""
        translation = self._translate(node)
        need = translation.need_for(threshold)
        share = self.search.share_bound(translation.root, need, node_limit, deadline)
        return None if share is None else translation.margin_for(share)

    def learn(self, proved: Iterable[tuple[Node, ValueBounds]]) -> None:
        """Enter bounds on the margins of some nodes in the transposition table, to stay there."""
        for node, margins in proved:
            translation = self._translate(node)
            worst, best = margins if node.mover == FLATS else reversed(margins)
            lower = 0 if worst is None else max(0, translation.share_for(worst))
            upper = translation.root.pot
            if best is not None:
                upper = min(upper, translation.share_for(best))
            key = np.array(translation.root.key, np.int64)
            tables = self.search.tables
            record_one(tables.arrays.transpositions, key, lower, upper, _NODES_OF_THE_LEARNT)
            tables.count(_ENTRIES_FOR_THE_LEARNT)

    def outlook(self, node: Node) -> Outlook:
        translation = self._translate(node)
        root = translation.root
        lower, upper = sorted([translation.margin_for(0), translation.margin_for(root.pot)])
        return Outlook(lower, upper, translation.margin_for(round(root.share / POINT)))

    def estimate(self, node: Node) -> float:
        """Return the network's guess at the margin."""
        root, mover, base = self._translate(node)
        if mover == FLATS:
            return base + root.share / POINT
        return base - root.share / POINT

    def children(self, node: Node, threshold: int) -> list[Node]:
        translation = self._translate(node)
        need = translation.need_for(threshold)
        if not 0 < need <= translation.root.pot:
            return []
        distinct: dict[Node, Node] = {}
        for child in self.ownership.successors(node, Pruning.DOMINANCE in self._pruning):
            key = self.canonical(child) if Pruning.MIRRORS in self._pruning else child
            distinct.setdefault(key, child)
        ranked = sorted(distinct.values(), key=lambda child: self.cost(child, threshold))
        # The child that a paused search was trying goes first, or else that work would be lost.
        if in_hand := self.search.child_in_hand(translation.root.key, need):
            ranked.sort(key=lambda child: self.root_of(child).key != in_hand)
        return ranked

    def canonical(self, node: Node) -> Node:
        """Return the least of the node's mirror images."""
        return self.ownership.least_image(node)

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
        flats_goal = ownership.par + max(-SMALL_LIMIT, min(margin, SMALL_LIMIT))
        steeps_goal = ownership.whole_pot - flats_goal + 1
        last_movers_goal = steeps_goal if node.mover == FLATS else flats_goal
        root = self.search.root_after(before, last_movers_goal - banked)

        # This is what the last mover ends with, if the mover gets none of the pot.
        ceiling = banked + root.gain + root.pot
        flats_points = ceiling if node.mover == STEEPS else ownership.whole_pot - ceiling
        return _Translation(root, node.mover, flats_points - ownership.par)
