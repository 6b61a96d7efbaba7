"""Entries that have been taken out of a search's tables, for another machine or a later run.

An entry has its whole key, and what it says is true whatever else a table holds. So it may arrive
late, twice or not at all. Nothing here loads Numba.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

Entries = Sequence[bytes]
"""Some entries from each array of a searcher's tables, in the order of those arrays."""


class Costs(NamedTuple):
    """The fewest nodes that an entry must have taken to be worth something. None means never."""

    to_send: int | None
    to_save: int


class Harvest(NamedTuple):
    """The costly entries that are new in one process."""

    to_send: Entries = ()
    to_save: Entries = ()


def joined(batches: Iterable[Entries]) -> Entries:
    return [b"".join(of_array) for of_array in zip(*filter(None, batches), strict=True)]


def size_of(entries: Entries) -> int:
    return sum(map(len, entries))
