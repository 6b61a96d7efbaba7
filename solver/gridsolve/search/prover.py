"""Answers a request of `prove` about one position of any game of two players.

All of it comes down to questions of whether a node reaches a threshold, which the run's splitter
answers from its ledger or hands to its workers.
"""

import math
from dataclasses import replace
from typing import Any, Generic

from gridsolve.core.game import Game
from gridsolve.core.ruleset import Position, Ruleset
from gridsolve.core.search_values import SURE
from gridsolve.core.values import THE_MOVER, Value, Verdict
from gridsolve.errors import BadInput, NotSolved
from gridsolve.search.appraisals import LONGEST_SEARCHED_WIN, Appraisal, Appraise
from gridsolve.search.narrowing import contradiction
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Proof, ProvedMove, Request
from gridsolve.search.searcher import Node, Step, wants_high


def with_written_position(rules: Ruleset[Any], request: Request) -> Request:
    """Return a request with its position as the game writes it, and `first` only if it matters."""
    position = rules.parse(request.position, request.first)
    text = rules.format(position)
    if rules.names_positions and rules.identity(position) == rules.identity(rules.parse("")):
        text = ""
    first = None
    if request.first and rules.identity(rules.parse(text)) != rules.identity(position):
        first = request.first.strip().lower()
    return request._replace(position=text, first=first)


def refuse_certificate(request: Request) -> None:
    if request.certificate:
        raise BadInput("Certificates are for straight and articulated, with their usual rules.")


