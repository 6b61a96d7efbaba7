"""The driver's side of sharing costly entries: between machines, and with a later run.

No machine ever asks another for an entry, since a message costs as much as hundreds of nodes.
Instead, each task may return a harvest of its machine's new entries. The driver binds those into
numbered editions, and gives each task the editions that some machine still lacks.

The costliest entries are also saved beside the ledger. They are the first editions of a resumed
proof, which so starts warm. None of this changes an answer.
"""

import time
from contextlib import suppress
from typing import NamedTuple

import msgpack

from gridsolve.core.amounts import MB
from gridsolve.errors import BadRecord
from gridsolve.search.entries import Costs, Entries, Harvest, joined, size_of
from gridsolve.storage.proof_store import ProofStore
from gridsolve.version import fingerprint

_FEWEST_NODES_TO_SAVE = 16
_SAVED_PART_OF_THE_WORK = 500_000
"""A saved entry must also have taken at least all the nodes so far divided by this. The number of
saved entries thus grows only with the logarithm of a proof's nodes."""

_SECONDS_BETWEEN_EDITIONS = 0.05
_MOST_KEPT_BYTES = 256 * MB
"""Past this, the oldest editions are dropped. A machine that joins later does without them."""
_MOST_BYTES_FOR_A_TASK = 64 * MB
_SECONDS_TO_FORGET_A_PROCESS = 60

# The pause between saves is the run's time so far divided by _SAVES_IN_A_RUN, within these limits.
_FEWEST_SECONDS_BETWEEN_SAVES = 2
_MOST_SECONDS_BETWEEN_SAVES = 60
_SAVES_IN_A_RUN = 20


class Delivery(NamedTuple):
    """What a task is told of the exchange. The editions themselves are its inputs."""

    editions: range
    oldest: int
    """The first edition that the driver still has."""
    costs: Costs


class Receipt(NamedTuple):
    """What a task tells the exchange."""

    board_name: str
    process: str
    """A name for the tables that it used."""
    first_lacking: int
    """The first edition that they have not taken in."""
    harvest: Harvest


class Exchange:
    """The exchange of one run. It serves one board at a time, since their entries must not mix."""

    def __init__(self, store: ProofStore) -> None:
        self._store = store
        self._may_have_saved = store.has_saved_entries
        self._board_name: str | None = None
        self._editions: dict[int, bytes] = {}
        self._next_edition = 0
        """No number is used twice, even for another board."""
        self._kept_bytes = 0
        self._lacking: dict[str, tuple[int, float]] = {}
        """For each process, the first edition that it lacks, and when it said so."""
        self._to_send: list[Entries] = []
        self._to_save: list[Entries] = []
        self._began = self._last_edition = self._last_save = time.monotonic()

    def turn_to(self, board_name: str) -> None:
        """Serve this board from now on, beginning with the entries that are saved for it."""
        if board_name != self._board_name:
            self.save()
            self._board_name = board_name
            self._editions, self._kept_bytes, self._lacking = {}, 0, {}
            self._to_send, self._to_save = [], []
            self._publish_saved_entries()

    def delivery(self, workers: int, nodes_so_far: int) -> Delivery:
        """Return the terms for the next task."""
        if self._to_send and time.monotonic() > self._last_edition + _SECONDS_BETWEEN_EDITIONS:
            self._publish(joined(self._to_send))
            self._to_send = []
        oldest = next(iter(self._editions), self._next_edition)
        first = end = max(oldest, self._first_lacking())
        size = 0
        while end < self._next_edition and size < _MOST_BYTES_FOR_A_TASK:
            size += len(self._editions[end])
            end += 1
        # The more workers there are, the costlier an entry must be. So the traffic through the
        # driver stays about the same. Within one process there is nobody to send to.
        nodes_to_be_sent = workers if len(self._lacking) > 1 else None
        nodes_to_be_saved = max(_FEWEST_NODES_TO_SAVE, nodes_so_far // _SAVED_PART_OF_THE_WORK)
        return Delivery(range(first, end), oldest, Costs(nodes_to_be_sent, nodes_to_be_saved))

    def edition(self, key: bytes) -> bytes:
        """Return the edition that a job names as an input. One that has been dropped is empty."""
        return self._editions.get(int(key)) or _pack_edition(())

    def receive(self, receipt: Receipt) -> None:
        """Take in what a task has returned, and save the costliest entries if that is due."""
        if receipt.board_name != self._board_name:
            return
        now = time.monotonic()
        self._lacking[receipt.process] = receipt.first_lacking, now
        if size_of(receipt.harvest.to_send):
            self._to_send.append(receipt.harvest.to_send)
        if size_of(receipt.harvest.to_save):
            self._to_save.append(receipt.harvest.to_save)
        pause = max((now - self._began) / _SAVES_IN_A_RUN, _FEWEST_SECONDS_BETWEEN_SAVES)
        if now > self._last_save + min(pause, _MOST_SECONDS_BETWEEN_SAVES):
            self.save()

    def save(self) -> None:
        """Store the entries that wait to be saved."""
        if self._to_save:
            batch = {"valid_for": self._valid_for, "entries": joined(self._to_save)}
            self._store.saved_entries().add(batch)
            self._may_have_saved = True
        self._to_save = []
        self._last_save = time.monotonic()

    def discard_saved(self) -> None:
        """Delete the saved entries, once no question is left that they could help with."""
        self._to_save = []
        if self._may_have_saved:
            self._store.saved_entries().clear()
            self._may_have_saved = False

    @property
    def _valid_for(self) -> str:
        # The layout of a key may change with any line of the code.
        return f"{self._board_name}, {fingerprint()}"

    def _first_lacking(self) -> int:
        """Return the first edition that some live process lacks. Until one reports, that is 0."""
        too_old = time.monotonic() - _SECONDS_TO_FORGET_A_PROCESS
        self._lacking = {name: said for name, said in self._lacking.items() if said[1] > too_old}
        return min((edition for edition, _ in self._lacking.values()), default=0)

    def _publish_saved_entries(self) -> None:
        if not self._may_have_saved:
            return
        saved = self._store.saved_entries()
        for name in saved.names():
            with suppress(BadRecord):  # A damaged batch costs only time.
                batch = saved.read(name)
                if batch["valid_for"] == self._valid_for:
                    self._publish(batch["entries"])

    def _publish(self, entries: Entries) -> None:
        self._editions[self._next_edition] = edition = _pack_edition(entries)
        self._next_edition += 1
        self._last_edition = time.monotonic()
        self._kept_bytes += len(edition)
        while self._kept_bytes > _MOST_KEPT_BYTES:
            self._kept_bytes -= len(self._editions.pop(next(iter(self._editions))))


def key_of_edition(number: int) -> bytes:
    return str(number).encode()


def _pack_edition(entries: Entries) -> bytes:
    return bytes(msgpack.packb(entries))


def unpack_edition(edition: bytes) -> Entries:
    return list(msgpack.unpackb(edition))
