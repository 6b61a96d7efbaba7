"""Answers with no table, by solving all that follows from the position.

That serves where the search cannot. Who wins among three or more players is no yes-or-no question.
And where positions repeat, nothing else shows a draw.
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

    def __init__(self, rules: GeneralRuleset, memory_bytes: int, share_of_time: float = 1) -> None:
        self._share_of_time = share_of_time
        self._rules = rules
        self._memory_bytes = memory_bytes
        self._exhaustive: Exhaustive | None = None
        self._busy = threading.Lock()

    @property
    def ran_out_of_memory(self) -> bool:
        return bool(self._exhaustive and self._exhaustive.ran_out_of_memory)

    @property
    def states_solved(self) -> int:
        return self._exhaustive.states_solved if self._exhaustive else 0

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
        now = time.monotonic()
        deadline = now + self._share_of_time * (deadline - now)
        patience = min(max(0, deadline - now), threading.TIMEOUT_MAX)
        if not self._busy.acquire(timeout=patience):
            return [None] * len(positions)
        try:
            return [*self._exhaustive.values(rows, deadline)]
        finally:
            self._busy.release()
