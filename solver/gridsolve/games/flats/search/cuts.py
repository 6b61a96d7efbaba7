"""The winner of a long grid of Straight, from a few searched pieces. docs/search.md has the argument.

The cutter is the player whose segments run along the grid. They give up those that cross some lines, and answer each
move in the piece where it was made. Here every piece lies as it would on a wide grid, with Flats as the cutter.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from gridsolve.core.amounts import MB
from gridsolve.core.size import Size
from gridsolve.core.source import Piece
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import FLATS, STEEPS, STRAIGHT
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.subject import Grid, node_of
from gridsolve.storage.proofs import Ledger

MOST_SIDE = 7
"""Of the shorter side."""
MOST_PIECE_DOTS = 80
_SEARCHED_WHOLE_DOTS = 64
_QUICK_BUDGETS, _PATIENT_BUDGETS = (3_000, 30_000, 300_000), (3_000_000, 30_000_000)
"""Nodes for each question about a piece, in one round after another."""
_NODES_BETWEEN_CLOCKS = 30_000
_DOUBT = 0.75
"""No piece is asked for more than its estimate and this."""


class Cut(NamedTuple):
    pieces: tuple[Piece, ...]
    move: str | None
    """A winning one, if the cutter begins."""


def cutter_of(size: Size) -> int:
    return FLATS if size.cols >= size.rows else STEEPS


def may_settle(rules: FlatsRules) -> bool:
    """Whether cuts are worth trying before search."""
    return (
        rules.variant is STRAIGHT
        and min(rules.size) <= MOST_SIDE
        and rules.size.cells > _SEARCHED_WHOLE_DOTS
    )


def best_sum(margins: Mapping[int, int], length: int) -> tuple[float, Counter[int]]:
    """The most that pieces of these lengths and margins add up to in this length, and how many of each it takes."""
    # Any `richest` other pieces include some that it can replace, so it fills all but a short stretch.
    richest = max(margins, key=lambda piece: margins[piece] / piece)
    copies = max(0, length - richest * max(margins)) // richest
    rest, best = length - copies * richest, [(0.0, 0)]
    for filled in range(1, rest + 1):
        sums = (
            (best[filled - piece][0] + margin, piece)
            for piece, margin in margins.items()
            if piece <= filled
        )
        best.append(max(sums, default=(-math.inf, 0)))
    total, pieces = best[rest][0] + copies * margins[richest], Counter({richest: copies})
    while rest and total > -math.inf:
        pieces[best[rest][1]] += 1
        rest -= best[rest][1]
    return total, +pieces


class Cutter:
    """Proves ever better margins for ever longer pieces, until some of them settle the grid."""

    def __init__(
        self,
        side: int,
        wide: bool,
        table_bytes: int,
        tell: Callable[[int], None] = lambda nodes: None,
        ledger: Ledger | None = None,
    ) -> None:
        """For grids with this shorter side. `tell` takes the nodes expanded since it was last called.

        Each bound on a piece is kept in `ledger` once it is proved, and is not searched again.
        """
        self._side, self._begins, self._table_bytes, self._tell = side, wide, table_bytes, tell
        self._ledger = ledger
        self._proved: tuple[dict[int, int], dict[int, int]] = {}, {}
        """By who begins and then by length, the margin that the cutter is sure of."""
        self._exact: set[tuple[int, int]] = set()

    @classmethod
    def of(
        cls,
        size: Size,
        table_bytes: int,
        tell: Callable[[int], None] = lambda nodes: None,
        ledger: Ledger | None = None,
    ) -> "Cutter":
        return cls(min(size), cutter_of(size) == FLATS, table_bytes, tell, ledger)

    def settle(
        self, whole_length: int, patiently: bool = False, deadline: float = math.inf
    ) -> Cut | None:
        if cut := self._cut(whole_length):
            return cut
        longest = min(MOST_PIECE_DOTS // self._side, whole_length - 1)
        for budget in _QUICK_BUDGETS + _PATIENT_BUDGETS * patiently:
            for length in range(1, longest + 1):
                movers = (FLATS, STEEPS) if self._begins and length > 1 else (STEEPS,)
                finished = [self._improve(length, mover, budget, deadline) for mover in movers]
                if cut := self._cut(whole_length):
                    return cut
                if time.monotonic() > deadline:
                    return None
                # Pieces past one word take another kernel, and mostly more nodes than those before them.
                is_last_narrow = (
                    length == _SEARCHED_WHOLE_DOTS // self._side and budget in _QUICK_BUDGETS[:-1]
                )
                if is_last_narrow or (not any(finished) and budget not in _PATIENT_BUDGETS):
                    break
        return None

    def _improve(self, length: int, mover: int, budget: int, deadline: float) -> bool:
        """Raises one piece's margin for as long as the budget lets it. Returns whether that was far enough."""
        if (length, mover) in self._exact:
            return True
        grid, start = Grid(Size(self._side, length), False), Node(0, 0, False, mover)
        searcher, proved = grid.searcher(min(self._table_bytes, budget * 128)), self._proved[mover]
        estimate = searcher.estimate(start)
        margin = proved[length] + 1 if length in proved else math.floor(estimate) - 1
        while margin <= estimate + _DOUBT:
            holds, last = self._recall(length, mover, margin), searcher.nodes + budget
            while holds is None and searcher.nodes < last and time.monotonic() < deadline:
                before, holds = (
                    searcher.nodes,
                    searcher.at_least(start, margin, min(budget, _NODES_BETWEEN_CLOCKS)),
                )
                if holds is not None:
                    self._keep(length, mover, margin, holds)
                self._tell(searcher.nodes - before)
            if holds is None:
                return False
            if holds:
                proved[length] = margin
            elif length in proved:
                break
            margin += 1 if holds else -1
        self._exact.add((length, mover))
        return True

    def _recall(self, length: int, mover: int, margin: int) -> bool | None:
        """Whether a piece reaches this margin, if an earlier run found out."""
        if self._ledger is None:
            return None
        return self._ledger.bounds(self._key(length, mover)).reaches(margin)

    def _keep(self, length: int, mover: int, margin: int, holds: bool) -> None:
        if self._ledger is not None:
            self._ledger.note_verdict(self._key(length, mover), margin, holds)
            self._ledger.commit()

    def _key(self, length: int, mover: int) -> bytes:
        """It is shorter than the key of any position, so it is never one of those."""
        return f"piece {self._side}x{length} {mover}".encode()

    def _cut(self, whole_length: int) -> Cut | None:
        """The cutter needs a margin of 1 if they begin, and else 0."""
        first, second = self._proved
        if not second:
            return None
        openings = (
            [piece for piece in first.items() if piece[0] <= whole_length]
            if self._begins
            else [(0, 0)]
        )
        for opening, margin in openings:
            total, lengths = best_sum(second, whole_length - opening)
            if margin + total >= self._begins:
                pieces = [
                    self._piece(length, copies, STEEPS)
                    for length, copies in sorted(lengths.items())
                ]
                if not self._begins:
                    return Cut(tuple(pieces), None)
                return Cut(
                    (self._piece(opening, 1, FLATS), *pieces), self._opening_move(opening, margin)
                )
        return None

    def _piece(self, length: int, copies: int, mover: int) -> Piece:
        """As it lies on the real grid. On a tall one the players change places."""
        margin, players = self._proved[mover][length], STRAIGHT.players
        if self._begins:
            return Piece(str(Size(self._side, length)), copies, players[mover], at_least=margin)
        return Piece(str(Size(length, self._side)), copies, players[1 - mover], at_most=-margin)

    def _opening_move(self, length: int, margin: int) -> str:
        """In the first piece, which lies at the left, so that the move has the same name on the whole grid."""
        board = Board.empty(Size(self._side, length), STRAIGHT)
        searcher = Grid.of(board).searcher(min(self._table_bytes, 4 * MB))
        replies = {
            node_of(board.after(segment)): board.names[segment]
            for segment in board.legal_segments()
        }
        ranked = sorted(replies, key=lambda reply: searcher.cost(reply, margin))
        return next(replies[reply] for reply in ranked if searcher.at_least(reply, margin))
