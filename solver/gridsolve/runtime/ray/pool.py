"""Long-lived workers, as many on each node as suit it, and the queue that feeds them."""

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
from gridsolve.version import fingerprint

_LONGEST_BUNDLE = 32
_AMPLE_CALLS = 2
"""In the queue, for each worker."""
_MOST_FAILED_STARTS = 16


class Host(NamedTuple):
    name: str
    share: Share
    late: int = 0
    """How many of its workers wait for a core that another job has."""


class Session(Protocol):
    """A Ray that is connected."""

    ray: Any
    shared_bytes: int

    def hosts(self, tasks_wait: bool, running: Mapping[str, int]) -> Mapping[str, Host]:
        """The nodes that can run a task, by Ray's ids. Raises Unavailable if the job cannot go on.

        `running` is the number of workers that have started on each node.
        """


@dataclass(eq=False)
class _Worker:
    node: str
    actor: Any
    awaited: Any = None
    ready: bool = False
    is_surplus: bool = False
    calls: list[Call] = field(default_factory=list)
    since: float = 0.0
    memory_bytes: int = 0


def _actor_class() -> type:
    """A nested class travels whole, so it can say what a node has installed, whatever that is."""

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

            worker.become_worker(kept_bytes)
            return worker.run_bundle(calls, ray.get)

    return GridsolveWorker


