"""Retries for the requests of a store.

A network or a file server may fail for a while, and that must not end a long solve. So a request is
tried again, with growing pauses, until it succeeds or a time limit, the patience, is over.
"""

import errno
import os
import socket
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from gridsolve.errors import BadInput, CannotAccess, GridsolveError, Unavailable
from gridsolve.storage.objects.base import Objects

if TYPE_CHECKING:
    import tenacity  # It is slow to load, so the functions that use it import it.

_PATIENCE_VARIABLE = "GRIDSOLVE_STORE_SECONDS"
_PATIENCE_SECONDS = 20
_THROTTLED_PATIENCE_SECONDS = 600
_LONGEST_PAUSE_SECONDS = 4
_LONGEST_THROTTLED_PAUSE_SECONDS = 30
_PERMANENT_ERRORS = (
    errno.EACCES,
    errno.EPERM,
    errno.EROFS,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.EEXIST,
    errno.ENAMETOOLONG,
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
SomeObjects = TypeVar("SomeObjects", bound=Objects)


class Throttled(OSError):
    """The server asks for fewer requests. S3 does so for minutes while it splits a busy prefix."""


def patience_seconds(default: int = _PATIENCE_SECONDS) -> float:
    """Return for how long a failing request is tried again."""
    text = os.environ.get(_PATIENCE_VARIABLE) or str(default)
    if not text.replace(".", "", 1).isdecimal():
        raise BadInput(f"{_PATIENCE_VARIABLE} must be a number of seconds, not {text[:20]!r}.")
    return float(text)


def retried(
    method: Callable[Concatenate[SomeObjects, Arguments], Result],
) -> Callable[Concatenate[SomeObjects, Arguments], Result]:
    """Make a method try again after an OSError that may pass.

    An OSError that stays becomes an error that names the store.
    """

    @wraps(method)
    def with_retries(
        objects: SomeObjects, /, *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Result:
        import tenacity

        backoff = _Backoff()
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=backoff.is_over,
            wait=backoff.pause,
            reraise=True,
        )
        try:
            return retrying(method, objects, *arguments, **options)
        except OSError as error:
            raise _explained(error, objects.address) from None

    return with_retries


class _Backoff:
    """The retries of one request. Once it has been throttled, it pauses longer and lasts longer."""

    def __init__(self) -> None:
        self._patience = patience_seconds()
        self._longest_pause = _LONGEST_PAUSE_SECONDS

    def pause(self, state: "tenacity.RetryCallState") -> float:
        """Return the seconds to wait before the next attempt."""
        import tenacity

        self._note_throttling(state)
        return tenacity.wait_random_exponential(0.1, max=self._longest_pause)(state)

    def is_over(self, state: "tenacity.RetryCallState") -> bool:
        """Return whether to give up. Every request gets at least two attempts."""
        self._note_throttling(state)
        return state.attempt_number >= 2 and (state.seconds_since_start or 0) >= self._patience

    def _note_throttling(self, state: "tenacity.RetryCallState") -> None:
        if state.outcome and isinstance(state.outcome.exception(), Throttled):
            self._longest_pause = _LONGEST_THROTTLED_PAUSE_SECONDS
            self._patience = patience_seconds(_THROTTLED_PATIENCE_SECONDS)


def _may_pass(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno not in _PERMANENT_ERRORS


def _explained(error: OSError, address: str) -> GridsolveError:
    """Return the error that a user sees when the store at `address` is given up on."""
    cause = error.strerror or error
    machine = socket.gethostname()
    if error.errno in _PERMANENT_ERRORS:
        return CannotAccess(f"The store {address} cannot be used from {machine}: {cause}.")
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    fault = "is full" if is_full else f"keeps failing on {machine} ({cause})"
    return Unavailable(
        f"The store {address} {fault}. All finished work is kept: run the command again."
    )
