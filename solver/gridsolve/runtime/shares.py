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
    """If each task says what it needs, `task_bytes` is of the largest, and this is of most."""

    @property
    def usual_bytes(self) -> float:
        return min(self.task_bytes, self.usual_task_bytes or math.inf)

    def least_room(self, workers: int) -> float:
        """For the largest task beside usual ones."""
        return self.task_bytes + (workers - 1) * self.usual_bytes

    def kept_bytes(self, spare: float, workers: int, keepers: int) -> int:
        """What each of so many processes may keep. Up to half of what is spare lets large tasks run side by side."""
        spare -= min(spare / 2, workers * self.task_bytes - self.least_room(workers))
        return int(min(0.9 * spare / keepers, self.useful_bytes))


class Node(NamedTuple):
    cores: int
    memory_bytes: int
    """Beside its object store, as Ray counts it."""
    object_store_bytes: int

    def within(self, limit: int | None) -> "Node":
        """KubeRay gives a pod's whole limit as its memory, though the object store counts against it."""
        if limit is None:
            return self
        return self._replace(memory_bytes=min(self.memory_bytes, limit - self.object_store_bytes))


class Share(NamedTuple):
    workers: int
    worker_bytes: int
    """What each of them may keep between tasks."""
    task_room: float = math.inf
    """What the tasks that run at once may take together."""


def shares_of(nodes: Mapping[str, Node], demand: Demand, memory: int | None) -> dict[str, Share]:
    """Each node by its own cores and memory, or by `memory` if that is less. A small one takes only small tasks."""
    shares = {}
    for name, node in nodes.items():
        room = (
            min(node.memory_bytes, math.inf if memory is None else memory - node.object_store_bytes)
            - RAY_BYTES
        )
        own = (
            demand
            if room >= PROCESS_BYTES + demand.task_bytes
            else replace(demand, task_bytes=demand.usual_bytes)
        )
        others = (room - PROCESS_BYTES - own.task_bytes) // (PROCESS_BYTES + own.usual_bytes)
        if (workers := min(node.cores, 1 + int(others))) > 0:
            room -= workers * PROCESS_BYTES
            kept = own.kept_bytes(room - own.least_room(workers), workers, workers)
            shares[name] = Share(workers, kept, room - workers * kept)
    return shares


def require_a_share(nodes: Mapping[str, Node], demand: Demand, memory: int | None) -> None:
    """A cluster with no cores may yet get some, but one whose nodes are all too small is refused."""
    stores = [node.object_store_bytes for node in nodes.values() if node.cores]
    if stores and not shares_of(nodes, replace(demand, usual_task_bytes=None), memory):
        least = math.ceil((min(stores) + RAY_BYTES + PROCESS_BYTES + demand.task_bytes) / MB)
        raise Unavailable(
            f"A node of this cluster needs at least --memory {least}MB, its object store included."
        )
