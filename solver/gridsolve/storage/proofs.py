"""The records of the proofs for one grid: what is known of each position, and the outcome of the empty grid."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.core.game import AnyGame
from gridsolve.errors import BadRecord, Damaged
from gridsolve.storage.directory import DataDirectory, holds_store
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields, NewerFormat, Snapshot, Writer
from gridsolve.storage.table import PROGRESS, SETTINGS

OUTCOME = b"outcome"
_POSITION = b"N"
_LARGEST_PACKED = (1 << 64) - 1


class MarginBounds(NamedTuple):
    low: int | None
    high: int | None

    def reaches(self, margin: int) -> bool | None:
        if self.low is not None and self.low >= margin:
            return True
        return False if self.high is not None and self.high < margin else None


class StoredProofs(NamedTuple):
    settings: Fields
    """With the `questions` that were asked and not yet answered."""
    progress: Fields
    outcome: Fields | None


class Ledger:
    """Bounds on the margins of positions, and the children of the questions that were split.

    A position goes by a key that its game makes, and a child is a few integers.
    """

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._unsaved: dict[bytes, Any] = {}
        with writer.snapshot() as snapshot:
            self.settings, self.progress, outcome = _summary(snapshot)
        self.outcome = outcome or {}

    def bounds(self, key: bytes) -> MarginBounds:
        return _bounds_in(self._record(key))

    def recall(self, key: bytes, margin: int) -> tuple[bool | None, list[list[int]]]:
        """Whether the margin is at least this, if that is known, and the children if the question was split."""
        record = self._record(key)
        children = [list(map(int, child)) for child in record.get(f"split {margin}", ())]
        return _bounds_in(record).reaches(margin), children

    def note_verdict(self, key: bytes, margin: int, holds: bool) -> None:
        record = self._unsaved[_POSITION + key] = self._record(key)
        record.pop(f"split {margin}", None)
        bound, better, value = ("low", max, margin) if holds else ("high", min, margin - 1)
        record[bound] = better(value, record.get(bound, value))

    def note_split(self, key: bytes, margin: int, children: Sequence[Sequence[int]]) -> None:
        record = self._unsaved[_POSITION + key] = self._record(key)
        record[f"split {margin}"] = [
            [number if number <= _LARGEST_PACKED else str(number) for number in child]
            for child in children
        ]

    def note_work(self, nodes: int) -> None:
        self.progress["nodes"] += nodes
        self.progress["steps"] += 1

    def commit(self, settings: Fields | None = None, outcome: Fields | None = None) -> None:
        records = {
            key: fields for key, fields in ((SETTINGS, settings), (OUTCOME, outcome)) if fields
        }
        if self._unsaved or records:
            self._writer.commit(self._unsaved | records | {PROGRESS: self.progress})
            self._unsaved, self.settings, self.outcome = (
                {},
                settings or self.settings,
                outcome or self.outcome,
            )

    def _record(self, key: bytes) -> Fields:
        record: Fields | None = self._unsaved.get(_POSITION + key)
        if record is None:
            with self._writer.snapshot() as snapshot:
                return _stored_record(snapshot, key)
        return record


def read_proofs(data: DataDirectory, folder: Path) -> StoredProofs:
    with _reading(data, folder) as snapshot:
        return _summary(snapshot)


def read_outcome(data: DataDirectory, game: AnyGame) -> Fields:
    folder = _folder_of(data, game)
    return (read_proofs(data, folder).outcome or {}) if holds_store(folder) else {}


def read_bounds(data: DataDirectory, game: AnyGame, keys: Iterable[bytes]) -> list[MarginBounds]:
    """Empty if the grid has no proofs. It takes no lock, so it may read beside a running proof."""
    if not holds_store(folder := _folder_of(data, game)):
        return []
    with _reading(data, folder) as snapshot:
        return [_bounds_in(_stored_record(snapshot, key)) for key in keys]


@contextmanager
def opening_ledger(data: DataDirectory, game: AnyGame) -> Iterator[Ledger]:
    folder, header = _folder_of(data, game), _header(game.id.name, game.id.size)
    data.require_local_and_writable()
    if holds_store(folder):
        read_proofs(data, folder)
    with data.locked(folder), _explaining_damage(data, folder):
        if not holds_store(folder):
            with data.building(folder, header) as writer:
                writer.commit(
                    {
                        SETTINGS: {"questions": []},
                        PROGRESS: {"nodes": 0, "steps": 0, "fraction": 0.0},
                    }
                )
        with lmdb_file.writing(folder, header) as writer:
            yield Ledger(writer)


def _header(game: str, size: str) -> Fields:
    return {
        "format": lmdb_file.FORMAT,
        "kind": "gridsolve proofs",
        "game": game,
        "size": size,
        "rules": 1,
    }


def _folder_of(data: DataDirectory, game: AnyGame) -> Path:
    return data.proofs / f"{game.id.name}-{game.id.size}"


def _summary(snapshot: Snapshot) -> StoredProofs:
    outcome = snapshot.fields(OUTCOME) if snapshot.has(OUTCOME) else None
    return StoredProofs(snapshot.fields(SETTINGS), snapshot.fields(PROGRESS), outcome)


def _stored_record(snapshot: Snapshot, key: bytes) -> Fields:
    return snapshot.fields(_POSITION + key) if snapshot.has(_POSITION + key) else {}


def _bounds_in(record: Fields) -> MarginBounds:
    return MarginBounds(record.get("low"), record.get("high"))


@contextmanager
def _reading(data: DataDirectory, folder: Path) -> Iterator[Snapshot]:
    with _explaining_damage(data, folder), data.reading_unsealed(folder) as snapshot:
        game, _, size = folder.name.partition("-")
        if snapshot.header != _header(game, size):
            raise BadRecord("its file belongs to something else")
        yield snapshot


@contextmanager
def _explaining_damage(data: DataDirectory, folder: Path) -> Iterator[None]:
    name = folder.name.split("-")
    try:
        yield
    except NewerFormat as error:
        raise Damaged(
            f"The proofs of {' '.join(name)} cannot be read: {error}. Upgrade gridsolve."
        ) from None
    except BadRecord as error:
        remove = shlex.join(["gridsolve", "remove", *name, "--proofs", *data.arguments])
        raise Damaged(
            f"The proofs of {' '.join(name)} are damaged: {error}.\nRun `{remove}` and prove again."
        ) from None
