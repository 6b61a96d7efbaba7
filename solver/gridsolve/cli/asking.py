"""Commands that answer questions."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from io import BufferedReader
from pathlib import Path
from typing import Annotated, Any, cast

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.errors import BadInput


def query(
    game: options.Game,
    size: options.Size,
    position: options.Position = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One position a line; - is standard input.")
    ] = None,
    first: Annotated[str | None, typer.Option(metavar="PLAYER", help="Who begins, in Domineering.")] = None,
    grundy: options.Grundy = False,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Show a position: the board, the verdict, every legal move best first, and the best line."""
    from gridsolve.core.textfiles import open_file
    from gridsolve.games.registry import open_game

    if batch and position:
        raise BadInput("Give a position or --batch, not both.")
    text = " ".join(position or [])
    # A bad position is bad whether or not its grid is solved.
    open_game(game, size, grundy, beyond_limits=True).parse(text, first)
    opened = nullcontext(sys.stdin.buffer) if batch is None or str(batch) == "-" else open_file(batch)
    with opened as stream, Terminal(json) as terminal:
        table = gridsolve.open_table(game, size, grundy=grundy, data=data, progress=terminal.progress)
        if batch:
            _answer_batch(table, cast(BufferedReader, stream), first, terminal)
        else:
            terminal.print(
                table.query(text, first=first), lambda found: render.answer(found, table.board(text, first=first))
            )


def _answer_batch(table: "gridsolve.Table", stream: BufferedReader, first: str | None, terminal: Terminal) -> None:
    from gridsolve.core.textfiles import batch_lines

    numbers: deque[int] = deque()

    def positions() -> Iterator[str]:
        for number, text in batch_lines(stream):
            numbers.append(number)
            yield text

    refused = 0
    for answer in table.query_many(positions(), first=first):
        fields = {"error": str(answer)} if isinstance(answer, BadInput) else vars(answer)
        refused += "error" in fields
        terminal.print({"line": numbers.popleft()} | fields, render.batch_line)
    if refused:
        raise BadInput(f"{render.counted(refused, 'line')} could not be answered.")


def show(
    game: options.Game,
    size: options.AnySize = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it, as PNG or SVG.")] = None,
    pairs: Annotated[int, typer.Option(metavar="N", min=0, help="How many of Wythoff's safe pairs to list.")] = 20,
    grundy: options.Grundy = False,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Show the winners by grid size, or one grid's picture."""
    with Terminal(json) as terminal:
        if size is None:
            if plot:
                gridsolve.plot_outcomes([game], plot, data=data)
            terminal.print_all(found := gridsolve.outcomes(game, data=data), render.outcomes)
            if not found:
                terminal.remark("No size of this game is solved yet.")
            return
        table = gridsolve.open_table(game, size, grundy=grundy, data=data, progress=terminal.progress)
        if plot:
            table.plot(plot, grundy=grundy)
        if table.game in ("wythoff", "lady"):
            safe = table.safe_pairs()
            fields = {"game": table.game, "size": table.size, "safe_pairs": len(safe), "pairs": safe[:pairs]}
            terminal.print(fields, lambda _: render.safe_squares(table, safe, pairs, grundy))
        else:
            terminal.print(table.query(), lambda start: render.answer(start, table.board()))


def prove(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    position: options.Position = None,
    margin: Annotated[bool, typer.Option("--margin", help="Find the exact margin.")] = False,
    all_moves: Annotated[bool, typer.Option("--all-moves", help="Give every move's verdict.")] = False,
    config: options.Config = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Answer by search, with no table. For wythoff, give the piles in place of a size."""
    from gridsolve.games.registry import game_name

    where: dict[str, Any] = {"workers": workers, "memory": memory, "address": address, "ray": ray, "data": data}
    text = " ".join(position or [])
    with Terminal(json) as terminal:
        if config and not game:
            for result in gridsolve.run_plan(config, progress=terminal.progress, **where):
                terminal.print(result, render.run)
        elif config or game is None or size is None:
            raise BadInput("Give a game and a size, as in `gridsolve prove straight 7x7`, or else --config FILE.")
        elif game_name(game) == "wythoff":
            terminal.print(gridsolve.prove_piles(f"{size} {text}"), render.run)
        else:
            proof = gridsolve.prove(
                game, size, text, margin=margin, all_moves=all_moves, progress=terminal.progress, **where
            )
            terminal.print(proof, render.run)


def check(
    game: options.Game,
    size: options.Size,
    grundy: options.Grundy = False,
    seed: options.Seed = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Run the conformance test on a small size of a game, such as your own."""
    Terminal(json).print(gridsolve.check(game, size, grundy=grundy, seed=seed or 0), render.conformance)
