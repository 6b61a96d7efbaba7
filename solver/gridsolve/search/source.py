"""Search as a source of answers to queries.

A query has a deadline. It searches a position and its moves side by side, on all cores, and finds
their exact values if there is time. Otherwise it gives the bounds that it has proved so far.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic

from gridsolve.core.kinds import DRAW
from gridsolve.core.ruleset import Position, Ruleset
from gridsolve.core.source import Source
from gridsolve.core.values import Bounds, Known, Value, is_exact
from gridsolve.runtime.host import usable_cores
from gridsolve.search.appraisals import Appraisal, Appraise, Ask
from gridsolve.search.pool import SearcherPools
from gridsolve.search.searcher import LineTooLong, Node, Searcher, Step

_SECONDS_BETWEEN_LOOKS = 0.2
"""A thread looks this often whether its query has been called off."""

# Where an answer needs the exact value, these fractions of the time end the stages of a search.
_FOR_THE_WINNER = 0.7
_FOR_A_FIRST_TRY = 0.1
_FOR_LOOSE_BOUNDS = 0.2

_FOR_LENGTHS = 0.25
"""Once the winners are known, the plies get this fraction of the time that is left. They can cost a
hundred times more."""
_NODES_FOR_SHORT_LENGTHS = 1_000
_NODES_FOR_PLAIN_WINNERS = 200
"""A survey first gives each question so many nodes, which show the moves that plainly lose."""


class _Query:
    """The searches of one call. They share a deadline, and all end if one fails."""

    def __init__(self, pools: SearcherPools, deadline: float) -> None:
        self._pools = pools
        self.deadline = deadline
        self._is_called_off = threading.Event()

    def for_each(
        self, appraisals: Sequence[Appraisal], work: Callable[[Appraisal, Searcher], object]
    ) -> None:
        """Work on each appraisal that there is time for, and in any case on the first."""

        def run(appraisal: Appraisal) -> None:
            if appraisal is not appraisals[0] and self._is_over(self.deadline):
                return
            try:
                with self._pools.of(appraisal.game).borrowed() as searcher:
                    work(appraisal, searcher)
            except BaseException:
                self._is_called_off.set()
                raise

        if len(appraisals) == 1:
            run(appraisals[0])
            return
        with ThreadPoolExecutor(usable_cores()) as threads:
            try:
                list(threads.map(run, appraisals))
            except BaseException:  # Such as Ctrl-C.
                self._is_called_off.set()
                raise

    def asking(self, searcher: Searcher, fraction: float = 1, most_nodes: float = math.inf) -> Ask:
        """Return a way to ask questions for this fraction of the time that is now left."""
        deadline = self.after(fraction)

        def ask(node: Node, threshold: int, node_limit: float) -> int | None:
            last_node = searcher.nodes + min(node_limit, most_nodes)
            while not self._is_over(deadline) and searcher.nodes < last_node:
                pause = min(deadline, time.monotonic() + _SECONDS_BETWEEN_LOOKS)
                bound = searcher.bound(node, threshold, last_node - searcher.nodes, pause)
                if bound is not None:
                    return bound
            return None

        return ask

    def after(self, fraction: float) -> float:
        """Return when this fraction of the time that is left will have passed."""
        now = time.monotonic()
        return now + fraction * (self.deadline - now)

    def _is_over(self, deadline: float) -> bool:
        return self._is_called_off.is_set() or time.monotonic() > deadline


class SearchSource(Source[Position], Generic[Position]):
    """Answers by searching, with tables that are kept from one query to the next."""

    method = "search"
    searches = True

    def __init__(
        self,
        rules: Ruleset[Position],
        appraise: Appraise[Position],
        memory_bytes: int,
        boards_kept: int = 1,
    ) -> None:
        """Where a diagram may change the board itself, `boards_kept` boards share the memory."""
        self._rules = rules
        self._appraise = appraise
        self._pools = SearcherPools(memory_bytes, boards_kept)
        self._is_prepared = False
        self._ran_out_of_memory = False

    @property
    def ran_out_of_memory(self) -> bool:
        return self._ran_out_of_memory

    def prepare(self) -> None:
        if not self._is_prepared:
            self._pools.of(self._appraise(self._rules.parse("")).game)
            self._is_prepared = True

    def assess(
        self, positions: Sequence[Position], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        return self._found_by(_find_values, positions, known, deadline)

    def survey(
        self,
        parent: Position,
        positions: Sequence[Position],
        known: Sequence[Known],
        deadline: float,
    ) -> list[Known]:
        """Find all the winners before any exact value, and those of the likeliest moves first."""

        def search(query: _Query, appraisals: list[Appraisal]) -> None:
            appraisals = self._likeliest_first(self._appraise(parent), appraisals)
            if not appraisals[0].may_stay_open:
                _find_winners(query, appraisals)
            _find_values(query, appraisals)

        return self._found_by(search, positions, known, deadline)

    def _likeliest_first(self, parent: Appraisal, appraisals: list[Appraisal]) -> list[Appraisal]:
        """Put the parent first, and then its children in the order that its search would try."""
        if len(appraisals) == 1 or not parent.has_one_node:
            return appraisals
        game = parent.game
        with self._pools.of(game).borrowed() as searcher:
            nodes = [parent.node, *searcher.children(parent.node, parent.par)]
        places = {game.key(node): place for place, node in enumerate(nodes)}
        return sorted(appraisals, key=lambda one: places.get(game.key(one.node), len(nodes)))

    def _found_by(
        self,
        search: Callable[[_Query, list[Appraisal]], None],
        positions: Sequence[Position],
        known: Sequence[Known],
        deadline: float,
    ) -> list[Known]:
        """Search the positions side by side, and mirror images only once."""
        distinct: dict[object, Appraisal] = {}
        appraisals = []
        for position, before in zip(positions, known, strict=True):
            appraisal = self._appraise(position)
            appraisal = distinct.setdefault(appraisal.question, appraisal)
            if isinstance(before, Bounds):
                appraisal.recall(before)
            appraisals.append(appraisal)
        at_first = [appraisal.known for appraisal in appraisals]

        query = _Query(self._pools, deadline)
        self._ran_out_of_memory = False
        try:
            if distinct:
                search(query, list(distinct.values()))
        except LineTooLong:
            self._ran_out_of_memory = True
        found = [appraisal.known for appraisal in appraisals]
        return [
            now if is_exact(now) or now != before else None
            for now, before in zip(found, at_first, strict=True)
        ]

    def best_move(
        self, position: Position, value: Value, deadline: float
    ) -> tuple[str, Position, Value] | None:
        """Return the first move in board order that keeps the value, as a table would."""
        own = self._appraise(position)
        if not own.has_one_node or (own.may_stay_open and value[0] == DRAW):
            return None
        own.recall(Bounds(value, value))
        step = Step.keeping(own.game, own.node, own.window.lower)
        with self._pools.of(own.game).borrowed() as searcher:
            ask = _Query(self._pools, deadline).asking(searcher)
            for name, child in self._rules.moves(position):
                appraisal = self._appraise(child)
                bound = ask(appraisal.node, step.childs_threshold, math.inf)
                if bound is None:
                    return None
                if (bound >= step.childs_threshold) == step.deciding_verdict:
                    # No move is better than the position itself, so this bound is the value.
                    appraisal.window.tighten(bound, bound)
                    if not appraisal.find_value(ask):
                        return None
                    return name, child, appraisal.value_at(bound)
        return None


def _find_values(query: _Query, appraisals: list[Appraisal]) -> None:
    if appraisals[0].may_stay_open:
        _find_short_wins(query, appraisals)
    elif appraisals[0].winner_is_an_answer:
        _find_winners_then_lengths(query, appraisals)
    else:
        _find_points(query, appraisals)


def _find_winners(query: _Query, appraisals: list[Appraisal]) -> None:
    """Find the winners that are plain to see, and then the others in turn."""
    open_ones = []

    def glance(appraisal: Appraisal, searcher: Searcher) -> None:
        appraisal.expect(searcher.outlook(appraisal.node))
        ask = query.asking(searcher, most_nodes=_NODES_FOR_PLAIN_WINNERS)
        if not appraisal.find_winner(ask, wants_value=True):
            open_ones.append(appraisal)

    def find(appraisal: Appraisal, searcher: Searcher) -> None:
        appraisal.find_winner(query.asking(searcher), wants_value=True)

    query.for_each(appraisals, glance)
    query.for_each([one for one in appraisals if one in open_ones], find)


def _find_winners_then_lengths(query: _Query, appraisals: list[Appraisal]) -> None:
    def find_winner(appraisal: Appraisal, searcher: Searcher) -> None:
        appraisal.find_winner(query.asking(searcher), wants_value=True)

    def find_short_length(appraisal: Appraisal, searcher: Searcher) -> None:
        appraisal.find_value(query.asking(searcher, most_nodes=_NODES_FOR_SHORT_LENGTHS))

    def find_length(appraisal: Appraisal, searcher: Searcher) -> None:
        appraisal.find_value(query.asking(searcher))

    query.for_each(appraisals, find_winner)
    query.deadline = query.after(_FOR_LENGTHS)
    # One long game must not take the time in which to see that another move loses at once.
    for find in (find_short_length, find_length):
        if open_ones := [one for one in appraisals if isinstance(one.known, Bounds)]:
            query.for_each(open_ones, find)


def _find_short_wins(query: _Query, appraisals: list[Appraisal]) -> None:
    """Any of these searches may be endless, so they take turns, with ever more nodes."""
    open_ones = list(appraisals)
    nodes = _NODES_FOR_SHORT_LENGTHS

    def find(appraisal: Appraisal, searcher: Searcher) -> None:
        last_node, ask = searcher.nodes + nodes, query.asking(searcher)

        def ask_within_turn(node: Node, threshold: int, node_limit: float) -> int | None:
            return ask(node, threshold, min(node_limit, last_node - searcher.nodes))

        appraisal.find_value(ask_within_turn)
        if searcher.nodes < last_node:  # More nodes would not help.
            open_ones.remove(appraisal)

    while open_ones and time.monotonic() < query.deadline:
        query.for_each(list(open_ones), find)
        nodes *= 2


def _find_points(query: _Query, appraisals: list[Appraisal]) -> None:
    def find(appraisal: Appraisal, searcher: Searcher) -> None:
        appraisal.expect(searcher.outlook(appraisal.node))
        if appraisal is appraisals[0]:  # Its winner is worth the most if the time runs out.
            appraisal.find_winner(query.asking(searcher, _FOR_THE_WINNER), wants_value=True)
        # The questions nearest the value cost the most. So if a first try at those takes long, a
        # little time goes to looser bounds, and only then the rest to the exact value.
        first_try = query.asking(searcher, _FOR_A_FIRST_TRY)
        loosely = query.asking(searcher, _FOR_LOOSE_BOUNDS)
        if not appraisal.find_value(first_try):
            appraisal.find_loose_bounds(loosely)
            appraisal.find_value(query.asking(searcher))

    query.for_each(appraisals, find)
