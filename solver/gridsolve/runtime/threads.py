"""Runs tasks on threads of this process. Kernels release the GIL."""

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from gridsolve.errors import Unavailable
from gridsolve.runtime import worker
from gridsolve.runtime.base import COLLECT_SECONDS, Done, Lost, Runtime, Task


class Threads(Runtime):
    def __init__(self, workers: int, worker_bytes: int, task_room: float) -> None:
        self.worker_bytes = worker_bytes
        self._task_room, self._admitted = task_room, list[float]()
        self._next_in_line, self._room_changed = threading.Lock(), threading.Condition()
        self._workers, self._closed = workers, False
        self._waiting: SimpleQueue[tuple[Any, Task, Sequence[Any], Sequence[Any], float] | None] = (
            SimpleQueue()
        )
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
    ) -> None:
        self._waiting.put((tag, task, arguments, inputs, memory_bytes))

    def collect(self) -> list[Done | Lost]:
        ended: list[Done | Lost] = []
        with suppress(Empty):
            while not ended or not self._ended.empty():
                if isinstance(outcome := self._ended.get(timeout=COLLECT_SECONDS), Exception):
                    raise outcome
                ended.append(outcome)
        return ended

    def start(self) -> None:
        try:
            # Daemons, unlike a ThreadPoolExecutor's threads, do not make Ctrl-C wait for a long task.
            for _ in range(self._workers):
                threading.Thread(target=self._work, daemon=True).start()
        except RuntimeError:
            raise Unavailable(
                f"This account may not start {self._workers} threads. Give fewer --workers."
            ) from None

    def close(self) -> None:
        self._closed = True
        for _ in range(self._workers):
            self._waiting.put(None)

    def _work(self) -> None:
        worker.become_worker(self.worker_bytes, self._workers)
        while (job := self._waiting.get()) and not self._closed:
            tag, task, arguments, inputs, memory_bytes = job
            with self._admitting(memory_bytes):
                outcome = worker.attempt(task, arguments, inputs)
            self._ended.put(
                outcome if isinstance(outcome, Exception) else Done(tag, *outcome, outcome[1])
            )

    @contextmanager
    def _admitting(self, need: float) -> Iterator[None]:
        """In turn, so that small tasks cannot keep a large one waiting for ever."""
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
    threads = Threads(workers, worker_bytes, task_room)
    try:
        threads.start()
        yield threads
    finally:
        threads.close()
