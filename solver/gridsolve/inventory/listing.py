"""Lists the tables and proofs that a place holds.

Each store says for itself what it is. One whose name is not that of what it holds is a user's copy,
and is not listed, resumed or removed. The exception is a store that lies just where a table of the
grid that is asked about belongs. That is in the way of a solve, so it counts as a damaged table.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple, TypeVar

from gridsolve.authoring.addresses import FileAddress
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GameName, Kind, Options, SolutionId
from gridsolve.core.parameters import GivenParams, Params, as_params
from gridsolve.core.size import parse_size
from gridsolve.core.text import plain
from gridsolve.errors import BadInput, BadRecord, Damaged, NotSolved
from gridsolve.games.names import RESERVED
from gridsolve.games.registry import (
    file_address,
    game_file,
    has_file,
    is_file,
    is_same_file,
    open_game,
    params_of,
    table_name,
)
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs
from gridsolve.storage.store import Store
from gridsolve.storage.table_store import TableStore
from gridsolve.tables.location import TableLocation

SomeStore = TypeVar("SomeStore", bound=Store)
OnDamage = Callable[[Damaged], None]
"""Is told of each damaged table or proof that a listing passes over."""

_ALL_OPTIONS = [Options(grundy, misere) for grundy, misere in product((False, True), repeat=2)]
_PLAYS = Options(), Options(misere=True)


class Filter(NamedTuple):
    """Chooses all that is stored, or that of one game, or that of one grid."""

    game: GameName | None = None
    size: str | int | None = None
    params: Params | None = None
    """If this is set, only what has these checked parameters is chosen."""

    @classmethod
    def of(cls, game: GameName | None, size: str | int | None, given: GivenParams) -> "Filter":
        """Return the filter for what a user names. With no parameters, it admits any."""
        if not given:
            return cls(game, size)
        if game is None:
            raise BadInput("--set needs a game.")
        return cls(game, size, params_of(game, as_params(given)))

    def admits_params_of(self, id: SolutionId) -> bool:
        return self.params in (None, id.options.params)

    def with_params(self, options: Iterable[Options]) -> list[Options]:
        """Give each of these options the chosen parameters, or none if any are admitted."""
        return [replace(one, params=self.params or ()) for one in options]


EVERYTHING = Filter()


class StoredTable(NamedTuple):
    store: TableStore
    id: SolutionId
    """It says which table belongs here. Only the header tells its versions for sure."""


class Unidentified(NamedTuple):
    """A store that is too damaged to say what it holds."""

    store: Store
    kind: Kind

    def as_error(self) -> Damaged:
        if self.kind == "table":
            remedy = "Add --repair to the `solve` that made it, or delete that folder."
        else:
            remedy = "Delete that folder, and prove again."
        return Damaged(f"{self.store.where} is damaged: its header cannot be read. {remedy}")


def stored_tables(place: Place, wanted: Filter = EVERYTHING) -> list[StoredTable]:
    """List tables in order of game and size, whatever their options and scopes.

    For a user's file, those of every version of it are listed.
    """
    game = wanted.game
    if game is None:
        return _tables_among(place.tables(), [])
    if address := file_address(game):
        return _tables_of_file(place, address, wanted)
    name, grid = table_name(game), _grid_of(wanted)
    expected = (
        [SolutionId(name, grid, options) for options in wanted.with_params(_ALL_OPTIONS)]
        if grid
        else []
    )
    return [
        table
        for table in _tables_among(place.tables(f"{name}-{grid or ''}"), expected)
        if table.id.game == name
        and not table.id.source
        and grid in (None, table.id.size)
        and wanted.admits_params_of(table.id)
    ]


def stored_proofs(place: Place, wanted: Filter = EVERYTHING) -> list[Proofs]:
    """List proofs in order of game and size, in normal and in misère play.

    For a user's file, those of every version of it are listed.
    """
    game = wanted.game
    if game is None:
        return _proofs_among(place, "", [])
    if address := file_address(game):
        return _proofs_of_file(place, address, wanted)
    name, grid = table_name(game), _grid_of(wanted)
    expected = (
        [SolutionId(name, grid, play, kind="proof") for play in wanted.with_params(_PLAYS)]
        if grid
        else []
    )
    return [
        proofs
        for proofs in _proofs_among(place, f"{name}-{grid or ''}", expected)
        if proofs.id.game == name
        and not proofs.id.source
        and grid in (None, proofs.id.size)
        and wanted.admits_params_of(proofs.id)
    ]


def readable_proofs(place: Place, wanted: Filter) -> list[Proofs]:
    """List the proofs that give answers: a shared store's, and then the data directory's."""
    return [proofs for one in place.with_proofs for proofs in stored_proofs(one, wanted)]


def unidentified(place: Place, wanted: Filter = EVERYTHING) -> list[Unidentified]:
    """List the stores that cannot be identified, and whose names begin as wanted ones would."""
    game, size, _ = wanted
    if game is None:
        prefix = ""
    elif address := file_address(game):
        prefix = f"{address.game_name(RESERVED)}-"
    else:
        prefix = f"{table_name(game)}-"
    stores = [Unidentified(store, "table") for store in place.tables(prefix)]
    stores += [Unidentified(store, "proof") for store in place.proofs(prefix)]
    if game is not None and size is not None:
        if is_file(game) and not has_file(game):
            return []  # Nothing says how that game wrote its sizes.
        # Those that lie where the grid's whole tables or proofs belong are listed as such.
        listed = {table.store.name for table in stored_tables(place, wanted)}
        listed |= {proofs.store.name for proofs in stored_proofs(place, wanted)}
        of_grid = f"{prefix}{_grid_of(wanted)}-"
        stores = [
            one
            for one in stores
            if one.store.name.startswith(of_grid) and one.store.name not in listed
        ]
    return [one for one in stores if one.store.identify() is None]


def location_of(place: Place, table: StoredTable, game: GameName | None = None) -> TableLocation:
    """Build the game of a stored table, from the file `game` or else the file that it remembers.

    Raises NotSolved if that is not the file that was solved.
    """
    opened = _game_of(table.id, game, lambda: _remembered_file(table.store))
    return TableLocation(place, opened, table.id.scope)


def game_of_proofs(proofs: Proofs, game: GameName | None = None) -> AnyGame:
    """Build the game of some proofs, as `location_of` does for a table."""
    return _game_of(proofs.id, game, lambda: proofs.summary().settings.get("file"))


def _game_of(
    id: SolutionId, game: GameName | None, remembered: Callable[[], str | None]
) -> AnyGame:
    file = game if game is not None and is_file(game) else None
    if not id.source:
        if file:
            raise NotSolved(f"{id.folder_name} is not of the game in {file}.")
        return open_game(id.game, id.size, id.options)
    if file is None:
        file = remembered()
        # A file that the user did not name is run only if it is the very one that was solved.
        found = game_file(file) if file and has_file(file) else None
        if file is None or found is None or not found.may_be(id.source):
            raise _changed(id, file)
    opened = open_game(file, id.size, id.options)
    if not opened.id.file or opened.id.file.digest != id.source:
        raise _changed(id, file)
    return opened


def finished_tables(
    place: Place, tables: Iterable[StoredTable], game: GameName | None, on_damage: OnDamage
) -> Iterator[TableLocation]:
    """Yield those of these tables that are sealed, and whose games can still be built."""
    for table in tables:
        try:
            with suppress(NotSolved, BadInput):
                location = location_of(place, table, game)
                if location.is_sealed:
                    yield location
        except Damaged as error:
            on_damage(error)


def _grid_of(wanted: Filter) -> str | None:
    """Return the size as gridsolve writes it, if there is one."""
    if wanted.game is None or wanted.size is None:
        return None
    return open_game(wanted.game, wanted.size, Options(params=wanted.params or ())).id.size


def _identified(
    stores: Iterable[SomeStore], expected: Iterable[SolutionId]
) -> list[tuple[SomeStore, SolutionId]]:
    """Pair each store with its id, and leave out copies.

    A store that lies where one of `expected` belongs has that id, however damaged it is.
    """
    by_name = {id.folder_name: id for id in expected}
    pairs = []
    for store in stores:
        id = by_name.get(store.name) or store.identify()
        if id and id.folder_name == store.name:
            pairs.append((store, id))
    return sorted(pairs, key=lambda pair: _order_of(pair[1]))


def _order_of(id: SolutionId) -> tuple[str, list[tuple[int, str]], str]:
    # Of two numbers, the shorter is the smaller.
    return id.game, [(len(side), side) for side in id.size.split("x")], id.folder_name


def _tables_among(stores: list[TableStore], expected: list[SolutionId]) -> list[StoredTable]:
    pairs = _identified(stores, expected)
    return [StoredTable(store, id) for store, id in pairs if id.kind == "table"]


def _proofs_among(place: Place, prefix: str, expected: list[SolutionId]) -> list[Proofs]:
    pairs = _identified(place.proofs(prefix), expected)
    return [Proofs(place, id) for _, id in pairs if id.kind == "proof"]


class _FileFilter:
    """Chooses what is stored for a user's game as it is now, and what was stored from its path."""

    def __init__(self, address: FileAddress, chosen: Filter) -> None:
        self._file = file = str(address)
        self._chosen = chosen
        size, options = chosen.size, Options(params=chosen.params or ())
        self.name = address.game_name(RESERVED)
        self.game = open_game(file, size, options) if size is not None and has_file(file) else None
        if size is None:
            self._grids = None
        elif self.game:
            self._grids = {self.game.id.size}
        else:  # What a deleted file left can still be removed.
            self._grids = {plain(str(size)), str(parse_size(str(size)))}

    def admits(self, id: SolutionId, saved_settings: Callable[[], Fields]) -> bool:
        """Tell the file's own stores from those of another file that has the same name."""
        if id.game != self.name or (self._grids is not None and id.size not in self._grids):
            return False
        if not self._chosen.admits_params_of(id):
            return False
        with suppress(BadRecord, Damaged, OSError):
            solved_from = saved_settings().get("file")
            if solved_from and is_same_file(solved_from, self._file):
                return True
        with suppress(BadInput):
            now = open_game(self._file, id.size, Options(params=id.options.params)).id.file
            return now is not None and now.digest == id.source
        return False


