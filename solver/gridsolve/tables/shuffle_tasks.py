"""What workers do for a table whose shards exchange parcels, through its `ShuffleKernel`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from gridsolve.core.kernel import Keys, Parcels, ShuffleKernel
from gridsolve.errors import BadRecord, MissingState
from gridsolve.storage.codecs import packing
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import KEYS
from gridsolve.tables.post import Mail, Posted, bytes_of
from gridsolve.tables.steps import Context, Read
from gridsolve.tables.tasks import Shard, load, shards_in, solved_records


class Outcome(NamedTuple):
    sent: dict[int, Posted]
    receipt: Fields | None = None
    records: dict[bytes, Buffer] | None = None
    report: Fields | None = None


class ShuffleTask:
    """The steps on one shard. Each method is one step."""

    def __init__(
        self, context: Context, shard: int, keys: Sequence[bytes], read: Read, mail: Mail
    ) -> None:
        self._encoding, kernel = load(context)
        assert isinstance(kernel, ShuffleKernel)
        self._kernel = kernel
        self._shard = shard
        self._own: Shard = shards_in(context, shard, keys, read)[0]
        self._mail = mail

    def discover(self) -> Outcome:
        """Gather a shard's states from its parcels, and send their children on."""
        keys, children = self._kernel.gather(self._shard, self._mail.opened().values())
        receipt, records = self._discovered_records(keys, sorted(children))
        return Outcome(self._send_children(children), receipt, records)

    def rediscover(self) -> Outcome:
        """Hold a shard's stored keys against those that its parents send."""
        keys, children = self._kernel.gather(self._shard, self._mail.opened().values())
        self._require_stored(keys)
        receipt = {"needs": sorted(children)}
        return Outcome(self._send_children(children), receipt)

    def resend(self) -> Outcome:
        """Send the children of a shard that an earlier run has discovered."""
        return Outcome(self._send_children(self._kernel.children(self._shard, self._own.keys())))

    def ask(self) -> Outcome:
        """Ask for the values of a shard's children."""
        return Outcome(self._send(self._kernel.ask(self._shard, self._own.keys())))

    def answer(self) -> Outcome:
        """Answer the questions that one layer has for a solved shard."""
        with self._explaining_missing_states():
            return Outcome(self._send(self._kernel.answer(self._own, self._mail.opened())))

    def solve(self) -> Outcome:
        """Find a shard's values from the answers to its questions."""
        solution = self._kernel.back_up(self._shard, self._mail.opened())
        return Outcome({}, *solved_records(self._encoding, self._own, self._own.keys(), solution))

    def _discovered_records(
        self, keys: Keys, needs: list[int]
    ) -> tuple[Fields, dict[bytes, Buffer]]:
        record, rows = packing.pack_keys(self._own.seed(KEYS), keys, self._encoding.layout)
        return {"rows": rows, "needs": needs}, {self._own.key(KEYS): record}

    def _require_stored(self, keys: Keys) -> None:
        if not all(map(np.array_equal, keys, self._own.keys())):
            raise BadRecord(f"shard {self._shard} holds other states than play reaches")

    @contextmanager
    def _explaining_missing_states(self) -> Iterator[None]:
        try:
            yield
        except MissingState:
            raise BadRecord(f"a move leads to a state that shard {self._shard} lacks") from None

    def _send(self, parcels: Parcels) -> dict[int, Posted]:
        return dict(self._mail.sent(parcels, bytes_of(parcels) > self._mail.room))

    def _send_children(self, parcels: Parcels) -> dict[int, Posted]:
        if bytes_of(parcels) <= self._mail.room:
            return dict(parcels)
        packed = {shard: self._kernel.packed(parcels.pop(shard)) for shard in list(parcels)}
        return dict(self._mail.sent(packed, are_large=True))
