"""Compiled lookups in byte tables and hash tables, which are inlined into the kernels.

A hash table here has 2 ** (64 - shift) slots, as in `compiled.hashing`.
"""

from collections.abc import Callable
from typing import Any

from gridsolve.compiled.bits import at, prefetch, shift_right
from gridsolve.compiled.hashing import slot_of
from gridsolve.compiled.jit import inline
from gridsolve.compiled.masks import as_mask, mask_at
from gridsolve.compiled.wide import low_word, word_count
from gridsolve.core.arrays import Words

EMPTY = -1
"""An empty slot, in a hash table of numbers that are never negative."""
_CACHE_LINE_WORDS = 8


def byte_lookup(bytes_per_word: int) -> Callable[[Words, int, int], int]:
    """Return an inline function that looks up so many low bytes of a mask in a flat byte table.

    It is called as `look_up(table, first_page, mask)`, where a page is the 256 entries for one
    byte, and returns the union of the entries. The count is fixed here so that the loop unrolls.
    As an argument, it would make the compiler use vector gathers in place of plain loads.
    """

    @inline
    def look_up(table: Words, first_page: int, mask: int) -> int:
        union = as_mask(table, 0)
        for byte in range(bytes_per_word * word_count(mask)):
            value = low_word(shift_right(mask, 8 * byte)) & 255
            union |= mask_at(table, (first_page + byte) * 256 + value)
        return union

    return look_up


_look_up_every_byte = byte_lookup(8)


@inline
def mirrored(table: Words, mirror: int, mask: int) -> int:
    """Return the image of a mask of one word or of two in a mirror."""
    return _look_up_every_byte(table, mirror * 8 * word_count(mask), mask)


@inline
def slot_count(shift: int) -> int:
    """Return the number of slots of a hash table."""
    return 1 << (64 - shift)


def linear_probe(holds_another_key: Callable[..., Any]) -> Callable[..., int]:
    """Return an inline function that finds the slot of a key, or the empty one where it belongs.

    Hash tables differ in how they hold a key, so each brings its own inline test. The result is
    called as `probe(first_slot, shift, *sought)`, and calls `holds_another_key(slot, *sought)`.
    """

    @inline
    def probe(slot: int, shift: int, *sought: Any) -> int:
        while holds_another_key(slot, *sought):
            slot = (slot + 1) & shift_right(-1, shift)
        return slot

    return probe


@inline
def _holds_another_number(slot: int, table: Words, number: int) -> bool:
    # One comparison does for two: the same number gives 0, and EMPTY gives a negative result.
    return bool((table[at(slot)] ^ number) > 0)


_probe_set = linear_probe(_holds_another_number)


@inline
def slot_in_set(table: Words, number: int, shift: int) -> int:
    """Return where a number is, or would go, in a hash set of numbers that are never negative."""
    return _probe_set(slot_of(number, shift), shift, table, number)


@inline
def fetch_ahead(words: Words, start: int, end: int, most_words: int) -> None:
    """Start to load a block into the cache, up to `most_words` of it.

    Links that are sorted by child meet the parents' blocks at random, so a kernel asks for the next
    link's block while it works on this one's.
    """
    stop = min(end + _CACHE_LINE_WORDS - 1, start + most_words)
    for word in range(start, stop, _CACHE_LINE_WORDS):
        prefetch(words, word)
