"""Finds values by trying every move of the plain rules. Every faster way is held against it."""

from collections.abc import Hashable
from typing import Any

from gridsolve.core.ruleset import Ruleset
from gridsolve.core.values import Value


class _TooDeep(Exception):
    pass


class BruteForce:
    """Searches with no pruning, within a budget of moves for each question."""

    def __init__(self, rules: Ruleset[Any], budget: int) -> None:
        self._rules = rules
        self._budget = budget
        self._left = 0
        self._known: dict[Hashable, Value] = {}
        self.moves_made = 0

    def value(self, position: Any) -> Value | None:
        """Return a position's value, or None if the budget does not suffice."""
        self._left = self._budget
        try:
            return self._search(position)
        except (_TooDeep, RecursionError):
            return None

    def _search(self, position: Any) -> Value:
        identity = self._rules.identity(position)
        if identity not in self._known:
            moves = self._rules.moves(position)
            self._left -= len(moves)
            self.moves_made += len(moves)
            if self._left < 0:
                raise _TooDeep
            self._known[identity] = self._rules.value_from(
                position, [self._search(child) for _, child in moves]
            )
        return self._known[identity]
