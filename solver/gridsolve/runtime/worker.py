"""A task's side of a runtime: how it is called, and how much memory its worker may keep."""

import os
import pickle
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from gridsolve.errors import BadInput
from gridsolve.runtime.base import Task

BUNDLE_SECONDS = 1.0
_this_thread = threading.local()


Kept = TypeVar("Kept")


class Shelf:
    """Holds one object from task to task, for all the workers of a process."""

    def __init__(self) -> None:
        self._changing = threading.Lock()
        self._key: object = None
        self._kept: Any = None

    def get(self, key: object, make: Callable[[], Kept]) -> Kept:
        """Return the object of this key. If that must be made, it replaces the one before."""
        with self._changing:
            if self._kept is None or key != self._key:
                self._kept = None  # Its memory is needed for the next.
                self._key, self._kept = key, make()
            return cast(Kept, self._kept)


def become_worker(process_bytes: int, shelf: Shelf, threads: int | None = None) -> None:
    """Mark this thread as a worker in a process that may keep `process_bytes` between tasks.

    `threads` is the number of workers in this process, if they are threads of the driver.
    """
    _this_thread.kept_bytes = process_bytes
    _this_thread.shelf = shelf
    _this_thread.threads = threads


def shelf() -> Shelf:
    """Return the shelf of this worker's process."""
    return cast(Shelf, _this_thread.shelf)


def kept_bytes() -> int:
    """Return what this process may keep between tasks, which depends on the node."""
    return getattr(_this_thread, "kept_bytes", 0)


def private_bytes() -> int:
    """Return this worker's part of `kept_bytes`."""
    return kept_bytes() // (getattr(_this_thread, "threads", None) or 1)


def on_threads() -> bool:
    """Return whether this worker is a thread of the driver."""
    return getattr(_this_thread, "threads", None) is not None


def log(variable: str, *words: object) -> None:
    """Note an event in the file that an environment variable names, for trials and benchmarks."""
    if path := os.environ.get(variable):
        with Path(path).open("a") as file:
            file.write(" ".join(map(str, words)) + "\n")


def attempt(
    task: Task, arguments: Sequence[Any], inputs: Sequence[Any]
) -> tuple[Any, Sequence[Any]] | Exception:
    """Return a task's result or its error. Nothing that a game raises may end a worker."""
    try:
        return task(*arguments, inputs)
    except Exception as error:
        return error
    except BaseException as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return BadInput(
            f"The game raised {error!r} in {place.name}, "
            f"at line {place.lineno} of {place.filename}."
        )


def run_bundle(
    calls: Sequence[tuple[bytes, Sequence[Any]]], fetch: Callable[[Any], Any]
) -> list[bytes]:
    """Run pickled calls in order, and return their pickled outcomes.

    No call starts after `BUNDLE_SECONDS`, so there may be fewer outcomes than calls. `fetch` turns
    a call's handles into its inputs.
    """
    deadline = time.monotonic() + BUNDLE_SECONDS
    outcomes = []
    for call, handles in calls:
        outcome = attempt(_call_pickled, [call], fetch(handles) if handles else [])
        if isinstance(outcome, Exception):
            outcome = _portable(outcome)
        outcomes.append(pickle.dumps(outcome, protocol=5))
        if time.monotonic() > deadline:
            break
    return outcomes


def _call_pickled(call: bytes, inputs: Sequence[Any]) -> Any:
    task, arguments = pickle.loads(call)
    return task(*arguments, inputs)


def _portable(error: Exception) -> Exception:
    """Return an error that the driver can unpickle.

    One of a class that the driver may not have, such as a game's own, travels as its text.
    """
    if type(error).__module__.partition(".")[0] in ("builtins", "gridsolve"):
        return error
    if isinstance(error, MemoryError):
        return MemoryError(str(error))
    return RuntimeError("".join(traceback.format_exception(error)))
