"""The rules of every variant of Flats and Steeps, in normal and in misère play."""

from collections.abc import Hashable

from gridsolve.core.kinds import WIN, Margin, Podium, WinLoss
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.size import Size
from gridsolve.core.values import Value
from gridsolve.games.flats.board import SPENT, Board
from gridsolve.games.flats.definitions import FLATS, STEEPS, Variant


class FlatsRules(Ruleset[Board]):
    keywords = (SPENT,)

    def __init__(self, variant: Variant, size: Size, misere: bool = False) -> None:
        self.variant, self.size, self.misere = variant, size, misere
        self.title, self.start = "Misère " * misere + variant.title, Board.empty(size, variant)
        self.drawings = self.start.drawings
        players = variant.players
        self.kind = (
            Podium(players, misere)
            if len(players) > 2
            else WinLoss(players)
            if misere
            else Margin(players)
        )

    def parse(self, text: str, first: str | None = None) -> Board:
        self.refuse_first(first)
        return self.start.parse(text)

    def format(self, position: Board) -> str:
        return str(position)

    def moves(self, position: Board) -> list[tuple[str, Board]]:
        names = position.names
        return [(names[segment], position.after(segment)) for segment in position.legal_segments()]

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
    return margin, FLATS if margin >= board.winning_margin else STEEPS


def _final_margin(board: Board) -> int:
    """The player to move is stuck, and stays so while the other draws all that they can."""
    other = 1 - board.mover
    while True:
        to_come, dots = board.legal_segments(other), list(board.dots)
        for first, second in to_come:
            dots[other] |= 1 << first | 1 << second
        if tuple(dots) == board.dots:
            players = [*board.drawn().values(), *[other] * len(to_come)]
            return players.count(FLATS) - players.count(STEEPS)
        board = board._replace(dots=tuple(dots))
