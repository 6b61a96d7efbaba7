"""Reads text files as people's editors and spreadsheets save them."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

from gridsolve.errors import BadInput

LONGEST_LINE = 10_000

_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_AS_WINDOWS = "gridsolve-windows-1252"
_ZIP = b"PK\x03\x04"
# A cell that a spreadsheet failed to compute is a bad line, and must not pass for a comment.
_COMMENT = re.compile(r"#(?!N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|SPILL|VALUE)!).*", re.DOTALL)


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows)


def open_file(path: Path) -> BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None


def decoded(stream: BufferedReader) -> io.TextIOWrapper:
    """UTF-8, UTF-16 or UTF-32 with any line ends. Bytes that are not UTF-8 are taken for Windows-1252."""
    start = stream.peek(4)[:4]
    if start == _ZIP:
        raise BadInput("This is a workbook, a document or a zip file. Save it as plain text or CSV.")
    encoding = next((name for mark, name in _MARKS if start.startswith(mark)), None)
    if encoding is None and b"\0" in start[:2]:
        encoding = "utf-16-be" if start[0] == 0 else "utf-16-le"
    return io.TextIOWrapper(stream, encoding or "utf-8-sig", errors="replace" if encoding else _AS_WINDOWS)


def batch_lines(stream: BufferedReader) -> Iterator[tuple[int, str]]:
    """Each position with its line number. Blank lines and `#` comments are skipped."""
    text, number = decoded(stream), 0
    while line := text.readline(LONGEST_LINE + 1):
        number += 1
        rest = line
        while len(rest) > LONGEST_LINE and not rest.endswith("\n"):
            rest = text.readline(LONGEST_LINE + 1)
        if len(line) <= LONGEST_LINE or line.lstrip().startswith("#"):
            # A spreadsheet quotes a cell that holds a comma, and pads its rows with separators.
            line = " ".join(next(csv.reader([line.strip()]))) if re.match(r'\s*"', line) else line
            line = _COMMENT.sub("", line).strip().strip("\ufeff\x1a,; \t")
        if line and (number, line) != (1, "sep="):  # how Excel is told the separator
            yield number, line
    text.detach()
