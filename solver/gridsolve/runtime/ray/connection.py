"""The driver's end of the socket to the relay: a runtime that sends its tasks there."""

import itertools
import os
import pickle
import socket
import subprocess
import sys
import time
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from gridsolve.errors import Unavailable
from gridsolve.runtime.address import AUTO, address_from_environment, require_head
from gridsolve.runtime.base import COLLECT_SECONDS, Done, Lost, NodeActivity, Runtime, Task
from gridsolve.runtime.ray.messages import Call, Cluster, Died, Ended, Joined, LocalRay, Put, Survey
from gridsolve.runtime.ray.processes import advice, kill_tree

_HEAD_CHECK_SECONDS = 3
_START_SECONDS = 300


class _Handle:
    """The number of an input that the relay holds. The relay drops it when this is collected."""

    def __init__(self, number: int) -> None:
        self.number = number


class OnRay(Runtime):
    """A runtime whose tasks run on Ray. It is ready once the relay has sent its first survey."""

    # A long queue lets the relay send short tasks in bundles.
    backlog = 32

    def __init__(self, connection: Connection, target: LocalRay | Cluster) -> None:
        self._connection = connection
        self.is_local = isinstance(target, LocalRay)
        self._head: str | None = None
        self._head_checked = time.monotonic()
        self._numbers = itertools.count()
        self._unsent: deque[Any] = deque([target])
        # Each call keeps its inputs referenced, so that the relay does not drop them too soon.
        self._running: dict[int, tuple[Any, Sequence[_Handle]]] = {}
        self._survey: Survey | None = None
        deadline = time.monotonic() + _START_SECONDS
        while self._survey is None:
            self.collect()
            if time.monotonic() > deadline:
                raise Unavailable(f"Ray did not start in {_START_SECONDS} seconds. {advice()}")

    def workers(self) -> int:
        # With no worker yet, a task waits for the first to join.
        return max(1, self._survey.workers if self._survey else 0)

    def nodes(self) -> tuple[NodeActivity, ...]:
        if self.is_local or not self._survey:
            return ()
        return self._survey.nodes or (NodeActivity("the head", 0, 0, 0, 0, 0),)

    def share(self, data: bytes) -> _Handle:
        handle = _Handle(next(self._numbers))
        self._unsent.append(Put(handle.number, data))
        weakref.finalize(handle, self._unsent.append, Put(handle.number, None))
        return handle

    def submit(
        self,
        tag: Any,
        task: Task,
        arguments: Sequence[Any],
        inputs: Sequence[_Handle],
        memory_bytes: float = 0,
        seconds: float = 0,
    ) -> None:
        number = next(self._numbers)
        self._running[number] = tag, inputs
        handles = [handle.number for handle in inputs]
        pickled = pickle.dumps((task, arguments))
        self._unsent.append(Call(number, pickled, handles, memory_bytes, seconds))

    def collect(self) -> list[Done | Lost]:
        if self._head and time.monotonic() - self._head_checked > _HEAD_CHECK_SECONDS:
            require_head(self._head)
            self._head_checked = time.monotonic()
        ended: list[Done | Lost] = []
        for message in self._exchange():
            match message:
                case Ended(number, pickled):
                    ended.append(self._finish(number, pickled))
                case Died(number, reason):
                    tag, _ = self._running.pop(number)
                    ended.append(Lost(tag, reason))
                case Survey():
                    self._survey = message
                    self.worker_bytes = message.worker_bytes
                    self.shared_bytes = message.shared_bytes
                case Joined(address):
                    self._head = address
                case Exception():
                    raise message
        return ended

    def _finish(self, number: int, pickled: bytes) -> Done:
        """Return the result of a call that has ended, or raise the error of its task."""
        outcome = pickle.loads(pickled)
        if isinstance(outcome, Exception):
            raise outcome
        result, outputs = outcome
        handles = [] if self.is_local else [self.share(bytes(output)) for output in outputs]
        tag, _ = self._running.pop(number)
        return Done(tag, result, outputs, handles)

    def _exchange(self) -> list[Any]:
        """Send the messages that wait, and return those that the relay sends shortly."""
        if self._unsent:
            with suppress(ConnectionError):  # the relay's last messages are still to be read
                self._connection.send([self._unsent.popleft() for _ in range(len(self._unsent))])
        try:
            return self._connection.recv() if self._connection.poll(COLLECT_SECONDS) else []
        except (EOFError, OSError):
            self._explain_silence()

    def _explain_silence(self) -> NoReturn:
        """Raise the error that best explains why the relay's socket has closed."""
        if self._head:
            require_head(self._head)
        if self._survey is None:
            raise Unavailable(f"Ray did not start. {advice()}") from None
        lost = (
            "Ray's raylet"
            if self.is_local
            else "The head, or the node of the cluster on this machine,"
        )
        raise Unavailable(
            f"{lost} died. All committed work is kept: run the command again."
        ) from None


@contextmanager
def connected(target: LocalRay | Cluster) -> Iterator[Runtime]:
    """Start a relay and yield its runtime. Afterwards, kill the relay and all that it started."""
    if isinstance(target, Cluster):
        target = target._replace(address=_known_address(target.address))
    ours, theirs = socket.socketpair()
    with Connection(ours.detach()) as connection:
        with theirs:
            # In a session of its own, so that Ctrl-C is the driver's alone to act on.
            relay = subprocess.Popen(
                [sys.executable, "-P", "-m", "gridsolve.runtime.ray.relay", str(theirs.fileno())],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, map(str, sys.path)))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        try:
            yield OnRay(connection, target)
        finally:
            kill_tree(relay.pid)
            relay.wait()


def _known_address(address: str) -> str:
    """Resolve `auto` to RAY_ADDRESS, or else to the cluster of the caller's own Ray session.

    With neither, it stays `auto` and the relay looks for the head.
    """
    if address == AUTO:
        address = address_from_environment() or AUTO
    if address == AUTO and (ray := sys.modules.get("ray")) and ray.is_initialized():
        address = ray.get_runtime_context().gcs_address
    return address.strip()
