"""Answers with no table for a game of three or more players, by solving from the position.

Who wins among so many is no yes-or-no question, so the search does not take such a game.
"""

import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.probing import probe
from gridsolve.authoring.ruleset import GeneralRuleset, Played
from gridsolve.authoring.shortcut_checks import check_shortcuts
from gridsolve.core.source import Source
from gridsolve.core.values import Known

if TYPE_CHECKING:
    from gridsolve.search.general.exhaustive import Exhaustive


class ExhaustiveSource(Source[Played]):
    method = "search"
    searches = True

    def __init__(self, rules: GeneralRuleset, memory_bytes: int) -> None:
        self._rules = rules
        self._memory_bytes = memory_bytes
        self._exhaustive: Exhaustive | None = None
        self._busy = threading.Lock()

    @property
    def ran_out_of_memory(self) -> bool:
        return bool(self._exhaustive and self._exhaustive.ran_out_of_memory)

    def prepare(self) -> None:
        from gridsolve.search.general.exhaustive import Exhaustive

        if self._exhaustive:
            return
        checked, valuation = self._rules.checked, self._rules.valuation
        with self._busy:
            if self._exhaustive:
                return
            end = probe(checked, checked.starts).states[-1]
            check_shortcuts(checked, valuation.options)
            expander_of(checked).program()
            exhaustive = Exhaustive(checked, valuation, self._memory_bytes)
            exhaustive.compile(checked.canonical_rows([end]))
            self._exhaustive = exhaustive

    def assess(
        self, positions: Sequence[Played], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        self.prepare()
        assert self._exhaustive
        rows = self._rules.checked.canonical_rows([position.state for position in positions])
        patience = min(max(0, deadline - time.monotonic()), threading.TIMEOUT_MAX)
        if not self._busy.acquire(timeout=patience):
            return [None] * len(positions)
        try:
            return [*self._exhaustive.values(rows, deadline)]
        finally:
            self._busy.release()
