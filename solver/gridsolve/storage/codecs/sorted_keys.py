"""Keys of several words, held as one array for each word, in NumPy alone."""

from collections.abc import Sequence

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.errors import MissingState

_SIGN = np.int64(-(2**63))


def sorted_distinct(*words: Words) -> list[Words]:
    """Ordered by the first word, then the second, and so on."""
    keys = np.stack(words)[:, np.lexsort(words[::-1])]
    is_new = np.ones(keys.shape[1], bool)
    is_new[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return [*keys[:, is_new]]


def as_strings(words: Sequence[Words]) -> Array:
    """Big-endian words with the sign bit flipped sort as their bytes do, and NumPy can search strings."""
    keys = np.empty((len(words[0]), len(words)), ">i8")
    for place, word in enumerate(words):
        keys[:, place] = word ^ _SIGN
    return keys.view(f"S{8 * len(words)}").ravel()


def as_words(strings: Array) -> Words:
    """The reverse, with a row for each word."""
    return np.asarray(strings.view(">i8").reshape(len(strings), -1).T ^ _SIGN)


def find_strings(stored: Array, wanted: Array) -> Words:
    """The row of each wanted key among sorted ones. Raises MissingState."""
    rows = np.searchsorted(stored, wanted)
    if (rows == len(stored)).any() or (stored[rows] != wanted).any():
        raise MissingState
    return rows


def find_keys(stored: Sequence[Words], wanted: Sequence[Words]) -> Words:
    return find_strings(as_strings(stored), as_strings(wanted))
