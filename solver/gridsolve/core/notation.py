"""Reads move lists such as `b2-c2 a3-a4`, in which a move joins two neighbouring places."""

import enum
import functools
import re

from gridsolve.core.size import Size, parse_square, square_name
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput

Pair = tuple[int, int]
"""Two neighbours, the left or else the lower one first. Place `row * cols + col` counts from a1."""


class Direction(enum.Enum):
    """The rows and the columns from the first place of a pair to the second."""

    FLAT = 0, 1
    STEEP = 1, 0
    RISING = 1, 1
    FALLING = -1, 1

    # Enum's own hash runs Python code, and every move hashes a direction.
    __hash__ = object.__hash__


_MOVE_NUMBER = re.compile(r"(?<![a-z0-9])[0-9]+\s*(?:\.+|\))")
# Where moves are numbers too, `4453.` is no move number unless the first move has one.
_NUMBERED = re.compile(r"[a-z]|^1\s*[.)]")
_SPACED_MOVE_NUMBER = re.compile(r"(?<![a-z0-9])[0-9]+\s*(?:\.+(?![.0-9])|\))")
_PAIR = re.compile(r"([a-z]+[0-9]+)-*([a-z]+[0-9]+)")


def split_moves(text: str) -> list[str]:
    """Return the moves in a text, without move numbers and separators."""
    text = plain(text)
    if re.match(r"1\.[0-9]", text):
        text = _MOVE_NUMBER.sub(" ", text)
    elif _NUMBERED.search(text):
        text = _SPACED_MOVE_NUMBER.sub(" ", text)
    text = re.sub(r"(?<=[0-9])\s*-+\s*(?=[a-z])", "-", text)
    words = re.sub("[,;]", " ", text).split()
    return words[1:] if words[:1] == ["start"] else words


def place_name(place: int, size: Size) -> str:
    return square_name(*divmod(place, size.cols))


@functools.cache
def pair_directions(size: Size, diagonals: bool = False) -> dict[Pair, Direction]:
    """Return every pair of neighbours with its direction.

    They are in board order: a1-b1, a1-a2, with `diagonals` a1-b2, then b1-c1 and so on.
    """
    directions = list(Direction) if diagonals else [Direction.FLAT, Direction.STEEP]
    pairs = {}
    for place in range(size.cells):
        row, col = divmod(place, size.cols)
        for direction in directions:
            rows_up, cols_right = direction.value
            if 0 <= row + rows_up < size.rows and col + cols_right < size.cols:
                pairs[place, place + rows_up * size.cols + cols_right] = direction
    return pairs


@functools.cache
def pair_names(size: Size, diagonals: bool = False) -> dict[Pair, str]:
    return {
        pair: "-".join(place_name(end, size) for end in pair)
        for pair in pair_directions(size, diagonals)
    }


def is_upright(pair: Pair, size: Size) -> bool:
    return pair[1] - pair[0] == size.cols


def parse_pair(word: str, size: Size, diagonals: bool = False) -> Pair:
    """Read one word of `split_moves`.

    The text of its error is the end of a sentence, which `illegal_move` begins.
    """
    match = _PAIR.fullmatch(word)
    if not match:
        raise BadInput("is not a move: write two neighbours, such as b2-c2")
    try:
        first, second = (
            row * size.cols + col
            for row, col in (parse_square(end, size) for end in match.groups())
        )
    except BadInput as error:
        raise BadInput(f"leaves the board: {error}") from None
    for pair in ((first, second), (second, first)):
        if pair in pair_directions(size, diagonals):
            return pair
    lines = "a row, a column or a diagonal" if diagonals else "a row or a column"
    raise BadInput(f"does not join two neighbours in {lines}")


def illegal_move(number: int, word: str, reason: object) -> BadInput:
    shown = word if word.isprintable() and len(word) <= 40 else quoted(word)
    return BadInput(f"move {number}, {shown}, {reason}")
