"""Finds the winner of a long grid of Straight from a few searched pieces.

The cutter is the player whose segments run along the grid. They give up those that cross some
lines, which cuts the grid into independent pieces, and answer each move in the piece where it was
made. So their margin is at least the sum of the pieces' margins. docs/internals/search.md has the
argument.

Here every piece lies as it would on a wide grid, with Flats as the cutter. On a wide grid the
cutter begins. A tall grid is turned by a quarter, after which the cutter moves second.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from gridsolve.core.amounts import MB
from gridsolve.core.size import Size
from gridsolve.core.source import Piece
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import FLATS, STEEPS, STRAIGHT
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.grid_game import GridGame, node_of
from gridsolve.games.flats.search.node import Node
from gridsolve.storage.ledger import Ledger

if TYPE_CHECKING:
    from gridsolve.games.flats.search.searcher import GridSearcher

MOST_SIDE = 7
"""Cuts are tried only if the shorter side of the grid is at most this."""
MOST_PIECE_DOTS = 80
_SEARCHED_WHOLE_DOTS = 64
"""A grid of at most this many dots fits in one word, and is searched without cuts."""
# The nodes allowed for each question about a piece, in one round after another.
_QUICK_BUDGETS = (3_000, 30_000, 300_000)
_PATIENT_BUDGETS = (3_000_000, 30_000_000)
_TABLE_BYTES_PER_NODE = 128
_NODES_BETWEEN_CLOCKS = 30_000
_DOUBT = 0.75
"""No piece is asked for a margin that is more than this above its estimate."""


class Cut(NamedTuple):
    """Pieces that fill a grid, and whose margins add up to a win for the cutter."""

    pieces: tuple[Piece, ...]
    move: str | None
    """A winning move, if the cutter begins."""


def cutter_of(size: Size) -> int:
    """Return the player whose segments run along the longer side."""
    return FLATS if size.cols >= size.rows else STEEPS


def may_settle(rules: FlatsRules) -> bool:
    """Return whether cuts are worth trying before search."""
    return (
        rules.variant is STRAIGHT
        and min(rules.size) <= MOST_SIDE
        and rules.size.cells > _SEARCHED_WHOLE_DOTS
    )


def best_sum(margins: Mapping[int, int], length: int) -> tuple[float, Counter[int]]:
    """Fill a length with pieces so that their margins add up to the most: a knapsack problem.

    `margins` gives the margin of each length of piece. Return the sum, which is minus infinity if
    nothing fits, and how many pieces of each length it takes.
    """
    # Among any `richest` other pieces, some add up to a multiple of its length, and it can replace
    # those. So it fills all but a short stretch.
    richest = max(margins, key=lambda piece: margins[piece] / piece)
    copies = max(0, length - richest * max(margins)) // richest
    rest = length - copies * richest

    # For each length up to the rest, this holds the best sum and the last piece of it.
    best = [(0.0, 0)]
    for filled in range(1, rest + 1):
        sums = (
            (best[filled - piece][0] + margin, piece)
            for piece, margin in margins.items()
            if piece <= filled
        )
        best.append(max(sums, default=(-math.inf, 0)))

    total = best[rest][0] + copies * margins[richest]
    pieces = Counter({richest: copies} if copies else {})
    while rest and total > -math.inf:
        _, piece = best[rest]
        pieces[piece] += 1
        rest -= piece
    return total, pieces


class Cutter:
    """Proves ever better margins for ever longer pieces, until some of them settle the grid."""

    def __init__(
        self,
        side: int,
        wide: bool,
        table_bytes: int,
        on_nodes: Callable[[int], None] = lambda nodes: None,
        ledger: Ledger | None = None,
    ) -> None:
        """Make a cutter for the wide grids, or else the tall ones, that have this shorter side.

        `on_nodes` is called with the nodes expanded since its last call. Each bound on a piece is
        kept in `ledger` once it is proved, and is not searched again.
        """
        self._side = side
        self._cutter_begins = wide
        self._table_bytes = table_bytes
        self._on_nodes = on_nodes
        self._ledger = ledger
        self._proved: tuple[dict[int, int], dict[int, int]] = {}, {}
        """By who begins and then by length, the margin that the cutter is sure of."""
        self._finished: set[tuple[int, int]] = set()
        """The lengths and movers of the pieces that are not worth asking for more."""

    @classmethod
    def of(
        cls,
        size: Size,
        table_bytes: int,
        on_nodes: Callable[[int], None] = lambda nodes: None,
        ledger: Ledger | None = None,
    ) -> "Cutter":
        """Return a cutter for grids with the shorter side and the orientation of this one."""
        return cls(min(size), cutter_of(size) == FLATS, table_bytes, on_nodes, ledger)

    def settle(
        self, whole_length: int, patiently: bool = False, deadline: float = math.inf
    ) -> Cut | None:
        """Return a cut that wins a grid of this length, or None if the budgets or the time end."""
        if cut := self._cut(whole_length):
            return cut
        longest = min(MOST_PIECE_DOTS // self._side, whole_length - 1)
        longest_in_one_word = _SEARCHED_WHOLE_DOTS // self._side
        budgets = _QUICK_BUDGETS + _PATIENT_BUDGETS if patiently else _QUICK_BUDGETS
        for budget in budgets:
            for length in range(1, longest + 1):
                movers = (FLATS, STEEPS) if self._cutter_begins and length > 1 else (STEEPS,)
                finished = [self._improve(length, mover, budget, deadline) for mover in movers]
                if cut := self._cut(whole_length):
                    return cut
                if time.monotonic() > deadline:
                    return None
                # Pieces past one word take another kernel, so they wait for a larger budget.
                if length == longest_in_one_word and budget in _QUICK_BUDGETS[:-1]:
                    break
                # A quick budget that was too small for this length will be for longer ones too.
                if not any(finished) and budget in _QUICK_BUDGETS:
                    break
        return None

    def _improve(self, length: int, mover: int, budget: int, deadline: float) -> bool:
        """Raise the proved margin of one piece. Return False if the budget or time ran out."""
        if (length, mover) in self._finished:
            return True
        game = GridGame(Size(self._side, length), articulated=False)
        searcher = game.searcher(min(self._table_bytes, budget * _TABLE_BYTES_PER_NODE))
        estimate = searcher.estimate(Node(0, 0, False, mover))
        proved = self._proved[mover]
        margin = proved[length] + 1 if length in proved else math.floor(estimate) - 1
        while margin <= estimate + _DOUBT:
            holds = self._reaches(searcher, length, mover, margin, budget, deadline)
            if holds is None:
                return False
            if holds:
                proved[length] = margin
                margin += 1
            elif length in proved:  # The margin below this one is exact.
                break
            else:
                margin -= 1
        self._finished.add((length, mover))
        return True

    def _reaches(
        self,
        searcher: "GridSearcher",
        length: int,
        mover: int,
        margin: int,
        budget: int,
        deadline: float,
    ) -> bool | None:
        """Return whether a piece reaches a margin, or None if the budget or time ran out."""
        holds = self._recall(length, mover, margin)
        start = Node(0, 0, False, mover)
        last_node = searcher.nodes + budget
        while holds is None and searcher.nodes < last_node and time.monotonic() < deadline:
            before = searcher.nodes
            holds = searcher.at_least(start, margin, min(budget, _NODES_BETWEEN_CLOCKS))
            if holds is not None:
                self._keep(length, mover, margin, holds)
            self._on_nodes(searcher.nodes - before)
        return holds

    def _recall(self, length: int, mover: int, margin: int) -> bool | None:
        """Return whether a piece reaches this margin, if an earlier run found out."""
        if self._ledger is None:
            return None
        return self._ledger.bounds(self._key(length, mover)).reaches(margin)

    def _keep(self, length: int, mover: int, margin: int, holds: bool) -> None:
        if self._ledger is not None:
            self._ledger.note_verdict(self._key(length, mover), margin, holds)
            self._ledger.commit()

    def _key(self, length: int, mover: int) -> bytes:
        """Return a piece's key in the ledger. It is shorter than that of any position."""
        return f"piece {self._side}x{length} {mover}".encode()

    def _cut(self, whole_length: int) -> Cut | None:
        """Return a winning cut from the margins that are proved so far, if there is one."""
        moving_first, moving_second = self._proved
        if not moving_second:
            return None
        if not self._cutter_begins:
            total, lengths = best_sum(moving_second, whole_length)
            # This cutter is really Steeps, who wins with a margin of 0.
            return Cut(self._answered_pieces(lengths), None) if total >= 0 else None

        # The cutter opens in one piece, and moves second in all the others.
        for opening, margin in moving_first.items():
            if opening > whole_length:
                continue
            total, lengths = best_sum(moving_second, whole_length - opening)
            if margin + total >= 1:
                pieces = (self._piece(opening, 1, FLATS), *self._answered_pieces(lengths))
                return Cut(pieces, self._opening_move(opening, margin))
        return None

    def _answered_pieces(self, lengths: Counter[int]) -> tuple[Piece, ...]:
        """Return the pieces of these lengths, in which the cutter moves second."""
        counts = sorted(lengths.items())
        return tuple(self._piece(length, copies, STEEPS) for length, copies in counts)

    def _piece(self, length: int, copies: int, mover: int) -> Piece:
        """Return a piece as it lies on the real grid. On a tall one the players change places."""
        margin = self._proved[mover][length]
        players = STRAIGHT.players
        if self._cutter_begins:
            return Piece(str(Size(self._side, length)), copies, players[mover], at_least=margin)
        return Piece(str(Size(length, self._side)), copies, players[1 - mover], at_most=-margin)

    def _opening_move(self, length: int, margin: int) -> str:
        """Return a move that keeps the margin of the first piece.

        That piece lies at the left, so the move has the same name on the whole grid.
        """
        board = Board.empty(Size(self._side, length), STRAIGHT)
        searcher = GridGame.of(board).searcher(min(self._table_bytes, 4 * MB))
        replies = {
            node_of(board.after(segment)): board.names[segment]
            for segment in board.legal_segments()
        }
        ranked = sorted(replies, key=lambda reply: searcher.cost(reply, margin))
        return next(replies[reply] for reply in ranked if searcher.at_least(reply, margin))
