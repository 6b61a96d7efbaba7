"""What a job asks for, and what each node of a cluster can give it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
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
    usual_task_bytes: float | None = None
    """If each task says what it needs, `task_bytes` is the most and this is typical."""
    in_one_process: bool = False
    """Whether the workers of a node gain so much from what they share that they are threads."""
    driver_bytes: float = 0
    """What the driver needs in order to keep track of the tasks."""

    @property
    def usual_bytes(self) -> float:
        return min(self.task_bytes, self.usual_task_bytes or math.inf)

    def least_room(self, workers: int) -> float:
        """Return the bytes for one of the largest tasks, and a usual task on each other worker."""
        return self.task_bytes + (workers - 1) * self.usual_bytes

    def kept_bytes(self, spare: float, workers: int, processes: int) -> int:
        """Return the bytes that each process may keep between tasks, out of `spare`.

        Up to half of what is spare is first set aside, so that large tasks can run side by side.
        """
        spare -= min(spare / 2, workers * self.task_bytes - self.least_room(workers))
        return int(min(0.9 * spare / processes, self.useful_bytes))


class Node(NamedTuple):
    """The resources of one machine in a cluster."""

    cores: int
    memory_bytes: int
    """Beside its object store, as Ray counts it."""
    object_store_bytes: int

    def within(self, limit: int | None) -> "Node":
        """Return this node with its memory cut so that it and the object store fit in `limit`.

        KubeRay gives a pod's whole limit as its memory, though the object store counts against it.
        """
        if limit is None:
            return self
        return self._replace(memory_bytes=min(self.memory_bytes, limit - self.object_store_bytes))


class Share(NamedTuple):
    """The part of one machine that a job uses."""

    workers: int
    worker_bytes: int
    """What each of them may keep between tasks."""
    task_room: float = math.inf
    """What the tasks that run at once may take together."""
    in_one_process: bool = False
    """Whether the workers are threads, which pool what they may keep."""


def shares_of(nodes: Mapping[str, Node], demand: Demand, memory: int | None) -> dict[str, Share]:
    """Return the share of each node that has room for a worker, using at most `memory` of each."""
    shares = {name: _share_of(node, demand, memory) for name, node in nodes.items()}
    return {name: share for name, share in shares.items() if share is not None}


def _share_of(node: Node, demand: Demand, memory: int | None) -> Share | None:
    """Return as many workers as a node's cores and memory allow, or None if that is none."""
    allowed = math.inf if memory is None else memory - node.object_store_bytes
    room = min(node.memory_bytes, allowed) - RAY_BYTES
    if room < PROCESS_BYTES + demand.task_bytes:
        # A node that is too small for the largest task can still take the usual ones.
        demand = replace(demand, task_bytes=demand.usual_bytes)
    room_after_first = room - PROCESS_BYTES - demand.task_bytes
    more_workers = int(room_after_first // (PROCESS_BYTES + demand.usual_bytes))
    workers = min(node.cores, 1 + more_workers)
    if workers <= 0:
        return None
    room -= workers * PROCESS_BYTES
    kept = demand.kept_bytes(room - demand.least_room(workers), workers, workers)
    return Share(workers, kept, room - workers * kept, demand.in_one_process)


def require_a_share(nodes: Mapping[str, Node], demand: Demand, memory: int | None) -> None:
    """Raise Unavailable if every node is too small for the largest task.

    A cluster with no cores at all is accepted, since it may yet get some.
    """
    stores = [node.object_store_bytes for node in nodes.values() if node.cores]
    if stores and not shares_of(nodes, replace(demand, usual_task_bytes=None), memory):
        least = math.ceil((min(stores) + RAY_BYTES + PROCESS_BYTES + demand.task_bytes) / MB)
        raise Unavailable(
            f"A node of this cluster needs at least --memory {least}MB, its object store included."
        )
