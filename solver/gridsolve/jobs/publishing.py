"""The `export` command: finds all that a user asks for, and adds each part to the catalog."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from gridsolve.core.ids import NO_OPTIONS, WHOLE, GameName, Options, Scope, Target
from gridsolve.core.text import quoted
from gridsolve.datasets.manifest import DATASETS, Entry
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import open_game, params_of
from gridsolve.inventory.listing import (
    Filter,
    StoredTable,
    finished_tables,
    readable_proofs,
    stored_tables,
    unidentified,
)
from gridsolve.inventory.selection import checked_scope, table_to_read
from gridsolve.jobs.exporting import Contents, TableExport, export_by_search, export_proofs
from gridsolve.jobs.settings import Settings
from gridsolve.runtime.progress import Report
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs
from gridsolve.tables.location import TableLocation

Stored = TypeVar("Stored", StoredTable, Proofs)


class Choice(NamedTuple):
    """Which results to export. Whatever is not given chooses them all."""

    game: GameName | None = None
    sizes: Sequence[str] = ()
    options: Options = NO_OPTIONS
    scope: Scope = WHOLE


def datasets_named(names: str | Sequence[str] | None) -> list[str]:
    """Read the names of datasets, which may also be joined by commas."""
    texts = [names] if isinstance(names, str) else names or []
    chosen = [name.strip().lower() for text in texts for name in text.split(",")]
    if unknown := set(chosen) - set(DATASETS):
        raise BadInput(
            f"{quoted(min(unknown))} is not a dataset. The datasets are {', '.join(DATASETS)}."
        )
    return chosen


@dataclass
class Export:
    place: Place
    choice: Choice
    contents: Contents
    settings: Settings
    report: Report | None

    def run(self) -> list[Entry]:
        """Export all that is chosen. Damage is raised only once the rest is exported."""
        game, sizes = self.choice.game, self.choice.sizes
        if self.contents.min_ply < 0 or not self.contents.seconds >= 0:
            raise BadInput("--min-ply and --seconds are numbers from 0 up.")
        if sizes and game is None:
            raise BadInput("A size needs a game.")

        entries: list[Entry] = []
        # The place is listed once, however many sizes a range has.
        wanted = Filter.of(
            game, sizes[0] if len(sizes) == 1 else None, dict(self.choice.options.params)
        )
        damage = [one.as_error() for one in unidentified(self.place, wanted)]
        tables = self._by_size(stored_tables(self.place, wanted))
        proofs = self._by_size(readable_proofs(self.place, wanted))
        for size, of_size in tables.items():
            entries += self._export_size(size, of_size, proofs[size], damage)
        if damage:
            raise Damaged(f"{damage[0]}\nThe rest was exported." if entries else str(damage[0]))
        if not entries:
            raise self._why_nothing()
        return list({entry.key: entry for entry in entries}.values())

    def _by_size(self, stored: list[Stored]) -> dict[str | None, list[Stored]]:
        """Group by the sizes as the user wrote them. With no sizes, all go under None."""
        game, sizes = self.choice.game, self.choice.sizes
        if game is None or len(sizes) <= 1:
            return {sizes[0] if sizes else None: stored}
        by_grid = defaultdict(list)
        for one in stored:
            by_grid[one.id.size].append(one)
        return {
            size: by_grid[open_game(game, size, Options(params=self.choice.options.params)).id.size]
            for size in sizes
        }

    def _export_size(
        self,
        size: str | None,
        stored: list[StoredTable],
        proofs: list[Proofs],
        damage: list[Damaged],
    ) -> list[Entry]:
        game, _, options, scope = self.choice
        finished = finished_tables(self.place, stored, game, damage.append)
        tables = [table for table in finished if self._is_chosen(table)]
        entries = []
        # Of two tables that share an entry, the one with Grundy values goes last and stays.
        for table in sorted(tables, key=lambda table: table.id.options.grundy):
            try:
                entries.append(TableExport(table, self.settings, self.contents).finish(self.report))
            except Damaged as error:
                damage.append(error)
        proofs = [one for one in proofs if one.id.options.misere or not options.misere]
        if scope == WHOLE and proofs:
            export = self.settings.export
            entries += export_proofs(self.place.data, proofs, game, export, damage.append)
        if game is not None and size is not None and self._needs_search(tables):
            target = Target(game, size, options)
            entries.append(
                export_by_search(self.place, target, self.settings, self.contents, self.report)
            )
        return entries

    def _is_chosen(self, table: TableLocation) -> bool:
        options, scope = self.choice.options, self.choice.scope
        if not set(options.names) <= set(table.id.options.names):
            return False
        if scope.depth not in (None, table.scope.depth):
            return False
        return scope.start is None or checked_scope(table.game, scope).start == table.scope.start

    def _needs_search(self, tables: list[TableLocation]) -> bool:
        """Say whether the user asks for sampled positions of a grid that has no whole table."""
        game, _, options, _ = self.choice
        assert game is not None
        play = Options(misere=options.misere, params=params_of(game, options.params))
        has_whole = any(one.scope == WHOLE and one.id.options.of_play == play for one in tables)
        if has_whole or self.choice.scope != WHOLE:
            return False
        if self.contents.datasets:
            return "positions" in self.contents.datasets
        describes_a_sample = self.settings.export.positions is not None or self.contents.min_ply > 0
        return describes_a_sample and not tables

    def _why_nothing(self) -> NotSolved:
        game, sizes, options, scope = self.choice
        if game is not None and sizes:
            table = table_to_read(self.place, Target(game, sizes[0], options, scope))
            try:
                table.open()
            except NotSolved as error:
                hint = "\n`--only positions` exports a sample that search values, with no table."
                return NotSolved(f"{error}{hint}") if table.game.search_always_ends else error
        return NotSolved(
            f"There is nothing to export in {self.place.data.path}. "
            "Solve something with `gridsolve solve GAME SIZE`."
        )
