"""Rebuilds results/ with gridsolve itself, from the plans in configs/.

    python scripts/rebuild_results.py --data DIR
        Compute what results/ lacks, and keep the rest.
    python scripts/rebuild_results.py --data DIR --again 60
        Also compute each grid that is estimated to take under a CPU minute.
    python scripts/rebuild_results.py --data DIR --again inf
        Compute everything. That takes hours on two cores, and 13 GB.
    python scripts/rebuild_results.py --data DIR --no-solve --add OTHER_DIR
        Compute nothing, and take in the results of another data directory too.

Every finished table and proof in DIR and in each OTHER_DIR is held against the row that results/
has, and any disagreement stops the script. One from DIR replaces that row unless it says less, and
one from OTHER_DIR only if it says more.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from shutil import copytree, rmtree
from tempfile import TemporaryDirectory
from typing import Annotated, NoReturn

import typer

from gridsolve import BadInput
from gridsolve.answers.outcomes import (
    Outcome,
    are_compatible,
    completeness,
    outcome_of_table,
    sides_of,
)
from gridsolve.answers.winners import legend_of, proved_outcomes
from gridsolve.core.ids import WHOLE, SolutionId
from gridsolve.core.size import expand_sizes
from gridsolve.datasets import pictures
from gridsolve.datasets.catalog import Catalog, updating
from gridsolve.datasets.export import export_outcome, export_table
from gridsolve.datasets.homes import home_at
from gridsolve.datasets.manifest import key_of, key_of_outcome
from gridsolve.datasets.positions import Sample
from gridsolve.games.registry import open_game
from gridsolve.inventory.listing import finished_tables, stored_proofs, stored_tables
from gridsolve.inventory.selection import game_of, table_to_solve
from gridsolve.jobs.exporting import Contents, TableExport
from gridsolve.jobs.plans import read_plan
from gridsolve.jobs.settings import DEFAULT_POSITIONS, ExportSettings, Settings
from gridsolve.jobs.steps import Step
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
PLANS = "published.toml", "variants.toml", "winners.toml"
CLASSIC_GAMES = "straight", "articulated", "wythoff", "domineering", "fibonacci"
MOST_STATES = 200_000
"""Larger tables, and those of other games, are published by their outcome alone."""
SHOWCASES = {
    SolutionId("straight", "4x4"),
    SolutionId("articulated", "4x4"),
    SolutionId("wythoff", "8x8"),
}
PICTURED, PICTURED_SIZES = ["straight", "articulated"], "1..8x1..8"


def main(
    data: Annotated[Path, typer.Option(help="Where the tables and proofs go.")],
    add: Annotated[
        list[Path] | None, typer.Option(help="Another data directory to take results from.")
    ] = None,
    again: Annotated[
        float, typer.Option(help="Also compute grids whose tables take fewer CPU seconds.")
    ] = 0,
    solve: Annotated[bool, typer.Option(help="Run the plans.")] = True,
    results: Annotated[Path, typer.Option(help="The catalog to rebuild.")] = RESULTS,
) -> None:
    with TemporaryDirectory() as temporary:
        draft = Path(copytree(results, Path(temporary) / "results"))
        with updating(home_at(draft)) as catalog:
            for other in add or ():
                take_from(Place.of(other), catalog, replaces_equal=False)
            if solve:
                compute(Place.of(data), rows_of(catalog), again)
            take_from(Place.of(data), catalog, replaces_equal=True)
            draw_picture(catalog)
        rmtree(results)
        copytree(draft, results)


def rows_of(catalog: Catalog) -> dict[SolutionId, Outcome]:
    return {entry.key: entry.outcome for entry in catalog.manifest.tables if entry.outcome}


def compute(place: Place, rows: dict[SolutionId, Outcome], again: float) -> None:
    settings = Settings(export=ExportSettings(wanted=False))
    for step in (step for name in PLANS for step in read_plan(ROOT / "configs" / name).steps):
        name, size, options, _ = game_of(step.target).id
        key = key_of(SolutionId(name, size, options))
        is_due = is_lacking(step, rows.get(key)) or is_quick(step, place, again)
        if is_worth_a_row(key) and is_due:
            work = step.prepared(place, settings)
            work(None)
            print(step.verb, name, size, *options.names, flush=True)


def is_classic(key: SolutionId) -> bool:
    return key.game in CLASSIC_GAMES and not key.options.misere


def is_worth_a_row(key: SolutionId) -> bool:
    """The single rows and columns of the other games are solved in an instant, and would double the
    catalog.
    """
    return is_classic(key) or min(sides_of(key.size)) > 1


def is_quick(step: Step, place: Place, seconds: float) -> bool:
    """A proof takes less than the table of its grid, so one estimate serves both."""
    if seconds in (0, math.inf):
        return bool(seconds)
    try:
        return table_to_solve(place, step.target).encoding.estimate().cpu_seconds < seconds
    except BadInput:
        return False


def is_lacking(step: Step, row: Outcome | None) -> bool:
    if row is None:
        return True
    if len(open_game(row.game, row.size).rules.starters) > 1 and not row.by_starter:
        return True
    if step.verb == "prove":
        lacks_value = row.margin is None and row.plies is None
        lacks_grundy = step.target.options.grundy and row.grundy is None
        return lacks_grundy or (step.request.margin and lacks_value)
    return row.method != "table"


def found_in(place: Place) -> Iterator[tuple[SolutionId, Outcome, TableLocation | None]]:
    """Whole tables of the built-in games, and proofs."""
    for table in finished_tables(place, stored_tables(place), None, stop):
        if table.id.scope == WHOLE and not table.id.source and is_worth_a_row(key_of(table.id)):
            yield key_of(table.id), outcome_of_table(table, table.open()), table
    for proofs, outcome in proved_outcomes(stored_proofs(place), None, stop):
        if not proofs.id.source:
            yield key_of_outcome(outcome), outcome, None


def take_from(place: Place, catalog: Catalog, replaces_equal: bool) -> None:
    rows, checked = rows_of(catalog), 0
    for key, outcome, table in found_in(place):
        if row := rows.get(key):
            checked += 1
            if not agree(row, outcome):
                stop(
                    f"{key} in {place.data.path} disagrees with the published "
                    f"row:\n{outcome}\n{row}"
                )
        candidates = [outcome, row or outcome] if replaces_equal else [row or outcome, outcome]
        best = max(candidates, key=lambda one: completeness(replace(one, certified=None)))
        if table and best is outcome:
            datasets, sample = datasets_for(table, outcome), Sample(DEFAULT_POSITIONS, 0)
            settings = Settings(export=ExportSettings(out=catalog.home.address))
            export = TableExport(table, settings, Contents(datasets))
            export_table(catalog, table, datasets, sample, export.write_files)
            export.files.close()
        rows[key] = replace(best, certified=any(one.certified for one in candidates) or None)
        has_new_cost = row and row.search_nodes is None and best.search_nodes is not None
        if has_new_cost or rows[key] != (best if table and best is outcome else row):
            export_outcome(catalog, rows[key])
    print(
        f"{place.data.path}: {checked} results agree with rows that were there, "
        f"which are now {len(rows)}."
    )


def agree(row: Outcome, other: Outcome) -> bool:
    same_table = (
        row.encoding != other.encoding or row.grundy != other.grundy or row.digest == other.digest
    )
    moves_fit = all(
        {*some.winning_moves} <= {*every.winning_moves}
        for some, every in ((row, other), (other, row))
        if every.moves_complete
    )
    return are_compatible(row, other) and same_table and moves_fit


def datasets_for(table: TableLocation, outcome: Outcome) -> list[str]:
    is_small = (outcome.states or 0) <= MOST_STATES and is_classic(key_of(table.id))
    return ["pairs", *["states"] * is_small, *["positions"] * (key_of(table.id) in SHOWCASES)]


def draw_picture(catalog: Catalog) -> None:
    rows, sizes = rows_of(catalog), expand_sizes([PICTURED_SIZES])
    found = [
        [rows[key] for size in sizes if (key := SolutionId(game, size)) in rows]
        for game in PICTURED
    ]
    chart = pictures.winners([*map(legend_of, PICTURED, found)])
    pictures.save(chart, Path(catalog.home.address, "winners.png"))


def stop(reason: object) -> NoReturn:
    raise SystemExit(str(reason))


if __name__ == "__main__":
    typer.run(main)
