"""Spreads a download over threads, as many as the memory budget allows."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from gridsolve.runtime.budget import Resources, allot
from gridsolve.tables.location import TableLocation
from gridsolve.tables.room import transfer_demand

Item = TypeVar("Item")
Result = TypeVar("Result")


def threads_for(location: TableLocation, resources: Resources) -> int:
    """Return how many shards may be unpacked at once. Raises BadInput if the budget holds none."""
    here = Resources(resources.workers, resources.memory, ray=False)
    return allot(here, transfer_demand(location.encoding.estimate())).workers


def on_threads(
    threads: int, work: Callable[[Item, threading.Event], Result], items: Sequence[Item]
) -> list[Result]:
    """Return the result of `work` for each item.

    `work` is also given an event. That is set when other work has failed or was interrupted, so
    that it can stop early.
    """
    stop = threading.Event()
    with ThreadPoolExecutor(threads) as pool:
        try:
            return list(pool.map(lambda item: work(item, stop), items))
        finally:
            stop.set()
