"""Answers a request of `prove` about one position of Straight or Articulated.

The empty board of a long grid is tried by cuts first. Everything else comes down to questions of
whether a position reaches a margin. On a tiny grid the plain search answers those, and otherwise
the run's splitter hands them to its workers.
"""

from dataclasses import replace
from pathlib import Path

from gridsolve.core.size import Size
from gridsolve.core.source import Piece
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.flats.board import FLATS, Board
from gridsolve.games.flats.rules import FlatsRules, margin_value
from gridsolve.games.flats.search import cuts
from gridsolve.games.flats.search.grid_game import GridGame, node_of
from gridsolve.games.flats.search.node import MAX_DOTS, Node
from gridsolve.games.flats.search.plain import PlainSearch, is_small
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Proof, ProvedMove, Request


def check_request(rules: FlatsRules, request: Request) -> Request:
    """Return the request with its position as the game writes it, or raise BadInput."""
    board = rules.parse(request.position)
    asks_for_more_than_winner = request != Request(request.position)
    if rules.size.cells > MAX_DOTS and asks_for_more_than_winner:
        raise BadInput(
            f"{rules.size} has {rules.size.cells:,} dots. Past {MAX_DOTS}, "
            "cuts give the winner alone: no margin, list of moves or certificate."
        )
    if request.certificate and board.setup.text:
        raise BadInput(
            "A certificate starts from the empty grid or from moves, not from a diagram."
        )
    return request._replace(position=rules.format(board))


def prove(rules: FlatsRules, request: Request, run: ProofRun) -> Proof:
    """Prove what a checked request asks for, and write its certificate if it names one."""
    board = rules.parse(request.position)
    asks_who_wins_empty_grid = request == Request()
    if asks_who_wins_empty_grid and cuts.may_settle(rules) and (proof := _by_cuts(rules, run)):
        return proof
    proof = _Prover(rules, board, run).answer(request)
    if proof.margin is not None:
        verdict = rules.kind.verdict(board.mover, margin_value(board, proof.margin))
        proof = replace(proof, words=verdict.words)
    if request.certificate:
        from gridsolve.games.flats.search.certificate import write_certificate

        searcher = GridGame.of(board).searcher(run.table_bytes)
        winner = board.mover if proof.wins else 1 - board.mover
        write_certificate(Path(request.certificate), board, winner, searcher, run.count)
        proof = replace(proof, nodes=run.nodes, certificate=request.certificate)
    return proof


def _proof_of_winner(
    rules: FlatsRules, board: Board, winner: int, move: str | None, run: ProofRun
) -> Proof:
    players = board.variant.players
    return Proof(
        game=board.variant.name,
        size=str(board.size),
        position=rules.format(board),
        to_move=players[board.mover],
        wins=winner == board.mover,
        winner=players[winner],
        nodes=run.nodes,
        move=move,
        words=f"{players[winner].title()} wins",
    )


def _by_cuts(rules: FlatsRules, run: ProofRun) -> Proof | None:
    """Prove the winner of the empty grid by cuts, or return None to have it searched whole."""
    cut = _find_cut(rules.size, run)
    if cut is None:
        return None
    proof = _proof_of_winner(rules, rules.start, cuts.cutter_of(rules.size), cut.move, run)
    return replace(proof, method="cuts", pieces=cut.pieces)


def _find_cut(size: Size, run: ProofRun) -> cuts.Cut | None:
    """Return the cut that an earlier run kept, or else look for one.

    Raise NotSolved if there is none and the grid is too large to search.
    """
    kept = run.ledger.outcome
    if kept.get("pieces"):
        pieces = tuple(Piece(**piece) for piece in kept["pieces"])
        return cuts.Cut(pieces, next(iter(kept["winning_moves"]), None))
    if kept:  # A search has settled the grid already.
        return None
    is_searchable = size.cells <= MAX_DOTS
    cutter = cuts.Cutter.of(size, run.table_bytes, run.count, run.ledger)
    cut = cutter.settle(max(size), patiently=not is_searchable)
    if cut is None and not is_searchable:
        raise NotSolved(
            f"No cut into pieces of at most {cuts.MOST_PIECE_DOTS} dots was found to settle {size}."
        )
    return cut


