"""Keeps Ray from reaching outside the machine.

Left alone, Ray finds its own address by way of a public DNS server, and its head probes cloud metadata
addresses even with usage statistics off. What is changed here is private to Ray, so its version is
bounded and a test watches the system calls.
"""

import os
import site
from collections.abc import Mapping
from pathlib import Path
from typing import Any

QUIET = {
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


def confined_ray(settings: Mapping[str, str], job_server_home: Path | None = None) -> Any:
    """The `ray` module, for a process that has no other job. These variables also reach those that it starts."""
    os.environ.update(QUIET | dict(settings))
    import ray
    from ray._private import node, services

    ray._private.utils.set_sigterm_handler = lambda handler: None  # the program's own handler stays
    start_api_server = node.Node.start_api_server
    # The first holds the probes. The autoscaler, the log relay and Ray Client have no work here, and slow the start.
    for service in (
        "start_api_server",
        "start_monitor",
        "start_log_monitor",
        "start_ray_client_server",
    ):
        setattr(node.Node, service, lambda *arguments, **options: None)
    if job_server_home:
        node.Node.start_api_server = _at_home(start_api_server, job_server_home)
    services.node_ip_address_from_perspective = lambda address=None: "127.0.0.1"
    return ray


def _at_home(start_api_server: Any, home: Path) -> Any:
    """The server that takes jobs probes nothing if its home says that the autoscaler made this cluster."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")

    def start(*arguments: Any, **options: Any) -> None:
        own = dict(os.environ)
        os.environ.update(HOME=str(home), PYTHONUSERBASE=site.getuserbase())
        try:
            start_api_server(*arguments, **options)
        finally:
            os.environ.clear()
            os.environ.update(own)

    return start
