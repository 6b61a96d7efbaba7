"""A run of `prove` on one grid: its ledger, its workers, and what was asked and found."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, runtime_checkable

from gridsolve.core.amounts import MB
from gridsolve.core.game import AnyGame
from gridsolve.core.source import Source
from gridsolve.errors import BadInput, NotSolved
from gridsolve.runtime.base import Runtime
from gridsolve.runtime.budget import Demand, Resources, allot, started
from gridsolve.search.results import Proof, Request
from gridsolve.search.splitting import Splitter
from gridsolve.search.tasks import LEAST_TABLE_BYTES
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.ledger import Ledger
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.proofs import Proofs
from gridsolve.version import __version__

# Threads share their tables, which Ray's processes cannot.
_DEMAND = Demand(
    cpu_seconds=3600,
    task_bytes=2 * LEAST_TABLE_BYTES,
    useful_bytes=256_000 * MB,
    prefers_threads=True,
)

OnProgress = Callable[[int, float], None]
"""Takes the nodes searched for the present request, and the share of its question that is done."""


@runtime_checkable
class Provable(Protocol):
    """What the entry of a game must have if its `can_prove` is set."""

    def check_request(self, request: Request) -> Request:
        """Return the request with its position as the game writes it, or raise BadInput."""

    def prove(self, request: Request, run: "ProofRun") -> Proof: ...

    def proof_sources(self, data: DataDirectory) -> list[Source[Any]]:
        """Return sources that answer from what `prove` has kept in a data directory."""


class ProofRun:
    """Answers requests about one grid. The workers start when a question first needs them."""

    def __init__(
        self,
        game: Provable,
        ledger: Ledger,
        resources: Resources,
        start_workers: Callable[[], Runtime],
        on_progress: OnProgress,
    ):
        self._game = game
        self._resources = resources
        self._on_progress = on_progress
        self._nodes_before = 0
        self.ledger = ledger
        self.splitter = Splitter(
            ledger, start_workers, lambda share: on_progress(self.nodes, share)
        )
        self.insists_on_ray = bool(resources.ray or resources.cluster)

    @property
    def nodes(self) -> int:
        """The nodes that have been searched for the present request."""
        return int(self.ledger.progress["nodes"] - self._nodes_before)

    @property
    def table_bytes(self) -> int:
        """The size of the transposition table for a search in this process, beside the workers'."""
        one_thread = Resources(1, self._resources.memory, ray=False)
        return LEAST_TABLE_BYTES + min(64 * MB, allot(one_thread, _DEMAND).worker_bytes)

    def count(self, nodes: int) -> None:
        """Count the nodes of a search in this process."""
        self.ledger.progress["nodes"] += nodes
        self._on_progress(self.nodes, 0.0)

    def answer(self, request: Request) -> Proof:
        """Answer a request. It is on record until it is answered, so that `resume` finds it."""
        question = {name: value for name, value in request._asdict().items() if value is not None}
        others = [other for other in self.ledger.settings["questions"] if other != question]
        settings = dataclasses.asdict(self._resources)
        self._nodes_before = self.ledger.progress["nodes"]
        self.ledger.commit(settings | {"questions": [*others, question]})
        try:
            proof = self._game.prove(request, self)
        except (BadInput, NotSolved):  # Asking again would end the same.
            self.ledger.commit(settings | {"questions": others})
            raise
        outcome = None if request.position else _with_proof(self.ledger.outcome, proof)
        self.ledger.commit(settings | {"questions": others}, outcome)
        return proof


@contextmanager
def proof_run(
    data: DataDirectory, game: AnyGame, resources: Resources, on_progress: OnProgress
) -> Iterator[ProofRun]:
    """Lock a grid's proofs, and give a run that adds to them."""
    assert isinstance(game, Provable)
    allot(resources, _DEMAND)  # This refuses too small a budget before anything is written.
    with Proofs.of(data, game).writing() as ledger, ExitStack() as stack:

        def start_workers() -> Runtime:
            scratch = stack.enter_context(data.scratch())
            return stack.enter_context(started(resources, _DEMAND, scratch))

        yield ProofRun(game, ledger, resources, start_workers, on_progress)


def _with_proof(outcome: Fields, proof: Proof) -> Fields:
    """Add a proof of the empty grid to what is known of it. Nothing that was known is lost."""
    merged: Fields = {"margin": None, "winning_moves": [], "complete": False, "nodes": 0} | outcome
    if proof.margin is None:
        moves = merged["winning_moves"] + _winning_moves(proof)
    else:
        # A move that keeps the margin goes first.
        moves = _winning_moves(proof) + merged["winning_moves"]
        merged["margin"] = proof.margin
    merged["winning_moves"] = list(dict.fromkeys(moves))
    merged["complete"] |= proof.moves is not None or not proof.wins
    if proof.method == "search" or not outcome:
        merged["method"] = proof.method
        merged["pieces"] = proof.pieces and [dataclasses.asdict(piece) for piece in proof.pieces]
    if proof.certificate:
        merged["certified"] = True
    merged["winner"] = proof.winner
    merged["nodes"] += proof.nodes
    merged["software"] = __version__
    return merged


def _winning_moves(proof: Proof) -> list[str | None]:
    if proof.moves is not None:
        return [move.move for move in proof.moves if move.wins]
    return [proof.move] if proof.wins else []
