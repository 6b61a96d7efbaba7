"""A run of `prove` on one grid: its ledger, its workers, and what was asked and found."""

import dataclasses
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Protocol, runtime_checkable

from gridsolve.core.amounts import MB
from gridsolve.core.game import AnyGame
from gridsolve.core.source import Source
from gridsolve.errors import BadInput, NotSolved
from gridsolve.runtime.base import NodeActivity, Runtime
from gridsolve.runtime.budget import Allotment, Demand, Resources, allot, started
from gridsolve.runtime.progress import Meter, Progress, Report
from gridsolve.search.exchange import Exchange
from gridsolve.search.outcomes import with_proof
from gridsolve.search.results import Proof, Request
from gridsolve.search.searcher import Node, SearchableGame
from gridsolve.search.splitting import Splitter
from gridsolve.search.tasks import LEAST_TABLE_BYTES
from gridsolve.storage.ledger import Cost, Ledger
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs

_DEMAND = Demand(
    cpu_seconds=3600,
    task_bytes=2 * LEAST_TABLE_BYTES,
    useful_bytes=256_000 * MB,
    prefers_threads=True,
)


class Standing(NamedTuple):
    """How far the present request has got."""

    nodes: int
    question: str
    share: float
    """A rough guess at how much of the search in hand is done."""
    machines: tuple[NodeActivity, ...]
    is_of_another_grid: bool = False
    """Whether the search in hand is of a piece, and so says little of the whole request."""


OnProgress = Callable[[Standing], None]


@runtime_checkable
class Provable(Protocol):
    """What the entry of a game must have if its `can_prove` is set."""

    def check_request(self, request: Request) -> Request:
        """Return the request with its position as the game writes it, or raise BadInput."""

    def prove(self, request: Request, run: "ProofRun") -> Proof: ...

    def proof_sources(self, place: Place) -> list[Source[Any]]:
        """Return sources that answer from what `prove` has kept in a place."""


@runtime_checkable
class Certifiable(Protocol):
    """What the entry of a game must have if its `check_request` accepts a certificate."""

    def certify(self, request: Request, proof: Proof, run: "ProofRun") -> None:
        """Write the certificate of what has been proved, and have it checked."""


