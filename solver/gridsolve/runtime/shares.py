"""What a job asks for, and what each node of a cluster can give it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gridsolve.core.amounts import MB
from gridsolve.errors import Unavailable

# Measured as PSS, with room for compiling the kernels.
PROCESS_BYTES = 300 * MB
RAY_BYTES = 350 * MB


@dataclass(frozen=True)
class Demand:
    """What a job asks for."""

    cpu_seconds: float
    task_bytes: float
    useful_bytes: float
    """The most that a worker could gain from keeping between tasks."""
    prefers_threads: bool = False
    """Whether one machine does it best on threads, however long it takes."""


class Node(NamedTuple):
    cores: int
    memory_bytes: int
    """Beside its object store, as Ray counts it."""
    object_store_bytes: int


class Share(NamedTuple):
    workers: int
    worker_bytes: int
    """What each of them may keep between tasks."""


def shares_of(nodes: Mapping[str, Node], demand: Demand, memory: int | None) -> dict[str, Share]:
    """Each node by its own cores and memory, or by `memory` if that is less. One too small for a task gets none."""
    each, shares = PROCESS_BYTES + demand.task_bytes, {}
    for name, node in nodes.items():
        room = min(node.memory_bytes, math.inf if memory is None else memory - node.object_store_bytes) - RAY_BYTES
        if (workers := min(node.cores, int(room // each))) > 0:
            shares[name] = Share(workers, round(min(0.9 * (room / workers - each), demand.useful_bytes)))
    return shares


def require_a_share(nodes: Mapping[str, Node], demand: Demand, memory: int | None) -> None:
    """A cluster with no cores may yet get some, but one whose nodes are all too small is refused."""
    stores = [node.object_store_bytes for node in nodes.values() if node.cores]
    if stores and not shares_of(nodes, demand, memory):
        least = math.ceil((min(stores) + RAY_BYTES + PROCESS_BYTES + demand.task_bytes) / MB)
        raise Unavailable(f"A node of this cluster needs at least --memory {least}MB, its object store included.")
