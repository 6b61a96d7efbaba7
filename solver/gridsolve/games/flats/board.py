"""A position as the segments that have been drawn.

This is the literal game. It checks and explains what users type, and uses no tricks, so that the
tables and the searches can be held against it.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from gridsolve.core.diagrams import read_diagram, write_diagram
from gridsolve.core.drawings import Drawings
from gridsolve.core.notation import (
    Direction,
    Pair,
    illegal_move,
    pair_directions,
    pair_names,
    parse_pair,
    place_name,
    split_moves,
)
from gridsolve.core.size import Size
from gridsolve.errors import BadInput
from gridsolve.games.flats.definitions import FLATS, STEEPS, Variant

__all__ = ["FLATS", "SIGNS", "SPENT", "STEEPS", "Board", "Setup"]

SIGNS = "FSD"
"""The signs for the dots of Flats, of Steeps, and of Slopes, who draws diagonals."""
SPENT = "spent"
"""After a diagram, this word says that the compensation has been used."""
_FREE = "."
_HOLE = "#"
_NOUNS = {
    Direction.FLAT: "flat",
    Direction.STEEP: "steep",
    Direction.RISING: "slope",
    Direction.FALLING: "slope",
}


class Setup(NamedTuple):
    """Where play began: the empty grid, or a diagram."""

    text: str = ""
    first: int = FLATS
    """The player who moves first from here."""
    holes: int = 0
    drawn: tuple[tuple[Pair, int], ...] = ()
    """Each segment that counts as drawn, with its player."""


class Board(NamedTuple):
    """A legal position. Dot `row * cols + col` is that bit of a mask, with row 0 at the bottom."""

    size: Size
    variant: Variant
    dots: tuple[int, ...]
    """The mask of each player's dots."""
    compensation_left: bool
    segments: tuple[Pair, ...] = ()
    """The segments played since the setup, in order."""
    setup: Setup = Setup()

    @classmethod
    def empty(cls, size: Size, variant: Variant) -> "Board":
        return cls(size, variant, (0,) * len(variant.own), variant.compensation)

    @property
    def mover(self) -> int:
        return (self.setup.first + len(self.segments)) % len(self.dots)

    @property
    def names(self) -> dict[Pair, str]:
        """The name of every segment of the grid, in board order."""
        return pair_names(self.size, self.variant.has_slopes)

    @property
    def winning_margin(self) -> int:
        """With two players, the least margin with which Flats wins: Steeps must run out first."""
        lead = sum(1 if player == FLATS else -1 for _, player in self.setup.drawn)
        return lead + 1 if self.setup.first == FLATS else lead

    @property
    def drawings(self) -> Drawings:
        """What a diagram of this game may hold."""
        return _drawings(self.size, self.variant)

    def __str__(self) -> str:
        names = self.names
        return " ".join([self.setup.text, *(names[segment] for segment in self.segments)]).lstrip()

    def continues(self, start: "Board") -> bool:
        """Return whether this position was reached from another by zero or more moves."""
        return self.setup == start.setup and self.segments[: len(start.segments)] == start.segments

    def drawn(self) -> dict[Pair, int]:
        """Return every segment on the board, with its player."""
        turns = enumerate(self.segments, self.setup.first)
        return dict(self.setup.drawn) | {segment: turn % len(self.dots) for turn, segment in turns}

    def segment_counts(self) -> list[int]:
        """Return how many segments each player has on the board."""
        players = len(self.dots)
        counts = []
        for player in range(players):
            first_turn = (player - self.setup.first) % players
            counts.append(len(self.segments[first_turn::players]))
        for _, player in self.setup.drawn:
            counts[player] += 1
        return counts

    def legal_segments(self, player: int | None = None) -> list[Pair]:
        """Return in board order what a player may draw, by default the player to move."""
        if player is None:
            player = self.mover
        own = self.dots[player]
        barred = (sum(self.dots) - own) | self.setup.holes
        drawn = self.drawn()
        may_stray = player == STEEPS and self.compensation_left
        permissions = _permissions(self.size, self.variant, player)
        return [
            segment
            for segment, ends, anywhere, attached, is_flat in permissions
            if not ends & barred
            and (anywhere or (attached and ends & own) or (may_stray and is_flat))
            and segment not in drawn
        ]

    def after(self, segment: Pair) -> "Board":
        """Return the position after a segment that is known to be legal."""
        mover = self.mover
        dots = list(self.dots)
        dots[mover] |= _ends(segment)
        compensation_left = self.compensation_left and not self._is_stray(segment, mover)
        segments = (*self.segments, segment)
        return Board(self.size, self.variant, tuple(dots), compensation_left, segments, self.setup)

    def play(self, text: str) -> "Board":
        """Return the position after typed moves.

        Raise BadInput with the first illegal move and the rule that it breaks.
        """
        board = self
        for number, word in enumerate(split_moves(text), len(self.segments) + 1):
            try:
                segment = parse_pair(word, self.size, self.variant.has_slopes)
            except BadInput as error:
                raise illegal_move(number, word, error) from None
            if reason := board.objection(segment):
                if not board.legal_segments():
                    reason = f"comes after the end: {board._title(board.mover)} has no move left"
                raise illegal_move(number, word, reason)
            board = board.after(segment)
        return board

    def parse(self, text: str) -> "Board":
        """On the empty board, read typed moves, or a diagram and then any moves."""
        diagram = read_diagram(text, self.drawings)
        if not diagram:
            return self.play(text)
        # The first sign is that of a free dot, and the last that of a hole.
        *dots, holes = (
            sum(1 << dot for dot, sign in enumerate(diagram.signs) if sign == wanted)
            for wanted in self.drawings.signs[1:]
        )
        moves = diagram.rest
        compensation_left = self.variant.compensation
        first_word, _, other_words = moves.partition(" ")
        if first_word == SPENT:
            if not self.variant.compensation:
                title = self.variant.title
                raise BadInput(f"{title} has no compensation, so it cannot be {SPENT}.")
            moves = other_words
            compensation_left = False
        assert diagram.mover is not None
        return self.set_up(tuple(dots), diagram.mover, compensation_left, holes).play(moves)

    def set_up(
        self, dots: tuple[int, ...], mover: int, compensation_left: bool, holes: int = 0
    ) -> "Board":
        """Return the position of a diagram on this grid."""
        signs = [_FREE] * self.size.cells
        for sign, mask in (*zip(SIGNS, dots, strict=False), (_HOLE, holes)):
            for dot in range(len(signs)):
                if (mask >> dot) & 1:
                    signs[dot] = sign
        words = [write_diagram(signs, self.size), self.variant.players[mover]]
        if self.variant.compensation and not compensation_left:
            words.append(SPENT)
        setup = Setup(" ".join(words), mover, holes, tuple(self._between_own(dots)))
        return Board(self.size, self.variant, dots, compensation_left, (), setup)

    def objection(self, segment: Pair) -> str | None:
        """Return the rule that the player to move would break by drawing a segment, if any."""
        mover = self.mover
        if segment in self.segments or any(segment == drawn for drawn, _ in self.setup.drawn):
            return "is already drawn"
        for dot in segment:
            if (self.setup.holes >> dot) & 1:
                return f"ends at {place_name(dot, self.size)}, where there is no dot"
            for other, dots in enumerate(self.dots):
                if other != mover and (dots >> dot) & 1:
                    return f"touches {self._title(other)}'s dot {place_name(dot, self.size)}"
        if not self._is_stray(segment, mover):
            return None

        direction = self._direction(segment)
        compensated = self.variant.compensation and mover == STEEPS and direction is Direction.FLAT
        if compensated and self.compensation_left:
            return None
        noun = _NOUNS[direction]
        title = self._title(mover)
        if direction not in self.variant.attached:
            return f"is a {noun}, and {title} draws only {self.variant.players[mover]}"
        reason = f"is a {noun} that touches none of {title}'s dots"
        return f"{reason}, and the compensation is spent" if compensated else reason

    def _between_own(self, dots: tuple[int, ...]) -> Iterator[tuple[Pair, int]]:
        """Yield each segment that a player may draw between two of their dots, with that player."""
        for player, own in enumerate(dots):
            permissions = _permissions(self.size, self.variant, player)
            for segment, ends, anywhere, attached, _ in permissions:
                if (ends & own) == ends and (anywhere or attached):
                    yield segment, player

    def _is_stray(self, segment: Pair, player: int) -> bool:
        """Return whether a segment is neither of the player's own kind nor allowed as attached."""
        direction = self._direction(segment)
        if direction in self.variant.own[player]:
            return False
        return not (direction in self.variant.attached and self.dots[player] & _ends(segment))

    def _direction(self, segment: Pair) -> Direction:
        return pair_directions(self.size, self.variant.has_slopes)[segment]

    def _title(self, player: int) -> str:
        return self.variant.players[player].title()


def _ends(segment: Pair) -> int:
    """Return the mask of a segment's two dots."""
    first, second = segment
    return (1 << first) | (1 << second)


@functools.cache
def _drawings(size: Size, variant: Variant) -> Drawings:
    signs = _FREE + SIGNS[: len(variant.players)] + _HOLE
    return Drawings(size, signs.lower(), variant.players)


@functools.cache
def _permissions(
    size: Size, variant: Variant, player: int
) -> list[tuple[Pair, int, bool, bool, bool]]:
    """Return a row for each segment of a grid, as a plain tuple since those unpack fastest.

    A row has the segment, its two dots, whether the player may draw it anywhere, whether they may
    draw it attached to a dot of their own, and whether it is a flat.
    """
    rows = []
    for segment, direction in pair_directions(size, variant.has_slopes).items():
        anywhere = direction in variant.own[player]
        attached = direction in variant.attached
        rows.append((segment, _ends(segment), anywhere, attached, direction is Direction.FLAT))
    return rows
