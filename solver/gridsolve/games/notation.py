"""Move lists such as `b2-c2 a3-a4`, in which a move joins two neighbouring places of a grid."""

import functools
import re

from gridsolve.core.size import Size, parse_square, square_name
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput

Pair = tuple[int, int]
"""Two neighbours, the left or lower one first. Place `row * cols + col` counts from a1."""

_MOVE_NUMBER = re.compile(r"(?<![a-z0-9])[0-9]+\s*(?:\.+|\))")
_PAIR = re.compile(r"([a-z]+[0-9]+)-*([a-z]+[0-9]+)")


def split_moves(text: str) -> list[str]:
    """The moves in a text, without move numbers and separators."""
    text = re.sub(r"(?<=[0-9])\s*-+\s*(?=[a-z])", "-", _MOVE_NUMBER.sub(" ", plain(text)))
    words = re.sub("[,;]", " ", text).split()
    return words[1:] if words[:1] == ["start"] else words


def place_name(place: int, size: Size) -> str:
    return square_name(*divmod(place, size.cols))


@functools.cache
def pair_names(size: Size) -> dict[Pair, str]:
    """Every pair of neighbours with its name, in board order: a1-b1, a1-a2, b1-c1 and on."""
    pairs = []
    for place in range(size.cells):
        if (place + 1) % size.cols:
            pairs.append((place, place + 1))
        if place + size.cols < size.cells:
            pairs.append((place, place + size.cols))
    return {pair: "-".join(place_name(end, size) for end in pair) for pair in pairs}


def is_upright(pair: Pair, size: Size) -> bool:
    return pair[1] - pair[0] == size.cols


def parse_pair(word: str, size: Size) -> Pair:
    """Read one word of `split_moves`. The error's text completes "move 3, b2-d2, ..."."""
    match = _PAIR.fullmatch(word)
    if not match:
        raise BadInput("is not a move: write two neighbours, such as b2-c2")
    try:
        first, second = sorted(
            row * size.cols + col for row, col in (parse_square(end, size) for end in match.groups())
        )
    except BadInput as error:
        raise BadInput(f"leaves the board: {error}") from None
    if (first, second) not in pair_names(size):
        raise BadInput("does not join two neighbours in a row or a column")
    return first, second


def illegal_move(number: int, word: str, reason: object) -> BadInput:
    shown = word if word.isprintable() and len(word) <= 40 else quoted(word)
    return BadInput(f"move {number}, {shown}, {reason}")
