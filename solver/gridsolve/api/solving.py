"""Makes tables, and finishes work that was interrupted."""

from collections.abc import Iterator, Sequence

from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.amounts import Memory
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike, expanded
from gridsolve.core.size import expand_sizes
from gridsolve.errors import BadInput
from gridsolve.inventory.listing import Filter
from gridsolve.jobs.resuming import forget_steps, resume_all
from gridsolve.jobs.running import solve_sizes
from gridsolve.jobs.settings import ExportSettings, Settings
from gridsolve.jobs.solving import Solved
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof, Request
from gridsolve.storage.place import Place


def solve(
    game: GivenGame,
    size: str | int,
    *,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    encoding: int | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool = True,
    out: PathLike | None = None,
    license: str | None = None,
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    progress: Report | None = None,
) -> Solved:
    """Solve every position of a grid into a table, and export it as Parquet.

    An interrupted solve goes on where it stopped, and a finished table is kept as it is. The
    verdict is that of the start, and its `wins` is for the player who begins.

    `out` is the catalog, by default `export` in the data directory, and `license` is the licence
    that it states. `positions` and `seed` describe the catalog's sample. `force` skips the check of
    free disk, and `repair` rebuilds whatever is damaged in the table. `encoding` asks for an older
    encoding, to reproduce its digest.

    Raises Unavailable if disk or memory runs out or the table is busy, and Damaged if it needs
    `repair`. Finished work is kept in either case.

    >>> solved = solve("straight", "3x3", export=False)
    >>> solved.winner, solved.margin
    ('flats', 3)
    """
    if len(expand_sizes(size)) > 1:
        raise BadInput(f"{size} is a range, and `solve` takes one size. `solve_all` takes ranges.")
    target = Target(
        named(game), size, Options(grundy, misere, as_params(params)), Scope(start, depth), encoding
    )
    exporting = ExportSettings(export, out, license, positions, seed)
    settings = Settings(Resources(workers, memory, address, ray), exporting, force, repair)
    (solved,) = solve_sizes(Place.of(data, store), target, [size], settings, progress)
    return solved


def solve_all(
    game: GivenGame,
    sizes: str | int | Sequence[str | int],
    *,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    encoding: int | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool = True,
    out: PathLike | None = None,
    license: str | None = None,
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    progress: Report | None = None,
) -> Iterator[Solved]:
    """Do what `solve` does for several sizes or ranges, one by one as the iterator is read.

    All the sizes are checked before the first begins. Those that are not reached are on record, and
    `resume` solves them.

    >>> [(one.size, one.winner) for one in solve_all("straight", "2..3x3", export=False)]
    [('2x3', 'flats'), ('3x3', 'flats')]
    """
    target = Target(
        named(game), "", Options(grundy, misere, as_params(params)), Scope(start, depth), encoding
    )
    exporting = ExportSettings(export, out, license, positions, seed)
    settings = Settings(Resources(workers, memory, address, ray), exporting, force, repair)
    return solve_sizes(Place.of(data, store), target, sizes, settings, progress)


def run_plan(
    config: PathLike,
    *,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool | None = None,
    out: PathLike | None = None,
    license: str | None = None,
    positions: int | None = None,
    seed: int | None = None,
    force: bool = False,
    repair: bool = False,
    margin: bool = False,
    all_moves: bool = False,
    progress: Report | None = None,
) -> Iterator[Solved | Proof]:
    """Run the solves and proofs that a TOML file lists, one by one as the iterator is read.

    The whole plan is checked first. The arguments override its settings, and `margin` and
    `all_moves` are asked of each of its proofs. It raises what `solve` and `prove` raise.

    >>> from pathlib import Path
    >>> _ = Path("plan.toml").write_text('[[solve]]\\ngame = "wythoff"\\nsizes = "8x8"')
    >>> [one.states for one in run_plan("plan.toml", export=False)]
    [36]
    """
    from gridsolve.jobs import plans  # It loads Pydantic, which other commands do without.

    exporting = ExportSettings(export, out, license, positions, seed)
    given = Settings(Resources(workers, memory, address, ray), exporting, force, repair)
    asked = Request(margin=margin, all_moves=all_moves)
    return plans.run_plan(expanded(config), Place.of(data, store), given, asked, progress)


def resume(
    game: GivenGame | None = None,
    size: str | int | None = None,
    *,
    params: GivenParams = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool | None = None,
    out: PathLike | None = None,
    license: str | None = None,
    force: bool = False,
    forget: bool = False,
    progress: Report | None = None,
) -> list[Solved | Proof]:
    """Finish interrupted solves, exports and proofs, and the rest of each stopped range or plan.

    They keep their saved settings unless others are given. `ray=True` or `ray=False` moves a run
    off its cluster. Without a size, runs that are in progress are left alone. With `forget` nothing
    is run, and the rest of each range, plan or batch is given up.

    Once all else is finished, it raises Damaged if some of the work is damaged, and NotSolved if
    some cannot be resumed.

    >>> solving = solve_all("wythoff", ["5x5", "6x6"], export=False)
    >>> next(solving).size
    '5x5'
    >>> solving.close()
    >>> [one.size for one in resume()]
    ['6x6']
    """
    place, wanted = Place.of(data, store), Filter.of(named(game), size, params)
    if forget:
        forget_steps(place, wanted)
        return []
    resources = Resources(workers, memory, address, ray)
    given = Settings(resources, ExportSettings(export, out, license), force)
    return list(resume_all(place, wanted, given, progress))
