"""Makes one table and exports it, from wherever an earlier run stopped."""

from dataclasses import dataclass
from pathlib import Path

from gridsolve.answers.outcomes import outcome_of_table
from gridsolve.core.values import OfGrid, Verdict
from gridsolve.jobs.exporting import check_catalog, export_table_at
from gridsolve.jobs.settings import Settings
from gridsolve.runtime.progress import Report
from gridsolve.tables.adoption import adopt_earlier_table, retire_outdated_copies
from gridsolve.tables.location import TableLocation
from gridsolve.tables.repair import repair_table
from gridsolve.tables.solve import check_room, solve_table


@dataclass(frozen=True, kw_only=True)
class Solved(Verdict, OfGrid):
    """A finished table, and the verdict at its start."""

    states: int
    seconds: float
    """The time spent on the table over all its runs, without the export."""
    digest: str
    winning_moves: tuple[str, ...]
    already_solved: bool
    exported_to: Path | None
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
        catalog = settings.export.catalog(location.data) if settings.export.is_on else None
        check_room(location, settings.resources, settings.force, catalog)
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
    if settings.repair or not already_solved:
        with store.locked():
            if not store.exists:
                adopted = adopt_earlier_table(
                    location, resources, saved, report, note_pending_export
                )
            elif settings.repair and repair_table(location, resources, saved, report):
                already_solved = False
            if not location.is_sealed:
                solve_table(location, resources, saved, report, note_pending_export)
    if adopted:
        # The adopted table has its own encoding, which may not be the one that was chosen before.
        location = TableLocation(location.place, location.game, location.scope)
    retire_outdated_copies(location)

    table = location.open()
    if settings.export.is_on:
        export_table_at(location, settings, report)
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
        exported_to=settings.export.catalog(location.data) if settings.export.is_on else None,
    )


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
