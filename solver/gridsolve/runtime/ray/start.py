"""The child process of `gridsolve node` that runs `ray start --block`.

Its arguments are the node's address, a folder for the job server's home or else nothing, and the
options of `ray start`. It ends, with all that it started, when its standard input closes.
"""

import os
import signal
import sys
import threading
from pathlib import Path

from gridsolve.runtime.confine import confined_ray


def main(ip: str, job_server_home: str, *options: str) -> None:
    # Ray ends its processes when Python exits in the ordinary way.
    signal.signal(signal.SIGTERM, _exit_once)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    ray = confined_ray({}, Path(job_server_home) if job_server_home else None)
    from ray.scripts.scripts import start

    ray._private.ray_constants.ENABLE_RAY_CLUSTER = True
    ray._private.services.node_ip_address_from_perspective = lambda address=None: ip
    start(list(options))


def _exit_once(*signal_and_frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(0)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main(*sys.argv[1:])
