"""Where Ray's processes keep their sockets, why they may not start, and how they are ended."""

import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from gridsolve.runtime.host import address_space

# A socket's path may have 103 bytes on macOS, and Ray adds up to 85 to this, with our own folder.
LONGEST_SOCKET_PARENT = 18


def socket_parent() -> Path:
    usual = tempfile.gettempdir()
    return Path(usual if len(os.fsencode(usual)) <= LONGEST_SOCKET_PARENT else "/tmp")


def advice() -> str:
    """For when Ray fails and does not say why."""
    return "`ulimit -v` may leave it too little room. " * bool(address_space()) + "Pass --no-ray to run on threads."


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
