"""Transposition tables, which the threads of one machine share without waiting.

The key is the whole state, so a hash collision costs only time. An entry is a state as
`store_state` writes it, with more in the word of its flags, which is called the header:

    bits 63 to 36   35 to 29   28 to 20      19 to 11      10     9 to 0
    writes so far   effort     upper bound   lower bound   busy   flags

The effort is the logarithm of the nodes that the bounds took, and decides what is replaced.

The header is a sequence lock. A writer sets `busy` by compare-and-swap, or else gives up, and
counts the write when it clears it. A reader believes an entry only if the header was the same
before and after, so it never takes half of one entry with half of another. An entry of zeros is
true: the empty state has a share of 0.
"""

import contextlib
import mmap

import numpy as np

from gridsolve.compiled.atomic import compare_and_swap, load_acquire, load_again, store_release
from gridsolve.compiled.bits import at, highest_bit, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.compiled.wide import high_word, low_word, word_count
from gridsolve.errors import Unavailable
from gridsolve.search.state import FLAG_BITS, UNBOUNDED, State, Words, load_state, store_masks

_BUSY = 1 << FLAG_BITS
_FLAGS_AND_BUSY = 2 * _BUSY - 1
_LOWER_SHIFT = 11
_UPPER_SHIFT = 20
_EFFORT_SHIFT = 29
_WRITES_SHIFT = 36
_MOST_EFFORT = 127
_EFFORT_PER_DOUBLING = 4
UNKNOWN = -1

_ENTRY_WORDS = 4
"""An entry has this many words for each word of a mask. A bucket has two entries, and so is one
cache line if masks have one word."""
_WIDEST_BUCKET_BYTES = 128
_MOST_BYTES = 1 << 38
# The hash multiplies by these odd numbers.
_ODD = 0x2545F4914F6CDD1D
_OTHER_ODD = 0x5851F42D4C957F2D


