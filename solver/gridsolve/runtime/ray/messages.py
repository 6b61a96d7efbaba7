"""What the driver and the relay say to each other. Either sends lists of these, and the relay also an error."""

from pathlib import Path
from typing import NamedTuple

from gridsolve.runtime.base import NodeActivity
from gridsolve.runtime.shares import Demand, Share

# The driver begins with one of these two.


class LocalRay(NamedTuple):
    share: Share
    object_store_bytes: int
    scratch: Path
    sockets: Path
    """A folder with a short path."""


class Cluster(NamedTuple):
    address: str
    demand: Demand
    most_workers: int | None
    memory: int | None
    """The most that is used of each node."""
    scratch: Path
    """A folder for the driver's TLS key."""


# From the driver


class Call(NamedTuple):
    number: int
    pickled: bytes
    inputs: list[int]
    memory_bytes: float


class Put(NamedTuple):
    """An input that calls name by its number. With no data, it is dropped."""

    number: int
    data: bytes | None


# From the relay


class Joined(NamedTuple):
    address: str


class Survey(NamedTuple):
    workers: int
    worker_bytes: int
    shared_bytes: int
    nodes: tuple[NodeActivity, ...]


class Ended(NamedTuple):
    number: int
    pickled: bytes


class Died(NamedTuple):
    number: int
    reason: str
