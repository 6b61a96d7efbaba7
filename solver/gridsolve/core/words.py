"""A typed line as words, with the separators between them."""

import functools
import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass

from gridsolve.core.text import plain

SPACE, TAB = " ", "\t"
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]+|%)?")

# A diagram is one word, even with spaces at its row breaks.
_WORD = re.compile(r"(?: ?[/|] ?|[^\s,;])+")


@dataclass(frozen=True)
class Words:
    """The words of a line, and the separator before each: a tab, comma, semicolon or space."""

    text: str
    typed: list[str]
    plain: list[str]

    @classmethod
    def of(cls, text: str) -> "Words":
        typed = _WORD.findall(text)
        return cls(text, typed, [plain(word).strip('"') for word in typed])

    @functools.cached_property
    def _gaps(self) -> list[str]:
        return _WORD.split(self.text)[:-1]

    @functools.cached_property
    def separators(self) -> list[str]:
        return [next((sign for sign in "\t,;" if sign in gap), SPACE) for gap in self._gaps]

    @property
    def starts_with_board(self) -> bool:
        """Whether the line begins with a diagram, or with the word for the empty board."""
        first = self.plain[0] if self.plain else ""
        return first == "start" or "/" in first or "|" in first or first.startswith((".", "#", "·"))

    def is_digits(self, index: int) -> bool:
        return self.plain[index].isdecimal()

    def is_after_space(self, index: int) -> bool:
        return self._gaps[index].endswith(SPACE)

    def count_from(self, index: int, test: Callable[[str], object]) -> int:
        """Count the words in a row that pass a test."""
        return len(list(itertools.takewhile(test, self.plain[index:])))

    def numbers_from(self, index: int) -> int:
        return self.count_from(index, NUMBER.fullmatch)

    def split_before(self, index: int) -> tuple[str, str]:
        """Return the text before a word, and the text from it on without any quotes."""
        end = sum(map(len, self._gaps[:index])) + sum(map(len, self.typed[:index]))
        rest = self.text[end + len(self._gaps[index]) :].strip()
        in_quotes = re.fullmatch(r'"([^"]*)"', rest)
        return self.text[:end], in_quotes[1] if in_quotes else rest
