"""Chooses where a job runs, and divides the memory of each machine among its processes."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from gridsolve.core.amounts import MB, format_bytes, parse_bytes
from gridsolve.errors import BadInput, Unavailable
from gridsolve.runtime import host
from gridsolve.runtime.address import AUTO, address_from_environment, split_address
from gridsolve.runtime.base import Runtime
from gridsolve.runtime.ray.connection import connected
from gridsolve.runtime.ray.messages import Cluster, LocalRay
from gridsolve.runtime.ray.processes import socket_parent
from gridsolve.runtime.shares import PROCESS_BYTES, RAY_BYTES, Share
from gridsolve.runtime.shares import Demand as Demand
from gridsolve.runtime.threads import in_process
from gridsolve.storage.disk.removal import workspace

LEAST_STORE_BYTES = 80 * MB
MOST_WORKERS = 4096
_DEFAULT_SHARE = 0.7
_WITH_INPUTS = 1.3  # a task also holds copies of what it reads
_WORTH_RAY_SECONDS = 10
_RAY_FILES = 128
_RAY_FILES_FOR_EACH_WORKER = 8
# A thread's stack and its arena in the allocator count against `ulimit -v`, though they are never
# touched.
_THREAD_ADDRESS_BYTES = 80 * MB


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
            if self.address != AUTO:
                split_address(self.address)
            if self.ray is False:
                raise BadInput("--address names a Ray cluster, so it cannot go with --no-ray.")

    @property
    def budget(self) -> int:
        """The bytes of memory that the job may use on this machine."""
        if self.memory is None:
            return int(host.usable_memory() * _DEFAULT_SHARE)
        return parse_bytes(self.memory)

    @property
    def cluster(self) -> str | None:
        """The address of the cluster that the job runs on, if any."""
        return self.address or (None if self.ray is False else address_from_environment())

    @property
    def insists_on_ray(self) -> bool:
        return bool(self.ray or self.cluster)


@dataclass(frozen=True)
class Allotment:
    """How a job runs on this machine, and how its memory is divided."""

    on_ray: bool
    workers: int
    worker_bytes: int
    """What each worker process may keep between tasks. Threads share one such amount."""
    store_bytes: int = 0
    total_bytes: int = 0
    task_room: float = math.inf
    """What the tasks that run at once may take together."""


def least_bytes(demand: Demand, on_ray: bool, workers: int) -> int:
    """Return the smallest budget in which so many workers can run the job on this machine."""
    tasks = _WITH_INPUTS * demand.least_room(workers) + workers * MB + demand.driver_bytes
    if on_ray:
        return int(RAY_BYTES + _store_bytes(demand, workers) + workers * PROCESS_BYTES + tasks)
    return int(PROCESS_BYTES + 32 * MB + tasks)


def _store_bytes(demand: Demand, workers: int) -> int:
    """Return the size of a local Ray's object store, which holds results until their commit."""
    return min(
        int(LEAST_STORE_BYTES + demand.least_room(workers) / 10), host.largest_object_store()
    )


def allot(resources: Resources, demand: Demand, afterwards: int = 0) -> Allotment:
    """Divide this machine's budget among as many workers as fit in it.

    `afterwards` is what a later step under the same budget needs. If not even one worker fits, this
    raises BadInput with the least budget that would do.
    """
    budget = resources.budget
    workers = resources.workers or _default_workers()
    if resources.cluster:
        # The tasks run on the nodes, so this machine needs room for the driver alone.
        demand = Demand(0, 0, 0, driver_bytes=demand.driver_bytes)
        workers = 1
        on_ray = True
    else:
        on_ray = _prefers_ray(demand, workers, budget) if resources.ray is None else resources.ray
    workers = _workers_within(budget, demand, on_ray, workers, afterwards)
    needed = least_bytes(demand, on_ray, workers)

    # What is spare goes to the workers' caches, and then to room for more large tasks at once.
    processes = workers if on_ray else 1
    kept = demand.kept_bytes(budget - needed, workers, processes)
    total = needed + processes * kept
    least_room = demand.least_room(workers)
    task_room = least_room + (budget - total) / _WITH_INPUTS
    used_room = min(task_room, workers * demand.task_bytes)
    total += int(_WITH_INPUTS * (used_room - least_room))
    store_bytes = _store_bytes(demand, workers) if on_ray else 0
    return Allotment(on_ray, workers, kept, store_bytes, total, task_room)


def _workers_within(budget: int, demand: Demand, on_ray: bool, most: int, afterwards: int) -> int:
    """Return the largest number of workers, up to `most`, that the budget has room for."""
    for workers in range(most, 0, -1):
        needed = max(least_bytes(demand, on_ray, workers), afterwards)
        if needed <= budget:
            return workers
    least = math.ceil(needed / (10 * MB)) * 10
    raise BadInput(
        f"{format_bytes(budget)} of memory is too little. "
        f"The least that would do is --memory {least}MB."
    )


def _default_workers() -> int:
    """Return one worker for each core, or fewer if `ulimit -v` has no room for their threads."""
    cores = host.usable_cores()
    space = host.address_space()
    return max(1, min(cores, space // 4 // _THREAD_ADDRESS_BYTES)) if space else cores


def _prefers_ray(demand: Demand, workers: int, budget: int) -> bool:
    """Return whether the job is long enough to repay Ray's start, and Ray can run here."""
    if demand.prefers_threads or demand.cpu_seconds <= _WORTH_RAY_SECONDS or workers == 1:
        return False
    # Ray's processes reserve far more address space than they use.
    return (
        budget >= least_bytes(demand, True, 2)
        and not host.address_space()
        and not _obstacle_to_ray(workers)
    )


def _obstacle_to_ray(workers: int) -> str | None:
    """Return the reason that Ray cannot run on this machine, if there is one."""
    if not find_spec("ray"):
        return "Ray is not installed"
    allowed = host.most_open_files()
    files = _RAY_FILES + workers * _RAY_FILES_FOR_EACH_WORKER
    if allowed < files:
        return f"Ray needs {files} open files, and `ulimit -n` allows {allowed}"
    return None


@contextmanager
def started(resources: Resources, demand: Demand, scratch: Path) -> Iterator[Runtime]:
    """Yield a running runtime that suits the job: threads, a local Ray or a cluster."""
    allotment = allot(resources, demand)
    workers = allotment.workers
    kept = allotment.worker_bytes
    with ExitStack() as stack:
        if not allotment.on_ray:
            manager = in_process(workers, kept, allotment.task_room)
        elif obstacle := _obstacle_to_ray(workers):
            raise Unavailable(f"{obstacle}. Pass --no-ray to run on threads.")
        elif address := resources.cluster:
            memory = None if resources.memory is None else resources.budget
            manager = connected(
                Cluster(address, demand, resources.workers, memory, scratch.absolute())
            )
        else:
            share = Share(workers, kept, allotment.task_room, demand.in_one_process)
            sockets = stack.enter_context(workspace(socket_parent()))
            manager = connected(LocalRay(share, allotment.store_bytes, scratch.absolute(), sockets))
        runtime = stack.enter_context(manager)
        runtime.scratch = scratch.absolute()
        yield runtime
