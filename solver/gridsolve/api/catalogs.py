"""Exports tables to a catalog, and downloads them from one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from gridsolve.answers.outcomes import Outcome
from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.amounts import Memory
from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.parameters import GivenParams, Parameter, as_params
from gridsolve.core.paths import PathLike, expanded
from gridsolve.core.size import expand_sizes
from gridsolve.datasets.homes import catalog_address
from gridsolve.datasets.manifest import Entry
from gridsolve.datasets.sources import Source
from gridsolve.errors import BadInput
from gridsolve.jobs.exporting import SEARCH_SECONDS, Contents
from gridsolve.jobs.publishing import Choice, Export, datasets_named
from gridsolve.jobs.settings import ExportSettings, Settings
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Report
from gridsolve.storage.objects.address import S3
from gridsolve.storage.place import Place

if TYPE_CHECKING:
    from gridsolve.datasets.training import TrainingData


@dataclass(frozen=True)
class Published:
    """One table or grid in a catalog."""

    game: str
    size: str
    datasets: tuple[str, ...]
    """If `states` is among them, the table can be downloaded and queried."""
    bytes: int
    grundy: bool
    outcome: Outcome | None
    """It is None if the catalog has only sampled positions of the grid."""
    folder: str = ""
    """Where its files lie within each dataset."""
    misere: bool | None = None
    depth: int | None = None
    start: str | None = None
    source: str | None = None
    """The digest of a user's game."""
    params: dict[str, Parameter] | None = field(default=None, hash=False)


def export(
    game: GivenGame | None = None,
    size: str | int | None = None,
    *,
    out: PathLike | None = None,
    license: str | None = None,
    only: str | Sequence[str] | None = None,
    positions: int | None = None,
    seed: int | None = None,
    min_ply: int = 0,
    seconds: float = SEARCH_SECONDS,
    grundy: bool = False,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    progress: Report | None = None,
) -> list[Published]:
    """Add finished tables and proved outcomes to the catalog `out`, as Parquet.

    `out` is a folder or s3://BUCKET/PREFIX. On a cluster, the workers write the files.

    It takes them all, or those of a game, of a grid or of a range. `only` chooses among the
    datasets `states`, `positions` and `pairs`, and `outcomes` is always written. `license` is the
    licence that the whole catalog states from then on.

    `positions`, `seed` and `min_ply` describe the sample. For a grid with no full table,
    `only="positions"` values the sample as `query` would, with `seconds` for each position.

    Raises NotSolved if there is nothing to export, and Damaged once all that is sound is exported.

    >>> _ = solve("wythoff", "8x8", export=False)
    >>> [one.datasets for one in export("wythoff", "8x8", out="catalog", only="pairs")]
    [('outcomes', 'pairs')]
    """
    exporting = ExportSettings(True, out, license, positions, seed)
    settings = Settings(Resources(workers, memory, address, ray), exporting)
    contents = Contents(datasets_named(only), min_ply, seconds)
    sizes = [] if size is None else expand_sizes([size])
    choice = Choice(
        named(game), sizes, Options(grundy, misere, as_params(params)), Scope(start, depth)
    )
    entries = Export(Place.of(data, store), choice, contents, settings, progress).run()
    return [_described(entry, is_from_elsewhere=False) for entry in entries]


def published(source: PathLike | None = None) -> list[Published]:
    """List what a catalog holds.

    `source` is a folder, s3://BUCKET/PREFIX, an http(s) address or hf://datasets/OWNER/NAME. By
    default it is `GRIDSOLVE_SOURCE`, or else the catalog that ships with gridsolve.

    Raises Unavailable if the source cannot be reached, and Damaged if its manifest is malformed.

    >>> [one.datasets for one in published() if (one.game, one.size) == ("wythoff", "8x8")]
    [('outcomes', 'states', 'positions', 'pairs')]
    """
    return [_described(entry, is_from_elsewhere=True) for entry in Source(source).manifest().tables]


def download(
    game: GivenGame,
    size: str | int,
    *,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    source: PathLike | None = None,
    out: PathLike | None = None,
    data: PathLike | None = None,
    workers: int | None = None,
    memory: Memory = None,
    progress: Report | None = None,
) -> Published:
    """Fetch a published table, check it, and load it for queries.

    With `out`, its Parquet files are only saved there. `source` is as for `published`.

    Raises NotSolved if the catalog lacks the table, Damaged if what arrives fails a check, and
    Unavailable if the transfer keeps failing. What has arrived is then kept for the next call.

    >>> download("wythoff", "8x8").outcome.states
    36
    """
    from gridsolve.jobs.downloading import download_files, download_table  # It loads Arrow.

    origin, resources = Source(source), Resources(workers, memory)
    target = Target(
        named(game), size, Options(misere=misere, params=as_params(params)), Scope(start, depth)
    )
    if out and catalog_address(out).startswith(S3):
        raise BadInput("`download --out` takes a folder. `export --out` can write to a bucket.")
    if out:
        entry = download_files(origin, target, expanded(out), progress)
    else:
        entry = download_table(origin, target, Place.of(data), resources, progress)
    return _described(entry, is_from_elsewhere=True)


def load_positions(
    game: GivenGame,
    size: str | int,
    *,
    misere: bool = False,
    params: GivenParams = None,
    start: str | None = None,
    depth: int | None = None,
    source: PathLike | None = None,
    data: PathLike | None = None,
    progress: Report | None = None,
) -> "TrainingData":
    """Load a grid's `positions` as arrays: planes, legal masks, and the value of each action.

    `source` is a catalog, as for `published`. By default it is the one that `solve` and `export`
    write, in the data directory. Raises NotSolved if that has no positions of the grid.

    >>> _ = solve("straight", "3x3", positions=10)
    >>> loaded = load_positions("straight", "3x3")
    >>> loaded.planes.shape[1:], loaded.values.shape[1:]
    ((10, 3, 3), (12,))
    """
    from gridsolve.jobs.downloading import download_training_data  # It loads Arrow.

    catalog = Source(source or ExportSettings().catalog(Place.of(data).data).address)
    options = Options(misere=misere, params=as_params(params))
    return download_training_data(
        catalog, Target(named(game), size, options, Scope(start, depth)), progress
    )


def _described(entry: Entry, is_from_elsewhere: bool) -> Published:
    key = entry.key
    return Published(
        game=key.game,
        size=key.size,
        datasets=tuple(dict.fromkeys(file.dataset for file in entry.files)),
        bytes=sum(file.bytes for file in entry.files),
        grundy=entry.grundy,
        outcome=entry.outcome and replace(entry.outcome, published=is_from_elsewhere),
        folder=entry.partition,
        misere=key.options.misere or None,
        params=key.options.shown_params,
        depth=key.scope.depth,
        start=key.scope.start,
        source=key.source,
    )
