"""Commands that publish, fetch and serve tables."""

from pathlib import Path
from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.errors import BadInput


def export(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    out: options.Out = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="DATASET", help="outcomes, states, positions or pairs. May be repeated.")
    ] = None,
    positions: options.Positions = None,
    seed: options.Seed = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Write Parquet, a manifest and a data card, ready for any static host."""
    with Terminal(json) as terminal:
        written = gridsolve.export(
            game,
            size,
            out=out,
            datasets=only,
            positions=positions,
            seed=seed,
            data=data,
            workers=workers,
            memory=memory,
            progress=terminal.progress,
        )
        terminal.print_all(written, render.published)
        terminal.remark(f"The catalog is {out or '`export` in the data directory'}.")


def download(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            help="A folder or an http(s) address. By default GRIDSOLVE_SOURCE, or else the shipped catalog.",
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Just save the Parquet files here.")] = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Fetch a published table for queries, or list what is there."""
    from gridsolve.games.registry import table_name

    with Terminal(json) as terminal:
        if game is None or size is None:
            if out:
                raise BadInput("--out needs a game and a size.")
            name = game and table_name(game)
            terminal.print_all(
                [one for one in gridsolve.published(source) if name in (None, one.game)], render.published
            )
            return
        fetched = gridsolve.download(
            game, size, source=source, out=out, data=data, workers=workers, memory=memory, progress=terminal.progress
        )
        done = f"is saved in {out}" if out else "is ready for queries"
        terminal.print(fetched, lambda one: f"{one.game} {one.size} {done}.")


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free port.")] = 8000,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Start the explorer and the arena."""
    from gridsolve.web.server import run

    terminal = Terminal(json)
    run(data, host, port, lambda url: terminal.print({"url": url}, lambda _: f"Serving at {url} (Ctrl-C stops it)"))
