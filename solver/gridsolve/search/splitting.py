"""Splits a question over workers: is the margin of a position at least some number?

A question that one task cannot settle is replaced by its children, best first. The first child goes
alone, since it usually decides. Once it has not, its siblings are all needed and run side by side.
This is the rule known as "young brothers wait". While there are fewer tasks than workers, tasks are
cut short, so that they split at once.

Every verdict and split is noted in the ledger, the proof's record on disk, from which an
interrupted proof goes on.
"""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence

from gridsolve.runtime.base import Done, Runtime
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.search.tasks import Node, SearchableGame, attempt
from gridsolve.storage.ledger import Ledger

NODES_PER_TASK = 1_000_000
"""This is a few seconds of search, and the most that a kill can cost each worker."""
_FEWEST_NODES = 2_000
_SHORT_TASKS = 50
"""When workers are idle, tasks are made this many times shorter, so that they split sooner."""
_BACKLOG = 1
"""The number of tasks that wait for each worker, besides the one that it runs."""
_COMMIT_SECONDS = 1.0

OnFractionDone = Callable[[float], None]
"""A callback that takes the rough fraction of the present question that is done."""
_Tag = tuple[bytes, int]
"""The name of a task: the key of its position, and the margin that is asked about."""


class _Question:
    """A node of the part of the proof that is still open. All that it holds is in the ledger."""

    def __init__(self, node: Node, key: bytes, parent: "_Question | None") -> None:
        self.node = node
        self.key = key
        self.parent = parent
        self.children: list[_Question] = []
        self.holds: bool | None = None
        self.is_running = False

    @property
    def movers_wish(self) -> bool:
        """The verdict that the mover wants. One child with that verdict settles the question."""
        return bool(self.node.mover == 0)

    def verdict_of_children(self) -> bool | None:
        """Return the verdict that follows from those of the children, or None if none does yet."""
        verdicts = {child.holds for child in self.children}
        if self.movers_wish in verdicts:
            return self.movers_wish
        if None in verdicts:
            return None
        return not self.movers_wish

    def needed_children(self) -> list["_Question"]:
        """Return the first child alone while it is open, and after that all the children."""
        if self.children and self.children[0].holds is None:
            return self.children[:1]
        return self.children

    def ready_leaves(self) -> Iterator["_Question"]:
        """Yield the questions at or below this one that could be given to a worker now."""
        if not self.children and not self.is_running:
            yield self
        for child in self.needed_children():
            if child.holds is None:
                yield from child.ready_leaves()

    def likely_loser(self) -> int | None:
        """Return the first player down the line of first children whose best move has failed."""
        if not self.children:
            return None
        if self.children[0].holds is None:
            return self.children[0].likely_loser()
        return int(self.node.mover)

    def fraction_done(self, loser: int | None) -> float:
        """Return a rough guess at how much of the work on this question is done.

        It expects to search all the loser's moves but only the other player's first, and it takes
        later moves to be easier.
        """
        if self.holds is not None:
            return 1.0
        if not self.children:
            return 0.0
        counted = self.children if self.node.mover == loser else self.needed_children()
        weights = {child: 1 / place for place, child in enumerate(counted, 3)}
        done = sum(weight * child.fraction_done(loser) for child, weight in weights.items())
        return done / sum(weights.values())