class ProofRun:
    """Answers requests about one grid. The workers start when a question first needs them."""

    def __init__(
        self,
        place: Place,
        game: AnyGame,
        ledger: Ledger,
        exchange: Exchange,
        resources: Resources,
        workers: "_Workers",
        on_progress: OnProgress,
        report: Report | None,
    ):
        assert isinstance(game, Provable)
        self._prove = game.prove
        self._place = place
        self._game = game
        self._resources = resources
        self._workers = workers
        self._on_progress = on_progress
        self._report_on_certificate = report
        self._verdict: str | None = None
        self._nodes_before = ledger.progress["nodes"]
        self._has_begun = False
        self._exchange = exchange
        self.ledger = ledger
        self.splitter = Splitter(ledger, exchange, workers.start, self._report)
        self.question = ""
        """What is being found now, in words. A prover sets this as it goes."""
        self.insists_on_ray = resources.insists_on_ray

    @property
    def nodes(self) -> int:
        """The nodes that have been searched for the present request."""
        return int(self.ledger.progress["nodes"] - self._nodes_before)

    @property
    def table_bytes(self) -> int:
        """The size of the transposition table for a search in this process, beside the workers'."""
        return LEAST_TABLE_BYTES + min(64 * MB, self.spare_bytes)

    @property
    def spare_bytes(self) -> int:
        """The memory for work in this process, before the workers start."""
        return allot(Resources(1, self._resources.memory, ray=False), _DEMAND).worker_bytes

    @property
    def local_allotment(self) -> Allotment:
        """The threads and the memory for work in this process, once the workers have stopped."""
        # With a cluster, --workers counts the cores of all its machines.
        threads = None if self._resources.cluster else self._resources.workers
        return allot(Resources(threads, self._resources.memory, ray=False), _DEMAND)

    def meter_of_certificate(self, phase: str, total: int, done: int) -> Meter:
        """Return a meter for the steps of a certificate. Its reports carry the verdict."""

        def report(progress: Progress) -> None:
            if self._report_on_certificate:
                self._report_on_certificate(
                    dataclasses.replace(progress, question="the certificate", verdict=self._verdict)
                )

        return Meter(report, str(self._game.id), phase, total, done, "steps")

    def count(self, nodes: int) -> None:
        """Count the nodes of a search in this process."""
        self.ledger.progress["nodes"] += nodes
        self._report(0.0)

    def bound_in(self, other: AnyGame, game: SearchableGame, node: Node, threshold: int) -> int:
        """Answer a question about another grid, which is kept among the proofs of that grid.

        Its nodes count for the present request too.
        """
        nodes_before = self.ledger.progress["nodes"]

        def on_progress(standing: Standing) -> None:
            self.ledger.progress["nodes"] = nodes_before + standing.nodes
            self._on_progress(
                standing._replace(nodes=self.nodes, question=self.question, is_of_another_grid=True)
            )

        with proof_run(self._place, other, self._resources, on_progress) as run:
            bound = run.splitter.bound(game, node, threshold)
            run.ledger.commit()
            run._discard_entries_if_done()
        assert bound is not None
        return bound

    def answer(self, request: Request) -> Proof:
        """Answer a request. It is on record until it is answered, so that `resume` finds it."""
        question = {name: value for name, value in request._asdict().items() if value is not None}
        if self._game.id.options.grundy:  # Proofs with and without Grundy values share a ledger.
            question["grundy"] = True
        others = [other for other in self.ledger.settings["questions"] if other != question]
        settings = dataclasses.asdict(self._resources) | self._game.file_fields
        self._nodes_before = self.ledger.progress["nodes"]
        self.ledger.note_settings(settings | {"questions": [*others, question]})
        is_resumed = self.ledger.begin_account(json.dumps(question, sort_keys=True))
        # Most questions of a batch take less time than a commit, and the others soon make one.
        if not self._has_begun:
            self.ledger.commit()
            self._has_begun = True
        without_request = settings | {"questions": others}
        with self._ending_if_hopeless(without_request):
            proof = self._prove(request, self)
        cost = self.ledger.end_account()
        if is_resumed:
            proof = dataclasses.replace(
                proof, nodes_of_all_runs=cost.nodes, seconds_of_all_runs=cost.seconds
            )
        self._note_outcome(request, proof, cost)
        if request.certificate:
            with self._ending_if_hopeless(without_request):
                proof = self._certified(request, proof)
        self.ledger.note_settings(without_request)
        self.ledger.commit()
        self._discard_entries_if_done()
        return proof

    def _certified(self, request: Request, proof: Proof) -> Proof:
        """Write a proof's certificate. That takes longer, so the verdict is kept and told first."""
        self.ledger.commit()
        self._verdict = proof.headline
        self.meter_of_certificate("writing", 0, 0).advance(0)
        self.splitter.forget_workers()
        self._workers.stop()  # The certificate needs their memory.
        assert isinstance(self._game, Certifiable)
        self._game.certify(request, proof, self)
        proof = dataclasses.replace(proof, certificate=request.certificate)
        self._note_outcome(request, proof, Cost(0, 0))
        return proof

    def _note_outcome(self, request: Request, proof: Proof, cost: Cost) -> None:
        if outcome := with_proof(self.ledger.outcome, request, proof, cost):
            self.ledger.note_outcome(outcome)

    @contextmanager
    def _ending_if_hopeless(self, settings_without_request: Fields) -> Iterator[None]:
        """Take the request off the record after an error with which asking again would end too."""
        try:
            yield
        except (BadInput, NotSolved):
            if self.ledger.has_account:
                self.ledger.end_account()
            self.ledger.note_settings(settings_without_request)
            self.ledger.commit()
            raise

    def _report(self, share: float) -> None:
        self._on_progress(Standing(self.nodes, self.question, share, self.splitter.machines))

    def _discard_entries_if_done(self) -> None:
        if not self.ledger.settings["questions"]:
            self._exchange.discard_saved()


class _Workers:
    """Starts the workers of a run, and stops them."""

    def __init__(self, place: Place, resources: Resources) -> None:
        self._place = place
        self._resources = resources
        self.running = ExitStack()

    def start(self, searched: SearchableGame) -> Runtime:
        # The workers of a machine are threads, on Ray too, so that they share their tables.
        # But threads would take turns at a game that runs as Python.
        as_processes = self._resources.insists_on_ray and not searched.is_compiled
        demand = dataclasses.replace(_DEMAND, in_one_process=not as_processes)
        # With a shared store, the data directory need not be writable.
        data = self.running.enter_context(self._place.data.or_temporary())
        scratch = self.running.enter_context(data.scratch())
        return self.running.enter_context(started(self._resources, demand, scratch))

    def stop(self) -> None:
        self.running.close()


@contextmanager
def proof_run(
    place: Place,
    game: AnyGame,
    resources: Resources,
    on_progress: OnProgress,
    report: Report | None = None,
) -> Iterator[ProofRun]:
    """Lock a grid's proofs, and give a run that adds to them.

    `on_progress` hears how the search goes, and `report` how a certificate does.
    """
    allot(resources, _DEMAND)  # This refuses too small a budget before anything is written.
    proofs, workers = Proofs.of(place, game), _Workers(place, resources)
    with proofs.writing() as ledger, workers.running:
        exchange = Exchange(proofs.store)
        yield ProofRun(place, game, ledger, exchange, resources, workers, on_progress, report)
