"""Commands that list and remove what a data directory holds."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options
from gridsolve.cli.terminal import Terminal
from gridsolve.core.amounts import format_bytes
from gridsolve.core.parameters import assignments, read_assignments
from gridsolve.core.text import aligned, counted
from gridsolve.errors import BadInput


def status(
    game: options.AnyGame = None,
    size: options.AnySize = None,
    assigned: options.Set = None,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """List tables and proofs: finished, running or interrupted, and how far."""
    terminal = Terminal(json)
    found = gridsolve.status(game, size, params=read_assignments(assigned), data=data, store=store)
    terminal.print_all(found, _statuses_in_words)
    if not found:
        terminal.remark(_nothing_found(game, size, data, store))


def remove(
    game: options.Game,
    size: options.Size,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    proofs: Annotated[
        bool, typer.Option("--proofs", help="Only the proofs, and not the table.")
    ] = False,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    assigned: options.Set = None,
    start: options.Start = None,
    depth: options.Depth = None,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """Delete a grid's tables, abandoned runs and proofs, after asking.

    Options that name one table spare the rest.
    """
    terminal = Terminal(json)
    removed = gridsolve.remove(
        game,
        size,
        grundy=grundy,
        misere=misere,
        params=read_assignments(assigned),
        start=start,
        depth=depth,
        proofs_only=proofs,
        confirm=None if yes else _ask,
        data=data,
        store=store,
    )
    for gone in removed:
        terminal.print(
            gone, lambda one: f"Removed the {one.kind} of {one.game} {one.size}{_options(one)}."
        )
    if not removed:
        terminal.remark("Nothing was deleted.")


def _nothing_found(game: str | None, size: str | None, data: Path | None, store: str | None) -> str:
    """Return what `status` says in place of an empty list."""
    place = [] if data is None else ["--data", str(data)]
    if store is not None:
        place += ["--store", store]
    if game is None:
        command = f"gridsolve solve articulated 4x4 {shlex.join(place)}".rstrip()
        return f"Nothing is solved{'' if store is None else ' in this store'} yet. Try `{command}`."
    asked = "game" if size is None else "grid"
    missing = (
        f"There is no table or proof of this {asked}"
        if store is None
        else f"The store has no table of this {asked}"
    )
    return f"{missing}. `{shlex.join(['gridsolve', 'status', *place])}` lists all that there is."


def _ask(found: Sequence["gridsolve.Status"]) -> bool:
    print(
        _statuses_in_words(found),
        "Delete for good? [y/N] ",
        sep="\n",
        end="",
        file=sys.stderr,
        flush=True,
    )
    if not (reply := sys.stdin.readline()):
        raise BadInput(
            "\nNo answer came, so nothing was deleted. Pass --yes to delete without asking."
        )
    return reply.strip().lower() in ("y", "yes")


def _statuses_in_words(found: Sequence["gridsolve.Status"]) -> str:
    rows = [["game", "size", "kind", "state", "so far", "disk", ""]]
    for one in found:
        state = f"{one.state}: {one.phase}, {one.fraction:.0%}" if one.phase else one.state
        note = one.detail or (f"digest {one.digest}" if one.digest else "")
        rows.append(
            [
                one.game,
                one.size,
                one.kind + _options(one),
                state,
                _work_of(one),
                format_bytes(one.bytes),
                note,
            ]
        )
    return aligned(rows)


def _work_of(one: "gridsolve.Status") -> str:
    if one.states is not None:
        return counted(one.states, "state")
    return "" if one.nodes is None else counted(one.nodes, "node")


def _options(one: "gridsolve.Status") -> str:
    """Return the words that tell the tables of one grid apart."""
    words = assignments(one.params)
    if one.grundy:
        words.append("grundy")
    if one.misere:
        words.append("misere")
    if one.depth is not None:
        words.append(f"depth {one.depth}")
    if one.start:
        words.append(f"from {one.start}")
    return "".join(f", {word}" for word in words)
