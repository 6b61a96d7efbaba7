"""Times the driver alone, on a made-up table of so many shards whose tasks take no time.

The shards are sets of key dots, as in Flats and Steeps. Each leads to about eight others.
"""

import json
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from gridsolve.core.encoding import Estimate, SparseEncoding
from gridsolve.core.ids import WHOLE
from gridsolve.runtime.base import Done, Lost, Runtime
from gridsolve.storage.table_store import NO_PROGRESS
from gridsolve.tables.solve import Solve

_SCATTERED_NEEDS = 6


class _Subsets(SparseEncoding[None]):
    """The highest masks of some bits. A move takes a bit away."""

    values = kernel = name_keys = pack_keys = None
    scope = WHOLE

    def __init__(self, shards: int) -> None:
        self._shards = shards
        self._bits = shards.bit_length()

    def first_shards(self) -> list[int]:
        return [(1 << self._bits) - 1]

    def needs(self, shard: int) -> list[int]:
        bits = [1 << bit for bit in range(self._bits) if shard >> bit & 1]
        # Taking any bit below the lowest zero reaches every mask. The others add to the needs.
        lowest_ones = [bit for bit in bits if bit < ~shard & (shard + 1)]
        children = {shard ^ bit for bit in (*lowest_ones, *bits[-_SCATTERED_NEEDS:])}
        return sorted(child for child in children if child >= (1 << self._bits) - self._shards)

    def shard_parts(self) -> Any:
        return 1 << np.arange(self._bits)[:, None]

    def layer(self, shard: int) -> int:
        return self._bits - shard.bit_count()

    def rank(self, shard: int) -> int:
        return -shard

    def estimate(self) -> Estimate:
        return Estimate(self._shards, 0, 1, 0, 0, 1)


class _Instant(Runtime):
    backlog, worker_bytes, scratch = 32, 0, Path("unused")

    def __init__(self, encoding: _Subsets) -> None:
        self._encoding = encoding
        self._jobs: list[Any] = []
        self.own_seconds = 0.0

    def workers(self) -> int:
        return 256

    def submit(self, tag: Any, task: Any, arguments: Sequence[Any], *others: Any) -> None:
        self._jobs.append(tag)

    def collect(self) -> list[Done | Lost]:
        started, ended = time.process_time(), []
        for job in self._jobs:
            receipt = {"rows": 1000, "digest": job.tag.shard << 40}
            if job.tag.name == "discover":
                receipt = {"rows": 1000, "needs": self._encoding.needs(job.tag.shard)}
            ended.append(Done(job, receipt, []))
        self._jobs.clear()
        self.own_seconds += time.process_time() - started
        return ended


def measure(shards: int) -> dict[str, float]:
    encoding = _Subsets(shards)
    store = SimpleNamespace(worker_access=lambda header: SimpleNamespace(is_remote=False))
    game = SimpleNamespace(id=None)
    location: Any = SimpleNamespace(encoding=encoding, game=game, store=store, name="", header={})
    writer: Any = SimpleNamespace(
        progress=NO_PROGRESS, receipts=lambda kind: {}, commit=lambda *records: None
    )
    runtime, reports = _Instant(encoding), []
    started, bytes_before = time.process_time(), _peak_bytes()
    Solve(location, writer, runtime, lambda report: reports.append(report.total)).run()
    assert reports[-1] == 1000 * shards
    seconds = time.process_time() - started - runtime.own_seconds
    return {"seconds": seconds, "bytes": _peak_bytes() - bytes_before}


def _peak_bytes() -> int:
    return 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
