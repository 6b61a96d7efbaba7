"""Proves the verdict of one position of Straight or Articulated, by cuts or by search."""

from dataclasses import replace
from pathlib import Path

from gridsolve.core.source import Piece
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.flats.board import FLATS, Board
from gridsolve.games.flats.rules import FlatsRules, margin_value
from gridsolve.games.flats.search import cuts
from gridsolve.games.flats.search.node import MAX_DOTS
from gridsolve.games.flats.search.plain import PlainSearch, is_small
from gridsolve.games.flats.search.subject import Grid, node_of
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Proof, ProvedMove, Request


def check_request(rules: FlatsRules, request: Request) -> Request:
    board = rules.parse(request.position)
    if rules.size.cells > MAX_DOTS and request != Request(request.position):
        raise BadInput(
            f"{rules.size} has {rules.size.cells:,} dots. Past {MAX_DOTS}, cuts give the winner alone: "
            "no margin, list of moves or certificate."
        )
    if request.certificate and board.setup.text:
        raise BadInput(
            "A certificate starts from the empty grid or from moves, not from a diagram."
        )
    return request._replace(position=rules.format(board))


def prove(rules: FlatsRules, request: Request, run: ProofRun) -> Proof:
    board = rules.parse(request.position)
    if request == Request() and cuts.may_settle(rules) and (proof := _by_cuts(rules, run)):
        return proof
    proof = _Prover(rules, board, run).answer(request)
    if proof.margin is not None:
        proof = replace(
            proof, words=rules.kind.verdict(board.mover, margin_value(board, proof.margin)).words
        )
    if request.certificate:
        from gridsolve.games.flats.search.certificate import write_certificate

        searcher, winner = (
            Grid.of(board).searcher(run.table_bytes),
            board.mover if proof.wins else 1 - board.mover,
        )
        write_certificate(Path(request.certificate), board, winner, searcher, run.count)
        proof = replace(proof, nodes=run.nodes, certificate=request.certificate)
    return proof


def _verdict(
    rules: FlatsRules, board: Board, winner: int, move: str | None, run: ProofRun
) -> Proof:
    players = board.variant.players
    names = board.variant.name, str(board.size), rules.format(board), players[board.mover]
    return Proof(
        *names,
        winner == board.mover,
        players[winner],
        run.nodes,
        move,
        words=f"{players[winner].title()} wins",
    )


def _by_cuts(rules: FlatsRules, run: ProofRun) -> Proof | None:
    """None if search should try the whole grid."""
    board, kept, is_searchable = rules.start, run.ledger.outcome, rules.size.cells <= MAX_DOTS
    if kept.get("pieces"):
        pieces, move = (
            tuple(Piece(**piece) for piece in kept["pieces"]),
            next(iter(kept["winning_moves"]), None),
        )
    elif kept:
        return None
    elif found := cuts.Cutter.of(board.size, run.table_bytes, run.count, run.ledger).settle(
        max(board.size), patiently=not is_searchable
    ):
        pieces, move = found
    elif is_searchable:
        return None
    else:
        raise NotSolved(
            f"No cut into pieces of at most {cuts.MOST_PIECE_DOTS} dots was found to settle {board.size}."
        )
    return replace(
        _verdict(rules, board, cuts.cutter_of(board.size), move, run), method="cuts", pieces=pieces
    )


class _Prover:
    def __init__(self, rules: FlatsRules, board: Board, run: ProofRun) -> None:
        self._rules, self._board, self._run, self._grid = rules, board, run, Grid.of(board)
        self._replies = {
            board.names[segment]: board.after(segment) for segment in board.legal_segments()
        }
        self._is_flats = board.mover == FLATS
        self._plain = (
            PlainSearch(self._grid) if is_small(self._grid) and not run.insists_on_ray else None
        )

    def answer(self, request: Request) -> Proof:
        board = self._board
        wins = self._gets_way(board, board.winning_margin)
        margin = self._margin(board, board.winning_margin) if request.margin else None
        moves, best = None, None
        if request.all_moves:
            moves = self._all_moves(wins, margin)
            best = moves[0].move if wins else None
        if wins and not (request.all_moves and request.margin):
            best = self._winning_move()
        winner = board.mover if wins else 1 - board.mover
        return replace(
            _verdict(self._rules, board, winner, best, self._run), margin=margin, moves=moves
        )

    def _all_moves(self, wins: bool, margin: int | None) -> tuple[ProvedMove, ...]:
        listed = [
            ProvedMove(
                name,
                wins and self._gets_way(reply, reply.winning_margin),
                None if margin is None else self._margin(reply, margin),
            )
            for name, reply in self._replies.items()
        ]
        sign = -1 if self._is_flats else 1
        return tuple(sorted(listed, key=lambda move: (not move.wins, sign * (move.margin or 0))))

    def _winning_move(self) -> str:
        """One that gets the mover all that they are known to get, by this request or by an earlier one."""
        grid, ledger, node = self._grid, self._run.ledger, node_of(self._board)
        low, high = ledger.bounds(grid.key(node))
        bound = low if self._is_flats else high
        assert bound is not None
        margin = bound + (not self._is_flats)
        keys = {name: grid.key(node_of(reply)) for name, reply in self._replies.items()}

        def known_move() -> str | None:
            return next(
                (
                    name
                    for name in keys
                    if ledger.bounds(keys[name]).reaches(margin) == self._is_flats
                ),
                None,
            )

        replies, plain = list(self._replies.items()), self._plain
        if plain:
            replies.sort(key=lambda reply: plain.lacking(node_of(reply[1]), margin))
        elif not known_move():
            self._run.splitter.deciding_child(grid, node, margin)
        return known_move() or next(
            name for name, reply in replies if self._gets_way(reply, margin)
        )

    def _gets_way(self, board: Board, margin: int) -> bool:
        """Whether the first position's mover does: Flats wants the margin reached, and Steeps does not."""
        return self._at_least(board, margin) == self._is_flats

    def _margin(self, board: Board, guess: int) -> int:
        while self._at_least(board, guess) and self._at_least(board, guess + 1):
            guess += 1
        while not self._at_least(board, guess):
            guess -= 1
        return guess

    def _at_least(self, board: Board, margin: int) -> bool:
        node, ledger = node_of(board), self._run.ledger
        if self._plain and ledger.bounds(key := self._grid.key(node)).reaches(margin) is None:
            before, holds = self._plain.nodes, self._plain.at_least(node, margin)
            self._run.count(self._plain.nodes - before)
            if holds is None:
                self._plain = None
            else:
                ledger.note_verdict(key, margin, holds)
        return self._run.splitter.at_least(self._grid, node, margin)
