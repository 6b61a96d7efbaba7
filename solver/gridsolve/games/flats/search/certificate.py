"""Writes a certificate: the winner's move wherever the checker's own bounds do not suffice.

The checker says which positions need a line, and the search finds their moves.
"""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from gridsolve.errors import Damaged, NotSolved
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.search import checker
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.searcher import Searcher
from gridsolve.search.network import POINT
from gridsolve.storage.disk.access import explaining_writes
from gridsolve.storage.disk.removal import replacing

MOST_LINES = 3_000_000
"""The checker keeps about a kilobyte for each."""
_LINES_BETWEEN_REPORTS = 200
_DOUBLINGS_PER_SURE_POINT = 0.7
"""The search's guess at a move's cost counts on stronger bounds than the checker's, so those get a say."""


def write_certificate(
    file: Path, board: Board, winner: int, searcher: Searcher, tell: Callable[[int], None]
) -> None:
    """The file appears only once it has passed the checker. `tell` takes the nodes expanded since its last call."""
    digest, told = hashlib.sha256(), 0
    with explaining_writes(file.parent), replacing(file) as draft:
        with draft.open("w") as stream:
            for number, line in enumerate(_Writer(board, winner, searcher).lines(), 1):
                if number > MOST_LINES:
                    raise NotSolved(
                        f"The winner is proved, but a certificate needs more than {MOST_LINES:,} lines."
                    )
                stream.write(f"{line}\n")
                digest.update(f"{line}\n".encode())
                if number % _LINES_BETWEEN_REPORTS == 0:
                    tell(searcher.nodes - told)
                    told = searcher.nodes
            stream.write(f"end {digest.hexdigest()}\n")
        with draft.open("rb") as written:
            try:
                checker.check(written)
            except checker.Refused as error:
                raise Damaged(
                    f"The checker refused the certificate, at {error}. This is a fault of gridsolve."
                ) from None


class _Writer:
    def __init__(self, board: Board, winner: int, searcher: Searcher) -> None:
        self._board, self._winner, self._searcher = board, winner, searcher
        self._grid = checker.Grid(board.variant.compensation, *board.size)
        self._strategy = checker.Strategy(self._grid, winner)

    def lines(self) -> Iterator[str]:
        board = self._board
        yield from (
            checker.FORMAT,
            f"game {board.variant.name} {board.size}",
            f"after {board}".rstrip(),
        )
        yield f"winner {checker.PLAYERS[self._winner]}"
        start = checker.Position(board.dots[0], board.dots[1], board.compensation_left)
        if board.mover != self._winner:
            yield from self._answers(start)
        elif not self._strategy.wins_moving(start):
            yield from self._win(start)

    def _answers(self, position: checker.Position) -> Iterator[str]:
        for reply in self._strategy.open_replies(position):
            yield from self._win(reply)

    def _win(self, position: checker.Position) -> Iterator[str]:
        """A line comes after all those that it rests on."""
        move, rows = self._winning_move(position), self._grid.rows_of(position)
        yield from self._answers(self._grid.play(position, self._winner, move))
        self._strategy.accept(rows, position.compensation)
        yield f"{'/'.join(rows)} {'+' if position.compensation else '-'} {self._grid.name(move) or 'wait'}"

    def _winning_move(self, position: checker.Position) -> int:
        grid, winner, searcher = self._grid, self._winner, self._searcher
        options = []
        for move in grid.choices(position, winner):
            after = grid.play(position, winner, move)
            lacking = grid.summary(after, winner)[1] - grid.sure_points(after, winner, first=False)
            if lacking <= 0:
                return move
            options.append(
                (lacking * _DOUBLINGS_PER_SURE_POINT * POINT, move, Node(*after, 1 - winner))
            )
        for _, move, node in sorted(
            options, key=lambda option: option[0] + searcher.cost(option[2], 1)
        ):
            if searcher.at_least(node, 1) == (winner == checker.FLATS):
                return move
        raise Damaged(
            "The search and the checker disagree on a position. This is a fault of gridsolve."
        )
