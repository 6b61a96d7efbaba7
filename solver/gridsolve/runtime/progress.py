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
    """discovering, solving, reading, checking, copying, exporting, downloading, loading, proving or
    writing.
    """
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
    question: str | None = None
    """In a proof: what is being found now, such as `the winner` or `a winning move`."""
    verdict: str | None = None
    """While a certificate is written and checked: what has been proved, as a sentence."""


Report = Callable[[Progress], None]

_PAUSE_SECONDS = 0.2
# The rate is measured over a recent window, so that it follows a cluster that grows or shrinks.
# The window spans at least this many seconds and this many steps.
_RATE_SECONDS = 180
_RATE_STEPS = 20
# With this pause between counts of the layers, counting takes a thousandth of the time.
_PAUSE_FOR_EACH_SHARD = 1e-3
# The first few reports include compiling, so an estimate from them would promise hours.
_WARM_UP_REPORTS = 3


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
        self._report = report
        self._name = name
        self.phase = phase
        self._unit = unit
        self._nodes = nodes
        self.total = int(total)
        self.done = done
        self._last_report_time = 0.0
        self._recent = deque([(time.monotonic(), done)])
        self._layers: tuple[tuple[int, int, int], ...] = ()
        self._next_count_time = 0.0
        self._reports = 0

    def advance(
        self, amount: int, layers: Callable[[], tuple[Iterable[int], Iterable[int]]] | None = None
    ) -> None:
        """Count `amount` more units as done, and report if that is due.

        `layers` returns the layer of each finished shard, and the layer of each known one.
        """
        self.done += amount
        now = time.monotonic()
        is_too_soon = now - self._last_report_time < _PAUSE_SECONDS and self.done != self.total
        if self._report is None or is_too_soon:
            return
        if amount:
            self._reports += 1
        self._last_report_time = now
        total = max(self.total, self.done)
        rate = self._rate(now)
        can_estimate = rate and self.total and self._reports > _WARM_UP_REPORTS
        left = (total - self.done) / rate if can_estimate else None
        if layers and (now > self._next_count_time or self.done == self.total):
            finished, known = map(Counter, layers())
            self._layers = tuple((layer, finished[layer], known[layer]) for layer in sorted(known))
            self._next_count_time = now + known.total() * _PAUSE_FOR_EACH_SHARD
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

    def forget_rate(self) -> None:
        """Leave the work so far out of the time left, since it says nothing of the rest."""
        self._recent = deque([(time.monotonic(), self.done)])
        self._reports = 0

    def _rate(self, now: float) -> float:
        """Return the units done per second in the recent window, after moving that up to `now`."""
        recent = self._recent  # pairs of a time and what was done by then, the oldest first
        _, last_done = recent[-1]
        if self.done != last_done:
            recent.append((now, self.done))
        while len(recent) > _RATE_STEPS and now - recent[1][0] > _RATE_SECONDS:
            recent.popleft()
        start_time, start_done = recent[0]
        return (self.done - start_done) / max(now - start_time, 1e-3)
