"""One step on one shard: what a worker is told, what it reads, and where its output goes."""

import functools
import pickle
import pkgutil
import secrets
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np

from gridsolve.core.encoding import AnyEncoding
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GameId, Scope
from gridsolve.errors import BadRecord, Unavailable
from gridsolve.runtime import worker
from gridsolve.storage.codecs.array_cache import ArrayCache
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.table import DISCOVERED, SOLVED, shard_key
from gridsolve.storage.table_store import WorkerAccess
from gridsolve.tables.post import Mail, Posted

Read = Callable[[bytes], Buffer]
Result = TypeVar("Result")

_RECEIPTS = {"discover": DISCOVERED, "solve": SOLVED}
_SHUFFLE_STEPS = "gridsolve.tables.shuffle_tasks:ShuffleTask"
_CYCLE_STEPS = "gridsolve.tables.cycles.tasks:CycleTask"
_FETCHED_SHARE, _FETCHES_AT_ONCE = 0.3, 8
_fetched = ArrayCache()


class Recipe(NamedTuple):
    """All that a worker needs to build the same encoding."""

    entry: Callable[[GameId], AnyGame]
    game: GameId
    scope: Scope
    version: int

    @classmethod
    def of(cls, game: AnyGame, encoding: AnyEncoding) -> "Recipe":
        return cls(type(game), game.id, encoding.scope, encoding.version)

    def opened(self) -> tuple[AnyGame, AnyEncoding]:
        return _opened(self)  # type: ignore[arg-type]


@functools.lru_cache(maxsize=4)
def _opened(recipe: Recipe) -> tuple[AnyGame, AnyEncoding]:
    game = recipe.entry(recipe.game)
    encodings = game.encodings(recipe.scope)
    return game, next(one for one in encodings if one.version == recipe.version)


@dataclass(frozen=True)
class Context:
    """What is the same for every step of a run."""

    recipe: Recipe
    seed: int
    access: WorkerAccess | None
    """None if the workers cannot see the table, so that its records pass through the driver."""
    run: int = field(default_factory=lambda: secrets.randbits(62))
    """Names what workers keep between tasks.

    No record changes during a run, so that is never out of date.
    """

    @property
    def unpacked_bytes(self) -> int:
        """What this worker may keep of unpacked shards."""
        keeps_fetched = self.access is not None and self.access.is_remote
        return int(worker.kept_bytes() * (1 - _FETCHED_SHARE if keeps_fetched else 1))

    @functools.cached_property
    def _pickled(self) -> bytes:
        return pickle.dumps((self.recipe, self.seed, self.access, self.run))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it once and unpickle it once, though it goes with every task."""
        return _unpickled_context, (self._pickled,)


@functools.lru_cache(maxsize=4)
def _unpickled_context(pickled: bytes) -> Context:
    return Context(*pickle.loads(pickled))


class UnreadByWorker(BadRecord):
    """A worker found a record missing or damaged. That may be the fault of its own machine.

    Its arguments are what the worker found, its host, and the table's access, the method of it
    that failed and the record's key.
    """

    def __str__(self) -> str:
        return str(self.args[0])

    def confirm(self) -> NoReturn:
        """Read the record on the driver too, and raise BadRecord only if that also fails."""
        fault, host, access, read, key = self.args
        access.require_visible()
        read(key)
        raise Unavailable(
            f"A worker on {host} finds that {fault}, but the driver reads it whole. "
            "The store must be the same on every node. All finished work is kept."
        ) from None


def run_step(
    context: Context, name: str, shard: int, keys: Sequence[bytes], sent: Sequence[Buffer]
) -> tuple[Fields, Sequence[Buffer]]:
    """Run the function of `tables.tasks` that has this name, on a worker.

    Returns the step's receipt, and those of its records that the driver must commit.
    """
    started = time.thread_time()
    if context.access:
        context.access.require_visible()
    # A check stores nothing, and so has no receipt.
    access = context.access if name in _RECEIPTS else None
    receipt_key = shard_key(_RECEIPTS.get(name, b""), shard)
    if access and (receipt := _as_worker(access, access.receipt, receipt_key)):
        return receipt, []  # Another run has finished this step meanwhile.
    worker.log("GRIDSOLVE_TASK_LOG", name, shard)
    # Only workers import the tasks, since those load Numba.
    task = getattr(import_module("gridsolve.tables.tasks"), name)
    receipt, records = task(context, shard, keys, reader_for(context, keys, sent))
    outputs = access.keep(receipt_key, receipt, records) if access else [*records.values()]
    worker.log("GRIDSOLVE_TASK_TIMES", name, shard, time.thread_time() - started)
    return receipt, outputs


def run_shuffle_step(
    context: Context,
    name: str,
    shard: int,
    keys: Sequence[bytes],
    mail: Mail,
    arguments: Sequence[object],
    sent: Sequence[Buffer],
) -> tuple[tuple[Fields, Mapping[int, Posted], Fields], Sequence[Buffer]]:
    """Do as `run_step` does for a step that sends parcels. Return those and its report too.

    It runs even if another driver has done the same step, since this run needs the parcels.
    """
    started = time.thread_time()
    if context.access:
        context.access.require_visible()
    worker.log("GRIDSOLVE_TASK_LOG", name, shard)
    encoding, _ = import_module("gridsolve.tables.tasks").load(context)
    steps = pkgutil.resolve_name(_CYCLE_STEPS if encoding.has_cycles else _SHUFFLE_STEPS)
    task = steps(context, shard, keys, reader_for(context, keys, sent), mail)
    parcels, receipt, records, report = getattr(task, name)(*arguments)
    outputs = [*(records or {}).values()]
    if records and context.access:
        outputs = context.access.keep(shard_key(_RECEIPTS[name], shard), receipt, records)
    worker.log("GRIDSOLVE_TASK_TIMES", name, shard, time.thread_time() - started)
    return (receipt or {}, parcels, report or {}), outputs


def forget_fetched() -> None:
    _fetched.shrink(0)


def _as_worker(access: WorkerAccess, read: Callable[[bytes], Result], key: bytes) -> Result:
    """Read a record. If a shared store fails, the driver is asked for a second opinion."""
    try:
        return read(key)
    except BadRecord as error:
        if not access.is_shared:
            raise
        raise UnreadByWorker(str(error), socket.gethostname(), access, read, key) from None


def reader_for(context: Context, keys: Sequence[bytes], sent: Sequence[Buffer]) -> Read:
    """Return the function by which a task reads its records.

    A record on a disk is read only if the kernel asks for it. Those on a server are fetched
    together, and kept.
    """
    if (access := context.access) is None:
        return dict(zip(keys, sent, strict=True)).__getitem__
    read = functools.partial(_as_worker, access, access.read)
    if not access.is_remote:
        return read
    room = int(worker.kept_bytes() * _FETCHED_SHARE)

    def fetch(key: bytes) -> Buffer:
        arrays = _fetched.get(
            (context.run, key), lambda: [np.frombuffer(read(key), np.uint8)], room
        )
        return arrays[0]

    with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
        return dict(zip(keys, pool.map(fetch, keys), strict=True)).__getitem__
