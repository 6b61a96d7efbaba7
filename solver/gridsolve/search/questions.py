"""The open part of a proof, as a tree of questions, and which of them are worth asking now.

Each question asks whether the value of a position reaches a threshold. One that has been split has
a child for each move, best first.

In the finished proof, one player is the loser. All of the loser's moves must be refuted, but one
good move is enough for the winner. So workers are put on the loser's moves side by side, and on the
winner's moves one at a time.
"""

from collections.abc import Callable, Iterator

from gridsolve.search.searcher import Node, SearchableGame, Step


class Question:
    """A node of the tree. Its verdict and its children are in the ledger too, but not its guess."""

    def __init__(
        self, game: SearchableGame, node: Node, threshold: int, parent: "Question | None"
    ) -> None:
        self.node = node
        self.key = game.key(node)
        self.step = Step.of(game, node, threshold)
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.side: int = self.depth % 2 if game.counts_plies else node.mover
        """A number that tells the two players apart, for the player to move."""
        self.children: list[Question] = []
        self.holds: bool | None = None
        self.guess: int | None = None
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

    @property
    def first_move_has_failed(self) -> bool:
        """This is for an open question. If its first move had succeeded, it would be settled."""
        return bool(self.children) and self.children[0].holds is not None

    def likely_loser(self) -> int | None:
        """Return the first player down the line of first children whose best move has failed.

        Until one has, go by the guess at this question's value.
        """
        question = self
        while question.children:
            if question.first_move_has_failed:
                return question.side
            question = question.children[0]
        if self.guess is None:
            return None
        mover_succeeds = (self.guess >= self.step.threshold) == self.step.movers_wish
        return 1 - self.side if mover_succeeds else self.side

    def open_depth(self) -> int:
        """Return how many splits lie between this question and its first open leaf."""
        first_open = next((child for child in self.children if child.holds is None), None)
        return 1 + first_open.open_depth() if first_open else 0

    def needed_leaves(self) -> list["Question"]:
        """Return the questions below this one that wait for a worker, and are likely to be needed.

        A move goes alone until the best one has failed, which is known as "young brothers wait".
        """
        loser = self.likely_loser()
        return [*self._ready_leaves(lambda one: one.side == loser and one.first_move_has_failed)]

    def speculative_leaves(self) -> list["Question"]:
        """Return more waiting questions, for workers that would otherwise be idle.

        First come the loser's later moves, since the earlier ones are expected to fail. Then come
        the winner's later moves, where the best one has failed already.
        """
        loser = self.likely_loser()
        likely = self._ready_leaves(lambda one: one.side == loser)
        possible = self._ready_leaves(lambda one: one.side == loser or one.first_move_has_failed)
        return [*dict.fromkeys([*likely, *possible])]

    def fraction_done(self, loser: int | None) -> float:
        """Return a rough guess at how much of the work on this question is done.

        It expects to search all the loser's moves but only the other player's first, and it takes
        later moves to be easier.
        """
        if self.holds is not None:
            return 1.0
        if not self.children:
            return 0.0
        counts_all = self.side == loser or self.first_move_has_failed
        counted = self.children if counts_all else self.children[:1]
        # Later moves are worse, and so quicker to refute. The weights are 1/3, 1/4, 1/5 and so on.
        weights = {child: 1 / place for place, child in enumerate(counted, 3)}
        done = sum(weight * child.fraction_done(loser) for child, weight in weights.items())
        return done / sum(weights.values())

    def _ready_leaves(self, tries_all_moves: Callable[["Question"], bool]) -> Iterator["Question"]:
        """Yield the leaves that no worker has, following all open moves or only the first."""
        unvisited = [self]
        while unvisited:
            question = unvisited.pop()
            if question.children:
                still_open = [child for child in question.children if child.holds is None]
                unvisited += reversed(still_open) if tries_all_moves(question) else still_open[:1]
            elif not question.is_running:
                yield question
