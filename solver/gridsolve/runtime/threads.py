"""Runs tasks on threads of this process. Kernels release the GIL."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from gridsolve.runtime.base import Done, Lost, Runtime, Task


class Threads(Runtime):
    def __init__(self, workers: int, worker_bytes: int) -> None:
        self.worker_bytes, self.shared_bytes = worker_bytes, 32 << 20
        self._workers, self._closed = workers, False
        self._waiting: SimpleQueue[tuple[Any, Task, Sequence[Any], Sequence[Any]] | None] = SimpleQueue()
        self._ended: SimpleQueue[Done | Exception] = SimpleQueue()
        # Daemons, unlike a ThreadPoolExecutor's threads, do not make Ctrl-C wait for a long task.
        for _ in range(workers):
            threading.Thread(target=self._work, daemon=True).start()

    @property
    def private_bytes(self) -> int:
        return self.worker_bytes // self._workers

    def workers(self) -> int:
        return self._workers

    def share(self, data: bytes) -> Any:
        return data

    def submit(self, tag: Any, task: Task, arguments: Sequence[Any], inputs: Sequence[Any]) -> None:
        self._waiting.put((tag, task, arguments, inputs))

    def collect(self) -> list[Done | Lost]:
        ended: list[Done | Lost] = []
        with suppress(Empty):
            while not ended or not self._ended.empty():
                if isinstance(outcome := self._ended.get(timeout=0.5), Exception):
                    raise outcome
                ended.append(outcome)
        return ended

    def close(self) -> None:
        self._closed = True
        for _ in range(self._workers):
            self._waiting.put(None)

    def _work(self) -> None:
        while (job := self._waiting.get()) and not self._closed:
            tag, task, arguments, inputs = job
            try:
                result, outputs = task(*arguments, inputs)
                self._ended.put(Done(tag, result, outputs, outputs))
            except Exception as error:
                self._ended.put(error)


@contextmanager
def in_process(workers: int, worker_bytes: int) -> Iterator[Runtime]:
    threads = Threads(workers, worker_bytes)
    try:
        yield threads
    finally:
        threads.close()
