"""The compiled steps by which a batch of Straight's moves becomes a batch of children.

A move's child depends on both words of the key, so moves go through in batches, one short loop
after another: list them, make them, settle them, mirror them. Settling has no branches and
vectorises. `straight_moves` strings these steps together, and looks the children up.

A move is its parent's index << 7 | its side << 6 | its segment.
"""

from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit, popcount, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.scaffold.lookups import byte_lookup
from gridsolve.games.flats.tables import straight
from gridsolve.games.flats.tables.compiled_grid import ANYWHERE, key_dots_of, shard_mask
from gridsolve.games.flats.tables.grid import ALL_BITS, TRANSPOSE
from gridsolve.games.flats.tables.partition import KeyDots
from gridsolve.games.flats.tables.states import SWITCH_BITS

_settle = inline(straight.settle)

BATCH_MOVES = 512
"""A batch is full once it has at least so many moves."""
MOST_MOVES = 112
"""One key has at most so many moves."""
_KEYS_AT_ONCE = 128
BATCH_ROOM = BATCH_MOVES + _KEYS_AT_ONCE * MOST_MOVES
SIDE_SHIFT = 6
PARENT_SHIFT = 7
_SEGMENT = (1 << SIDE_SHIFT) - 1
_USUAL_BYTES = 5
"""The masks of a grid of up to 40 dots fit so many bytes, so the rest need not be mirrored."""
_look_up_usual_bytes = byte_lookup(_USUAL_BYTES)
_look_up_high_bytes = byte_lookup(8 - _USUAL_BYTES)


class Geometry(NamedTuple):
    """What kernels need to know of a `StraightCodec`."""

    cols: int
    extra_shapes_mask: int
    guess_mask: int
    keys: KeyDots
    flat_table: Words
    steep_table: Words


class MoveFilter(NamedTuple):
    """Which moves to list, and for discovery where they must lead."""

    best_only: bool = False
    """Whether to leave out a segment that takes one dot, where another takes it and one more."""
    flats: int = ALL_BITS
    """The flats that may be drawn."""
    steeps: int = ALL_BITS
    """The steeps that may be drawn."""
    shard: int = ANYWHERE
    """The shard that the moves must lead into, before mirroring."""


class Batch(NamedTuple):
    """Some moves and their children, with an entry in each array for each move."""

    moves: Words
    flats: Words
    steeps: Words
    gains: Words
    """What a move banks << 3 | the switches that it flips. In discovery, its sizes of switch."""
    mirrors: Words
    """The mirror that gave the child's least image."""
    found: Words
    """The child's first slot in a hash table, or its shard."""


@kernel
def new_batch() -> Batch:
    # An odd length keeps the arrays out of each other's cache sets.
    words = np.empty((6, BATCH_ROOM + 72), np.int64)
    return Batch(words[0], words[1], words[2], words[3], words[4], words[5])


@inline
def crossings(flats: int, steeps: int, cols: int) -> int:
    """Return the dots with both a flat and a steep. A settled key has just these in play."""
    return (flats | (flats << 1)) & (steeps | (steeps << cols))


@inline
def _undominated(own: int, chosen: int, dots: int, along: int, best_only: bool) -> int:
    """Return the `chosen` segments that are worth drawing, of a side whose segments are `own`.

    `dots` are those in play, and `along` is the step from a segment's first dot to its second.
    """
    links = own & dots & shift_right(dots, along)
    singles = chosen & ~links
    # Two segments that take the same dot and no other are one move.
    chosen &= ~(singles & shift_right(singles & dots, along))
    linked = links | (links << along) if best_only else 0
    return chosen & (links | ~(linked | shift_right(linked, along)))


