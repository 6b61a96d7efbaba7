"""Positions of Straight and Articulated by their literal rules, and who wins with so many points.

A dot is its row and its column, counted from 0 at the bottom left. A segment is its two dots, of
which the left or lower one comes first.
"""

import re
from dataclasses import dataclass, field

from .errors import Refused
from .reading import PLAYERS

FLATS = 0
STEEPS = 1
MOST_DOTS = 128

Dot = tuple[int, int]
Segment = tuple[Dot, Dot]

_MOVE = re.compile("([a-z]{1,2})([0-9]{1,3})-([a-z]{1,2})([0-9]{1,3})")


@dataclass
class Board:
    """A position. It begins as the empty grid."""

    is_articulated: bool
    rows: int
    cols: int
    mover: int = FLATS
    compensation: bool = field(init=False)
    """Whether Steeps may still draw one flat that is attached to nothing."""
    dots: set[Dot] = field(init=False)
    """All of them but the holes."""
    owners: dict[Dot, int] = field(default_factory=dict)
    drawn: dict[Segment, int] = field(default_factory=dict)
    """Each segment on the board, with its player."""

    def __post_init__(self) -> None:
        if self.rows * self.cols > MOST_DOTS:
            raise Refused(f"a grid of {self.rows}x{self.cols} has more than {MOST_DOTS} dots")
        self.compensation = self.is_articulated
        self.dots = {(row, col) for row in range(self.rows) for col in range(self.cols)}

    def segments(self, direction: int) -> set[Segment]:
        """Return all the flats or all the steeps, drawn or not."""
        up, right = (0, 1) if direction == FLATS else (1, 0)
        candidates = (((row, col), (row + up, col + right)) for row, col in self.dots)
        return {(first, second) for first, second in candidates if second in self.dots}

    def follow(self, position: str) -> None:
        """Go from the empty grid to a position: perhaps a diagram, and then any moves."""
        words = position.split()
        if len(words) >= 2 and words[1] in PLAYERS:
            self._set_up(words[0].split("/"), PLAYERS.index(words[1]))
            del words[:2]
            if self.is_articulated and words[:1] == ["spent"]:
                self.compensation = False
                del words[0]
        for move in words:
            self._play(move)

    def _set_up(self, rows_from_top: list[str], mover: int) -> None:
        """In a diagram, each segment that a player could draw between two own dots is drawn."""
        is_well_formed = all(re.fullmatch("[.FS#]" * self.cols, row) for row in rows_from_top)
        if len(rows_from_top) != self.rows or not is_well_formed:
            raise Refused("the diagram does not fit the grid")
        for row, signs in enumerate(reversed(rows_from_top)):
            for col, sign in enumerate(signs):
                if sign == "#":
                    self.dots.remove((row, col))
                elif sign != ".":
                    self.owners[row, col] = FLATS if sign == "F" else STEEPS
        self.mover = mover
        for direction in (FLATS, STEEPS):
            for first, second in self.segments(direction):
                owner = self.owners.get(first)
                is_between_own = owner is not None and owner == self.owners.get(second)
                if is_between_own and (self.is_articulated or owner == direction):
                    self.drawn[first, second] = self.owners[first]

    def _play(self, move: str) -> None:
        segment = _segment_named(move)
        mover, opponent = self.mover, 1 - self.mover
        owners = [self.owners.get(dot) for dot in segment]
        if segment not in self.segments(FLATS) | self.segments(STEEPS) or segment in self.drawn:
            raise Refused(f"{move} is not a segment that is left to draw")
        if opponent in owners:
            raise Refused(f"{move} touches a dot of {PLAYERS[opponent]}")
        is_attached = self.is_articulated and mover in owners
        if segment not in self.segments(mover) and not is_attached:
            if not (mover == STEEPS and self.compensation):
                raise Refused(f"{PLAYERS[mover]} may not draw {move}")
            self.compensation = False
        self.drawn[segment] = mover
        self.owners |= dict.fromkeys(segment, mover)
        self.mover = opponent

    # Lemma 1: points decide.

    @property
    def all_points(self) -> int:
        segments = len(self.segments(FLATS)) + len(self.segments(STEEPS))
        return 2 * segments if self.is_articulated else segments

    @property
    def par(self) -> int:
        """The points with which Flats ends with as many segments as Steeps, a margin of 0."""
        return self.all_points // 2 if self.is_articulated else len(self.segments(STEEPS))

    @property
    def winning_margin(self) -> int:
        """The least final margin with which Flats wins, by having the last move."""
        lead = sum(1 if player == FLATS else -1 for player in self.drawn.values())
        return lead + 1 if self.mover == FLATS else lead

    def verdict(self, flats_points: int | None, steeps_points: int | None) -> str:
        """Say what follows if the players are sure of these points. None is no claim."""
        lowest = (flats_points or 0) - self.par
        highest = self.all_points - (steeps_points or 0) - self.par
        if lowest >= self.winning_margin:
            winner = "Flats"
        elif highest < self.winning_margin:
            winner = "Steeps"
        else:
            raise Refused("its parts do not decide who wins")
        if lowest == highest and None not in (flats_points, steeps_points):
            return f"{winner} wins, and the margin is {lowest:+}."
        return f"{winner} wins."


def _segment_named(move: str) -> Segment:
    """Read a name such as b2-c2. The columns after z are aa, ab and so on."""
    match = _MOVE.fullmatch(move)
    if match is None:
        raise Refused(f"{move[:20]!a} is not a move")

    def dot(letters: str, digits: str) -> Dot:
        col = 0
        for letter in letters:
            col = 26 * col + ord(letter) - ord("a") + 1
        return int(digits) - 1, col - 1

    return dot(match[1], match[2]), dot(match[3], match[4])
