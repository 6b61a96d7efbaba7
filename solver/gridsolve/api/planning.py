"""Estimates a solve."""

from gridsolve.api.selection import scope_of
from gridsolve.api.settings import Memory
from gridsolve.core.ids import options_of
from gridsolve.engine.plan import Plan, plan_table
from gridsolve.games.registry import GameName, open_game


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
    opened = open_game(game, size, options_of(grundy, misere))
    encoding = opened.new_encoding(scope_of(opened, start, depth))
    return plan_table(opened.id, encoding, nodes, cores, memory, store is not None)
