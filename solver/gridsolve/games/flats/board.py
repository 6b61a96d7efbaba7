"""The rules over drawn segments. They check and explain what users type, and use no tricks."""

from dataclasses import dataclass

from gridsolve.core.size import Size
from gridsolve.errors import BadInput
from gridsolve.games.notation import Pair, illegal_move, is_upright, pair_names, parse_pair, place_name, split_moves

FLATS, STEEPS = 0, 1
PLAYERS = ("flats", "steeps")


@dataclass(frozen=True, slots=True)
class Board:
    """A legal position. Dot `row * cols + col` is that bit of a mask, with row 0 at the bottom."""

    size: Size
    articulated: bool
    segments: tuple[Pair, ...] = ()
    """In the order drawn, so Flats's are the even ones."""
    dots: tuple[int, int] = (0, 0)
    """The dots that Flats's and Steeps's segments touch."""
    compensation_spent: bool = False

    @property
    def mover(self) -> int:
        return len(self.segments) % 2

    @property
    def compensation_left(self) -> bool:
        return self.articulated and not self.compensation_spent

    def __str__(self) -> str:
        names = pair_names(self.size)
        return " ".join(names[segment] for segment in self.segments)

    def objection(self, segment: Pair) -> str | None:
        """The rule that the player to move would break by drawing a segment, if any."""
        if segment in self.segments:
            return "is already drawn"
        opponent = 1 - self.mover
        for dot in segment:
            if self.dots[opponent] >> dot & 1:
                return f"touches {PLAYERS[opponent].title()}'s dot {place_name(dot, self.size)}"
        if not self._is_stray(segment) or (self.mover == STEEPS and self.compensation_left):
            return None
        player, other = PLAYERS[self.mover].title(), PLAYERS[opponent][:-1]
        if not self.articulated:
            return f"is a {other}, and {player} draws only {PLAYERS[self.mover]}"
        reason = f"is a {other} that touches none of {player}'s dots"
        return reason + (", and the compensation is spent" if self.mover == STEEPS else "")

    def legal_segments(self) -> list[Pair]:
        """In board order. None are left when the player to move has lost."""
        return [segment for segment in pair_names(self.size) if self.objection(segment) is None]

    def after(self, segment: Pair) -> "Board":
        """The position after a segment that is known to be legal."""
        ends = 1 << segment[0] | 1 << segment[1]
        flats, steeps = self.dots
        dots = (flats, steeps | ends) if self.mover else (flats | ends, steeps)
        spent = self.compensation_spent or self._is_stray(segment)
        return Board(self.size, self.articulated, (*self.segments, segment), dots, spent)

    def play(self, text: str) -> "Board":
        """The position after typed moves. Raises BadInput with the move and the rule that it breaks."""
        board = self
        for number, word in enumerate(split_moves(text), len(self.segments) + 1):
            try:
                segment = parse_pair(word, self.size)
            except BadInput as error:
                raise illegal_move(number, word, error) from None
            if reason := board.objection(segment):
                if not board.legal_segments():
                    reason = f"comes after the end: {PLAYERS[board.mover].title()} has no move left"
                raise illegal_move(number, word, reason)
            board = board.after(segment)
        return board

    def _is_stray(self, segment: Pair) -> bool:
        """In the opponent's direction, and not allowed by articulation."""
        if is_upright(segment, self.size) == (self.mover == STEEPS):
            return False
        own = self.dots[self.mover]
        return not (self.articulated and (own >> segment[0] | own >> segment[1]) & 1)
