"""Finds the value of a board of any variant, by a series of yes-or-no searches."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.kinds import LOSS, NOBODY, WIN, Podium
from gridsolve.core.values import Bounds, Value
from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.flats.rules import FlatsRules, margin_value
from gridsolve.games.flats.variants import nodes
from gridsolve.games.flats.variants.graph import as_masks, graph_of, holdings_of
from gridsolve.games.flats.variants.nodes import FORCE, MARGIN, PLIES, PODIUM, Question
from gridsolve.games.flats.variants.search import ENTRY_WORDS, OPEN, Stack, search

_NODES_BETWEEN_CLOCKS = 5000
_MOST_ENTRIES = 1 << 21  # about what a query's time can fill

Ask = Callable[[int, int, int], int]
"""Takes a goal, its hero and a limit, and gives the search's result."""


class Searcher:
    """Keeps one transposition table. Threads may share it, and take turns."""

    def __init__(self, rules: FlatsRules, memory_bytes: int) -> None:
        self._rules, self._graph = rules, graph_of(rules.variant, rules.size)
        self._scoring = len(rules.players) == 2 and not rules.misere
        anywhere, attached, stray = self._graph
        self._masks = (
            as_masks(attached),
            as_masks(anywhere),
            as_masks(stray),
            as_masks(attached.max(axis=0)),
        )
        entries = min(memory_bytes // (8 * ENTRY_WORDS), 1 << rules.size.cells, _MOST_ENTRIES)
        self._table = np.zeros((1 << max(entries.bit_length() - 1, 8), ENTRY_WORDS), np.int64)
        self._turn = threading.Lock()

    def compile(self) -> None:
        search(Stack.for_dots(1), 0, 0, self._question(0, self._masks[2]), self._table)

    def refine(self, board: Board, deadline: float) -> Iterator[Value | Bounds]:
        """Yield ever closer bounds, and last the value. Raise TimeoutError past the deadline.

        Even the first bounds say who wins.
        """
        held = holdings_of(self._graph, [board])
        owned = held.owned[:, 0]
        free = held.free[0]
        by_worth = self._scoring and self._graph.is_shared
        degrees = ((free + owned.sum(axis=0)) @ self._graph.attached).max(axis=0)
        worth = degrees if by_worth else 2 * degrees
        root = np.zeros(nodes.NODE_WORDS, np.int64)
        root[nodes.FREE] = as_masks(free)
        root[nodes.MOVER] = board.mover
        root[nodes.COMPENSATION] = board.compensation_left
        root[nodes.OWNED :][: len(owned)] = as_masks(owned)
        root[nodes.SPARE :][: len(owned)] = 0 if self._scoring else held.spare[:, 0]
        ask = partial(self._ask, root, self._question(board.setup.holes, worth), deadline)
        if self._scoring:
            banked = (
                (owned[FLATS] - owned[STEEPS]) @ worth
                if by_worth
                else 2 * (held.inner[FLATS] - held.inner[STEEPS])
            )
            yield from _margin(ask, board, banked.item(), int(free @ worth))
        elif isinstance(self._rules.kind, Podium):
            winner = ask(PODIUM, 0, 0)
            # Whoever can force a win also wins by the podium rule, so nobody else need be tried.
            yield winner, winner if ask(FORCE, winner, 0) else NOBODY
        else:
            yield from _plies(ask, board)

    def _question(self, holes: int, worth: Words) -> Question:
        by_worth, signed = self._scoring and self._graph.is_shared, holes - (holes >> 63 << 64)
        return Question(
            0,
            0,
            len(self._rules.players),
            self._rules.misere,
            by_worth,
            signed,
            *self._masks,
            worth,
        )

    def _ask(
        self, root: Words, question: Question, deadline: float, goal: int, hero: int, limit: int
    ) -> int:
        stack = Stack.for_dots(self._rules.size.cells)
        question = question._replace(goal=goal, hero=hero)
        stack.nodes[0, : len(root)] = root
        stack.nodes[0, nodes.LIMIT] = limit
        result, depth = OPEN, 0
        while result == OPEN:
            if time.monotonic() > deadline:
                raise TimeoutError
            with self._turn:
                result, depth = search(stack, depth, _NODES_BETWEEN_CLOCKS, question, self._table)
        return result


def _margin(ask: Ask, board: Board, banked: int, at_stake: int) -> Iterator[Value | Bounds]:
    def is_at_most(margin: int) -> bool:
        return bool(ask(MARGIN, STEEPS, 2 * margin - banked))

    least, most = math.ceil((banked - at_stake) / 2), (banked + at_stake) // 2
    for low, high in _narrowing(is_at_most, least, most, board.winning_margin - 1):
        yield (
            margin_value(board, low)
            if low == high
            else Bounds(margin_value(board, low), margin_value(board, high))
        )


def _plies(ask: Ask, board: Board) -> Iterator[Value | Bounds]:
    """Refine a value in misère play. The winner is stuck, so the plies are even if they move."""
    wins = ask(FORCE, board.mover, 0)
    result, winner, odd = (WIN, board.mover, 0) if wins else (LOSS, 1 - board.mover, 1)

    def ends_within(rounds: int) -> bool:
        return bool(ask(PLIES, winner, 2 * rounds + odd))

    most = (len(board.names) - len(board.drawn())) // 2
    if most:
        yield Bounds((result, odd), (result, 2 * most + odd))
    *_, (rounds, _) = _narrowing(ends_within, 0, most, 0)
    yield result, 2 * rounds + odd


def _narrowing(
    is_at_most: Callable[[int], bool], low: int, high: int, guess: int
) -> Iterator[tuple[int, int]]:
    """Yield bounds on a number after each question, asking at `guess` and then ever further off."""
    step = 1
    while low < high:
        guess = min(max(guess, low), high - 1)
        if is_at_most(guess):
            high, guess = guess, max(guess - step, (low + guess) // 2)
        else:
            low, guess = guess + 1, min(guess + step, (guess + high) // 2)
        step *= 2
        if low < high:
            yield low, high
    yield low, high
