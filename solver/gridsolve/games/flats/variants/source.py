"""Answers by search, for the variants and the misère games that have no search of their own."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from gridsolve.core.source import Source
from gridsolve.core.values import Known
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.rules import FlatsRules

if TYPE_CHECKING:
    from gridsolve.games.flats.variants.searcher import Searcher


class VariantSource(Source[Board]):
    method = "search"
    searches = True

    def __init__(self, rules: FlatsRules, memory_bytes: int) -> None:
        self._rules = rules
        self._memory_bytes = memory_bytes

    @functools.cached_property
    def _searcher(self) -> "Searcher":
        from gridsolve.games.flats.variants.searcher import Searcher

        return Searcher(self._rules, self._memory_bytes)

    def prepare(self) -> None:
        self._searcher.compile()

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        """Find who wins each position first, and only then by how much, or how soon."""
        found: list[Known] = [None] * len(positions)
        steps = [self._searcher.refine(board, deadline) for board in positions]
        with suppress(TimeoutError):
            for index, step in enumerate(steps):
                found[index] = next(step)
            for index, step in enumerate(steps):
                for closer in step:
                    found[index] = closer
        return found
