"""Simulates a cluster: replays a measured run's tasks through gridsolve's own scheduler and pool,
on a virtual clock.

The driver's code really runs, and its CPU time moves the clock. Workers are as fast as the measured
one, on nodes of 16, and the store is as fast as the measured one however many use it. Starting Ray
and compiling are left out.
"""

import heapq
import itertools
import math
import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from gridsolve.runtime.base import Done, Lost, Runtime, Task
from gridsolve.runtime.ray.connection import OnRay
from gridsolve.runtime.ray.messages import Call, Ended
from gridsolve.runtime.ray.pool import Host, Pool
from gridsolve.runtime.shares import Share
from gridsolve.runtime.worker import BUNDLE_SECONDS
from gridsolve.storage.lmdb.lmdb_file import Fields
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
    location: TableLocation, times: Mapping[Step, float], cores: int, costs: CallCosts
) -> float:
    """How long the finished table at `location` would take to solve."""
    table = location.open()
    with table.snapshot() as snapshot:
        receipts = {
            "discover": shard_records(snapshot, DISCOVERED),
            "solve": shard_records(snapshot, SOLVED),
        }
    writer: Any = SimpleNamespace(
        progress=NO_PROGRESS, receipts=lambda kind: {}, commit=lambda *records: None
    )
    cluster = _Cluster(times, receipts, cores, costs)
    Solve(location, writer, cluster, None).run()
    assert cluster.tasks == len(times), "the times are of another run"
    return cluster.driver_clock


class _Cluster(Runtime):
    backlog, is_local = OnRay.backlog, False

    def __init__(
        self,
        times: Mapping[Step, float],
        receipts: Mapping[str, Mapping[int, Fields]],
        cores: int,
        costs: CallCosts,
    ) -> None:
        self._times, self._receipts, self._cores, self._costs = times, receipts, cores, costs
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
    ) -> None:
        pickle.dumps((task, arguments))  # for the time that it takes
        self.tasks += 1
        self._jobs[self.tasks] = tag
        self._unsent.append(Call(self.tasks, arguments[1:3], [], memory_bytes))

    def collect(self) -> list[Done | Lost]:
        self.driver_clock += time.thread_time() - self._resumed
        calls, self._unsent = self._unsent, []
        self._at(self.driver_clock, lambda: self._pool.accept(calls))
        while self._events and (not self._replies or self._events[0][0] <= self.driver_clock):
            moment, _, event = heapq.heappop(self._events)
            self._relay_clock = max(self._relay_clock, moment)
            event()
        self.driver_clock = max(self.driver_clock, moment)
        ended: list[Ended] = self._replies[:]
        self._replies.clear()
        self._resumed = time.thread_time()
        return [
            Done(self._jobs.pop(number), self._receipts[step][shard], [])
            for number, (step, shard) in ended
        ]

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
