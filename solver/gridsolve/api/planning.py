"""Estimates a solve."""

from contextlib import suppress
from dataclasses import replace

from gridsolve.core.amounts import format_bytes
from gridsolve.core.ids import options_of
from gridsolve.errors import BadInput
from gridsolve.games.registry import GameName, open_game
from gridsolve.inventory.selection import scope_of
from gridsolve.jobs.settings import Memory
from gridsolve.runtime.budget import MOST_WORKERS
from gridsolve.runtime.host import usable_memory
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.tables.plan import Plan, plan_table

_MOST_NODES = 10**9


def plan(
    game: GameName,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    start: str | None = None,
    depth: int | None = None,
    nodes: int = 1,
    cores: int | None = None,
    memory: Memory = None,
    store: str | None = None,
    data: PathLike | None = None,
) -> Plan:
    """Estimate a solve on this machine, or on `nodes` machines with `cores` each. Solves nothing.

    With any `store`, the table's bytes do not pass through the driver. The store is not contacted.
    """
    if cores is not None and not 1 <= cores <= MOST_WORKERS:
        raise BadInput(f"--cores is the number on each node, from 1 to {MOST_WORKERS}.")
    if not 1 <= nodes <= _MOST_NODES:
        raise BadInput(f"--nodes must be from 1 to {_MOST_NODES:,}.")
    opened = open_game(game, size, options_of(grundy, misere))
    encoding = opened.new_encoding(scope_of(opened, start, depth))
    planned = plan_table(opened.id, encoding, nodes, cores, memory, store is not None)
    if nodes > 1 or cores is not None or store is not None:
        return planned
    return replace(planned, shortage=_shortage(planned, DataDirectory(data)))


def _shortage(planned: Plan, data: DataDirectory) -> str | None:
    """Return what this machine lacks for a solve, if anything."""
    lacking = []
    with suppress(BadInput):  # A solve says why it cannot write there.
        needed, free = planned.table_bytes + planned.export_bytes, data.require_local_and_writable()
        if needed > free:
            alone = ", which is enough with --no-export" if planned.table_bytes <= free else ""
            lacking.append(
                f"{format_bytes(needed)} of disk, and {data.path} has {format_bytes(free)} free{alone}"
            )
    if planned.least_memory_bytes > (memory := usable_memory()):
        lacking.append(
            f"{format_bytes(planned.least_memory_bytes)} of memory, and {format_bytes(memory)} is free"
        )
    return "It needs about " + ". It also needs ".join(lacking) + "." if lacking else None
