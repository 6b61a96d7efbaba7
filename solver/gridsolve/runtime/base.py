"""What a scheduler needs from whatever runs its tasks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Task = Callable[..., tuple[Any, Sequence[Any]]]
"""A pure function of a module. It takes its arguments and then a list of byte arrays, and returns a
small result with at most `MOST_OUTPUTS` byte arrays."""

MOST_OUTPUTS = 2


class Done(NamedTuple):
    tag: Any
    result: Any
    outputs: Sequence[Any]
    handles: Sequence[Any]
    """The outputs as later tasks take them, without a trip through the driver."""


class Lost(NamedTuple):
    """The worker died, or an input did. The task can run again."""

    tag: Any
    reason: str


class Runtime(ABC):
    worker_bytes: int
    """What each worker process may keep between tasks."""
    shared_bytes: int
    """How many bytes of handles the scheduler may hold on to."""
    reads_from_disk = False
    """Whether tasks should read stored inputs themselves. Each object costs Ray up to half a millisecond."""

    @property
    def private_bytes(self) -> int:
        """What a worker may keep that it cannot share with other workers in its process."""
        return self.worker_bytes

    @abstractmethod
    def workers(self) -> int:
        """How many tasks can run now. It changes as nodes come and go."""

    @abstractmethod
    def share(self, data: bytes) -> Any:
        """A handle that tasks can take as an input."""

    @abstractmethod
    def submit(self, tag: Any, task: Task, arguments: Sequence[Any], inputs: Sequence[Any]) -> None: ...

    @abstractmethod
    def collect(self) -> list[Done | Lost]:
        """The tasks that have ended, after waiting at most about a second. Raises what a task raised."""
