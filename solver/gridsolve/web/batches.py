"""A batch of queries: read together, looked up together, and filled in from a search."""

from collections.abc import Sequence
from dataclasses import replace

from gridsolve.answers.answerer import LOOKUP_ONLY, Answerer
from gridsolve.answers.mistakes import MisreadBatch
from gridsolve.answers.positions import read_batch
from gridsolve.answers.results import Answer, PartialAnswer
from gridsolve.core.labels import Labelled
from gridsolve.errors import BadInput, GridsolveError
from gridsolve.web.limits import Limits


class Batch:
    """Making one reads the texts and looks them up, so it may block.

    It raises BadInput if they are past a limit, or show a mistake that changes what they all mean.
    """

    def __init__(
        self, answerer: Answerer, texts: Sequence[str], first: str | None, limits: Limits
    ) -> None:
        rules = answerer.game.rules
        self._readings = list(read_batch(answerer.game, texts, first))
        for reading in self._readings:
            if isinstance(reading, MisreadBatch):
                raise BadInput(
                    f"The batch was stopped for position {reading.example + 1}. {reading}"
                )
        positions = {
            index: reading.position
            for index, reading in enumerate(self._readings)
            if isinstance(reading, Labelled)
        }
        moves = sum(map(rules.move_count, positions.values())) if rules.lists_moves else 0
        if moves > limits.batch_moves:
            raise BadInput(
                f"These positions have {moves:,} moves together, "
                f"and a batch may have {limits.batch_moves:,}."
            )
        looked_up = answerer.answer_each(list(positions.values()), LOOKUP_ONLY)
        self._answers = dict(zip(positions, looked_up, strict=True))
        self._open = [
            index for index, one in self._answers.items() if isinstance(one, PartialAnswer)
        ]
        self.open_texts = [rules.format(positions[index]) for index in self._open]
        """The positions that the lookup left open, without their labels."""

    def fill_in(self, searched: Sequence[Answer | PartialAnswer]) -> None:
        """Take what a search has found for each of the `open_texts`."""
        self._answers.update(zip(self._open, searched, strict=True))

    def results(self) -> list[Answer | GridsolveError]:
        """Return for each text its answer with its label, or the error that refuses it."""
        results: list[Answer | GridsolveError] = []
        for index, reading in enumerate(self._readings):
            if isinstance(reading, BadInput):
                results.append(reading)
            elif isinstance(answer := self._answers[index], PartialAnswer):
                results.append(answer.as_error(reading.label))
            else:
                results.append(replace(answer, label=reading.label))
        return results
