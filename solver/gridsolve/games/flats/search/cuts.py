"""Finds the winner of a long grid of Straight from a few searched pieces.

The cutter is the player whose segments run along the grid. They give up those that cross some
lines, which cuts the grid into independent pieces, and answer each move in the piece where it was
made. So their margin is at least the sum of the pieces' margins. docs/internals/search.md has the
argument.

Here every piece lies as it would on a wide grid, with Flats as the cutter. On a wide grid the
cutter begins. A tall grid is turned by a quarter, after which the cutter moves second.
"""

import bisect
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gridsolve.core.size import Size
from gridsolve.core.source import Piece
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import FLATS, STEEPS, STRAIGHT
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.grid_game import GridGame, node_of
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.pieces import AskPiece

MOST_SIDE = 7
"""Cuts are tried only if the shorter side of the grid is at most this."""
MOST_PIECE_DOTS = 80
_SEARCHED_WHOLE_DOTS = 64
"""A grid of at most this many dots fits in one word, and is searched without cuts."""
_DOTS_OF_ROUNDS = 12, 24, 36, 48, 64, MOST_PIECE_DOTS
"""Larger pieces are considered only once the smaller ones leave no hope."""
_DOUBT = 0.75
"""No piece is asked for a margin that is more than this above its estimate."""
_MOST_MODESTY = 2
"""Nor is one asked for a margin that is more than this below the estimate, rounded down."""
_DOTS_FOR_A_POINT = 5
"""Asking a piece for a point less saves about as much search as taking so many dots off it."""

_START = Node(0, 0, False, FLATS)


