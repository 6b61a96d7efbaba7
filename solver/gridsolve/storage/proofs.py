"""The records of the proofs for one grid: what is known of each position, and the outcome of the empty grid."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.core.game import AnyGame
from gridsolve.errors import BadRecord, Damaged
from gridsolve.storage import lmdb_file
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_file import Fields, NewerFormat, Writer
from gridsolve.storage.table import PROGRESS, SETTINGS

OUTCOME = b"outcome"
_POSITION = b"N"

Node = tuple[int, int, bool, int]
"""Flats's dots, Steeps's dots, whether the compensation is left, and the player to move."""


def proof_header(game: str, size: str, rules: int) -> Fields:
    return {"format": lmdb_file.FORMAT, "kind": "gridsolve proofs", "game": game, "size": size, "rules": rules}


def proof_folder(shelf: Path, game: str, size: str) -> Path:
    return shelf / f"{game}-{size}"


class Ledger:
    """Bounds on the margins of positions, and the children of the questions that were split."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._known: dict[Node, Fields] = {}
        self._unsaved: dict[bytes, Any] = {}
        with writer.snapshot() as snapshot:
            self.settings, self.progress = snapshot.fields(SETTINGS), snapshot.fields(PROGRESS)
            self.outcome = snapshot.fields(OUTCOME) if snapshot.has(OUTCOME) else {}

    def holds(self, node: Node, margin: int) -> bool | None:
        """Whether the node's margin is at least this, if that is known."""
        known = self._about(node)
        return True if known.get("low", margin - 1) >= margin else False if known.get("high", margin) < margin else None

    def children(self, node: Node, margin: int) -> list[Node]:
        children: list[Node] = self._about(node).get(f"split {margin}", [])
        return children

    def note(self, node: Node, margin: int, holds: bool | None, nodes: int = 0, children: Sequence[Node] = ()) -> None:
        known = self._about(node)
        if holds is None:
            known[f"split {margin}"] = [list(child) for child in children]
        else:
            known.pop(f"split {margin}", None)
            bound, better, value = ("low", max, margin) if holds else ("high", min, margin - 1)
            known[bound] = better(value, known.get(bound, value))
        self._unsaved[_key(node)] = known
        self.progress["nodes"] += nodes
        self.progress["steps"] += 1

    def commit(self, records: dict[bytes, Fields] | None = None) -> None:
        if self._unsaved or records:
            self._writer.commit(self._unsaved | (records or {}) | {PROGRESS: self.progress})
            self._unsaved = {}

    def _about(self, node: Node) -> Fields:
        if node not in self._known:
            with self._writer.snapshot() as snapshot:
                self._known[node] = snapshot.fields(_key(node)) if snapshot.has(_key(node)) else {}
        return self._known[node]


def _key(node: Node) -> bytes:
    flats, steeps, compensation, mover = node
    return _POSITION + flats.to_bytes(8, "big") + steeps.to_bytes(8, "big") + bytes([compensation, mover])


class StoredProofs(NamedTuple):
    settings: Fields
    """With the `questions` that were asked and not yet answered."""
    progress: Fields
    outcome: Fields | None


def read_proofs(data: DataDirectory, folder: Path) -> StoredProofs:
    with _explaining_damage(data, folder), data.reading_unsealed(folder) as snapshot:
        game, _, size = folder.name.partition("-")
        if snapshot.header != proof_header(game, size, 1):
            raise BadRecord("its file belongs to something else")
        outcome = snapshot.fields(OUTCOME) if snapshot.has(OUTCOME) else None
        return StoredProofs(snapshot.fields(SETTINGS), snapshot.fields(PROGRESS), outcome)


@contextmanager
def opening_ledger(data: DataDirectory, game: AnyGame) -> Iterator[Ledger]:
    folder = proof_folder(data.proofs, game.id.name, game.id.size)
    header = proof_header(game.id.name, game.id.size, game.rules.version)
    data.require_local_and_writable()
    if folder.exists():
        read_proofs(data, folder)
    with data.locked(folder), _explaining_damage(data, folder):
        if not folder.exists():
            with data.building(folder, header) as writer:
                writer.commit({SETTINGS: {"questions": []}, PROGRESS: {"nodes": 0, "steps": 0, "fraction": 0.0}})
        with lmdb_file.writing(folder, header) as writer:
            yield Ledger(writer)


@contextmanager
def _explaining_damage(data: DataDirectory, folder: Path) -> Iterator[None]:
    name = folder.name.split("-")
    try:
        yield
    except NewerFormat as error:
        raise Damaged(f"The proofs of {' '.join(name)} cannot be read: {error}. Upgrade gridsolve.") from None
    except BadRecord as error:
        remove = shlex.join(["gridsolve", "remove", *name, "--proofs", *data.arguments])
        raise Damaged(
            f"The proofs of {' '.join(name)} are damaged: {error}.\nRun `{remove}` and prove again."
        ) from None
