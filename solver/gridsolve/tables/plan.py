"""Estimates what a solve would take, without solving."""

from dataclasses import dataclass, field, replace

from gridsolve.core.amounts import MB
from gridsolve.core.encoding import AnyEncoding, Estimate
from gridsolve.core.ids import GameId
from gridsolve.core.parameters import Parameter
from gridsolve.runtime.budget import Demand, Resources, allot, least_bytes
from gridsolve.runtime.host import usable_cores
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.tables.room import demand_of, least_transfer_bytes

START_SECONDS, RAY_START_SECONDS = 1.0, 4.0
# What the driver spends on each task, and, without a shared store, on each byte that passes through
# it.
_DRIVER_TASK_SECONDS, _DRIVER_BYTES_PER_SECOND = 0.001, 400e6
_TASKS_PER_SHARD = 2
# Even if the states are known: cores differ in speed, and tables in how well they pack.
_UNCERTAINTY = 1.5
# Of what the budget sets aside for each process, this much is used only to compile the kernels.
_RESERVE_BYTES = 220 * MB
# Each table byte crosses the network this often, at 10 Gbit/s for each node.
_TRANSFERS, _NETWORK_BYTES_PER_SECOND = 20, 1.2e9


@dataclass(frozen=True)
class Plan:
    """The estimates for a solve. Memory is for one node.

    A figure with `_low` and `_high` beside it should turn out to lie between those.
    """

    game: str
    size: str
    states: int
    memory_bytes: int
    """What the run would use, given the budget."""
    least_memory_bytes: int
    """The least budget that is accepted."""
    table_bytes: int
    export_bytes: int
    seconds: float
    cpu_seconds: float
    nodes: int
    cores: int
    """The cores on each node."""
    solvable: bool
    """False if the grid is past the limit of its game's encoding."""
    limit: str | None
    """Why it is not solvable."""
    states_low: int
    states_high: int
    least_memory_bytes_low: int
    least_memory_bytes_high: int
    table_bytes_low: int
    table_bytes_high: int
    seconds_low: float
    seconds_high: float
    parallelism: float
    """The most cores that would help, given how the shards wait for each other."""
    bottleneck: str
    """What sets the time: `cores`, `chain`, `driver`, `network`, or `memory` if cores stay idle."""
    shortage: str | None = None
    """For a plan on this machine: the disk or the memory that it lacks for the solve, in words."""
    params: dict[str, Parameter] | None = field(default=None, hash=False)
    driver_bytes: int = 0
    """The memory in which the driver keeps track of the shards."""


def plan_table(
    game: GameId,
    encoding: AnyEncoding,
    forecast: Fields | None,
    nodes: int,
    cores: int | None,
    memory: str | int | None,
    shared_store: bool,
) -> Plan:
    """Estimate a solve on so many nodes. Without `cores`, each is like this machine.

    `forecast` is what an unfinished solve of the table has stored of its size and its pace.
    """
    estimate = _revised(encoding.estimate(), forecast) if forecast else encoding.closest_estimate()
    demand = _demand_on_a_node(estimate, nodes)
    this_machine = nodes == 1 and cores is None
    cores = cores or usable_cores()
    spread = estimate.uncertainty
    least, least_low, least_high = (
        _least_bytes(estimate, factor, nodes) for factor in (1, 1 / spread, spread)
    )
    if memory is None:
        # Other machines are taken to have room for a task on every core, and half as much again.
        roomy = int(1.5 * least_bytes(demand, True, cores))
        memory = max(least, Resources().budget if this_machine else roomy)
    allotment = allot(Resources(cores, memory, ray=True if nodes > 1 else None), demand)

    # Each bound is the time that one resource would take if all the others were free.
    moved = _TRANSFERS * estimate.table_bytes if nodes > 1 else 0
    handing_out = _TASKS_PER_SHARD * estimate.shards * _DRIVER_TASK_SECONDS
    relaying = 0 if shared_store else moved / _DRIVER_BYTES_PER_SECOND
    workers = nodes * allotment.workers
    what_limits_workers = "cores" if allotment.workers == cores else "memory"
    bounds = {
        what_limits_workers: estimate.cpu_seconds / workers,
        "chain": estimate.cpu_seconds / max(1, estimate.parallel_tasks),
        "driver": handing_out + relaying,
        "network": moved / _NETWORK_BYTES_PER_SECOND / nodes,
    }
    *_, second_longest, seconds = sorted(bounds.values())
    # At worst, the two that take longest do not overlap at all.
    slowest = seconds + second_longest if workers > 1 else seconds
    start = RAY_START_SECONDS if allotment.on_ray else START_SECONDS
    processes = allotment.workers + 1 if allotment.on_ray else 1
    return Plan(
        game=game.name,
        size=game.size,
        params=game.options.shown_params,
        states=round(estimate.states),
        memory_bytes=allotment.total_bytes - _RESERVE_BYTES * processes,
        least_memory_bytes=least,
        table_bytes=round(estimate.table_bytes),
        export_bytes=round(estimate.export_bytes),
        seconds=round(start + seconds, 1),
        cpu_seconds=round(estimate.cpu_seconds, 1),
        driver_bytes=round(demand_of(estimate).driver_bytes),
        nodes=nodes,
        cores=cores,
        solvable=not encoding.past_limit,
        limit=encoding.past_limit,
        states_low=round(estimate.states / spread),
        states_high=round(estimate.states * spread),
        least_memory_bytes_low=least_low,
        least_memory_bytes_high=least_high,
        table_bytes_low=round(estimate.table_bytes / max(spread, _UNCERTAINTY)),
        table_bytes_high=round(estimate.table_bytes * max(spread, _UNCERTAINTY)),
        seconds_low=round((start + seconds / spread) / _UNCERTAINTY, 1),
        seconds_high=round((start + slowest * spread) * _UNCERTAINTY, 1),
        parallelism=round(max(1, estimate.parallel_tasks), 1),
        bottleneck=max(bounds, key=bounds.__getitem__),
    )


def _revised(estimate: Estimate, forecast: Fields) -> Estimate:
    factor = forecast["states"] / estimate.states
    return replace(
        estimate,
        states=forecast["states"],
        task_bytes=factor * estimate.task_bytes,
        cpu_seconds=forecast["cpu_seconds"],
        table_bytes=factor * estimate.table_bytes,
        export_bytes=factor * estimate.export_bytes,
        uncertainty=forecast["uncertainty"],
    )


def _least_bytes(estimate: Estimate, factor: float, nodes: int) -> int:
    """Return the least budget, if the largest shard were so many times its estimate."""
    estimate = replace(estimate, task_bytes=factor * estimate.task_bytes)
    to_solve = least_bytes(_demand_on_a_node(estimate, nodes), nodes > 1, 1)
    return max(to_solve, least_transfer_bytes(estimate))


def _demand_on_a_node(estimate: Estimate, nodes: int) -> Demand:
    """On a cluster, the driver's memory comes on top of that of its node's workers."""
    demand = demand_of(estimate)
    return replace(demand, driver_bytes=0) if nodes > 1 else demand
