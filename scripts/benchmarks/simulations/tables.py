"""Simulates a cluster: replays a measured run's tasks through gridsolve's own scheduler and pool,
on a virtual clock.

The driver's code really runs, and its CPU time moves the clock. Workers are as fast as the measured
one, on nodes of 16, and the store is as fast as the measured one however many use it. Starting Ray,
compiling and writing the seal are left out. The parts of the sample of positions depend on the
number of workers, so those really run, and take the CPU time that they are then measured to.
"""

import heapq
import itertools
import math
import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any, NamedTuple

from gridsolve.datasets.homes.base import STAGED
from gridsolve.datasets.sources import Source
from gridsolve.datasets.staging import Staged, Written
from gridsolve.jobs.exporting import TableExport
from gridsolve.jobs.settings import ExportSettings, Settings
from gridsolve.runtime.base import Done, Lost, Runtime, Task
from gridsolve.runtime.ray.connection import OnRay
from gridsolve.runtime.ray.messages import Call, Ended
from gridsolve.runtime.ray.pool import Host, Pool
from gridsolve.runtime.scheduler import Job
from gridsolve.runtime.shares import Share
from gridsolve.runtime.worker import BUNDLE_SECONDS
from gridsolve.storage.table import DISCOVERED, SOLVED, shard_records
from gridsolve.storage.table_store import NO_PROGRESS
from gridsolve.tables.location import TableLocation
from gridsolve.tables.solve import Solve
from gridsolve.version import fingerprint

Step = tuple[str, int]

_CORES_A_NODE = 16


class CallCosts(NamedTuple):
    """Of one call to a Ray worker, in seconds."""

    relay: float
    """The relay makes one at a time."""
    delay: float
    """The rest of the round trip."""


def read_times(path: Path) -> dict[Step, float]:
    """From the file that GRIDSOLVE_TASK_TIMES named."""
    lines = map(str.split, path.read_text().splitlines())
    return {(step, int(shard)): float(seconds) for step, shard, seconds in lines}


def simulated_seconds(
    location: TableLocation,
    catalog: Path,
    times: Mapping[Step, float],
    cores: int,
    costs: CallCosts,
) -> float:
    """How long the finished table at `location` would take to solve, and to export as `catalog`."""
    writer: Any = SimpleNamespace(
        progress=NO_PROGRESS, receipts=lambda kind: {}, commit=lambda *records: None
    )
    with TemporaryDirectory() as folder:
        export = TableExport(location, Settings(export=ExportSettings(out=folder)))
        cluster = _Cluster(times, _Results(location, catalog), cores, costs)
        Solve(location, writer, cluster, None, export.files).run()
        export.finish(None, cluster)
        cluster.count_the_drivers_time()
    of_the_table = {step for step in times if step[0] != "positions"}
    assert cluster.replayed == of_the_table, "the times are of another run"
    return cluster.driver_clock


class _Results:
    """What each task gave in the real run."""

    def __init__(self, location: TableLocation, catalog: Path) -> None:
        with location.open().snapshot() as snapshot:
            self._receipts = {
                "discover": shard_records(snapshot, DISCOVERED),
                "solve": shard_records(snapshot, SOLVED),
            }
        (entry,) = Source(catalog).manifest().tables
        self._files = entry.files_of("states")

    def step_of(self, job: Job) -> Step:
        name, number, *_ = job.tag
        return name, job.arguments[1][0].shard if name == "states" else number

    def of(self, job: Job) -> Any:
        name, number, *_ = job.tag
        if name in self._receipts:
            return self._receipts[name][number]
        if name != "states":  # The sample is small enough to be made again.
            return job.task(*job.arguments, [])[0]
        file, slot = self._files[number], job.arguments[-1]
        staged = Staged(f"{slot.folder}/{number}{STAGED}", file.sha256, file.bytes, file.rows)
        Path(slot.home.address, staged.name).touch()
        return Written(staged, None)


