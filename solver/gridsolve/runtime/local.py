"""A Ray of our own, on loopback, that ends with the job."""

import logging
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from gridsolve.errors import BadInput
from gridsolve.runtime.base import Runtime
from gridsolve.runtime.budget import Allotment
from gridsolve.runtime.confine import confined_ray
from gridsolve.runtime.on_ray import OnRay

_LONGEST_SOCKET_FOLDER = 20


@contextmanager
def local_ray(allotment: Allotment, scratch: Path) -> Iterator[Runtime]:
    settings = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32), "RAY_memory_monitor_refresh_ms": "0"}
    with confined_ray(settings) as ray:
        if ray.is_initialized():
            raise BadInput("This process is already connected to Ray. Call ray.shutdown() first, or pass ray=False.")
        short = len(tempfile.gettempdir()) <= _LONGEST_SOCKET_FOLDER
        temporary = tempfile.mkdtemp(prefix="gridsolve-", dir=None if short else "/tmp")
        (scratch / "temp").symlink_to(temporary)
        try:
            ray.init(
                address="local",
                num_cpus=allotment.workers,
                num_gpus=0,
                object_store_memory=allotment.store_bytes,
                object_spilling_directory=str(scratch.absolute() / "spill"),
                include_dashboard=False,
                log_to_driver=False,
                logging_level=logging.ERROR,
                _temp_dir=temporary,
            )
            yield OnRay(ray, allotment.workers, allotment.worker_bytes, allotment.store_bytes // 2)
        finally:
            if node := ray._private.worker._global_node:
                node.kill_all_processes = partial(_end_at_once, node)
            ray.shutdown()


def _end_at_once(node: Any, **options: Any) -> None:
    """Ray would wait for each process to say goodbye, but none holds anything that needs saving."""
    for services in node.all_processes.values():
        for service in services:
            with suppress(psutil.Error):
                parent = psutil.Process(service.process.pid)
                for process in [parent, *parent.children(recursive=True)]:
                    with suppress(psutil.Error):
                        process.kill()
    type(node).kill_all_processes(node, check_alive=False, allow_graceful=False, wait=True)
