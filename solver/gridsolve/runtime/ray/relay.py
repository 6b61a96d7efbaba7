"""The relay: the child process that is Ray's client on behalf of the driver.

It ends, with all that it started, when the driver's socket closes.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from typing import Any

from gridsolve.errors import GridsolveError, Unavailable
from gridsolve.runtime.ray.local import OwnRay
from gridsolve.runtime.ray.messages import Cluster, LocalRay
from gridsolve.runtime.ray.pool import Pool, Session
from gridsolve.runtime.ray.processes import advice, kill_tree

_SURVEY_SECONDS = 2


def main(connection: Connection) -> None:
    """Connect to the Ray that the driver's first message names, and then serve the driver."""
    # A batch system signals every process of a job. The mask passes to Ray's, and the driver
    # decides.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP})
    (target,) = connection.recv()
    events: SimpleQueue[Callable[[Pool], None]] = SimpleQueue()
    replies: SimpleQueue[list[Any]] = SimpleQueue()
    threading.Thread(target=_receive, args=(connection, events), daemon=True).start()
    threading.Thread(target=_send, args=(connection, replies), daemon=True).start()
    try:
        session = _connect(target, replies.put)
        _serve(Pool(session, events.put, replies.put), events)
    except GridsolveError as error:
        replies.put([error])
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
        replies.put([Unavailable(f"Ray failed ({reason}). All committed work is kept. {advice()}")])
    # Stay alive so that the error is sent. The driver then ends this process.
    threading.Event().wait()


def _connect(target: Cluster | LocalRay, reply: Callable[[list[Any]], None]) -> Session:
    if isinstance(target, LocalRay):
        return OwnRay(target)
    from gridsolve.runtime.ray.cluster import JoinedCluster  # only a cluster waits for TLS to load

    return JoinedCluster(target, reply)


def _serve(pool: Pool, events: SimpleQueue[Callable[[Pool], None]]) -> None:
    """Apply events to the pool, and survey the nodes at intervals.

    Only this thread touches the pool.
    """
    while True:
        pool.survey()
        deadline = time.monotonic() + _SURVEY_SECONDS
        with suppress(Empty):
            while (left := deadline - time.monotonic()) > 0:
                events.get(timeout=left)(pool)


def _receive(connection: Connection, events: SimpleQueue[Callable[[Pool], None]]) -> None:
    """Queue the driver's messages as events. When the driver is gone, kill this process tree."""
    with suppress(EOFError, OSError):
        while True:
            events.put(partial(Pool.accept, messages=connection.recv()))
    kill_tree(os.getpid())


def _send(connection: Connection, replies: SimpleQueue[list[Any]]) -> None:
    """Send replies to the driver, joining those that have piled up.

    This has its own thread so that workers are fed even while the driver is too busy to listen.
    """
    with suppress(OSError):
        while True:
            messages = replies.get()
            while not replies.empty():
                messages += replies.get()
            connection.send(messages)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
