"""Where Ray's processes keep their sockets, why they may not start, which run, and how they are ended."""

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
    usual = tempfile.gettempdir()
    return Path(usual if len(os.fsencode(usual)) <= LONGEST_SOCKET_PARENT else "/tmp")


def advice() -> str:
    """For when Ray fails and does not say why."""
    return (
        "`ulimit -v` may leave it too little room. " * bool(address_space())
        + "Pass --no-ray to run on threads."
    )


class LocalNode(NamedTuple):
    head: str
    labels: str


def local_nodes() -> list[LocalNode]:
    """The nodes of any Ray cluster that run on this machine, by the options of their raylets."""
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
    """Nothing in Ray needs saving, and its own shutdown waits for a minute if the head is gone.

    The process leads a group. Ray's workers leave that group, and its services stay in it even when orphaned.
    """
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process(leader).children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
