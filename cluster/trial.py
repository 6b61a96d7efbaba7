"""Runs a command against a trial cluster of several nodes on this machine.

    python cluster/trial.py --workers 2 -- gridsolve solve articulated 4x5 --address {address}

The nodes listen on loopback. With `--hide DIR`, which needs root on Linux, each has a network
namespace of its own instead, with no route out, and the workers cannot see DIR.
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import psutil
import typer

_START_NODE = [sys.executable, "-m", "gridsolve", "node"]
_SUBNET = "10.77.0"
_READY = "Ray runtime started"
_PATIENCE_SECONDS = 120
# Runs in a worker's new namespaces: waits to be given its cable, hides the folder, and becomes the
# node.
_ISOLATED = """
read cable; ip link set lo up; ip address add "$1/24" dev "$cable"; ip link set "$cable" up
mount -t tmpfs -o ro tmpfs "$2"; shift 2; exec "$@"
"""


class Trial:
    """A head that runs no tasks, and its workers.

    With `hidden`, the caller needs a network of its own.
    """

    def __init__(self, folder: Path, hidden: Path | None) -> None:
        self.token, self._folder, self._hidden = folder / "token", folder, hidden
        self._nodes: list[subprocess.Popen[str]] = []
        self._ip = f"{_SUBNET}.1" if hidden else "127.0.0.1"
        if hidden:
            _ip(
                "link set lo up",
                "link add hub type bridge",
                f"address add {self._ip}/24 dev hub",
                "link set hub up",
            )
        with socket.create_server((self._ip, 0)) as probe:
            self._port = probe.getsockname()[1]
        self.address = f"{self._ip}:{self._port}"

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"RAY_AUTH_TOKEN_PATH": str(self.token)}

    def start_head(self, *more: str) -> subprocess.Popen[str]:
        options = [
            "--ip",
            self._ip,
            "--port",
            str(self._port),
            "--cores",
            "0",
            "--memory",
            "2GB",
            *more,
        ]
        return self._wait_for(self._start([], options, {}))

    def start_worker(
        self, cores: int = 1, memory: str = "2GB", **variables: str
    ) -> subprocess.Popen[str]:
        number = len(self._nodes) + 1
        ip = f"{_SUBNET}.{number}" if self._hidden else self._ip
        prefix = [
            "unshare",
            "--net",
            "--mount",
            "sh",
            "-ec",
            _ISOLATED,
            "sh",
            ip,
            str(self._hidden),
        ]
        options = ["--head", self.address, "--cores", str(cores), "--memory", memory]
        node = self._start(prefix if self._hidden else [], options, variables)
        if self._hidden:
            while (
                Path(f"/proc/{node.pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink()
            ):
                time.sleep(0.01)
            _ip(
                f"link add hub{number} type veth peer name cable netns {node.pid}",
                f"link set hub{number} master hub up",
            )
            print("cable", file=node.stdin, flush=True)
        return self._wait_for(node)

    def kill(self, node: subprocess.Popen[str]) -> None:
        """Pull the plug: SIGKILL a node and all that it started."""
        if node.poll() is None:
            for process in [
                *psutil.Process(node.pid).children(recursive=True),
                psutil.Process(node.pid),
            ]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            node.wait()

    def close(self) -> None:
        for node in reversed(self._nodes):
            self.kill(node)

    def _start(
        self, prefix: Sequence[str], options: Sequence[str], variables: dict[str, str]
    ) -> subprocess.Popen[str]:
        common = ["--token", str(self.token), "--temp", str(self._folder)]
        with self._log(len(self._nodes)).open("w") as log:
            node = subprocess.Popen(
                [*prefix, *_START_NODE, *options, *common],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                text=True,
                start_new_session=True,
                env=os.environ | {"PYTHONUNBUFFERED": "1"} | variables,
            )
        self._nodes.append(node)
        return node

    def _wait_for(self, node: subprocess.Popen[str]) -> subprocess.Popen[str]:
        log, deadline = self._log(self._nodes.index(node)), time.monotonic() + _PATIENCE_SECONDS
        while _READY not in log.read_text():
            if node.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"A node did not start:\n{log.read_text()}")
            time.sleep(0.1)
        return node

    def _log(self, node: int) -> Path:
        return self._folder / f"node-{node}.log"


def _ip(*commands: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


@contextmanager
def trial_cluster(hidden: Path | None = None) -> Iterator[Trial]:
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="t", dir="/tmp", ignore_cleanup_errors=True) as folder:
        trial = Trial(Path(folder), hidden)
        try:
            yield trial
        finally:
            trial.close()


def main(
    command: Annotated[list[str], typer.Argument(help="{address} in it stands for the head.")],
    workers: Annotated[int, typer.Option(min=1, max=200)] = 2,
    hide: Annotated[
        Path | None, typer.Option(help="Isolate the nodes, and hide this folder from the workers.")
    ] = None,
    inside: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    if hide and not inside:
        hide.mkdir(parents=True, exist_ok=True)
        os.execvp(
            "unshare", ["unshare", "--net", sys.executable, __file__, "--inside", *sys.argv[1:]]
        )
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with trial_cluster(hide and hide.absolute()) as trial:
        trial.start_head()
        for _ in range(workers):
            trial.start_worker()
        print(f"The head is at {trial.address}, with {workers} workers.", file=sys.stderr)
        words = [word.replace("{address}", trial.address) for word in command]
        raise typer.Exit(subprocess.run(words, env=trial.environment, check=False).returncode)


if __name__ == "__main__":
    typer.run(main)
