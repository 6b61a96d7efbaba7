"""Proofs as results, and as they are kept in the data directory. Nothing here loads Numba."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gridsolve.core.game import AnyGame
from gridsolve.errors import BadInput, BadRecord, Damaged
from gridsolve.games.wythoff import golden
from gridsolve.storage import lmdb_file
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_file import Fields, NewerFormat
from gridsolve.storage.proofs import OUTCOME, Ledger, proof_folder, proof_header
from gridsolve.storage.table import PROGRESS, SETTINGS


@dataclass(frozen=True)
class ProvedMove:
    move: str
    wins: bool
    """For the player who makes it."""
    margin: int | None = None


@dataclass(frozen=True)
class Proof:
    """`wins` is for the player to move, and `margin` is Flats minus Steeps."""

    game: str
    size: str | None
    position: str
    to_move: str | None
    wins: bool
    winner: str | None
    nodes: int
    """Expanded by this call. Subproblems that were already kept cost none."""
    move: str | None
    """A winning move, if there is one."""
    margin: int | None = None
    moves: tuple[ProvedMove, ...] | None = None
    """Every move, if asked for. For Wythoff's Nim, every winning one."""


class Kept(NamedTuple):
    settings: Fields
    """With the `questions` that were asked and not yet answered."""
    progress: Fields
    outcome: Fields | None


def prove_wythoff(given: str | golden.Piles) -> Proof:
    piles = golden.parse_piles(given) if isinstance(given, str) else given
    if min(piles) < 0 or max(piles) >= 10**golden.MOST_DIGITS:
        raise BadInput(f"A pile is a number from 0 up, with at most {golden.MOST_DIGITS:,} digits.")
    moves = tuple(ProvedMove(f"{a},{b}", True) for a, b in golden.winning_moves(piles))
    return Proof(
        "wythoff",
        None,
        f"{piles[0]},{piles[1]}",
        None,
        bool(moves),
        None,
        0,
        moves[0].move if moves else None,
        None,
        moves,
    )


def read_kept(data: DataDirectory, folder: Path) -> Kept:
    with _explaining_damage(data, folder), data.reading_unsealed(folder) as snapshot:
        game, _, size = folder.name.partition("-")
        if snapshot.header != proof_header(game, size, 1):
            raise BadRecord("its file belongs to something else")
        outcome = snapshot.fields(OUTCOME) if snapshot.has(OUTCOME) else None
        return Kept(snapshot.fields(SETTINGS), snapshot.fields(PROGRESS), outcome)


@contextmanager
def opening_ledger(data: DataDirectory, game: AnyGame) -> Iterator[Ledger]:
    folder = proof_folder(data.proofs, game.id.name, game.id.size)
    header = proof_header(game.id.name, game.id.size, game.rules.version)
    data.require_local_and_writable()
    if folder.exists():
        read_kept(data, folder)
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
