"""Lemmas 10 and 11: who wins a long grid, given the points that are sure in some pieces of it.

The cutter is the player whose segments run along the grid. A tall grid is turned by a quarter, so
that here the grid is always wide and the cutter is always Flats. On a turned one, Steeps begins.

A piece has one of three roles. Flats moves first in the `opening` piece, and second in an `end` or
an `inner` one. In Articulated, Steeps owns an added column beyond each cut of a piece. An inner
piece has two cuts, and the others have one.
"""

import math
from collections.abc import Sequence

from .boards import FLATS, Board
from .errors import Refused
from .reading import Certificate, Part, Piece

LONGEST_ADDED_UP = 5000
"""Pieces are added up to this length. A longer grid is this one with more of one piece."""
_SHORTEST_WITH_COMPENSATION = 7
_POINTS_FOR_THE_COMPENSATION = 30
_MOST_LISTED = 12


class Cut:
    """The grids with one short side and one orientation, and those of them that some parts win."""

    def __init__(self, certificate: Certificate) -> None:
        self.game = certificate.game
        self.is_wide = certificate.cols >= certificate.rows
        self.side, self.length = sorted([certificate.rows, certificate.cols])
        self.winner = "Flats" if self.is_wide else "Steeps"
        self._is_articulated = certificate.game == "articulated"
        if self._is_articulated and self.side != 3:
            raise Refused("cuts of Articulated are for a shorter side of 3")
        if any(part.hero != FLATS or not part.piece for part in certificate.parts):
            raise Refused("each part of a cut must give the points of flats in a piece")

        # A column adds so many points to what Flats needs. A piece's surplus is what it has more.
        self._needed_per_column = 2 * self.side - 1 if self._is_articulated else self.side - 1
        self._surpluses = {
            role: self._surpluses_of(role, certificate.parts)
            for role in ("opening", "end", "inner")
        }
        inner = self._surpluses["inner"]
        richest = max(inner, key=lambda length: inner[length] / length, default=0)
        self.period = richest if richest and inner[richest] >= 0 else None
        """The length of a piece that can be added to any grid that is won."""
        self._won = self._lengths_won()

    def board_of(self, piece: Piece) -> Board:
        """Return the position in which a piece begins."""
        left = right = ""
        if self._is_articulated:
            left, right = "S" if piece.role == "inner" else "", "S"
        board = Board(self._is_articulated, self.side, len(left) + piece.length + len(right))
        diagram = "/".join([left + "." * piece.length + right] * self.side)
        mover = "flats" if piece.role == "opening" else "steeps"
        board.follow(f"{diagram} {mover}")
        board.compensation = False
        return board

    def wins(self, length: int) -> bool:
        """Say whether the pieces win the grid of this length."""
        if self.period and length > LONGEST_ADDED_UP:
            copies = -(-(length - LONGEST_ADDED_UP) // self.period)
            length -= copies * self.period
        return length in self._won

    def verdict(self) -> str:
        """Say who wins the certificate's own grid."""
        if not self.wins(self.length):
            raise Refused("its pieces do not add up to a win")
        return f"{self.winner} wins."

    def all_from(self) -> int | None:
        """Return the least length that is won along with all longer ones, if there is one."""
        first = max(set(range(LONGEST_ADDED_UP + 1)) - self._won) + 1
        # A piece of `period` columns can be added to any grid that is won. So once that many
        # lengths in a row are won, all longer ones are too.
        if self.period and first + self.period <= LONGEST_ADDED_UP:
            return first
        return None

    def won_below(self, limit: int) -> list[int]:
        """Return the lengths below a limit that the pieces win, in ascending order."""
        return [length for length in range(limit) if self.wins(length)]

    def family_in_words(self) -> str:
        """Say which grids the pieces win."""
        size = f"{self.side}xN" if self.is_wide else f"Nx{self.side}"
        opening = f"{self.winner} wins {self.game} {size}"
        if first := self.all_from():
            shorter = self.won_below(first)
            also = f", and for N = {_listed(shorter)}" if shorter else ""
            return f"{opening} for every N from {first} on{also}."
        if self.period:
            least = [
                length for length in sorted(self._won) if length - self.period not in self._won
            ]
            return f"{opening} for N = {_listed(least)}, plus any multiple of {self.period}."
        return f"{opening} for N = {_listed(sorted(self._won))}."

    def _surpluses_of(self, role: str, parts: Sequence[Part]) -> dict[int, int]:
        """Return the best surplus for each length of a piece with this role."""
        surpluses: dict[int, int] = {}
        for part in sorted(parts, key=lambda part: part.goal):
            assert part.piece
            if part.piece.length == 0:
                raise Refused("a piece has no columns")
            if part.piece.role == role:
                needed = self._needed_per_column * part.piece.length
                surpluses[part.piece.length] = part.goal - needed
        return surpluses

    def _lengths_won(self) -> set[int]:
        """Fill each length with the pieces at its ends and any inner ones, for the most surplus."""
        ends = ["opening"] if self.is_wide else []
        least_surplus = 1 if self.is_wide else 0  # Steeps, who moves second, wins a margin of 0.
        shortest = 1
        if self._is_articulated:
            ends = ["opening" if self.is_wide else "end", "end"]
            least_surplus -= self.side  # A grid has one column of flats fewer than it has of dots.
            if self.is_wide:  # On a tall grid the compensation is the cutter's, and is not used.
                least_surplus += _POINTS_FOR_THE_COMPENSATION
                shortest = _SHORTEST_WITH_COMPENSATION

        lengths = range(LONGEST_ADDED_UP + 1)
        best = [0.0] + [-math.inf] * LONGEST_ADDED_UP

        def best_ending_with(role: str, length: int) -> float:
            fitting = (one for one in self._surpluses[role].items() if one[0] <= length)
            return max((best[length - own] + gain for own, gain in fitting), default=-math.inf)

        for role in ends:
            best = [best_ending_with(role, length) for length in lengths]
        for length in lengths:
            best[length] = max(best[length], best_ending_with("inner", length))
        return {length for length in lengths[shortest:] if best[length] >= least_surplus}


def _listed(lengths: Sequence[int]) -> str:
    """List some ascending lengths. Three or more in a row are written as a range."""
    runs: list[list[int]] = []
    for length in lengths:
        if runs and runs[-1][-1] == length - 1:
            runs[-1].append(length)
        else:
            runs.append([length])
    listed = ", ".join(
        f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run))
        for run in runs[:_MOST_LISTED]
    )
    others = sum(map(len, runs[_MOST_LISTED:]))
    return f"{listed} and {others} more" if others else listed
