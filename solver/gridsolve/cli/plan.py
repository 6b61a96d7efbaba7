"""The command that estimates a solve."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.amounts import format_bytes
from gridsolve.core.text import aligned, counted

_BOTTLENECKS = {
    "cores": "more cores would shorten it",
    "memory": "more memory would let more of the cores work",
    "chain": "the longest chain of shards sets it, so more cores would not help",
    "driver": "the driver sets it, so more cores would not help",
    "network": "the network sets it, so more nodes would help, but not more cores on each",
}


def plan(
    game: options.Game,
    size: options.Size,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    start: options.Start = None,
    depth: options.Depth = None,
    nodes: Annotated[int, typer.Option(metavar="N", help="The machines in a cluster.")] = 1,
    cores: Annotated[
        int | None,
        typer.Option("--cores", "--workers", metavar="N", help="On each. By default as here."),
    ] = None,
    memory: options.Memory = None,
    store: options.Store = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Estimate states, memory, disk and time. Solves nothing."""
    planned = gridsolve.plan(
        game,
        size,
        grundy=grundy,
        misere=misere,
        start=start,
        depth=depth,
        nodes=nodes,
        cores=cores,
        memory=memory,
        store=store,
        data=data,
    )
    Terminal(json).print(planned, _plan_in_words)


def _plan_in_words(planned: "gridsolve.Plan") -> str:
    def ranged(field: str, in_words: Callable[[Any], str]) -> str:
        """Put a figure in words, with the range in which the true one should lie."""
        likely, low, high = (
            in_words(getattr(planned, field + end)) for end in ("", "_low", "_high")
        )
        return likely if low == high else f"{likely} ({low} to {high})"

    machines = f"{counted(planned.nodes, 'node')} of {counted(planned.cores, 'core')}"
    least = ranged("least_memory_bytes", format_bytes)
    table = ranged("table_bytes", format_bytes)
    rows = [
        ["  states", ranged("states", render.amount)],
        ["  memory", f"{format_bytes(planned.memory_bytes)} a node in use"],
        ["  least budget", f"{least} a node, with room to compile"],
        ["  disk", f"{table}, and {format_bytes(planned.export_bytes)} for the export"],
        ["  time", f"{ranged('seconds', render.duration)} on {machines}"],
        ["", _BOTTLENECKS[planned.bottleneck]],
        ["  cores", f"up to {render.amount(max(1, planned.parallelism))} would help"],
    ]
    if not planned.solvable:
        verdict = f"It cannot be solved: {planned.limit}"
    elif planned.shortage:
        verdict = f"It does not fit this machine. {planned.shortage}"
    else:
        verdict = "It can be solved."
    return f"{planned.game} {planned.size}, estimated:\n{aligned(rows)}\n{verdict}"
