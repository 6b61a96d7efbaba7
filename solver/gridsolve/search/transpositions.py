"""Transposition tables, which the threads of one machine share without waiting.

A key is a tuple of words, of which the first holds only FLAG_BITS flags. It is the whole position,
so a hash collision costs only time. An entry is the key, padded to a multiple of four words, with
more in the word of its flags, which is called the header:

    bits 63 to 39   38     37 to 31   30 to 11   10     9 to 0
    writes so far   sent   effort     bounds     busy   flags

The effort is the logarithm of the nodes that the bounds took, and decides what is replaced. `sent`
says that other machines have been told the entry as it now stands.

The bounds lie in the word after the key if the padding leaves one. Otherwise they are in the
header, and the game's values must be within SMALL_LIMIT of 0. Each bound is stored as its distance
from the limit on its own side, so an entry of zeros claims nothing.

The header is a sequence lock. A writer sets `busy` by compare-and-swap, or else gives up, and
counts the write when it clears it. A reader believes an entry only if the header was the same
before and after, so it never takes half of one entry with half of another.
"""

import contextlib
import mmap
from typing import Any

import numpy as np

from gridsolve.compiled.atomic import compare_and_swap, load_acquire, load_again, store_release
from gridsolve.compiled.bits import at, highest_bit, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.core.search_values import SURE
from gridsolve.errors import Unavailable

Key = Any
"""A tuple of words. The functions here also take an array of them."""

FLAG_BITS = 10
SMALL_LIMIT = 511
UNKNOWN = -1

_BUSY = 1 << FLAG_BITS
_FLAGS_AND_BUSY = 2 * _BUSY - 1
_BOUNDS_SHIFT = 11
_SMALL_BOUND_BITS = 10
_LARGE_BOUND_BITS = 32
_EFFORT_SHIFT = 31
_SENT = 1 << 38
_WRITES_SHIFT = 39
_MOST_EFFORT = 127
_EFFORT_PER_DOUBLING = 4

_WIDEST_BUCKET_BYTES = 128
"""A bucket has two entries. It is one cache line if a key has up to four words, and else two."""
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


# The layout of an entry


@inline
def _entry_words(key: Key) -> int:
    return (len(key) + 3) & ~3


@inline
def _has_word_for_bounds(key: Key) -> bool:
    return len(key) < _entry_words(key)


@inline
def _limit_and_bits(key: Key) -> tuple[int, int]:
    """Return the largest value that an entry can hold, and the bits of each of its bounds."""
    if _has_word_for_bounds(key):
        return SURE, _LARGE_BOUND_BITS
    return SMALL_LIMIT, _SMALL_BOUND_BITS


@inline
def _packed_bounds(table: Words, entry: int, header: int, key: Key) -> int:
    if _has_word_for_bounds(key):
        return int(table[at(entry + len(key))])
    return header >> _BOUNDS_SHIFT


@inline
def _unpack(key: Key, packed: int) -> tuple[int, int]:
    limit, bits = _limit_and_bits(key)
    mask = (1 << bits) - 1
    return (packed & mask) - limit, limit - ((packed >> bits) & mask)


@inline
def _pack(key: Key, lower: int, upper: int) -> int:
    limit, bits = _limit_and_bits(key)
    return (lower + limit) | ((limit - upper) << bits)


@inline
def _effort_in(header: int) -> int:
    return (header >> _EFFORT_SHIFT) & _MOST_EFFORT


@inline
def _effort_of(nodes: int) -> int:
    """Return the logarithm of `nodes`, with the two bits after the leading one as its fraction."""
    doublings = highest_bit(nodes)
    fraction = ((nodes << 2) >> doublings) & 3
    return min(doublings * _EFFORT_PER_DOUBLING + fraction, _MOST_EFFORT)


# Finding and locking an entry


