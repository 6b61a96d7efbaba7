"""Answers by search on all cores, and keeps what it learns."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from gridsolve.api.positions import parse_position
from gridsolve.api.settings import Memory, Settings
from gridsolve.core.game import AnyGame
from gridsolve.core.paths import expanded
from gridsolve.engine.progress import Progress, Report
from gridsolve.errors import BadInput
from gridsolve.games.formulas import prove_by_piles
from gridsolve.games.registry import GameName, open_game
from gridsolve.search.proving import ProofRun, Provable, Tell, proof_run
from gridsolve.search.results import Proof, Request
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
    certificate: PathLike | None = None,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Proof:
    """Answer for one position of Flats and Steeps: by search on up to 128 dots, or by cuts. The proof is kept.

    `certificate` is a file to write, from which anyone can check the winner.

    >>> prove("straight", "3x1000000").method
    'cuts'
    """
    question = {"position": position, "margin": margin, "all_moves": all_moves, "certificate": certificate}
    settings = Settings(workers, memory, address, ray)
    return run_proof(DataDirectory(data), provable(game, size), question, settings, progress)


def prove_many(
    game: GameName,
    size: str | int,
    positions: Iterable[str],
    *,
    margin: bool = False,
    all_moves: bool = False,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Iterator[Proof | BadInput]:
    """For each position in turn, its proof or what is wrong with it. They share the workers, and what those learn."""
    opened, directory = provable(game, size), DataDirectory(data)
    resources = Settings(workers, memory, address, ray).resources

    def results() -> Iterator[Proof | BadInput]:
        run: ProofRun | None = None
        with ExitStack() as stack:
            for position in positions:
                try:
                    request = checked_request(opened, {"position": position, "margin": margin, "all_moves": all_moves})
                except BadInput as error:
                    yield error
                    continue
                run = run or stack.enter_context(proof_run(directory, opened, resources, _teller(opened, progress)))
                yield run.answer(request)

    return results()


def prove_piles(piles: str | tuple[int, int]) -> Proof:
    """The verdict and every winning move in Wythoff's Nim, by the golden ratio, for up to 4,000 digits."""
    return prove_by_piles(piles)


def provable(game: GameName, size: str | int) -> AnyGame:
    if not (opened := open_game(game, size)).can_prove:
        raise BadInput(f"Search is for straight and articulated, not {opened.id.name}. Use `gridsolve solve`.")
    return opened


def checked_request(game: AnyGame, question: Mapping[str, Any]) -> Request:
    """From some of the fields of a request. Raises BadInput before any work is done."""
    assert isinstance(game, Provable)
    request = Request(**question)
    parse_position(game, request.position, None)
    if request.certificate is not None:
        file = expanded(request.certificate).absolute()
        if file.is_dir() or not file.parent.is_dir():
            reason = "is a folder" if file.is_dir() else "is in no folder that exists"
            raise BadInput(f"The certificate cannot be written to {file}, which {reason}.")
        request = request._replace(certificate=str(file))
    return game.check_request(request)


def run_proof(data: DataDirectory, game: AnyGame, question: Fields, settings: Settings, report: Report | None) -> Proof:
    request = checked_request(game, question)
    with proof_run(data, game, settings.resources, _teller(game, report)) as run:
        return run.answer(request)


def resume_proofs(
    data: DataDirectory, folder: Path, given: Mapping[str, Any], report: Report | None
) -> Iterator[Proof]:
    saved = read_proofs(data, folder).settings
    for question in saved["questions"]:
        settings = Settings.saved(saved).overridden(**given)
        yield run_proof(data, provable(*folder.name.split("-")), question, settings, report)


def _teller(game: AnyGame, report: Report | None) -> Tell:
    """The time left goes by the pace of this run alone, which may have begun far into the proof."""
    began, first_nodes, first_share, last_nodes, last_share = time.monotonic(), 0, 0.0, 0, 2.0

    def tell(nodes: int, share: float) -> None:
        nonlocal began, first_nodes, first_share, last_nodes, last_share
        if nodes < last_nodes or share < last_share:  # a new question, or a new guess at its extent
            began, first_nodes, first_share = time.monotonic(), nodes, share
        last_nodes, last_share = nodes, share
        if report:
            seconds, new_nodes = max(time.monotonic() - began, 1e-3), nodes - first_nodes
            to_come = (1 - share) / (share - first_share) if share > first_share else None
            total, left = (0, None) if to_come is None else (nodes + int(new_nodes * to_come), seconds * to_come)
            report(Progress(str(game.id), "proving", nodes, total, "nodes", new_nodes / seconds, left))

    return tell
