"""Runs the steps of a range, a plan or a batch, and keeps an agenda of those that are left."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import cast

from gridsolve.core.ids import Target
from gridsolve.core.size import expand_sizes
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.registry import game_name, is_file
from gridsolve.jobs.agendas import Agenda, Job, on_record
from gridsolve.jobs.settings import Settings
from gridsolve.jobs.solving import Solved
from gridsolve.jobs.steps import Step, Work
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof
from gridsolve.storage.place import Place


def run_job(job: Job, place: Place, report: Report | None) -> Iterator[Solved | Proof]:
    """Check every step now, and do them in turn as the iterator is read."""
    works = [step.prepared(place, job.settings) for step in job.steps]
    agenda = Agenda.of(job, place)
    # A table remembers that it is to be exported, but a proof does not.
    has_proofs = any(step.verb == "prove" for step in job.steps)
    needs_record = len(works) > 1 or (has_proofs and job.settings.export.is_on)

    def results() -> Iterator[Solved | Proof]:
        with on_record(agenda, place.data) if needs_record else nullcontext():
            for number, work in enumerate(works):
                yield run_step(agenda, number, work, report)

    return results()


def solve_sizes(
    place: Place,
    target: Target,
    sizes: str | int | Sequence[str | int],
    settings: Settings,
    report: Report | None,
) -> Iterator[Solved]:
    """Run the job that solves a target in each of these sizes, which take the place of its own."""
    game = os.fspath(target.game) if is_file(target.game) else game_name(target.game)
    steps = [Step("solve", replace(target, game=game, size=size)) for size in expand_sizes(sizes)]
    return cast(Iterator[Solved], run_job(Job(steps, settings), place, report))


def run_step(agenda: Agenda, number: int, work: Work, report: Report | None) -> Solved | Proof:
    """Do one step, and take it off the agenda."""
    try:
        result = work(report)
    except NotSolved:  # Asking again would end the same.
        agenda.strike(number)
        raise
    agenda.strike(number)
    return result


@contextmanager
def running_batch(batch: Step, place: Place) -> Iterator[None]:
    """Keep a batch on record until its end, so that `resume` can tell that it was stopped."""
    agenda = Agenda.of(Job([batch], Settings()), place)
    with on_record(agenda, place.data):
        try:
            yield
        except (BadInput, NotSolved):
            agenda.strike(0)
            raise
        agenda.strike(0)