def allocate(table_bytes: int) -> Words:
    """Return an empty table, aligned to cache lines. Its pages take memory only once touched."""
    buckets = max(min(table_bytes, _MOST_BYTES) // _WIDEST_BUCKET_BYTES, 1)
    size = buckets * _WIDEST_BUCKET_BYTES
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
    """Return the hash `mixed` with one more mask stirred into it."""
    high = high_word(mask) * _OTHER_ODD
    mixed = (mixed ^ low_word(mask) ^ high ^ shift_right(high, 32)) * _ODD
    return mixed ^ shift_right(mixed, 32)


@inline
def bucket_of(table: Words, key: State) -> int:
    """Return the index of the first word of the key's bucket."""
    mixed = _mix(key.flags * _OTHER_ODD, key.mine)
    mixed = _mix(mixed, key.theirs)
    mixed = _mix(mixed, key.free) * _OTHER_ODD
    bucket_words = 2 * _ENTRY_WORDS * word_count(key.mine)
    buckets = table.size // bucket_words
    # Taking 32 bits of the hash as a fraction of the table avoids a remainder, which is slow.
    return shift_right(shift_right(mixed, 32) * buckets, 32) * bucket_words


@inline
def _lower_in(header: int) -> int:
    return (header >> _LOWER_SHIFT) & UNBOUNDED


@inline
def _upper_in(header: int) -> int:
    return (header >> _UPPER_SHIFT) & UNBOUNDED


@inline
def _effort_in(header: int) -> int:
    return (header >> _EFFORT_SHIFT) & _MOST_EFFORT


@inline
def _effort_of(nodes: int) -> int:
    """Return the logarithm of `nodes`, with the two bits after the leading one as its fraction."""
    doublings = highest_bit(nodes)
    fraction = ((nodes << 2) >> doublings) & 3
    return min(doublings * _EFFORT_PER_DOUBLING + fraction, _MOST_EFFORT)


@inline
def _header_for(table: Words, entry: int, key: State) -> tuple[int, bool]:
    """Return an entry's header, and whether the entry seems to hold the key."""
    header = load_acquire(table, entry)
    held = load_state(key.mine, table, entry)
    difference = (held.mine ^ key.mine) | (held.theirs ^ key.theirs) | (held.free ^ key.free)
    # Here and below, `&` and `|` stand for `and` and `or`, whose branches would be mispredicted.
    return header, (difference == 0) & ((header & _FLAGS_AND_BUSY) == key.flags)


@inline
def _begin_writing(table: Words, entry: int, header: int, key: State) -> bool:
    """Lock an entry and write the key, unless a thread has touched it since `header` was read."""
    if header & _BUSY or not compare_and_swap(table, entry, header, header | _BUSY):
        return False
    store_masks(table, entry + 1, key)
    return True


@inline
def _finish_writing(table: Words, entry: int, old_header: int, content: int) -> None:
    """Unlock an entry, by giving it a header that has this content and counts one more write."""
    writes = (old_header >> _WRITES_SHIFT) + 1
    store_release(table, entry, (writes << _WRITES_SHIFT) | content)


@inline
def _find(table: Words, bucket: int, key: State) -> tuple[int, int, bool]:
    """Return an entry of the bucket, its header, and whether it holds the key.

    If neither entry holds the key, this is the one that took less effort.
    """
    second_entry = bucket + _ENTRY_WORDS * word_count(key.mine)
    first_header, in_first = _header_for(table, bucket, key)
    second_header, in_second = _header_for(table, second_entry, key)
    second_is_cheaper = _effort_in(second_header) < _effort_in(first_header)
    if in_second | ((not in_first) & second_is_cheaper):
        entry, header = second_entry, second_header
    else:
        entry, header = bucket, first_header
    is_unchanged = load_again(table, entry) == header
    return entry, header, (in_first | in_second) & is_unchanged


@inline
def look_up(table: Words, bucket: int, key: State) -> tuple[int, int]:
    """Return a lower and an upper bound on the mover's share."""
    _, header, found = _find(table, bucket, key)
    if not found:
        header = UNBOUNDED << _UPPER_SHIFT  # This header has the bounds 0 and UNBOUNDED.
    return _lower_in(header), _upper_in(header)


@inline
def record(table: Words, key: State, lower: int, upper: int, nodes: int) -> None:
    """Tighten the bounds in the key's entry, or else replace the cheaper entry of its bucket."""
    entry, header, found = _find(table, bucket_of(table, key), key)
    effort = _effort_of(nodes)
    if found:
        lower = max(lower, _lower_in(header))
        upper = min(upper, _upper_in(header))
        effort = max(effort, _effort_in(header))
    if _begin_writing(table, entry, header, key):
        bounds = (upper << _UPPER_SHIFT) | (lower << _LOWER_SHIFT)
        _finish_writing(table, entry, header, (effort << _EFFORT_SHIFT) | bounds | key.flags)


@inline
def look_up_pair(table: Words, key: State) -> tuple[int, int]:
    """Return the two words that `record_pair` kept for a key, or UNKNOWN twice."""
    entry = bucket_of(table, key)
    header, found = _header_for(table, entry, key)
    pair = entry + _ENTRY_WORDS * word_count(key.mine)
    first, second = table[at(pair)], table[at(pair + 1)]
    if found & (load_again(table, entry) == header):
        return first, second
    return UNKNOWN, UNKNOWN


@inline
def record_pair(table: Words, key: State, first: int, second: int) -> None:
    """Keep two words for a key, in a table where such words replace each bucket's second entry."""
    entry = bucket_of(table, key)
    header = load_acquire(table, entry)
    if _begin_writing(table, entry, header, key):
        pair = entry + _ENTRY_WORDS * word_count(key.mine)
        table[at(pair)] = first
        table[at(pair + 1)] = second
        _finish_writing(table, entry, header, key.flags)
