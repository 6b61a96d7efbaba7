"""The rules of every variant of Flats and Steeps, in normal and in misère play.

These work on the literal `Board`, and say how a game ends. With two players in normal play, a value
is the margin, which is Flats's segments minus Steeps's, and the winner.
"""

import itertools
from collections.abc import Hashable
from functools import cached_property

from gridsolve.core.kinds import WIN, Margin, Podium, WinLoss
from gridsolve.core.notation import Pair
from gridsolve.core.ruleset import Ruleset, Trace
from gridsolve.core.size import Size
from gridsolve.core.values import Value
from gridsolve.games.flats.board import SPENT, Board
from gridsolve.games.flats.definitions import ARTICULATED, FLATS, STEEPS, STRAIGHT, Variant


class FlatsRules(Ruleset[Board]):
    keywords = (SPENT,)

    def __init__(self, variant: Variant, size: Size, misere: bool = False) -> None:
        self.variant = variant
        self.size = size
        self.misere = misere
        self.is_special = variant in (STRAIGHT, ARTICULATED) and not misere
        """Whether it has tables, cuts and certificates of its own, which not every variant has."""
        self.has_own_hooks = (variant is STRAIGHT or variant.is_articulated) and not misere
        """Whether the search of Straight and Articulated serves it."""
        self.title = f"Misère {variant.title}" if misere else variant.title
        self.start = Board.empty(size, variant)
        self.drawings = self.start.drawings
        if len(variant.players) > 2:
            self.kind = Podium(variant.players, misere)
        elif misere:
            self.kind = WinLoss(variant.players)
        else:
            self.kind = Margin(variant.players)

    def parse(self, text: str, first: str | None = None) -> Board:
        self.refuse_first(first)
        return self.start.parse(text)

    def format(self, position: Board) -> str:
        return str(position)

    def moves(self, position: Board) -> list[tuple[str, Board]]:
        names = position.names
        return [(names[segment], position.after(segment)) for segment in position.legal_segments()]

    def move_names(self, position: Board) -> list[str]:
        names = position.names
        return [names[segment] for segment in position.legal_segments()]

    def after(self, position: Board, move: str) -> Board:
        return position.after(self._segment_named[move])

    def retrace(self, position: Board) -> Trace[Board]:
        origin = self.start.parse(position.setup.text) if position.setup.text else self.start
        boards = itertools.accumulate(position.segments, Board.after, initial=origin)
        return Trace(list(boards), [position.names[segment] for segment in position.segments])

    def fresh_start(self, position: Board) -> Board:
        start = self.start
        if not position.setup.holes:
            return start
        return start.set_up(start.dots, FLATS, start.compensation_left, position.setup.holes)

    def list_actions(self) -> tuple[str, ...]:
        return tuple(self._segment_named)

    @cached_property
    def _segment_named(self) -> dict[str, Pair]:
        return {name: segment for segment, name in self.start.names.items()}

    def mover(self, position: Board) -> int:
        return position.mover

    def identity(self, position: Board) -> Hashable:
        return frozenset(position.drawn().items()), position.compensation_left, position.setup.text

    def final_value(self, position: Board) -> Value:
        if isinstance(self.kind, Podium):
            winner = position.mover if self.misere else (position.mover - 1) % len(self.players)
            return winner, winner
        return (WIN, 0) if self.misere else margin_value(position, _final_margin(position))


def margin_value(board: Board, margin: int) -> Value:
    """Return a margin together with the winner that it makes in this position."""
    return margin, FLATS if margin >= board.winning_margin else STEEPS


def _final_margin(board: Board) -> int:
    """Return the margin once the mover is stuck, and the other has drawn all that they can."""
    other = 1 - board.mover
    while True:
        to_come = board.legal_segments(other)
        dots = list(board.dots)
        for first, second in to_come:
            dots[other] |= (1 << first) | (1 << second)
        if tuple(dots) == board.dots:
            counts = board.segment_counts()
            counts[other] += len(to_come)
            return counts[FLATS] - counts[STEEPS]
        # The new dots may let them attach more, so go round again.
        board = board._replace(dots=tuple(dots))
