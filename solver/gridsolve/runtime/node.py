"""`ray start` for one node of a cluster: with a token, a sized object store, and no reach outside."""

import os
import secrets
import socket
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from gridsolve.errors import BadInput, Unavailable
from gridsolve.runtime.address import require_head, split_address
from gridsolve.runtime.budget import LEAST_STORE_BYTES, Resources
from gridsolve.runtime.confine import confined_ray
from gridsolve.runtime.host import largest_object_store, usable_cores
from gridsolve.runtime.ray.processes import LONGEST_SOCKET_PARENT, socket_parent
from gridsolve.storage.access import explaining_writes
from gridsolve.storage.removal import workspace

_STORE_SHARE = 0.25
# A lost node is noticed in about ten seconds, where Ray's defaults take up to a minute.
_HEALTH_CHECKS = {"RAY_health_check_period_ms": "1000", "RAY_health_check_failure_threshold": "8"}


@dataclass(frozen=True)
class NodeOptions:
    """As `gridsolve node` names them."""

    ip: str | None
    token: Path | None
    head: str | None
    port: int
    cores: int | None
    memory: str | None
    temp: Path | None
    wait: float
    jobs_port: int | None


def run_node(node: NodeOptions) -> None:
    """Be the head, or a worker of `node.head`, until told to stop."""
    memory, parent = Resources(memory=node.memory).budget, _temporary_parent(node.temp)
    store = max(LEAST_STORE_BYTES, min(int(memory * _STORE_SHARE), largest_object_store()))
    if memory <= store:
        raise BadInput("A node needs more --memory than that: give it at least 1GB.")
    if not find_spec("ray"):
        raise Unavailable("Ray is not installed.")
    if node.jobs_port and (node.head or not find_spec("aiohttp_cors")):
        raise BadInput("--jobs-port is for the head, and needs `pip install 'ray[default]'` on every node.")
    if node.head:
        _wait_for_head(node.head, node.wait)
    ip, token = _own_address(node.ip, node.head), _token(node.token, may_make=not node.head)
    with workspace(parent) as temporary:
        options = {
            "node-ip-address": ip,
            "node-name": os.environ.get("SLURMD_NODENAME") or socket.gethostname(),
            "num-cpus": usable_cores() if node.cores is None else node.cores,
            "num-gpus": 0,
            "object-store-memory": store,
            "memory": memory - store,
            "temp-dir": temporary,
            # 0 takes free ports, so that several nodes fit on one machine.
            "dashboard-agent-listen-port": 0,
            "min-worker-port": 0,
            "max-worker-port": 0,
        }
        if node.head:
            options["address"] = node.head
        else:
            options |= {"port": node.port, "include-dashboard": bool(node.jobs_port)}
        if node.jobs_port:
            options |= {"dashboard-host": "127.0.0.1", "dashboard-port": node.jobs_port}
        settings = _HEALTH_CHECKS | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
        ray = confined_ray(settings, job_server_home=temporary if node.jobs_port else None)
        from ray.scripts.scripts import start

        ray._private.ray_constants.ENABLE_RAY_CLUSTER = True
        ray._private.services.node_ip_address_from_perspective = lambda address=None: ip
        flags = ["--block", "--disable-usage-stats", *([] if node.head else ["--head"])]
        start([*flags, *(f"--{name}={value}" for name, value in options.items())])


def _temporary_parent(given: Path | None) -> Path:
    if given and (len(os.fsencode(given.absolute())) > LONGEST_SOCKET_PARENT or not given.is_dir()):
        raise BadInput(f"--temp must be a folder whose path has at most {LONGEST_SOCKET_PARENT} characters.")
    return given.absolute() if given else socket_parent()


def _wait_for_head(head: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return require_head(head)
        except Unavailable:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.5)


def _own_address(given: str | None, head: str | None) -> str:
    if given is None and head:
        with socket.create_connection(split_address(head)) as connection:
            return str(connection.getsockname()[0])
    if given is None:
        raise BadInput("A head needs --ip: this machine's address, as the other nodes reach it.")
    try:
        return socket.gethostbyname(given)
    except (OSError, UnicodeError):
        raise BadInput(f"--ip {given[:60]} is neither an address nor the name of a host.") from None


def _token(file: Path | None, may_make: bool) -> str:
    if file is None:
        token = os.environ.get("RAY_AUTH_TOKEN", "")
    elif file.exists():
        token = file.read_text("utf-8-sig", errors="replace")
    elif may_make:
        token = secrets.token_hex(32)
        with (
            explaining_writes(file.parent),
            os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as new,
        ):
            new.write(token)
    else:
        raise BadInput(f"{file} does not exist. Copy it from the head.")
    if not (token := token.strip()) or not (token.isascii() and token.isprintable()):
        raise BadInput(
            "The cluster's secret is one line of ASCII, in the file that --token names or in RAY_AUTH_TOKEN."
        )
    return token
