"""Makes the jobs for the steps on one table, so that they suit what the workers can reach."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from gridsolve.runtime.base import Done, Runtime
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.storage.depot import Depot
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import Fields
from gridsolve.storage.objects.folder import FolderObjects
from gridsolve.storage.table import shard_key
from gridsolve.tables.location import TableLocation
from gridsolve.tables.post import Post, Posted
from gridsolve.tables.steps import Context, Recipe, run_shuffle_step, run_step

_LEAST_SECONDS = 0.002
_STEPS_PER_SHARD = 2


class Step(NamedTuple):
    """One task's work, which is its tag."""

    name: str
    shard: int
    layer: int = 0
    """For the step `answer`: the layer whose questions it answers. For a gate: its number."""


class Dispatcher:
    def __init__(self, location: TableLocation, runtime: Runtime, header: Fields) -> None:
        self.encoding = location.encoding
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
        self.post = Post(shared_depot or Depot(scratch, "parcels"), sees_table, self.context.run)

        def read(key: bytes) -> bytes:
            return bytes(access.read(key))

        self.scheduler = Scheduler(runtime, None if sees_table else read)

    def job(
        self,
        step: Step,
        inputs: list[bytes],
        output_kinds: Sequence[bytes] = (),
        memory_bytes: float = 0,
        rows: float = 0,
        box: Hashable | None = None,
    ) -> Job:
        """Return a job that reads these records, and writes some of its shard's.

        `rows` is the number of rows that the job works on, from which its time is estimated.
        With `box`, the job is a step of the shuffle, and gets the parcels in that box.
        """
        arguments = self.context, step.name, step.shard, inputs
        sent = [] if self.context.access else inputs
        outputs = [shard_key(kind, step.shard) for kind in output_kinds]
        seconds = _LEAST_SECONDS + rows * self._seconds_per_row
        if box is None:
            return Job(step, run_step, arguments, memory_bytes, sent, outputs, seconds)
        with_mail = (*arguments, self.post.mail_from(box))
        return Job(step, run_shuffle_step, with_mail, memory_bytes, sent, outputs, seconds)


def results_of(done: Done) -> tuple[Step, Fields, Mapping[int, Posted]]:
    """Return a finished step, its receipt, and the parcels that it sent.

    The receipt is empty if the step stores nothing.
    """
    job: Job = done.tag
    assert isinstance(job.tag, Step)
    if job.task is run_shuffle_step:
        receipt, sent = done.result
        return job.tag, receipt, sent
    return job.tag, done.result, {}
