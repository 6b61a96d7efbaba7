"""Typed positions on their way to an answer."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.answers.answerer import Answerer, Budget
from gridsolve.answers.board import Board, position_in, target_of
from gridsolve.answers.mistakes import Mistakes
from gridsolve.answers.results import Answer, PartialAnswer
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import NO_OPTIONS, GameName, Options, Target
from gridsolve.core.labels import Habits, Labelled, Line, Reading
from gridsolve.core.paths import PathLike, expanded
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.textfiles import LONGEST_LINE
from gridsolve.core.type_checks import require_type
from gridsolve.errors import BadInput, NotSolved
from gridsolve.games.registry import formula_of

_MOVES_AT_ONCE, _POSITIONS_AT_ONCE = 50_000, 2000
_LINES_AHEAD = 100


class Asked(NamedTuple):
    target: Target
    position: str
    solve_tiny: bool
    """Whether a tiny table may be solved for it."""


def grid_and_position(target: Target, position: str) -> Asked:
    """Read a query in which a position may stand in the place of the size, as piles may."""
    formula = None if position else formula_of(target.game)
    least_size = formula.least_size_for(str(target.size)) if formula else None
    if least_size is None:
        return Asked(target, position, solve_tiny=True)
    # No table is left behind for a size that nobody named, unless the formula cannot answer.
    needs_table = target.options != NO_OPTIONS
    return Asked(replace(target, size=least_size), str(target.size), needs_table)


def target_for(
    game: GameName | Board, size: str | int | None, position: str, options: Options
) -> Target:
    """Return the grid of a call that takes either a board, or a game with its size."""
    if not isinstance(game, Board):
        if size is None:
            raise BadInput("Give a game and its `size`, or else a board.")
        return Target(game, size, options)
    if size is not None or position or options.of_play != NO_OPTIONS:
        raise BadInput("A board has its own size, position and rules, so give none beside it.")
    target = target_of(game)
    return replace(target, options=replace(target.options, grundy=options.grundy))


def parse_position(game: AnyGame, text: str | Board, first: str | None) -> Any:
    """Read one position. A score or a label after it is refused."""
    if isinstance(text, Board):
        return position_in(game, text, first)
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
    """Yield for each text its position and label, or the error that refuses it.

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
    """Yield for each text its answer with its label, or the error that refuses it."""
    require_type("positions", texts, Iterable[str])
    return _answers_in_batches(answerer, read_batch(answerer.game, texts, first), budget)


def _answers_in_batches(
    answerer: Answerer, remaining: Iterator[Reading], budget: Budget
) -> Iterator[Answer | BadInput | NotSolved]:
    """Answer in batches that grow, so that many positions share one lookup."""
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
            if isinstance(answer, PartialAnswer):
                yield answer.as_error(reading.label)
                continue
            moves += len(answer.moves)
            yield answer if reading.label is None else replace(answer, label=reading.label)
        count = max(1, min(8 * count, _POSITIONS_AT_ONCE, count * _MOVES_AT_ONCE // (1 + moves)))


def picture_path(file: PathLike) -> Path:
    """Check the name of a picture to be written, before any work is done for it."""
    require_type("file", file, PathLike)
    if Path(file).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadInput(f"A picture's name must end in .png, .svg or .pdf, and {file} does not.")
    return expanded(file)
