"""Says which parts a certificate needs, for a position or for the pieces of a cut."""

from collections.abc import Iterable

from gridsolve.core.size import Size
from gridsolve.core.source import Piece
from gridsolve.games.flats.board import FLATS, STEEPS, Board
from gridsolve.games.flats.checker import boards, reading
from gridsolve.games.flats.checker.checking import conclusion_of
from gridsolve.games.flats.checker.reading import Certificate, Part
from gridsolve.games.flats.definitions import Variant
from gridsolve.games.flats.search.ownership import OwnershipRules
from gridsolve.games.flats.search.problem import variant_of


def outline_of_position(board: Board, winner: int, margin: int | None) -> Certificate:
    """Return a certificate of a board's winner or exact margin, in which the moves are lacking."""
    ownership = OwnershipRules(board.size, board.variant.is_articulated, board.setup.holes)
    if margin is not None:
        margins = {FLATS: margin, STEEPS: margin}
    elif winner == FLATS:
        margins = {FLATS: board.winning_margin}
    else:
        margins = {STEEPS: board.winning_margin - 1}
    parts = [_part(ownership, hero, its_margin) for hero, its_margin in margins.items()]
    return _with_claim(Certificate("", board.variant.name, *board.size, str(board), parts))


def outline_of_cut(variant: Variant, size: Size, pieces: Iterable[Piece]) -> Certificate:
    """Do the same for a cut. Of several pieces that are alike, the one of most margin is taken."""
    parts = sorted((_part_of_piece(variant, size, one) for one in pieces), key=lambda one: one.goal)
    strongest = {part.piece: part for part in parts}
    return _with_claim(Certificate("", variant.name, *size, None, [*strongest.values()]))


def size_and_holes(board: boards.Board) -> tuple[Size, int]:
    """Return the grid of one of the checker's boards, as the search takes it."""
    size = Size(board.rows, board.cols)
    dots = sum(1 << (row * board.cols + col) for row, col in board.dots)
    return size, ((1 << size.cells) - 1) ^ dots


def _part_of_piece(variant: Variant, whole: Size, piece: Piece) -> Part:
    """Return a piece as the checker has it, which is turned by a quarter if the grid is tall."""
    rows, cols = map(int, piece.size.split("x"))
    if whole.cols >= whole.rows:
        assert piece.at_least is not None
        size, margin, cutter = Size(rows, cols), piece.at_least, FLATS
    else:
        assert piece.at_most is not None
        size, margin, cutter = Size(cols, rows), -piece.at_most, STEEPS
    diagram = (piece.position or "").partition(" ")[0]
    added_columns = (diagram.count("F") + diagram.count("S")) // size.rows
    if piece.first == variant.players[cutter]:
        role = "opening"
    else:
        role = "end" if added_columns == 1 else "inner"
    part = _part(OwnershipRules(size, variant.is_articulated), FLATS, margin)
    return part._replace(piece=reading.Piece(role, size.cols - added_columns))


def _part(ownership: OwnershipRules, hero: int, margin: int) -> Part:
    """Return the part that says that the hero can hold the margin to this, or better."""
    flats_points = ownership.par + margin
    goal = flats_points if hero == FLATS else ownership.whole_pot - flats_points
    # With the regions of the search, the checker's bounds end the same lines as the search's do.
    region_size = variant_of(ownership.articulated).region_for(ownership.dots.bit_count())
    return Part(hero, max(0, goal), None, region_size)


def _with_claim(outline: Certificate) -> Certificate:
    return outline._replace(claim=conclusion_of(outline).claim)
