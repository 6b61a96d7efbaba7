"""The interface between the scheduler and whatever runs its tasks: threads or Ray."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

Task = Callable[..., tuple[Any, Sequence[Any]]]
"""A module-level function that is safe to run twice.

It takes its arguments and then a list of byte arrays, and returns a small result with a list of
byte arrays.
"""

COLLECT_SECONDS = 0.5


class Done(NamedTuple):
    """A finished task. `handles` lets later tasks take its outputs as their inputs."""

    tag: Any
    result: Any
    outputs: Sequence[Any]
    handles: Sequence[Any] = ()


class Lost(NamedTuple):
    """The worker died. The task can run again."""

    tag: Any
    reason: str


@dataclass(frozen=True)
class NodeActivity:
    """What one machine of a cluster is doing."""

    name: str
    workers: int
    busy: int
    """Workers that have a task."""
    tasks_done: int
    cache_bytes: int
    """What each worker may keep between tasks."""
    longest_seconds: float
    """How long the oldest of its running tasks has run."""


class Runtime(ABC):
    """A set of workers that run tasks."""

    worker_bytes: int
    """What each worker process may keep between tasks, on this machine."""
    shared_bytes = 0
    """How many bytes of handles the caller may hold on to."""
    is_local = True
    """Whether tasks see this machine's disk."""
    shares_memory = False
    """Whether all the workers are threads of the driver."""
    scratch: Path
    """A folder on this machine that lasts as long as the workers do."""
    backlog = 1
    """How many tasks should wait for each worker, so that none idles during a commit."""

    @property
    def private_bytes(self) -> int:
        """What a worker may keep that it cannot share with other workers in its process."""
        return self.worker_bytes

    @abstractmethod
    def workers(self) -> int:
        """Return how many tasks can run now. This changes as nodes come and go."""

    def nodes(self) -> tuple[NodeActivity, ...]:
        """Return what each node is doing, or nothing if this is not a cluster."""
        return ()

    def share(self, data: bytes) -> Any:
        """Return a handle by which tasks can take `data` as an input."""
        return data

    @abstractmethod
    def submit(
        self,
        tag: Any,
        task: Task,
        arguments: Sequence[Any],
        inputs: Sequence[Any],
        memory_bytes: float = 0,
        seconds: float = 0,
    ) -> None:
        """Queue a task, which starts once a machine has `memory_bytes` free.

        A task that would never fit runs alone on the largest machine. `tag` comes back with its
        outcome. `seconds` is about how long it will take, if that is known.
        """

    @abstractmethod
    def collect(self) -> list[Done | Lost]:
        """Return the tasks that have ended, after waiting at most `COLLECT_SECONDS`.

        If a task raised an error, that is raised here.
        """
