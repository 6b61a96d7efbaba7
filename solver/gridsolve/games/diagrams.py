"""Diagrams such as `.S../.S../.FF./...# flats`: the rows from the top, the player to move, and then any moves."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gridsolve.core.size import Size
from gridsolve.core.text import counted, plain, quoted
from gridsolve.errors import BadInput

_ROW_BREAK = re.compile(r"\s*[/|]\s*")
_FREE_DOTS = str.maketrans("·•", "..")  # as boards are drawn


class Diagram(NamedTuple):
    signs: str
    """One for each place from a1 on, in lower case."""
    mover: int
    rest: str


def read_diagram(text: str, size: Size, signs: str, players: Sequence[str]) -> Diagram | None:
    """None if the text is not meant as a diagram. `signs` are those allowed, in lower case."""
    picture, *words = _ROW_BREAK.sub("/", plain(text).translate(_FREE_DOTS)).replace(",", " ").split() or [""]
    one_row = picture and (picture[0] in ".#" or set(picture) <= set(signs))
    if "/" not in picture and not one_row:
        return None
    rows = picture.strip("/").split("/")
    if rows[-1] in players:  # the last row was closed too
        words.insert(0, rows.pop())
    if len(rows) != size.rows:
        raise BadInput(f"The diagram has {counted(len(rows), 'row')}, and {size} has {size.rows}. Part rows with /.")
    for from_top, row in enumerate(rows):
        name = f"Row {from_top + 1} from the top of the diagram, {quoted(row.upper())},"
        if stray := next((sign for sign in row if sign not in signs), None):
            raise BadInput(f"{name} has the sign {stray.upper()!r}. The signs are {' '.join(signs.upper())}")
        if len(row) != size.cols:
            raise BadInput(f"{name} has {counted(len(row), 'sign')}, and {size} has {counted(size.cols, 'column')}.")
    mover = 0
    if players:
        if not words or words[0] not in players:
            found = f", not {quoted(words[0])}" if words else ""
            raise BadInput(f"After the diagram comes the player to move: {' or '.join(players)}{found}.")
        mover = players.index(words.pop(0))
    return Diagram("".join(reversed(rows)), mover, " ".join(words))


def write_diagram(signs: Sequence[str], size: Size) -> str:
    """The rows alone, from one sign for each place from a1 on."""
    return "/".join("".join(signs[row * size.cols :][: size.cols]) for row in reversed(range(size.rows)))
