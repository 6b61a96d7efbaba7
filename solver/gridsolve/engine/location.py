"""Finds a game's table in the data directory, and says what to do when it is absent or damaged."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gridsolve.core.amounts import format_bytes
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.base import Game
from gridsolve.games.registry import FLATS_AND_STEEPS, GameFile, open_game, source_hash
from gridsolve.storage import lmdb_file
from gridsolve.storage.blocks import BadRecord
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_file import FILE, Fields, NewerFormat
from gridsolve.storage.pages import PageTree
from gridsolve.storage.table import PROGRESS, SEAL, SETTINGS, SealedTable

_HUGE_STATES = 1e10


@dataclass(frozen=True)
class Status:
    """A table or a proof in the data directory."""

    game: str
    size: str
    kind: str
    """`table` or `proof`."""
    state: str
    """`finished`, `running`, `interrupted` or `damaged`."""
    bytes: int
    grundy: bool = False
    phase: str | None = None
    fraction: float | None = None
    """How much of the phase is done, from 0 to 1."""
    states: int | None = None
    shards: int | None = None
    """How many steps of shards, or subproblems of a proof, are committed."""
    nodes: int | None = None
    digest: str | None = None
    detail: str | None = None


def header_of(game: Game[Any]) -> Fields:
    spec, layout = game.table_spec, game.layout
    return {
        "format": lmdb_file.FORMAT,
        "kind": "gridsolve table",
        "game": spec.name,
        "size": spec.size,
        "options": {"grundy": True} if spec.grundy else {},
        "source": spec.source and source_hash(spec.source),
        "rules": layout.rules,
        "encoding": layout.encoding,
        "key_words": layout.key_words,
        "subset_bits": layout.subset_bits,
        "columns": [list(column) for column in layout.columns],
    }


def folder_bytes(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.iterdir())
    except OSError:
        return 0


class TableLocation:
    """Where one game's table lies, or would."""

    def __init__(self, data: DataDirectory, game: Game[Any]) -> None:
        self.data, self.game, self.header = data, game, header_of(game)
        spec = game.table_spec
        self.name = f"{spec.name} {spec.size}"
        # An edited game gets a table of its own, so it is neither taken for solved nor overwrites anything.
        parts = [spec.name, spec.size, *self.header["options"], *([self.header["source"][:8]] if spec.source else [])]
        self.folder = data.tables / "-".join(parts)

    @property
    def is_sealed(self) -> bool:
        return (self.folder / SEAL).exists()

    def command(self, verb: str, *options: str) -> str:
        spec = self.game.table_spec
        grundy = ["--grundy"] if spec.grundy and verb == "solve" else []
        words = [verb, str(self.game.file or spec.name), spec.size, *grundy, *options, *self.data.arguments]
        return f"`gridsolve {shlex.join(words)}`"

    @contextmanager
    def explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except NewerFormat as error:
            raise Damaged(
                f"The table {self.name} in {self.folder} cannot be read: {error}. Upgrade gridsolve."
            ) from None
        except BadRecord as error:
            repair = self.command("solve", "--repair")
            raise Damaged(f"The table {self.name} is damaged: {error}.\nRepair it with {repair}.") from None
        except PermissionError as error:
            raise BadInput(f"Cannot read {error.filename}: {error.strerror}.") from None

    def require_own(self, header: Fields) -> None:
        if header == self.header:
            return
        if all(header.get(field) == self.header[field] for field in ("kind", "game", "size", "options", "source")):
            raise NewerFormat(f"it has encoding {header.get('encoding')} and rules {header.get('rules')}, unknown here")
        raise BadRecord(f"its file belongs to another table, {header.get('game')} {header.get('size')}")

    def open(self) -> SealedTable:
        with self.explaining_damage():
            if not self.is_sealed:
                raise self._not_solved()
            table = SealedTable(self.folder)
            self.require_own(table.header)
            return table

    def unfinished(self) -> tuple[Fields, Fields]:
        """The saved settings and the progress of a table that is not sealed."""
        header, settings, progress = read_unfinished(self.data, self.folder)
        self.require_own(header)
        return settings, progress

    def check_pages(self) -> None:
        """For the holder of the lock, before LMDB may open a table that is not sealed."""
        if not (self.folder / FILE).is_file():
            raise BadRecord(f"{FILE} is missing")
        PageTree(self.folder / FILE)
        self.unfinished()

    def _not_solved(self) -> NotSolved:
        if self.data.is_busy(self.folder):
            return NotSolved(f"{self.name} is being solved. `gridsolve status` shows how far it is.")
        if self.folder.exists():
            self.unfinished()
            return NotSolved(f"{self.name} is not finished. Go on with {self.command('resume')}.")
        message, estimate = f"{self.name} is not solved.", self.game.estimate()
        if not self.game.has_table or (estimate.states > _HUGE_STATES and self.game.spec.name in FLATS_AND_STEEPS):
            disk = format_bytes(estimate.table_bytes)
            return NotSolved(
                f"{message} Its table would take about {disk}; search instead with {self.command('prove')}."
            )
        return NotSolved(f"{message} Solve it with {self.command('solve')}.")


def read_unfinished(data: DataDirectory, folder: Path) -> tuple[Fields, Fields, Fields]:
    """The header, settings and progress."""
    with data.reading_unsealed(folder) as snapshot:
        return snapshot.header, snapshot.fields(SETTINGS), snapshot.fields(PROGRESS)


def status_of(data: DataDirectory, folder: Path) -> Status:
    name, size, *options = [*folder.name.split("-"), ""]
    known: dict[str, Any] = {"game": name, "size": size, "kind": "table", "bytes": folder_bytes(folder)}
    known["grundy"] = "grundy" in options
    try:
        if (folder / SEAL).exists():
            table = SealedTable(folder)
            header, summary = table.header, table.summary
            status = Status(**known, state="finished", states=summary["states"], digest=summary["digest"])
        else:
            header, _, progress = read_unfinished(data, folder)
            status = Status(
                **known,
                state="running" if data.is_busy(folder) else "interrupted",
                phase=progress["phase"],
                fraction=round(progress["done"] / max(progress["total"], progress["done"], 1), 4),
                states=progress["done"],
                shards=progress["steps"],
            )
        if (header.get("game"), header.get("size")) != (name, size):
            raise BadRecord("its file belongs to another table")
    except (BadRecord, OSError) as error:
        return Status(**known, state="damaged", detail=str(error))
    return status


def place_of(data: DataDirectory, folder: Path) -> TableLocation:
    """The place of a stored table, whichever game it is of."""
    name, size, *options = [*folder.name.split("-"), ""]
    if set(options) <= {"grundy", ""}:
        return TableLocation(data, open_game(name, size, "grundy" in options))
    try:
        if (folder / SEAL).exists():
            table = SealedTable(folder)
            header, settings = table.header, table.settings
        else:
            header, settings, _ = read_unfinished(data, folder)
    except BadRecord as error:
        raise Damaged(f"The table in {folder} is damaged: {error}. Solve its game file again with --repair.") from None
    # Only the very file that was solved is ever run.
    file = GameFile.read(settings["file"]) if Path(settings.get("file") or "").is_file() else None
    if file is None or source_hash(file.source) != header["source"]:
        raise NotSolved(f"{folder.name} is of a game file that has since moved or changed: {settings.get('file')}.")
    return TableLocation(data, open_game(settings["file"], size))
