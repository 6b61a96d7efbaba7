"""A task's side of a runtime: how it is called, and how much memory its worker may keep."""

import pickle
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from gridsolve.errors import BadInput
from gridsolve.runtime.base import Task

BUNDLE_SECONDS = 1.0
_this = threading.local()


def become_worker(process_bytes: int, threads: int | None = None) -> None:
    """`threads` is the number of workers in this process, if they are threads of the driver."""
    _this.kept_bytes, _this.threads = process_bytes, threads


def kept_bytes() -> int:
    """What this process may keep between tasks. It depends on the node."""
    return getattr(_this, "kept_bytes", 0)


def private_bytes() -> int:
    """This worker's part of `kept_bytes`."""
    return kept_bytes() // (getattr(_this, "threads", None) or 1)


def on_threads() -> bool:
    return getattr(_this, "threads", None) is not None


def attempt(
    task: Task, arguments: Sequence[Any], inputs: Sequence[Any]
) -> tuple[Any, Sequence[Any]] | Exception:
    """What a task returns or raises. Nothing that a game raises may end its worker."""
    try:
        return task(*arguments, inputs)
    except Exception as error:
        return error
    except BaseException as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return BadInput(
            f"The game raised {error!r} in {place.name}, at line {place.lineno} of {place.filename}."
        )


def run_bundle(
    calls: Sequence[tuple[bytes, Sequence[Any]]], fetch: Callable[[Any], Any]
) -> list[bytes]:
    """Run pickled calls in order, and pickle their outcomes. Those that a moment leaves no time for are not run."""
    deadline, outcomes = time.monotonic() + BUNDLE_SECONDS, []
    for call, handles in calls:
        outcome = attempt(_call_pickled, [call], fetch(handles) if handles else [])
        outcomes.append(
            pickle.dumps(
                _portable(outcome) if isinstance(outcome, Exception) else outcome, protocol=5
            )
        )
        if time.monotonic() > deadline:
            break
    return outcomes


def _call_pickled(call: bytes, inputs: Sequence[Any]) -> Any:
    task, arguments = pickle.loads(call)
    return task(*arguments, inputs)


def _portable(error: Exception) -> Exception:
    """An error of a class that the driver may not have, such as a game's own, travels as its text."""
    if type(error).__module__.partition(".")[0] in ("builtins", "gridsolve"):
        return error
    if isinstance(error, MemoryError):
        return MemoryError(str(error))
    return RuntimeError("".join(traceback.format_exception(error)))
