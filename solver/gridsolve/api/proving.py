"""Answers by search on all cores, and keeps what it learns."""

import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridsolve.answers.positions import parse_position, read_batch
from gridsolve.core.game import AnyGame
from gridsolve.core.labels import Habits, Line
from gridsolve.core.paths import expanded
from gridsolve.core.text import command_line
from gridsolve.errors import BadInput
from gridsolve.games.formulas import prove_by_piles, rules_of_piles
from gridsolve.games.registry import GameName, open_game
from gridsolve.jobs.settings import Memory, Settings
from gridsolve.runtime.progress import Progress, Report
from gridsolve.search.proving import ProofRun, Provable, Tell, proof_run
from gridsolve.search.results import Proof, Request
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.storage.lmdb.lmdb_file import Fields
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
    question = {
        "position": position,
        "margin": margin,
        "all_moves": all_moves,
        "certificate": certificate,
    }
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
    """For each position in turn, its proof or what is wrong with it.

    They share the workers, and what those learn.
    What follows a position and cannot be part of it, such as a score, is the proof's `label`.
    """
    opened, directory = provable(game, size), DataDirectory(data)
    resources = Settings(workers, memory, address, ray).resources

    def results() -> Iterator[Proof | BadInput]:
        run: ProofRun | None = None
        with ExitStack() as stack:
            # An iterator may wait for each proof before it gives the next position.
            for reading in read_batch(
                opened, positions, look_ahead=isinstance(positions, Collection)
            ):
                if isinstance(reading, BadInput):
                    yield reading
                    continue
                question = {"position": reading.text, "margin": margin, "all_moves": all_moves}
                try:
                    request = checked_request(opened, question)
                except BadInput as error:
                    yield error
                    continue
                run = run or stack.enter_context(
                    proof_run(directory, opened, resources, _teller(opened, progress))
                )
                yield replace(run.answer(request), label=reading.label)

    return results()


def prove_piles(piles: str | tuple[int, int]) -> Proof:
    """The verdict and every winning move in Wythoff's Nim, by the golden ratio, for up to 4,000 digits."""
    return prove_by_piles(piles)


def prove_piles_in_batch(lines: Iterable[str]) -> Iterator[Proof | BadInput]:
    """For each line in turn, the proof of its piles with its label, or what is wrong with it."""
    rules, habits = rules_of_piles(), Habits()
    for line in lines:
        reading = Line(rules, line, None, habits).reading()
        if isinstance(reading, BadInput):
            yield reading
            continue
        try:
            yield replace(prove_by_piles(reading.text), label=reading.label)
        except BadInput as error:
            yield error


def provable(game: GameName, size: str | int) -> AnyGame:
    if not (opened := open_game(game, size)).can_prove:
        query = command_line("query", os.fspath(game), opened.id.size)
        raise BadInput(
            f"Search is for straight and articulated, not {opened.id.name}. Use {query}, or solve it."
        )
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


def run_proof(
    data: DataDirectory, game: AnyGame, question: Fields, settings: Settings, report: Report | None
) -> Proof:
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
            total, left = (
                (0, None)
                if to_come is None
                else (nodes + int(new_nodes * to_come), seconds * to_come)
            )
            report(
                Progress(str(game.id), "proving", nodes, total, "nodes", new_nodes / seconds, left)
            )

    return tell
