"""Stores the arena's games in SQLite, one row each.

Changes are numbered, and each row has a checksum. The seal is one more row, which holds the number
of the last change and the XOR of all checksums, so that a missing game is noticed. The mark is a
file beside the database that repeats the number of the last change.

docs/reference/formats.md describes the format, which later versions must open.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import xxhash
from pydantic import TypeAdapter

from gridsolve.errors import Damaged, Unavailable
from gridsolve.storage.disk.access import require_local_and_writable
from gridsolve.storage.disk.locks import holding
from gridsolve.storage.disk.removal import replacing
from gridsolve.web.arena import format_1
from gridsolve.web.arena.match import Match

FILE = "arena.sqlite"
MARK = "last-change"
FORMAT = 3
_APPLICATION = int.from_bytes(b"GSAR")
_MATCH = TypeAdapter(Match)

_SCHEMA = (
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE games (change INTEGER PRIMARY KEY, record BLOB NOT NULL, "
    "checksum INTEGER NOT NULL)",
    "CREATE TABLE seal (change INTEGER NOT NULL, checksum INTEGER NOT NULL)",
    f"INSERT INTO seal VALUES (0, {xxhash.xxh3_64_intdigest(b'') >> 1})",
)


class _Stamp(NamedTuple):
    """The number of the change that wrote a row or the seal, and its checksum."""

    change: int
    checksum: int


def _checksum(change: int, record: bytes = b"") -> int:
    return xxhash.xxh3_64_intdigest(record, seed=change) >> 1  # SQLite's integers are signed


@contextmanager
def opened_store(folder: Path) -> Iterator["Store"]:
    """Yield the store in a folder, which no other server may use meanwhile.

    Raises CannotAccess if the folder is read-only or on a network disk, and Unavailable if another
    server has it.
    """
    require_local_and_writable(folder, "SQLite")
    busy = (
        f"Another server is using the arena in {folder}. Stop it, or give this one another --data."
    )
    with holding(folder / "lock", busy), closing(Store(folder)) as store:
        yield store


class Store:
    """The arena's database, which threads may share. Every game is checked as it opens."""

    matches: list[Match]
    """As they were on opening, in the order of their last change."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE
        self._mark = folder / MARK
        self._lock = threading.Lock()
        self._rows: dict[str, _Stamp] = {}
        with self._explaining_errors():
            if not self._file.exists():
                self._create()
            # SQLite would take it for a new database, and delete the log beside it.
            if not self._file.stat().st_size:
                raise self._damaged("it is empty")
            self._connection = sqlite3.connect(
                self._file, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            try:
                self._open()
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def save(self, match: Match) -> None:
        """Replace a game's row, or delete it if it is cancelled. Wait until it is on disk."""
        with self._lock, self._explaining_errors():
            with self._transaction():
                row, seal = self._write(match)
            self._remember(match.id, row, seal)
            self._write_mark()

    def _create(self) -> None:
        """Make an empty database under another name and rename it, so that none is half made."""
        if self._mark.exists():
            raise self._damaged("it is missing")
        with (
            replacing(self._file) as draft,
            closing(sqlite3.connect(draft, isolation_level=None)) as connection,
        ):
            connection.executescript(";".join(("BEGIN", *_SCHEMA, "COMMIT")))

    def _open(self) -> None:
        """Check the database and read its games, and bring an older format up to date."""
        application, version = map(self._pragma, ("application_id", "user_version"))
        if application != _APPLICATION or version < 1:
            raise self._damaged("it is not a gridsolve arena")
        if version > FORMAT:
            raise Damaged(
                f"The arena {self._file} has format {version}, newer than {FORMAT}. "
                "Upgrade gridsolve."
            )
        if (problem := self._pragma("integrity_check(1)")) != "ok":
            raise self._damaged(str(problem).splitlines()[-1])
        try:
            self.matches = self._read_format_1() if version == 1 else self._read()
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise self._damaged(f"a game cannot be read ({str(error).splitlines()[0]})") from None
        if version > 1 and self._seal.change < self._read_mark():
            raise self._damaged(
                f"its last changes are missing (to go on without them, delete {self._mark})"
            )
        for setting in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"):
            self._pragma(setting)
        if version == 1:
            self._migrate()
        elif version < FORMAT:  # Its records are sound as they are: they only lack parameters.
            self._pragma(f"user_version = {FORMAT}")
        self._write_mark()

    def _read(self) -> list[Match]:
        """Return the games, after checking each against its checksum and all against the seal."""
        ((last, sealed),) = self._connection.execute("SELECT change, checksum FROM seal")
        self._seal = _Stamp(last, _checksum(last))
        matches = []
        rows = self._connection.execute("SELECT change, record, checksum FROM games")
        for change, record, checksum in rows:
            if checksum != _checksum(change, record):
                raise ValueError("it fails its checksum")
            match = _MATCH.validate_json(record)
            matches.append(match)
            seal = _Stamp(last, self._seal.checksum ^ checksum)
            self._remember(match.id, _Stamp(change, checksum), seal)
        if self._seal.checksum != sealed:
            raise self._damaged("a game is missing")
        return matches

    def _read_format_1(self) -> list[Match]:
        rows = self._connection.execute("SELECT * FROM games ORDER BY rowid")
        return [format_1.match_of(row) for row in rows]

    def _migrate(self) -> None:
        """Rewrite format 1 in one transaction, so that a kill leaves one format or the other."""
        self._seal = _Stamp(0, _checksum(0))
        with self._transaction():
            for statement in ("DROP TABLE games", *_SCHEMA):
                self._connection.execute(statement)
            for match in self.matches:
                self._remember(match.id, *self._write(match))

    def _write(self, match: Match) -> tuple[_Stamp | None, _Stamp]:
        """Write a game and the seal. Return the stamps of its new row, if any, and of the seal."""
        change = self._seal.change + 1
        row = None
        sealed = self._seal.checksum ^ _checksum(self._seal.change) ^ _checksum(change)
        if old := self._rows.get(match.id):
            self._connection.execute("DELETE FROM games WHERE change = ?", [old.change])
            sealed ^= old.checksum
        if match.status != "cancelled":
            record = _MATCH.dump_json(match)
            row = _Stamp(change, _checksum(change, record))
            self._connection.execute(
                "INSERT INTO games VALUES (?, ?, ?)", [change, record, row.checksum]
            )
            sealed ^= row.checksum
        self._connection.execute("UPDATE seal SET change = ?, checksum = ?", [change, sealed])
        return row, _Stamp(change, sealed)

    def _remember(self, id: str, row: _Stamp | None, seal: _Stamp) -> None:
        """Keep the stamps that the next write will need."""
        self._seal = seal
        if row:
            self._rows[id] = row
        else:
            self._rows.pop(id, None)

    def _read_mark(self) -> int:
        """Return the number of the last change according to the mark, or 0 if it has none.

        The mark is a second witness, since SQLite drops the end of a damaged log without a word.
        """
        with suppress(FileNotFoundError, ValueError):
            return int(self._mark.read_bytes())
        return 0

    def _write_mark(self) -> None:
        """Update the mark if possible. It is not synced, since a mark that lags only says less."""
        with (
            suppress(OSError),
            os.fdopen(os.open(self._mark, os.O_WRONLY | os.O_CREAT, 0o666), "w") as mark,
        ):
            mark.write(f"{self._seal.change:020}\n")

    def _pragma(self, name: str) -> Any:
        """Run a PRAGMA statement, and return its first value if it has one."""
        rows = self._connection.execute(f"PRAGMA {name}").fetchall()
        return rows[0][0] if rows else None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._connection:  # commits, or rolls back
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turn SQLite's errors into Damaged or Unavailable."""
        try:
            yield
        except UnicodeDecodeError:  # SQLite's own message quotes the damage
            raise self._damaged("its schema is not text") from None
        except sqlite3.Error as error:
            # The low byte of an extended result code is the primary code.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self._damaged(str(error)) from None
            raise Unavailable(
                f"Cannot use the arena {self._file}: {error}. Every accepted move is kept."
            ) from None

    def _damaged(self, problem: str) -> Damaged:
        return Damaged(
            f"The arena {self._file} is damaged: {problem}.\n"
            "Restore its folder from a copy, or move the folder away to start anew."
        )
