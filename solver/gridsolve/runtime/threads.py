"""Runs tasks on threads of this process. They run in parallel because kernels release the GIL."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from gridsolve.errors import Unavailable
from gridsolve.runtime import worker
from gridsolve.runtime.base import COLLECT_SECONDS, Done, Lost, Runtime, Task


class _Call(NamedTuple):
    tag: Any
    task: Task
    arguments: Sequence[Any]
    inputs: Sequence[Any]
    memory_bytes: float


class Threads(Runtime):
    """A runtime whose running tasks together need at most `task_room` bytes."""

    shares_memory = True

    def __init__(self, workers: int, worker_bytes: int, task_room: float) -> None:
        self.worker_bytes = worker_bytes
        self._task_room = task_room
        self._admitted: list[float] = []  # the memory that each running task needs
        self._next_in_line = threading.Lock()
        self._room_changed = threading.Condition()
        self._workers = workers
        self._closed = False
        self._waiting: SimpleQueue[_Call | None] = SimpleQueue()  # None ends a thread
        self._ended: SimpleQueue[Done | Exception] = SimpleQueue()

    @property
    def private_bytes(self) -> int:
        return self.worker_bytes // self._workers

    def workers(self) -> int:
        return self._workers

    def submit(
        self,
        tag: Any,
        task: Task,
        arguments: Sequence[Any],
        inputs: Sequence[Any],
        memory_bytes: float = 0,
        seconds: float = 0,
    ) -> None:
        self._waiting.put(_Call(tag, task, arguments, inputs, memory_bytes))

    def collect(self) -> list[Done | Lost]:
        ended: list[Done | Lost] = []
        with suppress(Empty):
            while not ended or not self._ended.empty():
                if isinstance(outcome := self._ended.get(timeout=COLLECT_SECONDS), Exception):
                    raise outcome
                ended.append(outcome)
        return ended

    def start(self) -> None:
        shelf = worker.Shelf()  # Only the threads hold it, so it is freed when they end.
        try:
            # Daemons, unlike a ThreadPoolExecutor's threads, do not make Ctrl-C wait for a long
            # task.
            for _ in range(self._workers):
                threading.Thread(target=self._work, args=[shelf], daemon=True).start()
        except RuntimeError:
            raise Unavailable(
                f"This account may not start {self._workers} threads. Give fewer --workers."
            ) from None

    def close(self) -> None:
        self._closed = True
        for _ in range(self._workers):
            self._waiting.put(None)

    def _work(self, shelf: worker.Shelf) -> None:
        worker.become_worker(self.worker_bytes, shelf, self._workers)
        while (call := self._waiting.get()) and not self._closed:
            with self._admitting(call.memory_bytes):
                outcome = worker.attempt(call.task, call.arguments, call.inputs)
            if isinstance(outcome, Exception):
                self._ended.put(outcome)
            else:
                result, outputs = outcome
                # Within one process, an output is its own handle.
                self._ended.put(Done(call.tag, result, outputs, handles=outputs))

    @contextmanager
    def _admitting(self, need: float) -> Iterator[None]:
        """Wait until `need` bytes are free or nothing else runs, and reserve them meanwhile.

        Tasks wait in turn, so that small ones cannot keep a large one waiting for ever.
        """
        with self._next_in_line, self._room_changed:
            self._room_changed.wait_for(
                lambda: not self._admitted or sum(self._admitted) + need <= self._task_room
            )
            self._admitted.append(need)
        yield
        with self._room_changed:
            self._admitted.remove(need)
            self._room_changed.notify()


@contextmanager
def in_process(workers: int, worker_bytes: int, task_room: float = math.inf) -> Iterator[Runtime]:
    """Yield a runtime of so many threads, which take no more tasks once the context ends."""
    threads = Threads(workers, worker_bytes, task_room)
    try:
        threads.start()
        yield threads
    finally:
        threads.close()
