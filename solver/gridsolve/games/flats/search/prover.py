"""Proves the verdict of one position of Flats and Steeps, and keeps what it learns."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from gridsolve.core.amounts import MB
from gridsolve.errors import BadInput
from gridsolve.games.flats.board import FLATS, Board
from gridsolve.games.flats.game import FlatsAndSteeps
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.searcher import Searcher
from gridsolve.games.flats.search.split import Split
from gridsolve.games.flats.search.tasks import attempt
from gridsolve.games.notation import pair_names
from gridsolve.runtime.base import Runtime
from gridsolve.runtime.budget import Demand, Resources, allot, started
from gridsolve.search.results import Proof, ProvedMove
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_file import Fields
from gridsolve.storage.proofs import OUTCOME, Ledger, opening_ledger
from gridsolve.storage.table import SETTINGS
from gridsolve.version import __version__

NODES_PER_TASK = 3_000_000
"""A few seconds of search: what a kill can cost each worker, and what earns a proof its workers."""

_LEAST_TABLE, _FIRST_TABLE = 8 * MB, 64 * MB

Tell = Callable[[int, float], None]
"""Takes the nodes expanded, and the rough share of the present question that is done."""


def demand_of(board: Board) -> Demand:
    # Clearing a table that is too large takes longer than a small search.
    doublings = (board.size.cells - (42 if board.variant.compensation else 56)) / 2
    return Demand(
        cpu_seconds=3600, task_bytes=2 * _LEAST_TABLE, useful_bytes=max(_FIRST_TABLE, 256 * MB * 2**doublings)
    )


def prove_position(
    data: DataDirectory, game: FlatsAndSteeps, question: Fields, resources: Resources, settings: Fields, tell: Tell
) -> Proof:
    """The question has a `position`, and says whether the `margin` and `all_moves` are wanted."""
    board = game.rules.parse(question["position"])
    if board.setup.holes:
        raise BadInput("Search does not take holes.")
    question = question | {"position": str(board)}
    allot(resources, demand_of(board))
    with opening_ledger(data, game) as ledger, ExitStack() as stack:
        others = [other for other in ledger.settings["questions"] if other != question]
        ledger.commit({SETTINGS: settings | {"questions": [*others, question]}})
        prover = _Prover(data, board, ledger, resources, stack, tell)
        proof = prover.answer(game, question["margin"], question["all_moves"])
        records = {SETTINGS: settings | {"questions": others}}
        if not str(board):
            records[OUTCOME] = _merged(ledger.outcome, proof)
        ledger.commit(records)
    return proof


def _merged(outcome: Fields, proof: Proof) -> Fields:
    """What is known of the empty grid never shrinks."""
    merged: dict[str, Any] = {"margin": None, "winning_moves": [], "complete": False, "nodes": 0} | outcome
    merged |= {"winner": proof.winner, "nodes": merged["nodes"] + proof.nodes, "software": __version__}
    if proof.margin is not None:
        merged["margin"] = proof.margin
    if proof.moves is not None or not proof.wins:
        merged |= {"winning_moves": [move.move for move in proof.moves or () if move.wins], "complete": True}
    elif not merged["complete"]:
        merged["winning_moves"] = [proof.move]
    return merged


class _Prover:
    def __init__(
        self, data: DataDirectory, board: Board, ledger: Ledger, resources: Resources, stack: ExitStack, tell: Tell
    ) -> None:
        self._data, self._board, self._ledger, self._tell = data, board, ledger, tell
        self._resources, self._stack, self._nodes_before = resources, stack, ledger.progress["nodes"]
        free_dots = board.size.cells - (board.dots[0] | board.dots[1]).bit_count()
        room = allot(Resources(1, resources.memory, ray=False), demand_of(board)).worker_bytes
        first_table = _LEAST_TABLE + (min(_FIRST_TABLE, room) if free_dots > 30 else 0)
        self._searcher = Searcher(board.size, board.variant.compensation, first_table)
        self._runtime: Runtime | None = None

    def answer(self, game: FlatsAndSteeps, with_margin: bool, all_moves: bool) -> Proof:
        board, names = self._board, pair_names(self._board.size)
        wins = self._won_by(board) == board.mover
        margin = self._margin(board) if with_margin else None
        replies = {names[segment]: board.after(segment) for segment in board.legal_segments()}
        moves, best = None, None
        if all_moves:
            listed = [
                ProvedMove(
                    name, wins and self._won_by(reply) == board.mover, self._margin(reply) if with_margin else None
                )
                for name, reply in replies.items()
            ]
            sign = -1 if board.mover == FLATS else 1
            moves = tuple(sorted(listed, key=lambda move: (not move.wins, sign * (move.margin or 0))))
            best = moves[0].move if wins else None
        elif wins:
            best = self._winning_move(replies, margin)
        nodes = self._ledger.progress["nodes"] - self._nodes_before
        winner = game.rules.players[board.mover if wins else 1 - board.mover]
        return Proof(
            game.id.name,
            game.id.size,
            str(board),
            game.rules.players[board.mover],
            wins,
            winner,
            nodes,
            best,
            margin,
            moves,
        )

    def _winning_move(self, replies: dict[str, Board], margin: int | None) -> str:
        """One that keeps the margin, if that is known. The search's favourites are tried first."""
        flats = self._board.mover == FLATS
        threshold = self._board.winning_margin if margin is None else margin if flats else margin + 1
        favourites = [
            self._searcher.canonical(child) for child in self._searcher.children(self._node(self._board), threshold)
        ]
        ranks = {
            name: [*favourites, node].index(node)
            for name, node in zip(replies, map(self._node, replies.values()), strict=True)
        }
        return next(
            name for name in sorted(replies, key=ranks.__getitem__) if self._at_least(replies[name], threshold) == flats
        )

    def _won_by(self, board: Board) -> int:
        return int(not self._at_least(board, board.winning_margin))

    def _margin(self, board: Board) -> int:
        margin = 0
        while self._at_least(board, margin + 1):
            margin += 1
        while not self._at_least(board, margin):
            margin -= 1
        return margin

    def _node(self, board: Board) -> Node:
        return self._searcher.canonical(Node(board.dots[0], board.dots[1], board.compensation_left, board.mover))

    def _at_least(self, board: Board, margin: int) -> bool:
        node, split = self._node(board), Split(self._ledger, margin)

        def tell() -> None:
            self._ledger.progress["fraction"] = split.share_done(node)
            self._tell(self._ledger.progress["nodes"] - self._nodes_before, self._ledger.progress["fraction"])

        tell()
        is_new = split.verdict(node) is None and not self._ledger.children(node, margin)
        if is_new and self._runtime is None and not (self._resources.ray or self._resources.address):
            self._ledger.note(node, margin, *attempt(self._searcher, node, margin, NODES_PER_TASK))
            self._ledger.commit()
        if (holds := split.verdict(node)) is not None:
            return holds
        if self._runtime is None:
            scratch = self._stack.enter_context(self._data.scratch())
            self._runtime = self._stack.enter_context(started(self._resources, demand_of(board), scratch))
        setup = board.size, board.variant.compensation, _LEAST_TABLE + self._runtime.private_bytes
        return split.run(node, self._runtime, setup, NODES_PER_TASK, tell)
