"""Answers a request of `prove` about one position of Straight or Articulated.

The empty board of a long grid is tried by cuts first. All else is proved as any game is, except
that a tiny grid needs no compiled search.
"""

from gridsolve.core.game import Game
from gridsolve.core.source import Piece
from gridsolve.errors import BadInput, NotSolved, Unavailable
from gridsolve.games.flats.board import FLATS, Board
from gridsolve.games.flats.checker import walking
from gridsolve.games.flats.checker.errors import CannotCheck
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search import cuts
from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import MAX_DOTS, Node
from gridsolve.games.flats.search.pieces import QUICK_DOTS, PieceSearch
from gridsolve.games.flats.search.plain import PlainSearch, is_small
from gridsolve.search.appraisals import Appraise
from gridsolve.search.prover import Prover, with_written_position
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Proof, Request
from gridsolve.search.searcher import Step


def check_request(rules: FlatsRules, request: Request) -> Request:
    """Return the request with its position as the game writes it, or raise BadInput."""
    request = with_written_position(rules, request)
    if rules.size.cells > MAX_DOTS and not _asks_who_wins_empty_grid(request):
        raise BadInput(
            f"{rules.size} has {rules.size.cells:,} dots. Past {MAX_DOTS}, "
            "cuts give the winner alone: no margin or list of moves."
        )
    if request.certificate:
        try:
            walking.built()
        except CannotCheck as error:
            raise Unavailable(str(error)) from None
    return request


def _asks_who_wins_empty_grid(request: Request) -> bool:
    return request == Request(certificate=request.certificate)


def prove(game: Game[Board], appraise: Appraise[Board], request: Request, run: ProofRun) -> Proof:
    """Prove what a checked request asks for."""
    rules = game.rules
    assert isinstance(rules, FlatsRules)
    may_cut = _asks_who_wins_empty_grid(request) and cuts.may_settle(rules)
    if may_cut and (proof := _by_cuts(game, run)):
        return proof
    return _PlainFirstProver(game, appraise, request, run).answer()


def _by_cuts(game: Game[Board], run: ProofRun) -> Proof | None:
    """Prove the winner of the empty grid by cuts, or return None to have it searched whole."""
    rules = game.rules
    assert isinstance(rules, FlatsRules)
    cut = _find_cut(game, rules, run)
    if cut is None:
        return None
    players, winner = rules.players, cuts.cutter_of(rules.size)
    return Proof(
        game=rules.variant.name,
        size=str(rules.size),
        position="",
        to_move=players[FLATS],
        wins=winner == FLATS,
        winner=players[winner],
        nodes=run.nodes,
        move=cut.move,
        method="cuts",
        pieces=cut.pieces,
        words=f"{players[winner].title()} wins",
    )


def _find_cut(game: Game[Board], rules: FlatsRules, run: ProofRun) -> cuts.Cut | None:
    """Return the cut that an earlier run kept, or else look for one.

    Raise NotSolved if there is none and the grid is too large to search.
    """
    size, kept = rules.size, run.ledger.outcome
    if kept.get("pieces"):
        pieces = tuple(Piece(**piece) for piece in kept["pieces"])
        return cuts.Cut(pieces, next(iter(kept["winning_moves"]), None))
    if kept:  # A search has settled the grid already.
        return None
    here = PieceSearch(run.table_bytes, run.count)

    def ask(piece: GridGame, node: Node, margin: int) -> bool:
        """Search a small piece at once. Any other is a proof of its own grid, and is kept there."""
        run.question = f"the piece {piece.size}"
        if piece.size.cells <= QUICK_DOTS:
            return here.ask(piece, node, margin)
        own_game = type(game)(game.id._replace(size=str(piece.size)))
        return run.bound_in(own_game, piece, node, margin) >= margin

    cut = cuts.Cutter.of(rules).settle(max(size), ask)
    if cut is None and size.cells > MAX_DOTS:
        raise NotSolved(f"No cut into pieces that are small enough to search settles {size}.")
    return cut


class _PlainFirstProver(Prover[Board]):
    """On a tiny grid, it tries the plain search before it has the compiled one loaded."""

    def __init__(
        self, game: Game[Board], appraise: Appraise[Board], request: Request, run: ProofRun
    ) -> None:
        super().__init__(game, appraise, request, run)
        self._grid = GridGame.of(self._position)
        is_worth_trying = is_small(self._grid) and not run.insists_on_ray
        self._plain = PlainSearch(self._grid) if is_worth_trying else None

    def _bound(self, node: Node, threshold: int, node_limit: float) -> int | None:
        """Put the plain search's verdict in the ledger. Once that fails, it is not tried again."""
        ledger, key = self._run.ledger, self._grid.key(node)
        if (plain := self._plain) and ledger.bounds(key).reaches(threshold) is None:
            before = plain.nodes
            holds = plain.at_least(node, threshold)
            self._run.count(plain.nodes - before)
            if holds is None:
                self._plain = None
            else:
                ledger.note_verdict(key, threshold, holds)
        return super()._bound(node, threshold, node_limit)

    def _find_move(self, nodes: dict[str, Node], step: Step) -> str:
        if not (plain := self._plain):
            return super()._find_move(nodes, step)
        ranked = sorted(nodes.items(), key=lambda move: plain.lacking(move[1], step.threshold))
        return self._first_deciding_move(dict(ranked), step)
