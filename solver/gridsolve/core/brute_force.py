"""Finds values by trying every move of the plain rules. Every faster way is held against it."""

from collections.abc import Callable, Hashable
from typing import Any

from gridsolve.core.ruleset import Ruleset
from gridsolve.core.values import Value


class _TooDeep(Exception):
    pass


class BruteForce:
    """Searches with no pruning, within a budget of moves for each question."""

    def __init__(
        self,
        rules: Ruleset[Any],
        budget: int,
        on_solved: Callable[[Any], None] = lambda position: None,
    ) -> None:
        self._rules = rules
        self._budget = budget
        self._left = 0
        self._on_solved = on_solved
        self.known: dict[Hashable, Value] = {}
        """The values so far, by the `identity` of their positions."""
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
        if identity not in self.known:
            moves = self._rules.moves(position)
            self._left -= len(moves)
            self.moves_made += len(moves)
            if self._left < 0:
                raise _TooDeep
            self.known[identity] = self._rules.value_from(
                position, [self._search(child) for _, child in moves]
            )
            self._on_solved(position)
        return self.known[identity]
