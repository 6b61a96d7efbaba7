"""Splits a long proof over workers.

A question that one task cannot settle is replaced by its children, best first. The first child goes
alone, since it usually decides. Once it has not, its siblings are all needed and run side by side.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from gridsolve.core.size import Size
from gridsolve.errors import Unavailable
from gridsolve.games.flats.board import FLATS
from gridsolve.games.flats.search.node import Node
from gridsolve.games.flats.search.tasks import attempt_on_worker
from gridsolve.runtime.base import Lost, Runtime
from gridsolve.storage.proofs import Ledger

_MOST_LOSSES = 8


class Split:
    """Is the value of a node at least `margin`? All that is known of it lives in the ledger."""

    def __init__(self, ledger: Ledger, margin: int) -> None:
        self._ledger, self._margin = ledger, margin

    def verdict(self, node: Node) -> bool | None:
        holds = self._ledger.holds(node, self._margin)
        if holds is None and (children := self._children(node)):
            deciding = node.mover == FLATS
            verdicts = set()
            for child in children:
                verdicts.add(self.verdict(child))
                if deciding in verdicts:
                    break
            holds = deciding if deciding in verdicts else None if None in verdicts else not deciding
            if holds is not None:
                self._ledger.note(node, self._margin, holds)
        return holds

    def share_done(self, node: Node) -> float:
        """A rough measure: it takes the best move to decide wherever none has been refuted."""
        if self._ledger.holds(node, self._margin) is not None:
            return 1.0
        shares = [self.share_done(child) for child in self._worthwhile(node)]
        return sum(shares) / len(shares) if shares else 0.0

    def run(
        self, root: Node, runtime: Runtime, setup: tuple[Size, bool, int], node_limit: int, tell: Callable[[], None]
    ) -> bool:
        running: set[Node] = set()
        losses: Counter[Node] = Counter()
        # Tasks that an earlier question left running still hold a worker, and their results still count.
        while (holds := self.verdict(root)) is None:
            for node in self._open_leaves(root):
                if len(running) >= runtime.workers():
                    break
                if node not in running:
                    running.add(node)
                    runtime.submit((node, self._margin), attempt_on_worker, (setup, node, self._margin, node_limit), [])
            for ended in runtime.collect():
                node, margin = ended.tag
                if margin == self._margin:
                    running.discard(node)
                if isinstance(ended, Lost):
                    losses[node] += 1
                    if losses[node] > _MOST_LOSSES:
                        raise Unavailable(f"Workers keep dying ({ended.reason}). All finished subproblems are kept.")
                else:
                    self._ledger.note(node, margin, *ended.result)
            self._ledger.commit()
            tell()
        return holds

    def _children(self, node: Node) -> list[Node]:
        return [Node(*child) for child in self._ledger.children(node, self._margin)]

    def _worthwhile(self, node: Node) -> list[Node]:
        children = self._children(node)
        first_is_open = children and self._ledger.holds(children[0], self._margin) is None
        return children[:1] if first_is_open else children

    def _open_leaves(self, node: Node) -> Iterator[Node]:
        if self._ledger.holds(node, self._margin) is None:
            children = self._worthwhile(node)
            if not children:
                yield node
            for child in children:
                yield from self._open_leaves(child)
