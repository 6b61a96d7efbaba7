"""Answers a file of positions, one a line."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from pathlib import Path
from typing import TypeVar

import gridsolve
from gridsolve.cli.terminal import Terminal
from gridsolve.core.drawings import Drawings
from gridsolve.core.paths import expanded
from gridsolve.core.size import parse_size
from gridsolve.core.text import counted
from gridsolve.core.textfiles import batch_lines, open_file
from gridsolve.errors import BadInput, GridsolveError, NotSolved, OutOfTime

Result = TypeVar("Result", "gridsolve.Answer", "gridsolve.Proof")
_STANDARD_INPUT = 0


def answer_batch(
    file: Path,
    size: str,
    drawings: Drawings | None,
    answer_all: Callable[[Iterator[str]], Iterable[Result | GridsolveError]],
    in_words: Callable[[Result], str],
    terminal: Terminal,
) -> None:
    """Print a result for each line of a file, or of standard input if the file is `-`.

    `answer_all` gives a result or an error for each line in turn.
    A line that fails does not stop the rest. A mistake that changes every line's meaning does.
    """
    from gridsolve.answers.mistakes import MisreadBatch

    piped = str(file) == "-"
    name = "Standard input" if piped else file
    numbers = array("q")
    counts: Counter[str] = Counter()

    def texts(stream: BufferedReader) -> Iterator[str]:
        for number, text in batch_lines(
            stream, name, parse_size(size) if "x" in size else None, drawings
        ):
            numbers.append(number)
            yield text

    with open_file(_STANDARD_INPUT if piped else expanded(file)) as stream:
        for index, result in enumerate(answer_all(texts(stream))):
            line = numbers[index]
            if isinstance(result, MisreadBatch):
                raise BadInput(f"{name} was stopped for line {numbers[result.example]}. {result}")
            if isinstance(result, GridsolveError):
                counts["bad" if isinstance(result, BadInput) else "open"] += 1
                fields = (result.known if isinstance(result, OutOfTime) else {}) | {
                    "error": str(result)
                }
                words = " ".join(str(result).splitlines())
            else:
                counts["answered"] += 1
                fields, words = gridsolve.to_json(result), in_words(result)
            if "label" in fields:
                words += f" Label: {fields['label']}"
            terminal.print({"line": line} | fields, f"line {line}: {words}")
    if not counts:
        raise BadInput(
            f"{name} has no position: its lines are blank, "
            "or start with # and are taken for comments."
        )
    if failed := counts["bad"] + counts["open"]:
        raise (BadInput if counts["bad"] else NotSolved)(
            f"{counted(failed, 'line')} could not be answered."
        )
