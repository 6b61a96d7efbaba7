"""Tasks start only where their memory fits."""

import threading
from types import SimpleNamespace
from unittest.mock import MagicMock

from gridsolve.core.amounts import MB
from gridsolve.runtime.budget import Demand, Resources, allot
from gridsolve.runtime.ray.messages import Call
from gridsolve.runtime.ray.pool import Host, Pool
from gridsolve.runtime.shares import Node, Share, shares_of
from gridsolve.runtime.threads import in_process
from gridsolve.version import fingerprint
from tests.runtime import deeds

ONE_LARGE = Demand(3600, 2000 * MB, 10**10, usual_task_bytes=100 * MB)


def test_only_one_worker_needs_room_for_the_largest_task():
    resources = Resources(workers=8, memory="4GB", ray=False)
    assert allot(resources, Demand(3600, 2000 * MB, 10**10)).workers == 1
    allotment = allot(resources, ONE_LARGE)
    assert allotment.workers == 8
    assert 2700 * MB <= allotment.task_room < 4000 * MB >= allotment.total_bytes


def test_a_small_node_takes_small_tasks():
    shares = shares_of(
        {"small": Node(4, 1600 * MB, 0), "large": Node(4, 4000 * MB, 0)}, ONE_LARGE, None
    )
    assert (shares["small"].workers, shares["large"].workers) == (3, 4)
    assert shares["small"].task_room < 2000 * MB < shares["large"].task_room


def test_threads_never_run_more_than_fits():
    running, totals, together = [], [], threading.Barrier(3, timeout=60)

    def task(need, inputs):
        running.append(need)
        totals.append(list(running))
        if need == 3:
            together.wait()
        threading.Event().wait(0.005)
        running.remove(need)
        return None, []

    with in_process(4, 0, task_room=10) as runtime:
        for needs in ([3, 3, 3], [6, 6, 1, 25, 6, 4, 6, 1]):
            for need in needs:
                runtime.submit(None, task, [need], [], need)
            deeds.outcomes(runtime, len(needs))
    assert all(sum(some) <= 10 or some == [25] for some in totals)


def pool_of(**shares):
    hosts = {name: Host(name, share) for name, share in shares.items()}
    session = SimpleNamespace(ray=MagicMock(), shared_bytes=0, hosts=lambda waiting, running: hosts)
    pool = Pool(session, lambda event: None, lambda messages: None)
    pool.survey()
    for worker in sorted(pool._workers, key=lambda worker: worker.node):
        pool._started(worker, fingerprint())
    return pool


def placed(pool):
    return sorted(
        (worker.node, call.memory_bytes) for worker in pool._workers for call in worker.calls
    )


def test_a_large_task_has_a_node_kept_for_it_and_small_ones_go_by():
    pool = pool_of(large=Share(2, 0, 10), small=Share(2, 0, 3))
    pool.accept([Call(number, b"", [], need) for number, need in enumerate([6, 20, 1, 2, 1])])
    assert placed(pool) == [("large", 6), ("small", 1), ("small", 2)]
    pool._ended(
        next(worker for worker in pool._workers if worker.node == "large" and worker.calls), [b""]
    )
    assert placed(pool) == [("large", 20), ("small", 1), ("small", 2)]
