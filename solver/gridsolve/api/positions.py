"""Typed positions on their way to an answer."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gridsolve.answers.answerer import Answerer, Budget
from gridsolve.answers.results import Answer
from gridsolve.api.arguments import require_type
from gridsolve.core.game import AnyGame
from gridsolve.core.paths import expanded
from gridsolve.core.textfiles import LONGEST_LINE
from gridsolve.errors import BadInput, NotSolved
from gridsolve.storage.directory import PathLike

_MOVES_AT_ONCE, _POSITIONS_AT_ONCE = 50_000, 2000


def parse_position(game: AnyGame, text: str, first: str | None) -> Any:
    if not isinstance(text, str):
        raise BadInput(f"A position must be text, with spaces between its moves, not {type(text).__name__}.")
    if first is not None:
        require_type("first", first, str)
    if len(text) > LONGEST_LINE:
        raise BadInput(f"A position may have at most {LONGEST_LINE:,} characters.")
    return game.rules.parse(text, first)


def answer_texts(
    answerer: Answerer, texts: Iterable[str], first: str | None, budget: Budget
) -> Iterator[Answer | BadInput | NotSolved]:
    """For each text in turn, its answer or the error that refuses it."""
    require_type("positions", texts, Iterable[str])
    return _answers_in_batches(answerer, iter(texts), first, budget)


def _answers_in_batches(
    answerer: Answerer, remaining: Iterator[str], first: str | None, budget: Budget
) -> Iterator[Answer | BadInput | NotSolved]:
    """The batches grow, since many positions share one lookup."""
    count = 1
    while batch := list(itertools.islice(remaining, count)):
        parsed: list[Any] = []
        for text in batch:
            try:
                parsed.append(parse_position(answerer.game, text, first))
            except BadInput as error:
                parsed.append(error)
        answers = answerer.answer_each([one for one in parsed if not isinstance(one, BadInput)], budget)
        moves = 0
        for one in parsed:
            answer = one if isinstance(one, BadInput) else next(answers)
            moves += len(answer.moves) if isinstance(answer, Answer) else 0
            yield answer
        count = max(1, min(8 * count, _POSITIONS_AT_ONCE, count * _MOVES_AT_ONCE // (1 + moves)))


def picture_path(file: PathLike) -> Path:
    require_type("file", file, PathLike)
    if Path(file).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadInput(f"A picture's name must end in .png, .svg or .pdf, and {file} does not.")
    return expanded(file)
