"""Hash functions for kernels, and a hash index over the rows of an array.

The array is called `entries`, and a row's key is its first two words, less the lowest
`ignored_bits` of the second. The index is called `slots`. It uses linear probing, its length is a
power of two, and each slot holds 1 + the number of a row, or 0 if it is empty.
"""

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit, prefetch, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.wide import high_word, low_word
from gridsolve.core.arrays import Array, Words

_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
_SCRAMBLE = 0x2545F4914F6CDD1D
_AHEAD = 16
"""A slot is prefetched this many rows before it is needed."""


@inline
def slot_of(word: int, shift: int) -> int:
    """Hash a word to one of 2 ** (64 - shift) slots."""
    return shift_right((word ^ shift_right(word, 29)) * _GOLDEN, shift)


@inline
def slot_of_mask(mask: int, shift: int) -> int:
    """Hash a mask of either width to one of 2 ** (64 - shift) slots."""
    return slot_of(low_word(mask) + high_word(mask) * _SCRAMBLE, shift)


@inline
def shift_for(slots: int) -> int:
    """Return the `shift` of the smallest table that has at least this many slots."""
    shift = 60
    while 1 << (64 - shift) < slots:
        shift -= 1
    return shift


@inline
def slot_of_key(first: int, second: int, slots: Array) -> int:
    """Return the slot at which the search for a key begins."""
    return slot_of(first * _SCRAMBLE + second, 64 - lowest_bit(len(slots)))


@kernel
def build_index(entries: Words, count: int, room: int, ignored_bits: int) -> Array:
    """Return an index of the first `count` entries, which `room` entries would half fill."""
    slots = np.zeros(1 << (64 - shift_for(2 * room + 2)), np.int32)
    last = len(slots) - 1
    for row in range(count):
        if row + _AHEAD < count:
            later = at(row + _AHEAD)
            later_slot = slot_of_key(entries[later, 0], entries[later, 1] >> ignored_bits, slots)
            prefetch(slots, later_slot)
        slot = slot_of_key(entries[at(row), 0], entries[at(row), 1] >> ignored_bits, slots)
        while slots[at(slot)]:
            slot = (slot + 1) & last
        slots[at(slot)] = row + 1
    return slots


@inline
def start_finding(
    slots: Array, entries: Words, firsts: Words, seconds: Words, count: int, found: Words
) -> None:
    """Hash a batch of keys and start loading their entries, so that the cache misses overlap.

    `found` gets the slot at which `probe` should begin for each key.
    """
    for i in range(count):
        found[at(i)] = slot_of_key(firsts[at(i)], seconds[at(i)], slots)
        prefetch(slots, found[at(i)])
    for i in range(count):
        prefetch(entries, (slots[at(found[at(i)])] - 1) * entries.shape[1])


@inline
def probe(
    slots: Array, entries: Words, slot: int, first: int, second: int, ignored_bits: int
) -> int:
    """Search on from `slot`. Return the slot that holds a key, or the empty one where it goes."""
    while slots[at(slot)]:
        row = at(slots[at(slot)] - 1)
        difference = (entries[row, 0] ^ first) | ((entries[row, 1] >> ignored_bits) ^ second)
        if difference == 0:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot
