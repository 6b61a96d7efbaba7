"""Finds the winner of a long grid of Straight or Articulated from a few searched pieces.

The cutter is the player whose segments run along the grid. They give up those that cross some
lines, which cuts the grid into independent pieces, and answer each move in the piece where it was
made. So their margin is at least the sum of the pieces' margins, with the corrections that
claims.py gives. docs/internals/cuts.md has the argument.
"""

import bisect
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gridsolve.core.size import Size
from gridsolve.core.source import Piece
from gridsolve.games.flats.definitions import ARTICULATED, FLATS, STEEPS, STRAIGHT
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.claims import Claim, CutRules, Role
from gridsolve.games.flats.search.pieces import AskPiece

_SIDES = {STRAIGHT: range(1, 8), ARTICULATED: [3]}
"""Cuts are tried only if the shorter side of the grid is one of these."""
SIDES_IN_WORDS = {STRAIGHT: "one side is at most 7", ARTICULATED: "the shorter side is 3"}
MOST_PIECE_DOTS = 80
_SEARCHED_WHOLE_DOTS = 64
"""A grid of at most this many dots fits in one word, and is searched without cuts."""
_DOTS_OF_ROUNDS = 12, 24, 36, 48, 64, MOST_PIECE_DOTS
"""Larger pieces are considered only once the smaller ones leave no hope."""
_LONGEST_ARTICULATED_PIECE = 19
"""Longer ones take minutes to hours."""
_DOUBT = {STRAIGHT: 1.25, ARTICULATED: 2.25}
"""No piece is asked for a margin that is more than this above its estimate. The network
underrates the cutter in narrow pieces of Articulated."""
_MOST_MODESTY = 2
"""Nor is one asked for a margin that is more than this below the estimate, rounded down."""
_DOTS_FOR_A_POINT = 5
"""Asking a piece for a point less saves about as much search as taking so many dots off it."""


class _Copies(NamedTuple):
    claim: Claim
    copies: int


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
        rules.is_special
        and min(rules.size) in _SIDES[rules.variant]
        and rules.size.cells > _SEARCHED_WHOLE_DOTS
    )


def best_sum(
    margins: Mapping[int, int], length: int, starts: Mapping[int, int]
) -> tuple[float, Counter[int]]:
    """Fill a length with pieces so that their margins add up to the most: a knapsack problem.

    `margins` gives the margin of each length of piece. The filling begins with exactly one of the
    `starts`, which are margins by length too. Return the sum, which is minus infinity if nothing
    fits, and how many pieces of each length follow the start.
    """
    if not margins:
        return starts.get(length, -math.inf), Counter()

    # Among any `richest` other pieces, some add up to a multiple of its length, and it can replace
    # those. So it fills all but a short stretch.
    richest = max(margins, key=lambda piece: margins[piece] / piece)
    copies = max(0, length - max(starts) - richest * max(margins)) // richest
    rest = length - copies * richest

    # For each length up to the rest, this holds the best sum and its last piece, or 0 for a start.
    best: list[tuple[float, int]] = []
    for filled in range(rest + 1):
        sums = [
            (best[filled - piece][0] + margin, piece)
            for piece, margin in margins.items()
            if piece <= filled
        ]
        best.append(max([(starts.get(filled, -math.inf), 0), *sums]))

    total = best[rest][0] + copies * margins[richest]
    pieces = Counter({richest: copies} if copies else {})
    while piece := best[rest][1]:
        pieces[piece] += 1
        rest -= piece
    return total, pieces


