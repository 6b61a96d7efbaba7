"""Answers with no table: by alpha-beta if a game allows it, or by solving from the position."""

import itertools
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from gridsolve.authoring.checked import MOST_SCORE
from gridsolve.authoring.compiler.errors import NotCompilable
from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.probing import probe
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.symmetry import check_canonical
from gridsolve.authoring.valuation import BY_RESULT, BY_SCORE
from gridsolve.core.amounts import MB
from gridsolve.core.arrays import Words
from gridsolve.core.kinds import DRAW, LOSS, WIN
from gridsolve.core.source import Source
from gridsolve.core.values import Bounds, Known, Value

if TYPE_CHECKING:
    from gridsolve.search.general.alphabeta import AlphaBeta
    from gridsolve.search.general.exhaustive import Exhaustive

_SURE = 1 << 30
_MOST_TABLE_BYTES = 256 * MB
# Once the winners are known, the plies get this share of the time that is left. They can cost a
# hundred times more.
_PLIES_SHARE = 0.25
_LONGEST_SHORT_LENGTH, _NODES_FOR_SHORT_LENGTHS = 12, 20_000


class GeneralSearch(Source[Played]):
    method = "search"
    searches = True

    def __init__(self, rules: GeneralRuleset, memory_bytes: int) -> None:
        self._rules = rules
        self._memory_bytes = memory_bytes
        self._scores = rules.valuation.backing.rule == BY_SCORE
        self._alphabeta: AlphaBeta | None = None
        self._exhaustive: Exhaustive | None = None
        self._busy = threading.Lock()

    def prepare(self) -> None:
        if self._exhaustive:
            return
        from gridsolve.authoring.compiler.program import compile_game
        from gridsolve.search.general.alphabeta import AlphaBeta
        from gridsolve.search.general.exhaustive import Exhaustive

        checked, valuation = self._rules.checked, self._rules.valuation
        with self._busy:
            if self._exhaustive:
                return
            end = probe(checked, checked.starts).states[-1]
            check_canonical(checked, valuation.options)
            if valuation.backing.rule in (BY_RESULT, BY_SCORE):
                with suppress(NotCompilable):
                    program = compile_game(checked, for_search=True)
                    table_bytes = min(self._memory_bytes, _MOST_TABLE_BYTES)
                    self._alphabeta = AlphaBeta(
                        program, checked.words, valuation.backing, table_bytes
                    )
            exhaustive = Exhaustive(checked, valuation, self._memory_bytes)
            if not self._alphabeta:
                expander_of(checked).program()
                exhaustive.compile(checked.canonical_rows([end]))
            self._exhaustive = exhaustive

    def assess(
        self, positions: Sequence[Played], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        self.prepare()
        rows = self._rules.checked.canonical_rows([position.state for position in positions])
        if not self._busy.acquire(
            timeout=min(max(0, deadline - time.monotonic()), threading.TIMEOUT_MAX)
        ):
            return [None] * len(positions)
        try:
            if self._alphabeta:
                from gridsolve.search.general.alphabeta import TooLarge

                with suppress(TooLarge):
                    return self._searched(self._alphabeta, positions, rows, deadline)
            return self._solved(rows, deadline)
        finally:
            self._busy.release()

    @property
    def ran_out_of_memory(self) -> bool:
        return bool(self._exhaustive and self._exhaustive.ran_out_of_memory)

    def _solved(self, rows: Words, deadline: float) -> list[Known]:
        from gridsolve.compiled.state_map import MISSING

        assert self._exhaustive
        words = self._exhaustive.words(rows, deadline)
        values = np.stack(self._rules.valuation.values_of_words(words), axis=1).tolist()
        return [
            None if word == MISSING else tuple(value)
            for word, value in zip(words.tolist(), values, strict=True)
        ]

    def _searched(
        self, search: "AlphaBeta", positions: Sequence[Played], rows: Words, deadline: float
    ) -> list[Known]:
        """Find first who wins each position, and then by how much or how soon.

        A window is the lower and the upper bound on a worth.
        """
        widest = MOST_SCORE if self._scores else _SURE
        windows = [[-widest, widest] for _ in positions]
        questions = list(zip(rows, windows, strict=True))

        def narrow(row: Words, window: list[int], threshold: int) -> bool:
            """Ask whether a state is worth the threshold. Return False if the time ran out."""
            bound = search.bound(row, threshold, deadline)
            if bound is not None and bound >= threshold:
                window[0] = bound
            elif bound is not None:
                window[1] = bound
            return bound is not None

        for row, window in questions:
            while window[0] <= 0 <= window[1] and window[0] < window[1]:
                if not narrow(row, window, self._next_threshold(*window)):
                    break
        if not self._scores:
            deadline -= (1 - _PLIES_SHARE) * max(0, min(deadline - time.monotonic(), 1e9))
            # Short lengths are cheap to settle, and decide which move loses at once.
            most_nodes = search.nodes + _NODES_FOR_SHORT_LENGTHS
            for plies, (row, window) in itertools.product(
                range(1, _LONGEST_SHORT_LENGTH + 1), questions
            ):
                threshold = _SURE - plies if window[0] > 0 else plies + 1 - _SURE
                if window[0] < threshold <= window[1] and search.nodes < most_nodes:
                    narrow(row, window, threshold)
        for row, window in questions:
            while window[0] < window[1] and narrow(row, window, self._next_threshold(*window)):
                pass
        return [
            self._known(position, *window)
            for position, window in zip(positions, windows, strict=True)
        ]

    def _next_threshold(self, least: int, most: int) -> int:
        """Choose what to ask next. The last bound is often exact, so ask for one better."""
        if least <= 0 <= most:
            return 1 if most > 0 else 0
        return least + 1 if least > 0 else most

    def _known(self, position: Played, least: int, most: int) -> Known:
        """Turn bounds on a worth into a value, into bounds on a value, or into nothing."""
        low, high = (self._value(position, worth) for worth in (least, most))
        if least == most:
            return low
        if self._scores:
            # A score is for the first player, so the mover's bounds may be the other way round.
            return Bounds(*sorted([low, high])) if max(-least, most) < MOST_SCORE else None
        names_the_winner = least > 0 or most < 0
        return Bounds(low, high) if names_the_winner else None

    def _value(self, position: Played, worth: int) -> Value:
        if self._scores:
            return (-worth if self._rules.mover(position) else worth,)
        if worth == 0:
            return DRAW, 0
        return WIN if worth > 0 else LOSS, _SURE - abs(worth)
