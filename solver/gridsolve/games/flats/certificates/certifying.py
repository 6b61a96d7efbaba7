"""Writes the certificate that a request of `prove` asks for."""

from collections.abc import Iterator
from pathlib import Path

from gridsolve.games.flats.certificates.parts import outline_of_cut, outline_of_position
from gridsolve.games.flats.certificates.writer import Workshop, write_certificate
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.games.flats.search.grid_game import GridGame
from gridsolve.games.flats.search.node import Node
from gridsolve.search.proving import ProofRun
from gridsolve.search.results import Proof, Request
from gridsolve.storage.ledger import ValueBounds


def certify(rules: FlatsRules, request: Request, proof: Proof, run: ProofRun) -> None:
    assert request.certificate
    allotment = run.local_allotment
    workshop = Workshop(allotment.workers, allotment.worker_bytes, run.meter_of_certificate)
    if proof.pieces:
        outline = outline_of_cut(rules.variant, rules.size, proof.pieces)
        write_certificate(Path(request.certificate), outline, workshop)
        return

    board = rules.parse(request.position)
    grid = GridGame.of(board)

    def proved() -> Iterator[tuple[Node, ValueBounds]]:
        for key, margins in run.ledger.all_bounds():
            if node := grid.node_with_key(key):
                yield node, margins

    winner = board.mover if proof.wins else 1 - board.mover
    outline = outline_of_position(board, winner, proof.margin)
    write_certificate(Path(request.certificate), outline, workshop._replace(proved=proved))
