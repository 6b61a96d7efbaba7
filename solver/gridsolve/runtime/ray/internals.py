"""Every use of Ray's private names. Read this file first when upgrading Ray.

Most of them keep Ray from reaching outside the machine. Left alone, Ray finds its own address by
way of a public DNS server, and its head probes cloud metadata addresses even with usage statistics
off. Any release may change these names, so Ray's version is bounded and a test watches the system
calls.
"""

import os
import re
import site
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_QUIET_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "GRPC_VERBOSITY": "ERROR",
    "OPENBLAS_NUM_THREADS": "1",
}
# The API server holds the metadata probes. The autoscaler, the log relay and Ray Client have no
# work here, and slow the start.
_UNUSED_SERVICES = (
    "start_api_server",
    "start_monitor",
    "start_log_monitor",
    "start_ray_client_server",
)
_AGENT_PORTS = (
    "metrics-agent-port",
    "metrics_export_port",
    "runtime_env_agent_port",
    "dashboard_agent_listen_port",
)


def confined_ray(settings: Mapping[str, str], job_server_home: Path | None = None) -> Any:
    """Import and return the `ray` module, changed so that it contacts no outside address.

    This is for a process that has no other job: `settings` become environment variables, which also
    reach the processes that it starts. Ray's job server runs only if it is given a home.
    """
    os.environ.update(_QUIET_SETTINGS | dict(settings))
    import ray
    from ray._private import node, services

    # The program's own signal handler stays in place.
    ray._private.utils.set_sigterm_handler = lambda handler: None
    start_api_server = node.Node.start_api_server
    for service in _UNUSED_SERVICES:
        setattr(node.Node, service, lambda *arguments, **options: None)
    if job_server_home:
        node.Node.start_api_server = _with_own_home(start_api_server, job_server_home)
    services.node_ip_address_from_perspective = lambda address=None: "127.0.0.1"
    return ray


def use_cluster_address(ray: Any, ip: str) -> None:
    """Let this process start a node that other machines reach at `ip`, in place of loopback."""
    ray._private.ray_constants.ENABLE_RAY_CLUSTER = True
    ray._private.services.node_ip_address_from_perspective = lambda address=None: ip


def start_local_ray(ray: Any, sockets: Path, **options: Any) -> None:
    """Call `ray.init` for a new Ray that has no agents and keeps its sockets in `sockets`."""
    _leave_out_agents(ray._private.services)
    ray.init(address="local", _temp_dir=str(sockets), **options)


def dead_services(ray: Any) -> list[str]:
    """Return the names of the services that this process started and that have ended."""
    return [name for name, _ in ray._private.worker._global_node.dead_processes()]


def free_resources(ray: Any) -> Mapping[str, Mapping[str, float]]:
    """Return what is free on each node, by its id. The public `ray.nodes` gives only totals."""
    return dict(ray._private.state.available_resources_per_node())


def _leave_out_agents(services: Any) -> None:
    """Make the raylet start without its two agents.

    They have no work here, slow the start, and outlive a killed driver by a minute. The raylet
    insists on both, so each becomes a `cat` that waits on the raylet's pipe. It also waits to learn
    their ports unless it is given some, and 1 is a port that no user's program can take.
    """
    start = services.start_ray_process

    def start_without_agents(command: list[str], kind: str, *arguments: Any, **options: Any) -> Any:
        if kind == "raylet":
            command = [
                re.sub(r"(?s)^(--\w+_agent_command=).*", r"\1sh -c cat", word) for word in command
            ]
            command += [f"--{port}=1" for port in _AGENT_PORTS]
        return start(command, kind, *arguments, **options)

    services.start_ray_process = start_without_agents


def _with_own_home(start_api_server: Any, home: Path) -> Any:
    """Return a version of `start_api_server` that gives the job server `home` as its home folder.

    The server probes nothing if a file in its home says that the autoscaler made this cluster.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}")

    def start(*arguments: Any, **options: Any) -> None:
        saved_environment = dict(os.environ)
        os.environ.update(HOME=str(home), PYTHONUSERBASE=site.getuserbase())
        try:
            start_api_server(*arguments, **options)
        finally:
            os.environ.clear()
            os.environ.update(saved_environment)

    return start
