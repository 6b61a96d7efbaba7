"""How the `strong` opponent chooses where nothing is settled.

It looks a few moves ahead, along the most promising ones, and estimates the positions there.
"""

import functools
import random
import time
from collections.abc import Callable
from contextlib import suppress

from gridsolve.core.notation import Pair
from gridsolve.core.opponent import Opponent
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.grid_game import GridGame, node_of
from gridsolve.games.flats.territory import Territory

Prospects = tuple[float, ...]
"""For each player, roughly by how many segments they are ahead."""

_FIRST_MOVES_FOLLOWED = 8
_LATER_MOVES_FOLLOWED = 3
_DEEPEST = 12
_WON = 1000.0
_NOISE = 0.02
"""Up to this share of a segment is added at random, so that games differ where moves seem equal."""


class FlatsOpponent(Opponent[Board]):
    rules: FlatsRules

    def __init__(self, rules: FlatsRules) -> None:
        super().__init__(rules)
        self._estimator = functools.lru_cache(2)(self._new_estimator)

    def prepare(self) -> None:
        # A grid that is too long to list its moves cannot be played, and has no estimate.
        if self.rules.lists_moves:
            self._estimator(0)

    def ranked(self, position: Board, deadline: float) -> list[str]:
        """Rank the moves one deep whatever the deadline, then the best few deeper until it."""
        lookahead = _Lookahead(self._estimator(position.setup.holes), deadline)
        children = {segment: position.after(segment) for segment in position.legal_segments()}

        def best_first(segments: list[Pair], depth: int) -> list[Pair]:
            worth = {
                segment: lookahead.prospects(children[segment], depth)[position.mover]
                for segment in segments
            }
            return sorted(segments, key=lambda segment: -worth[segment] - _NOISE * random.random())

        order = best_first(list(children), 0)
        with suppress(TimeoutError):
            for depth in range(1, _DEEPEST):
                order[:_FIRST_MOVES_FOLLOWED] = best_first(order[:_FIRST_MOVES_FOLLOWED], depth)
        return [position.names[segment] for segment in order]

    def _new_estimator(self, holes: int) -> Callable[[Board], Prospects]:
        """Return the estimate for a grid with these holes.

        The search has learned to estimate the margin of its two games. The others count territory.
        """
        if not self.rules.has_own_hooks:
            return Territory(self.rules.variant, self.rules.size, holes).prospects
        searcher = GridGame(self.rules.size, self.rules.variant.is_articulated, holes).searcher(0)
        searcher.estimate(node_of(self.rules.start))  # This compiles or loads its kernel.

        def learned(board: Board) -> Prospects:
            lead = searcher.estimate(node_of(board)) - (board.winning_margin - 0.5)
            return lead, -lead

        return learned


class _Lookahead:
    """A search in which each player takes their own best prospects. For two, that is minimax."""

    def __init__(self, estimate: Callable[[Board], Prospects], deadline: float) -> None:
        self._estimate = estimate
        self._deadline = deadline
        self._followed: dict[tuple[object, ...], list[tuple[Prospects, Board]]] = {}

    def prospects(self, board: Board, depth: int) -> Prospects:
        """Return the prospects after so many more moves. Raise TimeoutError past the deadline."""
        if not depth:
            return self._estimate(board)
        if time.monotonic() > self._deadline:
            raise TimeoutError
        followed = self._promising(board)
        if not followed:
            return _when_stuck(board)
        if depth == 1:
            best_prospects, _ = followed[0]
            return best_prospects
        outcomes = [self.prospects(child, depth - 1) for _, child in followed]
        return max(outcomes, key=lambda prospects: prospects[board.mover])

    def _promising(self, board: Board) -> list[tuple[Prospects, Board]]:
        """Return the few most promising children, the best first, each with its estimate."""
        key = board.dots, board.compensation_left, len(board.segments)
        if key not in self._followed:
            # Moves that leave the same dots are alike, and so are all spare moves.
            children = map(board.after, board.legal_segments())
            distinct = {(child.dots, child.compensation_left): child for child in children}
            estimated = [(self._estimate(child), child) for child in distinct.values()]
            estimated.sort(key=lambda pair: -pair[0][board.mover])
            self._followed[key] = estimated[:_LATER_MOVES_FOLLOWED]
        return self._followed[key]


def _when_stuck(board: Board) -> Prospects:
    """Return the prospects once the mover is stuck: they lose, and the player before them wins."""
    players = len(board.dots)
    prospects = [0.0] * players
    prospects[board.mover] = -_WON
    prospects[(board.mover - 1) % players] = _WON
    return tuple(prospects)
