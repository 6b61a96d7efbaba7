"""A source of answers for Wythoff's Nim that needs no table, since it uses Wythoff's theorem."""

from collections.abc import Sequence

from gridsolve.core.kinds import LOSS, WIN
from gridsolve.core.source import Source
from gridsolve.core.values import Known, Value
from gridsolve.games.wythoff import golden
from gridsolve.games.wythoff.golden import Piles
from gridsolve.games.wythoff.rules import UNPLACED, WythoffRules


class Formula(Source[Piles]):
    method = "formula"

    def __init__(self, rules: WythoffRules) -> None:
        self._rules = rules

    def assess(
        self, positions: Sequence[Piles], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        return [self._value(piles) for piles in positions]

    def _value(self, piles: Piles) -> Value:
        """Return who wins, and in how many plies."""
        if piles == UNPLACED:
            placed = [self._value(child) for child in self._rules.children(piles)]
            return self._rules.kind.back_up(0, placed)
        # Safe pair k, whose piles differ by k, lasts 2k plies.
        gaps = [abs(a - b) for a, b in golden.winning_moves(piles)]
        if gaps:
            return WIN, 2 * min(gaps) + 1
        return LOSS, 2 * abs(piles[0] - piles[1])
