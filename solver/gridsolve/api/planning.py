"""Estimates a solve."""

from gridsolve.core.amounts import Memory
from gridsolve.core.ids import GameName, Options, Scope, Target
from gridsolve.core.paths import PathLike
from gridsolve.jobs.estimating import estimate_solve
from gridsolve.storage.place import Place
from gridsolve.tables.plan import Plan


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
    """Estimate the states, memory, disk and time of a solve. It solves nothing.

    The estimate is for this machine, or for `nodes` machines that each have `cores` and `memory`.
    With any `store`, the table's bytes do not pass through the driver. The store is not contacted.

    >>> plan("articulated", "5x5").solvable
    True
    """
    target = Target(game, size, Options(grundy, misere), Scope(start, depth))
    return estimate_solve(Place.of(data, store), target, nodes, cores, memory)
