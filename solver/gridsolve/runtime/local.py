"""A Ray of our own, on loopback, that ends with the job."""

import logging
import re
import secrets
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from gridsolve.errors import BadInput, Unavailable
from gridsolve.runtime.base import Done, Lost, Runtime
from gridsolve.runtime.budget import Allotment
from gridsolve.runtime.confine import confined_ray
from gridsolve.runtime.on_ray import OnRay, say_goodbye

_LONGEST_SOCKET_FOLDER = 20
_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_enable_pipe_based_agent_to_parent_health_check": "1",
}
_AGENT_PORTS = "metrics-agent-port", "metrics_export_port", "runtime_env_agent_port", "dashboard_agent_listen_port"


class _OnLocalRay(OnRay):
    reads_from_disk = True

    def collect(self) -> list[Done | Lost]:
        if ended := self._ray._private.worker._global_node.dead_processes():
            raise Unavailable(f"Ray's {ended[0][0]} died. All committed work is kept: run the command again.")
        return super().collect()


@contextmanager
def local_ray(allotment: Allotment, scratch: Path) -> Iterator[Runtime]:
    with confined_ray(_SETTINGS | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}) as ray:
        if ray.is_initialized():
            raise BadInput("This process is already connected to Ray. Call ray.shutdown() first, or pass ray=False.")
        short = len(tempfile.gettempdir()) <= _LONGEST_SOCKET_FOLDER
        temporary = tempfile.mkdtemp(prefix="gridsolve-", dir=None if short else "/tmp")
        (scratch / "temp").symlink_to(temporary)
        try:
            with _deaf_to_signals(), _without_agents(ray._private.services):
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
            yield _OnLocalRay(ray, allotment.workers, allotment.worker_bytes, allotment.store_bytes // 2)
        finally:
            if node := ray._private.worker._global_node:
                node.kill_all_processes = partial(_end_at_once, node)
            say_goodbye(ray)
            if node:
                _end_at_once(node)


@contextmanager
def _deaf_to_signals() -> Iterator[None]:
    """Processes started meanwhile stay so. A signal to the whole group is then the driver's alone to act on."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _without_agents(services: Any) -> Iterator[None]:
    """The raylet's two agents have no work here, slow the start, and outlive a killed driver by a minute.

    It insists on both, so each is a `cat` that waits on the raylet's pipe. It also waits to learn their
    ports unless it is given some, and 1 is a port that no user's program can take.
    """
    start = services.start_ray_process

    def start_lean(command: list[str], kind: str, *arguments: Any, **options: Any) -> Any:
        if kind == "raylet":
            command = [re.sub(r"(?s)^(--\w+_agent_command=).*", r"\1sh -c cat", word) for word in command]
            command += [f"--{port}=1" for port in _AGENT_PORTS]
        return start(command, kind, *arguments, **options)

    services.start_ray_process = start_lean
    try:
        yield
    finally:
        services.start_ray_process = start


def _end_at_once(node: Any, **options: Any) -> None:
    """Ray would wait for each process to say goodbye, but none holds anything that needs saving."""
    for services in list(node.all_processes.values()):
        for service in services:
            with suppress(psutil.Error):
                parent = psutil.Process(service.process.pid)
                for process in [parent, *parent.children(recursive=True)] if service.process.poll() is None else []:
                    with suppress(psutil.Error):
                        process.kill()
    type(node).kill_all_processes(node, check_alive=False, allow_graceful=False, wait=True)
