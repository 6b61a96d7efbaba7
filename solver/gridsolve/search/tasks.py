"""What a worker does for a proof: search one position for a while, and split it if that was not enough."""

import threading
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

from gridsolve.core.amounts import MB
from gridsolve.runtime import worker

LEAST_TABLE_BYTES = 8 * MB
_BYTES_PER_NODE, _GROWTH = 32, 8

Node = Any
"""A game's named tuple of integers. Its `mover` is 0 for the player who wants a high margin."""


class Searcher(Protocol):
    @property
    def nodes(self) -> int: ...
    def at_least(self, node: Node, margin: int, node_limit: int | None = None) -> bool | None: ...
    def children(self, node: Node, margin: int) -> list[Node]: ...
    def for_another_thread(self) -> Self: ...


class Subject(Protocol):
    """One game on one board, as a value that can be sent to a worker."""

    @property
    def first_table_bytes(self) -> int: ...
    def searcher(self, table_bytes: int) -> Searcher: ...
    def node_from(self, numbers: Sequence[int]) -> Node: ...
    def key(self, node: Node) -> bytes:
        """The same for mirror images."""


class Attempt(NamedTuple):
    holds: bool | None
    nodes: int
    children: list[Node]
    """Best first, if the question is still open."""


class _Shared:
    """The tables that the threads of one process keep from task to task. That changes the work, never an answer.

    Touching new memory is slow, so they start small, and give way to larger ones once they are well used.
    """

    def __init__(self, subject: Subject) -> None:
        self._subject, self._most_bytes = subject, LEAST_TABLE_BYTES + worker.kept_bytes()
        self._table_bytes, self.nodes = min(subject.first_table_bytes, self._most_bytes), 0
        self._searcher = subject.searcher(self._table_bytes)

    def searcher(self) -> Searcher:
        if self._table_bytes < min(self.nodes * _BYTES_PER_NODE, self._most_bytes):
            self._table_bytes = min(self._table_bytes * _GROWTH, self._most_bytes)
            self._searcher = self._subject.searcher(self._table_bytes)
        return self._searcher.for_another_thread()


# Only the workers hold the tables, which are thus freed when the last of them ends.
_shared: "weakref.WeakValueDictionary[tuple[Subject, int], _Shared]" = weakref.WeakValueDictionary()
_of_worker, _sharing = threading.local(), threading.Lock()


def attempt(
    subject: Subject, node: Node, margin: int, limit: int, inputs: Sequence[Any]
) -> tuple[Attempt, list[Any]]:
    with _sharing:
        name = subject, worker.kept_bytes()
        shared = _of_worker.shared = _shared[name] = _shared.get(name) or _Shared(subject)
        searcher = shared.searcher()
    holds = searcher.at_least(node, margin, limit) if limit else None
    children = searcher.children(node, margin) if holds is None else []
    if holds is None and not children:
        holds = searcher.at_least(node, margin)
    with _sharing:
        shared.nodes += searcher.nodes
    return Attempt(holds, searcher.nodes, children), []
