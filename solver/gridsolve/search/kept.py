"""Kept proofs as a source of answers to queries. They give bounds, which often name the winner."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Generic

from gridsolve.core.game import Game
from gridsolve.core.ruleset import Position
from gridsolve.core.source import Source
from gridsolve.core.values import Bounds, Known
from gridsolve.errors import Damaged, OtherMoves
from gridsolve.search.appraisals import Appraise
from gridsolve.storage.place import Place
from gridsolve.storage.proofs import BoundsReader, Proofs


class KeptProofs(Source[Position], Generic[Position]):
    """Answers from the bounds that `prove` has kept in its ledger.

    A damaged or stale ledger gives nothing, since other sources may do without it. `status` and
    `prove` report it.
    """

    method = "search"

    def __init__(self, place: Place, game: Game[Position], appraise: Appraise[Position]) -> None:
        self._proofs = Proofs.of(place, game)
        self._appraise = appraise

    def assess(
        self, positions: Sequence[Position], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        if self._proofs.store.exists:
            with suppress(Damaged, OtherMoves), self._proofs.reading_bounds() as bounds_of:
                return [
                    self._recall(position, before, bounds_of)
                    for position, before in zip(positions, known, strict=True)
                ]
        return [None] * len(positions)

    def _recall(self, position: Position, known: Known, bounds_of: BoundsReader) -> Known:
        """Return what is known once the ledger's bounds are added, or None if nothing is new."""
        appraisal = self._appraise(position)
        if isinstance(known, Bounds):
            appraisal.recall(known)
        before = appraisal.known
        appraisal.recall_nodes(lambda node: bounds_of(appraisal.game.key(node)))
        return None if appraisal.known == before else appraisal.known
