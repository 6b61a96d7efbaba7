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
) -> Plan:
    """Estimate a solve on this machine, or on `nodes` machines with `cores` each. Solves nothing."""
    opened = open_game(game, size, options_of(grundy, misere))
    return plan_table(opened.id, opened.encodings(scope_of(opened, start, depth))[0], nodes, cores, memory)
