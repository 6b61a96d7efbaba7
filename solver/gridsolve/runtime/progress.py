"""Reports of how far a long job is."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gridsolve.runtime.base import NodeActivity


@dataclass(frozen=True)
class Progress:
    """One report. `done` and `total` count `unit`s, and the total may be an estimate."""

    name: str
    """What is worked on, such as `articulated 5x5`."""
    phase: str
    """discovering, solving, reading, checking, copying, exporting, downloading, loading or proving."""
    done: int
    total: int
    unit: str = "states"
    rate: float = 0.0
    """Units a second, over the last few minutes of this phase."""
    seconds_left: float | None = None
    layers: tuple[tuple[int, int, int], ...] = ()
    """Each layer met so far, with its finished and its known shards."""
    nodes: tuple[NodeActivity, ...] = ()
    """What each machine is doing, if the job runs on a cluster."""


Report = Callable[[Progress], None]

_PAUSE_SECONDS = 0.2
_RATE_SECONDS, _RATE_STEPS = (
    180,
    20,
)  # the rate follows a cluster that grows or shrinks, but spans at least both
_PAUSE_FOR_EACH_SHARD = (
    1e-3  # between counts of the layers, which then take a thousandth of the time
)


class Meter:
    """Counts one phase, and reports a few times a second."""

    def __init__(
        self,
        report: Report | None,
        name: str,
        phase: str,
        total: float,
        done: int = 0,
        unit: str = "states",
        nodes: Callable[[], tuple[NodeActivity, ...]] = tuple,
    ) -> None:
        self._report, self._name, self.phase, self._unit, self._nodes = (
            report,
            name,
            phase,
            unit,
            nodes,
        )
        self.total, self.done, self._reported = int(total), done, 0.0
        self._recent = deque([(time.monotonic(), done)])
        self._layers: tuple[tuple[int, int, int], ...] = ()
        self._next_count = 0.0
        self._reports = 0  # the first few include compiling, and would promise hours

    def advance(
        self, amount: int, layers: Callable[[], tuple[Iterable[int], Iterable[int]]] | None = None
    ) -> None:
        """`layers` gives the layer of each finished shard, and of each known one."""
        self.done += amount
        now = time.monotonic()
        if self._report is None or (
            now - self._reported < _PAUSE_SECONDS and self.done != self.total
        ):
            return
        self._reports += bool(amount)
        self._reported, total = now, max(self.total, self.done)
        rate = self._rate(now)
        left = (total - self.done) / rate if rate and self.total and self._reports > 3 else None
        if layers and (now > self._next_count or self.done == self.total):
            finished, known = map(Counter, layers())
            self._layers = tuple((layer, finished[layer], known[layer]) for layer in sorted(known))
            self._next_count = now + known.total() * _PAUSE_FOR_EACH_SHARD
        self._report(
            Progress(
                self._name,
                self.phase,
                self.done,
                total,
                self._unit,
                rate,
                left,
                self._layers,
                self._nodes(),
            )
        )

    def _rate(self, now: float) -> float:
        recent = self._recent
        if self.done != recent[-1][1]:
            recent.append((now, self.done))
        while len(recent) > _RATE_STEPS and now - recent[1][0] > _RATE_SECONDS:
            recent.popleft()
        return (self.done - recent[0][1]) / max(now - recent[0][0], 1e-3)
