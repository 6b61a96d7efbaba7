"""A game as Python sees it in a search: nodes, and one kind of question about their values.

The question is whether a node's value reaches a threshold. The value is one of two things:

- Points, such as a margin or a score. They count for the first player, whoever is to move.
- A result with its length, as in core/search_values.py. That is for the player to move.

Nothing here loads Numba.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

from gridsolve.core.search_values import SURE, replys_threshold
from gridsolve.errors import Unavailable

if TYPE_CHECKING:
    from gridsolve.search.tables import Tables

Node = Any
"""A position, as a game's named tuple of integers. In a game of points, its field `mover` is 0 if
the player to move wants a high value."""

_NODES_FOR_A_GLANCE = 4


class LineTooLong(Unavailable):
    """The search's stack has outgrown the memory that it is allowed."""


class Outlook(NamedTuple):
    """What can be said of a node's value without searching."""

    lower: int = -SURE
    upper: int = SURE
    guess: int | None = None


class SearchableGame(Protocol):
    """One game on one board, as a small hashable value that can be sent to a worker."""

    @property
    def counts_plies(self) -> bool:
        """Whether its values are results with their lengths, and not points."""

    @property
    def is_compiled(self) -> bool:
        """Whether its moves are machine code. Finding out may take a second."""

    @property
    def board_name(self) -> str:
        """A text that differs between any two games in one ledger whose tables cannot mix."""

    def searcher(self, table_bytes: int) -> "Searcher":
        """Return a searcher with empty tables, which may grow to this size."""

    def node_from(self, numbers: Sequence[int]) -> Node:
        """Rebuild a node from its fields, as a ledger keeps them."""

    def key(self, node: Node) -> bytes:
        """Return the node's key in a ledger, which its mirror images share."""


class Step(NamedTuple):
    """How the question about a node follows from those about its children."""

    threshold: int
    movers_wish: bool
    """The verdict that the mover wants. They get it if any child has the `deciding_verdict`."""
    childs_threshold: int
    deciding_verdict: bool

    @classmethod
    def of(cls, game: SearchableGame, node: Node, threshold: int) -> "Step":
        if game.counts_plies:  # The mover gets there if the opponent then falls short.
            return cls(threshold, True, replys_threshold(threshold), False)
        high = wants_high(game, node)
        return cls(threshold, high, threshold, high)

    @classmethod
    def keeping(cls, game: SearchableGame, node: Node, value: int) -> "Step":
        """Return the step whose deciding children are at least this good for the mover."""
        return cls.of(game, node, value if wants_high(game, node) else value + 1)


def wants_high(game: SearchableGame, node: Node) -> bool:
    """Say whether the player to move wants the node's value to be high."""
    return game.counts_plies or node.mover == 0


class Searcher(ABC):
    """One thread's search of one game. What it learns of one node serves the next."""

    @property
    @abstractmethod
    def nodes(self) -> int:
        """The number of nodes that it has expanded, over all calls."""

    @property
    @abstractmethod
    def tables(self) -> Sequence["Tables"]:
        """The tables that it shares with the searchers of other threads."""

    @abstractmethod
    def bound(
        self, node: Node, threshold: int, node_limit: float = math.inf, deadline: float = math.inf
    ) -> int | None:
        """Return a lower bound that reaches the threshold, or an upper bound that falls short.

        Return None after `node_limit` more nodes, or once `time.monotonic()` passes the deadline.
        Asking the same again then goes on from where the search stopped.
        """

    @abstractmethod
    def children(self, node: Node, threshold: int) -> list[Node]:
        """Return the successors that decide a question, best first.

        There are none only if the question needs no search.
        """

    @abstractmethod
    def for_another_thread(self) -> Self:
        """Return a new searcher that shares this one's tables."""

    @abstractmethod
    def compile(self) -> None:
        """Compile or load the kernels, which the first question would otherwise do."""

    def outlook(self, node: Node) -> Outlook:
        return Outlook()

    def at_least(self, node: Node, threshold: int, node_limit: float = math.inf) -> bool | None:
        """Return whether the node reaches the threshold, or None if the limit came first."""
        bound = self.bound(node, threshold, node_limit)
        return None if bound is None else bound >= threshold

    def _deciding_first(self, children: list[Node], step: Step) -> list[Node]:
        """Put first a child that the tables already show to get the mover their wish."""
        for index, child in enumerate(children):
            verdict = self.at_least(child, step.childs_threshold, _NODES_FOR_A_GLANCE)
            if verdict == step.deciding_verdict:
                return [child, *children[:index], *children[index + 1 :]]
        return children
