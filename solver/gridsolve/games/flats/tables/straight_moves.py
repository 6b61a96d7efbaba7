"""Compiled moves of Straight.

A move's child depends on both words of the key, so moves go through in batches, one short loop after
another: list them, keep those that lead into the target shard, settle them, look them up. The middle
loops have no branches and vectorise. As in Articulated, parents are mirrored and children never are.
"""

from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit, popcount, shift_right
from gridsolve.compiled.hashing import probe, slot_of, start_finding
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables import straight
from gridsolve.games.flats.tables.encoding import SWITCH_BITS, SWITCHES
from gridsolve.games.flats.tables.lanes import consider, finish, mirrored
from gridsolve.games.flats.tables.partition import TRANSPOSE

_settle = inline(straight.settle)

_BATCH = 512
_PARENTS = 128
BATCH_ROOM = _BATCH + _PARENTS * straight.Straight.most_dots
# Masking with this tells the compiler that a word is positive, so that its shifts vectorise.
_ANY_DOT = (1 << straight.Straight.most_dots) - 1

# The words of an entry. NOTE is its dots in play while discovering, and its first row while solving.
FLATS_WORD, MARKS_WORD, NOTE = range(3)


class Target(NamedTuple):
    """The grid, and the shard that moves must lead into."""

    cols: int
    key_dots: int
    shard: int
    symmetries: int
    leaving: int
    """One of the key dots that the move must take out of play, or all dots if there is none."""
    near: int
    """Only a move that takes one of these dots can do so."""
    flat_table: Words
    steep_table: Words


class _Batch(NamedTuple):
    flats: Words
    steeps: Words
    parents: Words
    gains: Words
    """What a move banks << 3 | the switches that it flips; in discovery, the sizes of switch that it makes."""
    found: Words


@kernel
def _new_batch() -> _Batch:
    # An odd length keeps the five arrays out of each other's cache sets.
    words = np.empty((5, BATCH_ROOM + 72), np.int64)
    return _Batch(words[0], words[1], words[2], words[3], words[4])


@inline
def in_play(flats: int, steeps: int, cols: int) -> int:
    return (flats | flats << 1) & (steeps | steeps << cols)


@inline
def _image_flats(flats: int, steeps: int, mirror: int, flat_table: Words, steep_table: Words) -> int:
    """The flats of a mirror image. With the arguments exchanged, its steeps."""
    return mirrored(steep_table, mirror, steeps) if mirror & TRANSPOSE else mirrored(flat_table, mirror, flats)


@kernel
def mirror_keys(flats: Words, marks: Words, mirror: int, flat_table: Words, steep_table: Words) -> tuple[Words, Words]:
    new_flats, new_marks = np.empty_like(flats), np.empty_like(marks)
    for i in range(len(flats)):
        steeps = marks[i] >> SWITCH_BITS
        new_flats[i] = _image_flats(flats[i], steeps, mirror, flat_table, steep_table)
        new_steeps = _image_flats(steeps, flats[i], mirror, steep_table, flat_table)
        new_marks[i] = new_steeps << SWITCH_BITS | marks[i] & SWITCHES
    return new_flats, new_marks


@inline
def _choose(flats: Words, marks: Words, side: int, best_only: bool, to: Target, segments: Words) -> None:
    """For each parent, the segments of one side that may lead into the target.

    With `best_only`, leave out a segment that takes one dot where another takes that dot and one more.
    """
    cols, along = to.cols, to.cols if side else 1
    spare = ~(to.shard | to.shard >> along)
    for i in range(len(flats)):
        all_flats, all_steeps = flats[i] & _ANY_DOT, shift_right(marks[i], SWITCH_BITS)
        crossings = in_play(all_flats, all_steeps, cols)
        # A dot leaves play only by a chain of at most three steps from a taken one, all of which leave too.
        may_leave, chain = crossings & ~to.shard, to.leaving
        for _ in range(3):
            steps = (chain & all_flats) << 1 | shift_right(chain, 1) & all_flats
            chain |= (steps | (chain & all_steeps) << cols | shift_right(chain, cols) & all_steeps) & may_leave
        useful = chain & to.near
        own = all_steeps if side else all_flats
        links = own & crossings & shift_right(crossings, along)
        linked = (links | links << along) & -np.int64(best_only)
        undominated = links | ~(linked | shift_right(linked, along))
        segments[i] = own & (useful | shift_right(useful, along)) & spare & undominated


