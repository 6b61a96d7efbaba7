"""What a job on a table needs of memory and disk, and the workers that it then runs on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gridsolve.core.amounts import MB, format_bytes
from gridsolve.core.encoding import Estimate
from gridsolve.errors import Unavailable
from gridsolve.runtime.base import Runtime
from gridsolve.runtime.budget import Demand, Resources, allot, least_bytes, started
from gridsolve.storage.directory import DataDirectory
from gridsolve.tables.location import TableLocation
from gridsolve.tables.steps import UnreadByWorker

_DRIVER_BYTES_PER_SHARD = 2500
"""The driver holds each shard's two receipts, and what it waits for."""


def demand_of(estimate: Estimate, share: float = 1) -> Demand:
    """Return what a job needs that does this share of a solve's work."""
    return Demand(
        cpu_seconds=share * estimate.cpu_seconds,
        task_bytes=estimate.task_bytes,
        useful_bytes=estimate.states * estimate.kept_bytes_per_state,
        prefers_threads=estimate.prefers_threads,
        usual_task_bytes=estimate.usual_task_bytes,
        driver_bytes=estimate.shards * _DRIVER_BYTES_PER_SHARD,
    )


def transfer_demand(estimate: Estimate) -> Demand:
    """Return what an export or a download needs: a shard and Parquet's buffers on each thread."""
    driver_bytes = estimate.shards * _DRIVER_BYTES_PER_SHARD
    return Demand(0, estimate.task_bytes / 2 + 100 * MB, 0, driver_bytes=driver_bytes)


def least_transfer_bytes(estimate: Estimate) -> int:
    return least_bytes(transfer_demand(estimate), on_ray=False, workers=1)


def check_room(
    location: TableLocation,
    resources: Resources,
    force: bool,
    catalogs_device: Callable[[], int | None] | None,
) -> None:
    """Refuse a solve that cannot fit, before anything is changed.

    If it is to be exported, `catalogs_device` gives the file system of its catalog, or None for a
    bucket.
    """
    estimate = location.encoding.estimate()
    store = location.store
    free, device = store.room()
    needed = estimate.table_bytes - store.size
    if catalogs_device and catalogs_device() == device and device is not None:
        needed += estimate.export_bytes
    # Threads that can keep all that they would like to leave no parcel on disk.
    has_ample_memory = estimate.states * estimate.kept_bytes_per_state < resources.budget / 2
    if resources.cluster or not has_ample_memory:
        needed += estimate.parcel_bytes
    if needed > free and not force:
        place = store.arguments[-1] if store.arguments else location.data.path
        can_search = location.game.search_always_ends
        instead = f" {location.command('prove')} needs no table." if can_search else ""
        raise Unavailable(
            f"{location.name} needs about {format_bytes(needed)} of disk, and {place} has "
            f"{format_bytes(free)} free. Nothing was changed. "
            f"Make room, or pass --force to try anyway.{instead}"
        )
    allot(resources, demand_of(estimate), least_transfer_bytes(estimate) if catalogs_device else 0)


@contextmanager
def runtime_for(data: DataDirectory, resources: Resources, demand: Demand) -> Iterator[Runtime]:
    """Start the workers for a job on a table, and free what they kept afterwards."""
    try:
        with (
            second_opinion(),
            data.or_temporary() as data,
            data.scratch() as scratch,
            started(resources, demand, scratch) as runtime,
        ):
            yield runtime
    except MemoryError:
        raise Unavailable(
            "Memory ran out. All committed work is kept: go on with a lower --memory."
        ) from None
    finally:
        forget_shards()


@contextmanager
def second_opinion() -> Iterator[None]:
    """Believe a worker that finds a record damaged only if the driver does too."""
    try:
        yield
    except UnreadByWorker as report:
        report.confirm()


def forget_shards() -> None:
    """Free what the threads of this process have kept between tasks."""
    if tasks := sys.modules.get("gridsolve.tables.tasks"):
        tasks.forget()