def _tables_of_file(place: Place, address: FileAddress, chosen: Filter) -> list[StoredTable]:
    wanted, expected = _FileFilter(address, chosen), []
    if wanted.game:
        id = wanted.game.proofs_id
        expected = [
            SolutionId(id.game, id.size, one, source=id.source)
            for one in chosen.with_params(_ALL_OPTIONS)
        ]

    def is_wanted(table: StoredTable) -> bool:
        return wanted.admits(table.id, lambda: table.store.described()[1])

    return [*filter(is_wanted, _tables_among(place.tables(f"{wanted.name}-"), expected))]


def _proofs_of_file(place: Place, address: FileAddress, chosen: Filter) -> list[Proofs]:
    wanted, expected = _FileFilter(address, chosen), []
    if wanted.game:
        expected = [
            replace(wanted.game.proofs_id, options=play) for play in chosen.with_params(_PLAYS)
        ]

    def is_wanted(proofs: Proofs) -> bool:
        return wanted.admits(proofs.id, lambda: proofs.summary().settings)

    return [*filter(is_wanted, _proofs_among(place, f"{wanted.name}-", expected))]


def _remembered_file(store: TableStore) -> str | None:
    try:
        _, settings = store.described()
    except BadRecord as error:
        raise Damaged(
            f"The table in {store.where} is damaged: {error}. "
            "It no longer says which game file it is of. "
            "Add --repair to the `solve` that made it, or delete that folder."
        ) from None
    return settings.get("file")


def _changed(id: SolutionId, file: GameName | None) -> NotSolved:
    return NotSolved(f"{id.folder_name} is of a game file that has since moved or changed: {file}.")
