"""The records of a grid's proofs: what is known of each position, and how questions were split."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from gridsolve.storage.lmdb.lmdb_file import Fields, Snapshot
from gridsolve.storage.table import PROGRESS, SETTINGS

_OUTCOME = b"outcome"
_POSITION = b"N"
"""The key of a position's record begins so."""
_LARGEST_PACKED = (1 << 64) - 1
"""Msgpack holds no larger number, so those are stored as text."""


class RecordWriter(Protocol):
    """The one writer of a ledger's records, wherever they are kept."""

    def snapshot(self) -> AbstractContextManager[Snapshot]: ...

    def commit(self, records: Mapping[bytes, Fields]) -> None:
        """Store all of these records or none."""


class ValueBounds(NamedTuple):
    """What is proved of a value. A side that is open is None."""

    low: int | None
    high: int | None

    def reaches(self, threshold: int) -> bool | None:
        """Say whether the value is at least this, or return None if that is open."""
        if self.low is not None and self.low >= threshold:
            return True
        if self.high is not None and self.high < threshold:
            return False
        return None


class Noted(NamedTuple):
    """What a ledger has of one question."""

    holds: bool | None
    """The verdict, or None if it is open."""
    children: list[list[int]]
    """These are there if the question was split."""


class Summary(NamedTuple):
    """The records of a ledger that are not about one position."""

    settings: Fields
    """Those of the last run, with the `questions` that were asked and are not yet answered."""
    progress: Fields
    outcome: Fields | None
    """What is known of the empty grid."""

    @classmethod
    def read(cls, snapshot: Snapshot) -> "Summary":
        outcome = snapshot.fields(_OUTCOME) if snapshot.has(_OUTCOME) else None
        return cls(snapshot.fields(SETTINGS), snapshot.fields(PROGRESS), outcome)


class Cost(NamedTuple):
    nodes: int
    seconds: float


class _Account(NamedTuple):
    """A request, and where the counters would have stood at its start had it never stopped."""

    request: str
    first_node: int
    began: float

    def cost_at(self, nodes: int) -> Cost:
        return Cost(nodes - self.first_node, round(time.monotonic() - self.began, 1))


class Ledger:
    """Writes the proofs of one grid. Notes are held in memory until `commit`.

    A position goes by a key that its game makes, and a child of a split is a few integers.
    """

    def __init__(self, writer: RecordWriter) -> None:
        self._writer = writer
        self._unsaved: dict[bytes, Any] = {}
        with writer.snapshot() as snapshot:
            self.settings, self.progress, outcome = Summary.read(snapshot)
        self.outcome = outcome or {}
        self._account: _Account | None = None

    def bounds(self, key: bytes) -> ValueBounds:
        return _bounds_in(self._record(key))

    def all_bounds(self) -> Iterator[tuple[bytes, ValueBounds]]:
        """Yield the key and the bounds of each position, as of the last commit."""
        with self._writer.snapshot() as snapshot:
            for key, record in snapshot.each(_POSITION):
                yield key.removeprefix(_POSITION), _bounds_in(record)

    def recall(self, keys: Sequence[bytes], threshold: int) -> list[Noted]:
        """Return what is noted of the question whether each position's value is at least this."""
        with self._writer.snapshot() as snapshot:
            records = [
                self._unsaved.get(_POSITION + key) or _stored_record(snapshot, key) for key in keys
            ]
        return [_noted_in(record, threshold) for record in records]

    def note_verdict(self, key: bytes, threshold: int, holds: bool) -> None:
        """Note whether a position's value is at least this."""
        record = self._record_to_change(key)
        record.pop(f"split {threshold}", None)
        if holds:
            record["low"] = max(threshold, record.get("low", threshold))
        else:
            record["high"] = min(threshold - 1, record.get("high", threshold - 1))

    def note_bound(self, key: bytes, threshold: int, bound: int) -> None:
        """Note the bound that answered a question, which may say more than the verdict."""
        holds = bound >= threshold
        self.note_verdict(key, threshold, holds)  # This also drops the question's split.
        self.note_verdict(key, bound if holds else bound + 1, holds)

    def note_split(self, key: bytes, threshold: int, children: Sequence[Sequence[int]]) -> None:
        self._record_to_change(key)[f"split {threshold}"] = [
            [number if number <= _LARGEST_PACKED else str(number) for number in child]
            for child in children
        ]

    def note_work(self, nodes: int) -> None:
        """Count one finished task, which searched so many nodes."""
        self.progress["nodes"] += nodes
        self.progress["steps"] += 1

    def begin_account(self, request: str) -> bool:
        """Charge all work to this request from now on. Return whether an earlier run worked on it.

        Its account is stored with the progress, for as long as it is not answered.
        """
        nodes, seconds = self.progress.setdefault("accounts", {}).get(request, (0, 0.0))
        self._account = _Account(
            request, self.progress["nodes"] - nodes, time.monotonic() - seconds
        )
        return bool(nodes)

    @property
    def has_account(self) -> bool:
        return self._account is not None

    def end_account(self) -> Cost:
        """Return what the request has cost in all runs, and forget it."""
        assert self._account
        cost = self._account.cost_at(self.progress["nodes"])
        self.progress["accounts"].pop(self._account.request, None)
        self._account = None
        return cost

    def note_settings(self, settings: Fields) -> None:
        self._unsaved[SETTINGS] = self.settings = settings

    def note_outcome(self, outcome: Fields) -> None:
        self._unsaved[_OUTCOME] = self.outcome = outcome

    def commit(self) -> None:
        """Store the notes in one transaction."""
        if self._account:
            cost = self._account.cost_at(self.progress["nodes"])
            self.progress["accounts"][self._account.request] = list(cost)
        if self._unsaved:
            self._writer.commit(self._unsaved | {PROGRESS: self.progress})
            self._unsaved = {}

    def _record_to_change(self, key: bytes) -> Fields:
        record = self._record(key)
        self._unsaved[_POSITION + key] = record
        return record

    def _record(self, key: bytes) -> Fields:
        record: Fields | None = self._unsaved.get(_POSITION + key)
        if record is None:
            with self._writer.snapshot() as snapshot:
                return _stored_record(snapshot, key)
        return record


def start_ledger(writer: RecordWriter) -> None:
    """Write the records of a ledger that knows nothing yet."""
    progress = {"nodes": 0, "steps": 0, "fraction": 0.0}
    writer.commit({SETTINGS: {"questions": []}, PROGRESS: progress})


def copy_ledger(source: Snapshot, writer: RecordWriter) -> None:
    """Write the records of a ledger that knows all that another does."""
    settings, progress, outcome = Summary.read(source)
    records = dict(source.each(_POSITION)) | {SETTINGS: settings, PROGRESS: progress}
    writer.commit(records | ({_OUTCOME: outcome} if outcome else {}))


def stored_bounds(snapshot: Snapshot, key: bytes) -> ValueBounds:
    return _bounds_in(_stored_record(snapshot, key))


def _stored_record(snapshot: Snapshot, key: bytes) -> Fields:
    return snapshot.fields(_POSITION + key) if snapshot.has(_POSITION + key) else {}


def _noted_in(record: Fields, threshold: int) -> Noted:
    children = [list(map(int, child)) for child in record.get(f"split {threshold}", ())]
    return Noted(_bounds_in(record).reaches(threshold), children)


def _bounds_in(record: Fields) -> ValueBounds:
    return ValueBounds(record.get("low"), record.get("high"))
