"""The relay's pool of long-lived workers, and the queue of calls that feeds them.

A worker holds one core. It is a Ray actor, or one thread of an actor if the job's workers share
memory. A bundle is several calls that go to a worker in one message. A survey is the regular look
at the nodes, which starts and dismisses workers.
"""

import time
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Protocol

from gridsolve.errors import Unavailable
from gridsolve.runtime.base import NodeActivity
from gridsolve.runtime.ray.messages import Call, Died, Ended, Put, Survey
from gridsolve.runtime.shares import Share
from gridsolve.runtime.worker import BUNDLE_SECONDS
from gridsolve.version import fingerprint

_SECONDS_FOR_EACH_WORKER = 0.00025
"""A bundle may last so long for each worker that is to be fed.

The relay takes about three times that over a bundle. But a longer one holds up the tasks that wait
for its first, and in the simulation of hundreds of cores that costs more than it saves.
"""
_LONGEST_BUNDLE = 32
_PLENTIFUL_SECONDS = 0.2
"""While every worker has calls waiting, a bundle may last this long in any case."""
_AMPLE_CALLS = 2
"""With more calls than this in the queue for each worker, the driver need not be woken."""
_MOST_FAILED_STARTS = 16
_SECONDS_TO_START_A_TEAM = 30


class Host(NamedTuple):
    """A node, with the share of it that this job has."""

    name: str
    share: Share
    late: int = 0
    """How many of its workers wait for a core that another job has."""


class Session(Protocol):
    """A connection to Ray, whether to a local one or to a cluster."""

    ray: Any
    shared_bytes: int

    def hosts(self, tasks_wait: bool, running: Mapping[str, int]) -> Mapping[str, Host]:
        """Return the nodes that can run a task, by Ray's ids.

        `running` is the number of workers that have started on each node. Raises Unavailable if the
        job cannot go on.
        """


@dataclass(eq=False)
class _Worker:
    """One core of a Ray actor, and what it is doing."""

    node: str
    actor: Any
    team: list["_Worker"]
    """The workers that the actor was started with, among them this one."""
    awaited: Any = None
    """Ray's reference to the result that it will return next."""
    ready: bool = False
    is_surplus: bool = False
    """Whether it is to be dismissed once its calls have ended."""
    calls: list[Call] = field(default_factory=list)
    since: float = field(default_factory=time.monotonic)
    """When its calls were sent, or else when it was started."""
    memory_bytes: int = 0


def pinned_to(ray: Any, node: str) -> Any:
    """Return the scheduling strategy that runs a task or an actor on this node and no other."""
    return ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)


def _actor_class() -> type:
    """Return the class of a worker's actor.

    Ray pickles a nested class whole, so it can report what a node has installed, even if that is
    another version of gridsolve or none.
    """

    class GridsolveWorker:
        def version(self) -> str:
            try:
                from gridsolve.version import fingerprint
            except ImportError:
                return "no gridsolve"
            return fingerprint()

        def run(self, kept_bytes: int, calls: Sequence[tuple[bytes, Sequence[Any]]]) -> list[bytes]:
            import ray

            from gridsolve.runtime import worker

            # Unlike an assignment, this gives one shelf to all threads even if they come at once.
            shelf = vars(self).setdefault("shelf", worker.Shelf())
            worker.become_worker(kept_bytes, shelf)
            return worker.run_bundle(calls, ray.get)

    return GridsolveWorker


