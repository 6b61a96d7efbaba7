"""Commands that publish and fetch tables."""

from collections.abc import Sequence
from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.amounts import format_bytes
from gridsolve.core.parameters import read_assignments
from gridsolve.core.text import aligned
from gridsolve.errors import BadInput


def export(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    out: options.Out = None,
    license: options.License = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DATASET", help="outcomes, states, positions or pairs. May be repeated."
        ),
    ] = None,
    positions: options.Positions = None,
    seed: options.Seed = None,
    min_ply: Annotated[
        int, typer.Option(metavar="N", help="Sample only positions after at least N moves.")
    ] = 0,
    seconds: Annotated[
        float,
        typer.Option(
            metavar="N", help="The longest search for one position of a grid with no table."
        ),
    ] = 120,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    assigned: options.Set = None,
    start: options.Start = None,
    depth: options.Depth = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """Write Parquet, a manifest and a data card, ready for any static host.

    With --only positions, a grid needs no table: search values a seeded sample.
    """
    with Terminal(json) as terminal:
        exported = gridsolve.export(
            game,
            size,
            out=out,
            license=license,
            only=only,
            positions=positions,
            seed=seed,
            min_ply=min_ply,
            seconds=seconds,
            grundy=grundy,
            misere=misere,
            params=read_assignments(assigned),
            start=start,
            depth=depth,
            data=data,
            store=store,
            workers=workers,
            memory=memory,
            address=address,
            ray=ray,
            progress=terminal.progress,
        )
        terminal.print_all(exported, _published_in_words)
        terminal.remark(f"The catalog is {out or '`export` in the data directory'}.")


def download(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="SOURCE",
            help="A folder, s3://BUCKET/PREFIX, an http(s) address or hf://datasets/OWNER/NAME. "
            "By default GRIDSOLVE_SOURCE, or else the shipped catalog.",
        ),
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Just save the Parquet files here.")
    ] = None,
    misere: options.Misere = False,
    assigned: options.Set = None,
    start: options.Start = None,
    depth: options.Depth = None,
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
                [one for one in gridsolve.published(source) if name in (None, one.game)],
                _published_in_words,
            )
            return
        fetched = gridsolve.download(
            game,
            size,
            misere=misere,
            params=read_assignments(assigned),
            start=start,
            depth=depth,
            source=source,
            out=out,
            data=data,
            workers=workers,
            memory=memory,
            progress=terminal.progress,
        )
        done = f"is saved in {out}" if out else "is ready for queries"
        terminal.print(
            fetched, lambda one: f"{one.game} {one.size}{render.which_table(one)} {done}."
        )


def _published_in_words(found: Sequence["gridsolve.Published"]) -> str:
    from gridsolve.answers.legend import basis_of, winner_in_words

    rows = [["game", "size", "outcome", "method", "bytes", "datasets"]]
    for one in found:
        game = one.game + (f" ({one.source[:8]})" if one.source else "")
        outcome = [winner_in_words(one.outcome), basis_of(one.outcome)] if one.outcome else ["", ""]
        rows.append(
            [
                game,
                one.size + render.which_table(one),
                *outcome,
                format_bytes(one.bytes),
                ", ".join(one.datasets),
            ]
        )
    return aligned(rows)
