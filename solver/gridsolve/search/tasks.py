"""What a worker does for a proof: it searches one position for a while.

A question asks whether the margin of a position is at least some number. If the search does not
settle it in time, the worker returns the position's children, and splitting.py asks about those.
"""

import threading
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

from gridsolve.core.amounts import MB
from gridsolve.runtime import worker

LEAST_TABLE_BYTES = 8 * MB
_BYTES_PER_NODE = 32
"""A table is outgrown once it has fewer bytes than this for each node searched."""
_GROWTH = 8
"""The table that replaces it is this many times larger."""

Node = Any
"""A game's named tuple of integers. Its `mover` is 0 for the player who wants a high margin."""


class Searcher(Protocol):
    """One thread's search of one game."""

    @property
    def nodes(self) -> int:
        """The number of nodes that it has expanded."""

    def at_least(self, node: Node, margin: int, node_limit: int | None = None) -> bool | None:
        """Return whether the node reaches the margin, or None if the limit came first."""

    def children(self, node: Node, margin: int) -> list[Node]:
        """Return the successors that decide the question, best first, if it needs a search."""

    def for_another_thread(self) -> Self:
        """Return a new searcher that shares this one's tables."""


class SearchableGame(Protocol):
    """One game on one board, as a value that can be sent to a worker."""

    @property
    def first_table_bytes(self) -> int:
        """The size with which the search's tables start."""

    def searcher(self, table_bytes: int) -> Searcher:
        """Return a searcher with empty tables of this size."""

    def node_from(self, numbers: Sequence[int]) -> Node:
        """Rebuild a node from its fields, as the ledger keeps them."""

    def key(self, node: Node) -> bytes:
        """Return the node's key in the ledger, which its mirror images share."""


class Attempt(NamedTuple):
    """What one task found out about a question. `holds` is None if it is still open."""

    holds: bool | None
    nodes: int
    children: list[Node]
    """The successors, best first, if the question is still open."""


class _SharedTables:
    """The tables that the threads of one process keep from task to task.

    Keeping them changes the work, and never an answer. Touching new memory is slow, so they start
    small, and give way to larger ones once they are well used.
    """

    def __init__(self, game: SearchableGame) -> None:
        self._game = game
        self._most_bytes = LEAST_TABLE_BYTES + worker.kept_bytes()
        self._table_bytes = min(game.first_table_bytes, self._most_bytes)
        self._searcher = game.searcher(self._table_bytes)
        self.nodes = 0

    def searcher(self) -> Searcher:
        """Return a searcher for one task, after replacing the tables if they are outgrown."""
        if self._table_bytes < min(self.nodes * _BYTES_PER_NODE, self._most_bytes):
            self._table_bytes = min(self._table_bytes * _GROWTH, self._most_bytes)
            self._searcher = self._game.searcher(self._table_bytes)
        return self._searcher.for_another_thread()


# Only the workers hold the tables, which are thus freed when the last of them ends.
_tables_in_use = weakref.WeakValueDictionary[tuple[SearchableGame, int], _SharedTables]()
_this_worker = threading.local()
_tables_lock = threading.Lock()


def attempt(
    game: SearchableGame, node: Node, margin: int, node_limit: int, inputs: Sequence[Any]
) -> tuple[Attempt, list[Any]]:
    """Search whether the node reaches the margin. With a limit of 0, only list its children.

    As every task does, it takes inputs from other tasks and returns outputs for them. It has none.
    """
    with _tables_lock:
        key = (game, worker.kept_bytes())
        tables = _tables_in_use.get(key) or _SharedTables(game)
        _tables_in_use[key] = tables
        _this_worker.tables = tables
        searcher = tables.searcher()

    holds = searcher.at_least(node, margin, node_limit) if node_limit else None
    children = []
    if holds is None:
        children = searcher.children(node, margin)
        if not children:  # The answer needs no search.
            holds = searcher.at_least(node, margin)

    with _tables_lock:
        tables.nodes += searcher.nodes
    return Attempt(holds, searcher.nodes, children), []
