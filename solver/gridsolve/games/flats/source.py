"""Search as a source of answers to queries about Straight and Articulated.

A query has a deadline. The search finds the exact margin if there is time, and otherwise gives the
bounds that it has proved so far.
"""

import functools
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from gridsolve.core.amounts import MB
from gridsolve.core.source import Source
from gridsolve.core.values import Bounds, Known, Value
from gridsolve.games.flats.board import FLATS, Board
from gridsolve.games.flats.definitions import ARTICULATED
from gridsolve.games.flats.rules import FlatsRules, margin_value
from gridsolve.games.flats.search.grid_game import known_from_margins, node_of
from gridsolve.games.flats.search.node import Node
from gridsolve.runtime.host import usable_cores

if TYPE_CHECKING:
    from gridsolve.games.flats.search.searcher import Searcher

_MOST_THREADS = 16
_NODES_BETWEEN_CLOCKS = 5000
_FOR_THE_WINNER = 0.7
"""The fraction of the time that may go to finding who wins, before the margin is narrowed."""
_LEAST_TABLE_BYTES = 4 * MB


def table_bytes_for(dots: int) -> int:
    """Return the size of table for one query. A larger one would only miss the processor's cache.

    What a search needs grows about twofold with four more dots.
    """
    doublings = max(0, dots - 24) // 4
    return _LEAST_TABLE_BYTES << doublings


class Searchers:
    """Searchers of one grid for any number of threads, which share a transposition table."""

    def __init__(self, rules: FlatsRules, table_bytes: int, holes: int = 0) -> None:
        from gridsolve.games.flats.search.searcher import Searcher

        self._first = Searcher(rules.size, rules.variant is ARTICULATED, table_bytes, holes)
        self._first.compile()
        self._of_thread = threading.local()

    @property
    def own(self) -> "Searcher":
        """The searcher of the calling thread."""
        if not hasattr(self._of_thread, "searcher"):
            self._of_thread.searcher = self._first.for_another_thread()
        searcher: Searcher = self._of_thread.searcher
        return searcher


class SearchSource(Source[Board]):
    """Answers by searching, with tables that are kept from one query to the next."""

    method = "search"
    searches = True

    def __init__(self, rules: FlatsRules, memory_bytes: int) -> None:
        self._rules = rules
        self._making = threading.Lock()
        # Each set of holes is a grid of its own. Two are kept, and share the memory: as a rule the
        # plain grid and the last diagram.
        table_bytes = min(table_bytes_for(rules.size.cells), memory_bytes // 2)
        self._cached = functools.lru_cache(2)(functools.partial(Searchers, rules, table_bytes))

    def prepare(self) -> None:
        self._searchers(0)

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        """Search the positions side by side, and mirror images only once."""
        searchers = {board.setup.holes: self._searchers(board.setup.holes) for board in positions}
        keys = []
        distinct: dict[tuple[int, Node], tuple[Board, Known]] = {}
        for board, before in zip(positions, known, strict=True):
            holes = board.setup.holes
            key = (holes, searchers[holes].own.canonical(node_of(board)))
            keys.append(key)
            distinct[key] = (board, before)

        def margins_of(key: tuple[int, Node]) -> tuple[int, int] | None:
            holes, node = key
            board, before = distinct[key]
            searcher = searchers[holes].own
            is_first = key == keys[0]
            if not is_first and time.monotonic() > deadline:
                return None
            lower: int | None = None
            upper: int | None = None
            if isinstance(before, Bounds):
                lower, upper = sorted(value[0] for value in before)
            elif is_first:  # Its winner is worth the most if the time runs out.
                lower, upper = _bounds_by_winner(searcher, node, board.winning_margin, deadline)
            return searcher.margin_bounds(node, deadline, lower, upper)

        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as threads:
            margins = dict(zip(distinct, threads.map(margins_of, distinct), strict=True))
        answers = []
        for board, key in zip(positions, keys, strict=True):
            bounds = margins[key]
            answers.append(None if bounds is None else known_from_margins(board, *bounds))
        return answers

    def best_move(
        self, position: Board, value: Value, deadline: float
    ) -> tuple[str, Board, Value] | None:
        """Return the first move in board order that keeps the value, as a table would."""
        searcher = self._searchers(position.setup.holes).own
        margin = value[0]
        mover_is_flats = position.mover == FLATS
        # Flats keeps the margin by reaching it, and Steeps by denying one more.
        threshold = margin if mover_is_flats else margin + 1
        for name, child in self._rules.moves(position):
            reached = _at_least(searcher, node_of(child), threshold, deadline)
            if reached is None:
                return None
            if reached == mover_is_flats:
                return name, child, margin_value(child, margin)
        return None

    def _searchers(self, holes: int) -> Searchers:
        with self._making:
            return self._cached(holes)


def _at_least(searcher: "Searcher", node: Node, margin: int, deadline: float) -> bool | None:
    """Return whether the node reaches the margin, or None if the deadline comes first."""
    while time.monotonic() < deadline:
        if (reached := searcher.at_least(node, margin, _NODES_BETWEEN_CLOCKS)) is not None:
            return reached
    return None


def _bounds_by_winner(
    searcher: "Searcher", node: Node, winning_margin: int, deadline: float
) -> tuple[int | None, int | None]:
    """Spend most of the time on who wins. Return the lower or upper bound that this gives."""
    now = time.monotonic()
    flats_wins = _at_least(searcher, node, winning_margin, now + _FOR_THE_WINNER * (deadline - now))
    if flats_wins is None:
        return None, None
    if flats_wins:
        return winning_margin, None
    return None, winning_margin - 1
