"""How a driver shows that it is alive. A shared store has no locks that would tell."""

import os
import socket
import time

from gridsolve.storage.lmdb.lmdb_file import Fields

HEARTBEAT_SECONDS = 3
_SILENT_SECONDS = 30


def heartbeat() -> Fields:
    """Return the record that a driver stores every few seconds."""
    return {"host": socket.gethostname(), "process": os.getpid(), "time": time.time()}


def seems_alive(driver: Fields | None) -> bool:
    """Say whether a heartbeat is recent. A driver on this machine must also be running."""
    import psutil

    if not driver or time.time() - driver["time"] > _SILENT_SECONDS:
        return False
    return driver["host"] != socket.gethostname() or psutil.pid_exists(driver["process"])
