"""Named byte strings in a place that may fail for a while."""

import errno
import os
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

import tenacity

from gridsolve.errors import BadInput, CannotAccess, Unavailable
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.table_store import Room

SUFFIX = ".gridsolve"
"""Every object's name ends so."""
MAGIC = b"gridsolve object"
"""Every object begins so."""

_PATIENCE_VARIABLE, _PATIENCE_SECONDS = "GRIDSOLVE_STORE_SECONDS", 20
_THROTTLED_PATIENCE_SECONDS = 600
_LASTING = (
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
Place = TypeVar("Place", bound="Objects")


class Throttled(OSError):
    """The server asks for fewer requests. S3 does so for minutes, while it spreads a busy prefix."""


class Objects(ABC):
    """A name is a path with slashes. An object appears whole or not at all."""

    address: str
    """It holds no secret, so it may be shown."""
    is_remote = False

    @abstractmethod
    def read(self, name: str, start: int = 0, length: int | None = None) -> bytes | None:
        """None if there is no such object. Less than `length` only at its end."""

    @abstractmethod
    def write(self, name: str, parts: Sequence[Buffer], replace: bool = False) -> None:
        """Without `replace`, an object that is there stays as it is."""

    @abstractmethod
    def sizes(self, folder: str) -> dict[str, int]:
        """The objects directly in a folder, by their last names."""

    @abstractmethod
    def folders(self, folder: str) -> list[str]: ...

    @abstractmethod
    def make_folder(self, folder: str) -> None: ...

    @abstractmethod
    def delete(self, name: str) -> None: ...

    @abstractmethod
    def room(self) -> Room: ...

    @abstractmethod
    def settle(self, folder: str) -> None:
        """Make a folder's list of objects outlive a power cut, and clear what killed writers left in it."""

    def has(self, name: str) -> bool:
        return self.read(name, 0, 1) is not None


def patience_seconds(default: int = _PATIENCE_SECONDS) -> float:
    """How long a failing request is tried again."""
    text = os.environ.get(_PATIENCE_VARIABLE) or str(default)
    if not text.replace(".", "", 1).isdecimal():
        raise BadInput(f"{_PATIENCE_VARIABLE} must be a number of seconds, not {text[:20]!r}.")
    return float(text)


class _Backoff:
    """The retries of one request. Once it has been throttled, it pauses longer and lasts longer."""

    def __init__(self) -> None:
        self._patience = patience_seconds()
        self._was_throttled = False

    def pause(self, state: tenacity.RetryCallState) -> float:
        self._note(state)
        return tenacity.wait_random_exponential(0.1, max=30 if self._was_throttled else 4)(state)

    def is_over(self, state: tenacity.RetryCallState) -> bool:
        self._note(state)
        return state.attempt_number >= 2 and (state.seconds_since_start or 0) >= self._patience

    def _note(self, state: tenacity.RetryCallState) -> None:
        if state.outcome and isinstance(state.outcome.exception(), Throttled):
            self._was_throttled = True
            self._patience = patience_seconds(_THROTTLED_PATIENCE_SECONDS)


def retried(
    method: Callable[Concatenate[Place, Arguments], Result],
) -> Callable[Concatenate[Place, Arguments], Result]:
    """An OSError that may pass is waited out. One that stays becomes an error that names the store."""

    @wraps(method)
    def patient(
        objects: Place, /, *arguments: Arguments.args, **options: Arguments.kwargs
    ) -> Result:
        backoff = _Backoff()
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, OSError) and error.errno not in _LASTING
            ),
            stop=backoff.is_over,
            wait=backoff.pause,
            reraise=True,
        )
        try:
            return retrying(method, objects, *arguments, **options)
        except OSError as error:
            store, cause = f"The store {objects.address}", error.strerror or error
            if error.errno in _LASTING:
                raise CannotAccess(
                    f"{store} cannot be used from {socket.gethostname()}: {cause}."
                ) from None
            full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            fault = "is full" if full else f"keeps failing on {socket.gethostname()} ({cause})"
            raise Unavailable(
                f"{store} {fault}. All finished work is kept: run the command again."
            ) from None

    return patient