class Pool:
    """Runs the driver's calls on as many workers as suit each node. Only one thread may use it."""

    def __init__(
        self,
        session: Session,
        schedule: Callable[[Callable[["Pool"], None]], None],
        reply: Callable[[list[Any]], None],
    ) -> None:
        """`schedule` has the pool's own thread call a function, and `reply` sends to the driver."""
        self._session = session
        self._ray = session.ray
        self._schedule = schedule
        self._reply = reply
        self._actor = self._ray.remote(enable_task_events=False)(_actor_class())
        self._hosts: dict[str, Host] = {}
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._queue: deque[Call] = deque()
        self._unsent: list[Any] = []
        self._inputs: dict[int, Any] = {}
        self._tasks_done: Counter[str] = Counter()
        self._failed_starts: Counter[str] = Counter()
        self._largest_team: dict[str, int] = {}
        self._reserved_bytes: Counter[str] = Counter()
        self._roomiest_first: list[str] = []

    def accept(self, messages: Sequence[Call | Put]) -> None:
        """Queue the driver's calls, and store or drop their inputs."""
        for message in messages:
            if isinstance(message, Call):
                self._queue.append(message)
            elif message.data is None:
                del self._inputs[message.number]
            else:
                self._inputs[message.number] = self._ray.put(message.data)
        self._dispatch()

    def survey(self) -> None:
        """Give each node the workers that it lacks, and tell the driver how things stand."""
        running = Counter(worker.node for worker in self._workers if worker.ready)
        tasks_wait = bool(self._queue) or any(len(worker.calls) > 1 for worker in self._workers)
        hosts = self._session.hosts(tasks_wait, running)
        self._hosts |= hosts
        self._roomiest_first = sorted(hosts, key=lambda node: -hosts[node].share.task_room)
        self._dismiss_surplus(hosts)
        self._dismiss_late_teams()
        on_node: dict[str, list[_Worker]] = {node: [] for node in hosts}
        for worker in self._workers:
            on_node.get(worker.node, []).append(worker)
        for node, host in hosts.items():
            lacking = host.share.workers - len(on_node[node])
            largest = self._largest_team.get(node, lacking) if host.share.in_one_process else 1
            while lacking > 0:
                self._start(node, min(lacking, largest))
                lacking -= largest
        self._dispatch()
        shares = [host.share for host in hosts.values()]
        least_worker_bytes = min((share.worker_bytes for share in shares), default=0)
        nodes = tuple(self._activity(node, workers) for node, workers in on_node.items())
        worker_count = sum(share.workers for share in shares)
        self._report(Survey(worker_count, least_worker_bytes, self._session.shared_bytes, nodes))

    def _dismiss_surplus(self, hosts: Mapping[str, Host]) -> None:
        """Dismiss the workers that their nodes no longer have room for.

        Those that have not started go first, and then idle ones. A busy one goes when its calls
        have ended.
        """
        places = Counter({node: host.share.workers for node, host in hosts.items()})
        busy_first = sorted(self._workers, key=lambda worker: (not worker.ready, not worker.calls))
        for worker in busy_first:
            places[worker.node] -= 1
            worker.is_surplus = places[worker.node] < 0
            if worker.is_surplus and not worker.calls:
                self._dismiss(worker)

    def _dismiss_late_teams(self) -> None:
        """Give up the actors that wait in vain for several cores, so that smaller ones are tried.

        Another job may have taken one of those cores first.
        """
        too_early = time.monotonic() - _SECONDS_TO_START_A_TEAM
        for worker in [*self._workers]:
            has_started = any(member.ready for member in worker.team)
            if len(worker.team) > 1 and not has_started and worker.since < too_early:
                self._largest_team[worker.node] = len(worker.team) // 2
                self._dismiss(worker)

    def _dismiss(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        if worker in self._idle:
            self._idle.remove(worker)
        if self._workers.isdisjoint(worker.team):
            self._ray.kill(worker.actor)

    def _report(self, *news: Any) -> None:
        """Send the driver the results that have been held back, followed by `news`."""
        unsent = self._unsent
        self._unsent = []
        self._reply([*unsent, *news])

    def _activity(self, node: str, workers: list[_Worker]) -> NodeActivity:
        name, share, late = self._hosts[node]
        ages = [time.monotonic() - worker.since for worker in workers if worker.calls]
        longest = round(max(ages, default=0.0), 1)
        return NodeActivity(
            name,
            share.workers - late,
            len(ages),
            self._tasks_done[node],
            share.worker_bytes,
            longest,
        )

    def _start(self, node: str, threads: int) -> None:
        """Start an actor on a node. Each worker's first call asks which gridsolve it has."""
        there = pinned_to(self._ray, node)
        options = self._actor.options(
            num_cpus=threads, max_concurrency=threads, scheduling_strategy=there
        )
        actor = options.remote()
        team: list[_Worker] = []
        team += [_Worker(node, actor, team) for _ in range(threads)]
        self._workers.update(team)
        for worker in team:
            self._await(worker, actor.version.remote(), Pool._started)

    def _await(self, worker: _Worker, reference: Any, then: Callable[..., None]) -> None:
        """Have the pool's thread call `then` with a worker's result, or `_died` if it fails."""

        def arrived(future: Future[Any]) -> None:  # on one of Ray's threads
            if error := future.exception():
                self._schedule(partial(Pool._died, worker=worker, value=error))
            else:
                self._schedule(partial(then, worker=worker, value=future.result()))

        worker.awaited = reference  # Ray aborts if a result arrives that nothing refers to
        reference.future().add_done_callback(arrived)

    def _started(self, worker: _Worker, value: str) -> None:
        """Put a new worker to use, if the version that it reported in `value` is the driver's."""
        if worker not in self._workers:
            return  # it was dismissed meanwhile
        if value != fingerprint():
            raise Unavailable(
                f"The node {self._hosts[worker.node].name} has {value}, "
                f"and the driver has {fingerprint()}. "
                "Install the same version on every node. All committed work is kept."
            )
        worker.ready = True
        self._failed_starts[worker.node] = 0
        self._idle.append(worker)
        self._dispatch()

    def _ended(self, worker: _Worker, value: list[bytes]) -> None:
        """Record the outcomes of a bundle, and requeue the calls that it had no time for."""
        if worker not in self._workers:
            return  # Its actor has died since, and these calls were reported as lost.
        calls = worker.calls
        worker.calls = []
        self._release(worker)
        self._tasks_done[worker.node] += len(value)
        self._queue.extendleft(reversed(calls[len(value) :]))
        self._unsent += [
            Ended(call.number, outcome) for call, outcome in zip(calls, value, strict=False)
        ]
        if worker.is_surplus:
            self._dismiss(worker)
        else:
            self._idle.append(worker)
        self._dispatch()

    def _died(self, worker: _Worker, value: BaseException) -> None:
        """Give up all the workers of a dead actor, unless they were dismissed meanwhile.

        The next survey replaces them, if their node is still there.
        """
        for member in worker.team:
            if member in self._workers:
                self._lose(member, value)

    def _lose(self, worker: _Worker, value: BaseException) -> None:
        """Report the calls of a dead worker as lost."""
        self._dismiss(worker)
        self._release(worker)
        name, share, _ = self._hosts[worker.node]
        if not worker.ready:
            self._failed_starts[worker.node] += 1
        if self._failed_starts[worker.node] > _MOST_FAILED_STARTS * share.workers:
            raise Unavailable(
                f"Workers do not start on {name} ({type(value).__name__}). "
                "All committed work is kept."
            )
        self._report(
            *(Died(call.number, f"{type(value).__name__} on {name}") for call in worker.calls)
        )

    def _release(self, worker: _Worker) -> None:
        """Free the memory that was reserved for a worker's bundle."""
        self._reserved_bytes[worker.node] -= worker.memory_bytes
        worker.memory_bytes = 0

    def _dispatch(self) -> None:
        """Send queued calls to idle workers, in order, as far as memory allows.

        A call that fits nowhere yet has a node set aside for it, so that it cannot wait for ever.
        The calls behind it go to the other nodes.
        """
        waiting: list[Call] = []
        set_aside: set[str] = set()
        while self._queue and any(worker.node not in set_aside for worker in self._idle):
            need = self._queue[0].memory_bytes
            if worker := self._idle_worker_for(need, set_aside):
                self._send(worker)
                continue
            waiting.append(self._queue.popleft())
            for node in self._roomiest_first:
                if node not in set_aside and self._suits(node, need):
                    set_aside.add(node)
                    break
        self._queue.extendleft(reversed(waiting))
        # Waking the driver costs more than a result does. So while the workers have enough to do,
        # results wait for the next survey.
        needs_calls = self._idle or len(self._queue) <= _AMPLE_CALLS * len(self._workers)
        if self._unsent and needs_calls:
            self._report()

    def _idle_worker_for(self, need: float, set_aside: set[str]) -> _Worker | None:
        """Return an idle worker on a node that has `need` bytes free and is not set aside."""
        for worker in self._idle:
            if worker.node not in set_aside and self._fits(worker.node, need):
                return worker
        return None

    def _suits(self, node: str, need: float) -> bool:
        """Return whether a call could run alone on a node. The roomiest node takes any call."""
        return need <= self._hosts[node].share.task_room or [node] == self._roomiest_first[:1]

    def _fits(self, node: str, need: float) -> bool:
        """Return whether a call could start on a node now, beside those that run there."""
        if not self._reserved_bytes[node]:
            return self._suits(node, need)
        return self._reserved_bytes[node] + need <= self._hosts[node].share.task_room

    def _take_bundle(self, node: str) -> list[Call]:
        """Take the next calls. A message to Ray costs more than a short task, so they go together.

        The relay sends one message at a time. So the more workers there are to feed, the longer
        each bundle must last. Workers that would find no call anyway do not count.
        """
        queue, workers = self._queue, len(self._workers)
        to_feed = min(workers, workers - len(self._idle) + len(queue))
        most_seconds = min(_SECONDS_FOR_EACH_WORKER * to_feed, BUNDLE_SECONDS)
        fair_share = min(len(queue) // workers, _LONGEST_BUNDLE)
        calls = [queue.popleft()]
        seconds = calls[0].seconds
        while queue and self._fits(node, queue[0].memory_bytes):
            seconds += queue[0].seconds
            is_short = queue[0].seconds > 0 and calls[0].seconds > 0 and seconds <= most_seconds
            is_plentiful = len(calls) < fair_share and seconds <= _PLENTIFUL_SECONDS
            if not (is_short or is_plentiful):
                break
            calls.append(queue.popleft())
        return calls

    def _send(self, worker: _Worker) -> None:
        """Send a worker the first call in the queue, and any that should go with it."""
        worker.calls = self._take_bundle(worker.node)
        worker.since = time.monotonic()
        worker.memory_bytes = int(max(call.memory_bytes for call in worker.calls))
        self._reserved_bytes[worker.node] += worker.memory_bytes
        self._idle.remove(worker)
        bundle = [
            (call.pickled, [self._inputs[number] for number in call.inputs])
            for call in worker.calls
        ]
        kept_bytes = len(worker.team) * self._hosts[worker.node].share.worker_bytes
        self._await(worker, worker.actor.run.remote(kept_bytes, bundle), Pool._ended)
