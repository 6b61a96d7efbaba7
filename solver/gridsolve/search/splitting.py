"""Splits a question over workers: does the value of a position reach a threshold?

A question that one task cannot settle is replaced by its children, best first. questions.py says
which of those are asked next. While there are fewer tasks than workers, tasks are cut short, so
that they split at once.

Every verdict and split is noted in the ledger, the proof's record on disk, from which an
interrupted proof goes on.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gridsolve.runtime.base import Done, NodeActivity, Runtime
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.search.exchange import Exchange, key_of_edition
from gridsolve.search.questions import Question
from gridsolve.search.searcher import Node, SearchableGame
from gridsolve.search.tasks import Attempt, Effort, attempt
from gridsolve.storage.ledger import Ledger

NODES_PER_TASK = 1_000_000
"""This is a few seconds of search, and above `_DEEPEST_SPLIT` the most that a kill costs."""
_FEWEST_NODES = 2_000
_NODES_PER_MESSAGE = 1_000
"""The driver takes less time over a task than a worker takes over so many nodes. So it keeps up if
a task may search this number times the number of workers."""
_TASKS_IN_THE_WORK = 10
"""Each worker's share of the nodes so far makes this many tasks of the present length. With longer
tasks, the last ones would run alone while the other workers wait."""
_SHORT_TASKS = 8
"""When workers are idle, tasks are made this many times shorter, so that they split sooner."""
_BACKLOG = 1
"""The number of tasks that wait for each worker, besides the one that it runs."""
_COMMIT_SECONDS = 1.0
_SECONDS_PER_TASK = 20
"""A task of a slow game ends after this time, however few nodes it has searched."""
_DEEPEST_SPLIT = 100
"""A question this far below the root is not split, so that a long game stays a small tree. It is
asked again, with twice the effort each time."""

StartWorkers = Callable[[SearchableGame], Runtime]
OnFractionDone = Callable[[float], None]
"""A callback that takes the rough fraction of the present question that is done."""


class TaskLimit(NamedTuple):
    """A task ends at whichever of these it reaches first."""

    nodes: float
    seconds: float


class _Tag(NamedTuple):
    """The name of a task. One that an earlier question left running may answer a later one."""

    key: bytes
    threshold: int
    splits: bool


class Splitter:
    """Answers one question at a time. The workers start when the ledger first lacks an answer."""

    def __init__(
        self,
        ledger: Ledger,
        exchange: Exchange,
        start_workers: StartWorkers,
        on_progress: OnFractionDone,
    ) -> None:
        self._ledger = ledger
        self._exchange = exchange
        self._start_workers = start_workers
        self._on_progress = on_progress
        self._workers: tuple[Runtime, Scheduler] | None = None
        self._last_commit = time.monotonic()
        self.task_limit = TaskLimit(NODES_PER_TASK, _SECONDS_PER_TASK)
        self.open_depth = 0
        """How many plies below the present question the search now is."""

    @property
    def machines(self) -> tuple[NodeActivity, ...]:
        """What each machine of a cluster is doing, once the workers have started."""
        return self._workers[0].nodes() if self._workers else ()

    def forget_workers(self) -> None:
        """Let go of workers that are about to be stopped, and so of their tables."""
        self._workers = None

    def bound(
        self, game: SearchableGame, node: Node, threshold: int, node_limit: float = math.inf
    ) -> int | None:
        """Return a lower bound that reaches the threshold, or an upper bound that falls short.

        With a limit, one worker searches so many nodes at most, and within the `task_limit`.
        None then says that it stopped short.
        """
        tree = _ProofTree(game, self._ledger, self.task_limit)
        (root,) = tree.recall([node], threshold, parent=None)
        if root.holds is None and node_limit < math.inf:
            root.children = []  # A trial searches the root itself, even if it was split before.
            tree.trial_nodes = node_limit
        if root.holds is None:
            self._run_tasks(tree, root)
        if root.holds is None:
            return None
        lower, upper = self._ledger.bounds(root.key)
        return lower if root.holds else upper

    def split(self, game: SearchableGame, node: Node, threshold: int) -> None:
        """Answer a question by way of its children, so that the ledger gets the deciding one."""
        tree = _ProofTree(game, self._ledger, self.task_limit)
        root = Question(game, node, threshold, parent=None)
        tree.must_split = root
        self._run_tasks(tree, root)

    def _run_tasks(self, tree: "_ProofTree", root: Question) -> None:
        if self._workers is None:
            runtime = self._start_workers(tree.game)
            self._workers = runtime, Scheduler(runtime, self._exchange.edition, _BACKLOG)
        runtime, scheduler = self._workers
        exchange = self._exchange
        exchange.turn_to(tree.game.board_name)

        def next_job() -> Job | None:
            if not (task := tree.next_task(root, runtime.workers(), scheduler.running)):
                return None
            tag, node, effort = task
            delivery = exchange.delivery(runtime.workers(), self._ledger.progress["nodes"])
            arguments = tree.game, node, tag.threshold, effort, delivery
            return Job(tag, attempt, arguments, inputs=[*map(key_of_edition, delivery.editions)])

        def is_over() -> bool:
            """Only a trial fails at the root. Any other task there splits it."""
            return root.holds is not None or root.failed_tasks > 0

        try:
            scheduler.run(next_job, lambda done: self._record(tree, root, done), is_over)
        except KeyboardInterrupt:
            self._ledger.commit()
            exchange.save()
            raise

    def _record(self, tree: "_ProofTree", root: Question, done: Sequence[Done]) -> None:
        """Enter finished tasks in the ledger and the tree, and commit if that is due."""
        for job, result, *_ in done:
            # A task that an earlier question left running still counts.
            key, threshold, _ = job.tag
            self._ledger.note_work(result.nodes)
            if result.bound is not None:
                self._ledger.note_bound(key, threshold, result.bound)
            elif result.children:
                self._ledger.note_split(key, threshold, result.children)
            tree.take_result(job.tag, result)
            self._exchange.receive(result.receipt)
        fraction = root.fraction_done(root.likely_loser())
        self._ledger.progress["fraction"] = fraction
        if time.monotonic() > self._last_commit + _COMMIT_SECONDS:
            self._ledger.commit()
            self._last_commit = time.monotonic()
        self.open_depth = root.open_depth()
        self._on_progress(fraction)


class _ProofTree:
    """Grows and settles the questions below one root."""

    def __init__(self, game: SearchableGame, ledger: Ledger, task_limit: TaskLimit) -> None:
        self.game = game
        self._task_limit = task_limit
        self._ledger = ledger
        self._waiting: dict[_Tag, list[Question]] = {}
        """For each running task, the questions that it will answer."""
        self._needed: deque[Question] | None = None
        self._speculative: deque[Question] | None = None
        """These two hold the questions that wait for a worker, until the tree next changes."""
        self._nodes = 0
        self.must_split: Question | None = None
        """A question that is split without being searched, since its children are wanted."""
        self.trial_nodes: float | None = None
        """If set, the root is never split, and its one task may take so many nodes."""

    def recall(
        self, nodes: Sequence[Node], threshold: int, parent: Question | None
    ) -> list[Question]:
        """Return the question about each node, with the verdict or children that the ledger has."""
        questions = [Question(self.game, node, threshold, parent) for node in nodes]
        notes = self._ledger.recall([question.key for question in questions], threshold)
        for question, (holds, children) in zip(questions, notes, strict=True):
            question.holds = holds
            if holds is None and children:
                self._expand(question, [self.game.node_from(child) for child in children])
        return questions

    def next_task(
        self, root: Question, workers: int, running: int
    ) -> tuple[_Tag, Node, Effort] | None:
        """Return a task for the next question, if there is one. `running` tasks are under way."""
        while question := self._next_question(root, has_idle_worker=running < workers):
            question.is_running = True
            waiting_questions = len(self._needed or ()) + len(self._speculative or ())
            some_are_idle = running + 1 + waiting_questions < (1 + _BACKLOG) * workers
            effort = self._effort(root, question, workers, some_are_idle)
            tag = _Tag(question.key, question.step.threshold, effort.splits)
            waiting = self._waiting.setdefault(tag, [])
            waiting.append(question)
            if len(waiting) == 1:  # Otherwise a transposition of it is running already.
                return tag, question.node, effort
        return None

    def take_result(self, tag: _Tag, result: Attempt) -> None:
        """Settle or split each question that waited for a task."""
        self._nodes += result.nodes
        self._needed = self._speculative = None
        for question in self._waiting.pop(tag, ()):
            if result.bound is not None:
                question.holds = result.bound >= question.step.threshold
            elif tag.splits:
                question.guess = result.guess
                self._expand(question, result.children)
            else:
                question.failed_tasks += 1
                question.is_running = False
            self._back_up(question)

    def _next_question(self, root: Question, has_idle_worker: bool) -> Question | None:
        if self._needed is None:
            self._needed = deque(root.needed_leaves())
        if self._needed:
            return self._needed.popleft()
        if not has_idle_worker:  # A speculative task must not wait ahead of a needed one.
            return None
        if self._speculative is None:
            self._speculative = deque(root.speculative_leaves())
        return self._speculative.popleft() if self._speculative else None

    def _back_up(self, question: Question) -> None:
        """Pass a verdict up the tree for as long as it settles the parent."""
        while question.holds is not None and question.parent and question.parent.holds is None:
            question = question.parent
            self._conclude(question)

    def _effort(
        self, root: Question, question: Question, workers: int, some_are_idle: bool
    ) -> Effort:
        most_nodes, seconds = self._task_limit
        if self.trial_nodes is not None:
            return Effort(min(self.trial_nodes, most_nodes), seconds, splits=False)
        if question is self.must_split:
            return Effort(0, 0, splits=True)
        if question.depth >= _DEEPEST_SPLIT:
            times = 1 << question.failed_tasks
            return Effort(times * most_nodes, times * seconds, splits=False)
        if workers == 1:
            return Effort(most_nodes, seconds, splits=True)
        nodes = max(self._nodes // (workers * _TASKS_IN_THE_WORK), workers * _NODES_PER_MESSAGE)
        if some_are_idle:
            nodes //= _SHORT_TASKS
        expects_failure = question.side == root.likely_loser()
        return Effort(
            min(max(nodes, _FEWEST_NODES), most_nodes),
            seconds,
            splits=True,
            expects_failure=expects_failure,
        )

    def _expand(self, question: Question, children: Sequence[Node]) -> None:
        """Give a question its children, which the ledger may already have settled."""
        assert children  # With none, the mover would seem to have failed.
        question.children = self.recall(children, question.step.childs_threshold, question)
        self._conclude(question)

    def _conclude(self, question: Question) -> None:
        """Settle a question if its children do. Only the root then keeps its children."""
        question.holds = question.verdict_of_children()
        if question.holds is not None:
            self._ledger.note_verdict(question.key, question.step.threshold, question.holds)
            if question.parent:
                question.children = []
