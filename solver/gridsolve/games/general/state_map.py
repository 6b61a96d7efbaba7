"""A hash table from states to one word each.

A slot holds a state's one or two words and then `2 * word + 1`, so a free slot ends in 0, and a lookup touches one
line of memory. Column `words - 1` is the high word, or the only word again, so one loop serves both widths.
"""

import numpy as np

from gridsolve.compiled.bits import at, prefetch, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words

MISSING = -(1 << 63)
NOTHING: Words = np.empty(0, np.int64)
_SLOTS_PER_STATE, _LEAST_ROOM, _AHEAD = 2, 64, 24
_FIRST_MIX, _SECOND_MIX = 0x61C8864680B583EB, 0x369DEA0F31A53F85


class StateMap:
    """It grows as needed."""

    def __init__(self, words: int, room: int = 0) -> None:
        self.slots: Words = np.zeros((_SLOTS_PER_STATE * max(room, _LEAST_ROOM), words + 1), np.int64)
        self.count = 0

    def put(self, rows: Words, words: Words = NOTHING) -> Words:
        """Returns the places of the states that were new. Without `words`, the map is a set."""
        rows, new = np.ascontiguousarray(rows), np.empty(len(rows), np.int64)
        done = added = 0
        while True:
            room = len(self.slots) // _SLOTS_PER_STATE - self.count
            done, fresh = _put(self.slots, rows, words, done, room, new[added:])
            added, self.count = added + fresh, self.count + fresh
            if done == len(rows):
                return new[:added]
            self.slots = _doubled(self.slots)

    def get(self, rows: Words) -> Words:
        """MISSING for a state that is not there."""
        words = np.empty(len(rows), np.int64)
        look_up(self.slots, np.ascontiguousarray(rows), np.arange(len(rows)), words)
        return words


@inline
def hash_of(low: int, high: int) -> int:
    """31 bits."""
    mixed = low * _FIRST_MIX
    return shift_right((mixed ^ shift_right(mixed, 32) ^ high) * _SECOND_MIX, 33)


@inline
def _home(slots: Words, rows: Words, row: int, last: int) -> int:
    return hash_of(rows[at(row), 0], rows[at(row), at(last)]) * len(slots) >> 31


@inline
def _find(slots: Words, rows: Words, row: int, last: int) -> int:
    """The slot that holds a state, or the free one where it belongs."""
    slot, low, high = _home(slots, rows, row, last), rows[at(row), 0], rows[at(row), at(last)]
    while ((slots[at(slot), 0] ^ low) | (slots[at(slot), at(last)] ^ high)) and slots[at(slot), at(last + 1)]:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel
def _put(slots: Words, rows: Words, words: Words, start: int, room: int, new: Words) -> tuple[int, int]:
    """Add states while there is room. Returns where it stopped, and how many were new."""
    last, added = rows.shape[1] - 1, 0
    for row in range(start, len(rows)):
        if added == room:
            return row, added
        prefetch(slots, _home(slots, rows, min(row + _AHEAD, len(rows) - 1), last) * (last + 2))
        slot = at(_find(slots, rows, row, last))
        new[at(added)] = row
        added += slots[slot, at(last + 1)] == 0
        slots[slot, 0], slots[slot, at(last)] = rows[at(row), 0], rows[at(row), at(last)]
        slots[slot, at(last + 1)] = 2 * words[at(row)] + 1 if len(words) else 1
    return len(rows), added


def _doubled(slots: Words) -> Words:
    larger = np.zeros((2 * len(slots), slots.shape[1]), np.int64)
    _move(slots, larger)
    return larger


@kernel
def _move(slots: Words, larger: Words) -> None:
    last = slots.shape[1] - 2
    for old in range(len(slots)):
        if slots[old, last + 1]:
            slot = _find(larger, slots, old, last)
            for column in range(last + 2):
                larger[slot, column] = slots[old, column]


@kernel
def look_up(slots: Words, rows: Words, places: Words, words: Words) -> int:
    """Write each state's word at its place. Returns how many states were missing."""
    last, missing = rows.shape[1] - 1, 0
    for row in range(len(rows)):
        prefetch(slots, _home(slots, rows, min(row + _AHEAD, len(rows) - 1), last) * (last + 2))
        held = slots[at(_find(slots, rows, row, last)), at(last + 1)]
        words[at(places[row])] = held >> 1 if held else MISSING
        missing += held == 0
    return missing
