"""Splits a question over workers: is the margin of a position at least some number?

A question that one task cannot settle is replaced by its children, best first. The first child goes alone, since it
usually decides. Once it has not, its siblings are all needed and run side by side. While there are fewer tasks than
workers, tasks are cut short, so that they split at once.
"""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence

from gridsolve.runtime.base import Done, Runtime
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.search.tasks import Node, Subject, attempt
from gridsolve.storage.proofs import Ledger

NODES_PER_TASK = 1_000_000
"""A few seconds of search, and the most that a kill can cost each worker."""
_FEWEST_NODES = 2_000
_SHORT_TASKS = 50
"""While workers lack tasks, so many for each of them add up to the work done so far."""
_BACKLOG = 1
_COMMIT_SECONDS = 1.0

Tell = Callable[[float], None]
"""Takes the rough share of the present question that is done."""


class _Question:
    """A node of the part of the proof that is still open. All that it holds is also in the ledger."""

    def __init__(self, node: Node, key: bytes, parent: "_Question | None") -> None:
        self.node, self.key, self.parent = node, key, parent
        self.children: list[_Question] = []
        self.holds: bool | None = None
        self.is_running = False

    @property
    def deciding(self) -> bool:
        """The verdict of a child that settles this one."""
        return bool(self.node.mover == 0)

    def by_children(self) -> bool | None:
        verdicts = {child.holds for child in self.children}
        return (
            self.deciding
            if self.deciding in verdicts
            else None
            if None in verdicts
            else not self.deciding
        )

    def needed(self) -> list["_Question"]:
        return (
            self.children[:1] if self.children and self.children[0].holds is None else self.children
        )

    def ready(self) -> Iterator["_Question"]:
        if not self.children and not self.is_running:
            yield self
        for child in self.needed():
            if child.holds is None:
                yield from child.ready()

    def likely_loser(self) -> int | None:
        """The first player down the line of first children whose best move has failed."""
        if not self.children:
            return None
        return (
            self.children[0].likely_loser()
            if self.children[0].holds is None
            else int(self.node.mover)
        )

    def share_done(self, loser: int | None) -> float:
        """Rough: it counts on all the loser's moves and on the other's first, and takes later moves to be easier."""
        if self.holds is not None or not self.children:
            return float(self.holds is not None)
        counted = self.children if self.node.mover == loser else self.needed()
        weights = {child: 1 / place for place, child in enumerate(counted, 3)}
        return sum(weight * child.share_done(loser) for child, weight in weights.items()) / sum(
            weights.values()
        )


class Splitter:
    """Asks one question at a time. The workers start when the ledger first lacks an answer."""

    def __init__(self, ledger: Ledger, start_workers: Callable[[], Runtime], tell: Tell) -> None:
        self._ledger, self._start_workers, self._tell = ledger, start_workers, tell
        self._workers: tuple[Runtime, Scheduler] | None = None
        self._committed = time.monotonic()

    def at_least(self, subject: Subject, node: Node, margin: int) -> bool:
        tree = _Tree(subject, margin, self._ledger)
        return self._settle(tree, tree.recalled(node, None))

    def deciding_child(self, subject: Subject, node: Node, margin: int) -> Node | None:
        """A child by which the mover gets their way. None if they don't, or if the question needs no move."""
        tree, root = _Tree(subject, margin, self._ledger), _Question(node, subject.key(node), None)
        tree.must_split = root
        self._settle(tree, root)
        return next((child.node for child in root.children if child.holds == root.deciding), None)

    def _settle(self, tree: "_Tree", root: _Question) -> bool:
        if root.holds is None:
            if self._workers is None:
                runtime = self._start_workers()
                self._workers = runtime, Scheduler(runtime, backlog=_BACKLOG)
            runtime, scheduler = self._workers

            def take() -> Job | None:
                wanted = (1 + _BACKLOG) * runtime.workers() - scheduler.running
                return tree.next_job(root, runtime.workers(), wanted)

            try:
                scheduler.run(
                    take,
                    lambda done: self._commit(tree, root, done),
                    lambda: root.holds is not None,
                )
            except KeyboardInterrupt:
                self._ledger.commit()
                raise
        assert root.holds is not None
        return root.holds

    def _commit(self, tree: "_Tree", root: _Question, done: Sequence[Done]) -> None:
        for job, (holds, nodes, children), *_ in done:
            # A task that an earlier question left running still counts.
            key, margin = job.tag
            self._ledger.note_work(nodes)
            if holds is None:
                self._ledger.note_split(key, margin, children)
            else:
                self._ledger.note_verdict(key, margin, holds)
            tree.take_in(job.tag, holds, nodes, children)
        self._ledger.progress["fraction"] = share = root.share_done(root.likely_loser())
        if time.monotonic() > self._committed + _COMMIT_SECONDS:
            self._ledger.commit()
            self._committed = time.monotonic()
        self._tell(share)


class _Tree:
    def __init__(self, subject: Subject, margin: int, ledger: Ledger) -> None:
        self._subject, self._margin, self._ledger = subject, margin, ledger
        self._running: dict[tuple[bytes, int], list[_Question]] = {}
        self._nodes = 0
        self.must_split: _Question | None = None

    def recalled(self, node: Node, parent: _Question | None) -> _Question:
        question = _Question(node, self._subject.key(node), parent)
        question.holds, children = self._ledger.recall(question.key, self._margin)
        if question.holds is None and children:
            self._expand(question, [self._subject.node_from(child) for child in children])
        return question

    def next_job(self, root: _Question, workers: int, wanted: int) -> Job | None:
        """`wanted` is how many more jobs would keep all the workers busy."""
        while ready := list(itertools.islice(root.ready(), max(wanted, 1))):
            question, tag = ready[0], (ready[0].key, self._margin)
            question.is_running = True
            waiting = self._running.setdefault(tag, [])
            waiting.append(question)
            if len(waiting) == 1:  # Otherwise a transposition of it is running.
                limit = (
                    0
                    if question is self.must_split
                    else self._node_limit(workers, len(ready) < wanted)
                )
                return Job(tag, attempt, (self._subject, question.node, self._margin, limit))
        return None

    def take_in(
        self, tag: tuple[bytes, int], holds: bool | None, nodes: int, children: Sequence[Node]
    ) -> None:
        self._nodes += nodes
        for asked in self._running.pop(tag, ()):
            asked.holds = holds
            if holds is None:
                self._expand(asked, children)
            question = asked
            while question.holds is not None and question.parent and question.parent.holds is None:
                question = question.parent
                self._conclude(question)

    def _node_limit(self, workers: int, is_scarce: bool) -> int:
        """No task is long beside the work so far, or the last would run alone."""
        if workers == 1:
            return NODES_PER_TASK
        nodes = self._nodes // workers // (_SHORT_TASKS if is_scarce else 1)
        return min(max(nodes, _FEWEST_NODES), NODES_PER_TASK)

    def _expand(self, question: _Question, children: Sequence[Node]) -> None:
        question.children = [self.recalled(child, question) for child in children]
        self._conclude(question)

    def _conclude(self, question: _Question) -> None:
        question.holds = question.by_children()
        if question.holds is not None:
            self._ledger.note_verdict(question.key, self._margin, question.holds)
            if question.parent:
                question.children = []
