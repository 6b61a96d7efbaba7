"""Sorts and searches keys of several 64-bit words, with NumPy alone.

A list of such keys is held as one array for each word.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.errors import MissingState

_SIGN = np.int64(-(2**63))


def sorted_distinct(*words: Words) -> list[Words]:
    """Return the distinct keys, ordered by their first word, then their second, and so on."""
    keys = np.stack(words)[:, np.lexsort(words[::-1])]
    is_new = np.ones(keys.shape[1], bool)
    is_new[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return [*keys[:, is_new]]


def as_strings(words: Sequence[Words]) -> Array:
    """Return each key as one byte string, since NumPy can search strings but not tuples.

    Big-endian words with the sign bit flipped sort as their bytes do.
    """
    keys = np.empty((len(words[0]), len(words)), ">i8")
    for place, word in enumerate(words):
        keys[:, place] = word ^ _SIGN
    return keys.view(f"S{8 * len(words)}").ravel()


def as_words(strings: Array) -> Words:
    """Undo `as_strings`. The result has a row for each word."""
    return np.asarray(strings.view(">i8").reshape(len(strings), -1).T ^ _SIGN)


def find_strings(stored: Array, wanted: Array) -> Words:
    """Return the row of each wanted key among the sorted `stored`, or raise MissingState."""
    rows = np.searchsorted(stored, wanted)
    if (rows == len(stored)).any() or (stored[rows] != wanted).any():
        raise MissingState
    return rows


def find_keys(stored: Sequence[Words], wanted: Sequence[Words]) -> Words:
    """Do as `find_strings` does, for keys that are given as words."""
    return find_strings(as_strings(stored), as_strings(wanted))


def groups(labels: Words) -> Iterator[tuple[int, Words]]:
    """Yield each label, in rising order, with the places where it occurs."""
    if not len(labels):
        return
    order = np.argsort(labels)
    changes = np.flatnonzero(labels[order[1:]] != labels[order[:-1]]) + 1
    for start, end in pairwise([0, *changes.tolist(), len(labels)]):
        yield labels.item(order[start]), order[start:end]