class Pool:
    def __init__(
        self,
        session: Session,
        later: Callable[[Callable[["Pool"], None]], None],
        reply: Callable[[list[Any]], None],
    ) -> None:
        """`later` has the pool's own thread call something."""
        self._session, self._ray, self._later, self._reply = session, session.ray, later, reply
        self._actor = self._ray.remote(num_cpus=1, enable_task_events=False)(_actor_class())
        self._hosts: dict[str, Host] = {}
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._queue: deque[Call] = deque()
        self._untold: list[Any] = []
        self._inputs: dict[int, Any] = {}
        self._tasks_done: Counter[str] = Counter()
        self._failed_starts: Counter[str] = Counter()
        self._admitted: Counter[str] = Counter()
        self._roomiest_first: list[str] = []

    def accept(self, messages: Sequence[Call | Put]) -> None:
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
        on_node: dict[str, list[_Worker]] = {node: [] for node in hosts}
        for worker in self._workers:
            on_node.get(worker.node, []).append(worker)
        for node, host in hosts.items():
            for _ in range(host.share.workers - len(on_node[node])):
                self._start(node)
        self._dispatch()
        shares = [host.share for host in hosts.values()]
        least_kept = min((share.worker_bytes for share in shares), default=0)
        nodes = tuple(self._activity(node, workers) for node, workers in on_node.items())
        self._tell(
            Survey(
                sum(share.workers for share in shares),
                least_kept,
                self._session.shared_bytes,
                nodes,
            )
        )

    def _dismiss_surplus(self, hosts: Mapping[str, Host]) -> None:
        """Those that have not started go first. A busy one goes when its calls have ended."""
        places = Counter({node: host.share.workers for node, host in hosts.items()})
        for worker in sorted(
            self._workers, key=lambda worker: (not worker.ready, not worker.calls)
        ):
            places[worker.node] -= 1
            worker.is_surplus = places[worker.node] < 0
            if worker.is_surplus and not worker.calls:
                self._dismiss(worker)

    def _dismiss(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        if worker in self._idle:
            self._idle.remove(worker)
        self._ray.kill(worker.actor)

    def _tell(self, *news: Any) -> None:
        untold, self._untold = self._untold, []
        self._reply([*untold, *news])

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

    def _start(self, node: str) -> None:
        there = self._ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(
            node, soft=False
        )
        worker = _Worker(node, self._actor.options(scheduling_strategy=there).remote())
        self._workers.add(worker)
        self._await(worker, worker.actor.version.remote(), Pool._started)

    def _await(self, worker: _Worker, reference: Any, then: Callable[..., None]) -> None:
        def arrived(future: Future[Any]) -> None:  # on one of Ray's threads
            error = future.exception()
            self._later(
                partial(
                    Pool._died if error else then, worker=worker, value=error or future.result()
                )
            )

        worker.awaited = reference  # Ray aborts if a result arrives that nothing refers to
        reference.future().add_done_callback(arrived)

    def _started(self, worker: _Worker, value: str) -> None:
        if worker not in self._workers:
            return  # it was dismissed meanwhile
        if value != fingerprint():
            raise Unavailable(
                f"The node {self._hosts[worker.node].name} has {value}, and the driver has {fingerprint()}. "
                "Install the same version on every node. All committed work is kept."
            )
        worker.ready, self._failed_starts[worker.node] = True, 0
        self._idle.append(worker)
        self._dispatch()

    def _ended(self, worker: _Worker, value: list[bytes]) -> None:
        calls, worker.calls = worker.calls, []
        self._release(worker)
        self._tasks_done[worker.node] += len(value)
        self._queue.extendleft(reversed(calls[len(value) :]))
        self._untold += [
            Ended(call.number, outcome) for call, outcome in zip(calls, value, strict=False)
        ]
        if worker.is_surplus:
            self._dismiss(worker)
        else:
            self._idle.append(worker)
        self._dispatch()

    def _died(self, worker: _Worker, value: BaseException) -> None:
        """The next survey replaces the worker, if its node is still there."""
        if worker not in self._workers:
            return  # it was dismissed meanwhile
        self._dismiss(worker)
        self._release(worker)
        name, share, _ = self._hosts[worker.node]
        self._failed_starts[worker.node] += not worker.ready
        if self._failed_starts[worker.node] > _MOST_FAILED_STARTS * share.workers:
            raise Unavailable(
                f"Workers do not start on {name} ({type(value).__name__}). All committed work is kept."
            )
        self._tell(
            *(Died(call.number, f"{type(value).__name__} on {name}") for call in worker.calls)
        )

    def _release(self, worker: _Worker) -> None:
        self._admitted[worker.node] -= worker.memory_bytes
        worker.memory_bytes = 0

    def _dispatch(self) -> None:
        """A call that fits nowhere yet has a node kept for it, and those behind it go to the others."""
        waiting: list[Call] = []
        kept: set[str] = set()
        while self._queue and any(worker.node not in kept for worker in self._idle):
            need = self._queue[0].memory_bytes
            if worker := next(
                (one for one in self._idle if one.node not in kept and self._fits(one.node, need)),
                None,
            ):
                self._send(worker)
            else:
                waiting.append(self._queue.popleft())
                kept.update(
                    [
                        node
                        for node in self._roomiest_first
                        if node not in kept and self._suits(node, need)
                    ][:1]
                )
        self._queue.extendleft(reversed(waiting))
        # Waking costs the driver more than a receipt does, so while the workers have enough, it sleeps until a survey.
        if self._untold and (self._idle or len(self._queue) <= _AMPLE_CALLS * len(self._workers)):
            self._tell()

    def _suits(self, node: str, need: float) -> bool:
        """Whether a call could run there alone."""
        return need <= self._hosts[node].share.task_room or [node] == self._roomiest_first[:1]

    def _fits(self, node: str, need: float) -> bool:
        if not self._admitted[node]:
            return self._suits(node, need)
        return self._admitted[node] + need <= self._hosts[node].share.task_room

    def _send(self, worker: _Worker) -> None:
        """A call to Ray costs more than a short task, so a long queue goes out in bundles."""
        length = min(len(self._queue) // len(self._workers), _LONGEST_BUNDLE)
        worker.calls, worker.since = [self._queue.popleft()], time.monotonic()
        while len(worker.calls) < length and self._fits(worker.node, self._queue[0].memory_bytes):
            worker.calls.append(self._queue.popleft())
        worker.memory_bytes = int(max(call.memory_bytes for call in worker.calls))
        self._admitted[worker.node] += worker.memory_bytes
        self._idle.remove(worker)
        bundle = [
            (call.pickled, [self._inputs[number] for number in call.inputs])
            for call in worker.calls
        ]
        self._await(
            worker,
            worker.actor.run.remote(self._hosts[worker.node].share.worker_bytes, bundle),
            Pool._ended,
        )
