"""Runs searches and solves in other processes, so that they cannot stall a lookup."""

import asyncio
import functools
import os
import signal
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import TypeVar

import anyio.to_process

from gridsolve.web.limits import WORKERS_NICENESS
from gridsolve.web.refusals import Refusal, log

Result = TypeVar("Result")


class Workers:
    """A bounded queue in front of a few processes, in which each client runs one job at a time.

    It is for use on one event loop.
    """

    def __init__(
        self, jobs: str, at_once: int, queued: int, for_each_client: int, overrun_seconds: float
    ) -> None:
        """`jobs` is what refusals call the jobs, such as "searches"."""
        self._jobs = jobs
        self._queued = queued
        self._for_each_client = for_each_client
        self._overrun = overrun_seconds
        self._slots = asyncio.Semaphore(at_once)
        self._limiter = anyio.CapacityLimiter(at_once)
        self._pending: Counter[str] = Counter()
        self._client_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._running: set[asyncio.Task[object]] = set()
        self._stopped = False

    async def run(self, client: str, seconds: float, job: Callable[[], Result]) -> Result:
        """Wait for the client's turn and a free process, and return the job's result.

        The job must pickle, and should end by itself within `seconds`.
        """
        async with AsyncExitStack() as place:
            self._admit(client)
            place.callback(self._release, client)
            await place.enter_async_context(self._client_locks[client])
            await place.enter_async_context(self._slots)
            running = asyncio.create_task(self._in_process(place.pop_all(), seconds, job))
        self._running.add(running)
        running.add_done_callback(self._forget)
        # A job that has begun outlives its caller: a new process would cost more than the rest of
        # the job.
        await asyncio.wait([running])
        if running.cancelled():
            raise Refusal(503, "The server is stopping.")
        return running.result()

    def stop(self) -> None:
        self._stopped = True
        for running in self._running:
            running.cancel()

    async def _in_process(
        self, place: AsyncExitStack, seconds: float, job: Callable[[], Result]
    ) -> Result:
        """Run a job in a worker process, and then give up its `place` in the queue."""
        async with place:
            if self._stopped:
                raise asyncio.CancelledError
            try:
                with anyio.fail_after(seconds + self._overrun):
                    return await anyio.to_process.run_sync(
                        _as_worker, os.getpid(), job, cancellable=True, limiter=self._limiter
                    )
            except (TimeoutError, anyio.BrokenWorkerProcess) as error:
                cause = "was too slow" if isinstance(error, TimeoutError) else "died"
                log.error("A worker process %s.", cause)
                raise Refusal(503, "The server could not finish that. Try again.") from None

    def _admit(self, client: str) -> None:
        """Count one more job for a client, or refuse it if that would pass a limit."""
        if self._pending.total() >= self._queued:
            raise Refusal(
                503, f"The server has its limit of {self._queued} {self._jobs}. Try again shortly."
            )
        if self._pending[client] >= self._for_each_client:
            raise Refusal(
                429,
                f"One address may have {self._for_each_client} {self._jobs}. Wait for an answer.",
            )
        self._pending[client] += 1

    def _release(self, client: str) -> None:
        self._pending[client] -= 1
        if not self._pending[client]:
            del self._pending[client], self._client_locks[client]

    def _forget(self, running: asyncio.Task[object]) -> None:
        self._running.discard(running)
        if not running.cancelled():
            # Its caller may have gone, and asyncio would log an error that nobody read.
            running.exception()


def _as_worker(server: int, job: Callable[[], Result]) -> Result:
    """Run a job in a worker process. `server` is the id of the server's process."""
    _set_up_worker(server)
    return job()


@functools.cache
def _set_up_worker(server: int) -> None:
    """Prepare this worker process. The cache makes it happen only once."""
    # Ctrl-C reaches the whole process group, and the server ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(WORKERS_NICENESS)
    threading.Thread(target=_exit_with_server, args=[server], daemon=True).start()


def _exit_with_server(server: int) -> None:
    """Exit when the server is gone, since a server that is killed cannot end its workers."""
    while os.getppid() == server:
        time.sleep(1)
    os._exit(1)
