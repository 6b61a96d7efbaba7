"""Estimates a solve."""

from gridsolve.api.selection import scope_of
from gridsolve.api.settings import Memory
from gridsolve.core.ids import options_of
from gridsolve.engine.plan import Plan, plan_table
from gridsolve.errors import BadInput
from gridsolve.games.registry import GameName, open_game
from gridsolve.runtime.budget import MOST_WORKERS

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
    return plan_table(opened.id, encoding, nodes, cores, memory, store is not None)
