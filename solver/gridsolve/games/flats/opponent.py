"""How `strong` chooses where nothing is settled: it looks a few moves ahead, along the most promising ones."""

import functools
import random
import time
from collections.abc import Callable
from contextlib import suppress

from gridsolve.core.amounts import MB
from gridsolve.core.notation import Pair
from gridsolve.core.opponent import Opponent
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import ARTICULATED, STRAIGHT
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.grid_game import node_of
from gridsolve.games.flats.source import Searchers
from gridsolve.games.flats.territory import Territory

Prospects = tuple[float, ...]
"""For each player, roughly by how many segments they are ahead."""

_FIRST_MOVES_FOLLOWED, _LATER_MOVES_FOLLOWED = 8, 3
_DEEPEST = 12
_WON = 1000.0
_SHUFFLE = 0.02  # of a segment: among moves that seem equal, games should differ


class FlatsOpponent(Opponent[Board]):
    rules: FlatsRules

    def __init__(self, rules: FlatsRules) -> None:
        super().__init__(rules)
        self._estimator = functools.lru_cache(2)(self._new_estimator)

    def prepare(self) -> None:
        self._estimator(0)

    def ranked(self, position: Board, deadline: float) -> list[str]:
        """One move deep whatever the deadline, and then deeper for the best few while the time lasts."""
        lookahead, mover = (
            _Lookahead(self._estimator(position.setup.holes), deadline),
            position.mover,
        )
        children = {segment: position.after(segment) for segment in position.legal_segments()}

        def by_prospects(segments: list[Pair], depth: int) -> list[Pair]:
            worth = {
                segment: lookahead.prospects(children[segment], depth)[mover]
                for segment in segments
            }
            return sorted(
                segments, key=lambda segment: -worth[segment] - _SHUFFLE * random.random()
            )

        order = by_prospects(list(children), 0)
        with suppress(TimeoutError):
            for depth in range(1, _DEEPEST):
                order[:_FIRST_MOVES_FOLLOWED] = by_prospects(order[:_FIRST_MOVES_FOLLOWED], depth)
        return [position.names[segment] for segment in order]

    def _new_estimator(self, holes: int) -> Callable[[Board], Prospects]:
        """The search has learned to estimate the margin of its two games. The others count territory."""
        if self.rules.variant not in (STRAIGHT, ARTICULATED):
            return Territory(self.rules.variant, self.rules.size, holes).prospects
        searcher = Searchers(self.rules, 1 * MB, holes).own

        def learned(board: Board) -> Prospects:
            lead = searcher.estimate(node_of(board)) - (board.winning_margin - 0.5)
            return lead, -lead

        return learned


class _Lookahead:
    """Each player takes the move with their own best prospects, which for two players is minimax."""

    def __init__(self, estimate: Callable[[Board], Prospects], deadline: float) -> None:
        self._estimate, self._deadline = estimate, deadline
        self._followed: dict[tuple[object, ...], list[tuple[Prospects, Board]]] = {}

    def prospects(self, board: Board, depth: int) -> Prospects:
        """Raises TimeoutError."""
        if not depth:
            return self._estimate(board)
        if time.monotonic() > self._deadline:
            raise TimeoutError
        mover, count = board.mover, len(board.dots)
        if not (followed := self._promising(board)):
            return tuple(
                _WON * (((player + 1) % count == mover) - (player == mover))
                for player in range(count)
            )
        if depth == 1:
            return followed[0][0]
        return max(
            (self.prospects(child, depth - 1) for _, child in followed),
            key=lambda found: found[mover],
        )

    def _promising(self, board: Board) -> list[tuple[Prospects, Board]]:
        """Moves that leave the same dots are alike, and so are all spare moves."""
        key = board.dots, board.compensation_left, len(board.segments)
        if key not in self._followed:
            children = map(board.after, board.legal_segments())
            distinct = {(child.dots, child.compensation_left): child for child in children}.values()
            best_first = sorted(
                ((self._estimate(one), one) for one in distinct),
                key=lambda one: -one[0][board.mover],
            )
            self._followed[key] = best_first[:_LATER_MOVES_FOLLOWED]
        return self._followed[key]
