"""The records of the proofs for one grid: what is known of each position, and the outcome of the empty grid."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gridsolve.storage import lmdb_file
from gridsolve.storage.lmdb_file import Fields, Writer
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
