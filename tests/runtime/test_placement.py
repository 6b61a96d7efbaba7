"""A job takes the cores of a cluster that are free."""

from types import SimpleNamespace
from unittest.mock import MagicMock

from gridsolve.runtime.placement import Placement
from gridsolve.runtime.ray.messages import Call
from gridsolve.runtime.ray.pool import Host, Pool
from gridsolve.runtime.shares import Share
from gridsolve.version import fingerprint

NODES = {"a": 2, "b": 2}


def test_a_second_job_goes_to_the_idle_node():
    placement = Placement(2)
    placement.update(NODES, free={"a": 0, "b": 2}, running={}, now=0)
    assert (placement.granted, placement.is_at_cap) == ({"a": 0, "b": 2}, True)


def test_cores_are_taken_as_they_come_free_and_none_is_counted_twice():
    placement = Placement(None)
    for free in (0, 1, 1):
        placement.update({"a": 4}, free={"a": free}, running={}, now=0)
        assert placement.granted == {"a": free}
    placement.update({"a": 4}, free={"a": 8}, running={"a": 1}, now=0)
    assert placement.granted == {"a": 4}


def test_a_core_that_another_job_got_first_is_made_up_for_elsewhere():
    placement = Placement(2)
    placement.update(NODES, free=NODES, running={}, now=0)
    free, running = {"a": 0, "b": 1}, {"b": 1}
    placement.update(NODES, free, running, now=2)
    assert (placement.granted, placement.late) == ({"a": 1, "b": 1}, {})
    placement.update(NODES, free, running, now=20)
    assert (placement.granted, placement.late) == ({"a": 1, "b": 2}, {"a": 1})
    placement.update(NODES, free={}, running={"b": 2}, now=22)
    assert (placement.granted, placement.late) == ({"a": 0, "b": 2}, {})


def test_surplus_workers_are_dismissed_and_no_task_is_lost():
    hosts, told = {"a": Host("a", Share(3, 0))}, []
    session = SimpleNamespace(ray=MagicMock(), shared_bytes=0, hosts=lambda waiting, running: hosts)
    pool = Pool(session, lambda event: None, told.extend)
    pool.survey()
    first, second, late = pool._workers
    for worker in first, second:
        pool._started(worker, fingerprint())
    pool.accept([Call(number, b"", [], 0) for number in range(2)])
    hosts["a"] = Host("a", Share(1, 0))
    pool.survey()
    pool._died(late, RuntimeError("as Ray reports an actor that was killed"))
    assert pool._workers == {first, second}
    for worker in first, second:
        pool._ended(worker, [b""])
    pool.survey()
    assert len(pool._workers) == 1
    assert sorted(message.number for message in told if hasattr(message, "number")) == [0, 1]


def test_workers_that_share_memory_are_one_actor_and_die_together():
    hosts, told = {"a": Host("a", Share(3, 100, in_one_process=True))}, []
    session = SimpleNamespace(ray=MagicMock(), shared_bytes=0, hosts=lambda waiting, running: hosts)
    pool = Pool(session, lambda event: None, told.extend)
    pool.survey()
    (started,) = pool._actor.options.call_args_list
    assert (started.kwargs["num_cpus"], started.kwargs["max_concurrency"]) == (3, 3)
    team = [*pool._workers]
    for worker in team:
        pool._started(worker, fingerprint())
    pool.accept([Call(number, b"", [], 0) for number in range(2)])
    assert team[0].actor.run.remote.call_args.args[0] == 300

    pool._died(team[0], RuntimeError())
    pool._ended(team[1], [b""])
    assert (pool._workers, session.ray.kill.call_count) == (set(), 1)
    assert sorted(message.number for message in told if hasattr(message, "number")) == [0, 1]


def test_an_actor_that_waits_in_vain_for_its_cores_gives_way_to_smaller_ones():
    hosts = {"a": Host("a", Share(5, 0, in_one_process=True))}
    session = SimpleNamespace(ray=MagicMock(), shared_bytes=0, hosts=lambda waiting, running: hosts)
    pool = Pool(session, lambda event: None, lambda messages: None)
    pool.survey()
    for worker in pool._workers:
        worker.since -= 60
    pool.survey()
    cores = [call.kwargs["num_cpus"] for call in pool._actor.options.call_args_list]
    assert (cores, len(pool._workers)) == ([5, 2, 2, 1], 5)