class _Prover:
    """Proves things about one board by search. "The mover" is always the mover of that board."""

    def __init__(self, rules: FlatsRules, board: Board, run: ProofRun) -> None:
        self._rules = rules
        self._board = board
        self._run = run
        self._game = GridGame.of(board)
        self._children = {
            board.names[segment]: board.after(segment) for segment in board.legal_segments()
        }
        self._mover_is_flats = board.mover == FLATS
        self._plain: PlainSearch | None = None
        if is_small(self._game) and not run.insists_on_ray:
            self._plain = PlainSearch(self._game)

    def answer(self, request: Request) -> Proof:
        """Prove the winner, and the margin and the verdict of each move if those are asked for."""
        board = self._board
        wins = self._mover_succeeds(board, board.winning_margin)
        margin = self._exact_margin(board, board.winning_margin) if request.margin else None
        moves = self._all_moves(wins, margin) if request.all_moves else None
        if not wins:
            best = None
        elif moves is not None and request.margin:
            best = moves[0].move
        else:
            best = self._winning_move()
        winner = board.mover if wins else 1 - board.mover
        proof = _proof_of_winner(self._rules, board, winner, best, self._run)
        return replace(proof, margin=margin, moves=moves)

    def _all_moves(self, wins: bool, margin: int | None) -> tuple[ProvedMove, ...]:
        """Return each move's verdict, with its margin if the board's is known, best first."""
        moves = []
        for name, child in self._children.items():
            move_wins = wins and self._mover_succeeds(child, child.winning_margin)
            move_margin = None if margin is None else self._exact_margin(child, guess=margin)
            moves.append(ProvedMove(name, move_wins, move_margin))

        def best_first(move: ProvedMove) -> tuple[bool, int]:
            flats_lead = move.margin or 0
            opponents_lead = -flats_lead if self._mover_is_flats else flats_lead
            return not move.wins, opponents_lead

        return tuple(sorted(moves, key=best_first))

    def _winning_move(self) -> str:
        """Return a move that gets the mover all that this request or an earlier one has proved."""
        margin = self._proved_goal()
        children = list(self._children.items())
        if plain := self._plain:
            children.sort(key=lambda named: plain.lacking(node_of(named[1]), margin))
        elif self._known_move(margin) is None:
            # This leaves the verdict of the deciding child in the ledger.
            self._run.splitter.deciding_child(self._game, node_of(self._board), margin)
        if known := self._known_move(margin):
            return known
        return next(name for name, child in children if self._mover_succeeds(child, margin))

    def _proved_goal(self) -> int:
        """Return the highest margin that Flats is proved to reach, or the lowest Steeps denies."""
        lower, upper = self._run.ledger.bounds(self._game.key(node_of(self._board)))
        if self._mover_is_flats:
            assert lower is not None
            return lower
        assert upper is not None
        return upper + 1

    def _known_move(self, margin: int) -> str | None:
        """Return the first move by which the ledger already shows that the mover succeeds."""
        for name, child in self._children.items():
            bounds = self._run.ledger.bounds(self._game.key(node_of(child)))
            if bounds.reaches(margin) == self._mover_is_flats:
                return name
        return None

    def _mover_succeeds(self, board: Board, margin: int) -> bool:
        """Return whether the board reaches the margin, or if the mover is Steeps, misses it."""
        reached = self._at_least(board, margin)
        return reached if self._mover_is_flats else not reached

    def _exact_margin(self, board: Board, guess: int) -> int:
        """Return the margin of a board, found by steps of one from the guess."""
        while self._at_least(board, guess) and self._at_least(board, guess + 1):
            guess += 1
        while not self._at_least(board, guess):
            guess -= 1
        return guess

    def _at_least(self, board: Board, margin: int) -> bool:
        """Return whether a board reaches a margin. The splitter looks in the ledger first."""
        node = node_of(board)
        if self._plain:
            self._try_plain_search(self._plain, node, margin)
        return self._run.splitter.at_least(self._game, node, margin)

    def _try_plain_search(self, plain: PlainSearch, node: Node, margin: int) -> None:
        """Put a verdict in the ledger if it lacks one. Once that fails, it is not tried again."""
        ledger = self._run.ledger
        key = self._game.key(node)
        if ledger.bounds(key).reaches(margin) is not None:
            return
        before = plain.nodes
        holds = plain.at_least(node, margin)
        self._run.count(plain.nodes - before)
        if holds is None:
            self._plain = None
        else:
            ledger.note_verdict(key, margin, holds)
