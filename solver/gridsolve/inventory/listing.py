"""What a data directory holds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from gridsolve.authoring.identity import name_for
from gridsolve.core.ids import GRUNDY, MISERE, TableId
from gridsolve.core.paths import expanded
from gridsolve.core.size import parse_size
from gridsolve.core.text import plain
from gridsolve.errors import BadInput, BadRecord, Damaged, NotSolved
from gridsolve.games.names import RESERVED
from gridsolve.games.registry import GameName, game_file, is_file, open_game, table_name
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.disk.removal import marked_name
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.lmdb_store import folder_bytes
from gridsolve.storage.proofs import read_proofs
from gridsolve.storage.stores import table_store, table_stores
from gridsolve.storage.table_store import TableStore
from gridsolve.tables.location import TableLocation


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
    misere: bool | None = None
    depth: int | None = None
    start: str | None = None


class Stored(NamedTuple):
    """A folder of `tables` or `proofs`, with what its name says of it. A shared store has only the name."""

    folder: Path
    id: TableId


def stored_in(
    data: DataDirectory, parent: Path, game: GameName | None, size: str | int | None
) -> list[Stored]:
    """The tables or proofs of one grid, with any options and of any version of a game file. Or of one game, or all.

    A user's copy under another name is not listed, and so is never resumed or removed.
    """
    folders = (
        [parent / one.name for one in table_stores(data)]
        if parent == data.tables
        else data.stores(parent)
    )
    named = [
        Stored(folder, id) for folder in folders if (id := TableId.from_folder_name(folder.name))
    ]
    found = [one for one in named if not _is_dated_copy(data, one)]
    if game is not None and is_file(game):
        found = _of_file(data, found, expanded(game), size)
    elif game is not None:
        name, grid = table_name(game), None if size is None else open_game(game, size).id.size
        found = [
            one
            for one in found
            if one.id.game == name and not one.id.source and grid in (None, one.id.size)
        ]
    return sorted(
        found, key=lambda one: (one.id.game, [*map(int, one.id.size.split("x"))], one.folder.name)
    )


def _is_dated_copy(data: DataDirectory, stored: Stored) -> bool:
    """A date at the end of a copy's name reads as the digest that only a user's game has."""
    if not stored.id.source:
        return False
    if stored.folder.parent == data.proofs or stored.id.game in RESERVED:
        return True
    undated = stored.folder.name.removesuffix(f"-{stored.id.source}")
    if data.store is None and marked_name(stored.folder) == undated:
        return True
    with suppress(BadRecord, OSError):
        header, _ = table_store(data, stored.folder.name).described()
        return TableId.from_header(header).folder_name == undated
    return False


def _of_file(
    data: DataDirectory, tables: list[Stored], file: Path, size: str | int | None
) -> list[Stored]:
    """Those of the game as it is now, and those that were solved from this path. Another file may share its name."""
    name = name_for(file, RESERVED)
    if size is None:
        grids = None
    elif file.exists():
        grids = {open_game(file, size).id.size}
    else:  # what a deleted file left can still be removed
        grids = {plain(str(size)), str(parse_size(str(size)))}

    def is_of_file(stored: Stored) -> bool:
        with suppress(BadRecord, OSError):
            header, settings = table_store(data, stored.folder.name).described()
            is_copy, solved_from = (
                TableId.from_header(header).folder_name != stored.folder.name,
                settings.get("file"),
            )
            if not is_copy and solved_from and Path(solved_from).resolve() == file.resolve():
                return True
        with suppress(BadInput):
            now = open_game(file, stored.id.size).id.file
            return bool(now and stored.id.source and now.digest.startswith(stored.id.source))
        return False

    candidates = [
        one for one in tables if one.id.game == name and (grids is None or one.id.size in grids)
    ]
    return [*filter(is_of_file, candidates)]


def location_of(data: DataDirectory, stored: Stored, game: GameName | None = None) -> TableLocation:
    """Raises NotSolved if it is of a user's game whose file, given or remembered, is not the one that was solved."""
    id, file = stored.id, game if game is not None and is_file(game) else None
    if id.scope.start or (id.source and not file):
        store = table_store(data, stored.folder.name)
        try:
            header, settings = store.described()
        except BadRecord as error:
            header, settings = (
                _header_of_damaged(store, error, needs_settings=bool(id.source and not file)),
                {},
            )
        id, file = TableId.from_header(header), file or settings.get("file")
    changed = NotSolved(
        f"{stored.folder.name} is of a game file that has since moved or changed: {file}."
    )
    if id.source and (file is None or file != game):
        # A remembered file is run only if it is the very one that was solved.
        found = game_file(file) if file and Path(file).is_file() else None
        if found is None or not found.may_be(id.source):
            raise changed
    elif file and not id.source:
        raise NotSolved(f"{stored.folder.name} is not of the game in {file}.")
    opened = open_game(file or id.game, id.size, id.options)
    if id.source and not (opened.id.file and opened.id.file.digest.startswith(id.source)):
        raise changed
    return TableLocation(data, opened, id.scope)


