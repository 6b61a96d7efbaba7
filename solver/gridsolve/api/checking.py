"""Checks a table, or a game."""

from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.amounts import Memory
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike
from gridsolve.inventory.selection import table_to_read, table_to_solve
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Report
from gridsolve.storage.place import Place
from gridsolve.tables.conformance import Conformance, check_conformance
from gridsolve.tables.verify import Verification, verify_table


def verify(
    game: GivenGame,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> Verification:
    """Check every checksum of a table, and hold every value against those of its children.

    With `sample`, the values of only that many random shards are checked.

    Raises Damaged if the table fails, and NotSolved if it is not finished.

    >>> _ = solve("wythoff", "8x8", export=False)
    >>> verify("wythoff", "8x8").states_checked
    36
    """
    target = Target(
        named(game), size, Options(grundy, misere, as_params(params)), Scope(start, depth)
    )
    location = table_to_read(Place.of(data, store), target)
    return verify_table(location, Resources(workers, memory, address, ray), sample, seed, progress)


def check(
    game: GivenGame,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    seed: int = 0,
) -> Conformance:
    """Test a small size of a game, such as your own, against its literal rules. Nothing is stored.

    Raises BadInput, which says what is wrong with the game.

    >>> check("fibonacci", 12).ok
    True
    """
    location = table_to_solve(
        Place.of(), Target(named(game), size, Options(grundy, misere, as_params(params)))
    )
    return check_conformance(location.game, seed)
