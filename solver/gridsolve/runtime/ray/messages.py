"""The messages between the driver and the relay.

Each side sends lists of these. A list from the relay may also hold an error.
"""

from pathlib import Path
from typing import NamedTuple

from gridsolve.runtime.base import NodeActivity
from gridsolve.runtime.shares import Demand, Share

# The driver begins with one of these two.


class LocalRay(NamedTuple):
    """Start a Ray on this machine."""

    share: Share
    object_store_bytes: int
    scratch: Path
    sockets: Path
    """A folder with a short path."""


class Cluster(NamedTuple):
    """Join a running cluster."""

    address: str
    demand: Demand
    most_workers: int | None
    memory: int | None
    """The most that is used of each node."""
    scratch: Path
    """A folder for the driver's TLS key."""


# From the driver


class Call(NamedTuple):
    """Run a task. `pickled` holds it with its arguments, and `inputs` are numbers from `Put`."""

    number: int
    pickled: bytes
    inputs: list[int]
    memory_bytes: float
    seconds: float = 0
    """About how long it will take, or 0 if that is not known."""


class Put(NamedTuple):
    """An input that calls name by its number. With no data, it is dropped."""

    number: int
    data: bytes | None


# From the relay


class Joined(NamedTuple):
    """The relay has found the head at this address."""

    address: str


class Survey(NamedTuple):
    """What the workers and nodes can do now. The relay sends it every few seconds."""

    workers: int
    worker_bytes: int
    shared_bytes: int
    nodes: tuple[NodeActivity, ...]


class Ended(NamedTuple):
    """A call has ended. `pickled` holds what its task returned or raised."""

    number: int
    pickled: bytes


class Died(NamedTuple):
    """A call's worker has died, so the task may be run again."""

    number: int
    reason: str
