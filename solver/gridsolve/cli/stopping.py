"""Turns SIGINT, SIGTERM and SIGHUP into a KeyboardInterrupt, raised where it can be handled."""

import os
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

_RETRY_SECONDS = 0.02
_LONGEST_IMPORT_SECONDS = 5

_GRACE_SECONDS = 10

_first: tuple[int, float] | None = None
_last_resort: "subprocess.Popen[bytes] | None" = None


def listen() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # nohup asks that SIGHUP be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    sys.unraisablehook = _stop_if_swallowed


def insure() -> None:
    """Make sure that a signal ends this process, even while a user's machine code blocks Python."""
    global _last_resort
    command = [
        sys.executable,
        "-I",
        "-S",
        str(Path(__file__).with_name("last_resort.py")),
        str(_GRACE_SECONDS),
    ]
    with suppress(OSError):  # An account that may start no more processes does without.
        _last_resort = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        )
        assert _last_resort.stdin
        os.set_blocking(_last_resort.stdin.fileno(), False)
        signal.set_wakeup_fd(_last_resort.stdin.fileno(), warn_on_full_buffer=False)


def received() -> int | None:
    """Return the first signal that asked for a stop."""
    return _first and _first[0]


def leave(code: int, message: str) -> NoReturn:
    """Exit at once. A usual exit would wait for a running kernel, or for a lost cluster."""
    with suppress(OSError):
        sys.stdout.flush()
    with suppress(OSError):
        if message:
            print(message, file=sys.stderr, flush=True)
    os._exit(code)


def _stop(number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt, but let an import end first: an extension module might crash."""
    global _first
    _first = _first or (number, time.monotonic())
    importing = any(
        caller.f_code.co_name == "_find_and_load" for caller, _ in traceback.walk_stack(frame)
    )
    if importing and time.monotonic() < _first[1] + _LONGEST_IMPORT_SECONDS:
        return _stop_soon()
    signal.setitimer(signal.ITIMER_REAL, 0)
    if _last_resort and _last_resort.stdin:
        signal.set_wakeup_fd(-1)
        _last_resort.stdin.close()
    raise KeyboardInterrupt


def _stop_soon() -> None:
    signal.signal(signal.SIGALRM, _stop)
    signal.setitimer(signal.ITIMER_REAL, _RETRY_SECONDS)


def _stop_if_swallowed(unraisable: Any) -> None:
    """Stop again if Python dropped the interruption, as it does in a finalizer or a callback."""
    if unraisable.exc_type is KeyboardInterrupt:
        _stop_soon()
    else:
        sys.__unraisablehook__(unraisable)
