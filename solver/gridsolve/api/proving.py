"""Answers by search on all cores, and keeps what it learns."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from gridsolve.api.settings import Memory, Settings
from gridsolve.core.game import AnyGame
from gridsolve.engine.progress import Progress, Report
from gridsolve.errors import BadInput
from gridsolve.games.registry import GameName, open_game
from gridsolve.games.wythoff.proof import prove_wythoff
from gridsolve.search.results import Proof
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.storage.lmdb_file import Fields
from gridsolve.storage.proofs import read_proofs


def prove(
    game: GameName,
    size: str | int,
    position: str = "",
    *,
    margin: bool = False,
    all_moves: bool = False,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Proof:
    """Answer for one position of Flats and Steeps by search, on up to 64 dots. The proof is kept."""
    question = {"position": position, "margin": margin, "all_moves": all_moves}
    settings = Settings(workers, memory, address, ray)
    return run_proof(DataDirectory(data), provable(game, size), question, settings, progress)


def prove_piles(piles: str | tuple[int, int]) -> Proof:
    """The verdict and every winning move in Wythoff's Nim, by the golden ratio, for up to 4,000 digits."""
    return prove_wythoff(piles)


def provable(game: GameName, size: str | int) -> AnyGame:
    if not (opened := open_game(game, size)).can_prove:
        raise BadInput(f"Search is for straight and articulated, not {opened.id.name}. Use `gridsolve solve`.")
    return opened


def run_proof(data: DataDirectory, game: AnyGame, question: Fields, settings: Settings, report: Report | None) -> Proof:
    game.rules.parse(question["position"])
    from gridsolve.games.flats.game import FlatsAndSteeps
    from gridsolve.games.flats.search.prover import prove_position

    assert isinstance(game, FlatsAndSteeps)
    started = time.monotonic()

    def tell(nodes: int, share: float) -> None:
        if report:
            seconds = time.monotonic() - started
            total, left = (int(nodes / share), seconds * (1 - share) / share) if share else (0, None)
            report(Progress(str(game.id), "proving", nodes, total, "nodes", nodes / seconds, left))

    return prove_position(data, game, question, settings.resources, asdict(settings.resources), tell)


def resume_proofs(
    data: DataDirectory, folder: Path, given: Mapping[str, Any], report: Report | None
) -> Iterator[Proof]:
    saved = read_proofs(data, folder).settings
    for question in saved["questions"]:
        yield run_proof(
            data, provable(*folder.name.split("-")), question, Settings.saved(saved).overridden(**given), report
        )
