"""Searchers for any number of threads, which share their tables."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue

from gridsolve.search.searcher import SearchableGame, Searcher


class SearcherPool:
    """Lends searchers of one game."""

    def __init__(self, game: SearchableGame, table_bytes: int) -> None:
        self._first = game.searcher(table_bytes)
        self._idle = SimpleQueue[Searcher]()

    @contextmanager
    def borrowed(self) -> Iterator[Searcher]:
        try:
            searcher = self._idle.get_nowait()
        except Empty:
            searcher = self._first.for_another_thread()
        try:
            yield searcher
        finally:
            self._idle.put(searcher)


class SearcherPools:
    """Makes and compiles each game's pool when it is first needed, and keeps the latest few."""

    def __init__(self, table_bytes: int, most_kept: int) -> None:
        self._making = threading.Lock()
        make = functools.partial(_compiled_pool, table_bytes=table_bytes // most_kept)
        self._cached: Callable[..., SearcherPool] = functools.lru_cache(most_kept)(make)

    def of(self, game: SearchableGame) -> SearcherPool:
        with self._making:
            return self._cached(game)


def _compiled_pool(game: SearchableGame, table_bytes: int) -> SearcherPool:
    pool = SearcherPool(game, table_bytes)
    with pool.borrowed() as searcher:
        searcher.compile()
    return pool
