"""Reads and writes diagrams such as `.S../.S../.FF./...# flats`.

A diagram has the rows from the top, then the player to move, and then any moves.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gridsolve.core.drawings import DRAWN_SIGNS, Drawings
from gridsolve.core.size import Size
from gridsolve.core.text import counted, plain, quoted
from gridsolve.errors import BadInput

_ROW_BREAK = re.compile(r"\s*[/|]\s*")
_TO_MOVE = re.compile(r"^to move\b\.?\s*")


class Diagram(NamedTuple):
    signs: str
    """One sign for each place from a1 on, in lower case."""
    mover: int | None
    """The index of the player to move, or None if the diagram names no player."""
    rest: str
    """What follows, such as moves."""


def read_diagram(text: str, drawings: Drawings, needs_mover: bool = True) -> Diagram | None:
    """Read a diagram, or return None if the text is not meant as one."""
    size, signs, players = drawings.size, drawings.signs, drawings.players
    text = plain(drawings.on_one_line(text)).translate(DRAWN_SIGNS)
    picture, *words = re.sub("[,;]", " ", _ROW_BREAK.sub("/", text)).split() or [""]
    if "/" not in picture and not _is_one_row(picture, drawings):
        return None
    rows = picture.strip("/").split("/")
    if rows[-1] in players:  # The last row was closed with a / too.
        words.insert(0, rows.pop())
    if len(rows) != size.rows:
        advice = " Part rows with / or with line ends." if len(rows) == 1 else ""
        raise BadInput(
            f"The diagram has {counted(len(rows), 'row')}, and {size} has {size.rows}.{advice}"
        )
    for from_top, row in enumerate(rows):
        name = f"Row {from_top + 1} from the top of the diagram, {quoted(row.upper())},"
        if stray := next((sign for sign in row if sign not in signs), None):
            raise BadInput(
                f"{name} has the sign {stray.upper()!r}. The signs are {' '.join(signs.upper())}"
            )
        if len(row) != size.cols:
            raise BadInput(
                f"{name} has {counted(len(row), 'sign')}, "
                f"and {size} has {counted(size.cols, 'column')}."
            )
    cells = "".join(reversed(rows))
    if words and words[0] in players:
        return Diagram(cells, players.index(words[0]), _TO_MOVE.sub("", " ".join(words[1:])))
    if players and needs_mover:
        found = f", not {quoted(words[0])}" if words else ""
        raise BadInput(
            f"After the diagram comes the player to move: {' or '.join(players)}{found}."
        )
    return Diagram(cells, None, " ".join(words))


def _is_one_row(word: str, drawings: Drawings) -> bool:
    """Say whether a word without a / is meant as the diagram of a board."""
    if word.startswith((".", "#")):
        return True
    if drawings.size.rows > 1 and any(map(str.isdigit, word)):
        return False  # Digits may be signs too, but these are moves.
    return bool(word) and set(word) <= set(drawings.signs)


def write_diagram(signs: Sequence[str], size: Size) -> str:
    """Write the rows of a diagram, from one sign for each place from a1 on."""
    return "/".join(
        "".join(signs[row * size.cols :][: size.cols]) for row in reversed(range(size.rows))
    )
