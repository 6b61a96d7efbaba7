"""Says how far each stored table or proof has got."""

from dataclasses import dataclass, field, replace

from gridsolve.core.ids import SolutionId
from gridsolve.core.parameters import Parameter
from gridsolve.errors import BadRecord, Damaged
from gridsolve.inventory.listing import (
    EVERYTHING,
    Filter,
    StoredTable,
    stored_proofs,
    stored_tables,
    unidentified,
)
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import Proofs
from gridsolve.storage.store import Store


@dataclass(frozen=True)
class Status:
    """A stored table, or the proofs of a grid."""

    game: str
    """If damage hides what is stored, this is the name of its folder, and `size` is empty."""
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
    params: dict[str, Parameter] | None = field(default=None, hash=False)


def statuses(place: Place, wanted: Filter = EVERYTHING) -> list[Status]:
    found = [table_status(table) for table in stored_tables(place, wanted)]
    found += [proof_status(proofs) for proofs in stored_proofs(place, wanted)]
    for store, kind in unidentified(place, wanted):
        detail = "its header cannot be read"
        found.append(Status(store.name, "", kind, "damaged", store.size, detail=detail))
    return found


def table_status(table: StoredTable) -> Status:
    store = table.store
    status = _of_store(store, table.id)
    try:
        if store.is_sealed:
            opened = store.open()
            header = opened.header
            sound = replace(
                status,
                states=opened.summary["states"],
                digest=opened.summary["digest"],
                detail=None if store.pending_export() is None else "its export is not finished",
            )
        else:
            header, _, progress = store.unfinished()
            total = max(progress["total"], progress["done"], 1)
            sound = replace(
                _unfinished(status, store, progress["phase"], progress["done"] / total),
                states=progress["done"],
                shards=progress["steps"],
            )
        if SolutionId.from_header(header).folder_name != store.name:
            raise BadRecord("its file belongs to another table")
    except (BadRecord, OSError) as error:
        return replace(status, state="damaged", detail=str(error))
    return sound


def proof_status(proofs: Proofs) -> Status:
    status = _of_store(proofs.store, proofs.id)
    try:
        settings, progress, outcome = proofs.summary()
    except Damaged as error:
        return replace(status, state="damaged", detail=str(error).partition("\n")[0])
    status = replace(status, shards=progress["steps"], nodes=progress["nodes"])
    if settings["questions"]:
        status = _unfinished(status, proofs.store, "proving", progress["fraction"])
    if outcome and "winner" in outcome:
        method = outcome.get("method", "search")
        status = replace(status, detail=f"{_verdict_in_words(outcome)}, by {method}")
    return status


def _verdict_in_words(outcome: Fields) -> str:
    if outcome["winner"]:
        return f"{outcome['winner'].title()} wins"
    if outcome.get("result") == "draw":
        return "A draw"
    return "The first player wins" if outcome["wins"] else "The second player wins"


def _of_store(store: Store, id: SolutionId) -> Status:
    """Return the status of a store that is finished, without the figures of its contents."""
    return Status(
        id.game,
        id.size,
        id.kind,
        "finished",
        store.size,
        grundy=id.options.grundy,
        misere=id.options.misere or None,
        params=id.options.shown_params,
        depth=id.scope.depth,
        start=id.scope.start,
    )


def _unfinished(status: Status, store: Store, phase: str, fraction: float) -> Status:
    state = "running" if store.is_busy else "interrupted"
    return replace(status, state=state, phase=phase, fraction=round(fraction, 4))
