"""Search as a source of answers for Straight and Articulated."""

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
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.subject import node_of
from gridsolve.runtime.host import usable_cores

if TYPE_CHECKING:
    from gridsolve.games.flats.search.searcher import Searcher

_MOST_THREADS = 16
_NODES_BETWEEN_CLOCKS = 5000
_FOR_THE_WINNER = 0.7
_LEAST_TABLE_BYTES = 4 * MB


def table_bytes_for(dots: int) -> int:
    """For one query. It grows about twofold with four more dots, and a larger table only misses the cache."""
    return _LEAST_TABLE_BYTES << max(0, dots - 24) // 4


class Searchers:
    """Searchers of one grid for any number of threads, which share a transposition table."""

    def __init__(self, rules: FlatsRules, table_bytes: int, holes: int = 0) -> None:
        from gridsolve.games.flats.search.searcher import Searcher

        self._first = Searcher(rules.size, rules.variant is ARTICULATED, table_bytes, holes)
        self._first.compile()
        self._of_thread = threading.local()

    @property
    def own(self) -> "Searcher":
        """That of the calling thread."""
        if not hasattr(self._of_thread, "searcher"):
            self._of_thread.searcher = self._first.for_another_thread()
        searcher: Searcher = self._of_thread.searcher
        return searcher


class SearchSource(Source[Board]):
    method = "search"
    searches = True

    def __init__(self, rules: FlatsRules, memory_bytes: int) -> None:
        self._rules, self._making = rules, threading.Lock()
        # Each set of holes is a grid of its own. The plain grid and the last diagram share the memory.
        table_bytes = min(table_bytes_for(rules.size.cells), memory_bytes // 2)
        self._cached = functools.lru_cache(2)(functools.partial(Searchers, rules, table_bytes))

    def prepare(self) -> None:
        self._searchers(0)

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        """The first position's winner comes first, since that is worth most if the time ends."""
        searchers = {board.setup.holes: self._searchers(board.setup.holes) for board in positions}
        keys = [
            (board.setup.holes, searchers[board.setup.holes].own.canonical(node_of(board)))
            for board in positions
        ]
        distinct = dict(zip(keys, zip(positions, known, strict=True), strict=True))

        def margins_of(key: tuple[int, Node]) -> tuple[int, int] | None:
            (holes, node), (board, before) = key, distinct[key]
            searcher, now = searchers[holes].own, time.monotonic()
            low, high = (
                sorted(value[0] for value in before) if isinstance(before, Bounds) else (None, None)
            )
            if key != keys[0] and now > deadline:
                return None
            if key == keys[0] and low is None:
                flats_wins = _at_least(
                    searcher, node, board.winning_margin, now + _FOR_THE_WINNER * (deadline - now)
                )
                if flats_wins is not None:
                    low, high = (
                        (board.winning_margin, None)
                        if flats_wins
                        else (None, board.winning_margin - 1)
                    )
            return searcher.margin_bounds(node, deadline, low, high)

        with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as threads:
            margins = dict(zip(distinct, threads.map(margins_of, distinct), strict=True))
        return [_known(board, margins[key]) for board, key in zip(positions, keys, strict=True)]

    def best_move(
        self, position: Board, value: Value, deadline: float
    ) -> tuple[str, Board, Value] | None:
        """The first in board order, as a table would give."""
        searcher, margin, for_flats = (
            self._searchers(position.setup.holes).own,
            value[0],
            position.mover == FLATS,
        )
        for name, child in self._rules.moves(position):
            reached = _at_least(
                searcher, node_of(child), margin if for_flats else margin + 1, deadline
            )
            if reached is None:
                return None
            if reached == for_flats:
                return name, child, margin_value(child, margin)
        return None

    def _searchers(self, holes: int) -> Searchers:
        with self._making:
            return self._cached(holes)


def _at_least(searcher: "Searcher", node: Node, margin: int, deadline: float) -> bool | None:
    while time.monotonic() < deadline:
        if (reached := searcher.at_least(node, margin, _NODES_BETWEEN_CLOCKS)) is not None:
            return reached
    return None


def _known(board: Board, margins: tuple[int, int] | None) -> Known:
    if margins is None:
        return None
    low, high = (margin_value(board, margin) for margin in margins)
    return low if low == high else Bounds(low, high)
