"""Hash tables from states to one word each, with linear probing.

A state has a `width` of one or two words. A slot holds those and then `2 * word + 1`, so a free
slot ends in 0, and a lookup touches one line of memory. Word `width - 1` of a state is its high
word, or its only word again, so one source serves both widths.
"""

import functools
import math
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
_SLOTS_PER_STATE = 2
_LEAST_ROOM = 64
# A slot is prefetched this many states before it is needed, so that the cache misses overlap.
_AHEAD = 32
_HUGE_PAGE = 2 << 20
_WORD_BYTES = 8
_FIRST_MIX = 0x61C8864680B583EB
_SECOND_MIX = 0x369DEA0F31A53F85
# The columns of a directory, which is a hash table from shards to their maps.
_SHARD, _MAP_ADDRESS, _MAP_LENGTH = range(3)
# The rows of the queue of lookups whose slots are being prefetched.
_ADDRESS, _LENGTH, _HOME = range(3)


class StateMap:
    """A map that grows as needed. It starts with room for `room` states."""

    def __init__(self, width: int, room: int = 0) -> None:
        self.slots: Words = _zeros(_SLOTS_PER_STATE * max(room, _LEAST_ROOM), width + 1)
        self.count = 0
        self._width = width

    def put(self, rows: Words, words: Words = _NO_WORDS) -> Words:
        """Store a word for each row's state, and return the indices of the rows that were new.

        Without `words`, the map serves as a set.
        """
        states = np.ascontiguousarray(rows).ravel()
        new = np.empty(len(rows), np.int64)
        put = _put_kernel(self._width)
        done = 0
        added = 0
        while True:
            address, length = self.slots.ctypes.data, len(self.slots)
            room = length // _SLOTS_PER_STATE - self.count
            done, fresh = put(address, length, states, words, done, room, new[added:])
            added += fresh
            self.count += fresh
            if done == len(rows):
                return new[:added]
            self._grow()

    def get(self, rows: Words) -> Words:
        """Return the word of each row's state, or MISSING for a state that is not there."""
        return words_in(self.slots, rows)

    def words(self) -> Words:
        """Return the words of all its states, in no order."""
        held = self.slots[:, -1]
        words: Words = held[held != 0] >> 1
        return words

    def _grow(self) -> None:
        """Move the states to slots that have room for twice as many."""
        held = self.slots[self.slots[:, -1] != 0]
        larger = StateMap(self._width, 2 * self.count)
        larger.put(held[:, :-1], held[:, -1] >> 1)
        self.slots = larger.slots