@kernel
def _choose(
    flats: Words, marks: Words, side: int, wanted: MoveFilter, geometry: Geometry, chosen: Words
) -> None:
    """Write for each key the segments of one side that pass the filter."""
    cols = geometry.cols
    extra_shapes_mask = geometry.extra_shapes_mask
    keys = geometry.keys
    segments = wanted.steeps if side else wanted.flats
    for i in range(len(flats)):
        own = shift_right(marks[i], SWITCH_BITS) if side else flats[i]
        chosen[i] = own & segments
    if wanted.shard == ANYWHERE:
        return
    # Trying one segment on all the keys vectorises, as trying all the segments of one would not.
    while segments:
        segment = segments & -segments
        segments ^= segment
        kept_flats = kept_steeps = ALL_BITS
        if side:
            ends = segment | (segment << cols)
            kept_flats = ~(ends | (ends >> 1))
        else:
            ends = segment | (segment << 1)
            kept_steeps = ~(ends | (ends >> cols))
        for i in range(len(flats)):
            steeps = shift_right(marks[i], SWITCH_BITS) & kept_steeps
            in_play = _settle(flats[i] & kept_flats, steeps, cols, extra_shapes_mask).in_play
            misses = key_dots_of(in_play, keys) != (wanted.shard & keys.dots)
            chosen[i] &= ~segment if misses else ALL_BITS


@kernel
def list_moves(
    flats: Words,
    marks: Words,
    key: int,
    end: int,
    wanted: MoveFilter,
    geometry: Geometry,
    batch: Batch,
) -> tuple[int, int]:
    """Fill a batch with the moves of the keys from `key` on. Return the next key and the count."""
    moves = batch.moves
    chosen = batch.flats  # The children are not made yet, so their room is free.
    waiting = batch.steeps
    count = 0
    while key < end and count < BATCH_MOVES:
        first = key
        key = min(key + _KEYS_AT_ONCE, end)
        some_flats = flats[first:key]
        some_marks = marks[first:key]
        for side in (FLATS, STEEPS):
            _choose(some_flats, some_marks, side, wanted, geometry, chosen)
            along = geometry.cols if side else 1
            for i in range(len(some_flats)):
                steeps = shift_right(some_marks[i], SWITCH_BITS)
                own = steeps if side else some_flats[i]
                in_play = crossings(some_flats[i], steeps, geometry.cols)
                chosen[i] = _undominated(own, chosen[i], in_play, along, wanted.best_only)
            count = _append_moves(chosen, len(some_flats), first, side, waiting, moves, count)
    return key, count


@inline
def _append_moves(
    chosen: Words, key_count: int, first: int, side: int, waiting: Words, moves: Words, count: int
) -> int:
    """Append a move for each chosen segment of the keys from `first` on. Return the new count.

    Each round takes one move from every key that has one left, so no branch depends on a key.
    """
    left = 0
    for i in range(key_count):
        segments = chosen[i]
        chosen[at(left)] = segments
        waiting[at(left)] = ((first + i) << PARENT_SHIFT) | (side << SIDE_SHIFT)
        left += segments != 0
    while left:
        round_size = left
        left = 0
        for i in range(round_size):
            segments = chosen[i]
            parent = waiting[i]
            moves[at(count + i)] = parent | lowest_bit(segments)
            segments &= segments - 1
            chosen[at(left)] = segments
            waiting[at(left)] = parent
            left += segments != 0
        count += round_size
    return count


@inline
def sift_moves(
    routed: Array, place: int, wanted: MoveFilter, cols: int, moves: Words
) -> tuple[int, int]:
    """Do as `list_moves` does, but pick from moves that are known to lead to the shard."""
    # Of two segments that are one move, `routed` has the later, so that one must pass too.
    flats = wanted.flats | (wanted.flats << 1)
    steeps = wanted.steeps | (wanted.steeps << cols)
    end = place + 4 * BATCH_MOVES
    count = 0
    for i in range(place, min(end, len(routed))):
        move = routed[at(i)]
        moves[at(count)] = move
        segments = steeps if (move >> SIDE_SHIFT) & 1 else flats
        count += (segments >> (move & _SEGMENT)) & 1
    return end, count


@inline
def play(flats: Words, marks: Words, count: int, cols: int, batch: Batch) -> None:
    """Make a batch's moves from their parents, and write the segments that are left unspoiled.

    A flat spoils the steeps below and above its two dots, and a steep spoils the flats to the left
    and right of its two.
    """
    moves, child_flats, child_steeps, _, _, _ = batch
    for i in range(count):
        move = moves[at(i)]
        parent = at(move >> PARENT_SHIFT)
        segment = move & _SEGMENT
        if_steep = -((move >> SIDE_SHIFT) & 1)  # This is all ones or all zeros.
        flat_ends = 0b11 << segment
        steep_ends = (1 | (1 << cols)) << segment
        spoiled_flats = (steep_ends | (steep_ends >> 1)) & if_steep
        spoiled_steeps = (flat_ends | (flat_ends >> cols)) & ~if_steep
        child_flats[at(i)] = flats[parent] & ~spoiled_flats
        child_steeps[at(i)] = (marks[parent] >> SWITCH_BITS) & ~spoiled_steeps


