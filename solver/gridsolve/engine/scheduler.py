"""The one scheduler: it keeps the workers fed, and hands what they finish to the caller to commit."""

import os
from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gridsolve.core.encoding import AnyEncoding
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GameId, Scope
from gridsolve.errors import Unavailable
from gridsolve.runtime.base import Done, Lost, Runtime
from gridsolve.storage import lmdb_file

_MOST_LOSSES = 8


class Recipe(NamedTuple):
    """All that a worker needs to build the same encoding."""

    entry: type[AnyGame]
    game: GameId
    scope: Scope
    version: int

    @classmethod
    def of(cls, game: AnyGame, encoding: AnyEncoding) -> "Recipe":
        return cls(type(game), game.id, encoding.scope, encoding.version)

    def build(self) -> AnyEncoding:
        return next(one for one in self.entry(self.game).encodings(self.scope) if one.version == self.version)


class Context(NamedTuple):
    recipe: Recipe
    seed: int
    worker_bytes: int


class Job(NamedTuple):
    shard: int
    task: str
    """A function of `engine.tasks`. Only workers import that, since it loads Numba."""
    arguments: Sequence[Any]
    inputs: list[bytes]
    """The keys of the records that the task reads."""
    outputs: list[bytes]


class Frontier(Protocol):
    def take(self) -> int | None:
        """A shard that is ready to run, if there is one."""

    def finish(self, shard: int, needs: Sequence[int]) -> None: ...


def call_task(name: str, *arguments: Any) -> Any:
    """Runs on a worker. The last three arguments are the shard, the keys of its inputs, and those inputs."""
    if log := os.environ.get("GRIDSOLVE_TASK_LOG"):
        with Path(log).open("a") as file:
            print(name, arguments[-3], file=file)
    return getattr(import_module("gridsolve.engine.tasks"), name)(*arguments)


def _call_on_stored(folder: Path, name: str, *arguments: Any) -> Any:
    """Like `call_task`, on a worker that sees the table."""
    *arguments_before, keys, _ = arguments
    with lmdb_file.reading(folder, being_written=True, readahead=True) as snapshot:
        inputs = [bytes(snapshot.view(key)) for key in keys]
    return call_task(name, *arguments_before, keys, inputs)


class Scheduler:
    """Records travel from task to task as handles. The table is read only when a handle is gone.

    If every input is in the table at `folder` by the time that it is needed, workers may read it there instead.
    """

    def __init__(self, runtime: Runtime, read: Callable[[bytes], bytes], folder: Path | None) -> None:
        self._runtime, self._read = runtime, read
        self._folder = folder.absolute() if folder and runtime.reads_from_disk else None
        self._handles: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()
        self._held_bytes = 0

    def run(self, frontier: Frontier, job_for: Callable[[int], Job], commit: Callable[[list[Done]], None]) -> None:
        """Run until the frontier is empty. `commit` also gets an empty list about twice a second."""
        losses: Counter[int] = Counter()
        running = 0
        while True:
            # Each worker has a task waiting, so that it never idles during a commit.
            while running < 2 * self._runtime.workers() and (shard := frontier.take()) is not None:
                self._submit(job_for(shard))
                running += 1
            if not running:
                return
            done = []
            for ended in self._runtime.collect():
                if isinstance(ended, Lost):
                    losses[ended.tag.shard] += 1
                    self._retry(ended, losses[ended.tag.shard])
                else:
                    done.append(ended)
            commit(done)
            for job, result, outputs, handles in done:
                if not self._folder:
                    for key, output, handle in zip(job.outputs, outputs, handles, strict=True):
                        self._hold(key, handle, len(output))
                frontier.finish(job.shard, result.get("needs", ()))
                running -= 1

    def _submit(self, job: Job) -> None:
        arguments = job.task, *job.arguments, job.shard, job.inputs
        if self._folder:
            self._runtime.submit(job, _call_on_stored, (self._folder, *arguments), [])
        else:
            self._runtime.submit(job, call_task, arguments, self._handles_for(job))

    def _handles_for(self, job: Job) -> list[Any]:
        handles = []
        for key in job.inputs:
            if key in self._handles:
                self._handles.move_to_end(key)
                handle = self._handles[key][0]
            else:
                record = self._read(key)
                handle = self._runtime.share(record)
                self._hold(key, handle, len(record))
            handles.append(handle)
        return handles

    def _retry(self, lost: Lost, losses: int) -> None:
        if losses > _MOST_LOSSES:
            raise Unavailable(
                f"Workers died {losses} times on one shard ({lost.reason}), perhaps for lack of memory. "
                "All committed work is kept."
            )
        # Any handle may have gone with the node.
        self._handles.clear()
        self._held_bytes = 0
        self._submit(lost.tag)

    def _hold(self, key: bytes, handle: Any, size: int) -> None:
        self._handles[key] = handle, size
        self._held_bytes += size
        while self._held_bytes > self._runtime.shared_bytes and self._handles:
            self._held_bytes -= self._handles.popitem(last=False)[1][1]