def _zeros(rows: int, width: int) -> Words:
    """Return at least this many rows of zeros, on huge pages if they are many.

    On small pages, half of a lookup's time goes to translating its address.
    """
    row_bytes = _WORD_BYTES * width
    if rows * row_bytes < _HUGE_PAGE // 2 or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.zeros((rows, width), np.int64)
    length = math.ceil(rows * row_bytes / _HUGE_PAGE) * _HUGE_PAGE
    try:
        # One page more leaves room to start at the boundary of a page.
        pages = mmap.mmap(-1, length + _HUGE_PAGE, mmap.MAP_PRIVATE)
    except OSError:
        raise MemoryError from None
    with suppress(OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    words = np.frombuffer(pages, np.int64)
    bytes_to_boundary = -words.ctypes.data % _HUGE_PAGE
    aligned = words[bytes_to_boundary // _WORD_BYTES :]
    whole_rows = length // row_bytes
    return aligned[: whole_rows * width].reshape(-1, width)


def words_in(slots: Words, rows: Words) -> Words:
    """Do as `StateMap.get` does, for a map of which only the slots were kept."""
    words = np.full(len(rows), MISSING, np.int64)
    look_up({0: slots}, rows, np.zeros(len(rows), np.int64), words)
    return words


def look_up(slots: Mapping[int, Words], rows: Words, shards: Words, words: Words) -> int:
    """Look up each row's state in the map of its shard, and return how many were found.

    `words` gets the state's word, or MISSING. It is left alone where the shard has no map.
    """
    states = np.ascontiguousarray(rows).ravel()
    queue = np.empty((3, _AHEAD), np.int64)
    return int(_look_up_kernel(rows.shape[1])(_directory_of(slots), states, shards, words, queue))


def _directory_of(slots: Mapping[int, Words]) -> Words:
    """Return a hash table from shards to their maps, in which a free row has a length of 0."""
    directory = [(0, 0, 0)] * (4 << len(slots).bit_length())
    last = len(directory) - 1
    for shard, held in slots.items():
        place = _spread(shard) & last
        while directory[place][_MAP_LENGTH]:
            place = (place + 1) & last
        directory[place] = (shard, held.ctypes.data, len(held))
    return np.array(directory)


def _spread(shard: int) -> int:
    """Hash a shard.

    Shards needed together differ in their low bits, or by a few thousand if they are groups.
    """
    return shard + (shard >> 12) * 37


_spread_inline = inline(_spread)


@inline
def hash_of(low: int, high: int) -> int:
    """Return a hash of 31 bits."""
    mixed = low * _FIRST_MIX
    return shift_right((mixed ^ shift_right(mixed, 32) ^ high) * _SECOND_MIX, 33)


@inline
def _words_of(states: Words, row: int, width: int) -> tuple[int, int]:
    """Return the low and the high word of a state."""
    return states[at(row * width)], states[at(row * width + width - 1)]


@inline
def _home_slot(length: int, states: Words, row: int, width: int) -> int:
    """Return the index of the first word of the slot where the search for a state begins."""
    low, high = _words_of(states, row, width)
    # Taking the hash as a fraction of the length avoids a remainder, which is slow.
    slot = (hash_of(low, high) * length) >> 31
    return slot * (width + 1)


@inline
def _find(slots: Any, length: int, slot: int, states: Words, row: int, width: int) -> int:
    """Search on from `slot`. Return the slot that holds a state, or the free one where it goes."""
    low, high = _words_of(states, row, width)
    last_slot = (length - 1) * (width + 1)
    while True:
        difference = (slots[slot] ^ low) | (slots[slot + width - 1] ^ high)
        # `|` in place of `or` makes this one branch, and not two that are hard to predict.
        if (difference == 0) | (slots[slot + width] == 0):
            return slot
        slot = slot + width + 1 if slot < last_slot else 0


@inline
def _map_of(directory: Words, shard: int) -> tuple[int, int]:
    """Return the address and the length of a shard's map. The length is 0 if it has none."""
    last = len(directory) - 1
    place = _spread_inline(shard) & last
    while (directory[at(place), _SHARD] != shard) & (directory[at(place), _MAP_LENGTH] != 0):
        place = (place + 1) & last
    return directory[at(place), _MAP_ADDRESS], directory[at(place), _MAP_LENGTH]


@functools.cache
def _put_kernel(width: int) -> Any:
    @kernel
    def put(
        address: int, length: int, states: Words, words: Words, start: int, room: int, new: Words
    ) -> Any:
        """Add states while there is room. Return the row reached, and how many were new."""
        slots = pointer(address)
        count = len(states) // width
        added = 0
        for row in range(start, count):
            if added == room:
                return row, added
            prefetch(slots, _home_slot(length, states, min(row + _AHEAD, count - 1), width))
            slot = _find(slots, length, _home_slot(length, states, row, width), states, row, width)
            # To avoid a branch, each row is written here, but only a new one is counted.
            new[at(added)] = row
            added += slots[slot + width] == 0
            slots[slot], slots[slot + width - 1] = _words_of(states, row, width)
            slots[slot + width] = 2 * words[at(row)] + 1 if len(words) else 1
        return count, added

    return put


@functools.cache
def _look_up_kernel(width: int) -> Any:
    @kernel
    def look_up(directory: Words, states: Words, shards: Words, words: Words, queue: Words) -> int:
        """Start each lookup _AHEAD rows before finishing it. `queue` is a ring of those begun."""
        found = 0
        for row in range(len(shards) + _AHEAD):
            turn = at(row & (_AHEAD - 1))
            # Finish the lookup of an earlier row, if its shard has a map.
            if row >= _AHEAD and queue[_LENGTH, turn]:
                earlier = row - _AHEAD
                slots = pointer(queue[_ADDRESS, turn])
                slot = _find(
                    slots, queue[_LENGTH, turn], queue[_HOME, turn], states, earlier, width
                )
                held = slots[slot + width]
                words[at(earlier)] = held >> 1 if held else MISSING
                found += held != 0
            # Start the lookup of this row.
            if row < len(shards):
                address, length = _map_of(directory, shards[at(row)])
                home = _home_slot(length, states, row, width)
                queue[_ADDRESS, turn] = address
                queue[_LENGTH, turn] = length
                queue[_HOME, turn] = home
                prefetch(pointer(address), home)
        return found

    return look_up
