"""Reads and writes diagrams such as `.S../.S../.FF./...# flats`.

A diagram has the rows from the top, then the player to move, and then any moves. Pieces in hand
follow the rows in brackets, as in `gle/.C./.../ELG[C] gote`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gridsolve.core.drawings import DRAWN_SIGNS, Drawings
from gridsolve.core.size import Size
from gridsolve.core.text import counted, plain, quoted
from gridsolve.errors import BadInput

_ROW_BREAK = re.compile(r"\s*[/|]\s*")
_IN_HAND = re.compile(r"\[([^][]*)\](?:\s*in hand\b)?", re.IGNORECASE)
_TO_MOVE = re.compile(r"^to move\b\.?\s*")


class Diagram(NamedTuple):
    signs: str
    """One sign for each place from a1 on, and then one for each piece in hand."""
    mover: int | None
    """The index of the player to move, or None if the diagram names no player."""
    rest: str
    """What follows, such as moves."""


def read_diagram(text: str, drawings: Drawings, needs_mover: bool = True) -> Diagram | None:
    """Read a diagram, or return None if the text is not meant as one."""
    size, players = drawings.size, drawings.players
    text = plain(drawings.on_one_line(text), drawings.has_pieces).translate(DRAWN_SIGNS)
    held = ""
    if drawings.has_pieces:
        held = re.sub(r"[-\s,.]", "", "".join(_IN_HAND.findall(text)))
        text = _IN_HAND.sub(" ", text)
    picture, *typed_words = re.sub("[,;]", " ", _ROW_BREAK.sub("/", text)).split() or [""]
    words = [word.lower() for word in typed_words]
    if "/" not in picture and not _is_one_row(picture, drawings):
        return None
    rows = picture.strip("/").split("/")
    if rows[-1].lower() in players:  # The last row was closed with a / too.
        words.insert(0, rows.pop().lower())
    if len(rows) != size.rows:
        advice = " Part rows with / or with line ends." if len(rows) == 1 else ""
        raise BadInput(
            f"The diagram has {counted(len(rows), 'row')}, and {size} has {size.rows}.{advice}"
        )
    _require_signs(held, "The diagram's hand", drawings)
    for from_top, row in enumerate(rows):
        name = f"Row {from_top + 1} from the top of the diagram, {quoted(_shown(row, drawings))},"
        _require_signs(row, name, drawings)
        if len(row) != size.cols:
            raise BadInput(
                f"{name} has {counted(len(row), 'sign')}, "
                f"and {size} has {counted(size.cols, 'column')}."
            )
    cells = "".join(reversed(rows)) + held
    if words and words[0] in players:
        return Diagram(cells, players.index(words[0]), _TO_MOVE.sub("", " ".join(words[1:])))
    if players and needs_mover:
        found = f", not {quoted(words[0])}" if words else ""
        raise BadInput(
            f"After the diagram comes the player to move: {' or '.join(players)}{found}."
        )
    return Diagram(cells, None, " ".join(words))


def _require_signs(typed: str, name: str, drawings: Drawings) -> None:
    if stray := next((sign for sign in typed if sign not in drawings.signs), None):
        signs = " ".join(_shown(drawings.signs, drawings))
        raise BadInput(f"{name} has the sign {_shown(stray, drawings)!r}. The signs are {signs}")


def _shown(signs: str, drawings: Drawings) -> str:
    return signs if drawings.has_pieces else signs.upper()


def _is_one_row(word: str, drawings: Drawings) -> bool:
    """Say whether a word without a / is meant as the diagram of a board."""
    if word.startswith((".", "#")):
        return True
    if drawings.size.rows > 1 and any(map(str.isdigit, word)):
        return False  # Digits may be signs too, but these are moves.
    return bool(word) and set(word) <= set(drawings.signs)


def write_diagram(signs: Sequence[str], size: Size) -> str:
    """Write the rows of a diagram and its hand, from signs such as a `Diagram` has."""
    rows = ("".join(signs[row * size.cols :][: size.cols]) for row in reversed(range(size.rows)))
    held = "".join(signs[size.cells :])
    return "/".join(rows) + (f"[{held}]" if held else "")
