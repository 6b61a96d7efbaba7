"""Simulates a proof on a cluster, with the real splitter, exchange, tasks and search.

Each simulated worker is a thread, but only one thread runs at a time. The one whose virtual clock
is earliest goes next, for one short step, and the CPU time of that step moves its clock. So a
worker sees in its node's tables only what the others have found by then.

The workers of a node take turns at Python, as they would for the GIL, and run kernels side by side.
Each message costs what `CallCosts` says. Starting Ray and loading the kernels are left out, and so
is any contention for a node's memory.
"""

import functools
import heapq
import itertools
import pickle
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

from benchmarks.simulations.tables import CallCosts
from gridsolve.core.ids import Target
from gridsolve.jobs.proving import provable_game
from gridsolve.runtime import worker
from gridsolve.runtime.base import Done, Lost, Runtime, Task
from gridsolve.search import exchange, null_window, proving, splitting, tasks
from gridsolve.search.pots.refitting import Refitter
from gridsolve.search.results import Request
from gridsolve.search.tables import Tables
from gridsolve.storage.place import Place

_TABLE_BYTES_OF_ALL_NODES = 6 << 30
_SECONDS_PER_STEP = 0.002
_FAR_FUTURE = 1e9
"""The virtual clock starts here, so that no task's deadline has passed on the real one."""


class Outcome(NamedTuple):
    winner: str | None
    seconds: float
    nodes: int
    tasks: int
    busy_share: float
    """The part of the workers' time that they spent on tasks."""


def simulate(game: str, size: str, nodes: int, cores: int, costs: CallCosts) -> Outcome:
    """Prove the winner of a grid on so many nodes, which each have so many cores."""
    cluster = _Cluster(nodes, cores, costs)
    with tempfile.TemporaryDirectory() as data, cluster.in_place_of_real_workers():
        opened = provable_game(Target(game, size))
        resources = proving.Resources()
        with proving.proof_run(Place.of(data), opened, resources, lambda _: None) as run:
            proof = run.answer(Request())
    seconds = cluster.driver_clock - _FAR_FUTURE
    busy_share = cluster.busy_seconds / (seconds * nodes * cores)
    return Outcome(proof.winner, seconds, proof.nodes, cluster.tasks, busy_share)


@dataclass
class _Node:
    table_bytes: int
    shelf: worker.Shelf = field(default_factory=worker.Shelf)
    python_free_at: float = 0.0


class _Worker(threading.Thread):
    """A thread that runs only between a call of `step` and its own next `_pause`."""

    def __init__(self, cluster: "_Cluster", node: _Node) -> None:
        super().__init__(daemon=True)
        self._cluster = cluster
        self._node = node
        self._may_run = threading.Semaphore(0)
        self._has_paused = threading.Semaphore(0)
        self._last_cpu_time = 0.0
        self._is_in_kernel = False
        self.call: tuple[Any, bytes, Sequence[bytes]] | None = None
        self.start()

    def step(self) -> None:
        self._may_run.release()
        self._has_paused.acquire()

    def run(self) -> None:
        worker.become_worker(self._node.table_bytes, self._node.shelf)
        while self._may_run.acquire() and self.call:
            tag, pickled, inputs = self.call
            self._last_cpu_time = time.thread_time()
            (outcome,) = worker.run_bundle([(pickled, inputs)], list)
            self._pause(self._end_of_step())
            self._cluster.finish(self, tag, outcome)
            self._has_paused.release()

    def run_kernel(self, kernel: Callable[[], Any]) -> Any:
        """Call a function that does nearly all its work without the GIL."""
        if self._is_in_kernel:
            return kernel()
        self._pause(self._end_of_step())
        self._is_in_kernel = True
        result = kernel()
        end = self._end_of_step()
        self._is_in_kernel = False
        self._pause(end)
        return result

    def _end_of_step(self) -> float:
        """Return when the work since the last pause ends, on the virtual clock."""
        seconds = time.thread_time() - self._last_cpu_time
        self._cluster.busy_seconds += seconds
        if self._is_in_kernel:
            return self._cluster.now + seconds
        self._node.python_free_at = max(self._node.python_free_at, self._cluster.now) + seconds
        return self._node.python_free_at

    def _pause(self, until: float) -> None:
        self._cluster.at(until, self.step)
        self._has_paused.release()
        self._may_run.acquire()
        self._last_cpu_time = time.thread_time()