class Cutter:
    """Plans a cut from the estimated margins of pieces, and proves only the claims that it needs.

    If one of them proves false, it plans again.
    """

    def __init__(self, rules: CutRules) -> None:
        self._rules = rules
        self._proved: set[Claim] = set()
        self._hopes: dict[Claim, float] = {}
        """The claims that are still open, each with a guess at the logarithm of its cost."""
        self._longest_estimated = 0

    @classmethod
    def of(cls, rules: FlatsRules) -> "Cutter":
        """Return a cutter for grids with the shorter side and the orientation of this one."""
        return cls(CutRules(rules.variant, min(rules.size), cutter_of(rules.size) == FLATS))

    def settle(self, length: int, ask: AskPiece, most_dots: int = MOST_PIECE_DOTS) -> Cut | None:
        """Return a cut that wins a grid of this length, or None if no hope of one is left.

        Whatever `ask` raises passes through, and all that was proved before serves the next call.
        """
        for dots in _DOTS_OF_ROUNDS:
            columns = min(dots, most_dots) // self._rules.side
            longest = min(columns - self._rules.inner_role.added_columns, length - 1)
            if self._rules.variant is ARTICULATED:
                longest = min(longest, _LONGEST_ARTICULATED_PIECE)
            self._estimate_up_to(longest)
            while (needed := self._plan(length, longest)) is not None:
                if not needed:
                    return self._as_cut(self._filling(length, self._proved), ask)
                self._try(needed[0], ask)
        return None

    def _estimate_up_to(self, longest: int) -> None:
        """Add the claims that are worth hoping for, about pieces up to this length."""
        rules = self._rules
        for length in range(self._longest_estimated + 1, longest + 1):
            for role in dict.fromkeys([*rules.single_roles, rules.inner_role]):
                if role.mover == FLATS and length == 1:  # It has no flat to open with.
                    continue
                estimate = rules.estimate(length, role)
                least = math.floor(estimate) - _MOST_MODESTY
                most = math.floor(estimate + _DOUBT[rules.variant])
                for margin in range(least, most + 1):
                    cost = rules.side * length + _DOTS_FOR_A_POINT * (margin - estimate)
                    self._hopes[Claim(length, role, margin)] = cost
            self._longest_estimated = length

    def _plan(self, length: int, longest: int) -> list[Claim] | None:
        """Return open claims that would complete a cut, cheapest first, or None if none would."""
        hopes = sorted(
            (one for one in self._hopes if one.length <= longest), key=self._hopes.__getitem__
        )

        def filling_with(claims: Sequence[Claim]) -> list[_Copies]:
            return self._filling(length, [*self._proved, *claims])

        # Take the cheapest claims until they are enough, and then drop those that are not needed.
        counts = range(len(hopes) + 1)
        enough = bisect.bisect(counts, False, key=lambda count: bool(filling_with(hopes[:count])))
        if enough > len(hopes):
            return None
        used = {(one.length, one.role) for one, _ in filling_with(hopes[:enough])}
        needed = [one for one in hopes[:enough] if (one.length, one.role) in used]
        for costliest in needed[::-1]:
            others = [one for one in needed if one != costliest]
            if filling_with(others):
                needed = others
        return needed

    def _try(self, claim: Claim, ask: AskPiece) -> None:
        """Prove or refute a claim, and drop the hopes that this settles."""
        holds = self._rules.holds(claim, ask)
        if holds:
            self._proved.add(claim)
        for other in [*self._hopes]:
            is_settled = other.margin <= claim.margin if holds else other.margin >= claim.margin
            if is_settled and (other.length, other.role) == (claim.length, claim.role):
                del self._hopes[other]

    def _filling(self, length: int, claims: Iterable[Claim]) -> list[_Copies]:
        """Return claims that would fill a grid and win it, the leftmost first, or else nothing."""
        rules = self._rules
        strongest: dict[Role, dict[int, Claim]] = {}
        for claim in sorted(claims):  # The highest margin of each piece comes last, and stays.
            strongest.setdefault(claim.role, {})[claim.length] = claim
        if not strongest.keys() >= {*rules.single_roles}:
            return []

        def worth(*pieces: Claim) -> int:
            return sum(piece.margin + rules.points_per_cut for piece in pieces)

        # For each total length, these are the best pieces for the roles that are filled once.
        choices = itertools.product(*(strongest[role].values() for role in rules.single_roles))
        singles = {
            sum(piece.length for piece in choice): choice
            for choice in sorted(choices, key=lambda choice: worth(*choice))
        }
        inner = strongest.get(rules.inner_role, {})
        total, copies = best_sum(
            {piece_length: worth(piece) for piece_length, piece in inner.items()},
            length,
            starts={start_length: worth(*choice) for start_length, choice in singles.items()},
        )
        total -= rules.points_per_cut  # There is one cut fewer than there are pieces.
        if total - rules.cost_of_compensation < rules.winning_margin:
            return []
        inner_length = sum(piece * count for piece, count in copies.items())
        ends = [_Copies(piece, 1) for piece in singles[length - inner_length]]
        middle = [_Copies(inner[piece], count) for piece, count in sorted(copies.items())]
        return ends[:1] + middle + ends[1:]

    def _as_cut(self, filling: Sequence[_Copies], ask: AskPiece) -> Cut:
        pieces = tuple(
            self._rules.as_piece(claim, copies, is_first=place == 0)
            for place, (claim, copies) in enumerate(filling)
        )
        if not self._rules.cutter_begins:
            return Cut(pieces, move=None)
        return Cut(pieces, self._rules.opening_move(filling[0].claim, ask))
