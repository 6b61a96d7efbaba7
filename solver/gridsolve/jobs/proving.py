"""Proves positions by search on all cores, and keeps what was learnt."""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace

from gridsolve.answers.positions import parse_position, read_batch
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GameName, Target
from gridsolve.core.labels import Habits, Line
from gridsolve.core.paths import expanded
from gridsolve.core.text import command_line
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.abilities import PilesFormula
from gridsolve.inventory.listing import game_of_proofs
from gridsolve.inventory.selection import game_of
from gridsolve.jobs.settings import Settings
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Progress, Report
from gridsolve.search.proving import ProofRun, Provable, Standing, proof_run
from gridsolve.search.results import Proof, Request
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs


def provable_game(target: Target) -> AnyGame:
    """Open a game, or raise BadInput if `prove` does not take it."""
    game = game_of(target)
    if not game.can_prove:
        if game.rules.players:
            reason = f"Proofs are for two players, and {game.id.name} has {len(game.rules.players)}"
        else:
            reason = f"{game.id.name} has a formula, and needs no search"
        query = command_line("query", os.fspath(target.game), game.id.size)
        raise BadInput(f"{reason}. Use {query}, or solve it.")
    return game


def checked_request(game: AnyGame, request: Request) -> Request:
    """Return a request in the form that is put on record. Raises BadInput before any work."""
    assert isinstance(game, Provable)
    parse_position(game, request.position, request.first)
    if request.certificate is not None:
        file = expanded(request.certificate).absolute()
        if file.is_dir() or not file.parent.is_dir():
            reason = "is a folder" if file.is_dir() else "is in no folder that exists"
            raise BadInput(f"The certificate cannot be written to {file}, which {reason}.")
        request = request._replace(certificate=str(file))
    return game.check_request(request)


def run_proof(
    place: Place,
    game: AnyGame,
    request: Request,
    resources: Resources,
    report: Report | None,
) -> Proof:
    request = checked_request(game, request)
    with proof_run(place, game, resources, _Pace(str(game.id), report).note, report) as run:
        return run.answer(request)


def prove_batch(
    place: Place,
    game: AnyGame,
    positions: Iterable[str],
    asked: Request,
    resources: Resources,
    report: Report | None,
) -> Iterator[Proof | BadInput]:
    """Yield for each position its proof, or what is wrong with it. All share one run."""
    assert isinstance(game, Provable)
    # An iterator may wait for each proof before it gives the next position.
    readings = read_batch(
        game, positions, asked.first, look_ahead=isinstance(positions, Collection)
    )
    run: ProofRun | None = None
    with ExitStack() as stack:
        for reading in readings:
            if isinstance(reading, BadInput):
                yield reading
                continue
            try:
                request = game.check_request(asked._replace(position=reading.text))
            except BadInput as error:
                yield error
                continue
            if run is None:
                pace = _Pace(str(game.id), report)
                run = stack.enter_context(proof_run(place, game, resources, pace.note))
            yield replace(run.answer(request), label=reading.label)


def prove_batch_of_piles(
    formula: type[PilesFormula], lines: Iterable[str]
) -> Iterator[Proof | BadInput]:
    """Yield for each line the proof of its piles, or what is wrong with it."""
    rules, habits = formula.rules_of_any_size(), Habits()
    for line in lines:
        reading = Line(rules, line, None, habits).reading()
        if isinstance(reading, BadInput):
            yield reading
            continue
        try:
            yield replace(formula.prove_piles(reading.text), label=reading.label)
        except BadInput as error:
            yield error


def resume_proofs(
    proofs: Proofs, named: GameName | None, given: Settings, report: Report | None
) -> Iterator[Proof]:
    """Answer each request that is on record for a grid, unless its game has changed since.

    Those that are left stay on record as interrupted, which `resume` reports at its end.
    """
    saved = proofs.summary().settings
    resources = Settings.from_fields(saved).overridden_by(given).resources
    for question in saved["questions"]:
        options = replace(proofs.id.options, grundy=question.pop("grundy", False))
        try:
            id = game_of_proofs(proofs, named).id
            game = provable_game(Target(id.file.game if id.file else id.name, id.size, options))
            Proofs.of(proofs.place, game).summary()
        except (NotSolved, BadInput):
            return
        yield run_proof(proofs.place, game, Request(**question), resources, report)


class _Pace:
    """Estimates the time that a proof has left.

    It goes by this run alone, which may have begun far into the proof.
    """

    def __init__(self, name: str, report: Report | None) -> None:
        self._name = name
        self._report = report
        self._last_nodes, self._last_share = 0, float("inf")
        self._start_anew(0, 0.0)

    def note(self, standing: Standing) -> None:
        """Report how far the proof is."""
        nodes, question, share, machines, _ = standing
        # Either goes back for a new question, or for a new guess at the extent of this one.
        if nodes < self._last_nodes or share < self._last_share:
            self._start_anew(nodes, share)
        self._last_nodes, self._last_share = nodes, share
        if not self._report:
            return
        seconds = max(time.monotonic() - self._began, 1e-3)
        new_nodes = nodes - self._first_nodes
        total, seconds_left = 0, None
        if share > self._first_share:
            left_over_done = (1 - share) / (share - self._first_share)
            total = nodes + int(new_nodes * left_over_done)
            seconds_left = seconds * left_over_done
        rate = new_nodes / seconds
        progress = Progress(self._name, "proving", nodes, total, "nodes", rate, seconds_left)
        self._report(replace(progress, nodes=machines, question=question))

    def _start_anew(self, nodes: int, share: float) -> None:
        self._began = time.monotonic()
        self._first_nodes, self._first_share = nodes, share
