"""Runs the steps of a range, a plan or a batch, and keeps an agenda of those that are left."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from gridsolve.errors import BadInput, NotSolved
from gridsolve.jobs.agendas import Agenda, Job, on_record
from gridsolve.jobs.runs import Solved
from gridsolve.jobs.settings import Settings
from gridsolve.jobs.steps import Step, Work
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof
from gridsolve.storage.directory import DataDirectory


def run_job(job: Job, data: DataDirectory, report: Report | None) -> Iterator[Solved | Proof]:
    """Check every step now, and do them in turn as the iterator is read."""
    works = [step.prepared(data, job.settings, job.force, job.repair) for step in job.steps]
    agenda = Agenda.of(job, data)
    # A table remembers that it is to be exported, but a proof does not.
    exports_proofs = job.settings.export and any(step.verb == "prove" for step in job.steps)

    def results() -> Iterator[Solved | Proof]:
        with on_record(agenda, data) if len(works) > 1 or exports_proofs else nullcontext():
            for number, work in enumerate(works):
                yield run_step(agenda, number, work, report)

    return results()


def run_step(agenda: Agenda, number: int, work: Work, report: Report | None) -> Solved | Proof:
    try:
        result = work(report)
    except NotSolved:  # Asking again would end the same.
        agenda.strike(number)
        raise
    agenda.strike(number)
    return result


@contextmanager
def running_batch(batch: Step, data: DataDirectory) -> Iterator[None]:
    """Keep a batch on record until its end, so that `resume` can tell that it was stopped."""
    agenda = Agenda.of(Job([batch], Settings()), data)
    with on_record(agenda, data):
        try:
            yield
        except (BadInput, NotSolved):
            agenda.strike(0)
            raise
        agenda.strike(0)
