"""The scheduler that every long job uses.

It keeps the workers fed, and hands what they finish to the caller to commit.
"""

import logging
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from gridsolve.errors import Unavailable
from gridsolve.runtime.base import Done, Lost, Runtime, Task

_MOST_LOSSES = 8
_QUIET_SECONDS = 600.0
"""After so long with no finished task, that is reported, and again each time that the wait has
doubled.
"""

_log = logging.getLogger("gridsolve")


class Job(NamedTuple):
    """A task with all that it needs to run."""

    tag: Hashable
    """What the caller knows it by, such as a shard."""
    task: Task
    arguments: Sequence[Any]
    memory_bytes: float = 0
    """It starts only where this much is free. 0 is for a task that always fits."""
    inputs: Sequence[bytes] = ()
    """The keys of records that the driver must send with it."""
    outputs: Sequence[bytes] = ()
    """The keys of the records that it returns."""
    seconds: float = 0
    """About how long it will take, if that is known."""


class Scheduler:
    """Runs jobs on a runtime, and runs a job again if its worker dies.

    `read` reads a record for workers that cannot see the table. Records then travel from task to
    task as handles, and are read only when a handle is gone.

    `backlog` is how many jobs wait for each worker. By default it is what keeps this runtime's
    workers busy.
    """

    def __init__(
        self,
        runtime: Runtime,
        read: Callable[[bytes], bytes] | None = None,
        backlog: int | None = None,
    ) -> None:
        self._runtime = runtime
        self._read = read
        if backlog is None:
            # A waiting job holds its inputs in the object store, so few of that kind may wait.
            backlog = 1 if read else runtime.backlog
        self._backlog = backlog
        self._handles: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()
        self._held_bytes = 0
        self._losses: Counter[Hashable] = Counter()
        self.running = 0

    @property
    def most_running(self) -> int:
        """How many jobs may be under way at once, with those that wait for a worker."""
        return (1 + self._backlog) * self._runtime.workers()

    def run(
        self,
        take: Callable[[], Job | None],
        commit: Callable[[list[Done]], None],
        is_over: Callable[[], bool] = lambda: False,
    ) -> None:
        """Run until no job is ready or running. The tag of each `Done` is its job.

        `commit` also gets an empty list about twice a second. If `is_over` ends the run sooner, the
        jobs that are still running end in the next.
        """
        last_news = time.monotonic()
        patience = _QUIET_SECONDS
        while not is_over():
            most = self.most_running
            while self.running < most and (job := take()) is not None:
                self._submit(job)
                self.running += 1
            if not self.running:
                return
            done = self._collect()
            if done:
                last_news = time.monotonic()
            elif (quiet := time.monotonic() - last_news) > patience:
                patience = 2 * quiet
                _log.warning(
                    "No task has finished for %.0f minutes, with %d under way. "
                    "They may be large, or stuck. "
                    "Stopping the command loses only those.",
                    quiet / 60,
                    self.running,
                )
            self.running -= len(done)
            commit(done)
            if self._read:
                self._hold_outputs(done)

    def _submit(self, job: Job) -> None:
        inputs = [self._handle(key) for key in job.inputs]
        self._runtime.submit(job, job.task, job.arguments, inputs, job.memory_bytes, job.seconds)

    def _collect(self) -> list[Done]:
        """Return the jobs that have finished, and submit again those whose workers died."""
        done = []
        for ended in self._runtime.collect():
            if isinstance(ended, Lost):
                self._retry(ended.tag, ended.reason)
            else:
                done.append(ended)
        return done

    def _hold_outputs(self, done: list[Done]) -> None:
        """Keep handles to the records that these jobs returned, for later jobs to take."""
        for job, _, outputs, handles in done:
            for key, output, handle in zip(job.outputs, outputs, handles, strict=False):
                self._hold(key, handle, len(output))

    def _handle(self, key: bytes) -> Any:
        """Return a handle to a record, reading and sharing the record if none is held."""
        if key in self._handles:
            self._handles.move_to_end(key)
            return self._handles[key][0]
        assert self._read
        record = self._read(key)
        handle = self._runtime.share(record)
        self._hold(key, handle, len(record))
        return handle

    def _retry(self, job: Job, reason: str) -> None:
        self._losses[job.tag] += 1
        if self._losses[job.tag] > _MOST_LOSSES:
            raise Unavailable(
                f"Workers died {self._losses[job.tag]} times on one task ({reason}), "
                "perhaps for lack of memory. "
                "All committed work is kept."
            )
        self._submit(job)

    def _hold(self, key: bytes, handle: Any, size: int) -> None:
        """Keep a handle, and drop the least recently used ones that no longer fit."""
        self._handles[key] = handle, size
        self._held_bytes += size
        while self._held_bytes > self._runtime.shared_bytes and self._handles:
            _, (_, dropped_size) = self._handles.popitem(last=False)
            self._held_bytes -= dropped_size
