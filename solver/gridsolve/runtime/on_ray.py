"""Runs tasks on a Ray that is already connected."""

import pickle
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gridsolve.errors import Unavailable
from gridsolve.runtime.base import MOST_OUTPUTS, Done, Lost, Runtime, Task

_GOODBYE_SECONDS = 5


def say_goodbye(ray: Any) -> None:
    """Without its head, Ray's shutdown waits for a minute or for ever."""
    goodbye = threading.Thread(target=ray.shutdown, daemon=True)
    goodbye.start()
    goodbye.join(_GOODBYE_SECONDS)


def entry_point() -> Callable[..., Any]:
    """What a worker runs. A nested function travels whole, so it works whatever the node has installed."""

    def run(expected: str | None, call: bytes, *inputs: Any) -> Any:
        import pickle
        import socket

        outputs: Sequence[Any] = ()
        try:
            from gridsolve.version import fingerprint

            found = expected and fingerprint()
        except ImportError:
            found = "no gridsolve"
        if found != expected:
            outcome = ("version", f"The node {socket.gethostname()} has {found}, and the driver has {expected}.")
        else:
            try:
                task, arguments = pickle.loads(call)
                result, outputs = task(*arguments, inputs)
                outcome = "result", result
            except Exception as error:
                outcome = "error", error  # type: ignore[assignment]
        return outcome, *outputs, *[None] * (MOST_OUTPUTS - len(outputs))

    return run


class OnRay(Runtime):
    def __init__(self, ray: Any, workers: int, worker_bytes: int, shared_bytes: int) -> None:
        self.worker_bytes, self.shared_bytes = worker_bytes, shared_bytes
        self._ray, self._workers = ray, workers
        self._fingerprint: str | None = None
        self._running: dict[Any, tuple[Any, list[Any]]] = {}
        # Ray would rebuild a lost result by running all that led to it again. The scheduler has it on disk.
        self._run = ray.remote(num_returns=1 + MOST_OUTPUTS, max_retries=0)(entry_point())

    def workers(self) -> int:
        return self._workers

    def share(self, data: bytes) -> Any:
        return self._ray.put(np.frombuffer(data, np.uint8))

    def submit(self, tag: Any, task: Task, arguments: Sequence[Any], inputs: Sequence[Any]) -> None:
        outcome, *outputs = self._run.remote(self._fingerprint, pickle.dumps((task, arguments)), *inputs)
        self._running[outcome] = tag, outputs

    def collect(self) -> list[Done | Lost]:
        ended, rest = self._ray.wait(list(self._running), timeout=0.5)
        if ended and len(rest) > 8:
            ended += self._ray.wait(rest, num_returns=len(rest), timeout=0)[0]
        return [self._fetch(outcome, *self._running.pop(outcome)) for outcome in ended]

    def _fetch(self, outcome: Any, tag: Any, handles: list[Any]) -> Done | Lost:
        try:
            (kind, result), *outputs = self._ray.get([outcome, *handles])
        except self._ray.exceptions.RayError as error:
            return Lost(tag, type(error).__name__)
        if kind == "version":
            raise Unavailable(f"{result} Install the same version on every node. All committed work is kept.")
        if kind == "error":
            raise result
        outputs = [output for output in outputs if output is not None]
        return Done(tag, result, outputs, handles[: len(outputs)])
