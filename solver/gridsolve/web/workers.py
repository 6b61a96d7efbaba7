"""Runs searches and solves in other processes, so that neither they nor their compiling can stall a lookup."""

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

from gridsolve.web.refusals import Refusal, log

Result = TypeVar("Result")

_NICENESS = 10


class Workers:
    """A bounded queue in front of a few processes, in which each client runs one job at a time. For one event loop."""

    def __init__(
        self, jobs: str, at_once: int, queued: int, for_each_client: int, overrun_seconds: float
    ) -> None:
        """`jobs` names them in refusals."""
        self._jobs, self._queued, self._for_each_client, self._overrun = (
            jobs,
            queued,
            for_each_client,
            overrun_seconds,
        )
        self._slots, self._limiter = asyncio.Semaphore(at_once), anyio.CapacityLimiter(at_once)
        self._pending: Counter[str] = Counter()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._running: set[asyncio.Task[object]] = set()
        self._stopped = False

    async def run(self, client: str, seconds: float, job: Callable[[], Result]) -> Result:
        """The job must pickle, and should end by itself within `seconds`."""
        async with AsyncExitStack() as place:
            self._admit(client)
            place.callback(self._dismiss, client)
            await place.enter_async_context(self._turns[client])
            await place.enter_async_context(self._slots)
            running = asyncio.create_task(self._in_process(place.pop_all(), seconds, job))
        self._running.add(running)
        running.add_done_callback(self._forget)
        # A job that has begun outlives its caller: a new process would cost more than the rest of the job.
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
        async with place:
            if self._stopped:
                raise asyncio.CancelledError
            try:
                with anyio.fail_after(seconds + self._overrun):
                    return await anyio.to_process.run_sync(
                        _as_worker, os.getpid(), job, cancellable=True, limiter=self._limiter
                    )
            except (TimeoutError, anyio.BrokenWorkerProcess) as error:
                log.error(
                    "A worker process %s.",
                    "was too slow" if isinstance(error, TimeoutError) else "died",
                )
                raise Refusal(503, "The server could not finish that. Try again.") from None

    def _admit(self, client: str) -> None:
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

    def _dismiss(self, client: str) -> None:
        self._pending[client] -= 1
        if not self._pending[client]:
            del self._pending[client], self._turns[client]

    def _forget(self, running: asyncio.Task[object]) -> None:
        self._running.discard(running)
        if not running.cancelled():
            running.exception()  # its caller may have gone, and asyncio would log it as overlooked


def _as_worker(server: int, job: Callable[[], Result]) -> Result:
    _settle_in(server)
    return job()


@functools.cache
def _settle_in(server: int) -> None:
    signal.signal(
        signal.SIGINT, signal.SIG_IGN
    )  # Ctrl-C reaches the whole group, and the server ends its workers
    os.nice(_NICENESS)
    threading.Thread(target=_end_with, args=[server], daemon=True).start()


def _end_with(server: int) -> None:
    """A server that is killed cannot end its workers."""
    while os.getppid() == server:
        time.sleep(1)
    os._exit(1)