@inline
def bucket_of(table: Words, key: Key) -> int:
    """Return the index of the first word of the key's bucket."""
    mixed = key[0] * _OTHER_ODD
    for word in range(1, len(key)):
        mixed = (mixed ^ key[word]) * _ODD
        mixed ^= shift_right(mixed, 32)
    mixed *= _OTHER_ODD
    bucket_words = 2 * _entry_words(key)
    buckets = table.size // bucket_words
    # Taking 32 bits of the hash as a fraction of the table avoids a remainder, which is slow.
    return shift_right(shift_right(mixed, 32) * buckets, 32) * bucket_words


@inline
def _header_for(table: Words, entry: int, key: Key) -> tuple[int, bool]:
    """Return an entry's header, and whether the entry seems to hold the key."""
    header = load_acquire(table, entry)
    difference = (header & _FLAGS_AND_BUSY) ^ key[0]
    for word in range(1, len(key)):
        difference |= table[at(entry + word)] ^ key[word]
    return header, difference == 0


@inline
def _find(table: Words, bucket: int, key: Key) -> tuple[int, int, int, bool]:
    """Return an entry of the bucket, its header, its packed bounds, and whether it holds the key.

    If neither entry holds the key, this is the one that took less effort, with bounds of zeros.
    """
    second_entry = bucket + _entry_words(key)
    first_header, in_first = _header_for(table, bucket, key)
    second_header, in_second = _header_for(table, second_entry, key)
    second_is_cheaper = _effort_in(second_header) < _effort_in(first_header)
    # Here and below, `&` and `|` stand for `and` and `or`, whose branches would be mispredicted.
    if in_second | ((not in_first) & second_is_cheaper):
        entry, header = second_entry, second_header
    else:
        entry, header = bucket, first_header
    packed = _packed_bounds(table, entry, header, key)
    found = (in_first | in_second) & (load_again(table, entry) == header)
    return entry, header, packed if found else 0, found


@inline
def _begin_writing(table: Words, entry: int, header: int, key: Key) -> bool:
    """Lock an entry and write the key, unless a thread has touched it since `header` was read."""
    if header & _BUSY or not compare_and_swap(table, entry, header, header | _BUSY):
        return False
    for word in range(1, len(key)):
        table[at(entry + word)] = key[word]
    return True


@inline
def _finish_writing(table: Words, entry: int, old_header: int, content: int) -> None:
    """Unlock an entry, by giving it a header that has this content and counts one more write."""
    writes = (old_header >> _WRITES_SHIFT) + 1
    store_release(table, entry, (writes << _WRITES_SHIFT) | content)


# Tables of bounds


@inline
def look_up(table: Words, bucket: int, key: Key) -> tuple[int, int]:
    """Return a lower and an upper bound on the key's value."""
    _, _, packed, _ = _find(table, bucket, key)
    return _unpack(key, packed)


@inline
def record(table: Words, key: Key, lower: int, upper: int, nodes: int) -> None:
    """Tighten the bounds in the key's entry, or else replace the cheaper entry of its bucket."""
    _merge(table, key, lower, upper, _effort_of(nodes), 0)


@kernel
def record_one(table: Words, key: Words, lower: int, upper: int, nodes: int) -> None:
    """Do as `record` does, for Python."""
    record(table, key, lower, upper, nodes)


@inline
def _merge(table: Words, key: Key, lower: int, upper: int, effort: int, sent: int) -> None:
    entry, header, packed, found = _find(table, bucket_of(table, key), key)
    old_lower, old_upper = _unpack(key, packed)
    packed = _pack(key, max(lower, old_lower), min(upper, old_upper))
    if found:
        effort = max(effort, _effort_in(header))
        sent &= header
    if _begin_writing(table, entry, header, key):
        content = sent | (effort << _EFFORT_SHIFT) | key[0]
        if _has_word_for_bounds(key):
            table[at(entry + len(key))] = packed
        else:
            content |= packed << _BOUNDS_SHIFT
        _finish_writing(table, entry, header, content)


