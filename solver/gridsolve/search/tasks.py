"""What a worker does for a proof: it searches one position for a while.

A question asks whether the value of a position reaches a threshold. If the search does not settle
it in time, the worker returns the position's children, and splitting.py asks about those.
"""

import threading
import time
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

from gridsolve.core.amounts import MB
from gridsolve.runtime import worker
from gridsolve.search.pool import SearcherPool
from gridsolve.search.searcher import Node, SearchableGame

LEAST_TABLE_BYTES = 8 * MB


class Effort(NamedTuple):
    """What one task may spend on a question. With no nodes, it only lists the children."""

    nodes: float
    seconds: float
    splits: bool
    """Whether a question that stays open comes back with its children."""


class Attempt(NamedTuple):
    """What one task found out about a question."""

    bound: int | None
    """A bound that answers it, or None if it is still open."""
    nodes: int
    children: list[Node]
    """The successors, best first, if the question is still open and they were asked for."""


# The threads of one process share a game's tables, and keep them from task to task. Only the
# workers hold the pools, which are thus freed when the last of them ends.
_pools_in_use = weakref.WeakValueDictionary[tuple[SearchableGame, int], SearcherPool]()
_this_worker = threading.local()
_pools_lock = threading.Lock()


def attempt(
    game: SearchableGame, node: Node, threshold: int, effort: Effort, inputs: Sequence[Any]
) -> tuple[Attempt, list[Any]]:
    """Search whether the node reaches the threshold.

    As every task does, it takes inputs from other tasks and returns outputs for them. It has none.
    """
    with _pool_of(game).borrowed() as searcher:
        first_node = searcher.nodes
        bound, children = None, []
        if effort.nodes:
            bound = searcher.bound(node, threshold, effort.nodes, time.monotonic() + effort.seconds)
        if bound is None and effort.splits:
            children = searcher.children(node, threshold)
            if not children:  # The answer needs no search.
                bound = searcher.bound(node, threshold)
        return Attempt(bound, searcher.nodes - first_node, children), []


def _pool_of(game: SearchableGame) -> SearcherPool:
    table_bytes = LEAST_TABLE_BYTES + worker.kept_bytes()
    with _pools_lock:
        pool = _pools_in_use.get((game, table_bytes)) or SearcherPool(game, table_bytes)
        _pools_in_use[game, table_bytes] = pool
        _this_worker.pool = pool
    return pool
