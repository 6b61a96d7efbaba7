"""Watches for a game's Python code that does not return.

A method of play that stays in one call for too long is stopped by an exception. Any other code of
the game's, such as `__init__`, may rightly be slow, and is only reported. So is a method's first
call, which may fill a cache.
"""

import ctypes
import functools
import gc
import logging
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import FrameType

SOURCE = "__gridsolve_source__"
"""A global of each of a user's modules: the text that it was run from."""

LONGEST_CALL_SECONDS = 20
_SECONDS_BETWEEN_LOOKS = 1.0
_METHODS_OF_PLAY = {"moves", "depth", "to_move", "canonical", "shard_group", "search_hint"}
_METHODS_OF_PLAY |= {"final_result", "final_score", "final_winner"}


class Stalled(BaseException):
    """Is raised inside a call that has taken too long. `except Exception` does not catch it."""


@dataclass
class _Call:
    """The outermost call of a game's code on some thread.

    Its time is counted in looks, and not by the clock, so that a suspended process loses nothing.
    """

    frame: FrameType
    seconds: float = 0
    seconds_in_own_code: float = 0
    """This leaves out libraries, which may be compiling something once, and are not safe to
    interrupt.
    """
    was_reported: bool = False


_patient_threads: set[int] = set()


@contextmanager
def patiently() -> Iterator[None]:
    """Stop no call of this thread meanwhile."""
    _patient_threads.add(threading.get_ident())
    try:
        yield
    finally:
        _patient_threads.discard(threading.get_ident())


@functools.cache
def start_watching() -> None:
    with suppress(RuntimeError):  # An account that may start no more threads does without.
        threading.Thread(target=_watch, name="gridsolve-stalls", daemon=True).start()


def _watch() -> None:
    calls: dict[int, _Call] = {}
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        calls = _look(calls)


def _innermost_frames() -> dict[int, FrameType]:
    """Return the frame that each thread is in.

    Python holds its lock on the list of threads while it makes these. Some versions may begin a
    garbage collection meanwhile, and then hang if that frees a `threading.local`.
    """
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return sys._current_frames()
    finally:
        if was_collecting:
            gc.enable()


def _look(calls_before: dict[int, _Call]) -> dict[int, _Call]:
    """Return the call that each thread is in, and deal with those that have lasted too long."""
    calls = {}
    for thread, innermost in _innermost_frames().items():
        own_frames = [
            frame for frame, _ in traceback.walk_stack(innermost) if SOURCE in frame.f_globals
        ]
        if not own_frames:
            continue
        in_play = [frame for frame in own_frames if frame.f_code.co_name in _METHODS_OF_PLAY]
        outermost, before = (in_play or own_frames)[-1], calls_before.get(thread)
        call = calls[thread] = before if before and before.frame is outermost else _Call(outermost)
        call.seconds += _SECONDS_BETWEEN_LOOKS
        if innermost is own_frames[0]:
            call.seconds_in_own_code += _SECONDS_BETWEEN_LOOKS

        if (
            call.seconds_in_own_code >= LONGEST_CALL_SECONDS
            and in_play
            and thread not in _patient_threads
        ):
            call.seconds_in_own_code = 0
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread), ctypes.py_object(Stalled)
            )
        elif call.seconds > 1.5 * LONGEST_CALL_SECONDS and not call.was_reported:
            call.was_reported = True
            logging.getLogger("gridsolve").warning(
                "The game's `%s` has not returned for %.0f s, and is at line %s of %s.",
                call.frame.f_code.co_name,
                call.seconds,
                own_frames[0].f_lineno or own_frames[0].f_code.co_firstlineno,
                Path(own_frames[0].f_code.co_filename).name,
            )
    return calls