@inline
def _list(
    flats: Words, marks: Words, first: int, side: int, best_only: bool, to: Target, batch: _Batch
) -> tuple[int, int]:
    """Fill the batch with one side's moves. Returns the next parent and the number of moves.

    Each round takes one move from every parent that has one left, so no branch depends on a parent.
    """
    out_flats, out_steeps, parents, segments, waiting = batch
    shape, across = (1 | 1 << to.cols, 1) if side else (3, to.cols)
    count = 0
    while first < len(flats) and count < _BATCH:
        last = min(first + _PARENTS, len(flats))
        _choose(flats[first:last], marks[first:last], side, best_only, to, segments)
        left = 0
        for i in range(last - first):
            some = segments[at(i)]
            segments[at(left)], waiting[at(left)] = some, first + i
            left += some != 0
        while left:
            round_size, left = left, 0
            for i in range(round_size):
                some, parent = segments[at(i)], waiting[at(i)]
                ends = shape << lowest_bit(some)
                spoilt = ends | shift_right(ends, across)
                out_flats[at(count + i)] = flats[at(parent)] & ~(spoilt if side else 0)
                out_steeps[at(count + i)] = marks[at(parent)] >> SWITCH_BITS & ~(0 if side else spoilt)
                parents[at(count + i)] = parent
                some &= some - 1
                segments[at(left)], waiting[at(left)] = some, parent
                left += some != 0
            count += round_size
        first = last
    return first, count


@kernel
def _find_shards(flats: Words, steeps: Words, count: int, cols: int, key_dots: int, shards: Words) -> None:
    for i in range(count):
        shards[at(i)] = _settle(flats[at(i)] & _ANY_DOT, steeps[at(i)] & _ANY_DOT, cols)[0] & key_dots


@kernel
def _settle_for_discovery(flats: Words, steeps: Words, count: int, cols: int, gains: Words) -> None:
    for i in range(count):
        dots, twos, threes, fours, _, _, _ = _settle(flats[at(i)] & _ANY_DOT, steeps[at(i)] & _ANY_DOT, cols)
        flats[at(i)] &= dots | shift_right(dots, 1)
        steeps[at(i)] &= dots | shift_right(dots, cols)
        gains[at(i)] = (twos != 0) | (threes != 0) << 1 | (fours != 0) << 2


@kernel
def _settle_and_score(flats: Words, steeps: Words, count: int, cols: int, gains: Words) -> None:
    for i in range(count):
        old_flats, old_steeps = flats[at(i)] & _ANY_DOT, steeps[at(i)] & _ANY_DOT
        dots, twos, threes, fours, more_flats, more_steeps, by_two = _settle(old_flats, old_steeps, cols)
        new_flats = old_flats & (dots | shift_right(dots, 1))
        new_steeps = old_steeps & (dots | shift_right(dots, cols))
        banked = 2 * (popcount(old_flats ^ new_flats) - popcount(old_steeps ^ new_steeps))
        # The other end of a wide hub is free for counting it twice.
        banked -= popcount(more_flats | (more_flats & by_two) << cols)
        banked += popcount(more_steeps | (more_steeps & by_two) << 1)
        flipped = popcount(twos) & 1 | (popcount(threes) & 1) << 1 | (popcount(fours) & 1) << 2
        flats[at(i)], steeps[at(i)], gains[at(i)] = new_flats, new_steeps, banked << SWITCH_BITS | flipped


@inline
def _keep_children(batch: _Batch, count: int, scored: bool, to: Target) -> int:
    """Settle the moves whose shard, in `batch.found`, is the target, and drop the rest."""
    flats, steeps, parents, gains, shards = batch
    kept = 0
    # By way of a mask, since a store whose address waits for a load holds up the loads after it.
    for start in range(0, count, 64):
        chosen = 0
        for i in range(min(64, count - start)):
            chosen |= (shards[at(start + i)] == to.shard) << i
        while chosen:
            i = at(start + lowest_bit(chosen))
            chosen &= chosen - 1
            flats[at(kept)], steeps[at(kept)], parents[at(kept)] = flats[i], steeps[i], parents[i]
            kept += 1
    if scored:
        _settle_and_score(flats, steeps, kept, to.cols, gains)
    else:
        _settle_for_discovery(flats, steeps, kept, to.cols, gains)
    for mirror in range(1, 2 * TRANSPOSE):
        if to.symmetries >> mirror & 1:
            for i in range(kept):
                shards[i] = _image_flats(flats[i], steeps[i], mirror, to.flat_table, to.steep_table) - flats[i]
                if not shards[i]:
                    shards[i] = _image_flats(steeps[i], flats[i], mirror, to.steep_table, to.flat_table) - steeps[i]
            count, kept = kept, 0
            for i in range(count):
                flats[at(kept)], steeps[at(kept)] = flats[i], steeps[i]
                parents[at(kept)], gains[at(kept)] = parents[i], gains[i]
                kept += shards[i] >= 0
    return kept


@inline
def _note_exits(shards: Words, count: int, exits: Words) -> None:
    """`exits` is a hash set with -1 for empty."""
    shift = 64 - lowest_bit(len(exits))
    for i in range(count):
        slot = slot_of(shards[at(i)], shift)
        while exits[at(slot)] != shards[at(i)]:
            if exits[at(slot)] < 0:
                exits[at(slot)] = shards[at(i)]
            else:
                slot = (slot + 1) & (len(exits) - 1)


