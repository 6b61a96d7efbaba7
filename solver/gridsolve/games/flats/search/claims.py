"""Claims about the pieces of a cut: how each is searched, and how it counts toward the whole grid.

Here every piece lies as it would on a wide grid, with Flats as the cutter. On a wide grid the
cutter begins. A tall grid is turned by a quarter, after which the cutter moves second.

In Straight a piece is an ordinary grid. In Articulated the opponent may attach on both sides of a
cut, so a piece is a diagram in which they own an added column beyond each of its cuts.
"""

from dataclasses import dataclass
from typing import NamedTuple

from gridsolve.core.size import Size
from gridsolve.core.source import Piece
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import ARTICULATED, FLATS, STEEPS, STRAIGHT, Variant
from gridsolve.games.flats.search.grid_game import GridGame, node_of
from gridsolve.games.flats.search.pieces import AskPiece

_COLUMNS_FOR_THE_COMPENSATION = 3
"""The compensation costs Flats at most the points of so many columns, wherever it falls."""


class Role(NamedTuple):
    """What sets a piece apart from others of its length."""

    mover: int
    added_columns: int
    """In Articulated, 1 for a piece at an end of the grid, and 2 for an inner one."""


class Claim(NamedTuple):
    """That the cutter is sure of a margin in a piece. The length leaves out any added columns."""

    length: int
    role: Role
    margin: int


@dataclass(frozen=True)
class CutRules:
    """How the wide grids, or else the tall ones, that have this shorter side are cut."""

    variant: Variant
    side: int
    cutter_begins: bool

    @property
    def inner_role(self) -> Role:
        """The role of the pieces of which there may be any number."""
        return Role(STEEPS, 2 if self.variant is ARTICULATED else 0)

    @property
    def single_roles(self) -> list[Role]:
        """The roles that one piece each must fill. The first of those lies at the left end."""
        if self.variant is STRAIGHT:
            return [Role(FLATS, 0)] if self.cutter_begins else []
        return [Role(FLATS if self.cutter_begins else STEEPS, 1), Role(STEEPS, 1)]

    @property
    def points_per_cut(self) -> int:
        """What the two added columns at a cut have taken from the margins of their pieces."""
        return 3 * self.side - 2 if self.variant is ARTICULATED else 0

    @property
    def cost_of_compensation(self) -> int:
        """On a tall grid the cutter is really Steeps, who need not use the compensation."""
        if self.variant is STRAIGHT or not self.cutter_begins:
            return 0
        points_of_a_column = 4 * self.side - 2
        return _COLUMNS_FOR_THE_COMPENSATION * points_of_a_column

    @property
    def winning_margin(self) -> int:
        """On a tall grid the cutter is really Steeps, who wins with a margin of 0."""
        return 1 if self.cutter_begins else 0

    def estimate(self, length: int, role: Role) -> float:
        """Return the network's guess at the cutter's margin in a piece."""
        board, is_turned = self._searched_board(length, role)
        estimate = GridGame.of(board).searcher(0).estimate(node_of(board))
        return -estimate if is_turned else estimate

    def holds(self, claim: Claim, ask: AskPiece) -> bool:
        board, is_turned = self._searched_board(claim.length, claim.role)
        if is_turned:
            return not ask(GridGame.of(board), node_of(board), 1 - claim.margin)
        return ask(GridGame.of(board), node_of(board), claim.margin)

    def opening_move(self, opening: Claim, ask: AskPiece) -> str:
        """Return a move that keeps the margin of the first piece.

        That piece lies at the left, so the move has the same name on the whole grid.
        """
        board, _ = self._searched_board(opening.length, opening.role)
        grid = GridGame.of(board)
        searcher = grid.searcher(0)
        replies = {
            node_of(board.after(segment)): board.names[segment]
            for segment in board.legal_segments()
        }
        ranked = sorted(replies, key=lambda reply: searcher.cost(reply, opening.margin))
        return next(replies[reply] for reply in ranked if ask(grid, reply, opening.margin))

    def as_piece(self, claim: Claim, copies: int, is_first: bool) -> Piece:
        """Return a piece as it lies on the real grid. On a tall one the players change places."""
        length, role, margin = claim
        is_turned = not self.cutter_begins
        size = str(self._size(length, role, is_turned))
        position = self._diagram(length, role, is_turned) or None
        correction = -self.cost_of_compensation if is_first else self.points_per_cut
        if is_turned:
            first = self.variant.players[1 - role.mover]
            return Piece(size, copies, first, None, -margin, position, -correction or None)
        first = self.variant.players[role.mover]
        return Piece(size, copies, first, margin, None, position, correction or None)

    def _searched_board(self, length: int, role: Role) -> tuple[Board, bool]:
        """Return the start of a piece, and whether it is turned by a quarter.

        Turning changes the sign of the margin. It makes a piece of Straight in which Steeps begins
        into an ordinary grid, whose proofs may be kept already.
        """
        is_turned = self.variant is STRAIGHT and role.mover == STEEPS
        empty = Board.empty(self._size(length, role, is_turned), self.variant)
        return empty.parse(self._diagram(length, role, is_turned)), is_turned

    def _size(self, length: int, role: Role, is_turned: bool) -> Size:
        whole_length = length + role.added_columns
        return Size(whole_length, self.side) if is_turned else Size(self.side, whole_length)

    def _diagram(self, length: int, role: Role, is_turned: bool) -> str:
        """Return the position of a piece, which is empty if it has no added columns."""
        if not role.added_columns:
            return ""
        opponent = "F" if is_turned else "S"
        row = "." * length + opponent
        if role.added_columns == 2:
            row = opponent + row
        rows = [dot * self.side for dot in row] if is_turned else [row] * self.side
        mover = 1 - role.mover if is_turned else role.mover
        return f"{'/'.join(rows)} {self.variant.players[mover]} spent"
