import itertools
import operator
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

import gridsolve
from gridsolve.cli.terminal import Terminal
from gridsolve.runtime import progress, scheduler
from gridsolve.runtime.base import Done, Lost, NodeActivity, Runtime
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.tables.frontiers import forward, parallelism


class OneAtATime(Runtime):
    def __init__(self, losses=0):
        self.waiting, self.losses = [], losses

    def workers(self):
        return 2

    def submit(self, tag, task, arguments, inputs, memory_bytes=0, seconds=0):
        self.waiting.append(tag)

    def collect(self):
        self.losses -= 1
        return [
            Lost(self.waiting.pop(0), "killed")
            if self.losses >= 0
            else Done(self.waiting.pop(0), None, [])
        ]


def jobs(count):
    each = (Job(number, print, ()) for number in range(count))
    return lambda: next(each, None)


def test_jobs_that_outlast_a_run_end_in_the_next():
    scheduler, take, done = Scheduler(OneAtATime(losses=3), backlog=0), jobs(5), []
    scheduler.run(take, done.extend, lambda: len(done) == 2)
    assert (len(done), scheduler.running) == (2, 1)
    scheduler.run(take, done.extend)
    assert sorted(one.tag.tag for one in done) == [0, 1, 2, 3, 4]


def test_a_task_that_always_kills_its_worker_ends_the_run():
    with pytest.raises(gridsolve.Unavailable, match=r"died 9 times .*\(killed\)"):
        Scheduler(OneAtATime(losses=100)).run(jobs(1), list)


@pytest.mark.parametrize("by_subsets", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_discovery_takes_each_shard_once_and_after_all_its_parents(seed, by_subsets):
    """Shards are sets of seven bits, up to their mirror images. A move takes away a bit or two."""
    random = Random(seed)

    def mirrored(mask):
        return int(f"{mask:07b}"[::-1], 2)

    def least(mask):
        return min(mask, mirrored(mask))

    parts = np.array([(1 << bit, mirrored(1 << bit)) for bit in range(7)])
    start = least(127 - seed % 3)
    encoding = SimpleNamespace(
        first_shards=lambda: [start],
        rank=operator.neg,
        layer=lambda shard: 7 - shard.bit_count(),
        shard_parts=lambda: parts if by_subsets else None,
    )
    needs = {}
    for shard in range(128):
        taken = [1 << random.randrange(7) | 1 << random.randrange(7) for _ in range(3)]
        needs[shard] = sorted({least(shard & ~bits) for bits in taken if shard & bits})
    finished, parents, running = {}, {}, []
    frontier = forward(encoding, finished)
    while running := [*running, *iter(frontier.take, None)]:
        shard = running.pop(random.randrange(len(running)))
        assert shard not in finished
        finished[shard], parents[shard] = needs[shard], sorted(frontier.parents[shard])
        frontier.finish(shard, needs[shard])
        if random.random() < 0.05:
            frontier, running = forward(encoding, finished), []
    assert set(finished) == {start}.union(*finished.values())
    assert parents == {
        shard: sorted(one for one in finished if shard in needs[one]) for shard in finished
    }


@pytest.mark.parametrize("parts", [None, np.array([[1], [2], [4]])])
def test_a_shard_that_is_discovered_again_leaves_its_finished_children_alone(parts):
    encoding = SimpleNamespace(
        first_shards=lambda: [7],
        rank=operator.neg,
        layer=lambda shard: 3 - shard.bit_count(),
        shard_parts=lambda: parts,
    )
    frontier = forward(encoding, {7: [6, 5], 5: [4], 4: []})
    assert [*iter(frontier.take, None)] == [6]
    frontier.finish(6, [4])
    assert (frontier.take(), frontier.pending) == (None, set())


def test_parallelism_is_work_over_the_longest_chain():
    needs, work = {0: [1, 2], 1: [3], 2: [3], 3: []}, {0: 1, 1: 5, 2: 4, 3: 2}
    assert parallelism(SimpleNamespace(rank=int, has_cycles=False), needs, work) == 12 / 8


def test_a_log_says_what_each_node_does(capsys, monkeypatch):
    monkeypatch.setattr("gridsolve.cli.terminal._LOG_SECONDS", -1)
    terminal = Terminal(as_json=True)
    terminal._logged -= 10
    one, two = NodeActivity("n1", 4, 3, 120, 10**9, 2.0), NodeActivity("n2", 2, 0, 7, 10**8, 0)
    for nodes in [(one, two), (one, two), (one,), (NodeActivity("the head", 0, 0, 0, 0, 0),)]:
        terminal.progress(
            gridsolve.Progress("lady 8x8", "solving", 5, 10, rate=1, seconds_left=5, nodes=nodes)
        )
    log = capsys.readouterr().err
    assert "1/s, 5.0 s left, 3 of 6 workers busy on 2 nodes" in log
    assert log.count("n1: 3 of 4 workers busy, 120 tasks done") == 2
    assert "n2: gone" in log and "waiting for a node" in log


def test_the_rate_follows_a_cluster_that_grows(monkeypatch):
    clock, reports = SimpleNamespace(now=1, monotonic=lambda: clock.now), []
    monkeypatch.setattr(progress, "time", clock)
    meter = progress.Meter(reports.append, "lady 8x8", "solving", 10_000)
    for amount in [1] * 1000 + [10] * 200:
        clock.now += 1
        meter.advance(amount)
    assert (reports[-1].rate, reports[-1].seconds_left) == (10, 700)


def test_a_slow_beginning_that_is_forgotten_promises_no_days(monkeypatch):
    clock, reports = SimpleNamespace(now=1, monotonic=lambda: clock.now), []
    monkeypatch.setattr(progress, "time", clock)
    meter = progress.Meter(reports.append, "straight 9x9", "writing", 100_010)
    for amount in [1] * 10 + [1000] * 10:
        clock.now += 10
        meter.advance(amount)
        if amount == 1:
            meter.forget_rate()
    assert max(report.seconds_left or 0 for report in reports) < 1000
    assert reports[-1].seconds_left == 900


def test_a_long_silence_is_reported(monkeypatch, caplog):
    runtime, clock = OneAtATime(), itertools.count(0, 400)
    silences, collect = [[], []], runtime.collect
    runtime.collect = lambda: silences.pop() if silences else collect()
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    Scheduler(runtime).run(jobs(1), list)
    assert [message[:52] for message in caplog.messages] == [
        "No task has finished for 13 minutes, with 1 under wa"
    ]
