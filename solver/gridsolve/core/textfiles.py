"""Reads text files as people's editors and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from io import BufferedReader
from pathlib import Path

from gridsolve.core.drawings import Drawings, Row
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
_ANY_DIAGRAM = rf"[\w.·•][\w.·•#]*(?:{_ROW_BREAK}[^\s/|]+)+|[.·•/][^\s]*"
_POSITION_HEADING = re.compile(r"moves|positions?|sequence|board|diagram|piles", re.IGNORECASE)
# The empty board with its score. Without the separator, the score would pass for a move.
_SCORE_ALONE = re.compile(r"[,;] ?[-+]?[0-9]{1,2}")


def open_file(path: Path | int) -> BufferedReader:
    """Open a file by its path or its descriptor, or raise BadInput."""
    try:
        return BufferedReader(io.FileIO(path, closefd=isinstance(path, Path)), _SAMPLE_BYTES)
    except OSError as error:
        raise BadInput(
            f"Cannot read {path if isinstance(path, Path) else 'the input'}: {error.strerror}."
        ) from None


def decoded(stream: BufferedReader, name: object) -> io.TextIOWrapper:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ends.

    A pipe is judged by what it has sent so far.
    """
    import chardet

    sample = stream.peek().removesuffix(_END_OF_FILE.encode())
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_SAMPLE_BYTES)
    if (encoding := found["encoding"]) is None:
        raise BadInput(
            f"{name} is not plain text. "
            "If it is a workbook or a document, save it as text or CSV, in UTF-8."
        )
    return io.TextIOWrapper(stream, "utf-8" if encoding == "ascii" else encoding, errors="replace")


def batch_lines(
    stream: BufferedReader,
    name: object = "The batch",
    size: Size | None = None,
    drawings: Drawings | None = None,
) -> Iterator[tuple[int, str]]:
    """Yield each position with its line number, without blank lines, comments and a header.

    A diagram of `size` that begins with # is no comment. With `drawings`, a board on several lines
    is one position.
    """
    lines = _lines(decoded(stream, name))
    if drawings and drawings.size.rows > 1:
        lines = _with_boards_joined(lines, drawings)
    diagram, is_first = _diagram_pattern(size), True
    for number, line in lines:
        if len(line) <= LONGEST_LINE or line.lstrip().startswith("#"):
            line = _position_in(line, diagram)
        if not line or (number, line) == (1, "sep="):  # That is how Excel is told the separator.
            continue
        if not (is_first and _is_header(line, f"{name}, line {number}")):
            yield number, line
        is_first = False


def _lines(text: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. One past the limit is cut short, but stays too long."""
    number = 0
    while line := text.readline(LONGEST_LINE + 1):
        number += 1
        rest = line
        while len(rest) > LONGEST_LINE and not rest.endswith("\n"):
            rest = text.readline(LONGEST_LINE + 1)
        yield number, line if len(line) > LONGEST_LINE else _unquoted(line.strip().lstrip("\ufeff"))
    text.detach()


def _unquoted(line: str) -> str:
    """Remove a spreadsheet's quotes from a line, and put tabs between its cells."""
    if not (quoted_cell := re.match(r'"[^"]*"([;\t])?', line)):
        return line
    return "\t".join(next(csv.reader([line], delimiter=quoted_cell[1] or ","))).strip()


def _is_header(line: str, place: str) -> bool:
    """Say whether a line names the columns of a table. The positions must be the first."""
    cells = [cell.strip(' "') for cell in re.split(r"[,;\t]", line)]
    if _POSITION_HEADING.fullmatch(re.split(r"[\s,;]", line)[0]):
        return True
    heading = next(filter(_POSITION_HEADING.fullmatch, cells), None)
    if heading and not re.search("[0-9/]", cells[0]):
        raise BadInput(
            f"{place}: the column {heading!r} must come first, "
            "since a line begins with its position."
        )
    return False


def _with_boards_joined(
    lines: Iterable[tuple[int, str]], drawings: Drawings
) -> Iterator[tuple[int, str]]:
    """Yield the lines, with each drawn board as a diagram at the number of its top row."""
    rows: list[tuple[int, Row]] = []
    for number, line in lines:
        row = _row_in(line, drawings)
        if rows and (row is None or rows[-1][1].rest):
            last_number, last = rows[-1]
            if drawings.is_frame(line, last):
                continue
            names_mover = drawings.names_mover(line) and not last.rest
            if names_mover:
                rows[-1] = last_number, last._replace(rest=line)
            yield from _diagrams(rows, drawings.size)
            rows = []
            if names_mover:
                continue
        if row is not None:
            rows.append((number, row))
        elif not drawings.is_border(line):
            yield number, line
    yield from _diagrams(rows, drawings.size)


def _row_in(line: str, drawings: Drawings) -> Row | None:
    line = line.strip(f"{_END_OF_FILE},; \t")
    row = drawings.row(line) if len(line) <= LONGEST_LINE else None
    if row is None or (line.startswith("#") and len(row.signs) != drawings.size.cols):
        return None
    return row._replace(rest=_COMMENT.sub("", row.rest).strip())


def _diagrams(rows: list[tuple[int, Row]], size: Size) -> Iterator[tuple[int, str]]:
    """Make boards of adjacent rows. If some are left over, the game refuses them together."""
    is_whole = len(rows) % size.rows == 0
    is_comment = all(set(row.signs) == {"#"} for _, row in rows) and (
        not is_whole or size.cols == 1
    )
    if is_comment:
        return
    height = size.rows if is_whole else len(rows)
    for top in range(0, len(rows), height):
        board = [row for _, row in rows[top : top + height]]
        diagram = "/".join(row.signs for row in board)
        # A / before it keeps a board of the wrong size from being taken for a comment.
        fits = is_whole and all(len(row.signs) == size.cols for row in board)
        opening = "" if fits else "/"
        yield rows[top][0], f"{opening}{diagram} {board[-1].rest}"


def _diagram_pattern(size: Size | None) -> re.Pattern[str]:
    """Return the pattern of a diagram, in which a # does not start a comment."""
    if size is None or size.cells == 1:
        return re.compile(_ANY_DIAGRAM)
    # A lone row has no / to tell it from a word.
    row = rf"[^\s/|,;]{{{size.cols}}}" if size.rows > 1 else rf"[.#·•A-Z]{{{size.cols}}}"
    return re.compile(rf"{row}(?:{_ROW_BREAK}{row}){{{size.rows - 1}}}(?![^\s,;/|])|{_ANY_DIAGRAM}")


def _position_in(line: str, diagram: re.Pattern[str]) -> str:
    """Strip a line of its comment, and of the separators that a spreadsheet pads it with."""
    if _SCORE_ALONE.fullmatch(line):
        return line
    if "#" in line:
        end = drawn.end() if (drawn := diagram.match(line)) else 0
        line = line[:end] + _COMMENT.sub("", line[end:])
    return line.strip().strip(f"\ufeff{_END_OF_FILE},; \t")
