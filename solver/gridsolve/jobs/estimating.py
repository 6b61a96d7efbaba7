"""Estimates a solve or a proof, and holds a solve's estimate against what this machine has."""

from contextlib import suppress
from dataclasses import replace

from gridsolve.core.amounts import format_bytes
from gridsolve.core.encoding import AnyEncoding
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import Scope, Target
from gridsolve.errors import BadInput, BadRecord, GridsolveError
from gridsolve.inventory.selection import checked_scope, game_of
from gridsolve.jobs.proving import checked_request, provable_game
from gridsolve.runtime.budget import MOST_WORKERS
from gridsolve.runtime.host import usable_cores, usable_memory
from gridsolve.search.plan import ProofPlan, plan_proof
from gridsolve.search.results import Request
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.objects.address import S3
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation
from gridsolve.tables.plan import Plan, plan_table

_MOST_NODES = 10**9


def estimate_solve(
    place: Place, target: Target, nodes: int, cores: int | None, memory: str | int | None
) -> Plan:
    """Estimate a solve on so many nodes, each with these cores and this memory."""
    _check_machines(nodes, cores)
    game = game_of(target)
    scope = checked_scope(game, target.scope)
    encoding, forecast = _from_unfinished(place, game, scope) or (game.new_encoding(scope), None)
    has_store = place.store is not None
    planned = plan_table(game.id, encoding, forecast, nodes, cores, memory, has_store)
    is_for_this_machine = nodes == 1 and cores is None and not has_store
    if not is_for_this_machine:
        return planned
    lacking = [one for one in (_lack_of_disk(planned, place.data), _lack_of_memory(planned)) if one]
    if not lacking:
        return planned
    return replace(planned, shortage=f"It needs about {'. It also needs '.join(lacking)}.")


def _from_unfinished(
    place: Place, game: AnyGame, scope: Scope
) -> tuple[AnyEncoding, Fields] | None:
    """Return the encoding and the forecast of a solve that has begun. No bucket is asked."""
    with suppress(GridsolveError, BadRecord):
        if (place.address or "").startswith(S3):
            return None
        location = TableLocation(place, game, scope)
        if location.store.exists and not location.is_sealed:
            _, progress = location.unfinished()
            if forecast := progress.get("forecast"):
                return location.encoding, forecast
    return None


def estimate_proof(target: Target, first: str | None, nodes: int, cores: int | None) -> ProofPlan:
    """Estimate a proof of the winner on so many nodes, each with these cores."""
    _check_machines(nodes, cores)
    game = provable_game(target)
    if game.rules.has_cycles:
        raise BadInput(
            f"A proof of {game.id.name} cannot be estimated. Its positions repeat, "
            "so the search has no end if it is a draw. Leave out --prove to plan its table."
        )
    request = checked_request(game, Request(first=first))
    return plan_proof(game, request, nodes, cores or usable_cores())


def _check_machines(nodes: int, cores: int | None) -> None:
    if cores is not None and not 1 <= cores <= MOST_WORKERS:
        raise BadInput(f"--cores is the number on each node, from 1 to {MOST_WORKERS}.")
    if not 1 <= nodes <= _MOST_NODES:
        raise BadInput(f"--nodes must be from 1 to {_MOST_NODES:,}.")


def _lack_of_disk(planned: Plan, data: DataDirectory) -> str | None:
    with suppress(BadInput):  # A solve says why it cannot write there.
        free = data.require_local_and_writable()
        needed = planned.table_bytes + planned.export_bytes
        if needed > free:
            words = f"{format_bytes(needed)} of disk, and {data.path} has {format_bytes(free)} free"
            if planned.table_bytes <= free:
                words += ", which is enough with --no-export"
            return words
    return None


def _lack_of_memory(planned: Plan) -> str | None:
    needed, free = planned.least_memory_bytes, usable_memory()
    if needed > free:
        return f"{format_bytes(needed)} of memory, and {format_bytes(free)} is free"
    return None
