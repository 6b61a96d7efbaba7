"""A Ray of our own, on loopback, that ends with the job."""

import logging
import os
import re
import secrets
from collections.abc import Mapping
from typing import Any

from gridsolve.errors import Unavailable
from gridsolve.runtime.confine import confined_ray
from gridsolve.runtime.ray.messages import LocalRay
from gridsolve.runtime.ray.pool import Host

_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_enable_pipe_based_agent_to_parent_health_check": "1",
}
_AGENT_PORTS = (
    "metrics-agent-port",
    "metrics_export_port",
    "runtime_env_agent_port",
    "dashboard_agent_listen_port",
)


class OwnRay:
    def __init__(self, wanted: LocalRay) -> None:
        # Such settings are for another Ray. That of `ray job submit` would wait for an agent that this one lacks.
        for name in [name for name in os.environ if name.startswith("RAY_") and name.isupper()]:
            del os.environ[name]
        self.ray = confined_ray(_SETTINGS | {"RAY_AUTH_TOKEN": secrets.token_hex(32)})
        self.shared_bytes = wanted.object_store_bytes // 2
        _leave_out_agents(self.ray._private.services)
        self.ray.init(
            address="local",
            num_cpus=wanted.share.workers,
            num_gpus=0,
            object_store_memory=wanted.object_store_bytes,
            object_spilling_directory=str(wanted.scratch / "spill"),
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _temp_dir=str(wanted.sockets),
        )
        node = self.ray.get_runtime_context().get_node_id()
        self._hosts = {node: Host("this machine", wanted.share)}

    def hosts(self, tasks_wait: bool, running: Mapping[str, int]) -> dict[str, Host]:
        if ended := self.ray._private.worker._global_node.dead_processes():
            raise Unavailable(
                f"Ray's {ended[0][0]} died. All committed work is kept: run the command again."
            )
        return self._hosts


def _leave_out_agents(services: Any) -> None:
    """The raylet's two agents have no work here, slow the start, and outlive a killed driver by a minute.

    It insists on both, so each is a `cat` that waits on the raylet's pipe. It also waits to learn their
    ports unless it is given some, and 1 is a port that no user's program can take.
    """
    start = services.start_ray_process

    def start_lean(command: list[str], kind: str, *arguments: Any, **options: Any) -> Any:
        if kind == "raylet":
            command = [
                re.sub(r"(?s)^(--\w+_agent_command=).*", r"\1sh -c cat", word) for word in command
            ]
            command += [f"--{port}=1" for port in _AGENT_PORTS]
        return start(command, kind, *arguments, **options)

    services.start_ray_process = start_lean