def _header_of_damaged(store: TableStore, error: BadRecord, needs_settings: bool) -> Fields:
    """Return the header of a damaged table, from which the command that repairs it can be told."""
    if not needs_settings:
        with suppress(BadRecord):
            return store.salvaged_header()
    raise Damaged(
        f"The table in {store.where} is damaged: {error}. It no longer says which game file or start it is of. "
        "Add --repair to the `solve` that made it, or delete that folder."
    )


def locations_of(
    data: DataDirectory, game: GameName | None, size: str | int | None
) -> Iterator[TableLocation]:
    """The stored tables whose games can be built. A user's game needs the file that was solved."""
    for stored in stored_in(data, data.tables, game, size):
        with suppress(NotSolved, BadInput):
            yield location_of(data, stored, game)


def statuses(
    data: DataDirectory, game: GameName | None = None, size: str | int | None = None
) -> list[Status]:
    tables, proofs = (stored_in(data, parent, game, size) for parent in (data.tables, data.proofs))
    return [
        *(table_status(data, one) for one in tables),
        *(proof_status(data, one) for one in proofs),
    ]


def table_status(data: DataDirectory, stored: Stored) -> Status:
    store, id = table_store(data, stored.folder.name), stored.id
    status = Status(id.game, id.size, "table", "damaged", store.size, GRUNDY in id.options)
    status = replace(status, misere=MISERE in id.options or None, depth=id.scope.depth)
    try:
        if store.is_sealed:
            table = store.open()
            header, summary = table.header, table.summary
            detail = None if store.pending_export() is None else "its export is not finished"
            sound = replace(
                status,
                state="finished",
                states=summary["states"],
                digest=summary["digest"],
                detail=detail,
            )
        else:
            header, _, progress = store.unfinished()
            sound = replace(
                status,
                state="running" if store.is_busy else "interrupted",
                phase=progress["phase"],
                fraction=round(progress["done"] / max(progress["total"], progress["done"], 1), 4),
                states=progress["done"],
                shards=progress["steps"],
            )
        if TableId.from_header(header).folder_name != store.name:
            raise BadRecord("its file belongs to another table")
    except (BadRecord, OSError) as error:
        return replace(status, detail=str(error))
    return replace(sound, start=header.get("start"))


def proof_status(data: DataDirectory, stored: Stored) -> Status:
    folder, id = stored
    status = Status(id.game, id.size, "proof", "finished", folder_bytes(folder))
    try:
        settings, progress, outcome = read_proofs(data, folder)
    except Damaged as error:
        return replace(status, state="damaged", detail=str(error).partition("\n")[0])
    status = replace(status, shards=progress["steps"], nodes=progress["nodes"])
    if settings["questions"]:
        state = "running" if data.is_busy(folder) else "interrupted"
        status = replace(
            status, state=state, phase="proving", fraction=round(progress["fraction"], 4)
        )
    if not outcome:
        return status
    return replace(
        status, detail=f"{outcome['winner'].title()} wins, by {outcome.get('method', 'search')}"
    )