# Tables of pairs, in which two words take the place of each bucket's second entry


@inline
def look_up_pair(table: Words, key: Key) -> tuple[int, int]:
    """Return the two words that `record_pair` kept for a key, or UNKNOWN twice.

    A key of zeros finds two zeros in an empty table.
    """
    entry = bucket_of(table, key)
    header, found = _header_for(table, entry, key)
    pair = entry + _entry_words(key)
    first, second = table[at(pair)], table[at(pair + 1)]
    if found & (load_again(table, entry) == header):
        return first, second
    return UNKNOWN, UNKNOWN


@inline
def record_pair(table: Words, key: Key, first: int, second: int, nodes: int) -> None:
    """Keep two words for a key, in place of whatever its bucket held. They took so many nodes."""
    _replace_pair(table, key, first, second, _effort_of(nodes), 0)


@inline
def _replace_pair(table: Words, key: Key, first: int, second: int, effort: int, sent: int) -> None:
    entry = bucket_of(table, key)
    header = load_acquire(table, entry)
    if _begin_writing(table, entry, header, key):
        pair = entry + _entry_words(key)
        table[at(pair)] = first
        table[at(pair + 1)] = second
        _finish_writing(table, entry, header, sent | (effort << _EFFORT_SHIFT) | key[0])


# Moving entries to a larger table, or to another machine. A row of entries that have been taken
# out of a table has the layout of a table, though nothing can be looked up in it.


@inline
def _stride(key: Key, holds_pairs: bool) -> int:
    """Return the number of words from one entry to the next."""
    return 2 * _entry_words(key) if holds_pairs else _entry_words(key)


@kernel
def copy_entries(source: Words, target: Words, holds_pairs: bool, key: Words) -> None:
    """Enter all that one table knows in another. Threads may go on using both.

    `key` is scratch space as long as a key. An entry that is being written is left out.
    """
    entry_words = _entry_words(key)
    for entry in range(0, source.size, _stride(key, holds_pairs)):
        header = load_acquire(source, entry)
        if not header or header & _BUSY:
            continue
        effort, sent = _effort_in(header), header & _SENT
        key[0] = header & _FLAGS_AND_BUSY
        for word in range(1, len(key)):
            key[word] = source[entry + word]
        if holds_pairs:
            first, second = source[entry + entry_words], source[entry + entry_words + 1]
            if load_again(source, entry) == header:
                _replace_pair(target, key, first, second, effort, sent)
        else:
            lower, upper = _unpack(key, _packed_bounds(source, entry, header, key))
            if load_again(source, entry) == header:
                _merge(target, key, lower, upper, effort, sent)


@kernel
def take_unsent(
    table: Words, holds_pairs: bool, key: Words, least_nodes: int, taken: Words, nodes: Words
) -> int:
    """Copy out the unsent entries that took about so many nodes or more, and mark them as sent.

    Return how many were written to `taken`, which stops them when it is full. `nodes` gets roughly
    what each of them took.
    """
    stride, least_effort = _stride(key, holds_pairs), _effort_of(least_nodes)
    count = 0
    for entry in range(0, table.size, stride):
        header = load_acquire(table, entry)
        if _effort_in(header) < least_effort or header & (_BUSY | _SENT):
            continue
        if (count + 1) * stride > taken.size:
            break
        for word in range(1, stride):
            taken[count * stride + word] = table[entry + word]
        # If the header is still the same, then nothing was written while the words were copied.
        if compare_and_swap(table, entry, header, header | _SENT):
            taken[count * stride] = header | _SENT
            nodes[count] = 1 << (_effort_in(header) // _EFFORT_PER_DOUBLING)
            count += 1
    return count


def words_of_entry(key_words: int, holds_pairs: bool) -> int:
    """Return the length of each entry that `take_unsent` writes."""
    return ((key_words + 3) & ~3) * (2 if holds_pairs else 1)
