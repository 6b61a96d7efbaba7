"""The arena's games in SQLite, one row each. docs/arena.md describes the format, which later versions must open."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from gridsolve.core.size import parse_size
from gridsolve.errors import Damaged, Unavailable
from gridsolve.games.flats.board import PLAYERS, Board
from gridsolve.storage.directory import holding, require_writable
from gridsolve.web.arena.game import Game, Seat

FILE = "arena.sqlite"
FORMAT = 1
_APPLICATION = int.from_bytes(b"GSAR")

_CREATE = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE games (
    id TEXT PRIMARY KEY NOT NULL,
    game TEXT NOT NULL CHECK (game IN ('straight', 'articulated')),
    size TEXT NOT NULL,
    position TEXT NOT NULL,
    flats TEXT,
    flats_token_hash TEXT,
    steeps TEXT,
    steeps_token_hash TEXT,
    seconds_per_move INTEGER NOT NULL,
    opened INTEGER NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('waiting', 'playing', 'finished')),
    winner TEXT CHECK (winner IN ('flats', 'steeps')),
    reason TEXT CHECK (reason IN ('no_move', 'time', 'resigned')),
    version INTEGER NOT NULL
);
CREATE INDEX games_by_status ON games (status);
COMMIT;
"""


@contextmanager
def opened_store(folder: Path) -> Iterator["Store"]:
    """Raises BadInput if the folder cannot be written, and Unavailable if another server has it."""
    require_writable(folder)
    busy = f"Another server is using the arena in {folder}. Stop it, or give this one another --data."
    with holding(folder / "lock", busy), closing(Store(folder / FILE)) as store:
        yield store


class Store:
    """A call returns once its change is on disk. Threads may share it."""

    def __init__(self, file: Path) -> None:
        self._file, self._lock = file, threading.Lock()
        with self._explaining():
            self._connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
            self._connection.row_factory = sqlite3.Row
            try:
                self._create_or_check()
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def save(self, game: Game) -> None:
        if game.status == "cancelled":
            self._run("DELETE FROM games WHERE id = ?", game.id)
            return
        seats = [field for seat in game.seats for field in ((seat.name, seat.token_hash) if seat else (None, None))]
        winner = None if game.winner is None else PLAYERS[game.winner]
        row = [game.id, *game.grid, str(game.board), *seats, game.seconds_per_move, game.opened]
        row += [game.status, winner, game.reason, game.version]
        # Replacing gives the row a new rowid, so rowids are in the order of the last change.
        self._run(f"REPLACE INTO games VALUES ({', '.join('?' * len(row))})", *row)

    def find(self, id: str) -> Game | None:
        return next(iter(self._games("id = ?", id)), None)

    def open_games(self) -> list[Game]:
        return self._games("status IN ('waiting', 'playing') ORDER BY opened")

    def last_finished(self, count: int) -> list[Game]:
        return self._games("status = 'finished' ORDER BY rowid DESC LIMIT ?", count)

    def results(self) -> list[tuple[str, str]]:
        """The winner's and the loser's name in every finished game."""
        rows = self._run("SELECT flats, steeps, winner FROM games WHERE status = 'finished'")
        return [(flats, steeps) if winner == "flats" else (steeps, flats) for flats, steeps, winner in rows]

    def _create_or_check(self) -> None:
        application, version, changes = map(self._pragma, ("application_id", "user_version", "schema_version"))
        if (application, version, changes) == (0, 0, 0):
            self._connection.executescript(_CREATE)
        elif application != _APPLICATION or version < 1:
            raise self._damaged("it is not a gridsolve arena")
        elif version > FORMAT:
            raise Damaged(
                f"The arena {self._file} has format {version}, which is newer than {FORMAT}. Upgrade gridsolve."
            )
        elif (problem := self._pragma("quick_check(1)")) != "ok":
            raise self._damaged(problem.splitlines()[-1])
        for setting in ("journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"):
            self._run(f"PRAGMA {setting}")

    def _pragma(self, name: str) -> Any:
        return self._run(f"PRAGMA {name}")[0][0]

    def _games(self, condition: str, *values: object) -> list[Game]:
        return [self._game(row) for row in self._run(f"SELECT * FROM games WHERE {condition}", *values)]

    def _game(self, row: sqlite3.Row) -> Game:
        try:
            board = Board(parse_size(row["size"]), row["game"] == "articulated").play(row["position"])
            flats, steeps = (Seat(row[side], row[f"{side}_token_hash"]) if row[side] else None for side in PLAYERS)
            winner = PLAYERS.index(row["winner"]) if row["status"] == "finished" else None
            timing = int(row["seconds_per_move"]), int(row["opened"])
            return Game(
                row["id"], board, (flats, steeps), *timing, row["status"], winner, row["reason"], row["version"]
            )
        except (ValueError, TypeError, IndexError, AttributeError) as error:
            raise self._damaged(f"a game cannot be read ({error})") from None

    def _run(self, statement: str, *values: object) -> list[sqlite3.Row]:
        with self._lock, self._explaining():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self._damaged(str(error)) from None
            raise Unavailable(f"Cannot use the arena {self._file}: {error}. Every accepted move is kept.") from None

    def _damaged(self, problem: str) -> Damaged:
        return Damaged(
            f"The arena {self._file} is damaged: {problem}.\n"
            "Restore it from a copy, or move its folder away to start anew."
        )
