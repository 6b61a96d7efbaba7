from unittest import mock

import pytest

import gridsolve
from gridsolve.runtime.scheduler import Scheduler
from gridsolve.storage.lmdb.lmdb_file import Writer
from gridsolve.storage.table import PROGRESS


def interrupted(game, size, data, commits, **options):
    """Leave a run that was stopped once this many shard steps were committed."""
    commit = Writer.commit

    def stopping(writer, records):
        commit(writer, records)
        if records.get(PROGRESS, {"steps": -1})["steps"] >= commits:
            raise KeyboardInterrupt

    with mock.patch.object(Writer, "commit", stopping), pytest.raises(KeyboardInterrupt):
        gridsolve.solve(
            game, size, data=data, **{"export": False, "workers": 1, "ray": False} | options
        )


def stop_after(tasks, *grid, **options):
    """Leave a run that had begun exactly so many tasks, and had finished them."""
    run, left = Scheduler.run, [tasks]

    def stopping(scheduler, take, *others):
        def limited():
            job = take() if left[0] else None
            left[0] -= job is not None
            return job

        run(scheduler, limited, *others)
        if not left[0]:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Scheduler, "run", stopping)
        gridsolve.solve(*grid, **{"export": False, "ray": False} | options)


def stop_proof(*grid, nodes, **options):
    """Press Ctrl-C once a proof has searched so many nodes."""

    def stop(report):
        if report.done > nodes:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gridsolve.prove(*grid, workers=1, progress=stop, **options)


def steps_of_a_run(monkeypatch):
    """Return a list that gets the name of each step."""
    names, submit = [], Scheduler._submit

    def noting(scheduler, job):
        names.append(job.tag.name)
        submit(scheduler, job)

    monkeypatch.setattr(Scheduler, "_submit", noting)
    return names
