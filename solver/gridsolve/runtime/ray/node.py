"""`ray start` for one node of a cluster: with a token, a sized object store, and no reach outside."""

from pathlib import Path

from gridsolve.runtime.budget import LEAST_STORE_BYTES
from gridsolve.runtime.confine import confined_ray
from gridsolve.runtime.host import largest_object_store

_STORE_SHARE = 0.25
# A lost node is noticed in about ten seconds, where Ray's defaults take up to a minute.
_HEALTH_CHECKS = {"RAY_health_check_period_ms": "1000", "RAY_health_check_failure_threshold": "8"}


def run_node(ip: str, head: str | None, port: int, token: Path, cores: int, memory: int, temporary: Path) -> None:
    """Be the head, or a worker of `head`, until told to stop."""
    store = max(LEAST_STORE_BYTES, min(int(memory * _STORE_SHARE), largest_object_store()))
    options = {
        "node-ip-address": ip,
        "num-cpus": cores,
        "num-gpus": 0,
        "object-store-memory": store,
        "memory": memory - store,
        "temp-dir": temporary,
        # 0 takes free ports, so that several nodes fit on one machine.
        "dashboard-agent-listen-port": 0,
        "min-worker-port": 0,
        "max-worker-port": 0,
    } | ({"address": head} if head else {"port": port, "include-dashboard": "false"})
    flags = ["--block", "--disable-usage-stats", *([] if head else ["--head"])]
    settings = _HEALTH_CHECKS | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token.read_text().strip()}
    ray = confined_ray(settings)
    from ray.scripts.scripts import start

    ray._private.ray_constants.ENABLE_RAY_CLUSTER = True
    ray._private.services.node_ip_address_from_perspective = lambda address=None: ip
    start([*flags, *(f"--{name}={value}" for name, value in options.items())])
