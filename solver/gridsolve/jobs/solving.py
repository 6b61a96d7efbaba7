"""Makes one table and exports it, from wherever an earlier run stopped."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from gridsolve.answers.outcomes import outcome_of_table
from gridsolve.core.values import OfGrid, Verdict
from gridsolve.datasets.homes.folder import FolderHome
from gridsolve.jobs.exporting import TableExport, check_catalog
from gridsolve.jobs.settings import Settings
from gridsolve.runtime.progress import Report
from gridsolve.tables.adoption import adopt_earlier_table, retire_outdated_copies
from gridsolve.tables.location import TableLocation
from gridsolve.tables.repair import repair_table
from gridsolve.tables.room import check_room
from gridsolve.tables.solve import solve_on, workers_to_solve


@dataclass(frozen=True, kw_only=True)
class Solved(Verdict, OfGrid):
    """A finished table, and the verdict at its start."""

    states: int
    seconds: float
    """The time spent on the table over all its runs, without the export."""
    digest: str
    winning_moves: tuple[str, ...]
    already_solved: bool
    exported_to: Path | str | None
    """The folder of the catalog, or the address of its bucket."""
    misere: bool | None = None
    depth: int | None = None
    start: str | None = None
    parallelism: float | None = None
    """The most cores that would help.

    It is the number of all rows, divided by that in the longest chain of shards that wait for each
    other.
    """
    adopted: bool | None = None
    """True if the table of an earlier version of a user's game was checked and taken over."""
    starter: str | None = None
    """Who began, where the rules let either player begin."""


def check_solve(location: TableLocation, settings: Settings) -> None:
    """Refuse what would fail later, before anything is changed."""
    if not location.is_sealed:
        export = settings.export
        device = export.catalog(location.data).require_writable if export.is_on else None
        check_room(location, settings.resources, settings.force, device)
    check_catalog(location.data, settings.export)


def run_solve(location: TableLocation, settings: Settings, report: Report | None) -> Solved:
    """Finish a table unless it is finished, and export it if the settings say so."""
    check_solve(location, settings)
    store, resources = location.store, settings.resources
    saved = settings.as_fields() | location.game.file_fields

    def note_pending_export() -> None:
        if settings.export.is_on:
            store.set_pending_export(saved)

    already_solved, adopted = location.is_sealed, False
    export = runtime = None
    with ExitStack() as workers:  # Those of the solve stay for the export.
        if settings.repair or not already_solved:
            with store.locked():
                if not store.exists:
                    adopted = adopt_earlier_table(
                        location, resources, saved, report, note_pending_export
                    )
                elif settings.repair and repair_table(location, resources, saved, report):
                    already_solved = False
                if not location.is_sealed:
                    export = TableExport(location, settings) if settings.export.is_on else None
                    runtime = workers.enter_context(workers_to_solve(location, resources))
                    sideline = export.files if export else None
                    solve_on(runtime, location, saved, report, sideline, note_pending_export)
        if adopted:
            # The adopted table has its own encoding, which may not be the one chosen before.
            location = TableLocation(location.place, location.game, location.scope)
        retire_outdated_copies(location)

        table = location.open()
        if settings.export.is_on:
            (export or TableExport(location, settings)).finish(report, runtime)
    store.set_pending_export(None)
    outcome = outcome_of_table(location, table)
    return Solved(
        outcome.game,
        outcome.size,
        **outcome.as_fields(),
        params=outcome.params,
        misere=outcome.misere,
        depth=outcome.depth,
        start=outcome.start,
        states=table.summary["states"],
        seconds=round(table.summary["seconds"], 3),
        digest=table.summary["digest"],
        parallelism=table.summary.get("parallelism"),
        winning_moves=outcome.winning_moves,
        already_solved=already_solved or adopted,
        adopted=adopted or None,
        starter=outcome.starter if outcome.by_starter else None,
        exported_to=_catalog_of(location, settings),
    )


def _catalog_of(location: TableLocation, settings: Settings) -> Path | str | None:
    if not settings.export.is_on:
        return None
    home = settings.export.catalog(location.data)
    return home.folder if isinstance(home, FolderHome) else home.address


def resume_table(location: TableLocation, given: Settings, report: Report | None) -> Solved | None:
    """Finish a table or its export under its saved settings. Returns None if nothing was left."""
    if location.is_sealed:
        pending = location.store.pending_export()
        if pending is None:
            return None
        # They are empty if their file is damaged, and the table has those of its own solve.
        saved = pending or location.open().settings
    else:
        with location.explaining_damage():
            saved, _ = location.unfinished()
    return run_solve(location, Settings.from_fields(saved).overridden_by(given), report)