class Splitter:
    """Answers one question at a time. The workers start when the ledger first lacks an answer."""

    def __init__(
        self, ledger: Ledger, start_workers: Callable[[], Runtime], on_progress: OnFractionDone
    ) -> None:
        self._ledger = ledger
        self._start_workers = start_workers
        self._on_progress = on_progress
        self._workers: tuple[Runtime, Scheduler] | None = None
        self._last_commit = time.monotonic()

    def at_least(self, game: SearchableGame, node: Node, margin: int) -> bool:
        """Return whether the node reaches the margin."""
        tree = _ProofTree(game, margin, self._ledger)
        return self._settle(tree, tree.recall(node, parent=None))

    def deciding_child(self, game: SearchableGame, node: Node, margin: int) -> Node | None:
        """Return a child by which the mover gets the verdict that they want.

        Return None if they cannot get it, or if the question needs no move.
        """
        tree = _ProofTree(game, margin, self._ledger)
        root = _Question(node, game.key(node), parent=None)
        tree.must_split = root
        self._settle(tree, root)
        for child in root.children:
            if child.holds == root.movers_wish:
                return child.node
        return None

    def _settle(self, tree: "_ProofTree", root: _Question) -> bool:
        """Return the root's verdict, after running tasks if it has none yet."""
        if root.holds is None:
            self._run_tasks(tree, root)
        assert root.holds is not None
        return root.holds

    def _run_tasks(self, tree: "_ProofTree", root: _Question) -> None:
        if self._workers is None:
            runtime = self._start_workers()
            self._workers = runtime, Scheduler(runtime, backlog=_BACKLOG)
        runtime, scheduler = self._workers

        def next_job() -> Job | None:
            wanted = (1 + _BACKLOG) * runtime.workers() - scheduler.running
            return tree.next_job(root, runtime.workers(), wanted)

        def is_settled() -> bool:
            return root.holds is not None

        try:
            scheduler.run(next_job, lambda done: self._record(tree, root, done), is_settled)
        except KeyboardInterrupt:
            self._ledger.commit()
            raise

    def _record(self, tree: "_ProofTree", root: _Question, done: Sequence[Done]) -> None:
        """Enter finished tasks in the ledger and the tree, and commit if that is due."""
        for job, (holds, nodes, children), *_ in done:
            # A task that an earlier question left running still counts.
            key, margin = job.tag
            self._ledger.note_work(nodes)
            if holds is None:
                self._ledger.note_split(key, margin, children)
            else:
                self._ledger.note_verdict(key, margin, holds)
            tree.take_result(job.tag, holds, nodes, children)
        fraction = root.fraction_done(root.likely_loser())
        self._ledger.progress["fraction"] = fraction
        if time.monotonic() > self._last_commit + _COMMIT_SECONDS:
            self._ledger.commit()
            self._last_commit = time.monotonic()
        self._on_progress(fraction)


class _ProofTree:
    """Grows and settles the questions below one root, which all ask about the same margin."""

    def __init__(self, game: SearchableGame, margin: int, ledger: Ledger) -> None:
        self._game = game
        self._margin = margin
        self._ledger = ledger
        self._waiting: dict[_Tag, list[_Question]] = {}
        """For each running task, the questions that it will answer."""
        self._nodes = 0
        self.must_split: _Question | None = None
        """A question that is split without being searched, since its children are wanted."""

    def recall(self, node: Node, parent: _Question | None) -> _Question:
        """Return the question about a node, with the verdict or children that the ledger has."""
        question = _Question(node, self._game.key(node), parent)
        question.holds, children = self._ledger.recall(question.key, self._margin)
        if question.holds is None and children:
            self._expand(question, [self._game.node_from(child) for child in children])
        return question

    def next_job(self, root: _Question, workers: int, wanted: int) -> Job | None:
        """Return a job for the first question that is ready, if there is one.

        `wanted` is how many more jobs would keep all the workers busy.
        """
        while ready := list(itertools.islice(root.ready_leaves(), max(wanted, 1))):
            question = ready[0]
            question.is_running = True
            tag = (question.key, self._margin)
            waiting = self._waiting.setdefault(tag, [])
            waiting.append(question)
            if len(waiting) > 1:  # A transposition of it is running already.
                continue
            if question is self.must_split:
                node_limit = 0
            else:
                node_limit = self._node_limit(workers, some_are_idle=len(ready) < wanted)
            return Job(tag, attempt, (self._game, question.node, self._margin, node_limit))
        return None

    def take_result(
        self, tag: _Tag, holds: bool | None, nodes: int, children: Sequence[Node]
    ) -> None:
        """Settle or split each question that waited for a task."""
        self._nodes += nodes
        for question in self._waiting.pop(tag, ()):
            question.holds = holds
            if holds is None:
                self._expand(question, children)
            self._back_up(question)

    def _back_up(self, question: _Question) -> None:
        """Pass a verdict up the tree for as long as it settles the parent."""
        while question.holds is not None and question.parent and question.parent.holds is None:
            question = question.parent
            self._conclude(question)

    def _node_limit(self, workers: int, some_are_idle: bool) -> int:
        """Keep a task short beside the work so far, or else the last one would run alone."""
        if workers == 1:
            return NODES_PER_TASK
        nodes = self._nodes // workers
        if some_are_idle:
            nodes //= _SHORT_TASKS
        return min(max(nodes, _FEWEST_NODES), NODES_PER_TASK)

    def _expand(self, question: _Question, children: Sequence[Node]) -> None:
        """Give a question its children, which the ledger may already have settled."""
        question.children = [self.recall(child, question) for child in children]
        self._conclude(question)

    def _conclude(self, question: _Question) -> None:
        """Settle a question if its children do. Only the root then keeps its children."""
        question.holds = question.verdict_of_children()
        if question.holds is not None:
            self._ledger.note_verdict(question.key, self._margin, question.holds)
            if question.parent:
                question.children = []
