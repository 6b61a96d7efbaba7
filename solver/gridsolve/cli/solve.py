"""Commands that make and check tables."""

from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.prove import run_in_words
from gridsolve.cli.terminal import Terminal
from gridsolve.core.text import counted
from gridsolve.errors import BadInput


def solve(
    game: options.AnyGame = None,
    sizes: options.Sizes = None,
    config: options.Config = None,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    start: options.Start = None,
    depth: options.Depth = None,
    encoding: options.Encoding = None,
    export: options.Export = None,
    out: options.Out = None,
    license: options.License = None,
    positions: options.Positions = None,
    seed: options.Seed = None,
    force: options.Force = False,
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild what is damaged in the table.")
    ] = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """Solve every position, store the table, export it, and print who wins."""
    shared = options.handed_on(locals(), "game", "sizes", "config", "export")
    table = {name: shared.pop(name) for name in ("grundy", "misere", "start", "depth", "encoding")}
    chooses_table = game or any(
        value is not None and value is not False for value in table.values()
    )
    if (config and chooses_table) or not (config or sizes):
        raise BadInput(
            "Give a game and its sizes, as in `gridsolve solve articulated 4x4`, or else --config FILE."
        )
    with Terminal(json) as terminal:
        if config:
            results = gridsolve.run_plan(
                config, export=export, progress=terminal.progress, **shared
            )
        else:
            shared |= table | {"export": export is not False}
            results = gridsolve.solve_all(
                game or "", sizes or [], progress=terminal.progress, **shared
            )
        for result in results:
            terminal.print(result, run_in_words)


def resume(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    export: options.Export = None,
    out: options.Out = None,
    license: options.License = None,
    force: options.Force = False,
    forget: Annotated[
        bool,
        typer.Option(
            "--forget", help="Run nothing, and give up the rest of each range, plan or batch."
        ),
    ] = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """Finish interrupted runs, ranges and plans, with their saved settings unless overridden."""
    arguments = options.handed_on(locals(), "forget")
    from gridsolve.api.resuming import forget_steps, resume_all

    with Terminal(json) as terminal:
        if forget:
            terminal.remark(f"Gave up {counted(forget_steps(game, size, data, store), 'grid')}.")
            return
        result = None
        for result in resume_all(progress=terminal.progress, **arguments):
            terminal.print(result, run_in_words)
        if result is None:
            terminal.remark("There is nothing to resume.")


def verify(
    game: options.Game,
    size: options.Size,
    sample: Annotated[
        int | None, typer.Option(metavar="[N]", help="Solve only N random shards again; alone, 32.")
    ] = None,
    seed: options.Seed = None,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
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
    """Check every checksum, every value against its children, and late positions against the rules."""
    arguments = options.handed_on(locals())
    arguments["seed"] = seed or 0
    with Terminal(json) as terminal:
        terminal.print(
            gridsolve.verify(progress=terminal.progress, **arguments), _verification_in_words
        )


def copy(
    game: options.Game,
    size: options.Size,
    store: Annotated[
        str, typer.Option("--store", metavar="DIR|s3://...", help="The store that has the table.")
    ],
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    start: options.Start = None,
    depth: options.Depth = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Copy a finished table from a shared store into the data directory, as LMDB."""
    arguments = options.handed_on(locals())
    with Terminal(json) as terminal:
        copied = gridsolve.copy(progress=terminal.progress, **arguments)
        terminal.print(
            copied,
            f"{copied.game} {copied.size} is in the data directory, with digest {copied.digest}.",
        )


def check(
    game: options.Game,
    size: options.Size,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    seed: options.Seed = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Run the conformance test on a small size of a game, such as your own."""
    Terminal(json).print(
        gridsolve.check(game, size, grundy=grundy, misere=misere, seed=seed or 0),
        _conformance_in_words,
    )


def _verification_in_words(passed: "gridsolve.Verification") -> str:
    return (
        f"{passed.game} {passed.size} is sound, with digest {passed.digest}.\n"
        f"  Checked every checksum, the values of {passed.states_checked:,} of {counted(passed.states, 'state')}, "
        f"and {counted(passed.positions_checked, 'position')} by the literal rules, "
        f"in {render.duration(passed.seconds)}."
    )


def _conformance_in_words(passed: "gridsolve.Conformance") -> str:
    return (
        f"{passed.game} {passed.size} conforms: {counted(passed.states, 'state')} solved, and "
        f"{counted(passed.positions, 'position')} checked, {passed.by_brute_force:,} of them by brute force."
    )
