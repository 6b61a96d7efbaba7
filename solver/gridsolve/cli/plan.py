"""The command that estimates a solve."""

from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.amounts import format_bytes
from gridsolve.core.text import aligned, counted


def plan(
    game: options.Game,
    size: options.Size,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    start: options.Start = None,
    depth: options.Depth = None,
    nodes: Annotated[int, typer.Option(metavar="N", help="The machines in a cluster.")] = 1,
    cores: Annotated[
        int | None, typer.Option("--cores", "--workers", metavar="N", help="On each. By default as here.")
    ] = None,
    memory: options.Memory = None,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Estimate states, memory, disk and time. Solves nothing."""
    arguments = options.handed_on(locals(), "data")
    Terminal(json).print(gridsolve.plan(**arguments), _plan_in_words)


def _plan_in_words(planned: "gridsolve.Plan") -> str:
    rows = [
        ["  states", render.amount(planned.states)],
        [
            "  memory",
            f"{format_bytes(planned.memory_bytes)} a node; "
            f"the least budget is {format_bytes(planned.least_memory_bytes)}",
        ],
        ["  disk", f"{format_bytes(planned.table_bytes)}, and {format_bytes(planned.export_bytes)} for the export"],
        [
            "  time",
            f"{render.duration(planned.seconds)} on {counted(planned.nodes, 'node')} "
            f"of {counted(planned.cores, 'core')}",
        ],
    ]
    limit = "\nThis grid is past the limit of the table encoding. `gridsolve prove` can search it." * (
        not planned.solvable
    )
    return f"{planned.game} {planned.size}, estimated:\n{aligned(rows)}{limit}"
