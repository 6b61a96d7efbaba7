"""Finds a game's table in the data directory, and says what to do when it is absent or damaged."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from gridsolve.core.amounts import format_bytes
from gridsolve.core.encoding import AnyEncoding
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import WHOLE, Scope, TableId
from gridsolve.errors import BadInput, BadRecord, CannotAccess, Damaged, NotSolved
from gridsolve.storage import lmdb_file
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb_file import FILE, Fields, NewerFormat
from gridsolve.storage.pages import PageTree
from gridsolve.storage.table import PROGRESS, SEAL, SETTINGS, SealedTable

_HUGE_STATES = 1e10


def folder_bytes(folder: Path) -> int:
    try:
        return sum(path.stat().st_size for path in folder.iterdir())
    except OSError:
        return 0


class TableLocation:
    """Where one game's table lies, or would."""

    def __init__(self, data: DataDirectory, game: AnyGame, scope: Scope = WHOLE, version: int | None = None) -> None:
        """The encoding is that of `version`, or else of the table that is there, or else the game's newest."""
        self.data, self.game = data, game
        encodings = game.encodings(scope)
        self.folder = data.tables / game.table_id(encodings[0]).folder_name
        if version is not None and version not in (known := [encoding.version for encoding in encodings]):
            raise BadInput(f"{game.id} has no encoding {version}, only {' and '.join(map(str, sorted(known)))}.")
        if version is None and len(encodings) > 1:
            with suppress(BadRecord, OSError):
                version = read_header(data, self.folder)[0]["encoding"]
        self.encoding: AnyEncoding = next((one for one in encodings if one.version == version), encodings[0])
        self.id = game.table_id(self.encoding)
        self.name = str(self.id)

    @property
    def header(self) -> Fields:
        layout = self.encoding.layout
        shape = {"key_words": layout.key_words, "subset_bits": layout.subset_bits}
        columns = {"columns": [list(column) for column in layout.columns]}
        return {"format": lmdb_file.FORMAT, "kind": "gridsolve table"} | self.id.header_fields() | shape | columns

    @property
    def is_sealed(self) -> bool:
        return (self.folder / SEAL).exists()

    @property
    def game_file(self) -> Fields:
        """What a run's settings keep, so that a user's game can be found again."""
        return {"file": self.game.id.file and str(self.game.id.file.path)}

    def within(self, data: DataDirectory) -> "TableLocation":
        return TableLocation(data, self.game, self.id.scope, self.id.encoding)

    def command(self, verb: str, *options: str) -> str:
        id, file = self.id, self.game.id.file
        words = [verb, str(file.path if file else id.game), id.size]
        if verb in ("solve", "verify"):
            words += [f"--{option}" for option in id.options]
            words += [f"--{name}={value}" for name, value in vars(id.scope).items() if value is not None]
        return f"`gridsolve {shlex.join([*words, *options, *self.data.arguments])}`"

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
            raise CannotAccess(f"Cannot read {error.filename}: {error.strerror}.") from None

    def require_own(self, header: Fields) -> None:
        if header == self.header:
            return
        if header.get("kind") == self.header["kind"]:
            stored = TableId.from_header(header)
            if stored in map(self.game.table_id, self.game.encodings(self.id.scope)) and stored != self.id:
                raise BadInput(f"{self.name} is here in encoding {stored.encoding}. Use another --data.")
            if replace(stored, rules=self.id.rules, encoding=self.id.encoding) == self.id:
                raise NewerFormat(f"it has encoding {stored.encoding} and rules {stored.rules}, unknown here")
        raise BadRecord(f"its file belongs to another table, {header.get('game')} {header.get('size')}")

    def open(self) -> SealedTable:
        with self.explaining_damage():
            if not self.is_sealed:
                raise self.not_solved()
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

    def not_solved(self) -> NotSolved:
        if self.data.is_busy(self.folder):
            return NotSolved(f"{self.name} is being solved. `gridsolve status` shows how far it is.")
        if self.folder.exists():
            with self.explaining_damage():
                self.unfinished()
            return NotSolved(f"{self.name} is not finished. Go on with {self.command('resume')}.")
        message, estimate = f"{self.name} is not solved.", self.encoding.estimate()
        if self.game.can_prove and (self.encoding.past_limit or estimate.states > _HUGE_STATES):
            disk = format_bytes(estimate.table_bytes)
            return NotSolved(
                f"{message} Its table would take about {disk}; search instead with {self.command('prove')}."
            )
        advice = self.encoding.past_limit or f"Solve it with {self.command('solve')}."
        return NotSolved(f"{message} {advice}")


def read_unfinished(data: DataDirectory, folder: Path) -> tuple[Fields, Fields, Fields]:
    """The header, settings and progress."""
    with data.reading_unsealed(folder) as snapshot:
        return snapshot.header, snapshot.fields(SETTINGS), snapshot.fields(PROGRESS)


def read_header(data: DataDirectory, folder: Path) -> tuple[Fields, Fields]:
    """The header and the settings, finished or not."""
    if (folder / SEAL).exists():
        table = SealedTable(folder)
        return table.header, table.settings
    return read_unfinished(data, folder)[:2]
