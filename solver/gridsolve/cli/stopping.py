"""Turns SIGINT, SIGTERM and SIGHUP into a KeyboardInterrupt, raised where it can be handled."""

import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from types import FrameType
from typing import Any, NoReturn

_RETRY_SECONDS = 0.02
_LONGEST_IMPORT_SECONDS = 5

_first: tuple[int, float] | None = None


def listen() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup asks that SIGHUP be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    sys.unraisablehook = _stop_if_swallowed


def received() -> int | None:
    """The first signal that asked for a stop."""
    return _first and _first[0]


def leave(code: int, message: str) -> NoReturn:
    """Exit at once: a kernel may still be running on a thread, and a lost cluster would be waited for."""
    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        if message:
            print(message, file=sys.stderr, flush=True)
    os._exit(code)


def _stop(number: int, frame: FrameType | None) -> None:
    """An import is allowed to end, since extension modules that are interrupted hide the cause, or crash."""
    global _first
    _first = _first or (number, time.monotonic())
    importing = any(caller.f_code.co_name == "_find_and_load" for caller, _ in traceback.walk_stack(frame))
    if importing and time.monotonic() < _first[1] + _LONGEST_IMPORT_SECONDS:
        return _stop_soon()
    signal.setitimer(signal.ITIMER_REAL, 0)
    raise KeyboardInterrupt


def _stop_soon() -> None:
    signal.signal(signal.SIGALRM, _stop)
    signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)


def _stop_if_swallowed(unraisable: Any) -> None:
    """Python drops what is raised in a finalizer, or in a callback from the compiler."""
    if unraisable.exc_type is KeyboardInterrupt:
        _stop_soon()
    else:
        sys.__unraisablehook__(unraisable)
