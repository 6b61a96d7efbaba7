"""A run: one solve with its export, or one proof, under settings that `resume` can take up again."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gridsolve.datasets.outcomes import outcome_of_table
from gridsolve.engine.location import TableLocation, place_of
from gridsolve.engine.progress import Progress, Report
from gridsolve.engine.solve import check_room, solve_table
from gridsolve.errors import BadInput
from gridsolve.games.base import Game
from gridsolve.games.registry import FLATS_AND_STEEPS, GameName, game_name, open_game
from gridsolve.runtime.budget import Resources
from gridsolve.search.kept import Proof, read_kept
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_file import Fields, replacing

if TYPE_CHECKING:
    from gridsolve.datasets.manifest import Entry

POSITIONS, MOST_POSITIONS = 5000, 2_000_000
EXPORT_PENDING = "export-pending"
"""A file beside a table, with the run's settings, from just before the table is sealed until it is exported."""


@dataclass(frozen=True)
class Solved:
    """A finished table. `wins` is for the player who begins, and `margin` is Flats minus Steeps."""

    game: str
    size: str
    states: int
    seconds: float
    """Spent on the table over all its runs, without the export."""
    digest: str
    wins: bool
    winner: str | None
    margin: int | None
    plies: int | None
    winning_moves: tuple[str, ...]
    already_solved: bool
    exported_to: Path | None


@dataclass(frozen=True)
class Settings:
    workers: int | None = None
    memory: str | int | None = None
    address: str | None = None
    ray: bool | None = None
    export: bool = True
    out: str | None = None
    positions: int = POSITIONS
    seed: int = 0

    def __post_init__(self) -> None:
        self.resources  # noqa: B018 (refuses bad values)
        if not 0 <= self.positions <= MOST_POSITIONS:
            raise BadInput(f"--positions must be from 0 to {MOST_POSITIONS:,}.")
        if not 0 <= self.seed < 2**53:
            raise BadInput("--seed must be from 0 to 2^53 - 1.")

    @property
    def resources(self) -> Resources:
        return Resources(self.workers, self.memory, self.address, self.ray)

    @classmethod
    def saved(cls, stored: Mapping[str, Any]) -> "Settings":
        return cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})

    def but(self, **given: Any) -> "Settings":
        """With the values that are not None. Choosing where to run drops the other way of choosing it."""
        given = {name: value for name, value in given.items() if value is not None}
        if "out" in given:
            given = {"export": True} | given | {"out": str(Path(given["out"]).expanduser().absolute())}
        if "ray" in given or "address" in given:
            given = {"ray": None, "address": None} | given
        return replace(self, **given)

    def catalog(self, data: DataDirectory) -> Path:
        return Path(self.out) if self.out else data.path / "export"


def check_solve(place: TableLocation, settings: Settings, force: bool) -> None:
    """Refuse what would fail later, before anything is changed."""
    if not place.is_sealed:
        check_room(place, settings.resources, force, settings.catalog(place.data) if settings.export else None)
    check_export(place.data, settings)


def check_export(data: DataDirectory, settings: Settings) -> None:
    if settings.export:
        from gridsolve.datasets.catalog import require_catalog_folder

        require_catalog_folder(settings.catalog(data))


def run_solve(place: TableLocation, settings: Settings, force: bool, repair: bool, report: Report | None) -> Solved:
    check_solve(place, settings, force)
    already_solved, pending = place.is_sealed, place.folder / EXPORT_PENDING
    saved = asdict(settings) | {"file": place.game.file and str(place.game.file)}

    def before_sealing() -> None:
        if settings.export:
            with replacing(pending) as draft:
                draft.write_text(json.dumps(saved))

    if repair or not already_solved:
        with place.data.locked(place.folder):
            if repair and place.folder.exists():
                from gridsolve.engine.repair import repair_table

                already_solved &= not repair_table(place, settings.resources, saved, report)
            elif not place.is_sealed:
                solve_table(place, settings.resources, saved, report, before_sealing)
    table = place.open()
    if settings.export:
        export_place(place, settings, None, report)
    with suppress(OSError):
        pending.unlink()
    outcome = outcome_of_table(place, table)
    return Solved(
        game=outcome.game,
        size=outcome.size,
        states=table.summary["states"],
        seconds=round(table.summary["seconds"], 3),
        digest=table.summary["digest"],
        wins=outcome.wins,
        winner=outcome.winner,
        margin=outcome.margin,
        plies=outcome.plies,
        winning_moves=outcome.winning_moves,
        already_solved=already_solved,
        exported_to=settings.catalog(place.data) if settings.export else None,
    )


def export_place(
    place: TableLocation, settings: Settings, datasets: Sequence[str] | None, report: Report | None
) -> "Entry":
    from gridsolve.datasets.catalog import updating
    from gridsolve.datasets.export import export_table
    from gridsolve.datasets.manifest import DATASETS

    # Corner the Lady is published as the table that it is a view of.
    place = place_of(place.data, place.folder) if place.game.spec != place.game.table_spec else place
    with updating(settings.catalog(place.data)) as catalog:
        sample = settings.positions, settings.seed
        return export_table(catalog, place, datasets or DATASETS, sample, settings.resources, report)


def searchable(game: GameName, size: str | int) -> Game[Any]:
    if game_name(game) not in FLATS_AND_STEEPS:
        raise BadInput(f"Search is for straight and articulated, not {game_name(game)}. Use `gridsolve solve`.")
    return open_game(game, size, beyond_limits=True)


def run_proof(
    data: DataDirectory, game: Game[Any], question: Fields, settings: Settings, report: Report | None
) -> Proof:
    game.parse(question["position"])
    from gridsolve.games.flats.game import FlatsAndSteeps
    from gridsolve.search.proof import prove_position

    assert isinstance(game, FlatsAndSteeps)
    started = time.monotonic()

    def tell(nodes: int, share: float) -> None:
        if report:
            seconds = time.monotonic() - started
            total, left = (int(nodes / share), seconds * (1 - share) / share) if share else (0, None)
            report(
                Progress(f"{game.spec.name} {game.spec.size}", "proving", nodes, total, "nodes", nodes / seconds, left)
            )

    return prove_position(data, game, question, settings.resources, asdict(settings.resources), tell)


def resume_table(
    place: TableLocation, given: Mapping[str, Any], force: bool, report: Report | None
) -> Iterator[Solved]:
    if not place.is_sealed:
        with place.explaining_damage():
            saved = place.unfinished()[0]
    else:
        try:
            saved = json.loads((place.folder / EXPORT_PENDING).read_bytes())
        except (OSError, ValueError):
            return
    yield run_solve(place, Settings.saved(saved).but(**given), force, False, report)


def resume_proofs(
    data: DataDirectory, folder: Path, given: Mapping[str, Any], report: Report | None
) -> Iterator[Proof]:
    saved = read_kept(data, folder).settings
    for question in saved["questions"]:
        yield run_proof(data, searchable(*folder.name.split("-")), question, Settings.saved(saved).but(**given), report)
