"""Saves the debts of a long check now and then, so that a stopped one can go on.

A checkpoint is believed. So it lies in a folder of the user's own, never beside the certificate,
and its name is a digest of both the certificate and this checker.
"""

import hashlib
import os
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .walking import SOURCE, Walk

SECONDS_BETWEEN = 60.0
_HEAD = struct.Struct("<32sqq")
"""A checkpoint begins with the digest of all that follows, and then a `Place`."""
_CHUNK_BYTES = 1 << 24
"""This is a whole number of debts."""


class Place(NamedTuple):
    """How far a check has got."""

    part: int
    steps: int
    """Those of that part."""


class Checkpoint:
    """The one checkpoint of a certificate. One that is absent or damaged only costs time."""

    def __init__(self, folder: Path, certificate_digest: str) -> None:
        sources = [SOURCE, *sorted(SOURCE.parent.glob("*.py"))]
        checker = b"".join(source.read_bytes() for source in sources)
        name = hashlib.sha256(certificate_digest.encode() + checker).hexdigest()
        self.file = folder / f"{name}.checkpoint"
        self._draft = folder / f"{name}.draft"
        self._last_time = time.monotonic()

    def place(self) -> Place | None:
        """Return where an earlier check got to, if it left a whole checkpoint."""
        with suppress(OSError, struct.error), self.file.open("rb") as file:
            if os.fstat(file.fileno()).st_uid != os.getuid():
                return None
            stored_digest, *numbers = _HEAD.unpack(file.read(_HEAD.size))
            digest = _digest_of(place := Place(*numbers))
            for chunk in _chunks_of(file):
                digest.update(chunk)
            if digest.digest() == stored_digest:
                return place
        return None

    def restore(self, walk: Walk, place: Place) -> None:
        """Give a walk the debts at a place that `place` has returned."""
        with self.file.open("rb") as file:
            stored_digest, *_ = _HEAD.unpack(file.read(_HEAD.size))
            digest = _digest_of(place)
            for chunk in _chunks_of(file):
                digest.update(chunk)
                walk.restore(chunk)
        if digest.digest() != stored_digest:
            raise OSError("Another check of the same certificate has changed the checkpoint.")

    def save_if_due(self, walk: Walk, place: Place) -> None:
        """Call this only between two layers."""
        if time.monotonic() - self._last_time < SECONDS_BETWEEN:
            return
        digest = _digest_of(place)
        for layer in walk.layers_as_bytes():
            digest.update(layer)
        with suppress(OSError):
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._draft.open("wb") as file:
                file.write(_HEAD.pack(digest.digest(), *place))
                file.writelines(walk.layers_as_bytes())
            self._draft.replace(self.file)
        self._last_time = time.monotonic()

    def remove(self) -> None:
        for file in (self.file, self._draft):
            with suppress(OSError):
                file.unlink()


def _digest_of(place: Place) -> "hashlib._Hash":
    return hashlib.sha256(_HEAD.pack(b"", *place))


def _chunks_of(file: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: file.read(_CHUNK_BYTES), b"")
