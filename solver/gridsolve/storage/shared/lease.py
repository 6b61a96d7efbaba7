"""A lock for objects, which have none. It lapses if its holder dies.

Whoever wants it writes an object with a heartbeat, and then looks for those of others. If another
is alive, it withdraws and tries again later. Of two that write at once, one sees the other.
"""

import json
import random
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gridsolve.errors import GridsolveError, Unavailable
from gridsolve.storage.objects.base import SUFFIX, Objects
from gridsolve.storage.shared.heartbeat import HEARTBEAT_SECONDS, heartbeat, seems_alive


class Lease:
    def __init__(self, objects: Objects, folder: str, busy: str) -> None:
        self._objects = objects
        self._folder = folder
        self._busy = busy
        self._name = f"{secrets.token_hex(8)}{SUFFIX}"
        self._last_beat = heartbeat()
        self._has_lapsed = False

    def try_to_take(self) -> bool:
        self._last_beat, self._has_lapsed = heartbeat(), False
        self._beat()
        for name in self._objects.sizes(self._folder).keys() - {self._name}:
            if self._is_alive(name):
                self.give_up()
                return False
            self._objects.delete(f"{self._folder}/{name}")
        return True

    def renew_until(self, is_over: threading.Event) -> None:
        while not is_over.wait(HEARTBEAT_SECONDS) and self._is_held():
            with suppress(GridsolveError):  # The next beat may get through in time.
                self._beat()

    def require_held(self) -> None:
        """Refuse to go on after a silence so long that another may have taken the lease."""
        if not self._is_held():
            raise Unavailable(f"{self._busy} All finished work is kept: run the command again.")

    def give_up(self) -> None:
        self._objects.delete(f"{self._folder}/{self._name}")

    def _is_held(self) -> bool:
        self._note_any_lapse()
        return not self._has_lapsed

    def _note_any_lapse(self) -> None:
        self._has_lapsed |= not seems_alive(self._last_beat)

    def _beat(self) -> None:
        beat = heartbeat()
        name = f"{self._folder}/{self._name}"
        self._objects.write(name, [json.dumps(beat).encode()], replace=True)
        # If the earlier beat grew too old while this one was on its way, another may have come in.
        self._note_any_lapse()
        self._last_beat = beat

    def _is_alive(self, name: str) -> bool:
        with suppress(ValueError, LookupError, TypeError):
            return seems_alive(json.loads(self._objects.read(f"{self._folder}/{name}") or b""))
        return False


@contextmanager
def leased(objects: Objects, folder: str, busy: str, patience_seconds: float) -> Iterator[Lease]:
    """Hold the lease of a folder. Raises Unavailable with `busy` if it is not free in time."""
    lease, deadline = Lease(objects, folder, busy), time.monotonic() + patience_seconds
    while not lease.try_to_take():
        if time.monotonic() > deadline:
            raise Unavailable(busy)
        time.sleep(random.uniform(0, HEARTBEAT_SECONDS))
    is_over = threading.Event()
    renewing = threading.Thread(target=lease.renew_until, args=[is_over], daemon=True)
    renewing.start()
    try:
        yield lease
    finally:
        is_over.set()
        renewing.join()
        with suppress(GridsolveError):  # It lapses by itself.
            lease.give_up()
