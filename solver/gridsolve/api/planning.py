"""Estimates a solve or a proof."""

from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.amounts import Memory
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike
from gridsolve.errors import BadInput
from gridsolve.jobs.estimating import estimate_proof, estimate_solve
from gridsolve.search.plan import ProofPlan
from gridsolve.storage.place import Place
from gridsolve.tables.plan import Plan


def plan(
    game: GivenGame,
    size: str | int,
    *,
    prove: bool = False,
    first: str | None = None,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    nodes: int = 1,
    cores: int | None = None,
    memory: Memory = None,
    store: str | None = None,
    data: PathLike | None = None,
) -> Plan | ProofPlan:
    """Estimate the states, memory, disk and time of a solve. It solves nothing.

    The estimate is for this machine, or for `nodes` machines that each have `cores` and `memory`.
    With any `store`, the table's bytes do not pass through the driver. A bucket is not contacted.
    If a solve of a game written against `Rules` has begun, what it has found makes this closer.

    With `prove`, it returns a `ProofPlan`: the search nodes and the time of a proof of the winner,
    with `first` beginning. That estimate takes some seconds of search, of which nothing is kept.

    >>> plan("articulated", "5x5").solvable
    True
    >>> plan("articulated", "5x5", prove=True).seconds < 60
    True
    """
    target = Target(
        named(game), size, Options(grundy, misere, as_params(params)), Scope(start, depth)
    )
    if prove:
        if (start, depth, memory, store) != (None, None, None, None):
            raise BadInput("--start, --depth, --memory and --store are for tables, not --prove.")
        return estimate_proof(target, first, nodes, cores)
    if first:
        raise BadInput("--first goes with --prove. A table serves whoever begins.")
    return estimate_solve(Place.of(data, store), target, nodes, cores, memory)
