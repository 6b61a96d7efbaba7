"""The command that answers for a position, or for a batch of them."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.batch import answer_batch
from gridsolve.cli.terminal import Terminal
from gridsolve.core.ids import Options, Target
from gridsolve.core.parameters import read_params
from gridsolve.errors import BadInput, OutOfTime


def query(
    game: options.Game,
    size: options.Size,
    position: options.Position = None,
    batch: options.Batch = None,
    first: options.First = None,
    seconds: Annotated[
        float, typer.Option(metavar="N", help="The most search for each position.")
    ] = 10,
    search: Annotated[
        bool, typer.Option("--search/--no-search", help="Search where no table answers.")
    ] = True,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as SVG, PNG or PDF.")
    ] = None,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    assigned: options.Set = None,
    memory: options.Memory = None,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """Show a position: the board, the verdict, every legal move best first, and the best line."""
    from gridsolve.answers.positions import grid_and_position, picture_path
    from gridsolve.answers.sources import answerer_for
    from gridsolve.storage.place import Place

    if batch and (position or plot):
        raise BadInput(f"Give {'a position' if position else '--plot'} or --batch, not both.")
    if plot:
        picture_path(plot)
    target = Target(game, size, Options(grundy, misere, read_params(assigned)))
    target, text, solve_tiny = grid_and_position(target, " ".join(position or []))
    with Terminal(json) as terminal:
        place = Place.of(data, store)
        answerer = answerer_for(place, target, memory, solve_tiny, terminal.progress)
        oracle = gridsolve.Oracle(answerer)
        board = oracle.board(text, first=first)
        if batch:
            answer_all = partial(oracle.query_many, first=first, seconds=seconds, search=search)
            drawings = answerer.game.rules.drawings
            answer_batch(batch, oracle.size, drawings, answer_all, _batch_line, terminal)
            return
        try:
            answer = oracle.query(text, first=first, seconds=seconds, search=search)
        except OutOfTime as error:
            if json:
                terminal.print(error.known | {"error": str(error)}, str)
            raise
        if plot:
            oracle.plot(answer, plot)
        terminal.print(answer, render.answer(answer, board))


def _batch_line(answer: "gridsolve.Answer") -> str:
    best = f" Best: {answer.best_move}" if answer.best_move else ""
    return f"{answer.position or 'start'}: {answer.words}.{best}"
