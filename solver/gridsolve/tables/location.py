"""Finds a game's table, and says what to do when it is absent or damaged."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from gridsolve.core.amounts import format_bytes
from gridsolve.core.encoding import AnyEncoding
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import WHOLE, Scope, SolutionId
from gridsolve.core.text import command_line
from gridsolve.errors import (
    BadInput,
    BadRecord,
    CannotAccess,
    Damaged,
    MissingState,
    NotSolved,
    OtherMoves,
    Unavailable,
    WrongValue,
)
from gridsolve.runtime.budget import Resources
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb.lmdb_file import Fields, NewerFormat
from gridsolve.storage.place import Place
from gridsolve.storage.table import Table
from gridsolve.storage.table_store import TableStore
from gridsolve.tables.literal import check_games

_HUGE_STATES = 1e10
_SEEDED_GAMES, _BRUTE_FORCE_MOVES = 8, 200

_agreeing: set[object] = set()
"""The tables that have passed the seeded games, each with the game that it passed them for."""


class TableLocation:
    """Where one game's table lies, or would lie if it were solved."""

    def __init__(
        self,
        place: Place,
        game: AnyGame,
        scope: Scope = WHOLE,
        version: int | None = None,
        store: TableStore | None = None,
        source: str | None = None,
    ) -> None:
        """Find the table, without reading it.

        `version` asks for an encoding. Without it, that is the stored table's or the game's choice.
        `store` takes the place of the usual one, as a repair's replacement does.
        `source` is for a table that was stored under another digest than the game has today.
        """
        self.place = place
        self.game = game
        self.scope = scope
        self._version = version
        self._source = source
        self._encodings = game.encodings(scope)
        known = sorted(encoding.version for encoding in self._encodings)
        if version is not None and version not in known:
            choices = " and ".join(map(str, known))
            raise BadInput(f"{game.id} has no encoding {version}, only {choices}.")
        # The names do not depend on the encoding, so they need not wait for the choice of one.
        self._any_id = self._id_of(self._encodings[0])
        self.name = str(self._any_id)
        self.store = store or place.table(self._any_id.folder_name)

    @property
    def data(self) -> DataDirectory:
        return self.place.data

    @cached_property
    def encoding(self) -> AnyEncoding:
        """The table's encoding. Choosing one for a new table may take a census of the game."""
        version = self._version
        if version is None and len(self._encodings) > 1:
            with suppress(BadRecord, OSError):
                if self.store.exists:
                    header, _ = self.store.described()
                    version = header["encoding"]
        stored = [one for one in self._encodings if one.version == version]
        return stored[0] if stored else self.game.new_encoding(self.scope)

    @cached_property
    def id(self) -> SolutionId:
        return self._id_of(self.encoding)

    @property
    def possible_ids(self) -> list[SolutionId]:
        """The id that the table would have in each of the game's encodings."""
        return [self._id_of(encoding) for encoding in self._encodings]

    def _id_of(self, encoding: AnyEncoding) -> SolutionId:
        id = self.game.table_id(encoding)
        return replace(id, source=self._source) if self._source else id

    def accepts_encoding(self, version: int) -> bool:
        """Say whether the caller asked for this encoding, or for none."""
        return self._version in (None, version)

    def stored_as(self, source: str, version: int) -> "TableLocation":
        """Return where the game's table lies under another digest. Nothing may answer from it."""
        return TableLocation(self.place, self.game, self.scope, version, source=source)

    def within(self, data: DataDirectory) -> "TableLocation":
        """Return where the same table lies in a data directory."""
        version = self.encoding.version
        return TableLocation(Place(data), self.game, self.scope, version, source=self._source)

    @property
    def header(self) -> Fields:
        """The header that the table must have."""
        layout = self.encoding.layout
        return {
            "format": layout.format,
            **self.id.header(),
            "key_words": layout.key_words,
            "subset_bits": layout.subset_bits,
            "columns": [list(column) for column in layout.columns],
        }

    @property
    def is_sealed(self) -> bool:
        return self.store.is_sealed

    def command(self, verb: str, *options: str) -> str:
        """Return the command that does something to this table, for a message to suggest."""
        id, file = self._any_id, self.game.id.file
        words = [verb, file.game if file else id.game, id.size]
        if verb in ("solve", "verify", "prove"):
            words += id.options.flags
        if verb in ("solve", "verify"):
            words += [f"--{name}={value}" for name, value in id.scope.given.items()]
        return command_line(*words, *options, *self.store.arguments, *self.data.arguments)

    @contextmanager
    def explaining_damage(self) -> Iterator[None]:
        """Turn the faults of records into errors that name the table and the remedy."""
        try:
            yield
        except NewerFormat as error:
            raise Damaged(
                f"The table {self.name} in {self.store.where} cannot be read: {error}. "
                "Upgrade gridsolve."
            ) from None
        except BadRecord as error:
            repair = self.command("solve", "--repair")
            raise Damaged(
                f"The table {self.name} is damaged: {error}.\nRepair it with {repair}."
            ) from None
        except PermissionError as error:
            raise CannotAccess(f"Cannot read {error.filename}: {error.strerror}.") from None

    def require_own(self, header: Fields) -> None:
        """Raise the error that fits if a stored header is not this table's."""
        if header == self.header:
            return
        if header.get("kind") == self.header["kind"]:
            self._refuse_other_versions(SolutionId.from_header(header))
        raise BadRecord(
            f"its file belongs to another table, {header.get('game')} {header.get('size')}"
        )

    def _refuse_other_versions(self, stored: SolutionId) -> None:
        """Raise an error if the stored table is of this grid, in other rules or encoding."""
        id = self.id
        if stored != id and stored in self.possible_ids:
            option = "--store" if self.store.arguments else "--data"
            raise BadInput(
                f"{self.name} is here in encoding {stored.encoding}. Use another {option}."
            )
        if stored != id and id.source and replace(stored, rules=id.rules) == id:
            raise BadInput(
                f"{self.name} was solved under version {stored.rules} of its rules, "
                f"and they are now version {id.rules}. "
                f"Delete it with {self.command('remove')}, or use another --data."
            )
        if replace(stored, rules=id.rules, encoding=id.encoding) == id:
            raise NewerFormat(
                f"it has encoding {stored.encoding} and rules {stored.rules}, unknown here"
            )

    def open(self) -> Table:
        """Open the finished table. Raises NotSolved, Damaged or OtherMoves."""
        with self.explaining_damage():
            if not self.is_sealed:
                raise self.not_solved()
            table = self.store.open()
            self.require_own(table.header)
            self._require_same_moves(table.settings, table)
            return table

    def unfinished(self) -> tuple[Fields, Fields]:
        """Return the saved settings and the progress of a table that is not sealed."""
        header, settings, progress = self.store.unfinished()
        self.require_own(header)
        self._require_same_moves(settings)
        return settings, progress

    @property
    def has_other_moves(self) -> bool:
        """Whether the table here has the game's identity, but no longer its moves."""
        try:
            if self.game.id.file and self.is_sealed:
                table = self.store.open()
                self._require_same_moves(table.settings, table)
            elif self.game.id.file and self.store.exists:
                self._require_same_moves(self.store.unfinished().settings)
        except OtherMoves:
            return True
        except (BadRecord, OSError):
            pass  # Opening it will tell of the damage.
        return False

    def agrees_in_seeded_games(self, table: Table) -> bool:
        """Say whether a table has the values that the rules give, in a few random games."""
        question = self.game.id, table.seed, table.summary["digest"]
        if question not in _agreeing:
            try:
                check_games(self.encoding, table.read, 0, _SEEDED_GAMES, _BRUTE_FORCE_MOVES)
            except (MissingState, WrongValue):
                return False
            _agreeing.add(question)
        return True

    def _require_same_moves(self, settings: Fields, table: Table | None = None) -> None:
        """Raise OtherMoves if a user's game has changed in a way that its digest does not show."""
        # A table under another digest is exempt, since it is only opened to be checked in full.
        if not (file := self.game.id.file) or self._source:
            return
        if "fingerprint" in settings:
            is_same = settings["fingerprint"] == file.fingerprint
        else:  # Version 1.1 and before stored none.
            is_same = table is None or self.agrees_in_seeded_games(table)
        if not is_same:
            raise OtherMoves(
                f"{self.name} was solved when its game gave other moves, though its files are "
                "the same. Perhaps a package that it imports has changed. To solve it afresh, "
                "raise the game's `version`, which keeps the old table, "
                f"or delete that with {self.command('remove')}."
            )

    def check_unfinished(self) -> None:
        """Check a table that is not sealed before writing to it. The caller holds its lock."""
        self.store.check_unfinished()
        self.unfinished()

    def not_solved(self) -> NotSolved:
        """Return the error that says why the table cannot be read yet, and what to do."""
        if self.store.is_busy:
            return NotSolved(
                f"{self.name} is being solved. {self.command('status')} shows how far it is."
            )
        if self.store.exists:
            with self.explaining_damage():
                self.unfinished()
            return NotSolved(f"{self.name} is not finished. Go on with {self.command('resume')}.")
        return NotSolved(f"{self.name} is not solved. {self.how_to_solve()}")

    def how_to_solve(self) -> str:
        """Return the command that makes this table, or else why none would work here."""
        encoding = self.encoding
        if self.game.search_always_ends and (
            encoding.past_limit or encoding.rough_states() > _HUGE_STATES
        ):
            disk = format_bytes(encoding.estimate().table_bytes)
            return (
                f"Its table would take about {disk}; search instead with {self.command('prove')}."
            )
        if encoding.past_limit:
            return encoding.past_limit
        estimate, free = encoding.estimate(), self._free_bytes()
        if estimate.table_bytes > free:
            disk = format_bytes(estimate.table_bytes)
            return f"Its table would take about {disk}, and {format_bytes(free)} is free."
        if estimate.task_bytes > (memory := Resources().budget):
            return (
                f"Solving it would take more than the {format_bytes(memory)} of memory "
                "that there is to spare here."
            )
        options = ["--no-export"] if estimate.table_bytes + estimate.export_bytes > free else []
        return f"Solve it with {self.command('solve', *options)}."

    def _free_bytes(self) -> float:
        """Return the free space. A place that cannot be written says so when someone tries."""
        try:
            return self.store.room().free_bytes
        except (BadInput, Unavailable):
            return math.inf
