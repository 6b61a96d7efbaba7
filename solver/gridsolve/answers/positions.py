"""Typed positions on their way to an answer."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from gridsolve.answers.answerer import Answerer, Budget
from gridsolve.answers.mistakes import Mistakes
from gridsolve.answers.results import Answer
from gridsolve.api.arguments import require_type
from gridsolve.core.game import AnyGame
from gridsolve.core.labels import Habits, Labelled, Line, Reading
from gridsolve.core.paths import expanded
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.textfiles import LONGEST_LINE
from gridsolve.errors import BadInput, NotSolved, OutOfTime
from gridsolve.storage.directory import PathLike

_MOVES_AT_ONCE, _POSITIONS_AT_ONCE = 50_000, 2000
_LINES_AHEAD = 100


def parse_position(game: AnyGame, text: str, first: str | None) -> Any:
    """Read one position. A score or a label after it is refused."""
    line = _line(game.rules, text, first, Habits())
    if isinstance(line, BadInput):
        raise line
    reading = line.reading()
    if isinstance(reading, BadInput):
        raise Mistakes(game, first).explained(line, reading)
    return line.position_alone()


def read_batch(
    game: AnyGame, texts: Iterable[str], first: str | None = None, look_ahead: bool = True
) -> Iterator[Reading]:
    """For each text in turn, its position and label, or the error that refuses it.

    The lines that come next help to read each one. Without `look_ahead` only earlier lines do,
    for a caller that writes a line after it has seen the last answer.
    """
    habits, mistakes = Habits(), Mistakes(game, first)
    lines = (_line(game.rules, text, first, habits) for text in texts)
    waiting = deque(itertools.islice(lines, _LINES_AHEAD if look_ahead else 0))
    opening = list(waiting)
    misread = mistakes.shown_by(opening)
    while True:
        waiting.extend(itertools.islice(lines, 1))
        if not waiting:
            return
        line = waiting.popleft()
        if not look_ahead and not misread and len(opening) < _LINES_AHEAD:
            opening.append(line)
            misread = mistakes.shown_by(opening)
        if misread:
            yield misread
        elif isinstance(line, BadInput):
            yield line
        elif isinstance(reading := line.reading(), BadInput):
            yield mistakes.explained(line, reading)
        else:
            yield reading


def _line(rules: Ruleset[Any], text: str, first: str | None, habits: Habits) -> Line | BadInput:
    if not isinstance(text, str):
        return BadInput(
            f"A position must be text, with spaces between its moves, not {type(text).__name__}."
        )
    if first is not None:
        require_type("first", first, str)
    if len(text) > LONGEST_LINE:
        return BadInput(f"A position may have at most {LONGEST_LINE:,} characters.")
    return Line(rules, text, first, habits)


def answer_texts(
    answerer: Answerer, texts: Iterable[str], first: str | None, budget: Budget
) -> Iterator[Answer | BadInput | NotSolved]:
    """For each text in turn, its answer with its label, or the error that refuses it."""
    require_type("positions", texts, Iterable[str])
    return _answers_in_batches(answerer, read_batch(answerer.game, texts, first), budget)


def _answers_in_batches(
    answerer: Answerer, remaining: Iterator[Reading], budget: Budget
) -> Iterator[Answer | BadInput | NotSolved]:
    """The batches grow, since many positions share one lookup."""
    count = 1
    while batch := list(itertools.islice(remaining, count)):
        answers = answerer.answer_each(
            [one.position for one in batch if isinstance(one, Labelled)], budget
        )
        moves = 0
        for reading in batch:
            if isinstance(reading, BadInput):
                yield reading
                continue
            answer = next(answers)
            moves += len(answer.moves) if isinstance(answer, Answer) else 0
            yield answer if reading.label is None else _with_label(answer, reading.label)
        count = max(1, min(8 * count, _POSITIONS_AT_ONCE, count * _MOVES_AT_ONCE // (1 + moves)))


def _with_label(answer: Answer | NotSolved, label: str) -> Answer | NotSolved:
    if isinstance(answer, Answer):
        return replace(answer, label=label)
    if isinstance(answer, OutOfTime):
        return OutOfTime(str(answer), answer.known | {"label": label})
    return answer


def picture_path(file: PathLike) -> Path:
    require_type("file", file, PathLike)
    if Path(file).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadInput(f"A picture's name must end in .png, .svg or .pdf, and {file} does not.")
    return expanded(file)
