"""What a worker does for a proof: it searches one position for a while.

A question asks whether the value of a position reaches a threshold. If the search does not settle
it in time, the worker returns the position's children, and splitting.py asks about those.
"""

import secrets
import threading
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from gridsolve.core.amounts import MB
from gridsolve.runtime import worker
from gridsolve.search.entries import Costs, Harvest
from gridsolve.search.exchange import Delivery, Receipt, unpack_edition
from gridsolve.search.pool import SearcherPool
from gridsolve.search.searcher import Node, SearchableGame, Searcher, Step

LEAST_TABLE_BYTES = 8 * MB

# A harvest reads all the tables, so the next one waits until the search has taken this many times
# as long as it did. The first number is for entries that are sent, and the second for those that
# are only saved. Those also wait for the seconds of search below.
_SEARCH_PER_HARVEST = 15
_SEARCH_PER_SAVING = 100
_SECONDS_BEFORE_SAVING = 2
_SHARE_FOR_EASY_MOVES = 0.5
"""A task that splits its question may search this share of its effort more, on its moves."""


class Effort(NamedTuple):
    """What one task may spend on a question. With no nodes, it only lists the children."""

    nodes: float
    seconds: float
    splits: bool
    """Whether a question that stays open comes back with its children."""
    expects_failure: bool = False
    """Whether the mover is the likely loser, all of whose moves will have to be searched."""


class Attempt(NamedTuple):
    """What one task found out about a question."""

    bound: int | None
    """A bound that answers it, or None if it is still open."""
    nodes: int
    children: list[Node]
    """The successors, best first, if the question is still open and they were asked for. Moves that
    are known to fail may be left out."""
    receipt: Receipt
    guess: int | None = None
    """A guess at the value, if the question was split and the game can make one."""


class _Process:
    """The tables that the threads of one process share, and their side of the exchange."""

    def __init__(self, game: SearchableGame, table_bytes: int) -> None:
        self.pool = SearcherPool(game, table_bytes)
        self._board_name = game.board_name
        self._name = secrets.token_hex(8)
        self._editions: set[int] = set()
        """Those that the tables have taken in."""
        self._first_lacking = 0
        self._bookkeeping = threading.Lock()
        self._harvesting = threading.Lock()
        self._seconds_searched = 0.0
        """By all threads, since the last harvest."""
        self._seconds_to_harvest = 0.0

    def take_in(self, delivery: Delivery, editions: Sequence[bytes], searcher: Searcher) -> None:
        """Add to the tables those editions of a delivery that they lack."""
        with self._bookkeeping:
            new = set(delivery.editions) - self._editions
            self._editions |= new
            self._first_lacking = max(self._first_lacking, delivery.oldest)
            while self._first_lacking in self._editions:
                self._first_lacking += 1
        for number, edition in zip(delivery.editions, editions, strict=True):
            if number in new and (entries := unpack_edition(edition)):
                for index, tables in enumerate(searcher.tables):
                    tables.take_in(entries[2 * index : 2 * index + 2])  # Each has two arrays.

    def receipt(self, costs: Costs, searcher: Searcher, seconds_searched: float) -> Receipt:
        """Return a task's receipt, with a harvest if enough has been searched to repay one."""
        self._seconds_searched += seconds_searched
        if costs.to_send:
            is_due = self._seconds_searched > _SEARCH_PER_HARVEST * self._seconds_to_harvest
        else:  # They are only saved, for which there is no hurry.
            pause = max(_SECONDS_BEFORE_SAVING, _SEARCH_PER_SAVING * self._seconds_to_harvest)
            is_due = self._seconds_searched > pause
        harvest = Harvest()
        if is_due and self._harvesting.acquire(blocking=False):
            try:
                harvest = self._harvest(costs, searcher)
            finally:
                self._harvesting.release()
        return Receipt(self._board_name, self._name, self._first_lacking, harvest)

    def _harvest(self, costs: Costs, searcher: Searcher) -> Harvest:
        self._seconds_searched = 0.0
        began = time.thread_time()
        harvests = [tables.harvest(costs) for tables in searcher.tables]
        self._seconds_to_harvest = time.thread_time() - began
        return Harvest(
            [data for one in harvests for data in one.to_send],
            [data for one in harvests for data in one.to_save],
        )


def _without_easy_failures(
    searcher: Searcher, children: list[Node], step: Step, effort: Effort
) -> list[Node]:
    """Refute the moves for which that is quick, since a task for each would cost more.

    Return the children that are left. The first always is, unless another one decides.
    """
    nodes = _SHARE_FOR_EASY_MOVES * effort.nodes / len(children)
    deadline = time.monotonic() + _SHARE_FOR_EASY_MOVES * effort.seconds
    left = children[:1]
    for child in children[1:]:
        bound = searcher.bound(child, step.childs_threshold, nodes, deadline)
        if bound is None:
            left.append(child)
        elif (bound >= step.childs_threshold) == step.deciding_verdict:
            return [child]  # This move is all that the mover needs.
    return left


def attempt(
    game: SearchableGame,
    node: Node,
    threshold: int,
    effort: Effort,
    delivery: Delivery,
    editions: Sequence[bytes],
) -> tuple[Attempt, list[Any]]:
    """Search whether the node reaches the threshold.

    The editions are this task's inputs. It has no outputs for other tasks.
    """
    worker.log("GRIDSOLVE_TASK_LOG", "search", game.key(node).hex(), threshold)
    table_bytes = LEAST_TABLE_BYTES + worker.kept_bytes()
    process = worker.shelf().get(game, lambda: _Process(game, table_bytes))
    with process.pool.borrowed() as searcher:
        process.take_in(delivery, editions, searcher)
        first_node, began = searcher.nodes, time.monotonic()
        bound, children, guess = None, [], None
        if effort.nodes:
            bound = searcher.bound(node, threshold, effort.nodes, began + effort.seconds)
        if bound is None and effort.splits:
            children = searcher.children(node, threshold)
            guess = searcher.outlook(node).guess
            if not children:  # The answer needs no search.
                bound = searcher.bound(node, threshold)
            elif effort.expects_failure:
                step = Step.of(game, node, threshold)
                children = _without_easy_failures(searcher, children, step, effort)
        receipt = process.receipt(delivery.costs, searcher, time.monotonic() - began)
        return Attempt(bound, searcher.nodes - first_node, children, receipt, guess), []
