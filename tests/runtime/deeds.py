"""Tasks that need no game, so that tests of a runtime compile nothing."""

import os
import signal
import sys
from pathlib import Path

from gridsolve.runtime import worker
from gridsolve.runtime.base import Done


def square(number, inputs):
    return number * number, [b"".join(map(bytes, inputs))]


def describe_worker(inputs):
    return (os.environ.get("NODE"), worker.private_bytes()), []


def leave(inputs):
    sys.exit("bad state")


def raise_own_error(inputs):
    class Odd(Exception):
        pass

    raise Odd("no such square")


def die_once(marker, inputs):
    if not Path(marker).exists():
        Path(marker).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return "alive", []


def outcomes(runtime, count):
    ended = []
    while len(ended) < count:
        ended += runtime.collect()
    return ended


def result_of(runtime, task, *arguments):
    runtime.submit(None, task, arguments, [])
    (ended,) = outcomes(runtime, 1)
    return ended.result if isinstance(ended, Done) else ended
