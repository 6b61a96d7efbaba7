"""What a solve would take, without solving."""

from dataclasses import dataclass

from gridsolve.core.amounts import MB
from gridsolve.core.encoding import AnyEncoding
from gridsolve.core.ids import GameId
from gridsolve.engine.solve import demand_of, least_transfer_bytes
from gridsolve.errors import BadInput
from gridsolve.runtime.budget import Resources, allot, least_bytes
from gridsolve.runtime.host import usable_cores

_START_SECONDS, _RAY_START_SECONDS = 1.0, 4.0
_DRIVER_SHARE = 0.02
# Of what the budget sets aside for each process, this much is used only to compile the kernels.
_RESERVE_BYTES = 220 * MB
# Each table byte crosses the network this often, at 10 Gbit/s for each node.
_TRANSFERS, _NETWORK_BYTES_PER_SECOND = 20, 1.2e9


@dataclass(frozen=True)
class Plan:
    """Estimates, good to a factor of two on the sizes solved so far. Memory is for one node."""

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
    """On each node."""
    solvable: bool
    """False if the grid is past the limit of its game's encoding."""


def plan_table(game: GameId, encoding: AnyEncoding, nodes: int, cores: int | None, memory: str | int | None) -> Plan:
    if nodes < 1 or (cores is not None and cores < 1):
        raise BadInput("--nodes and --cores must be at least 1.")
    estimate = encoding.estimate()
    demand, this_machine, cores = demand_of(estimate), nodes == 1 and cores is None, cores or usable_cores()
    ray = True if nodes > 1 else None
    least = max(least_bytes(demand, nodes > 1, 1), least_transfer_bytes(estimate))
    if memory is None:
        # Other machines are taken to have room for a task on every core, and half as much again.
        memory = max(least, Resources().budget) if this_machine else int(1.5 * least_bytes(demand, True, cores))
    allotment = allot(Resources(cores, memory, ray=ray), demand)
    workers = max(1.0, min(nodes * allotment.workers, estimate.parallel_tasks))
    network = (nodes > 1) * _TRANSFERS * estimate.table_bytes / _NETWORK_BYTES_PER_SECOND / nodes
    seconds = max(estimate.cpu_seconds * max(1 / workers, _DRIVER_SHARE), network)
    return Plan(
        game.name,
        game.size,
        round(estimate.states),
        allotment.total_bytes - _RESERVE_BYTES * (allotment.workers + 1 if allotment.on_ray else 1),
        least,
        round(estimate.table_bytes),
        round(estimate.export_bytes),
        round(seconds + (_RAY_START_SECONDS if allotment.on_ray else _START_SECONDS), 1),
        round(estimate.cpu_seconds, 1),
        nodes,
        cores,
        not encoding.past_limit,
    )