class Prover(Generic[Position]):
    """Proves things about one position. "The mover" is always the mover of that position."""

    def __init__(
        self, game: Game[Position], appraise: Appraise[Position], request: Request, run: ProofRun
    ) -> None:
        self._game = game
        self._rules = game.rules
        self._appraise = appraise
        self._request = request
        self._run = run
        self._position = game.rules.parse(request.position, request.first)
        self._mover = game.rules.mover(self._position)
        self._own = appraise(self._position)
        self._children = dict(game.rules.moves(self._position))

    def answer(self) -> Proof:
        """Prove the winner, and the exact value and each move's verdict if those are asked for."""
        request = self._request
        verdict = self._rules.kind.verdict(self._mover, self._prove(self._own))
        moves = self._all_moves() if request.all_moves else None
        if not verdict.wins or not self._children:
            best = None
        elif moves is not None and request.margin:
            best = moves[0].move
        else:
            best = self._winning_move()
        if not request.margin:
            verdict = replace(_without_value(verdict), words=_winner_in_words(verdict))
        to_move = self._rules.to_move(self._position)
        return Proof(
            game=self._game.id.name,
            size=self._game.id.size,
            position=self._rules.format(self._position),
            to_move=to_move,
            wins=verdict.wins,
            winner=verdict.winner,
            nodes=self._run.nodes,
            move=best,
            margin=verdict.margin,
            moves=moves,
            words=verdict.words,
            result=verdict.result,
            score=verdict.score,
            plies=verdict.plies,
            grundy=verdict.grundy,
            params=self._game.id.options.shown_params,
            misere=self._game.id.options.misere or None,
            starter=to_move if len(self._rules.starters) > 1 and not request.position else None,
        )

    def _prove(self, appraisal: Appraisal, move: str | None = None) -> Value:
        """Find what the request asks of a position, and return a value that agrees with that.

        If it is not the request's own position, `move` is what leads to it.
        """
        after = f" after {move}" if move else ""
        self._run.question = f"the winner{after}"
        appraisal.recall_nodes(self._kept_bounds)
        if not appraisal.find_winner(self._bound, wants_value=self._request.margin):
            raise NotSolved(
                f"Neither player wins within about {LONGEST_SEARCHED_WIN:,} plies{after}. "
                "Where positions repeat, only a table shows a draw in a game this large. "
                "Use `gridsolve solve`."
            )
        if self._request.margin:
            self._run.question = f"the exact value{after}"
            appraisal.find_value(self._bound)
        return appraisal.value_at(appraisal.window.lower)

    def _bound(self, node: Node, threshold: int, node_limit: float) -> int | None:
        return self._run.splitter.bound(self._own.game, node, threshold, node_limit)

    def _kept_bounds(self, node: Node) -> tuple[int | None, int | None]:
        return self._run.ledger.bounds(self._own.game.key(node))

    def _all_moves(self) -> tuple[ProvedMove, ...]:
        """Return each move's verdict, best first."""
        kind, mover = self._rules.kind, self._mover
        ranked = []
        for name, child in self._children.items():
            value = self._prove(self._limited_by_parent(self._appraise(child)), name)
            verdict = kind.move_verdict(mover, value)
            if self._request.margin:
                rank = kind.preference(mover, value)
            else:
                verdict = replace(_without_value(verdict), words=_result_in_words(verdict))
                rank = (verdict.wins, verdict.result == "draw")
            measures = verdict.margin, verdict.result, verdict.score, verdict.plies, verdict.grundy
            ranked.append((rank, ProvedMove(name, verdict.wins, *measures, words=verdict.words)))
        ranked.sort(key=lambda pair: pair[0], reverse=True)
        return tuple(move for _, move in ranked)

    def _limited_by_parent(self, child: Appraisal) -> Appraisal:
        """Note in the ledger that a move is no better than the position is proved to be."""
        own = self._own
        # The mover does not get their wish at this threshold, so no move is a deciding one there.
        if wants_high(own.game, own.node):
            missed = own.window.upper + 1  # They cannot reach this.
        else:
            missed = own.window.lower  # They cannot get below this.
        if -SURE < missed <= SURE:
            step = Step.of(own.game, own.node, missed)
            key = own.game.key(child.node)
            self._run.ledger.note_verdict(key, step.childs_threshold, not step.deciding_verdict)
        return child

    def _winning_move(self) -> str:
        """Return a move that gets the mover all that this request or an earlier one has proved."""
        self._run.question = "a winning move"
        own = self._own
        proved = own.window.lower if wants_high(own.game, own.node) else own.window.upper
        step = Step.keeping(own.game, own.node, proved)
        nodes = {name: self._appraise(child).node for name, child in self._children.items()}
        return self._known_move(nodes, step) or self._find_move(nodes, step)

    def _find_move(self, nodes: dict[str, Node], step: Step) -> str:
        """Search for a deciding move, in the order that the search itself prefers."""
        self._run.splitter.split(self._own.game, self._own.node, step.threshold)
        # A position that is settled without trying any move leaves none in the ledger.
        return self._known_move(nodes, step) or self._first_deciding_move(nodes, step)

    def _known_move(self, nodes: dict[str, Node], step: Step) -> str | None:
        """Return the first move by which the ledger already shows that the mover succeeds."""
        for name, node in nodes.items():
            bounds = self._run.ledger.bounds(self._own.game.key(node))
            if bounds.reaches(step.childs_threshold) == step.deciding_verdict:
                return name
        return None

    def _first_deciding_move(self, nodes: dict[str, Node], step: Step) -> str:
        for name, node in nodes.items():
            bound = self._bound(node, step.childs_threshold, math.inf)
            assert bound is not None
            if (bound >= step.childs_threshold) == step.deciding_verdict:
                return name
        raise contradiction()


def _without_value(verdict: Verdict) -> Verdict:
    return replace(verdict, margin=None, score=None, plies=None)


def _winner_in_words(verdict: Verdict) -> str:
    if verdict.winner:
        return f"{verdict.winner.title()} wins"
    if verdict.result == "draw":
        return "It is a draw"
    return f"{THE_MOVER} {_result_in_words(verdict)}"


def _result_in_words(verdict: Verdict) -> str:
    if verdict.result == "draw":
        return "draws"
    return "wins" if verdict.wins else "loses"
