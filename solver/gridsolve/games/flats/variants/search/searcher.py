"""The searcher of any variant. It translates between nodes and the kernel's states."""

import copy
import math
from typing import TYPE_CHECKING, Self

from gridsolve.compiled.wide import from_words, to_words
from gridsolve.games.flats.definitions import FLATS, SLOPES, STEEPS
from gridsolve.games.flats.variants.search import states
from gridsolve.games.flats.variants.search.hooks import VARIANT_HOOKS
from gridsolve.games.flats.variants.search.node import MARGIN, PLIES, VariantNode
from gridsolve.search.null_window import NullWindowSearch, Problem
from gridsolve.search.searcher import Outlook, Searcher, Step
from gridsolve.search.stack import KEY, NOTE
from gridsolve.search.tables import Tables

if TYPE_CHECKING:
    from gridsolve.games.flats.variants.search.game import VariantGame


class VariantSearcher(Searcher):
    """A node's value is its margin, its mover's result, or else 1 if its hero wins and 0 if not."""

    def __init__(self, game: "VariantGame", table_bytes: int) -> None:
        self._game = game
        self._grid = game.grid
        self._is_by_worth = states.is_by_worth(game)
        segments = self._grid.joined.count_within(self._grid.dots)
        # A ply may be a move, a wait or a change of hero. It may claim a segment or a dot.
        most_plies, most_moves = 2 * segments + 3, segments + game.size.cells + 2
        problem = Problem(
            VARIANT_HOOKS,
            states.setup_for(game),
            stack_rows=(most_plies + 2) * (most_moves + 1),
            counts_plies=game.counts_plies,
        )
        self._search = NullWindowSearch(problem, Tables(VARIANT_HOOKS, table_bytes))

    def for_another_thread(self) -> Self:
        other = copy.copy(self)
        other._search = NullWindowSearch(self._search.problem, self._search.tables)
        return other

    def compile(self) -> None:
        self._search.compile()

    @property
    def tables(self) -> list[Tables]:
        return [self._search.tables]

    @property
    def nodes(self) -> int:
        return self._search.nodes

    def bound(
        self,
        node: VariantNode,
        threshold: int,
        node_limit: float = math.inf,
        deadline: float = math.inf,
    ) -> int | None:
        need = self._need_for(node, threshold)
        bound = self._search.bound(self._key_of(node), need, node_limit, deadline)
        if bound is None or node.goal == PLIES:
            return bound
        if node.goal != MARGIN:
            mover_has_their_way = bound >= need
            return int(mover_has_their_way == (node.mover == node.hero))
        halves = self._halves_so_far(node) + (bound if node.mover == FLATS else -bound)
        # A margin is a whole number, so a lower bound rounds up, and an upper one down.
        return math.ceil(halves / 2) if halves >= 2 * threshold else halves // 2

    def outlook(self, node: VariantNode) -> Outlook:
        if node.goal != MARGIN:
            return Outlook()
        so_far = self._halves_so_far(node)
        at_stake = self._worth(self._free(node)) * (1 if self._is_by_worth else 2)
        return Outlook(math.ceil((so_far - at_stake) / 2), (so_far + at_stake) // 2)

    def children(self, node: VariantNode, threshold: int) -> list[VariantNode]:
        """Return the successors of a node of two players."""
        options = self._search.first_options(self._key_of(node), self._need_for(node, threshold))
        children = [
            self._after(node, from_words(row[NOTE]), row[KEY] & states.COMPENSATION)
            for row in options
        ]
        distinct: dict[bytes, VariantNode] = {}
        for child in children:
            distinct.setdefault(self._game.key(child), child)
        return self._deciding_first(list(distinct.values()), Step.of(self._game, node, threshold))

    def _need_for(self, node: VariantNode, threshold: int) -> int:
        """Return the kernel's need, with which the mover has their way in a question."""
        if node.goal == PLIES:
            return threshold
        if node.goal != MARGIN:
            return 1
        lacking = 2 * threshold - self._halves_so_far(node)
        return lacking if node.mover == FLATS else 1 - lacking

    def _after(self, node: VariantNode, claimed: int, compensation: int) -> VariantNode:
        """Return the node once its mover has claimed some dots, or has moved and claimed none."""
        mover, links = node.mover, self._grid.attached[node.mover]
        dots, spares = list(node.dots), list(node.spares)
        dots[mover] |= claimed
        if node.goal != MARGIN:
            added = links.count_within(dots[mover]) - links.count_within(node.dots[mover])
            spares[mover] += added - 1
        return self._game.node_from([*dots, int(bool(compensation)), 1 - mover, *spares, node.goal])

    def _key_of(self, node: VariantNode) -> tuple[int, ...]:
        flags = node.mover | (node.goal << states.GOAL_SHIFT) | (node.hero << states.HERO_SHIFT)
        if node.compensation:
            flags |= states.COMPENSATION
        spares = sum(count << (states.SPARE_BITS * one) for one, count in enumerate(node.spares))
        free, dots = self._free(node), node.dots
        if self._is_by_worth:
            planes = [self._grid.joined.beside(dots[one]) & free for one in (FLATS, STEEPS)]
        else:
            planes = [dots[FLATS] | dots[SLOPES], dots[STEEPS] | dots[SLOPES]]
        return flags, spares, *(to_words(mask, 1)[0] for mask in (free, *planes))

    def _halves_so_far(self, node: VariantNode) -> int:
        """Return twice the margin that the owned dots make, as the kernel counts it."""
        if self._is_by_worth:
            return self._worth(node.flats) - self._worth(node.steeps)
        flats, steeps = self._grid.attached
        return 2 * (flats.count_within(node.flats) - steeps.count_within(node.steeps))

    def _free(self, node: VariantNode) -> int:
        return self._grid.dots & ~sum(node.dots)

    def _worth(self, dots: int) -> int:
        return sum(degree for dot, degree in enumerate(self._grid.degrees) if (dots >> dot) & 1)
