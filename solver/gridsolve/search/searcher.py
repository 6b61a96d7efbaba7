"""Answers questions about the margin of one position, without a solved table."""

from gridsolve.core.size import Size
from gridsolve.errors import BadInput
from gridsolve.search.dots import Dots, settle
from gridsolve.search.machine import Machine
from gridsolve.search.node import MAX_DOTS, Node, Rule
from gridsolve.search.state import State, make_grid
from gridsolve.search.weights import POINT, weights_for


class Searcher:
    """A search of one game and size. What it learns about one position serves the next."""

    def __init__(self, size: Size, articulated: bool, table_bytes: int, rules: Rule = Rule.ALL) -> None:
        if size.rows * size.cols > MAX_DOTS:
            raise BadInput(f"{size} has more than {MAX_DOTS} dots, the most that the search takes.")
        self._rules = rules
        self._dots = Dots(size.rows, size.cols, articulated)
        grid = make_grid(size.rows, size.cols, articulated, rules)
        self._machine = Machine(grid, weights_for(articulated), table_bytes)

    @property
    def nodes(self) -> int:
        """How many nodes have had their moves generated, over all calls."""
        return self._machine.nodes

    def at_least(self, node: Node, margin: int, node_limit: int | None = None) -> bool | None:
        """Whether the value is at least `margin`, or None if `node_limit` more nodes did not settle it.

        Asking the same again goes on from where the search stopped. The limit may be passed by the few
        nodes that finish a region.
        """
        state, ceiling, _, (guess, _) = self._settle(node)
        # The mover's need is what the player who moved last cannot spare.
        need = ceiling - self._last_movers_need(node, margin) + 1
        enough = self._machine.can_take(state, need, guess, node_limit)
        return None if enough is None else enough == (node.mover == 0)

    def children(self, node: Node, margin: int) -> list[Node]:
        """Successors that decide `at_least`, best first: by any if Flats moves, by all if Steeps does.

        There are none only if `at_least` needs no search.
        """
        _, ceiling, pot, _ = self._settle(node)
        if not ceiling - pot < self._last_movers_need(node, margin) <= ceiling:
            return []
        distinct: dict[Node, Node] = {}
        for child in self._dots.successors(node, Rule.DOMINANCE in self._rules):
            distinct.setdefault(self.canonical(child) if Rule.MIRRORS in self._rules else child, child)
        return sorted(distinct.values(), key=self._rank)

    def canonical(self, node: Node) -> Node:
        """The least mirror image."""
        return min(self._dots.images(node))

    def _rank(self, child: Node) -> int:
        _, ceiling, _, (share, work) = self._settle(child)
        return share + work - ceiling * POINT

    def _last_movers_need(self, node: Node, margin: int) -> int:
        """The share of the whole game that settles the question for the player not on move."""
        flats_need = margin + self._dots.par
        return flats_need if node.mover else self._dots.whole_pot - flats_need + 1

    def _settle(self, node: Node) -> tuple[State, int, int, tuple[int, int]]:
        """The state, the most that the player not on move can end with, the pot, and its estimate."""
        before, banked = self._dots.last_movers_view(node)
        state, gain, pot, guesses = settle(self._machine.grid, self._machine.weights, before)
        return state, banked + gain + pot, pot, guesses
