"""Threads that stand for machines: each has tables of its own, and shares only by the exchange."""

from contextlib import contextmanager

from gridsolve.runtime import worker
from gridsolve.runtime.threads import Threads
from gridsolve.search import proving


class Machines(Threads):
    def _work(self, shelf):
        super()._work(worker.Shelf())


def prove_on_machines(monkeypatch, count, table_bytes=200_000_000):
    @contextmanager
    def started(*arguments):
        machines = Machines(count, table_bytes, float("inf"))
        machines.start()
        try:
            yield machines
        finally:
            machines.close()

    monkeypatch.setattr(proving, "started", started)
