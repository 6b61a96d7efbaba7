"""Checkpoints inside a layer: what each of its shards knew at the end of one wave or round.

Each shard's part is an object in the table's depot of checkpoints. The driver then writes a list of
the parts, and only that makes them a checkpoint. Every object is written once, under a name that
has the round and the run. So two drivers cannot mix their parts.
"""

import re
import time
from collections.abc import Mapping, Set
from contextlib import suppress
from typing import NamedTuple

from gridsolve.core.cycle_kernel import Kept
from gridsolve.errors import BadRecord
from gridsolve.storage.depot import Deposit, Depot, LostParcel
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.tables.post import Mail, Posted
from gridsolve.tables.steps import Context

LEAST_SECONDS = 20.0
"""The least time between checkpoints. The end of a layer counts as one."""
WORK_PER_CHECKPOINT = 10
"""After a checkpoint, the next also waits this many times as long as that one took to save."""

_LIST_NAME = re.compile(r"(?P<phase>[a-z]+)-(?P<layer>[0-9]+)-(?P<round>[0-9]+)-[0-9a-f]+")


class Checkpoint(NamedTuple):
    name: str
    round: int
    parts: Mapping[int, Deposit]


class Checkpoints:
    """The driver's side of the checkpoints of one phase, such as `discover`."""

    def __init__(self, depot: Depot, context: Context, phase: str) -> None:
        self._depot = depot
        self._context = context
        self._phase = phase
        self._earlier_names = depot.names()
        self._has_written = False
        self._layer = 0
        self._finished: Set[int] = set()
        self._latest: Checkpoint | None = None
        self._due = 0.0

    def begin_layer(self, layer: int, finished: Set[int]) -> Checkpoint | None:
        """Return the layer's latest checkpoint that is of use, if an earlier run has left one.

        `finished` are the shards of the layer that are through with this phase.
        """
        self._layer, self._finished = layer, finished
        self._due = time.monotonic() + LEAST_SECONDS
        lists = filter(None, map(_LIST_NAME.fullmatch, self._earlier_names))
        own = [one for one in lists if (one["phase"], int(one["layer"])) == (self._phase, layer)]
        own.sort(key=lambda one: int(one["round"]), reverse=True)
        self._latest = next(filter(None, (self._read(one[0]) for one in own)), None)
        return self._latest

    def end_layer(self) -> None:
        self._delete_latest()

    def clear(self) -> None:
        """Delete all checkpoints, and the parts that killed runs have left."""
        if self._earlier_names or self._has_written:
            self._depot.clear()

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def mail_to_save(self, mail: Mail) -> Mail:
        """Return mail by which a task sends its part here, if workers can reach the depot."""
        self._has_written = True
        return mail._replace(outbox=self._depot, name=f"part.{mail.name}") if mail.outbox else mail

    def mail_to_restore(self, mail: Mail, part: Deposit) -> Mail:
        if mail.inbox:
            return mail._replace(received={Kept.CHECKPOINT: part}, inbox=self._depot)
        with suppress(LostParcel):
            return mail._replace(received={Kept.CHECKPOINT: self._depot.get(part)})
        return mail

    def stored(self, shard: int, number: int, part: Posted) -> Deposit:
        """Return where a shard's part lies, after storing it if its worker could not."""
        if isinstance(part, Deposit):
            return part
        name = f"part.{self._context.run:016x}-{self._phase}-{shard}-{number}"
        return self._depot.put(name, {shard: part})[shard]

    def commit(self, number: int, parts: Mapping[int, Deposit], began: float) -> None:
        """Make a checkpoint of the parts, whose saving began at this `time.monotonic()`."""
        name = f"{self._phase}-{self._layer}-{number}-{self._context.run:016x}"
        fields = {"round": number, "finished": sorted(self._finished), "parts": [*parts.items()]}
        self._depot.put_note(name, lmdb_file.pack(self._context.seed, name.encode(), fields))
        self._delete_latest()
        self._latest = Checkpoint(name, number, parts)
        now = time.monotonic()
        self._due = now + max(LEAST_SECONDS, WORK_PER_CHECKPOINT * (now - began))

    def _read(self, name: str) -> Checkpoint | None:
        try:
            fields = lmdb_file.unpack(self._context.seed, name.encode(), self._depot.note(name))
        except BadRecord:
            return None
        # It lacks the shards that were finished by then. A repair may since have dropped one.
        if not self._finished >= set(fields["finished"]):
            return None
        parts = {shard: Deposit(*part) for shard, part in fields["parts"]}
        return Checkpoint(name, fields["round"], parts)

    def _delete_latest(self) -> None:
        if latest := self._latest:
            self._latest = None
            self._depot.delete_all([latest.name, *(part.name for part in latest.parts.values())])
