"""Cuts of long grids as sources of answers to queries.

They give bounds on a margin, which are often enough to name the winner. cuts.py explains cuts.
"""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from gridsolve.core.amounts import MB
from gridsolve.core.game import Game
from gridsolve.core.size import Size
from gridsolve.core.source import Piece, Source
from gridsolve.core.values import Bounds, Known
from gridsolve.errors import Damaged
from gridsolve.games.flats.board import FLATS, Board
from gridsolve.games.flats.definitions import ARTICULATED
from gridsolve.games.flats.rules import FlatsRules, margin_value
from gridsolve.games.flats.search.cuts import MOST_PIECE_DOTS, Cutter, cutter_of
from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import MAX_DOTS
from gridsolve.games.flats.search.pieces import QUICK_DOTS, DeadlinePassed, PieceSearch
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs

_MOST_CUTTING_BYTES = 64 * MB


def _narrowed(board: Board, known: Known, lower: int | None, upper: int | None) -> Known:
    """Return what is known once these bounds on the margin are added, or None if nothing is new."""
    if isinstance(known, Bounds):
        old_lower, old_upper = sorted(value[0] for value in known)
    else:  # No margin is larger than the number of segments.
        rows, cols = board.size
        segments = rows * (cols - 1) + cols * (rows - 1)
        old_lower, old_upper = -segments, segments
    lower = old_lower if lower is None else max(lower, old_lower)
    upper = old_upper if upper is None else min(upper, old_upper)
    if (lower, upper) == (old_lower, old_upper):
        return None
    low, high = margin_value(board, lower), margin_value(board, upper)
    return low if low == high else Bounds(low, high)


class _ByPieces(Source[Board]):
    """A source that answers from the pieces of a cut, once it has them."""

    method = "cuts"

    def _bounds(self, positions: Sequence[Board], known: Sequence[Known]) -> list[Known]:
        """Return the bound that the pieces give on the empty grid, and None for other positions."""
        if not self.pieces:
            return [None] * len(positions)
        total = sum(piece.total for piece in self.pieces)
        # The cutter is sure of the total, and a margin counts for Flats.
        if cutter_of(positions[0].size) == FLATS:
            lower, upper = total, None
        else:
            lower, upper = None, total
        return [
            _narrowed(board, before, lower, upper) if _is_empty(board) else None
            for board, before in zip(positions, known, strict=True)
        ]


class KeptCuts(_ByPieces):
    """Answers from the cut that `prove` has kept, if there is one."""

    def __init__(self, place: Place, game: Game[Board]) -> None:
        self._proofs = Proofs.of(place, game)

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        if not self.pieces and any(map(_is_empty, positions)):
            with suppress(Damaged):
                kept = self._proofs.outcome().get("pieces")
                self.pieces = kept and tuple(Piece(**piece) for piece in kept)
        return self._bounds(positions, known)


class Cuts(_ByPieces):
    """Answers by searching for a cut, and remembers what it has proved between queries."""

    searches = True

    def __init__(self, rules: FlatsRules, memory_bytes: int) -> None:
        self._size = rules.size
        self._is_articulated = rules.variant is ARTICULATED
        self._cutting = threading.Lock()
        self._cutter = Cutter.of(rules)
        self._search = PieceSearch(min(memory_bytes, _MOST_CUTTING_BYTES))

    def prepare(self) -> None:
        """Compile or load the search, for which any small grid serves."""
        GridGame(Size(2, 2), self._is_articulated).searcher(0).compile()

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        is_wanted = any(
            _is_empty(board) and not _names_winner(before)
            for board, before in zip(positions, known, strict=True)
        )
        if is_wanted:
            self._find_pieces(deadline)
        return self._bounds(positions, known)

    def _find_pieces(self, deadline: float) -> None:
        """Look for a winning cut until the deadline, unless an earlier query found one."""
        with self._cutting:
            if self.pieces:
                return
            # A grid that can be searched whole must have time left for that.
            most_dots = MOST_PIECE_DOTS if self._size.cells > MAX_DOTS else QUICK_DOTS
            ask = partial(self._search.ask, deadline=deadline)
            with suppress(DeadlinePassed):
                if cut := self._cutter.settle(max(self._size), ask, most_dots):
                    self.pieces = cut.pieces


def _is_empty(board: Board) -> bool:
    return not board.segments and not board.setup.text


def _names_winner(known: Known) -> bool:
    """Return whether both bounds have the same winner, which is a value's second number."""
    return isinstance(known, Bounds) and known.low[1] == known.high[1]
