"""Estimates what a proof would take, from its first few seconds.

A proof keeps a rough count of the share of its work that is done. So a short one is begun, with
short tasks that make the count move early, and its nodes are scaled up by that share.
"""

import statistics
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from gridsolve.core.game import AnyGame
from gridsolve.core.parameters import Parameter
from gridsolve.errors import Unavailable
from gridsolve.runtime.budget import Resources
from gridsolve.search.proving import Standing, proof_run
from gridsolve.search.results import Request
from gridsolve.search.splitting import TaskLimit
from gridsolve.storage.place import Place
from gridsolve.tables.plan import RAY_START_SECONDS, START_SECONDS

_SAMPLE_NODES = 1_500_000
_SAMPLE_SECONDS = 6.0
_MOST_SECONDS_WITHOUT_A_SHARE = 30.0
_SAMPLE_TASKS = TaskLimit(nodes=20_000, seconds=0.1)

# Two figures grow with how many times larger the proof is than its sample, by these powers.
_POWER_OF_DOUBT = 0.25
_POWER_OF_SLOWING = 0.1
"""A node takes longer once the tables have outgrown the processor's caches."""
_LEAST_DOUBT = 2.0
_DOUBT_PER_PLY = 1.45
"""The moves that were not sampled may be far harder than those that were, at each ply above the
sample. That widens the range at its high end."""
_DOUBT_OF_SPEED = 1.5

# Workers repeat some of each other's search. The nodes grow by these powers of their numbers.
_POWER_OF_CORES = 0.06
_POWER_OF_MACHINES = 0.55
_DRIVER_SECONDS_PER_WORKER = 0.03
"""The driver hands out tasks one by one, and a proof takes some dozens for each worker."""


@dataclass(frozen=True)
class ProofPlan:
    """The estimates for a proof of the winner.

    A figure with `_low` and `_high` beside it should turn out to lie between those.
    """

    game: str
    size: str
    search_nodes: int
    """The positions that all workers together would expand."""
    search_nodes_low: int
    search_nodes_high: int
    seconds: float
    seconds_low: float
    seconds_high: float
    cpu_seconds: float
    nodes: int
    """The machines, as in `--nodes`."""
    cores: int
    """The cores on each."""
    sampled_nodes: int
    """The positions that were searched to make the estimate."""
    question: str | None
    """The part of the proof that the sample was in, or None if the sample was the whole proof."""
    params: dict[str, Parameter] | None = field(default=None, hash=False)


class _SampleIsEnough(Exception):
    """This ends the proof that is being sampled."""


class _Sample(NamedTuple):
    """The start of a proof on one core."""

    nodes: int
    seconds_per_node: float
    whole_nodes: float
    """The estimate for the whole proof."""
    question: str | None
    depth: int = 0
    """How many plies below the start the sample ended."""


def plan_proof(game: AnyGame, request: Request, nodes: int, cores: int) -> ProofPlan:
    """Estimate a proof on so many machines, each with so many cores like this machine's."""
    sample = _Sampler().take(game, request)
    times_the_sample = max(1.0, sample.whole_nodes / max(1, sample.nodes))
    doubt = _LEAST_DOUBT * times_the_sample**_POWER_OF_DOUBT if sample.question else 1.0
    high_doubt = max(doubt, _DOUBT_PER_PLY**sample.depth)
    search_nodes = sample.whole_nodes * cores**_POWER_OF_CORES * nodes**_POWER_OF_MACHINES
    cpu_seconds = search_nodes * sample.seconds_per_node * times_the_sample**_POWER_OF_SLOWING

    workers = nodes * cores
    start = RAY_START_SECONDS if nodes > 1 else START_SECONDS
    # A small proof has too few tasks to hold the driver up for longer than one core would take.
    handing_out = min(_DRIVER_SECONDS_PER_WORKER * (workers - 1), cpu_seconds)

    def seconds_if(times_the_work: float) -> float:
        return float(start + handing_out + times_the_work * cpu_seconds / workers)

    return ProofPlan(
        game=game.id.name,
        size=game.id.size,
        params=game.id.options.shown_params,
        search_nodes=round(search_nodes),
        search_nodes_low=max(sample.nodes, round(search_nodes / doubt)),
        search_nodes_high=round(search_nodes * high_doubt),
        seconds=round(seconds_if(1), 1),
        seconds_low=round(seconds_if(1 / doubt) / _DOUBT_OF_SPEED, 1),
        seconds_high=round(seconds_if(high_doubt) * _DOUBT_OF_SPEED, 1),
        cpu_seconds=round(cpu_seconds, 1),
        nodes=nodes,
        cores=cores,
        sampled_nodes=sample.nodes,
        question=sample.question,
    )


class _Sampler:
    """Runs the start of a proof in a temporary folder, and watches its progress."""

    def __init__(self) -> None:
        self._reports: list[tuple[float, Standing]] = []
        """Each has its time. They begin with the first finished task, and so after compiling."""

    def take(self, game: AnyGame, request: Request) -> _Sample:
        with (
            tempfile.TemporaryDirectory() as data,
            suppress(_SampleIsEnough),
            proof_run(Place.of(data), game, Resources(workers=1, ray=False), self._note) as run,
        ):
            run.splitter.task_limit = _SAMPLE_TASKS
            nodes = run.answer(request).nodes
            return _Sample(nodes, self._seconds_per_node(), nodes, question=None)
        _, last = self._reports[-1]
        return _Sample(
            last.nodes,
            self._seconds_per_node(),
            self._whole_nodes(),
            last.question,
            run.splitter.open_depth,
        )

    def _note(self, standing: Standing) -> None:
        if not standing.nodes:
            return
        now = time.monotonic()
        if standing.is_of_another_grid or standing.share == 1:  # More questions may follow.
            standing = standing._replace(share=0.0)
        self._reports.append((now, standing))
        seconds = now - self._reports[0][0]
        if standing.share and (standing.nodes > _SAMPLE_NODES or seconds > _SAMPLE_SECONDS):
            raise _SampleIsEnough
        if seconds > _MOST_SECONDS_WITHOUT_A_SHARE:
            raise Unavailable(
                f"The proof cannot be estimated. After {seconds:.0f} seconds and "
                f"{standing.nodes:,} nodes it was at {standing.question}, "
                "and nothing yet showed how much is left."
            )

    def _seconds_per_node(self) -> float:
        if len(self._reports) < 2:
            return 0.0
        (began, first), (ended, last) = self._reports[0], self._reports[-1]
        return (ended - began) / max(1, last.nodes - first.nodes)

    def _whole_nodes(self) -> float:
        """The share moves in jumps, so this is the median over the sample's second half."""
        _, last = self._reports[-1]
        later = [one for _, one in self._reports if one.share and 2 * one.nodes >= last.nodes]
        return max(last.nodes, statistics.median(one.nodes / one.share for one in later))
