"""Lists, copies and removes stored tables and proofs."""

from collections.abc import Callable

from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike
from gridsolve.inventory.listing import Filter, StoredTable
from gridsolve.inventory.selection import table_to_read
from gridsolve.inventory.status import Status, statuses, table_status
from gridsolve.runtime.progress import Report
from gridsolve.storage.place import Place


def status(
    game: GivenGame | None = None,
    size: str | int | None = None,
    *,
    params: GivenParams = None,
    data: PathLike | None = None,
    store: str | None = None,
) -> list[Status]:
    """List the tables and proofs in the data directory: all, or those of a game or of a grid.

    With `store`, it lists what is in that store instead. Damage raises nothing here,
    and is shown as the state `damaged`.

    >>> _ = solve("wythoff", "8x8", export=False)
    >>> [(one.kind, one.state, one.states) for one in status("wythoff", "8x8")]
    [('table', 'finished', 36)]
    """
    return statuses(Place.of(data, store), Filter.of(named(game), size, params))


def remove(
    game: GivenGame,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    proofs_only: bool = False,
    confirm: Callable[[list[Status]], bool] | None = None,
    data: PathLike | None = None,
    store: str | None = None,
) -> list[Status]:
    """Delete a grid's tables, unfinished runs and proofs, and return what they were. Exports stay.

    With `grundy`, `misere`, `start` or `depth`, only the table that they name goes. With `store`,
    only what is in that store goes. `confirm` is shown the list first, and may return False.

    Raises NotSolved if there is nothing to delete, and Unavailable if it is being written.

    >>> _ = solve("wythoff", "8x8", export=False)
    >>> [one.kind for one in remove("wythoff", "8x8")]
    ['table']
    """
    from gridsolve.jobs.removing import remove_grid  # `status` is quicker without the jobs.

    target = Target(
        named(game), size, Options(grundy, misere, as_params(params)), Scope(start, depth)
    )
    return remove_grid(Place.of(data, store), target, proofs_only, confirm)


def copy(
    game: GivenGame,
    size: str | int,
    *,
    store: str,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    data: PathLike | None = None,
    progress: Report | None = None,
) -> Status:
    """Copy a finished table from a shared store into the data directory, checking every checksum.

    Raises NotSolved if the store lacks it, and Damaged if it is damaged there or the data directory
    has another table of that grid.

    >>> _ = solve("wythoff", "8x8", store="shared", export=False)
    >>> copy("wythoff", "8x8", store="shared").state
    'finished'
    """
    from gridsolve.tables.copying import copy_to_lmdb

    target = Target(
        named(game), size, Options(grundy, misere, as_params(params)), Scope(start, depth)
    )
    original = table_to_read(Place.of(data, store), target)
    copy_to_lmdb(original, progress)
    copied = original.within(original.data)
    return table_status(StoredTable(copied.store, copied.id))
