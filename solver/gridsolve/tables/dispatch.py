"""Makes the jobs for the steps on one table, so that they suit what the workers can reach."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gridsolve.runtime.base import Done, Runtime
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.storage.depot import Depot
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.objects.folder import FolderObjects
from gridsolve.storage.table import shard_key
from gridsolve.tables.location import TableLocation
from gridsolve.tables.post import Mail, Post, Posted
from gridsolve.tables.steps import Context, Recipe, run_shuffle_step, run_step

_LEAST_SECONDS = 0.002
_STEPS_PER_SHARD = 2


class Step(NamedTuple):
    """One task's work, which is its tag."""

    name: str
    shard: int
    layer: int = 0
    """For the step `answer`: the layer whose questions it answers. For a gate: its number."""


class StepResult(NamedTuple):
    step: Step
    receipt: Fields
    """It is empty if the step stores nothing."""
    sent: Mapping[int, Posted]
    report: Fields
    """What a step inside a layer with cycles tells the driver."""


class Dispatcher:
    def __init__(self, location: TableLocation, runtime: Runtime, header: Fields) -> None:
        self.encoding = location.encoding
        self.store = location.store
        self.runtime = runtime
        estimate = location.encoding.estimate()
        self._seconds_per_row = estimate.cpu_seconds / estimate.states / _STEPS_PER_SHARD
        access = location.store.worker_access(header)
        sees_table = runtime.is_local or access.is_shared
        recipe = Recipe.of(location.game, location.encoding)
        self.context = Context(recipe, lmdb_file.seed_of(header), access if sees_table else None)

        # Workers on other machines can leave parcels only in a shared store.
        shared_depot = None if runtime.is_local else location.store.depot()
        scratch = FolderObjects(str(runtime.scratch), is_durable=False)
        depot = shared_depot or Depot(scratch, "parcels")
        self.post = Post(depot, sees_table, self.context.run, lambda: self.scheduler.most_running)

        def read(key: bytes) -> bytes:
            return bytes(access.read(key))

        self.scheduler: Scheduler = Scheduler(runtime, None if sees_table else read)

    def job(
        self,
        step: Step,
        inputs: list[bytes],
        output_kinds: Sequence[bytes] = (),
        memory_bytes: float = 0,
        rows: float = 0,
        mail: Mail | None = None,
        arguments: Sequence[object] = (),
    ) -> Job:
        """Return a job that reads these records, and writes some of its shard's.

        `rows` is the number of rows that the job works on, from which its time is estimated.
        With `mail`, the job is a step of the shuffle, which may take further `arguments`.
        """
        usual = self.context, step.name, step.shard, inputs
        sent = [] if self.context.access else inputs
        outputs = [shard_key(kind, step.shard) for kind in output_kinds]
        seconds = _LEAST_SECONDS + rows * self._seconds_per_row
        if mail is None:
            return Job(step, run_step, usual, memory_bytes, sent, outputs, seconds)
        with_mail = (*usual, mail, arguments)
        return Job(step, run_shuffle_step, with_mail, memory_bytes, sent, outputs, seconds)


def result_of(done: Done) -> StepResult:
    job: Job = done.tag
    assert isinstance(job.tag, Step)
    if job.task is run_shuffle_step:
        return StepResult(job.tag, *done.result)
    return StepResult(job.tag, done.result, {}, {})
