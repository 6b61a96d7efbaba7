"""Writes a certificate: a file that proves who wins, and that checker.py can check.

It lists the winner's move wherever the checker's own bounds do not suffice. The checker says which
positions need a line, and the search finds their moves.
"""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from gridsolve.errors import Damaged, NotSolved
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.search import checker
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.searcher import GridSearcher
from gridsolve.search.pots.network import POINT
from gridsolve.storage.disk.access import explaining_writes
from gridsolve.storage.disk.removal import replacing

MOST_LINES = 3_000_000
"""The checker keeps about a kilobyte of memory for each line."""
_LINES_BETWEEN_REPORTS = 200
_DOUBLINGS_PER_SURE_POINT = 0.7
"""The search's guess at a move's cost counts on stronger bounds than the checker's. So each point
that the checker's bound lacks is taken to double the cost this many times."""


def write_certificate(
    file: Path, board: Board, winner: int, searcher: GridSearcher, on_nodes: Callable[[int], None]
) -> None:
    """Write the certificate of a board's winner. The file appears only once it passes the checker.

    `on_nodes` is called now and then with the nodes expanded since its last call.
    """
    with explaining_writes(file.parent), replacing(file) as draft:
        _write_lines(draft, _Writer(board, winner, searcher).lines(), searcher, on_nodes)
        with draft.open("rb") as written:
            try:
                checker.check(written)
            except checker.Refused as error:
                raise Damaged(
                    f"The checker refused the certificate, at {error}. "
                    "This is a fault of gridsolve."
                ) from None


def _write_lines(
    file: Path, lines: Iterator[str], searcher: GridSearcher, on_nodes: Callable[[int], None]
) -> None:
    """Write the lines, and after them their checksum."""
    digest = hashlib.sha256()
    reported_nodes = 0
    with file.open("w") as stream:
        for number, line in enumerate(lines, 1):
            if number > MOST_LINES:
                raise NotSolved(
                    f"The winner is proved, but a certificate needs more than {MOST_LINES:,} lines."
                )
            stream.write(f"{line}\n")
            digest.update(f"{line}\n".encode())
            if number % _LINES_BETWEEN_REPORTS == 0:
                on_nodes(searcher.nodes - reported_nodes)
                reported_nodes = searcher.nodes
        stream.write(f"end {digest.hexdigest()}\n")


class _Writer:
    """Walks the winner's strategy depth first, and keeps track of what the checker will know."""

    def __init__(self, board: Board, winner: int, searcher: GridSearcher) -> None:
        self._board = board
        self._winner = winner
        self._searcher = searcher
        self._rules = checker.rules_for(board.variant.compensation, *board.size)
        self._strategy = checker.Strategy(self._rules, winner)

    def lines(self) -> Iterator[str]:
        """Yield all the lines of the certificate but the last, which has the checksum."""
        board = self._board
        yield checker.FORMAT
        yield f"game {board.variant.name} {board.size}"
        yield f"after {board}".rstrip()
        yield f"winner {checker.PLAYERS[self._winner]}"
        start = checker.Position(board.dots[0], board.dots[1], board.compensation_left)
        if board.mover != self._winner:
            yield from self._steps_for_replies(start)
        elif not self._strategy.wins_moving_first(start):
            yield from self._steps_to_win(start)

    def _steps_for_replies(self, position: checker.Position) -> Iterator[str]:
        """With the loser to move, yield the steps that answer all their moves."""
        for reply in self._strategy.unanswered_replies(position):
            yield from self._steps_to_win(reply)

    def _steps_to_win(self, position: checker.Position) -> Iterator[str]:
        """With the winner to move, yield this position's step, after all that it rests on."""
        move = self._winning_move(position)
        yield from self._steps_for_replies(self._rules.play(position, self._winner, move))
        diagram = self._rules.diagram_of(position)
        self._strategy.accept(diagram, position.compensation)
        sign = "+" if position.compensation else "-"
        yield f"{'/'.join(diagram)} {sign} {self._rules.name(move)}"

    def _winning_move(self, position: checker.Position) -> int:
        """Return the winning move that looks as if it needs the fewest further steps."""
        rules, winner = self._rules, self._winner
        options = []
        for move in rules.moves_that_matter(position, winner):
            after = rules.play(position, winner, move)
            need = rules.summary(after, winner).need
            lacking = need - rules.sure_points(after, winner, moves_first=False)
            if lacking <= 0:
                return move
            options.append((lacking, move, Node(*after, checker.rival_of(winner))))

        def cost(option: tuple[int, int, Node]) -> float:
            lacking, _, node = option
            return lacking * _DOUBLINGS_PER_SURE_POINT * POINT + self._searcher.cost(node, 1)

        for _, move, node in sorted(options, key=cost):
            flats_wins = self._searcher.at_least(node, 1)
            if flats_wins == (winner == checker.FLATS):
                return move
        raise Damaged(
            "The search and the checker disagree on a position. This is a fault of gridsolve."
        )
