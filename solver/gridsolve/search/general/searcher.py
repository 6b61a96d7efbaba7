"""The searcher of a game that is written against `Rules`.

It searches by nimbers where a question has a Nim heap, or asks only who wins a game that has parts.
All else it searches move by move.
"""

import copy
import math
from typing import TYPE_CHECKING, NamedTuple, Self

from gridsolve.authoring.compiler.search_entries import open_position, open_sum
from gridsolve.authoring.compiler.translation import Entry
from gridsolve.authoring.loading import load_rules
from gridsolve.authoring.shortcuts import Shortcuts
from gridsolve.authoring.states import to_ints
from gridsolve.compiled.wide import to_words
from gridsolve.core.search_values import SOME_LOSS, SOME_WIN
from gridsolve.search.general.calling import Caller
from gridsolve.search.general.moves import BY_MOVES
from gridsolve.search.general.node import RulesNode
from gridsolve.search.general.sums import BY_SUMS, PART, SUM
from gridsolve.search.hooks import Hooks
from gridsolve.search.null_window import NullWindowSearch, Problem
from gridsolve.search.searcher import Searcher, Step
from gridsolve.search.stack import SAME_SIDE
from gridsolve.search.tables import Tables

if TYPE_CHECKING:
    from gridsolve.search.general.game import RulesGame

_FIRST_STACK_ROWS = 1 << 12
_ENTRIES: dict[Hooks, Entry] = {BY_MOVES: open_position, BY_SUMS: open_sum}


class _Way(NamedTuple):
    """One thread's search with one set of hooks."""

    caller: Caller
    search: NullWindowSearch


class RulesSearcher(Searcher):
    def __init__(self, game: "RulesGame", table_bytes: int) -> None:
        self._game = game
        self._rules = load_rules(game.id)
        self._has_parts = Shortcuts(self._rules, game.id.options).has_parts
        needs_sums = self._has_parts or game.id.options.grundy
        all_hooks = [BY_MOVES, BY_SUMS] if needs_sums else [BY_MOVES]
        self._tables = {hooks: Tables(hooks, table_bytes // len(all_hooks)) for hooks in all_hooks}
        self._ways: dict[Hooks, _Way] = {}

    def for_another_thread(self) -> Self:
        other = copy.copy(self)
        other._ways = {}
        return other

    def compile(self) -> None:
        for hooks in self._tables:
            self._way(hooks).search.compile()

    @property
    def tables(self) -> list[Tables]:
        return list(self._tables.values())

    @property
    def nodes(self) -> int:
        return sum(way.search.nodes for way in self._ways.values())

    def bound(
        self,
        node: RulesNode,
        threshold: int,
        node_limit: float = math.inf,
        deadline: float = math.inf,
    ) -> int | None:
        words = to_words(node.state, 2)
        if self._is_by_sums(node, threshold):
            key = (SUM, node.heap, *words)
            return self._way(BY_SUMS).search.bound(key, SOME_WIN, node_limit, deadline)
        search = self._way(BY_MOVES).search
        bound = search.bound((0, *words), _movers_need(node, threshold), node_limit, deadline)
        if bound is not None and node.mover:
            return -bound
        return bound

    def children(self, node: RulesNode, threshold: int) -> list[RulesNode]:
        if self._is_by_sums(node, threshold):
            ranked = self._children_beside_heap(node)
        else:
            ranked = self._children_by_moves(node, threshold)
        step = Step.of(self._game, node, threshold)
        return self._deciding_first(list(dict.fromkeys(ranked)), step)

    def _children_by_moves(self, node: RulesNode, threshold: int) -> list[RulesNode]:
        opened = self._way(BY_MOVES).caller.open(node.state, _movers_need(node, threshold))
        children = []
        for state, sign, _ in sorted(opened.rows, key=lambda row: -row[1] * row[2]):
            if self._game.counts_plies:  # A result is for whoever moves, so no mover is named.
                children.append(RulesNode(state))
            else:
                children.append(
                    RulesNode(state, node.mover if sign == SAME_SIDE else 1 - node.mover)
                )
        return children

    def _children_beside_heap(self, node: RulesNode) -> list[RulesNode]:
        """Return the moves in the state, the simplest first, and then those in the heap."""
        opened = self._way(BY_SUMS).caller.open(node.state, node.heap, PART)
        if opened.is_answered:
            return []
        rows, sizes = iter(opened.rows), {}
        for child, parts, _ in rows:
            sizes[child] = sum(next(rows)[2] for _ in range(parts))
        states = to_ints(self._rules.canonical_rows(sorted(sizes, key=sizes.__getitem__)))
        children = [node._replace(state=state) for state in states]
        return children + [node._replace(heap=smaller) for smaller in range(node.heap)]

    def _is_by_sums(self, node: RulesNode, threshold: int) -> bool:
        return node.heap > 0 or (self._has_parts and SOME_LOSS < threshold <= SOME_WIN)

    def _way(self, hooks: Hooks) -> _Way:
        if hooks not in self._ways:
            caller = Caller(self._rules, self._game.id.options, _ENTRIES[hooks])
            problem = Problem(
                hooks,
                caller.setup,
                _FIRST_STACK_ROWS,
                counts_plies=self._game.counts_plies,
                help_in_python=caller.help_in_python,
            )
            self._ways[hooks] = _Way(caller, NullWindowSearch(problem, self._tables[hooks]))
        return self._ways[hooks]


def _movers_need(node: RulesNode, threshold: int) -> int:
    """Return the lead with which the first player reaches a score, or the second denies it."""
    return 1 - threshold if node.mover else threshold
