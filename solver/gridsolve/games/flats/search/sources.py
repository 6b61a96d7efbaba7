"""Kept proofs and cuts as sources of answers. They give bounds on a margin, which often name the winner."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from gridsolve.core.amounts import MB
from gridsolve.core.game import Game
from gridsolve.core.size import Size
from gridsolve.core.source import Piece, Source
from gridsolve.core.values import Bounds, Known
from gridsolve.errors import Damaged
from gridsolve.games.flats.board import FLATS, Board
from gridsolve.games.flats.rules import margin_value
from gridsolve.games.flats.search.cuts import Cutter, cutter_of
from gridsolve.games.flats.search.grid_game import GridGame, node_of
from gridsolve.games.flats.search.node import MAX_DOTS
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.proofs import Proofs

_MOST_CUTTING_BYTES = 64 * MB


def _narrowed(board: Board, known: Known, low: int | None, high: int | None) -> Known:
    """What is known with these bounds added, or None if they add nothing."""
    rows, cols = board.size
    segments = rows * (cols - 1) + cols * (rows - 1)
    before = (
        sorted(value[0] for value in known) if isinstance(known, Bounds) else [-segments, segments]
    )
    after = [
        before[0] if low is None else max(low, before[0]),
        before[1] if high is None else min(high, before[1]),
    ]
    if after == before:
        return None
    least, most = (margin_value(board, margin) for margin in after)
    return least if least == most else Bounds(least, most)


class KeptProofs(Source[Board]):
    """A damaged ledger gives nothing, since other sources may do without it. `status` and `prove` report it."""

    method = "search"

    def __init__(self, data: DataDirectory, game: Game[Board]) -> None:
        self._proofs = Proofs.of(data, game)

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        keys = (GridGame.of(board).key(node_of(board)) for board in positions)
        with suppress(Damaged):
            if found := self._proofs.bounds(keys):
                return [
                    _narrowed(*case, *bounds)
                    for case, bounds in zip(zip(positions, known, strict=True), found, strict=True)
                ]
        return [None] * len(positions)


class _ByPieces(Source[Board]):
    method = "cuts"

    def _bounds(self, positions: Sequence[Board], known: Sequence[Known]) -> list[Known]:
        """Pieces speak of the empty grid alone."""
        if not self.pieces:
            return [None] * len(positions)
        total = sum(piece.copies * (piece.at_least or piece.at_most or 0) for piece in self.pieces)
        bounds = (total, None) if cutter_of(positions[0].size) == FLATS else (None, total)
        cases = zip(positions, known, strict=True)
        return [
            _narrowed(board, before, *bounds) if _is_empty(board) else None
            for board, before in cases
        ]


class KeptCuts(_ByPieces):
    def __init__(self, data: DataDirectory, game: Game[Board]) -> None:
        self._proofs = Proofs.of(data, game)

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        if not self.pieces and any(map(_is_empty, positions)):
            with suppress(Damaged):
                kept = self._proofs.outcome().get("pieces")
                self.pieces = kept and tuple(Piece(**piece) for piece in kept)
        return self._bounds(positions, known)


class Cuts(_ByPieces):
    searches = True

    def __init__(self, size: Size, memory_bytes: int) -> None:
        self._size, self._cutting = size, threading.Lock()
        self._cutter = Cutter.of(size, min(memory_bytes, _MOST_CUTTING_BYTES))

    def prepare(self) -> None:
        GridGame(Size(2, 2), False).searcher(0).compile()

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        if any(
            _is_empty(board) and not _names_winner(before)
            for board, before in zip(positions, known, strict=True)
        ):
            with self._cutting:
                if not self.pieces and (
                    cut := self._cutter.settle(
                        max(self._size), self._size.cells > MAX_DOTS, deadline
                    )
                ):
                    self.pieces = cut.pieces
        return self._bounds(positions, known)


def _is_empty(board: Board) -> bool:
    return not board.segments and not board.setup.text


def _names_winner(known: Known) -> bool:
    return isinstance(known, Bounds) and known.low[1] == known.high[1]
