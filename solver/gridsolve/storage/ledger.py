"""The records of a grid's proofs: what is known of each position, and how questions were split."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gridsolve.storage.lmdb.lmdb_file import Fields, Snapshot, Writer
from gridsolve.storage.table import PROGRESS, SETTINGS

_OUTCOME = b"outcome"
_POSITION = b"N"
"""The key of a position's record begins so."""
_LARGEST_PACKED = (1 << 64) - 1
"""Msgpack holds no larger number, so those are stored as text."""


class MarginBounds(NamedTuple):
    """What is proved of a margin. A side that is open is None."""

    low: int | None
    high: int | None

    def reaches(self, margin: int) -> bool | None:
        """Say whether the margin is at least this, or return None if that is open."""
        if self.low is not None and self.low >= margin:
            return True
        if self.high is not None and self.high < margin:
            return False
        return None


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


class Ledger:
    """Writes the proofs of one grid. Notes are held in memory until `commit`.

    A position goes by a key that its game makes, and a child of a split is a few integers.
    """

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._unsaved: dict[bytes, Any] = {}
        with writer.snapshot() as snapshot:
            self.settings, self.progress, outcome = Summary.read(snapshot)
        self.outcome = outcome or {}

    def bounds(self, key: bytes) -> MarginBounds:
        return _bounds_in(self._record(key))

    def recall(self, key: bytes, margin: int) -> tuple[bool | None, list[list[int]]]:
        """Return what is noted of the question whether a position's margin is at least this.

        That is the verdict, or None if it is open, and the children if the question was split.
        """
        record = self._record(key)
        children = [list(map(int, child)) for child in record.get(f"split {margin}", ())]
        return _bounds_in(record).reaches(margin), children

    def note_verdict(self, key: bytes, margin: int, holds: bool) -> None:
        """Note whether a position's margin is at least this."""
        record = self._record_to_change(key)
        record.pop(f"split {margin}", None)
        if holds:
            record["low"] = max(margin, record.get("low", margin))
        else:
            record["high"] = min(margin - 1, record.get("high", margin - 1))

    def note_split(self, key: bytes, margin: int, children: Sequence[Sequence[int]]) -> None:
        self._record_to_change(key)[f"split {margin}"] = [
            [number if number <= _LARGEST_PACKED else str(number) for number in child]
            for child in children
        ]

    def note_work(self, nodes: int) -> None:
        """Count one finished task, which searched so many nodes."""
        self.progress["nodes"] += nodes
        self.progress["steps"] += 1

    def commit(self, settings: Fields | None = None, outcome: Fields | None = None) -> None:
        """Store the notes in one transaction, with new settings or a new outcome if given."""
        records = dict(self._unsaved)
        if settings:
            records[SETTINGS] = settings
        if outcome:
            records[_OUTCOME] = outcome
        if not records:
            return
        self._writer.commit(records | {PROGRESS: self.progress})
        self._unsaved = {}
        self.settings = settings or self.settings
        self.outcome = outcome or self.outcome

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


def start_ledger(writer: Writer) -> None:
    """Write the records of a ledger that knows nothing yet."""
    progress = {"nodes": 0, "steps": 0, "fraction": 0.0}
    writer.commit({SETTINGS: {"questions": []}, PROGRESS: progress})


def stored_bounds(snapshot: Snapshot, key: bytes) -> MarginBounds:
    return _bounds_in(_stored_record(snapshot, key))


def _stored_record(snapshot: Snapshot, key: bytes) -> Fields:
    return snapshot.fields(_POSITION + key) if snapshot.has(_POSITION + key) else {}


def _bounds_in(record: Fields) -> MarginBounds:
    return MarginBounds(record.get("low"), record.get("high"))
