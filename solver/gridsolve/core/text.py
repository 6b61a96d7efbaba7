"""Makes what people type plain for parsing, and formats small pieces of what they read."""

import re
import shlex
import unicodedata
from collections.abc import Sequence

# Control characters other than tab and newline, and those that reorder the text around them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str, keeps_case: bool = False) -> str:
    """Return text in lower case, with no full-width, invisible or typographic characters."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = "".join(c for c in text if unicodedata.category(c) != "Cf")
        text = re.sub("[\u2010-\u2015\u2212]", "-", text)
    return text.strip() if keeps_case else text.lower().strip()


def quoted(text: str) -> str:
    """Make a user's text short and harmless enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def escaped(text: str) -> str:
    """Spell out each control character, so that a terminal shows it and does not obey it."""
    return _CONTROLS.sub(lambda control: ascii(control[0]).strip("'"), text)


def command_line(*words: str) -> str:
    """Return a command for a message to suggest, so that it can be pasted into a shell."""
    return f"`{shlex.join(['gridsolve', *words])}`"


def counted(number: int, noun: str) -> str:
    plural = "plies" if noun == "ply" else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def signed(number: int) -> str:
    return f"{number:+}" if number else "0"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows of cells as columns of text."""
    rows = [[escaped(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