class _Claim(NamedTuple):
    """That the cutter is sure of a margin in a piece of this length, if `mover` begins there."""

    length: int
    mover: int
    margin: int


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
    """Plans a cut from the estimated margins of pieces, and proves only the claims that it needs.

    If one of them proves false, it plans again.
    """

    def __init__(self, side: int, wide: bool) -> None:
        """Make a cutter for the wide grids, or else the tall ones, that have this shorter side."""
        self._side = side
        self._cutter_begins = wide
        self._proved: set[_Claim] = set()
        self._hopes: dict[_Claim, float] = {}
        """The claims that are still open, each with a guess at the logarithm of its cost."""
        self._longest_estimated = 0

    @classmethod
    def of(cls, size: Size) -> "Cutter":
        """Return a cutter for grids with the shorter side and the orientation of this one."""
        return cls(min(size), cutter_of(size) == FLATS)

    def settle(self, length: int, ask: AskPiece, most_dots: int = MOST_PIECE_DOTS) -> Cut | None:
        """Return a cut that wins a grid of this length, or None if no hope of one is left.

        Whatever `ask` raises passes through, and all that was proved before serves the next call.
        """
        for dots in _DOTS_OF_ROUNDS:
            longest = min(min(dots, most_dots) // self._side, length - 1)
            self._estimate_up_to(longest)
            while (needed := self._plan(length, longest)) is not None:
                if not needed:
                    return self._as_cut(self._filling(length, self._proved), ask)
                self._try(needed[0], ask)
        return None

    def _estimate_up_to(self, longest: int) -> None:
        """Add the claims that are worth hoping for, about pieces up to this length."""
        for length in range(self._longest_estimated + 1, longest + 1):
            for mover in (FLATS, STEEPS) if self._cutter_begins and length > 1 else (STEEPS,):
                estimate = self._grid_of(length, mover).searcher(0).estimate(_START)
                if mover == STEEPS:
                    estimate = -estimate
                least, most = math.floor(estimate) - _MOST_MODESTY, math.floor(estimate + _DOUBT)
                for margin in range(least, most + 1):
                    cost = self._side * length + _DOTS_FOR_A_POINT * (margin - estimate)
                    self._hopes[_Claim(length, mover, margin)] = cost
            self._longest_estimated = length

    def _plan(self, length: int, longest: int) -> list[_Claim] | None:
        """Return open claims that would complete a cut, cheapest first, or None if none would."""
        hopes = sorted(
            (one for one in self._hopes if one.length <= longest), key=self._hopes.__getitem__
        )

        def filling_with(claims: Sequence[_Claim]) -> Counter[_Claim]:
            return self._filling(length, [*self._proved, *claims])

        # Take the cheapest claims until they are enough, and then drop those that are not needed.
        counts = range(len(hopes) + 1)
        enough = bisect.bisect(counts, False, key=lambda count: bool(filling_with(hopes[:count])))
        if enough > len(hopes):
            return None
        used = {(one.length, one.mover) for one in filling_with(hopes[:enough])}
        needed = [one for one in hopes[:enough] if (one.length, one.mover) in used]
        for costliest in needed[::-1]:
            others = [one for one in needed if one != costliest]
            if filling_with(others):
                needed = others
        return needed

    def _try(self, claim: _Claim, ask: AskPiece) -> None:
        """Prove or refute a claim, and drop the hopes that this settles."""
        grid = self._grid_of(claim.length, claim.mover)
        if claim.mover == FLATS:
            holds = ask(grid, _START, claim.margin)
        else:
            holds = not ask(grid, _START, 1 - claim.margin)
        if holds:
            self._proved.add(claim)
        for other in [*self._hopes]:
            is_settled = other.margin <= claim.margin if holds else other.margin >= claim.margin
            if is_settled and (other.length, other.mover) == (claim.length, claim.mover):
                del self._hopes[other]

    def _grid_of(self, length: int, mover: int) -> GridGame:
        """Return the ordinary grid whose start is this piece.

        If Steeps begins, that is the piece turned by a quarter, whose margin has the other sign.
        """
        size = Size(self._side, length) if mover == FLATS else Size(length, self._side)
        return GridGame(size, articulated=False)

    def _filling(self, length: int, claims: Iterable[_Claim]) -> Counter[_Claim]:
        """Return the copies of each claim that would fill a grid and win it, or else nothing."""
        moving_first: dict[int, int] = {}
        moving_second: dict[int, int] = {}
        for claim in sorted(claims):  # The highest margin of each piece comes last, and stays.
            (moving_first if claim.mover == FLATS else moving_second)[claim.length] = claim.margin
        if not moving_second:
            return Counter()

        def answered(lengths: Counter[int]) -> Counter[_Claim]:
            counts = sorted(lengths.items())
            return Counter({_Claim(one, STEEPS, moving_second[one]): n for one, n in counts})

        if not self._cutter_begins:
            total, lengths = best_sum(moving_second, length)
            # This cutter is really Steeps, who wins with a margin of 0.
            return answered(lengths) if total >= 0 else Counter()

        # The cutter opens in one piece, and moves second in all the others.
        for opening, margin in moving_first.items():
            if opening <= length:
                total, lengths = best_sum(moving_second, length - opening)
                if margin + total >= 1:
                    return Counter([_Claim(opening, FLATS, margin)]) + answered(lengths)
        return Counter()

    def _as_cut(self, filling: Counter[_Claim], ask: AskPiece) -> Cut:
        pieces = tuple(self._piece(claim, copies) for claim, copies in filling.items())
        opening = next((claim for claim in filling if claim.mover == FLATS), None)
        return Cut(pieces, opening and self._opening_move(opening, ask))

    def _piece(self, claim: _Claim, copies: int) -> Piece:
        """Return a piece as it lies on the real grid. On a tall one the players change places."""
        length, mover, margin = claim
        players = STRAIGHT.players
        if self._cutter_begins:
            return Piece(str(Size(self._side, length)), copies, players[mover], at_least=margin)
        return Piece(str(Size(length, self._side)), copies, players[1 - mover], at_most=-margin)

    def _opening_move(self, opening: _Claim, ask: AskPiece) -> str:
        """Return a move that keeps the margin of the first piece.

        That piece lies at the left, so the move has the same name on the whole grid.
        """
        board = Board.empty(Size(self._side, opening.length), STRAIGHT)
        grid = GridGame.of(board)
        searcher = grid.searcher(0)
        replies = {
            node_of(board.after(segment)): board.names[segment]
            for segment in board.legal_segments()
        }
        ranked = sorted(replies, key=lambda reply: searcher.cost(reply, opening.margin))
        return next(replies[reply] for reply in ranked if ask(grid, reply, opening.margin))