def _as_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    def wrapped(*arguments: Any) -> Any:
        call = functools.partial(function, *arguments)
        thread = threading.current_thread()
        return thread.run_kernel(call) if isinstance(thread, _Worker) else call()

    return wrapped


class _Cluster(Runtime):
    is_local = False
    shared_bytes = 1 << 30

    def __init__(self, nodes: int, cores: int, costs: CallCosts) -> None:
        self._costs = costs
        self.now = self.driver_clock = self._relay_clock = _FAR_FUTURE
        self.tasks = 0
        self.busy_seconds = 0.0
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = itertools.count()
        self._queue: deque[tuple[Any, bytes, Sequence[bytes]]] = deque()
        self._ended: list[tuple[Any, bytes]] = []
        machines = [_Node(_TABLE_BYTES_OF_ALL_NODES // nodes) for _ in range(nodes)]
        self._idle = deque(_Worker(self, node) for node in machines for _ in range(cores))
        self._workers = len(self._idle)
        self._last_cpu_time = 0.0

    @contextmanager
    def in_place_of_real_workers(self) -> Iterator[None]:
        """Give proofs these workers and this clock."""

        @contextmanager
        def started(*_: Any) -> Iterator[Runtime]:
            self._last_cpu_time = time.thread_time()
            yield self

        real_loop_for = null_window.loop_for
        clock = SimpleNamespace(monotonic=lambda: self.now, thread_time=time.thread_time)
        replacements = [
            (proving, "started", started),
            (null_window, "loop_for", lambda hooks: _as_kernel(real_loop_for(hooks))),
            (null_window, "_SECONDS_PER_BURST", _SECONDS_PER_STEP),
            (null_window, "time", SimpleNamespace(monotonic=time.thread_time)),
            (Refitter, "study", _as_kernel(Refitter.study)),
            (Tables, "_copy", _as_kernel(Tables._copy)),
            (Tables, "harvest", _as_kernel(Tables.harvest)),
            *((module, "time", clock) for module in (exchange, splitting, tasks)),
        ]
        with ExitStack() as stack:
            for replacement in replacements:
                stack.enter_context(mock.patch.object(*replacement))
            yield

    def workers(self) -> int:
        return self._workers

    def share(self, data: bytes) -> bytes:
        """Charge the relay for putting an edition into Ray's store, as for a call."""
        self._relay_clock = max(self._relay_clock, self._driver_time()) + self._costs.relay
        return data

    def submit(
        self,
        tag: Any,
        task: Task,
        arguments: Sequence[Any],
        inputs: Sequence[Any],
        memory_bytes: float = 0,
        seconds: float = 0,
    ) -> None:
        self.tasks += 1
        call = tag, pickle.dumps((task, arguments)), inputs
        self.at(self._driver_time(), lambda: self._accept(call))

    def collect(self) -> list[Done | Lost]:
        ready_at = self._driver_time()
        while not self._ended or (self._events and self._events[0][0] <= ready_at):
            self.now, _, event = heapq.heappop(self._events)
            event()
        self.now = self.driver_clock = max(ready_at, self.now)
        self._last_cpu_time = time.thread_time()
        ended, self._ended = self._ended, []
        return [Done(tag, *pickle.loads(outcome)) for tag, outcome in ended]

    def at(self, moment: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (moment, next(self._order), event))

    def finish(self, idle: _Worker, tag: Any, outcome: bytes) -> None:
        """Send the outcome of a worker's task back."""

        def arrive() -> None:
            self._ended.append((tag, outcome))
            self._idle.append(idle)
            self._dispatch()

        self.at(self.now + self._costs.delay / 2, arrive)

    def _driver_time(self) -> float:
        """Return the driver's virtual time, which has moved by the CPU time of its own code."""
        return self.driver_clock + time.thread_time() - self._last_cpu_time

    def _accept(self, call: tuple[Any, bytes, Sequence[bytes]]) -> None:
        self._queue.append(call)
        self._dispatch()

    def _dispatch(self) -> None:
        while self._queue and self._idle:
            chosen = self._idle.popleft()
            chosen.call = self._queue.popleft()
            self._relay_clock = max(self._relay_clock, self.now) + self._costs.relay
            self.at(self._relay_clock + self._costs.delay / 2, chosen.step)
