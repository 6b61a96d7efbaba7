"""A position over drawn segments. It checks and explains what users type, and uses no tricks."""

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
"""The dots of Flats, Steeps and Slopes, who draws diagonals."""
_FREE, _HOLE, SPENT = ".", "#", "spent"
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
    holes: int = 0
    drawn: tuple[tuple[Pair, int], ...] = ()
    """Each segment that counts as drawn, with its player."""


class Board(NamedTuple):
    """A legal position. Dot `row * cols + col` is that bit of a mask, with row 0 at the bottom."""

    size: Size
    variant: Variant
    dots: tuple[int, ...]
    """Each player's."""
    compensation_left: bool
    segments: tuple[Pair, ...] = ()
    """Those played, in order."""
    setup: Setup = Setup()

    @classmethod
    def empty(cls, size: Size, variant: Variant) -> "Board":
        return cls(size, variant, (0,) * len(variant.own), variant.compensation)

    @property
    def mover(self) -> int:
        return (self.setup.first + len(self.segments)) % len(self.dots)

    @property
    def names(self) -> dict[Pair, str]:
        """Of every segment of the grid, in board order."""
        return pair_names(self.size, self.variant.has_slopes)

    @property
    def winning_margin(self) -> int:
        """With two players, the least margin with which Flats wins: Steeps must run out first."""
        lead = sum(1 if player == FLATS else -1 for _, player in self.setup.drawn)
        return lead + (self.setup.first == FLATS)

    @property
    def drawings(self) -> Drawings:
        return _drawings(self.size, self.variant)

    def __str__(self) -> str:
        return " ".join([self.setup.text, *map(self.names.__getitem__, self.segments)]).lstrip()

    def drawn(self) -> dict[Pair, int]:
        """Every segment on the board, with its player."""
        played = enumerate(self.segments, self.setup.first)
        return dict(self.setup.drawn) | {segment: turn % len(self.dots) for turn, segment in played}

    def segment_counts(self) -> list[int]:
        """How many segments each player has on the board."""
        players = len(self.dots)
        counts = [
            len(self.segments[(player - self.setup.first) % players :: players])
            for player in range(players)
        ]
        for _, player in self.setup.drawn:
            counts[player] += 1
        return counts

    def legal_segments(self, player: int | None = None) -> list[Pair]:
        """In board order. None are left when the player, by default the one to move, is stuck."""
        player = self.mover if player is None else player
        own, drawn = self.dots[player], self.drawn()
        barred = sum(self.dots) - own | self.setup.holes
        may_stray = player == STEEPS and self.compensation_left
        return [
            segment
            for segment, ends, anywhere, attached, is_flat in _permissions(
                self.size, self.variant, player
            )
            if not ends & barred
            and (anywhere or (attached and ends & own) or (may_stray and is_flat))
            if segment not in drawn
        ]

    def after(self, segment: Pair) -> "Board":
        """The position after a segment that is known to be legal."""
        mover, dots = self.mover, list(self.dots)
        left = self.compensation_left and not self._is_stray(segment, mover)
        dots[mover] |= 1 << segment[0] | 1 << segment[1]
        return Board(
            self.size, self.variant, tuple(dots), left, (*self.segments, segment), self.setup
        )

    def play(self, text: str) -> "Board":
        """The position after typed moves. Raises BadInput with the move and the rule that it breaks."""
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
        """On the empty board: typed moves, or a diagram and then any moves."""
        signs = self.drawings.signs
        if not (diagram := read_diagram(text, self.drawings)):
            return self.play(text)
        *dots, holes = (
            sum(1 << dot for dot, at in enumerate(diagram.signs) if at == sign)
            for sign in signs[1:]
        )
        word, _, after_word = diagram.rest.partition(" ")
        if word == SPENT and not self.variant.compensation:
            raise BadInput(f"{self.variant.title} has no compensation, so it cannot be {SPENT}.")
        left = self.variant.compensation and word != SPENT
        assert diagram.mover is not None
        return self.set_up(tuple(dots), diagram.mover, left, holes).play(
            after_word if word == SPENT else diagram.rest
        )

    def set_up(
        self, dots: tuple[int, ...], mover: int, compensation_left: bool, holes: int = 0
    ) -> "Board":
        """The position of a diagram on this grid."""
        signs = [_FREE] * self.size.cells
        for sign, mask in (*zip(SIGNS, dots, strict=False), (_HOLE, holes)):
            signs = [sign if mask >> dot & 1 else other for dot, other in enumerate(signs)]
        spent = [SPENT] if self.variant.compensation and not compensation_left else []
        text = " ".join([write_diagram(signs, self.size), self.variant.players[mover], *spent])
        setup = Setup(text, mover, holes, tuple(self._between_own(dots)))
        return Board(self.size, self.variant, dots, compensation_left, (), setup)

    def objection(self, segment: Pair) -> str | None:
        """The rule that the player to move would break by drawing a segment, if any."""
        mover, way = self.mover, self._direction(segment)
        if segment in self.segments or any(segment == drawn for drawn, _ in self.setup.drawn):
            return "is already drawn"
        for dot in segment:
            if self.setup.holes >> dot & 1:
                return f"ends at {place_name(dot, self.size)}, where there is no dot"
            for other, dots in enumerate(self.dots):
                if other != mover and dots >> dot & 1:
                    return f"touches {self._title(other)}'s dot {place_name(dot, self.size)}"
        compensated = self.variant.compensation and mover == STEEPS and way is Direction.FLAT
        if not self._is_stray(segment, mover) or (compensated and self.compensation_left):
            return None
        if way not in self.variant.attached:
            return f"is a {_NOUNS[way]}, and {self._title(mover)} draws only {self.variant.players[mover]}"
        reason = f"is a {_NOUNS[way]} that touches none of {self._title(mover)}'s dots"
        return reason + (", and the compensation is spent" if compensated else "")

    def _between_own(self, dots: tuple[int, ...]) -> Iterator[tuple[Pair, int]]:
        for player, own in enumerate(dots):
            for segment, ends, anywhere, attached, _ in _permissions(
                self.size, self.variant, player
            ):
                if ends & own == ends and (anywhere or attached):
                    yield segment, player

    def _is_stray(self, segment: Pair, player: int) -> bool:
        """Neither of the player's own kind, nor allowed by touching their dots."""
        way, own = self._direction(segment), self.dots[player]
        touches = (own >> segment[0] | own >> segment[1]) & 1
        return way not in self.variant.own[player] and not (
            touches and way in self.variant.attached
        )

    def _direction(self, segment: Pair) -> Direction:
        return pair_directions(self.size, self.variant.has_slopes)[segment]

    def _title(self, player: int) -> str:
        return self.variant.players[player].title()


@functools.cache
def _drawings(size: Size, variant: Variant) -> Drawings:
    signs = _FREE + SIGNS[: len(variant.players)] + _HOLE
    return Drawings(size, signs.lower(), variant.players)


@functools.cache
def _permissions(
    size: Size, variant: Variant, player: int
) -> list[tuple[Pair, int, bool, bool, bool]]:
    """Each segment, its two dots, whether the player may draw it anywhere or attached, and whether it is a flat."""
    return [
        (
            pair,
            1 << pair[0] | 1 << pair[1],
            way in variant.own[player],
            way in variant.attached,
            way is Direction.FLAT,
        )
        for pair, way in pair_directions(size, variant.has_slopes).items()
    ]
