"""Runs one node of a cluster, for `gridsolve node`.

It wraps `ray start` so that the node has a token and TLS, an object store that fits its memory, and
no contact with outside addresses.
"""

import errno
import os
import re
import secrets
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from gridsolve.errors import BadInput, Unavailable
from gridsolve.runtime.address import require_head, split_address
from gridsolve.runtime.budget import LEAST_STORE_BYTES, MOST_WORKERS, Resources
from gridsolve.runtime.host import largest_object_store, usable_cores
from gridsolve.runtime.ray import tls
from gridsolve.runtime.ray.processes import LONGEST_SOCKET_PARENT, kill_tree, socket_parent
from gridsolve.storage.disk.access import explaining_writes
from gridsolve.storage.disk.removal import workspace

_STORE_SHARE = 0.25
# A lost node is noticed in about ten seconds, where Ray's defaults take up to a minute.
_HEALTH_CHECKS = {"RAY_health_check_period_ms": "1000", "RAY_health_check_failure_threshold": "8"}
_RAY_START = [sys.executable, "-P", "-u", "-m", "gridsolve.runtime.ray.start"]
_READY = "Ray runtime started"
"""What Ray prints once a node is up. We pass it on, and scripts wait for it."""
_ATTEMPTS = 3
_STOP_SECONDS = 20
_POLL_SECONDS = 0.1
_CAUSE = re.compile(r"^[\w.]*(?:Error|Exception): .*|\w+ \[exit code=-?\d+\]", re.MULTILINE)


@dataclass(frozen=True)
class NodeOptions:
    """The options of `gridsolve node`, under the names that it gives them."""

    ip: str | None
    token: Path | None
    head: str | None
    port: int
    cores: int | None
    memory: str | None
    temp: Path | None
    wait: float
    jobs_port: int | None


class _DidNotStart(Exception):
    """Ray gave up before the node was ready, as it does on a busy machine."""


def run_node(node: NodeOptions, say: Callable[[str], None]) -> None:
    """Be the head, or a worker of `node.head`, until told to stop."""
    memory = Resources(memory=node.memory).budget
    parent = _temporary_parent(node.temp)
    _check_options(node, memory)
    if node.head:
        _wait_for_head(node.head, node.wait)
    ip = _own_address(node.ip, node.head)
    token = _token(node.token, may_make=not node.head)
    if not node.head:
        _require_free_port(ip, node.port)
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            with workspace(parent) as temporary:
                return _run_once(node, ip, token, memory, temporary, say)
        except _DidNotStart as cause:
            if attempt == _ATTEMPTS:
                raise Unavailable(
                    f"Ray did not start in {_ATTEMPTS} attempts ({cause}). "
                    "The machine may be too busy."
                ) from None
            say(f"Ray did not start ({cause}). Trying again.")


def _check_options(node: NodeOptions, memory: int) -> None:
    """Raise an error unless a node with these options can run on this machine."""
    if memory <= _store_bytes(memory):
        raise BadInput("A node needs more --memory than that: give it at least 1GB.")
    if node.cores is not None and node.cores > MOST_WORKERS:
        raise BadInput(f"--cores must be from 0 to {MOST_WORKERS}.")
    if not find_spec("ray"):
        raise Unavailable("Ray is not installed.")
    if node.jobs_port and (node.head or not find_spec("aiohttp_cors")):
        raise BadInput(
            "--jobs-port is for the head, and needs `pip install 'ray[default]'` on every node."
        )


