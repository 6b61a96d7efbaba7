"""Grid sizes and the names of squares."""

import itertools
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput

MOST_SIZES = 10_000
_RANGE = re.compile(r"([0-9]{1,12})(?:\s*\.{2,3}\s*([0-9]{1,12}))?")


class Size(NamedTuple):
    rows: int
    cols: int

    def __str__(self) -> str:
        return f"{self.rows}x{self.cols}"

    @property
    def cells(self) -> int:
        return self.rows * self.cols


def parse_size(text: str) -> Size:
    """Read `4x5`, `4X5`, `4×5`, or `4` for 4x4."""
    match = re.fullmatch(r"([0-9]{1,12})(?:\s*[x×]\s*([0-9]{1,12}))?", plain(text))
    if not match and re.search(r"[0-9]\s*\.{2,3}\s*[0-9]", plain(text)):
        raise BadInput(f"{quoted(text)} is a range. Give one size here, such as 4x5.")
    if not match:
        raise BadInput(
            f"{quoted(text)} is not a size. Give rows by columns, such as 4x5, or 4 for 4x4."
        )
    size = Size(int(match[1]), int(match[2] or match[1]))
    if not size.cells:
        raise BadInput(f"The size {size} is empty. A grid needs at least one row and one column.")
    return size


def column_name(col: int) -> str:
    """Name a column: 0 is `a`, 25 is `z`, and 26 is `aa`."""
    rest, letter = divmod(col, 26)
    return (column_name(rest - 1) if rest else "") + chr(ord("a") + letter)


def square_name(row: int, col: int) -> str:
    """Name a square. Rows count from the bottom and columns from the left: (0, 0) is `a1`."""
    return f"{column_name(col)}{row + 1}"


def parse_square(text: str, size: Size) -> tuple[int, int]:
    """Return the row and the column of a lower-case name such as `b3`."""
    match = re.fullmatch(r"([a-z]{1,6})([0-9]{1,9})", text)
    if not match:
        raise BadInput(f"{quoted(text)} is not a letter and a number, such as b2")
    col = -1
    for letter in match[1]:
        col = (col + 1) * 26 + ord(letter) - ord("a")
    row = int(match[2]) - 1
    if not (0 <= row < size.rows and col < size.cols):
        raise BadInput(
            f"{text} is off the grid, which runs from a1 to "
            f"{square_name(size.rows - 1, size.cols - 1)}"
        )
    return row, col


def expand_sizes(texts: str | int | Iterable[str | int]) -> list[str]:
    """Spell out ranges such as `2x1..30` and `4..6x4..6`, row by row.

    Other sizes are left for their game to read.
    """
    sizes: list[str] = []
    if isinstance(texts, str) or not isinstance(texts, Iterable):
        texts = [texts]
    for text in map(str, texts):
        sides = [_RANGE.fullmatch(side.strip()) for side in re.split("[x×]", plain(text))]
        if ".." not in plain(text):
            sizes.append(text)
            continue
        if len(sides) > 2 or not all(sides):
            raise BadInput(
                f"{quoted(text)} is not a range of sizes. Give one such as 2x1..30 or 4..6x4..6."
            )
        spans = [range(int(side[1]), int(side[2] or side[1]) + 1) for side in sides if side]
        if not all(spans):
            raise BadInput(f"The range {text} is empty. Give the smaller end first.")
        if len(sizes) + math.prod(map(len, spans)) > MOST_SIZES:
            raise BadInput(
                f"The range {text} has more than {MOST_SIZES:,} sizes, the most for one command."
            )
        sizes += ["x".join(map(str, size)) for size in itertools.product(*spans)]
    return sizes
