"""The child process of `gridsolve node` that runs `ray start --block`.

Its arguments are the node's address, a folder for the job server's home or else nothing, and the
options of `ray start`. It ends, with all that it started, when its standard input closes.
"""

import os
import signal
import sys
import threading
from pathlib import Path

from gridsolve.runtime.ray.internals import confined_ray, use_cluster_address


def main(ip: str, job_server_home: str, *options: str) -> None:
    # Ray ends its processes when Python exits in the ordinary way.
    signal.signal(signal.SIGTERM, _exit_once)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    ray = confined_ray({}, Path(job_server_home) if job_server_home else None)
    from ray.scripts.scripts import start

    use_cluster_address(ray, ip)
    start(list(options))


def _exit_once(*signal_and_frame: object) -> None:
    """Exit, and ignore any further SIGTERM so that it cannot interrupt Ray's cleanup."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(0)


def _end_with_parent() -> None:
    """Wait until the parent's pipe closes, and then end this process."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    main(*sys.argv[1:])
