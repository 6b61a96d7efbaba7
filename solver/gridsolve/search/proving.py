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
from gridsolve.search.outcomes import with_proof
from gridsolve.search.results import Proof, Request
from gridsolve.search.splitting import Splitter
from gridsolve.search.tasks import LEAST_TABLE_BYTES
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.ledger import Ledger
from gridsolve.storage.proofs import Proofs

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
        game: AnyGame,
        ledger: Ledger,
        resources: Resources,
        start_workers: Callable[[], Runtime],
        on_progress: OnProgress,
    ):
        assert isinstance(game, Provable)
        self._prove = game.prove
        self._game = game
        self._resources = resources
        self._on_progress = on_progress
        self._nodes_before = 0
        self._has_begun = False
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
        if self._game.id.options.grundy:  # Proofs with and without Grundy values share a ledger.
            question["grundy"] = True
        others = [other for other in self.ledger.settings["questions"] if other != question]
        settings = dataclasses.asdict(self._resources) | self._game.file_fields
        self._nodes_before = self.ledger.progress["nodes"]
        self.ledger.note_settings(settings | {"questions": [*others, question]})
        # Most questions of a batch take less time than a commit, and the others soon make one.
        if not self._has_begun:
            self.ledger.commit()
            self._has_begun = True
        try:
            proof = self._prove(request, self)
        except (BadInput, NotSolved):  # Asking again would end the same.
            self.ledger.note_settings(settings | {"questions": others})
            self.ledger.commit()
            raise
        self.ledger.note_settings(settings | {"questions": others})
        if outcome := with_proof(self.ledger.outcome, request, proof):
            self.ledger.note_outcome(outcome)
        self.ledger.commit()
        return proof


@contextmanager
def proof_run(
    data: DataDirectory, game: AnyGame, resources: Resources, on_progress: OnProgress
) -> Iterator[ProofRun]:
    """Lock a grid's proofs, and give a run that adds to them."""
    allot(resources, _DEMAND)  # This refuses too small a budget before anything is written.
    with Proofs.of(data, game).writing() as ledger, ExitStack() as stack:

        def start_workers() -> Runtime:
            scratch = stack.enter_context(data.scratch())
            return stack.enter_context(started(resources, _DEMAND, scratch))

        yield ProofRun(game, ledger, resources, start_workers, on_progress)
