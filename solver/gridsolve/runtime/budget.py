"""Chooses where a job runs, and divides the memory budget among its processes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gridsolve.core.amounts import MB, format_bytes, parse_bytes
from gridsolve.errors import BadInput
from gridsolve.runtime.base import Runtime
from gridsolve.runtime.host import usable_cores, usable_memory
from gridsolve.runtime.threads import in_process

# Measured as PSS, with room for compiling the kernels.
PROCESS_BYTES = 300 * MB
RAY_BYTES = 350 * MB
LEAST_STORE_BYTES = 80 * MB

MOST_WORKERS = 4096
_DEFAULT_SHARE = 0.7
_WORTH_RAY_SECONDS = 10


@dataclass(frozen=True)
class Resources:
    """What the user allows. None means whatever fits the machine."""

    workers: int | None = None
    memory: str | int | None = None
    address: str | None = None
    ray: bool | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MOST_WORKERS:
            raise BadInput(f"--workers must be from 1 to {MOST_WORKERS}, not {self.workers}.")
        if self.memory is not None:
            parse_bytes(self.memory)
        if self.address is not None:
            split_address(self.address)
            if self.ray is False:
                raise BadInput("--address names a Ray cluster, so it cannot go with --no-ray.")

    @property
    def budget(self) -> int:
        return int(usable_memory() * _DEFAULT_SHARE) if self.memory is None else parse_bytes(self.memory)


@dataclass(frozen=True)
class Demand:
    """What a job asks for."""

    cpu_seconds: float
    task_bytes: float
    useful_bytes: float
    """The most that a worker could gain from keeping between tasks."""


@dataclass(frozen=True)
class Allotment:
    on_ray: bool
    workers: int
    worker_bytes: int
    """What each worker process may keep between tasks. Threads share one such amount."""
    store_bytes: int = 0
    total_bytes: int = 0


def split_address(address: str) -> tuple[str, int]:
    if address.lower().startswith("ray://"):
        raise BadInput(
            "A ray:// address is for Ray Client, which drops work after a short gap. "
            "Run gridsolve on the head node, with --address HEAD_IP:6379."
        )
    host, _, port = address.strip().rpartition(":")
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise BadInput(f"{address[:60]!r} is not a cluster address. Give the head as HOST:PORT, such as head:6379.")
    return host.strip("[]"), int(port)


def least_bytes(demand: Demand, on_ray: bool, workers: int) -> int:
    tasks = workers * (1.3 * demand.task_bytes + MB)  # with copies of their inputs
    if on_ray:
        return int(RAY_BYTES + _store_bytes(demand, workers) + workers * PROCESS_BYTES + tasks)
    return int(PROCESS_BYTES + 32 * MB + tasks)


def _store_bytes(demand: Demand, workers: int) -> int:
    """A local Ray's object store holds results only until they are committed."""
    return int(LEAST_STORE_BYTES + workers * demand.task_bytes / 10)


def allot(resources: Resources, demand: Demand, afterwards: int = 0) -> Allotment:
    """Raises BadInput, with the least budget that would do, if not even one worker fits.

    `afterwards` is what a later step under the same budget needs.
    """
    budget, workers = resources.budget, resources.workers or usable_cores()
    worthwhile = demand.cpu_seconds > _WORTH_RAY_SECONDS and workers > 1 and budget >= least_bytes(demand, True, 2)
    on_ray = resources.address is not None or (worthwhile if resources.ray is None else resources.ray)
    while budget < max(needed := least_bytes(demand, on_ray, workers), afterwards):
        if (workers := workers - 1) == 0:
            least = math.ceil(max(needed, afterwards) / (10 * MB)) * 10
            raise BadInput(
                f"{format_bytes(budget)} of memory is too little. The least that would do is --memory {least}MB."
            )
    keepers = workers if on_ray else 1
    kept = int(min(0.9 * (budget - needed) / keepers, demand.useful_bytes))
    return Allotment(on_ray, workers, kept, on_ray * _store_bytes(demand, workers), needed + keepers * kept)


@contextmanager
def started(resources: Resources, demand: Demand, scratch: Path) -> Iterator[Runtime]:
    allotment = allot(resources, demand)
    if not allotment.on_ray:
        manager = in_process(allotment.workers, allotment.worker_bytes)
    elif resources.address is None:
        from gridsolve.runtime.local import local_ray

        manager = local_ray(allotment, scratch)
    else:
        from gridsolve.runtime.cluster import cluster_ray

        manager = cluster_ray(resources.address, resources, demand)
    with manager as runtime:
        yield runtime
