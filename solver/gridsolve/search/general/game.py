"""A game of `Rules` for two players, as a small value that can be sent to a worker.

Numba is loaded only when a searcher is asked for.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from gridsolve.authoring.checked import SCORE
from gridsolve.authoring.loading import load_rules
from gridsolve.authoring.ruleset import GeneralRuleset
from gridsolve.authoring.shortcuts import Shortcuts
from gridsolve.authoring.states import MOST_BITS, to_ints
from gridsolve.core.ids import GameId
from gridsolve.core.kinds import WinLoss
from gridsolve.search.appraisals import (
    Appraisal,
    CyclicAppraisal,
    GrundyAppraisal,
    ResultAppraisal,
    ScoreAppraisal,
)
from gridsolve.search.general.node import RulesNode

if TYPE_CHECKING:
    from gridsolve.search.general.searcher import RulesSearcher

_HEAP_BYTES = 4


class RulesGame(NamedTuple):
    """The `SearchableGame` of one size, in normal or in misère play."""

    id: GameId
    counts_plies: bool

    @property
    def is_compiled(self) -> bool:
        from gridsolve.authoring.compiler.search_entries import open_position
        from gridsolve.authoring.compiler.search_program import search_program

        return search_program(load_rules(self.id), self.id.options, open_position) is not None

    @property
    def board_name(self) -> str:
        return " ".join([self.id.size, *self.id.options.names])

    def searcher(self, table_bytes: int) -> "RulesSearcher":
        from gridsolve.search.general.searcher import RulesSearcher

        return RulesSearcher(self, table_bytes)

    def node_from(self, numbers: Sequence[int]) -> RulesNode:
        return RulesNode(*numbers)

    def key(self, node: RulesNode) -> bytes:
        return node.state.to_bytes(MOST_BITS // 8, "big") + node.heap.to_bytes(_HEAP_BYTES, "big")


class Appraiser:
    """Makes the appraisals of one game's states."""

    def __init__(self, rules: GeneralRuleset) -> None:
        self._rules = rules
        checked, options = rules.checked, rules.valuation.options
        id = checked.id._replace(options=replace(options, params=checked.id.options.params))
        self._game = RulesGame(id, checked.ending != SCORE)
        # A search by nimbers finds a winner with no thought of lengths.
        self._tries_short_endings = not Shortcuts(checked, options).has_parts

    def of(self, state: int) -> Appraisal:
        checked, kind = self._rules.checked, self._rules.kind
        (canonical,) = to_ints(checked.canonical_rows([state]))
        if not isinstance(kind, WinLoss):
            return ScoreAppraisal(self._game, RulesNode(canonical, checked.mover(canonical)))
        node = RulesNode(canonical)
        if checked.has_cycles:
            return CyclicAppraisal(self._game, node)
        if self._rules.valuation.options.grundy:
            return GrundyAppraisal(self._game, node, self._tries_short_endings)
        return ResultAppraisal(self._game, node, kind.draws, self._tries_short_endings)
