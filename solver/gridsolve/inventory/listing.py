"""Lists the tables and proofs that a place holds.

Each store says for itself what it is. One whose name is not that of what it holds is a user's copy,
and is not listed, resumed or removed. The exception is a store that lies just where a table of the
grid that is asked about belongs. That is in the way of a solve, so it counts as a damaged table.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple, TypeVar

from gridsolve.authoring.identity import name_for
from gridsolve.core.ids import GameName, Kind, Options, SolutionId
from gridsolve.core.paths import expanded
from gridsolve.core.size import parse_size
from gridsolve.core.text import plain
from gridsolve.errors import BadInput, BadRecord, Damaged, NotSolved
from gridsolve.games.names import RESERVED
from gridsolve.games.registry import game_file, is_file, open_game, table_name
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs
from gridsolve.storage.store import Store
from gridsolve.storage.table_store import TableStore
from gridsolve.tables.location import TableLocation

SomeStore = TypeVar("SomeStore", bound=Store)
OnDamage = Callable[[Damaged], None]
"""Is told of each damaged table or proof that a listing passes over."""

_ALL_OPTIONS = [Options(*choices) for choices in product((False, True), repeat=2)]


class Filter(NamedTuple):
    """Chooses all that is stored, or that of one game, or that of one grid."""

    game: GameName | None = None
    size: str | int | None = None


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
    game, size = wanted
    if game is None:
        return _tables_among(place.tables(), [])
    if is_file(game):
        return _tables_of_file(place, expanded(game), size)
    name, grid = table_name(game), _grid_of(wanted)
    expected = [SolutionId(name, grid, options) for options in _ALL_OPTIONS] if grid else []
    return [
        table
        for table in _tables_among(place.tables(f"{name}-{grid or ''}"), expected)
        if table.id.game == name and not table.id.source and grid in (None, table.id.size)
    ]


def stored_proofs(place: Place, wanted: Filter = EVERYTHING) -> list[Proofs]:
    """List the proofs of each grid, in order of game and size."""
    if wanted.game is not None and is_file(wanted.game):
        return []
    name = None if wanted.game is None else table_name(wanted.game)
    grid = _grid_of(wanted)
    expected = [SolutionId(name, grid, kind="proof")] if name and grid else []
    stores = place.proofs(f"{name}-{grid or ''}" if name else "")
    return [
        Proofs(place.data, SolutionId(id.game, id.size, kind="proof"))
        for _, id in _identified(stores, expected)
        if id.kind == "proof" and name in (None, id.game) and grid in (None, id.size)
    ]


def unidentified(place: Place, wanted: Filter = EVERYTHING) -> list[Unidentified]:
    """List the stores that cannot be identified, and whose names begin as wanted ones would."""
    game, size = wanted
    if game is None:
        prefix = ""
    elif is_file(game):
        prefix = f"{name_for(expanded(game), RESERVED)}-"
    else:
        prefix = f"{table_name(game)}-"
    stores = [Unidentified(store, "table") for store in place.tables(prefix)]
    stores += [Unidentified(store, "proof") for store in place.proofs(prefix)]
    if game is not None and size is not None:
        if is_file(game) and not expanded(game).exists():
            return []  # Nothing says how that game wrote its sizes.
        # Those that lie where the grid's whole tables or proofs belong are listed as such.
        listed = {table.store.name for table in stored_tables(place, wanted)}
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
    id = table.id
    file = game if game is not None and is_file(game) else None
    if not id.source:
        if file:
            raise NotSolved(f"{table.store.name} is not of the game in {file}.")
        return TableLocation(place, open_game(id.game, id.size, id.options), id.scope)
    if file is None:
        file = _remembered_file(table.store)
        # A file that the user did not name is run only if it is the very one that was solved.
        found = game_file(file) if file and Path(file).is_file() else None
        if file is None or found is None or not found.may_be(id.source):
            raise _changed(table, file)
    opened = open_game(file, id.size, id.options)
    if not opened.id.file or opened.id.file.digest != id.source:
        raise _changed(table, file)
    return TableLocation(place, opened, id.scope)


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
    return open_game(wanted.game, wanted.size).id.size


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


def _tables_of_file(place: Place, file: Path, size: str | int | None) -> list[StoredTable]:
    """List the tables of the game as it is now, and those that were solved from this path."""
    name = name_for(file, RESERVED)
    expected: list[SolutionId] = []
    if size is None:
        grids = None
    elif file.exists():
        id = open_game(file, size).id
        assert id.file
        grids = {id.size}
        expected = [SolutionId(name, id.size, one, source=id.file.digest) for one in _ALL_OPTIONS]
    else:  # What a deleted file left can still be removed.
        grids = {plain(str(size)), str(parse_size(str(size)))}
    return [
        table
        for table in _tables_among(place.tables(f"{name}-"), expected)
        if table.id.game == name
        and (grids is None or table.id.size in grids)
        and _is_of_file(table, file)
    ]


def _is_of_file(table: StoredTable, file: Path) -> bool:
    """Tell a file's own tables from those of another file that has the same name."""
    with suppress(BadRecord, OSError):
        _, settings = table.store.described()
        solved_from = settings.get("file")
        if solved_from and Path(solved_from).resolve() == file.resolve():
            return True
    with suppress(BadInput):
        now = open_game(file, table.id.size).id.file
        return now is not None and now.digest == table.id.source
    return False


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


def _changed(table: StoredTable, file: GameName | None) -> NotSolved:
    return NotSolved(
        f"{table.store.name} is of a game file that has since moved or changed: {file}."
    )
