"""Reads text files as people's editors and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

from gridsolve.core.size import Size
from gridsolve.errors import BadInput

LONGEST_LINE = 10_000

_SAMPLE_BYTES = 16 << 20
_ENCODINGS = "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"
_END_OF_FILE = "\x1a"  # DOS's `copy` appends it
# A cell that a spreadsheet failed to compute is a bad line, and must not pass for a comment.
_COMMENT = re.compile(r"#(?!N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|SPILL|VALUE)!).*", re.DOTALL)
_ROW_BREAK = r"\s*[/|]\s*"
# With no # at its start, what looks like a diagram is one. If its size is wrong, the game says so.
_ANY_DIAGRAM = rf"[\w.·•][\w.·•#]*(?:{_ROW_BREAK}[^\s/|]+)+|[.·•][^\s]*"


def open_file(path: Path | int) -> BufferedReader:
    """A file by its path or its descriptor."""
    try:
        return BufferedReader(io.FileIO(path, closefd=isinstance(path, Path)), _SAMPLE_BYTES)
    except OSError as error:
        raise BadInput(f"Cannot read {path if isinstance(path, Path) else 'the input'}: {error.strerror}.") from None


def decoded(stream: BufferedReader, name: object) -> io.TextIOWrapper:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ends. A pipe is judged by what it has sent so far."""
    import chardet

    sample = stream.peek().removesuffix(_END_OF_FILE.encode())
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_SAMPLE_BYTES)
    if (encoding := found["encoding"]) is None:
        raise BadInput(
            f"{name} is not plain text. If it is a workbook or a document, save it as text or CSV, in UTF-8."
        )
    return io.TextIOWrapper(stream, "utf-8" if encoding == "ascii" else encoding, errors="replace")


def batch_lines(
    stream: BufferedReader, name: object = "The batch", size: Size | None = None
) -> Iterator[tuple[int, str]]:
    """Each position with its line number. Blank lines and `#` comments are skipped, but not a diagram of `size`."""
    text, number, diagram = decoded(stream, name), 0, _diagram_pattern(size)
    while line := text.readline(LONGEST_LINE + 1):
        number += 1
        rest = line
        while len(rest) > LONGEST_LINE and not rest.endswith("\n"):
            rest = text.readline(LONGEST_LINE + 1)
        if len(line) <= LONGEST_LINE or line.lstrip().startswith("#"):
            line = _position_in(line.strip().lstrip("\ufeff"), diagram)
        if line and (number, line) != (1, "sep="):  # how Excel is told the separator
            yield number, line
    text.detach()


def _diagram_pattern(size: Size | None) -> re.Pattern[str]:
    """What may begin a line and hold a # that starts no comment."""
    if size is None or size.cells == 1:
        return re.compile(_ANY_DIAGRAM)
    # A lone row has no / to tell it from a word.
    row = rf"[^\s/|,;]{{{size.cols}}}" if size.rows > 1 else rf"[.#·•A-Z]{{{size.cols}}}"
    return re.compile(rf"{row}(?:{_ROW_BREAK}{row}){{{size.rows - 1}}}(?![^\s,;/|])|{_ANY_DIAGRAM}")


def _position_in(line: str, diagram: re.Pattern[str]) -> str:
    # A spreadsheet quotes a cell that holds a comma, and pads its rows with separators.
    if line.startswith('"'):
        line = " ".join(next(csv.reader([line]))).strip()
    if "#" in line:
        end = drawn.end() if (drawn := diagram.match(line)) else 0
        line = line[:end] + _COMMENT.sub("", line[end:])
    return line.strip().strip(f"\ufeff{_END_OF_FILE},; \t")
