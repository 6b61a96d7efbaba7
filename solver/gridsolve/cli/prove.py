"""The command that answers by search on all cores."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridsolve.cli import options, render
from gridsolve.cli.batch import answer_batch
from gridsolve.cli.terminal import Terminal
from gridsolve.core.ids import Options, Target
from gridsolve.core.parameters import read_params
from gridsolve.core.paths import expanded
from gridsolve.core.size import expand_sizes
from gridsolve.core.text import plain
from gridsolve.errors import BadInput
from gridsolve.search.results import Proof, Request

if TYPE_CHECKING:
    from gridsolve.games.abilities import PilesFormula
    from gridsolve.jobs.settings import Settings
    from gridsolve.runtime.budget import Resources
    from gridsolve.storage.place import Place

_USAGE = "Give a game and a size, as in `gridsolve prove straight 7x7`, or else --config FILE."
_SIZE_OR_RANGE = re.compile(r"[0-9]+(\.{2,3}[0-9]+)?([x×][0-9]+(\.{2,3}[0-9]+)?)?")


def prove(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    position: options.Position = None,
    margin: Annotated[
        bool, typer.Option("--margin", help="Find the exact value: the margin, score or plies.")
    ] = False,
    all_moves: Annotated[
        bool, typer.Option("--all-moves", help="Give every move's verdict.")
    ] = False,
    certificate: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also write a proof that anyone can check: of the winner, or of --margin.",
        ),
    ] = None,
    first: options.First = None,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    assigned: options.Set = None,
    batch: options.Batch = None,
    config: options.Config = None,
    license: options.License = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """Answer by search, with no table, for a position or for several sizes.

    For wythoff, give piles and no size.
    """
    from gridsolve.games.registry import formula_of
    from gridsolve.jobs.settings import ExportSettings, Settings
    from gridsolve.runtime.budget import Resources
    from gridsolve.storage.place import Place

    if license is not None and not config:
        raise BadInput("--license goes with --config, since only a plan exports its proofs.")
    if config and game:
        raise BadInput(_USAGE)
    if config and (first or grundy or misere or assigned):
        raise BadInput(
            "--first, --grundy, --misere and --set go in a plan's entries, not beside --config."
        )
    place, resources = Place.of(data, store), Resources(workers, memory, address, ray)
    asked = Request("", margin, all_moves, str(certificate) if certificate else None, first)
    words = position or []
    with Terminal(json) as terminal:
        if config:
            settings = Settings(resources, ExportSettings(license=license))
            _prove_plan(config, place, settings, asked, batch, terminal)
        elif game is not None and (formula := formula_of(game)):
            if certificate or (batch and size):
                raise BadInput(
                    f"For {game}, give either piles or --batch. A formula needs no certificate."
                )
            if first or grundy or misere or assigned:
                raise BadInput(
                    f"--first, --grundy, --misere and --set do not apply to {game}'s formula."
                )
            _prove_piles(formula, size and " ".join([size, *words]), batch, terminal)
        elif game is None or size is None:
            raise BadInput(_USAGE)
        else:
            sizes, text = _sizes_and_position(size, words)
            if batch and (text or certificate or len(sizes) > 1):
                raise BadInput("--batch takes one size, and no position or --certificate.")
            targets = [
                Target(game, one, Options(grundy, misere, read_params(assigned))) for one in sizes
            ]
            if batch:
                _prove_batch(targets[0], batch, asked, place, resources, terminal)
            else:
                settings = Settings(resources, ExportSettings(wanted=False))
                _prove_grids(targets, asked._replace(position=text), place, settings, terminal)


def _prove_plan(
    config: Path,
    place: Place,
    settings: Settings,
    asked: Request,
    batch: Path | None,
    terminal: Terminal,
) -> None:
    from gridsolve.jobs.plans import run_plan

    if batch or asked.certificate:
        raise BadInput(
            "--batch and --certificate do not go with --config. A plan has the key `certificate`."
        )
    for result in run_plan(expanded(config), place, settings, asked, terminal.progress):
        terminal.print(result, render.run_in_words)


def _prove_piles(
    formula: type[PilesFormula], piles: str | None, batch: Path | None, terminal: Terminal
) -> None:
    from gridsolve.jobs.proving import prove_batch_of_piles

    if batch:
        answer_batch(batch, "", None, partial(prove_batch_of_piles, formula), _batch_line, terminal)
    elif piles is None:
        raise BadInput(_USAGE)
    else:
        terminal.print(formula.prove_piles(piles), render.run_in_words)


def _prove_grids(
    targets: list[Target],
    request: Request,
    place: Place,
    settings: Settings,
    terminal: Terminal,
) -> None:
    from gridsolve.jobs.agendas import Job
    from gridsolve.jobs.proving import provable_game
    from gridsolve.jobs.running import run_job
    from gridsolve.jobs.steps import Step

    if request.certificate and len(targets) > 1:
        raise BadInput("A certificate is for one size.")
    if request.certificate:
        request = request._replace(certificate=str(expanded(request.certificate).absolute()))
    # Two spellings of one size, such as 4 and 4x4, are proved once.
    grids = dict.fromkeys(replace(one, size=provable_game(one).id.size) for one in targets)
    job = Job([Step("prove", grid, request) for grid in grids], settings)
    for proof in run_job(job, place, terminal.progress):
        terminal.print(proof, render.run_in_words)


def _prove_batch(
    target: Target,
    batch: Path,
    asked: Request,
    place: Place,
    resources: Resources,
    terminal: Terminal,
) -> None:
    from gridsolve.answers.mistakes import MisreadBatch
    from gridsolve.jobs.proving import checked_request, provable_game, prove_batch
    from gridsolve.jobs.running import running_batch
    from gridsolve.jobs.steps import Step

    game = provable_game(target)
    checked_request(game, Request(first=asked.first))
    file = "-" if str(batch) == "-" else str(expanded(batch).absolute())
    step = Step("batch", replace(target, size=game.id.size), asked, file)

    def proofs(texts: Iterator[str]) -> Iterator[Proof | BadInput]:
        # The whole of a file may help to read its first lines. A pipe is answered as it comes.
        positions = list(texts) if file != "-" and Path(file).is_file() else texts
        results = prove_batch(place, game, positions, asked, resources, terminal.progress)
        misread = None
        with running_batch(step, place):
            for result in results:
                if isinstance(result, MisreadBatch):
                    misread = result
                    break
                yield result
        # This ends the batch for good, so it is given only once the batch is off the record.
        if misread:
            yield misread

    answer_batch(batch, game.id.size, game.rules.drawings, proofs, _batch_line, terminal)


def _sizes_and_position(size: str, words: list[str]) -> tuple[list[str], str]:
    """Read the words after the first size, which are more sizes or else a position."""
    if all(_SIZE_OR_RANGE.fullmatch(plain(word)) for word in words):
        return expand_sizes([size, *words]), ""
    return expand_sizes([size]), " ".join(words)


def _batch_line(proof: Proof) -> str:
    move = f" A winning move: {proof.move}" if proof.move else ""
    grundy = "" if proof.grundy is None else f" Its Grundy value is {proof.grundy}."
    return f"{proof.position or 'start'}: {proof.words}.{grundy}{move}"