@kernel
def find_shards(flats: Words, steeps: Words, count: int, geometry: Geometry, found: Words) -> None:
    """Write the shard of each child, before mirroring."""
    for i in range(count):
        settled = _settle(flats[at(i)], steeps[at(i)], geometry.cols, geometry.extra_shapes_mask)
        found[at(i)] = shard_mask(settled.in_play, geometry.keys)


@kernel
def settle_for_discovery(
    flats: Words, steeps: Words, count: int, cols: int, extra_shapes_mask: int, sizes: Words
) -> None:
    """Cut each child down to its contested segments, and write the sizes of its new switches."""
    for i in range(count):
        settled = _settle(flats[at(i)], steeps[at(i)], cols, extra_shapes_mask)
        in_play, twos, threes, fours, _, _, _, loose = settled
        flats[at(i)] &= in_play | shift_right(in_play, 1)
        steeps[at(i)] &= in_play | shift_right(in_play, cols)
        sizes[at(i)] = ((twos | loose) != 0) | ((threes != 0) << 1) | ((fours != 0) << 2)


@kernel
def settle_and_score(
    flats: Words, steeps: Words, count: int, cols: int, extra_shapes_mask: int, gains: Words
) -> None:
    """Cut each child down to its contested segments, and write the move's gain, as in `Batch`."""
    for i in range(count):
        old_flats = flats[at(i)]
        old_steeps = steeps[at(i)]
        settled = _settle(old_flats, old_steeps, cols, extra_shapes_mask)
        in_play, twos, threes, fours, more_flats, more_steeps, by_two, _ = settled
        new_flats = old_flats & (in_play | shift_right(in_play, 1))
        new_steeps = old_steeps & (in_play | shift_right(in_play, cols))

        banked = 2 * (popcount(old_flats ^ new_flats) - popcount(old_steeps ^ new_steeps))
        # That counted a switch's segments at full value, so half of its lead is taken back. A lead
        # of two also sets the bit of its hub's other end, so that one popcount counts it twice.
        banked -= popcount(more_flats | ((more_flats & by_two) << cols))
        banked += popcount(more_steeps | ((more_steeps & by_two) << 1))
        flipped = popcount(twos) & 1
        flipped |= (popcount(threes) & 1) << 1
        flipped |= (popcount(fours) & 1) << 2

        flats[at(i)] = new_flats
        steeps[at(i)] = new_steeps
        gains[at(i)] = (banked << SWITCH_BITS) | flipped


@inline
def _image(flats: int, steeps: int, mirror: int, geometry: Geometry) -> tuple[int, int]:
    """Return the flats and the steeps of a key's image in a mirror."""
    page = 8 * mirror
    of_flats = _look_up_usual_bytes(geometry.flat_table, page, flats)
    of_steeps = _look_up_usual_bytes(geometry.steep_table, page, steeps)
    high_flats = flats >> (8 * _USUAL_BYTES)
    high_steeps = steeps >> (8 * _USUAL_BYTES)
    if high_flats | high_steeps:
        page += _USUAL_BYTES
        of_flats |= _look_up_high_bytes(geometry.flat_table, page, high_flats)
        of_steeps |= _look_up_high_bytes(geometry.steep_table, page, high_steeps)
    if mirror & TRANSPOSE:
        return of_steeps, of_flats
    return of_flats, of_steeps


@kernel
def take_least_images(
    flats: Words, steeps: Words, count: int, mirrors: int, geometry: Geometry, chosen: Words
) -> None:
    """Replace each child by its least image in a mask of mirrors, and note which mirror that is."""
    first = lowest_bit(mirrors)
    chosen[:count] = first
    if mirrors <= 1:  # There is only the identity.
        return
    for i in range(count):
        least = _image(flats[i], steeps[i], first, geometry) if first else (flats[i], steeps[i])
        others = mirrors & (mirrors - 1)
        while others:
            image = _image(flats[i], steeps[i], lowest_bit(others), geometry)
            if image < least:
                least = image
                chosen[i] = lowest_bit(others)
            others &= others - 1
        flats[i], steeps[i] = least
