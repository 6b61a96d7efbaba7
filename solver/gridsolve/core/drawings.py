"""Boards that are drawn on several lines, and the diagram on one line that each stands for.

A row may have its signs side by side or apart, a row number before them, and bars around them:

    ....      2  · · █ █      | . . . . |
    RY..      1  · · · ·      | X O . . |
                 a b c d      +---------+
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gridsolve.core.size import Size, column_name

DRAWN_SIGNS = str.maketrans("·•█", "..#")
"""Translates the signs of a drawn board to those of a diagram."""

_BORDER = re.compile(r"\+[-=+ ]*\+|[-=]{3,}")


class Row(NamedTuple):
    signs: str
    rest: str
    """What follows them on the line, such as the player to move."""
    is_spaced: bool = False


@dataclass(frozen=True)
class Drawings:
    """Reads the boards of one game and size."""

    size: Size
    signs: str
    """The signs of the game's diagrams. They are in lower case unless it `has_pieces`."""
    players: Sequence[str] = ()
    has_pieces: bool = False
    """Whether the case of a letter tells whose piece it is, and pieces may be in hand."""

    def row(self, line: str) -> Row | None:
        """Return the row, of any width, that a line shows, or None if it shows none."""
        line = line.strip().translate(DRAWN_SIGNS)
        for is_spaced, pattern in self._row_patterns.items():
            if match := pattern.fullmatch(line):
                signs = re.sub(r"[\s|,;]", "", match["signs"])
                if match["number"] and len(signs) != self.size.cols:
                    return None  # These are moves with a label, such as `4453 R`.
                return Row(signs, match["rest"] or "", is_spaced or self.size.cols == 1)
        return None

    def is_border(self, line: str) -> bool:
        return _BORDER.fullmatch(line.strip()) is not None

    def is_frame(self, line: str, beside: Row) -> bool:
        """Say whether a line is a border, or names the columns of a board with this row."""
        names = line.lower().replace("|", " ").split()
        columns = range(self.size.cols)
        if self.is_border(line) or "".join(names) == "".join(map(column_name, columns)):
            return True
        # Beside rows without spaces, these numbers are more likely moves.
        numberings = [[str(first + col) for col in columns] for first in (0, 1)]
        return beside.is_spaced and names in numberings

    def names_mover(self, line: str) -> bool:
        return re.split(r"[\s,;]", line.strip().lower())[0] in self.players

    def on_one_line(self, text: str) -> str:
        """Turn a drawn board into a diagram. Any other text is left as it is."""
        lines = [line for line in text.splitlines() if line.strip()]
        if len(lines) < 2:
            return self._from_words(text)
        rows: list[Row] = []
        after: list[str] = []
        for line in lines:
            # A player's name may be a sign too, as `x` is.
            if len(rows) == self.size.rows and line.strip().lower() in self.players:
                after.append(line.strip())
            elif not after and (row := self.row(line) or self._mistyped_row(line)):
                rows.append(row)
                after = [row.rest] if row.rest else []
            elif not self.is_frame(line, rows[-1] if rows else Row("", "", is_spaced=True)):
                if not rows:
                    return text
                after.append(line.strip())
        if not rows:
            return text
        return " ".join(["/".join(row.signs for row in rows), *after])

    def _from_words(self, text: str) -> str:
        """Join rows that are apart by spaces, which a shell makes of unquoted line ends."""
        if self.size.rows == 1:
            return text
        words = text.split()
        rows, after = words[: self.size.rows], words[self.size.rows :]
        if len(rows) == self.size.rows and all(self._is_bare_row(word) for word in rows):
            return " ".join(["/".join(rows), *after])
        return text

    def _is_bare_row(self, word: str) -> bool:
        if len(word) != self.size.cols:
            return False
        row = self.row(word)
        return row is not None and len(row.signs) == len(word)

    def _mistyped_row(self, line: str) -> Row | None:
        """Read a row that has a stray sign, so that the error can name the sign."""
        signs = "".join(line.translate(DRAWN_SIGNS).split())
        known = sum(sign in self._row_signs for sign in signs.lower())
        if len(signs) != self.size.cols or 2 * known <= len(signs) or self.names_mover(line):
            return None
        return Row(signs, "")

    @functools.cached_property
    def _row_signs(self) -> str:
        """The signs without digits. A line of digits is a list of moves, and not a row."""
        return "".join(sign for sign in self.signs if not sign.isdigit())

    @functools.cached_property
    def _row_patterns(self) -> dict[bool, re.Pattern[str]]:
        """The patterns of a row, by whether its signs have spaces between them."""
        if not self._row_signs:
            return {}
        sign = f"[{re.escape(self._row_signs)}]"
        # With one column, bars part the rows of a diagram and not the cells of a row.
        gap = r"[\s|,;]++" if self.size.cols > 1 else r"\s++"
        before = r"(?P<number>[0-9]++(?:\s++|(?=\|)))?(?:\|\s*+)?"
        after = r"(?:\s*+[/|])?(?:[\s,;]++(?P<rest>[^/|]*))?"
        bodies = {True: rf"{sign}(?:{gap}{sign}(?![^\s|,;/]))++", False: f"{sign}++"}
        return {
            is_spaced: re.compile(f"{before}(?P<signs>{body}){after}", re.IGNORECASE)
            for is_spaced, body in bodies.items()
        }
