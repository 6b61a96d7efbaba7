"""Commands that make and manage tables."""

import sys
from typing import Annotated, Any

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.errors import BadInput


def solve(
    game: options.AnyGame = None,
    sizes: Annotated[
        list[str] | None, typer.Argument(metavar="[SIZE]...", help="Rows by columns, such as 4x5.")
    ] = None,
    config: options.Config = None,
    grundy: options.Grundy = False,
    export: options.Export = None,
    out: options.Out = None,
    positions: options.Positions = None,
    seed: options.Seed = None,
    force: options.Force = False,
    repair: Annotated[bool, typer.Option("--repair", help="Rebuild what is damaged in the table.")] = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Solve every position, store the table, export it, and print who wins."""
    if (config and (game or grundy)) or not (config or sizes):
        raise BadInput("Give a game and its sizes, as in `gridsolve solve articulated 4x4`, or else --config FILE.")
    with Terminal(json) as terminal:
        shared: dict[str, Any] = {"workers": workers, "memory": memory, "address": address, "ray": ray, "data": data}
        shared |= {"out": out, "positions": positions, "seed": seed, "force": force, "repair": repair}
        if config:
            results = gridsolve.run_plan(config, export=export, progress=terminal.progress, **shared)
        else:
            results = gridsolve.solve_all(
                game or "", sizes or [], grundy=grundy, export=export is not False, progress=terminal.progress, **shared
            )
        for result in results:
            terminal.print(result, render.run)


def resume(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    export: options.Export = None,
    out: options.Out = None,
    force: options.Force = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Go on with interrupted runs, with their saved settings unless overridden."""
    with Terminal(json) as terminal:
        results = gridsolve.resume(
            game,
            size,
            data=data,
            workers=workers,
            memory=memory,
            address=address,
            ray=ray,
            export=export,
            out=out,
            force=force,
            progress=terminal.progress,
        )
        for result in results:
            terminal.print(result, render.run)
        if not results:
            terminal.remark("There is nothing to resume.")


def plan(
    game: options.Game,
    size: options.Size,
    grundy: options.Grundy = False,
    nodes: Annotated[int, typer.Option(metavar="N", help="The machines in a cluster.")] = 1,
    cores: Annotated[
        int | None, typer.Option("--cores", "--workers", metavar="N", help="On each. By default as here.")
    ] = None,
    memory: options.Memory = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Estimate states, memory, disk and time. Solves nothing."""
    Terminal(json).print(
        gridsolve.plan(game, size, grundy=grundy, nodes=nodes, cores=cores, memory=memory), render.plan
    )


def status(
    game: options.AnyGame = None, size: options.AnySize = None, data: options.Data = None, json: options.Json = False
) -> None:
    """List tables and proofs: finished, running or interrupted, and how far."""
    terminal, found = Terminal(json), gridsolve.status(game, size, data=data)
    terminal.print_all(found, render.statuses)
    if not found:
        terminal.remark("Nothing is solved yet. Try `gridsolve solve articulated 4x4`.")


def remove(
    game: options.Game,
    size: options.Size,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    proofs: Annotated[bool, typer.Option("--proofs", help="Only the proofs, and not the table.")] = False,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Delete a grid's table, abandoned run and proofs, after asking."""
    terminal = Terminal(json)
    found = [one for one in gridsolve.status(game, size, data=data) if one.kind == "proof" or not proofs]
    if found and not yes:
        print(render.statuses(found), "Delete for good? [y/N] ", sep="\n", end="", file=sys.stderr, flush=True)
        if not (reply := sys.stdin.readline()):
            raise BadInput("\nNo answer came, so nothing was deleted. Pass --yes to delete without asking.")
        if reply.strip().lower() not in ("y", "yes"):
            terminal.remark("Nothing was deleted.")
            return
    for removed in gridsolve.remove(game, size, proofs_only=proofs, data=data):
        terminal.print(removed, lambda one: f"Removed the {one.kind} of {one.game} {one.size}.")


def verify(
    game: options.Game,
    size: options.Size,
    sample: Annotated[
        int | None, typer.Option(metavar="[N]", help="Solve only N random shards again; alone, 32.")
    ] = None,
    seed: options.Seed = None,
    grundy: options.Grundy = False,
    workers: options.Workers = None,
    memory: options.Memory = None,
    address: options.Address = None,
    ray: options.Ray = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Check every checksum, every value against its children, and late positions against the rules."""
    with Terminal(json) as terminal:
        verified = gridsolve.verify(
            game,
            size,
            grundy=grundy,
            sample=sample,
            seed=seed or 0,
            data=data,
            workers=workers,
            memory=memory,
            address=address,
            ray=ray,
            progress=terminal.progress,
        )
        terminal.print(verified, render.verification)
