"""Hash tables under the whole state as key, which the threads of one machine share without waiting.

An entry is a state as `store_state` writes it, with more in the word of its flags, the header:

    bits 63 to 36   35 to 29   28 to 20      19 to 11      10     9 to 0
    writes so far   effort     upper bound   lower bound   busy   flags

The header is a sequence lock. A writer sets `busy` by compare-and-swap, or else gives up, and counts the write when it
clears it. A reader believes an entry only if the header was the same before and after, so it never takes half of one
entry with half of another. An entry of zeros is true: the empty state has a share of 0.
"""

import contextlib
import mmap

import numpy as np

from gridsolve.compiled.atomic import compare_and_swap, load_acquire, load_again, store_release
from gridsolve.compiled.bits import at, highest_bit, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.compiled.wide import high_word, low_word, store, word_count
from gridsolve.errors import Unavailable
from gridsolve.search.state import FLAG_BITS, UNBOUNDED, State, Words, load_state

_BUSY = 1 << FLAG_BITS
_FLAGS_AND_BUSY = 2 * _BUSY - 1
LOWER, UPPER, EFFORT, _WRITES = 11, 20, 29, 36
MOST_EFFORT = 127
EFFORT_PER_DOUBLING = 4
UNKNOWN = -1

_ENTRY_WORDS = 4
"""For each word of a mask. A bucket has two entries, and is one cache line if masks have one word."""
_WIDEST_BUCKET_BYTES = 128
_MOST_BYTES = 1 << 38
_ODD, _OTHER_ODD = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


def allocate(table_bytes: int) -> Words:
    """An empty table, aligned to cache lines. Its pages take memory only once touched."""
    size = max(min(table_bytes, _MOST_BYTES) // _WIDEST_BUCKET_BYTES, 1) * _WIDEST_BUCKET_BYTES
    try:
        pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    except OSError as error:
        raise Unavailable(
            f"No room for a search table of {size:,} bytes. Allow it less memory."
        ) from error
    if hasattr(mmap, "MADV_HUGEPAGE"):
        with contextlib.suppress(OSError):  # Only a speed-up, and some kernels lack it.
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.int64)


@inline
def _mix(mixed: int, mask: int) -> int:
    high = high_word(mask) * _OTHER_ODD
    mixed = (mixed ^ low_word(mask) ^ high ^ shift_right(high, 32)) * _ODD
    return mixed ^ shift_right(mixed, 32)


@inline
def bucket_of(table: Words, key: State) -> int:
    mixed = _mix(_mix(_mix(key.flags * _OTHER_ODD, key.mine), key.theirs), key.free) * _OTHER_ODD
    bucket_words = 2 * _ENTRY_WORDS * word_count(key.mine)
    return shift_right(shift_right(mixed, 32) * (table.size // bucket_words), 32) * bucket_words


@inline
def _header_for(table: Words, entry: int, key: State) -> tuple[int, bool]:
    """An entry's header, and whether the entry seems to hold the key."""
    header, held = load_acquire(table, entry), load_state(key.mine, table, entry)
    masks = held.mine ^ key.mine | held.theirs ^ key.theirs | held.free ^ key.free
    return header, (masks == 0) & (header & _FLAGS_AND_BUSY == key.flags)


@inline
def _begin_writing(table: Words, entry: int, header: int, key: State) -> bool:
    """Takes an entry for the key, unless another thread has touched it since `header` was read."""
    if header & _BUSY or not compare_and_swap(table, entry, header, header | _BUSY):
        return False
    step = word_count(key.mine)
    store(table, entry + 1, key.mine)
    store(table, entry + 1 + step, key.theirs)
    store(table, entry + 1 + 2 * step, key.free)
    return True


@inline
def _find(table: Words, bucket: int, key: State) -> tuple[int, int, bool]:
    """The key's entry or else the one that took less effort, its header, and whether it holds the key."""
    other = bucket + _ENTRY_WORDS * word_count(key.mine)
    (first, in_first), (second, in_second) = (
        _header_for(table, bucket, key),
        _header_for(table, other, key),
    )
    second_is_cheaper = second >> EFFORT & MOST_EFFORT < first >> EFFORT & MOST_EFFORT
    entry, header = (
        (other, second) if in_second | (not in_first) & second_is_cheaper else (bucket, first)
    )
    return entry, header, (in_first | in_second) & (load_again(table, entry) == header)


@inline
def look_up(table: Words, bucket: int, key: State) -> tuple[int, int]:
    """The least and the most that the mover's share may be."""
    _, header, found = _find(table, bucket, key)
    header = header if found else UNBOUNDED << UPPER
    return header >> LOWER & UNBOUNDED, header >> UPPER & UNBOUNDED


@inline
def record(table: Words, key: State, lower: int, upper: int, nodes: int) -> None:
    """Tightens the key's entry, or else replaces the cheaper of the bucket's two."""
    entry, header, found = _find(table, bucket_of(table, key), key)
    # The logarithm of the nodes, with the two bits after the leading one as its fraction.
    doublings = highest_bit(nodes)
    effort = min(doublings * EFFORT_PER_DOUBLING + (nodes << 2 >> doublings & 3), MOST_EFFORT)
    if found:
        lower, upper = (
            max(lower, header >> LOWER & UNBOUNDED),
            min(upper, header >> UPPER & UNBOUNDED),
        )
        effort = max(effort, header >> EFFORT & MOST_EFFORT)
    if _begin_writing(table, entry, header, key):
        content = effort << EFFORT | upper << UPPER | lower << LOWER | key.flags
        store_release(table, entry, (header >> _WRITES) + 1 << _WRITES | content)


@inline
def look_up_pair(table: Words, key: State) -> tuple[int, int]:
    """In a table whose buckets each hold one state and two words: those words, or UNKNOWN."""
    entry = bucket_of(table, key)
    header, found = _header_for(table, entry, key)
    pair = entry + _ENTRY_WORDS * word_count(key.mine)
    first, second = table[at(pair)], table[at(pair + 1)]
    return (first, second) if found & (load_again(table, entry) == header) else (UNKNOWN, UNKNOWN)


@inline
def record_pair(table: Words, key: State, first: int, second: int) -> None:
    entry = bucket_of(table, key)
    header = load_acquire(table, entry)
    if _begin_writing(table, entry, header, key):
        pair = entry + _ENTRY_WORDS * word_count(key.mine)
        table[at(pair)], table[at(pair + 1)] = first, second
        store_release(table, entry, (header >> _WRITES) + 1 << _WRITES | key.flags)
