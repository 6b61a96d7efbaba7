"""Hash tables from states to one word each.

A slot holds a state's one or two words and then `2 * word + 1`, so a free slot ends in 0, and a lookup touches one
line of memory. Word `width - 1` of a state is its high word, or its only word again, so one source serves both widths.
"""

import functools
import mmap
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gridsolve.compiled.bits import at, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.pointers import pointer, prefetch
from gridsolve.core.arrays import Words

MISSING = -(1 << 63)
_NO_WORDS: Words = np.empty(0, np.int64)
_SLOTS_PER_STATE, _LEAST_ROOM = 2, 64
# A slot is prefetched this many states before it is needed, so that the cache misses overlap.
_AHEAD = 32
_HUGE_PAGE = 2 << 20
_FIRST_MIX, _SECOND_MIX = 0x61C8864680B583EB, 0x369DEA0F31A53F85


class StateMap:
    """It grows as needed."""

    def __init__(self, width: int, room: int = 0) -> None:
        self.slots: Words = _zeros(_SLOTS_PER_STATE * max(room, _LEAST_ROOM), width + 1)
        self.count, self._width = 0, width

    def put(self, rows: Words, words: Words = _NO_WORDS) -> Words:
        """Returns the places of the states that were new. Without `words`, the map is a set."""
        rows, new, put = (
            np.ascontiguousarray(rows),
            np.empty(len(rows), np.int64),
            _putting(self._width),
        )
        done = added = 0
        while True:
            room = len(self.slots) // _SLOTS_PER_STATE - self.count
            done, fresh = put(
                self.slots.ctypes.data,
                len(self.slots),
                rows.ravel(),
                words,
                done,
                room,
                new[added:],
            )
            added, self.count = added + fresh, self.count + fresh
            if done == len(rows):
                return new[:added]
            held, larger = self.slots[self.slots[:, -1] != 0], StateMap(self._width, 2 * self.count)
            larger.put(held[:, :-1], held[:, -1] >> 1)
            self.slots = larger.slots

    def get(self, rows: Words) -> Words:
        """MISSING for a state that is not there."""
        words = np.full(len(rows), MISSING, np.int64)
        look_up({0: self.slots}, rows, np.zeros(len(rows), np.int64), words)
        return words


def _zeros(rows: int, width: int) -> Words:
    """At least this many rows. On small pages, half of a lookup's time goes to translating its address."""
    if 8 * rows * width < _HUGE_PAGE // 2 or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.zeros((rows, width), np.int64)
    length = -(-8 * rows * width // _HUGE_PAGE) * _HUGE_PAGE
    try:
        pages = mmap.mmap(-1, length + _HUGE_PAGE, mmap.MAP_PRIVATE)
    except OSError:
        raise MemoryError from None
    with suppress(OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    words = np.frombuffer(pages, np.int64)
    return words[-words.ctypes.data % _HUGE_PAGE // 8 :][: length // 8 // width * width].reshape(
        -1, width
    )


def look_up(slots: Mapping[int, Words], rows: Words, shards: Words, words: Words) -> int:
    """Write the word of each state that is in the map of its shard. Returns how many were."""
    # From a shard to the address and the length of its map. It is itself a hash table, and a length of 0 is free.
    directory = [(0, 0, 0)] * (4 << len(slots).bit_length())
    for shard, held in slots.items():
        place = _spread(shard) & len(directory) - 1
        while directory[place][2]:
            place = place + 1 & len(directory) - 1
        directory[place] = shard, held.ctypes.data, len(held)
    flat = np.ascontiguousarray(rows).ravel()
    return int(
        _looking_up(rows.shape[1])(
            np.array(directory), flat, shards, words, np.empty((3, _AHEAD), np.int64)
        )
    )


def _spread(shard: int) -> int:
    """Shards that are needed together differ in their low bits, or by a few thousand if they are groups."""
    return shard + (shard >> 12) * 37


_spread_inline = inline(_spread)


@inline
def hash_of(low: int, high: int) -> int:
    """31 bits."""
    mixed = low * _FIRST_MIX
    return shift_right((mixed ^ shift_right(mixed, 32) ^ high) * _SECOND_MIX, 33)


@inline
def _home(length: int, states: Words, row: int, width: int) -> int:
    """Where the search for a state begins, in words."""
    return (
        hash_of(states[at(row * width)], states[at(row * width + width - 1)]) * length >> 31
    ) * (width + 1)


@inline
def _find(slots: Any, length: int, slot: int, states: Words, row: int, width: int) -> int:
    """The slot that holds a state, or the free one where it belongs."""
    low, high = states[at(row * width)], states[at(row * width + width - 1)]
    while (((slots[slot] ^ low) | (slots[slot + width - 1] ^ high)) != 0) & (
        slots[slot + width] != 0
    ):
        slot = slot + width + 1 if slot < (length - 1) * (width + 1) else 0
    return slot


@functools.cache
def _putting(width: int) -> Any:
    @kernel
    def put(
        address: int, length: int, states: Words, words: Words, start: int, room: int, new: Words
    ) -> Any:
        """Add states while there is room. Returns where it stopped, and how many were new."""
        slots, count, added = pointer(address), len(states) // width, 0
        for row in range(start, count):
            if added == room:
                return row, added
            prefetch(slots, _home(length, states, min(row + _AHEAD, count - 1), width))
            slot = _find(slots, length, _home(length, states, row, width), states, row, width)
            new[at(added)] = row
            added += slots[slot + width] == 0
            slots[slot], slots[slot + width - 1] = (
                states[at(row * width)],
                states[at(row * width + width - 1)],
            )
            slots[slot + width] = 2 * words[at(row)] + 1 if len(words) else 1
        return count, added

    return put


@functools.cache
def _looking_up(width: int) -> Any:
    @kernel
    def look_up(directory: Words, states: Words, shards: Words, words: Words, ahead: Words) -> int:
        found = 0
        for row in range(len(shards) + _AHEAD):
            turn = at(row & _AHEAD - 1)
            if row >= _AHEAD and ahead[1, turn]:
                slots = pointer(ahead[0, turn])
                held = slots[
                    _find(slots, ahead[1, turn], ahead[2, turn], states, row - _AHEAD, width)
                    + width
                ]
                words[at(row - _AHEAD)] = held >> 1 if held else MISSING
                found += held != 0
            if row < len(shards):
                shard = shards[at(row)]
                place = _spread_inline(shard) & len(directory) - 1
                while (directory[at(place), 0] != shard) & (directory[at(place), 2] != 0):
                    place = place + 1 & len(directory) - 1
                address, length = directory[at(place), 1], directory[at(place), 2]
                home = _home(length, states, row, width)
                ahead[0, turn], ahead[1, turn], ahead[2, turn] = address, length, home
                prefetch(pointer(address), home)
        return found

    return look_up
