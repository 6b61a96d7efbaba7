"""What a worker does for a proof: search one position for a while, and split it if that was not enough."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from gridsolve.core.size import Size
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.searcher import Searcher

# A worker keeps its transposition table from task to task. That changes the work, never an answer.
_worker = threading.local()


class Attempt(NamedTuple):
    holds: bool | None
    nodes: int
    children: list[Node]
    """Mirror-reduced and best first, if the question is still open."""


def attempt(searcher: Searcher, node: Node, margin: int, node_limit: int) -> Attempt:
    before = searcher.nodes
    holds = searcher.at_least(node, margin, node_limit)
    children = [searcher.canonical(child) for child in searcher.children(node, margin)] if holds is None else []
    return Attempt(holds, searcher.nodes - before, children)


def attempt_on_worker(
    setup: tuple[Size, bool, int], node: Node, margin: int, node_limit: int, inputs: Sequence[Any]
) -> tuple[Attempt, list[Any]]:
    if getattr(_worker, "setup", None) != setup:
        _worker.searcher = None  # frees the old table first
        _worker.searcher, _worker.setup = Searcher(*setup), setup
    return attempt(_worker.searcher, node, margin, node_limit), []
