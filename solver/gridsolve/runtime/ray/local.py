"""Starts a Ray of our own on this machine. It listens on loopback only, and ends with the job."""

import logging
import os
import secrets
from collections.abc import Mapping

from gridsolve.errors import Unavailable
from gridsolve.runtime.ray.internals import confined_ray, dead_services, start_local_ray
from gridsolve.runtime.ray.messages import LocalRay
from gridsolve.runtime.ray.pool import Host

_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_enable_pipe_based_agent_to_parent_health_check": "1",
}


class OwnRay:
    """A `Session` with a single node, which this process starts."""

    def __init__(self, wanted: LocalRay) -> None:
        # Inherited settings are meant for another Ray. That of `ray job submit` would wait for an
        # agent that this one lacks.
        for name in [name for name in os.environ if name.startswith("RAY_") and name.isupper()]:
            del os.environ[name]
        self.ray = confined_ray(_SETTINGS | {"RAY_AUTH_TOKEN": secrets.token_hex(32)})
        self.shared_bytes = wanted.object_store_bytes // 2
        start_local_ray(
            self.ray,
            wanted.sockets,
            num_cpus=wanted.share.workers,
            num_gpus=0,
            object_store_memory=wanted.object_store_bytes,
            object_spilling_directory=str(wanted.scratch / "spill"),
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
        node = self.ray.get_runtime_context().get_node_id()
        self._hosts = {node: Host("this machine", wanted.share)}

    def hosts(self, tasks_wait: bool, running: Mapping[str, int]) -> dict[str, Host]:
        if ended := dead_services(self.ray):
            raise Unavailable(
                f"Ray's {ended[0]} died. All committed work is kept: run the command again."
            )
        return self._hosts
