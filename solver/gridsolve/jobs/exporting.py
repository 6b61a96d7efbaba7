"""Adds one table, some proofs or one searched sample to a catalog.

The modules of `datasets` load Arrow, so they are imported only when something is exported.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from gridsolve.answers.answerer import Budget
from gridsolve.answers.results import Answer
from gridsolve.answers.sources import answerer_for
from gridsolve.answers.winners import proved_outcomes
from gridsolve.core.amounts import MB
from gridsolve.core.ids import GameName, SolutionId, Target
from gridsolve.errors import BadRecord, Damaged, OutOfTime
from gridsolve.games.registry import open_game
from gridsolve.inventory.listing import Filter, OnDamage, stored_tables
from gridsolve.inventory.selection import game_of
from gridsolve.jobs.settings import ExportSettings, Settings
from gridsolve.runtime.base import Runtime
from gridsolve.runtime.progress import Report
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs
from gridsolve.storage.table import Table
from gridsolve.tables.dispatch import Dispatcher
from gridsolve.tables.location import TableLocation
from gridsolve.tables.room import runtime_for, second_opinion, transfer_demand

if TYPE_CHECKING:
    from gridsolve.datasets.manifest import Entry
    from gridsolve.datasets.staging import Staged

SEARCH_SECONDS = 120.0

_LEAST_SEARCH_BYTES = 32 * MB
_MOST_SEARCH_BYTES = 2048 * MB


class Contents(NamedTuple):
    """What an export should hold, beside what its settings say."""

    datasets: Collection[str] = ()
    """If it is empty, all are written."""
    min_ply: int = 0
    """Only positions after at least so many moves are sampled."""
    seconds: float = SEARCH_SECONDS
    """The longest search for one sampled position, on a grid that has no table."""


_EVERYTHING = Contents()


def check_catalog(data: DataDirectory, export: ExportSettings) -> None:
    """Refuse a folder that cannot become a catalog, before the work that is to be exported."""
    if export.is_on:
        from gridsolve.datasets.catalog import require_catalog_home

        require_catalog_home(export.catalog(data))


class TableExport:
    """The export of one table, which may begin as the sideline of its solve."""

    def __init__(
        self, location: TableLocation, settings: Settings, contents: Contents = _EVERYTHING
    ) -> None:
        from gridsolve.datasets.export import spare_bytes
        from gridsolve.datasets.manifest import DATASETS
        from gridsolve.datasets.positions import Sample
        from gridsolve.datasets.table_files import TableFiles

        id, export = location.id, settings.export
        if location.game.id.name != id.game:  # A view is published as the table that it reads.
            location = TableLocation(location.place, open_game(id.game, id.size, id.options))
        self._location = location
        self._settings = settings
        self._home = export.catalog(location.data)
        self._datasets = contents.datasets or DATASETS
        self._sample = Sample(export.sample_rows, export.sample_seed, contents.min_ply)
        if "positions" in self._datasets:
            spare_bytes(location.game, self._sample, settings.resources)  # It refuses too many.
        self.files = TableFiles(self._home, location, self._datasets, self._sample)

    def finish(self, report: Report | None, runtime: Runtime | None = None) -> "Entry":
        """Export the sealed table. Without `runtime`, workers are started if there is work."""
        from gridsolve.datasets.catalog import updating
        from gridsolve.datasets.export import export_table

        with updating(self._home, self._settings.export.license) as catalog:
            entry = export_table(
                catalog,
                self._location,
                self._datasets,
                self._sample,
                partial(self.write_files, report=report, runtime=runtime),
                outdated=partial(_earlier_versions, self._location),
            )
            self.files.close()
            return entry

    def write_files(
        self,
        table: Table,
        datasets: Collection[str],
        report: Report | None = None,
        runtime: Runtime | None = None,
    ) -> Mapping[str, Sequence["Staged"]]:
        location = self._location
        with ExitStack() as stack:
            if runtime is None:
                demand = transfer_demand(location.encoding.estimate())
                resources = self._settings.resources
                runtime = stack.enter_context(runtime_for(location.data, resources, demand))
            stack.enter_context(second_opinion())
            dispatcher = Dispatcher(location, runtime, table.header)
            return self.files.write_the_rest(dispatcher, table, datasets, report)


def _raise(error: Damaged) -> None:
    raise error


def export_proofs(
    data: DataDirectory,
    proofs: Sequence[Proofs],
    game: GameName | None,
    export: ExportSettings,
    on_damage: OnDamage = _raise,
) -> list["Entry"]:
    """List the outcome of each of these grids whose start has been proved."""
    from gridsolve.datasets.catalog import updating
    from gridsolve.datasets.export import export_outcome

    outcomes = list(proved_outcomes(proofs, game, on_damage))
    if not outcomes:
        return []
    with updating(export.catalog(data), export.license) as catalog:
        return [export_outcome(catalog, outcome, one.id.source) for one, outcome in outcomes]


def export_by_search(
    place: Place, target: Target, settings: Settings, contents: Contents, report: Report | None
) -> "Entry":
    """Export the `positions` of a grid that has no full table, valued as `query` would."""
    from gridsolve.datasets.catalog import updating
    from gridsolve.datasets.export import export_searched, spare_bytes
    from gridsolve.datasets.manifest import key_of
    from gridsolve.datasets.positions import Sample

    game, export = game_of(target), settings.export
    if (shown := game.table_name(game.id.name)) != game.id.name:
        # A view is published as the game that it shows.
        target = Target(shown, target.size, target.options)
        game = game_of(target)
    sample = Sample(export.sample_rows, export.sample_seed, contents.min_ply)
    spare = spare_bytes(game, sample, settings.resources, _LEAST_SEARCH_BYTES)
    answerer = answerer_for(place, target, min(spare, _MOST_SEARCH_BYTES), report=report)
    budget = Budget(contents.seconds)

    def answer(ply: int, position: str) -> Answer:
        try:
            return answerer.answer(answerer.game.rules.parse(position), budget, best_line=False)
        except OutOfTime:
            raise OutOfTime(
                f"{budget.seconds:g} s of search did not settle every move of "
                f"{position or 'the start'} on {game.id}.\n"
                f"Begin later with --min-ply {ply + 2}, or allow more with --seconds N. "
                "Finished work is kept."
            ) from None

    source = game.id.file.digest if game.id.file else None
    key = key_of(SolutionId(game.id.name, game.id.size, game.id.options, source=source))
    with updating(export.catalog(place.data), export.license) as catalog:
        return export_searched(catalog, game, key, sample, answer, report)


def _earlier_versions(location: TableLocation) -> set[str]:
    """Return the digests that a user's game has had at its path, as far as its tables remember.

    The same files under other environment variables are another game, and not an earlier version.
    An outdated digest may be that of either, so it is left out too.
    """
    file = location.game.id.file
    if not file:
        return set()
    digests = set()
    for table in stored_tables(location.place, Filter(file.game)):
        with suppress(BadRecord, OSError):
            _, settings = table.store.described()
            is_of_this_path = settings.get("file") == file.game
            has_other_files = settings.get("files") != file.digest_of_files
            if table.id.source and is_of_this_path and has_other_files:
                digests.add(table.id.source)
    return digests - file.outdated_digests
