"""Splits a question over workers: does the value of a position reach a threshold?

A question that one task cannot settle is replaced by its children, best first. The first child goes
alone, since it usually decides. Once it has not, its siblings are all needed and run side by side.
This is the rule known as "young brothers wait". While there are fewer tasks than workers, tasks are
cut short, so that they split at once.

Every verdict and split is noted in the ledger, the proof's record on disk, from which an
interrupted proof goes on.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gridsolve.runtime.base import Done, NodeActivity, Runtime
from gridsolve.runtime.scheduler import Job, Scheduler
from gridsolve.search.exchange import Exchange, key_of_edition
from gridsolve.search.searcher import Node, SearchableGame, Step
from gridsolve.search.tasks import Attempt, Effort, attempt
from gridsolve.storage.ledger import Ledger

NODES_PER_TASK = 1_000_000
"""This is a few seconds of search, and the most that a kill can cost each worker."""
_FEWEST_NODES = 2_000
_SHORT_TASKS = 50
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


class _Tag(NamedTuple):
    """The name of a task. One that an earlier question left running may answer a later one."""

    key: bytes
    threshold: int
    splits: bool


class _Question:
    """A node of the part of the proof that is still open. All that it holds is in the ledger."""

    def __init__(
        self, game: SearchableGame, node: Node, threshold: int, parent: "_Question | None"
    ) -> None:
        self.node = node
        self.key = game.key(node)
        self.step = Step.of(game, node, threshold)
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.side: int = self.depth % 2 if game.counts_plies else node.mover
        """A number that tells the two players apart, for the player to move."""
        self.children: list[_Question] = []
        self.holds: bool | None = None
        self.is_running = False
        self.failed_tasks = 0

    def verdict_of_children(self) -> bool | None:
        """Return the verdict that follows from those of the children, or None if none does yet."""
        verdicts = {child.holds for child in self.children}
        if self.step.deciding_verdict in verdicts:
            return self.step.movers_wish
        if None in verdicts:
            return None
        return not self.step.movers_wish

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
        return self.side

    def fraction_done(self, loser: int | None) -> float:
        """Return a rough guess at how much of the work on this question is done.

        It expects to search all the loser's moves but only the other player's first, and it takes
        later moves to be easier.
        """
        if self.holds is not None:
            return 1.0
        if not self.children:
            return 0.0
        counted = self.children if self.side == loser else self.needed_children()
        weights = {child: 1 / place for place, child in enumerate(counted, 3)}
        done = sum(weight * child.fraction_done(loser) for child, weight in weights.items())
        return done / sum(weights.values())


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

    @property
    def machines(self) -> tuple[NodeActivity, ...]:
        """What each machine of a cluster is doing, once the workers have started."""
        return self._workers[0].nodes() if self._workers else ()

    def bound(
        self, game: SearchableGame, node: Node, threshold: int, node_limit: float = math.inf
    ) -> int | None:
        """Return a lower bound that reaches the threshold, or an upper bound that falls short.

        With a limit, one worker searches so many nodes at most, and None says that those ran out.
        """
        tree = _ProofTree(game, self._ledger)
        root = tree.recall(node, threshold, parent=None)
        if root.holds is None and node_limit < math.inf:
            root.children = []
            tree.trial_nodes = node_limit
        if root.holds is None:
            self._run_tasks(tree, root)
        if root.holds is None:
            return None
        lower, upper = self._ledger.bounds(root.key)
        return lower if root.holds else upper

    def split(self, game: SearchableGame, node: Node, threshold: int) -> None:
        """Answer a question by way of its children, so that the ledger gets the deciding one."""
        tree = _ProofTree(game, self._ledger)
        root = _Question(game, node, threshold, parent=None)
        tree.must_split = root
        self._run_tasks(tree, root)

    def _run_tasks(self, tree: "_ProofTree", root: _Question) -> None:
        if self._workers is None:
            runtime = self._start_workers(tree.game)
            self._workers = runtime, Scheduler(runtime, self._exchange.edition, _BACKLOG)
        runtime, scheduler = self._workers
        exchange = self._exchange
        exchange.turn_to(tree.game.board_name)

        def next_job() -> Job | None:
            wanted = (1 + _BACKLOG) * runtime.workers() - scheduler.running
            if not (task := tree.next_task(root, runtime.workers(), wanted)):
                return None
            tag, node, effort = task
            delivery = exchange.delivery(runtime.workers(), self._ledger.progress["nodes"])
            arguments = tree.game, node, tag.threshold, effort, delivery
            return Job(tag, attempt, arguments, inputs=[*map(key_of_edition, delivery.editions)])

        def is_settled() -> bool:
            return root.holds is not None or root.failed_tasks > 0

        try:
            scheduler.run(next_job, lambda done: self._record(tree, root, done), is_settled)
        except KeyboardInterrupt:
            self._ledger.commit()
            exchange.save()
            raise

    def _record(self, tree: "_ProofTree", root: _Question, done: Sequence[Done]) -> None:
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
        self._on_progress(fraction)


class _ProofTree:
    """Grows and settles the questions below one root."""

    def __init__(self, game: SearchableGame, ledger: Ledger) -> None:
        self.game = game
        self._ledger = ledger
        self._waiting: dict[_Tag, list[_Question]] = {}
        """For each running task, the questions that it will answer."""
        self._nodes = 0
        self.must_split: _Question | None = None
        """A question that is split without being searched, since its children are wanted."""
        self.trial_nodes: float | None = None
        """If set, the root is never split, and its one task may take so many nodes."""

    def recall(self, node: Node, threshold: int, parent: _Question | None) -> _Question:
        """Return the question about a node, with the verdict or children that the ledger has."""
        question = _Question(self.game, node, threshold, parent)
        question.holds, children = self._ledger.recall(question.key, threshold)
        if question.holds is None and children:
            self._expand(question, [self.game.node_from(child) for child in children])
        return question

    def next_task(
        self, root: _Question, workers: int, wanted: int
    ) -> tuple[_Tag, Node, Effort] | None:
        """Return a task for the first question that is ready, if there is one.

        `wanted` is how many more jobs would keep all the workers busy.
        """
        while ready := list(itertools.islice(root.ready_leaves(), max(wanted, 1))):
            question = ready[0]
            question.is_running = True
            effort = self._effort(question, workers, some_are_idle=len(ready) < wanted)
            tag = _Tag(question.key, question.step.threshold, effort.splits)
            waiting = self._waiting.setdefault(tag, [])
            waiting.append(question)
            if len(waiting) == 1:  # Otherwise a transposition of it is running already.
                return tag, question.node, effort
        return None

    def take_result(self, tag: _Tag, result: Attempt) -> None:
        """Settle or split each question that waited for a task."""
        self._nodes += result.nodes
        for question in self._waiting.pop(tag, ()):
            if result.bound is not None:
                question.holds = result.bound >= question.step.threshold
            elif tag.splits:
                self._expand(question, result.children)
            else:
                question.failed_tasks += 1
                question.is_running = False
            self._back_up(question)

    def _back_up(self, question: _Question) -> None:
        """Pass a verdict up the tree for as long as it settles the parent."""
        while question.holds is not None and question.parent and question.parent.holds is None:
            question = question.parent
            self._conclude(question)

    def _effort(self, question: _Question, workers: int, some_are_idle: bool) -> Effort:
        if self.trial_nodes is not None:
            return Effort(self.trial_nodes, _SECONDS_PER_TASK, splits=False)
        if question is self.must_split:
            return Effort(0, 0, splits=True)
        if question.depth >= _DEEPEST_SPLIT:
            times = 1 << question.failed_tasks
            return Effort(times * NODES_PER_TASK, times * _SECONDS_PER_TASK, splits=False)
        if workers == 1:
            return Effort(NODES_PER_TASK, _SECONDS_PER_TASK, splits=True)
        # A task is short beside the work so far, or else the last one would run alone.
        nodes = self._nodes // workers
        if some_are_idle:
            nodes //= _SHORT_TASKS
        nodes = min(max(nodes, _FEWEST_NODES), NODES_PER_TASK)
        return Effort(nodes, _SECONDS_PER_TASK, splits=True)

    def _expand(self, question: _Question, children: Sequence[Node]) -> None:
        """Give a question its children, which the ledger may already have settled."""
        assert children  # With none, the mover would seem to have failed.
        threshold = question.step.childs_threshold
        question.children = [self.recall(child, threshold, question) for child in children]
        self._conclude(question)

    def _conclude(self, question: _Question) -> None:
        """Settle a question if its children do. Only the root then keeps its children."""
        question.holds = question.verdict_of_children()
        if question.holds is not None:
            self._ledger.note_verdict(question.key, question.step.threshold, question.holds)
            if question.parent:
                question.children = []
