"""Finds values by trying every move of the plain rules. Every faster way is held against it."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from gridsolve.core.kinds import DRAW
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
        if self._rules.has_cycles:
            return self._by_rounds(position)
        try:
            return self._search(position)
        except (_TooDeep, RecursionError):
            return None

    def _search(self, position: Any) -> Value:
        identity = self._rules.identity(position)
        if identity not in self.known:
            children = self._children(position)
            if self._left < 0:
                raise _TooDeep
            self.known[identity] = self._rules.value_from(position, [*map(self._search, children)])
            self._on_solved(position)
        return self.known[identity]

    def _by_rounds(self, position: Any) -> Value | None:
        """Look as many plies ahead as the budget allows, where a recursion might never end."""
        identity = self._rules.identity(position)
        if identity in self.known:
            return self.known[identity]
        met, unexpanded = {identity: position}, [identity]
        children: dict[Hashable, list[Hashable]] = {}
        for horizon in itertools.count(1):
            if (reached := self._expand(unexpanded, met)) is None:
                return None
            children |= reached
            unexpanded = [one for one in met if one not in children]
            values = self._settled(met, children)
            # A longer way to win may hide a shorter one past the horizon, and a draw may hide any.
            if not unexpanded or (identity in values and values[identity][1] <= horizon):
                break
        for one in [identity] if unexpanded else met.keys() - self.known.keys():
            self.known[one] = values.get(one, (DRAW, 0))
            self._on_solved(met[one])
        return self.known[identity]

    def _expand(
        self, identities: list[Hashable], met: dict[Hashable, Any]
    ) -> dict[Hashable, list[Hashable]] | None:
        """Return the children of some positions, or None if the budget runs out first."""
        reached = {}
        for identity in identities:
            children = {self._rules.identity(one): one for one in self._children(met[identity])}
            if self._left < 0:
                return None
            met |= {its: child for its, child in children.items() if its not in met}
            reached[identity] = [*children]
        return reached

    def _settled(
        self, met: dict[Hashable, Any], children: dict[Hashable, list[Hashable]]
    ) -> dict[Hashable, Value]:
        """Return the wins and the losses. Each round takes all that is not settled for a draw."""
        parents = defaultdict[Hashable, list[Hashable]](list)
        for one, some in children.items():
            for child in some:
                parents[child].append(one)
        values: dict[Hashable, Value] = {}
        candidates = {one for one, some in children.items() if not some}
        while candidates:
            backed_up = {
                one: self._rules.value_from(
                    met[one], [values.get(child, (DRAW, 0)) for child in children[one]]
                )
                for one in candidates
            }
            decided = {one: value for one, value in backed_up.items() if value[0] != DRAW}
            values |= decided
            candidates = {parent for one in decided for parent in parents[one]} - values.keys()
        return values

    def _children(self, position: Any) -> list[Any]:
        children = [child for _, child in self._rules.moves(position)]
        self._left -= len(children)
        self.moves_made += len(children)
        return children
