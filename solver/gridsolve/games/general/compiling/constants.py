"""The numbers and lists that a game's methods read, in one array, so that one compiled loop serves every size.

An int takes a word, or two if it is wide. A text takes one that is never read. A record, which is a short tuple,
has its fields side by side. A table is one word, the distance to its length, after which come its items.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gridsolve.core.arrays import Words

Shape = str | tuple[Any, ...]
INT, WIDE, TEXT, NOTHING, TABLE, RECORD = "int", "wide", "text", "nothing", "table", "record"
"""NOTHING is the item of an empty table. The last two head a tuple: (TABLE, item) and (RECORD, *fields)."""

_MOST_FIELDS, _MOST_WORDS, _DEEPEST = 8, 1 << 22, 8
_COLLECTIONS = list, tuple, range, set, frozenset, bytes


class NotCompilable(Exception):
    """Its text says why, for the user."""


class TooWide(NotCompilable):
    """A constant needs arithmetic of 128 bits."""


def words_in(shape: Shape) -> int:
    return sum(map(words_in, shape[1:])) if shape[0] == RECORD else 2 if shape == WIDE else 1


class Constants:
    def __init__(self, wide: bool) -> None:
        self._wide = wide
        self._values: list[tuple[Any, Shape]] = []
        self._used = 0

    def add(self, value: Any) -> tuple[int, Shape]:
        """Its place depends only on the shapes before it, and not on any table's length."""
        shape = self.shape_of([value])
        self._values.append((value, shape))
        self._used += words_in(shape)
        return self._used - words_in(shape), shape

    def array(self) -> Words:
        words = [0] * (self._used + 1)
        self._write(words, 0, [value for value, _ in self._values], [shape for _, shape in self._values])
        return np.array([word % (1 << 64) for word in words], np.uint64).view(np.int64)

    def shape_of(self, values: Sequence[Any], nesting: int = 0) -> Shape:
        """The shape that fits all of these."""
        if len(values) > _MOST_WORDS or nesting > _DEEPEST:
            raise NotCompilable("a list that is too large")
        if not values:
            return NOTHING
        if all(isinstance(value, int | np.int64) for value in values):
            bits = max(int(value if value >= 0 else ~value).bit_length() for value in values)
            if bits > 127:
                raise NotCompilable("a number of more than 127 bits")
            if bits > 63 and not self._wide:
                raise TooWide("a number of more than 63 bits")
            return INT if bits <= 63 else WIDE
        if all(isinstance(value, str) for value in values):
            return TEXT
        if not all(map(_is_collection, values)):
            kinds = sorted({type(value).__name__ for value in values})
            raise NotCompilable(f"a {kinds[0]}" if len(kinds) == 1 else f"a list that mixes {' and '.join(kinds)}")
        lengths = {len(value) for value in values}
        are_short = len(lengths) == 1 and 0 < min(lengths) <= _MOST_FIELDS
        if (
            are_short
            and all(isinstance(one, tuple) for one in values)
            and (nesting or len({*map(type, values[0])}) > 1)
        ):
            return RECORD, *(self.shape_of(field, nesting + 1) for field in zip(*values, strict=True))
        if max(lengths) > _MOST_WORDS:
            raise NotCompilable("a list that is too large")
        return TABLE, self.shape_of([item for value in values for item in value], nesting + 1)

    def _write(self, words: list[int], place: int, values: Sequence[Any], shapes: Sequence[Shape]) -> None:
        for value, shape in zip(values, shapes, strict=True):
            if shape == INT:
                words[place] = int(value)
            elif shape == WIDE:
                words[place : place + 2] = int(value), int(value) >> 64
            elif shape[0] == RECORD:
                self._write(words, place, value, shape[1:])
            elif shape[0] == TABLE:
                start, words[place] = len(words), len(words) - place
                words += [len(value)] + [0] * len(value) * words_in(shape[1])
                self._write(words, start + 1, list(value), [shape[1]] * len(value))
            place += words_in(shape)


def _is_collection(value: Any) -> bool:
    """Smaller NumPy integers wrap round in their own way, so they are not taken for ints."""
    is_array = isinstance(value, np.ndarray) and value.dtype == np.int64 and value.ndim > 0
    return is_array or type(value) in _COLLECTIONS or (isinstance(value, tuple) and hasattr(value, "_fields"))