class _Cluster(Runtime):
    backlog, is_local, worker_bytes, scratch = OnRay.backlog, False, 0, Path("unused")

    def __init__(
        self, times: Mapping[Step, float], results: _Results, cores: int, costs: CallCosts
    ) -> None:
        self._times, self._results, self._cores, self._costs = dict(times), results, cores, costs
        self.replayed: set[Step] = set()
        self._parts: dict[Step, Any] = {}
        self.driver_clock = self._relay_clock = self.tasks = 0
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()
        self._jobs: dict[int, Any] = {}
        self._unsent: list[Call] = []
        self._replies: list[Any] = []
        sizes = [min(_CORES_A_NODE, cores - first) for first in range(0, cores, _CORES_A_NODE)]
        hosts = {
            str(node): Host(str(node), Share(size, 0, math.inf)) for node, size in enumerate(sizes)
        }
        session: Any = SimpleNamespace(
            ray=self._ray(), shared_bytes=0, hosts=lambda waiting, running: hosts
        )
        self._pool = Pool(session, lambda event: event(self._pool), self._replies.extend)
        self._pool.survey()
        while self._events:
            heapq.heappop(self._events)[2]()
        self._replies.clear()
        self._resumed = time.thread_time()

    def workers(self) -> int:
        return self._cores

    def submit(
        self,
        tag: Any,
        task: Task,
        arguments: Sequence[Any],
        inputs: Sequence[Any],
        memory_bytes: float = 0,
        seconds: float = 0,
    ) -> None:
        pickle.dumps((task, arguments))  # for the time that it takes
        self.tasks += 1
        self._jobs[self.tasks] = tag
        step = self._results.step_of(tag)
        self._unsent.append(Call(self.tasks, step, [], memory_bytes, seconds))
        if step[0] == "positions":
            began = time.thread_time()
            self._parts[step] = self._results.of(tag)
            self._times[step] = time.thread_time() - began
            self._resumed += self._times[step]  # That was a worker's time, and not the driver's.
        else:
            self.replayed.add(step)

    def collect(self) -> list[Done | Lost]:
        self.count_the_drivers_time()
        calls, self._unsent = self._unsent, []
        self._at(self.driver_clock, lambda: self._pool.accept(calls))
        while self._events and (not self._replies or self._events[0][0] <= self.driver_clock):
            moment, _, event = heapq.heappop(self._events)
            self._relay_clock = max(self._relay_clock, moment)
            event()
        self.driver_clock = max(self.driver_clock, moment)
        ended: list[Ended] = self._replies[:]
        self._replies.clear()
        jobs = [self._jobs.pop(number) for number, _ in ended]
        finished: list[Done | Lost] = [
            Done(job, self._parts.get(self._results.step_of(job)) or self._results.of(job), [])
            for job in jobs
        ]
        self._resumed = time.thread_time()
        return finished

    def count_the_drivers_time(self) -> None:
        self.driver_clock += time.thread_time() - self._resumed

    def _at(self, moment: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (moment, next(self._order), event))

    def _ray(self) -> Any:
        """As much of Ray as the pool uses."""
        actor = SimpleNamespace(
            version=SimpleNamespace(remote=lambda: self._result(fingerprint(), 0)),
            run=SimpleNamespace(remote=self._run_bundle),
        )
        actors = SimpleNamespace(options=lambda **where: SimpleNamespace(remote=lambda: actor))
        strategies = SimpleNamespace(NodeAffinitySchedulingStrategy=lambda node, soft: None)
        return SimpleNamespace(
            remote=lambda **needs: lambda kind: actors,
            util=SimpleNamespace(scheduling_strategies=strategies),
        )

    def _run_bundle(self, kept_bytes: int, bundle: Sequence[tuple[Step, Any]]) -> Any:
        self._relay_clock += self._costs.relay
        steps, seconds = [], 0.0
        for step, _ in bundle:
            steps.append(step)
            if (seconds := seconds + self._times[step]) > BUNDLE_SECONDS:
                break
        return self._result(steps, self._relay_clock + seconds + self._costs.delay)

    def _result(self, value: Any, moment: float) -> Any:
        future: Future[Any] = Future()
        self._at(moment, lambda: future.set_result(value))
        return SimpleNamespace(future=lambda: future)
