"""A run of `prove` on one grid: its ledger, its workers, and the record of what was asked and found."""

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
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.proofs import Ledger, opening_ledger
from gridsolve.version import __version__

# Threads share their tables, which Ray's processes cannot.
_DEMAND = Demand(
    cpu_seconds=3600,
    task_bytes=2 * LEAST_TABLE_BYTES,
    useful_bytes=256_000 * MB,
    prefers_threads=True,
)

Tell = Callable[[int, float], None]
"""Takes the nodes expanded for the present request, and the rough share of its present question that is done."""


@runtime_checkable
class Provable(Protocol):
    """The entry of a game whose `can_prove` may be set."""

    def check_request(self, request: Request) -> Request:
        """With its position as the game writes it. Raises BadInput."""

    def prove(self, request: Request, run: "ProofRun") -> Proof: ...

    def proof_sources(self, data: DataDirectory) -> list[Source[Any]]:
        """They answer from what `prove` has kept there."""


class ProofRun:
    def __init__(
        self,
        game: Provable,
        ledger: Ledger,
        resources: Resources,
        start: Callable[[], Runtime],
        tell: Tell,
    ):
        self._game, self._resources, self._tell = game, resources, tell
        self.ledger, self.splitter = (
            ledger,
            Splitter(ledger, start, lambda share: tell(self.nodes, share)),
        )
        self.insists_on_ray = bool(resources.ray or resources.cluster)
        self._nodes_before = 0

    @property
    def nodes(self) -> int:
        """For the present request."""
        return int(self.ledger.progress["nodes"] - self._nodes_before)

    @property
    def table_bytes(self) -> int:
        """For a search in this process, beside those of the workers."""
        return LEAST_TABLE_BYTES + min(
            64 * MB, allot(Resources(1, self._resources.memory, ray=False), _DEMAND).worker_bytes
        )

    def count(self, nodes: int) -> None:
        """Those of a search in this process."""
        self.ledger.progress["nodes"] += nodes
        self._tell(self.nodes, 0.0)

    def answer(self, request: Request) -> Proof:
        """The request is on record until it is answered, so that `resume` finds it."""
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
        outcome = None if request.position else _merged(self.ledger.outcome, proof)
        self.ledger.commit(settings | {"questions": others}, outcome)
        return proof


@contextmanager
def proof_run(
    data: DataDirectory, game: AnyGame, resources: Resources, tell: Tell
) -> Iterator[ProofRun]:
    assert isinstance(game, Provable)
    allot(resources, _DEMAND)
    with opening_ledger(data, game) as ledger, ExitStack() as stack:

        def start() -> Runtime:
            return stack.enter_context(
                started(resources, _DEMAND, stack.enter_context(data.scratch()))
            )

        yield ProofRun(game, ledger, resources, start, tell)


def _merged(outcome: Fields, proof: Proof) -> Fields:
    """What is known of the empty grid never shrinks. The first winning move keeps the margin, if that is known."""
    merged: Fields = {"margin": None, "winning_moves": [], "complete": False, "nodes": 0} | outcome
    moves = (
        [proof.move] * proof.wins
        if proof.moves is None
        else [move.move for move in proof.moves if move.wins]
    )
    if proof.margin is not None:
        merged["margin"] = proof.margin
    # The order that rests on margins stands.
    lists = (
        (moves, merged["winning_moves"])
        if proof.margin is not None
        else (merged["winning_moves"], moves)
    )
    merged["winning_moves"] = list(dict.fromkeys(lists[0] + lists[1]))
    merged["complete"] |= proof.moves is not None or not proof.wins
    if proof.method == "search" or not outcome:
        merged |= {
            "method": proof.method,
            "pieces": proof.pieces and list(map(dataclasses.asdict, proof.pieces)),
        }
    if proof.certificate:
        merged["certified"] = True
    return merged | {
        "winner": proof.winner,
        "nodes": merged["nodes"] + proof.nodes,
        "software": __version__,
    }