@kernel
def add_children(
    flats: Words, marks: Words, parent: int, side: int, to: Target, slots: Array, entries: Words, used: int
) -> tuple[int, int]:
    """Add the children of one side's moves to the entries, while there is room.

    Returns the next parent and the number of entries.
    """
    batch = _new_batch()
    child_flats, child_steeps, parents, gains, found = batch
    while parent < len(flats) and used + BATCH_ROOM <= len(entries):
        parent, count = _list(flats, marks, parent, side, False, to, batch)
        _find_shards(child_flats, child_steeps, count, to.cols, to.key_dots, found)
        count = _keep_children(batch, count, False, to)
        start_finding(slots, entries, child_flats, child_steeps, count, found)
        for i in range(count):
            first, second = child_flats[at(i)], child_steeps[at(i)]
            slot = at(probe(slots, entries, found[at(i)], first, second, SWITCH_BITS))
            if not slots[slot]:
                entries[at(used), FLATS_WORD], entries[at(used), MARKS_WORD] = first, second << SWITCH_BITS
                entries[at(used), NOTE] = popcount(in_play(first, second, to.cols))
                used += 1
                slots[slot] = used
            sizes = (marks[at(parents[at(i)])] | gains[at(i)]) & SWITCHES
            entries[at(slots[slot] - 1), MARKS_WORD] |= sizes
    return parent, used


@kernel
def exits(flats: Words, marks: Words, anywhere: Target) -> Words:
    """The key dots that some move leaves in play. `anywhere` is a target that rules out no move."""
    batch = _new_batch()
    found = np.full(1 << 14, -1)
    for side in (FLATS, STEEPS):
        parent = 0
        while parent < len(flats):
            parent, count = _list(flats, marks, parent, side, False, anywhere, batch)
            _find_shards(batch.flats, batch.steeps, count, anywhere.cols, anywhere.key_dots, batch.found)
            _note_exits(batch.found, count, found)
    return found[found >= 0]


@kernel
def back_up(
    flats: Words, marks: Words, best: Words, side: int, to: Target, slots: Array, entries: Words, replies: Array
) -> int:
    """Offer each parent one side's moves into a child shard. Returns how many children were missing."""
    batch = _new_batch()
    child_flats, child_steeps, parents, gains, found = batch
    parent = missing = 0
    while parent < len(flats):
        parent, count = _list(flats, marks, parent, side, True, to, batch)
        _find_shards(child_flats, child_steeps, count, to.cols, to.key_dots, found)
        count = _keep_children(batch, count, True, to)
        start_finding(slots, entries, child_flats, child_steeps, count, found)
        for i in range(count):
            slot = probe(slots, entries, found[at(i)], child_flats[at(i)], child_steeps[at(i)], SWITCH_BITS)
            if not slots[at(slot)]:
                missing += 1
                continue
            child, source, gain = at(slots[at(slot)] - 1), at(parents[at(i)]), gains[at(i)]
            row, sizes = entries[child, NOTE], entries[child, MARKS_WORD] & SWITCHES
            best[source] = consider(best[source], side, replies, row, sizes, gain & SWITCHES, gain >> SWITCH_BITS)
    return missing


@kernel
def finish_all(
    flats_best: Words, steeps_best: Words, marks: Words, rows: Words, flats_first: Array, steeps_first: Array
) -> None:
    for key in range(len(marks)):
        finish(flats_best[key], steeps_best[key], marks[key] & SWITCHES, rows[key], flats_first, steeps_first)


@kernel
def entries_of(classes: Words, starts: Words, marks: Words) -> Words:
    entries = np.empty((len(marks), 3), np.int64)
    row = 0
    for block in range(len(classes)):
        for key in range(starts[block], starts[block + 1]):
            entries[at(key), FLATS_WORD], entries[at(key), MARKS_WORD] = classes[block], marks[at(key)]
            entries[at(key), NOTE] = row
            row += 1 << popcount(marks[at(key)] & SWITCHES)
    return entries


@kernel
def sort_within_classes(flats: Words, marks: Words) -> None:
    """Classes are short, so insertion with shrinking gaps beats a call to a sort for each."""
    start = 0
    for end in range(1, len(flats) + 1):
        if end < len(flats) and flats[end] == flats[start]:
            continue
        gap = end - start
        while gap > 1:
            gap = gap // 3 + 1 if gap > 8 else 1
            for key in range(start + gap, end):
                held, place = marks[at(key)], key
                while place - gap >= start and marks[at(place - gap)] > held:
                    marks[at(place)] = marks[at(place - gap)]
                    place -= gap
                marks[at(place)] = held
        start = end
