"""The command that estimates a solve or a proof."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.amounts import MB, format_bytes
from gridsolve.core.parameters import read_assignments, with_params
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
    prove: Annotated[
        bool, typer.Option("--prove", help="Estimate a proof of the winner, and not a table.")
    ] = False,
    first: options.First = None,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    assigned: options.Set = None,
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
    """Estimate states, memory, disk and time, or the cost of a proof. Keeps nothing."""
    planned = gridsolve.plan(
        game,
        size,
        prove=prove,
        first=first,
        grundy=grundy,
        misere=misere,
        params=read_assignments(assigned),
        start=start,
        depth=depth,
        nodes=nodes,
        cores=cores,
        memory=memory,
        store=store,
        data=data,
    )
    Terminal(json).print(planned, _in_words)


def _in_words(planned: "gridsolve.Plan | gridsolve.ProofPlan") -> str:
    if isinstance(planned, gridsolve.ProofPlan):
        return _proof_plan_in_words(planned)
    return _plan_in_words(planned)


def _ranged(planned: object, field: str, in_words: Callable[[Any], str]) -> str:
    """Put a figure in words, with the range in which the true one should lie."""
    likely, low, high = (in_words(getattr(planned, field + end)) for end in ("", "_low", "_high"))
    return likely if low == high else f"{likely} ({low} to {high})"


def _name_of(planned: "gridsolve.Plan | gridsolve.ProofPlan") -> str:
    return f"{planned.game} {planned.size}{with_params(planned.params)}"


def _time_in_words(planned: "gridsolve.Plan | gridsolve.ProofPlan") -> str:
    machines = f"{counted(planned.nodes, 'node')} of {counted(planned.cores, 'core')}"
    return f"{_ranged(planned, 'seconds', render.duration)} on {machines}"


def _proof_plan_in_words(planned: "gridsolve.ProofPlan") -> str:
    rows = [
        ["  search nodes", _ranged(planned, "search_nodes", render.amount)],
        ["  time", _time_in_words(planned)],
        ["  CPU time", render.duration(planned.cpu_seconds)],
    ]
    if planned.question:
        sampled = render.amount(planned.sampled_nodes)
        basis = f"This is scaled up from the first {sampled} nodes of proving {planned.question}."
    else:
        basis = "The proof is so short that all of it was tried."
    return f"{_name_of(planned)}, a proof, estimated:\n{aligned(rows)}\n{basis}"


def _plan_in_words(planned: "gridsolve.Plan") -> str:
    least = _ranged(planned, "least_memory_bytes", format_bytes)
    table = _ranged(planned, "table_bytes", format_bytes)
    rows = [
        ["  states", _ranged(planned, "states", render.amount)],
        ["  memory", f"{format_bytes(planned.memory_bytes)} a node in use"],
        ["  least budget", f"{least} a node, with room to compile"],
        ["  disk", f"{table}, and {format_bytes(planned.export_bytes)} for the export"],
        ["  time", _time_in_words(planned)],
        ["", _BOTTLENECKS[planned.bottleneck]],
        ["  cores", f"up to {render.amount(max(1, planned.parallelism))} would help"],
    ]
    if planned.nodes > 1 and planned.driver_bytes > 10 * MB:
        rows.insert(3, ["  driver", f"{format_bytes(planned.driver_bytes)} more on the head"])
    if not planned.solvable:
        verdict = f"It cannot be solved: {planned.limit}"
    elif planned.shortage:
        verdict = f"It does not fit this machine. {planned.shortage}"
    else:
        verdict = "It can be solved."
    return f"{_name_of(planned)}, estimated:\n{aligned(rows)}\n{verdict}"
