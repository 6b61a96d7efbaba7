"""A run: one solve with its export, under settings that `resume` can take up again."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gridsolve.answers.outcomes import outcome_of_table
from gridsolve.api.catalogs import export_table_at
from gridsolve.core.values import OfGrid, Verdict
from gridsolve.jobs.settings import Settings
from gridsolve.runtime.progress import Report
from gridsolve.storage.directory import DataDirectory
from gridsolve.tables.adoption import adopt_earlier_table, retire_outdated_copies
from gridsolve.tables.location import TableLocation
from gridsolve.tables.repair import repair_table
from gridsolve.tables.solve import check_room, solve_table


@dataclass(frozen=True, kw_only=True)
class Solved(Verdict, OfGrid):
    """A finished table, and the verdict at its start."""

    states: int
    seconds: float
    """Spent on the table over all its runs, without the export."""
    digest: str
    winning_moves: tuple[str, ...]
    already_solved: bool
    exported_to: Path | None
    misere: bool | None = None
    depth: int | None = None
    start: str | None = None
    parallelism: float | None = None
    """Rows ÷ those of the longest chain of shards that wait for each other: the most that more cores can gain."""
    adopted: bool | None = None
    """True if a table that was stored under another identity of the game was checked in full and taken over."""
    starter: str | None = None
    """Who began, where the rules let either player begin."""


def check_solve(location: TableLocation, settings: Settings, force: bool) -> None:
    """Refuse what would fail later, before anything is changed."""
    if not location.is_sealed:
        check_room(
            location,
            settings.resources,
            force,
            settings.catalog(location.data) if settings.export else None,
        )
    check_export(location.data, settings)


def check_export(data: DataDirectory, settings: Settings) -> None:
    if settings.export:
        from gridsolve.datasets.catalog import require_catalog_folder

        require_catalog_folder(settings.catalog(data))


def run_solve(
    location: TableLocation, settings: Settings, force: bool, repair: bool, report: Report | None
) -> Solved:
    check_solve(location, settings, force)
    already_solved, store = location.is_sealed, location.store
    saved = asdict(settings) | location.game_file

    def before_sealing() -> None:
        if settings.export:
            store.set_pending_export(saved)

    adopted = False
    if repair or not already_solved:
        with store.locked():
            if repair and store.exists:
                already_solved &= not repair_table(location, settings.resources, saved, report)
            elif not store.exists and adopt_earlier_table(
                location, settings.resources, saved, report, before_sealing
            ):
                already_solved = adopted = True
                location = TableLocation(
                    location.data, location.game, location.scope
                )  # It has that one's encoding.
            elif not location.is_sealed:
                solve_table(location, settings.resources, saved, report, before_sealing)
    retire_outdated_copies(location)
    table = location.open()
    if settings.export:
        export_table_at(location, settings, None, report)
    store.set_pending_export(None)
    outcome = outcome_of_table(location, table)
    return Solved(
        outcome.game,
        outcome.size,
        **outcome.as_fields(),
        misere=outcome.misere,
        depth=outcome.depth,
        start=outcome.start,
        states=table.summary["states"],
        seconds=round(table.summary["seconds"], 3),
        digest=table.summary["digest"],
        parallelism=table.summary.get("parallelism"),
        winning_moves=outcome.winning_moves,
        already_solved=already_solved,
        adopted=adopted or None,
        starter=outcome.starter if outcome.by_starter else None,
        exported_to=settings.catalog(location.data) if settings.export else None,
    )


def resume_table(
    location: TableLocation, given: Mapping[str, Any], force: bool, report: Report | None
) -> Iterator[Solved]:
    if not location.is_sealed:
        with location.explaining_damage():
            saved = location.unfinished()[0]
    elif (pending := location.store.pending_export()) is None:
        return
    else:
        saved = pending or location.open().settings
    yield run_solve(location, Settings.saved(saved).overridden(**given), force, False, report)
