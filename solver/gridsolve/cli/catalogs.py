"""Commands that publish and fetch tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options
from gridsolve.cli.terminal import Terminal
from gridsolve.core.amounts import format_bytes
from gridsolve.core.text import aligned, signed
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
    store: options.Store = None,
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
            store=store,
            workers=workers,
            memory=memory,
            progress=terminal.progress,
        )
        terminal.print_all(written, _published_in_words)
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
                [one for one in gridsolve.published(source) if name in (None, one.game)], _published_in_words
            )
            return
        fetched = gridsolve.download(
            game, size, source=source, out=out, data=data, workers=workers, memory=memory, progress=terminal.progress
        )
        done = f"is saved in {out}" if out else "is ready for queries"
        terminal.print(fetched, lambda one: f"{one.game} {one.size} {done}.")


def _published_in_words(found: Sequence["gridsolve.Published"]) -> str:
    rows = [["game", "size", "outcome", "method", "bytes", "datasets"]]
    for one in found:
        outcome = one.outcome
        winner = outcome.winner or ("first player" if outcome.wins else "second player")
        value = winner + ("" if outcome.margin is None else f" {signed(outcome.margin)}")
        rows.append([one.game, one.size, value, outcome.method, format_bytes(one.bytes), ", ".join(one.datasets)])
    return aligned(rows)
