"""Ray's processes on this machine: where their sockets go, which run, and how to end them."""

import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gridsolve.runtime.host import address_space

# A socket's path may have 103 bytes on macOS, and Ray adds up to 85 to this, with our own folder.
LONGEST_SOCKET_PARENT = 18


def socket_parent() -> Path:
    """Return a temporary folder whose path is short enough for Ray's sockets."""
    usual = tempfile.gettempdir()
    return Path(usual if len(os.fsencode(usual)) <= LONGEST_SOCKET_PARENT else "/tmp")


def advice() -> str:
    """Return what to tell the user when Ray fails and does not say why."""
    way_out = "Pass --no-ray to run on threads."
    if address_space():
        return f"`ulimit -v` may leave it too little room. {way_out}"
    return way_out


class LocalNode(NamedTuple):
    head: str
    labels: str


def local_nodes() -> list[LocalNode]:
    """Return the Ray nodes that run on this machine, read from the options of their raylets."""
    import psutil

    nodes = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name() == "raylet":
                options = dict(word.split("=", 1) for word in process.cmdline() if "=" in word)
                if head := options.get("--gcs-address"):
                    nodes.append(LocalNode(head, options.get("--labels", "")))
    return nodes


def kill_tree(leader: int) -> None:
    """Kill the leader of a process group, its descendants and its group.

    Nothing in Ray needs saving, and its own shutdown waits for a minute if the head is gone. Both
    ways of finding processes are needed: Ray's workers leave the group, and its services stay in it
    even when they are orphaned.
    """
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(leader).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