def _run_once(
    node: NodeOptions, ip: str, token: str, memory: int, temporary: Path, say: Callable[[str], None]
) -> None:
    """Start Ray and wait until it ends. Raises _DidNotStart if it fails before it is ready."""
    if node.head:
        head, encryption = tls.for_worker(token, ip, node.head, temporary)
        options = [f"--address={head}"]
    else:
        head = f"{ip}:{node.port}"
        encryption = tls.for_head(token, ip, temporary)
        options = ["--head", f"--port={node.port}", f"--include-dashboard={bool(node.jobs_port)}"]
    if encryption:
        options.append(f"--labels={tls.NODE_LABEL}=yes")
    options += _common_options(node, ip, memory, temporary)
    variables = _HEALTH_CHECKS | encryption | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}
    job_server_home = str(temporary) if node.jobs_port else ""
    log = temporary / "start.log"
    with _ray_start([ip, job_server_home, *options], variables, log) as process:
        while _READY not in log.read_text(errors="replace"):
            if process.poll() == 0:
                return  # a batch system signals every process of a job
            if process.returncode:
                raise _DidNotStart(_cause(process, log))
            time.sleep(_POLL_SECONDS)
        say(f"{_READY}. This is {'a worker of the head' if node.head else 'the head,'} at {head}.")
        if encryption:
            settings = shlex.join(f"{name}={value}" for name, value in encryption.items())
            say(
                "It uses TLS. Ray's own programs on this machine need the token, and: "
                f"export {settings}"
            )
        if process.wait():
            raise Unavailable(
                f"Ray has ended on this node ({_cause(process, log)}). It may have lost its head."
            )


def _store_bytes(memory: int) -> int:
    return max(LEAST_STORE_BYTES, min(int(memory * _STORE_SHARE), largest_object_store()))


def _common_options(node: NodeOptions, ip: str, memory: int, temporary: Path) -> list[str]:
    """Return the options of `ray start` that a head and a worker both take."""
    store = _store_bytes(memory)
    options = {
        "node-ip-address": ip,
        "node-name": os.environ.get("SLURMD_NODENAME") or socket.gethostname(),
        "num-cpus": usable_cores() if node.cores is None else node.cores,
        "num-gpus": 0,
        "object-store-memory": store,
        "memory": memory - store,
        "temp-dir": temporary,
        "log-color": "false",
        # 0 takes free ports, so that several nodes fit on one machine.
        "dashboard-agent-listen-port": 0,
        "min-worker-port": 0,
        "max-worker-port": 0,
    }
    if node.jobs_port:
        options |= {"dashboard-host": "127.0.0.1", "dashboard-port": node.jobs_port}
    return [
        "--block",
        "--disable-usage-stats",
        *(f"--{name}={value}" for name, value in options.items()),
    ]


@contextmanager
def _ray_start(
    arguments: list[str], variables: dict[str, str], log: Path
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `ray start` while the context lasts, with its output in `log`.

    It runs in a child process, because Ray ends its process when one of its services dies.
    """
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*_RAY_START, *arguments],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    with process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            kill_tree(process.pid)


def _cause(process: subprocess.Popen[bytes], log: Path) -> str:
    """Return the last error or dead service that Ray printed, or else its exit code."""
    causes = _CAUSE.findall(log.read_text(errors="replace"))
    return causes[-1][:200].rstrip(".") if causes else f"exit code {process.returncode}"


def _require_free_port(ip: str, port: int) -> None:
    """Refuse a port that is in use. Ray would wait for a minute, and then blame itself."""
    try:
        socket.create_server((ip, port)).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(f"Port {port} of {ip} is in use. Give another --port.") from None


def _temporary_parent(given: Path | None) -> Path:
    """Return the folder for Ray's temporary files, whose path must be short enough for sockets."""
    if given and (len(os.fsencode(given.absolute())) > LONGEST_SOCKET_PARENT or not given.is_dir()):
        raise BadInput(
            f"--temp must be a folder whose path has at most {LONGEST_SOCKET_PARENT} characters."
        )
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
    """Return this node's IP address: the one given, or else the one that reaches the head."""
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
    """Return the token from `file` or the environment. With `may_make`, create a missing file."""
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
    token = token.strip()
    if not token or not (token.isascii() and token.isprintable()):
        raise BadInput(
            "The cluster's secret is one line of ASCII, "
            "in the file that --token names or in RAY_AUTH_TOKEN."
        )
    return token
