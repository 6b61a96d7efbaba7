"""Commands that make and check tables."""

from collections.abc import Iterable
from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.parameters import read_assignments, read_params, with_params
from gridsolve.core.paths import expanded
from gridsolve.core.text import counted
from gridsolve.errors import BadInput
from gridsolve.search.results import Request


def solve(
    game: options.AnyGame = None,
    sizes: options.Sizes = None,
    config: options.Config = None,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    assigned: options.Set = None,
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
    chooses_table = (
        game or grundy or misere or assigned or (start, depth, encoding) != (None, None, None)
    )
    if (config and chooses_table) or not (config or sizes):
        raise BadInput(
            "Give a game and its sizes, as in `gridsolve solve articulated 4x4`, "
            "or else --config FILE."
        )
    from gridsolve.jobs.running import solve_sizes
    from gridsolve.jobs.settings import ExportSettings, Settings
    from gridsolve.runtime.budget import Resources
    from gridsolve.storage.place import Place

    place = Place.of(data, store)
    exporting = ExportSettings(export, out, license, positions, seed)
    settings = Settings(Resources(workers, memory, address, ray), exporting, force, repair)
    with Terminal(json) as terminal:
        results: Iterable[gridsolve.Solved | gridsolve.Proof]
        if config:
            from gridsolve.jobs.plans import run_plan

            results = run_plan(expanded(config), place, settings, Request(), terminal.progress)
        else:
            target = Target(
                game or "",
                "",
                Options(grundy, misere, read_params(assigned)),
                Scope(start, depth),
                encoding,
            )
            results = solve_sizes(place, target, sizes or [], settings, terminal.progress)
        for result in results:
            terminal.print(result, render.run_in_words)


def resume(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    assigned: options.Set = None,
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
    from gridsolve.inventory.listing import Filter
    from gridsolve.jobs.resuming import forget_steps, resume_all
    from gridsolve.jobs.settings import ExportSettings, Settings
    from gridsolve.runtime.budget import Resources
    from gridsolve.storage.place import Place

    place, wanted = Place.of(data, store), Filter.of(game, size, read_assignments(assigned))
    resources = Resources(workers, memory, address, ray)
    given = Settings(resources, ExportSettings(export, out, license), force)
    with Terminal(json) as terminal:
        if forget:
            terminal.remark(f"Gave up {counted(forget_steps(place, wanted), 'grid')}.")
            return
        result = None
        for result in resume_all(place, wanted, given, terminal.progress):
            terminal.print(result, render.run_in_words)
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
    """Check every checksum, each value against its children, and endgames against the rules."""
    with Terminal(json) as terminal:
        passed = gridsolve.verify(
            game,
            size,
            grundy=grundy,
            misere=misere,
            params=read_assignments(assigned),
            start=start,
            depth=depth,
            sample=sample,
            seed=seed or 0,
            data=data,
            store=store,
            workers=workers,
            memory=memory,
            address=address,
            ray=ray,
            progress=terminal.progress,
        )
        terminal.print(passed, _verification_in_words)


def copy(
    game: options.Game,
    size: options.Size,
    store: Annotated[
        str, typer.Option("--store", metavar="DIR|s3://...", help="The store that has the table.")
    ],
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    assigned: options.Set = None,
    start: options.Start = None,
    depth: options.Depth = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Copy a finished table from a shared store into the data directory, as LMDB."""
    with Terminal(json) as terminal:
        copied = gridsolve.copy(
            game,
            size,
            store=store,
            grundy=grundy,
            misere=misere,
            params=read_assignments(assigned),
            start=start,
            depth=depth,
            data=data,
            progress=terminal.progress,
        )
        terminal.print(
            copied,
            f"{copied.game} {copied.size} is in the data directory, with digest {copied.digest}.",
        )


def check(
    game: options.Game,
    size: options.Size,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    assigned: options.Set = None,
    seed: options.Seed = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Run the conformance test on a small size of a game, such as your own."""
    Terminal(json).print(
        gridsolve.check(
            game,
            size,
            grundy=grundy,
            misere=misere,
            params=read_assignments(assigned),
            seed=seed or 0,
        ),
        _conformance_in_words,
    )


def _verification_in_words(passed: "gridsolve.Verification") -> str:
    return (
        f"{passed.game} {passed.size}{with_params(passed.params)} is sound, "
        f"with digest {passed.digest}.\n"
        "  Checked every checksum, "
        f"the values of {passed.states_checked:,} of {counted(passed.states, 'state')}, "
        f"and {counted(passed.positions_checked, 'position')} by the literal rules, "
        f"in {render.duration(passed.seconds)}."
    )


def _conformance_in_words(passed: "gridsolve.Conformance") -> str:
    return (
        f"{passed.game} {passed.size}{with_params(passed.params)} conforms: "
        f"{counted(passed.states, 'state')} solved, and "
        f"{counted(passed.positions, 'position')} checked, "
        f"{passed.by_brute_force:,} of them by brute force."
    )
