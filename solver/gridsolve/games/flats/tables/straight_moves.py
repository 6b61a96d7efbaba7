"""Compiled moves of Straight.

A move's child depends on both words of the key, so moves go through in batches, one short loop after another: list
them, make them, settle them, mirror them, look them up. Settling has no branches and vectorises.

A move is its parent's place << 7 | its side << 6 | its segment.
"""

from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import (
    at,
    lanes_add,
    lanes_max,
    lanes_subtract,
    lowest_bit,
    popcount,
    shift_right,
)
from gridsolve.compiled.hashing import probe, slot_of, start_finding
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables import straight
from gridsolve.games.flats.tables.grid import TRANSPOSE
from gridsolve.games.flats.tables.lanes import (
    EVERY_LANE,
    finish,
    flip,
    key_dots_of,
    lanes_of,
    shard_mask,
)
from gridsolve.games.flats.tables.partition import KeyDots
from gridsolve.games.flats.tables.states import SWITCH_BITS, SWITCHES

_settle = inline(straight.settle)

_BATCH = 512
_PARENTS, _MOST_MOVES = 128, 112
BATCH_ROOM = _BATCH + _PARENTS * _MOST_MOVES
_SIDE_BIT, _PARENT_BIT = 6, 7
ANYWHERE = -1
_USUAL_BYTES = 5
SETTLING_STEPS = 4
"""A move takes no dot out of play that is more steps away than this."""

# The words of an entry. While discovering, the third is its number of dots in play. While solving, the third and
# fourth are what the key is worth to Flats and to Steeps when they move to it, in lanes.
FLATS_WORD, MARKS_WORD, NOTE = range(3)


class Board(NamedTuple):
    cols: int
    newer: int
    keys: KeyDots
    flat_table: Words
    steep_table: Words


class Aim(NamedTuple):
    """Which moves to list, and for discovery where they must lead."""

    best_only: bool = False
    """Leave out a segment that takes one dot where another takes that dot and one more."""
    flats: int = -1
    steeps: int = -1
    """The segments that may be drawn."""
    shard: int = ANYWHERE
    """Before mirroring."""


class _Batch(NamedTuple):
    moves: Words
    flats: Words
    steeps: Words
    gains: Words
    """What a move banks << 3 | the switches that it flips; in discovery, the sizes of switch that it makes."""
    mirrors: Words
    found: Words


@kernel
def _new_batch() -> _Batch:
    # An odd length keeps the arrays out of each other's cache sets.
    words = np.empty((6, BATCH_ROOM + 72), np.int64)
    return _Batch(words[0], words[1], words[2], words[3], words[4], words[5])


@inline
def _in_play(flats: int, steeps: int, cols: int) -> int:
    return (flats | flats << 1) & (steeps | steeps << cols)


@inline
def _guess(flats: int, marks: int, newer: int) -> int:
    """What a key's stored values leave out."""
    return popcount(flats) - popcount(marks >> SWITCH_BITS) & ~1 & newer


@inline
def _undominated(own: int, chosen: int, dots: int, along: int, best_only: bool) -> int:
    links = own & dots & shift_right(dots, along)
    linked, singles = (links | links << along) & -np.int64(best_only), chosen & ~links
    # Two segments that take the same dot and no other are one move.
    chosen &= ~(singles & shift_right(singles & dots, along))
    return chosen & (links | ~(linked | shift_right(linked, along)))  # type: ignore[no-any-return, arg-type]


@kernel
def _choose(flats: Words, marks: Words, side: int, aim: Aim, board: Board, chosen: Words) -> None:
    """For each key, the segments of one side to draw. Trying one segment on all the keys vectorises."""
    cols, newer, keys, segments = (
        board.cols,
        board.newer,
        board.keys,
        aim.steeps if side else aim.flats,
    )
    for i in range(len(flats)):
        chosen[i] = (shift_right(marks[i], SWITCH_BITS) if side else flats[i]) & segments
    while segments and aim.shard != ANYWHERE:
        segment = segments & -segments
        segments ^= segment
        ends = segment | segment << (cols if side else 1)
        kept_flats, kept_steeps = (
            (~(ends | ends >> 1), -1) if side else (-1, ~(ends | ends >> cols))
        )
        for i in range(len(flats)):
            dots = _settle(
                flats[i] & kept_flats, shift_right(marks[i], SWITCH_BITS) & kept_steeps, cols, newer
            )[0]
            chosen[i] &= ~segment if key_dots_of(dots, keys) != aim.shard & keys.dots else -1


@kernel
def _list(
    flats: Words, marks: Words, key: int, end: int, aim: Aim, board: Board, batch: _Batch
) -> tuple[int, int]:
    """Fill a batch with the moves of the keys from `key` on. Returns the next key and the number of moves."""
    moves, chosen, waiting, count = batch.moves, batch.flats, batch.steeps, 0
    while key < end and count < _BATCH:
        first, key = key, min(key + _PARENTS, end)
        some_flats, some_marks = flats[first:key], marks[first:key]
        for side in (FLATS, STEEPS):
            _choose(some_flats, some_marks, side, aim, board, chosen)
            along, left = board.cols if side else 1, 0
            for i in range(len(some_flats)):
                steeps = shift_right(some_marks[i], SWITCH_BITS)
                own, dots = (
                    steeps if side else some_flats[i],
                    _in_play(some_flats[i], steeps, board.cols),
                )
                chosen[i] = _undominated(own, chosen[i], dots, along, aim.best_only)
            for i in range(len(some_flats)):
                segments = chosen[i]
                chosen[at(left)], waiting[at(left)] = (
                    segments,
                    first + i << _PARENT_BIT | side << _SIDE_BIT,
                )
                left += segments != 0
            # Each round takes one move from every key that has one left, so no branch depends on a key.
            while left:
                round_size, left = left, 0
                for i in range(round_size):
                    segments, parent = chosen[i], waiting[i]
                    moves[at(count + i)] = parent | lowest_bit(segments)
                    chosen[at(left)], waiting[at(left)] = segments & segments - 1, parent
                    left += segments & segments - 1 != 0
                count += round_size
    return key, count


@inline
def _sift(routed: Array, place: int, aim: Aim, cols: int, moves: Words) -> tuple[int, int]:
    """Like `_list`, from moves that are known to lead to the shard. Of two that are one move, they have the later."""
    flats, steeps, count, end = (
        aim.flats | aim.flats << 1,
        aim.steeps | aim.steeps << cols,
        0,
        place + 4 * _BATCH,
    )
    for i in range(place, min(end, len(routed))):
        moves[at(count)] = move = routed[at(i)]
        count += (steeps if move >> _SIDE_BIT & 1 else flats) >> (move & 63) & 1
    return end, count


@inline
def _play(flats: Words, marks: Words, count: int, cols: int, batch: _Batch) -> None:
    moves, child_flats, child_steeps = batch.moves, batch.flats, batch.steeps
    # A flat spoils the steeps below and above its two dots, and a steep the flats to the left and right of its.
    for i in range(count):
        move = moves[at(i)]
        parent, segment, steep = at(move >> _PARENT_BIT), move & 63, -(move >> _SIDE_BIT & 1)
        flat_ends, steep_ends = 3 << segment, (1 | 1 << cols) << segment
        child_flats[at(i)] = flats[parent] & ~((steep_ends | steep_ends >> 1) & steep)
        child_steeps[at(i)] = marks[parent] >> SWITCH_BITS & ~(
            (flat_ends | flat_ends >> cols) & ~steep
        )


@kernel
def _find_shards(flats: Words, steeps: Words, count: int, board: Board, found: Words) -> None:
    for i in range(count):
        found[at(i)] = shard_mask(
            _settle(flats[at(i)], steeps[at(i)], board.cols, board.newer)[0], board.keys
        )


@kernel
def _settle_for_discovery(
    flats: Words, steeps: Words, count: int, cols: int, newer: int, gains: Words
) -> None:
    for i in range(count):
        dots, twos, threes, fours, _, _, _, loose = _settle(
            flats[at(i)], steeps[at(i)], cols, newer
        )
        flats[at(i)] &= dots | shift_right(dots, 1)
        steeps[at(i)] &= dots | shift_right(dots, cols)
        gains[at(i)] = (twos | loose != 0) | (threes != 0) << 1 | (fours != 0) << 2


@kernel
def _settle_and_score(
    flats: Words, steeps: Words, count: int, cols: int, newer: int, gains: Words
) -> None:
    for i in range(count):
        old_flats, old_steeps = flats[at(i)], steeps[at(i)]
        dots, twos, threes, fours, more_flats, more_steeps, by_two, _ = _settle(
            old_flats, old_steeps, cols, newer
        )
        new_flats = old_flats & (dots | shift_right(dots, 1))
        new_steeps = old_steeps & (dots | shift_right(dots, cols))
        banked = 2 * (popcount(old_flats ^ new_flats) - popcount(old_steeps ^ new_steeps))
        # The other end of a wide hub is free for counting it twice.
        banked -= popcount(more_flats | (more_flats & by_two) << cols)
        banked += popcount(more_steeps | (more_steeps & by_two) << 1)
        flipped = popcount(twos) & 1 | (popcount(threes) & 1) << 1 | (popcount(fours) & 1) << 2
        flats[at(i)], steeps[at(i)], gains[at(i)] = (
            new_flats,
            new_steeps,
            banked << SWITCH_BITS | flipped,
        )


@inline
def _image(flats: int, steeps: int, mirror: int, board: Board) -> tuple[int, int]:
    new_flats = new_steeps = 0
    for byte in range(8):
        if byte == _USUAL_BYTES and not (flats | steeps) >> 8 * byte:
            break
        table = (mirror * 8 + byte) * 256
        new_flats |= board.flat_table[at(table + (flats >> 8 * byte & 255))]
        new_steeps |= board.steep_table[at(table + (steeps >> 8 * byte & 255))]
    return (new_steeps, new_flats) if mirror & TRANSPOSE else (new_flats, new_steeps)


@kernel
def _mirror(
    flats: Words, steeps: Words, count: int, mirrors: int, board: Board, chosen: Words
) -> None:
    """Replace each child by its least image in a set of mirrors, and note which that is."""
    first = lowest_bit(mirrors)
    chosen[:count] = first
    for i in range(count if mirrors > 1 else 0):
        least = _image(flats[i], steeps[i], first, board) if first else (flats[i], steeps[i])
        others = mirrors & mirrors - 1
        while others:
            image = _image(flats[i], steeps[i], lowest_bit(others), board)
            if image < least:
                least, chosen[i] = image, lowest_bit(others)
            others &= others - 1
        flats[i], steeps[i] = least


@kernel
def add_children(
    flats: Words,
    marks: Words,
    routed: Array,
    place: int,
    aim: Aim,
    mirrors: int,
    board: Board,
    slots: Array,
    entries: Words,
    used: int,
) -> tuple[int, int]:
    """Add the children that lie in the shard aimed at to the entries, while there is room.

    It goes through the `routed` moves if there are any, and else the keys. Returns the next place among those, and
    the number of entries.
    """
    batch, cols = _new_batch(), board.cols
    moves, child_flats, child_steeps, gains, chosen, found = batch
    while place < (len(routed) or len(flats)) and used + BATCH_ROOM <= len(entries):
        if len(routed):
            place, listed = _sift(routed, place, aim, cols, moves)
        else:
            place, listed = _list(flats, marks, place, len(flats), aim, board, batch)
        _play(flats, marks, listed, cols, batch)
        _settle_for_discovery(child_flats, child_steeps, listed, cols, board.newer, gains)
        count = 0
        for i in range(listed):
            first, second = child_flats[i], child_steeps[i]
            sizes = (gains[i] | marks[at(moves[i] >> _PARENT_BIT)]) & SWITCHES
            child_flats[at(count)], child_steeps[at(count)], gains[at(count)] = first, second, sizes
            count += shard_mask(_in_play(first, second, cols), board.keys) == aim.shard
        _mirror(child_flats, child_steeps, count, mirrors, board, chosen)
        start_finding(slots, entries, child_flats, child_steeps, count, found)
        for i in range(count):
            first, second = child_flats[at(i)], child_steeps[at(i)]
            slot = at(probe(slots, entries, found[at(i)], first, second, SWITCH_BITS))
            if not slots[slot]:
                entries[at(used), FLATS_WORD], entries[at(used), MARKS_WORD] = (
                    first,
                    second << SWITCH_BITS,
                )
                entries[at(used), NOTE] = popcount(_in_play(first, second, cols))
                used += 1
                slots[slot] = used
            entries[at(slots[slot] - 1), MARKS_WORD] |= gains[at(i)]
    return place, used


@inline
def _slot_of_shard(shard: int, shards: Words) -> int:
    """In a hash set with -1 for empty: where a shard is, or would go."""
    slot = slot_of(shard, 64 - lowest_bit(len(shards)))
    while (shards[at(slot)] != shard) & (shards[at(slot)] >= 0):
        slot = (slot + 1) & (len(shards) - 1)
    return slot


@kernel
def route(
    flats: Words,
    marks: Words,
    bounds: Words,
    aim: Aim,
    board: Board,
    routes: Words,
    moves: Array,
    offsets: Words,
) -> int:
    """Find the shards that moves lead to, before mirroring, as `routes`. Returns how many, or -1 if room runs out.

    With room for `moves`, also sort the moves of each run of keys between two `bounds` by their route. Those of run r
    and route k begin at `offsets[r, k]`, and count their parents from the start of the run.
    """
    batch, shards, numbers = (
        _new_batch(),
        np.full(8 * len(routes), -1),
        np.empty(8 * len(routes), np.int64),
    )
    held = np.empty(min(len(moves), _MOST_MOVES * np.diff(bounds).max()), np.int64)
    known = stored = 0
    for run in range(len(bounds) - 1):
        key, holding = bounds[run], 0
        while key < bounds[run + 1]:
            key, count = _list(flats, marks, key, bounds[run + 1], aim, board, batch)
            _play(flats, marks, count, board.cols, batch)
            _find_shards(batch.flats, batch.steeps, count, board, batch.found)
            for i in range(count):
                shard = batch.found[i]
                slot = at(_slot_of_shard(shard, shards))
                if shards[slot] < 0:
                    if known == len(routes):
                        return -1
                    shards[slot], numbers[slot], routes[known] = shard, known, shard
                    known += 1
                if len(moves):
                    held[at(holding)] = numbers[slot] << 32 | batch.moves[i] - (
                        bounds[run] << _PARENT_BIT
                    )
                    offsets[run, at(numbers[slot])] += 1
                    holding += 1
        if len(moves):
            for number in range(len(routes) + 1):
                stored += offsets[run, number]
                offsets[run, number] = stored
            for i in range(holding):
                offsets[run, at(held[i] >> 32)] -= 1
                moves[at(offsets[run, at(held[i] >> 32)])] = held[i]
    return known


class Parents(NamedTuple):
    """The keys of the shard being solved, in order of the dots in play, with their moves as `route` sorts them."""

    flats: Words
    marks: Words
    best: Words
    bounds: Words
    moves: Array
    offsets: Words


@kernel
def back_up(
    parents: Parents,
    first_run: int,
    end_run: int,
    route: int,
    mirrors: int,
    board: Board,
    slots: Array,
    entries: Words,
) -> int:
    """Offer the parents of some runs their moves along one route. Returns how many children were missing."""
    flats, marks, best, bounds, stored, offsets = parents
    batch, missing = _new_batch(), 0
    moves, child_flats, child_steeps, gains, chosen, found = batch
    for run in range(first_run, end_run):
        for start in range(offsets[run, route], offsets[run, route + 1], _BATCH):
            count = min(_BATCH, offsets[run, route + 1] - start)
            for i in range(count):
                moves[i] = stored[at(start + i)] + (bounds[run] << _PARENT_BIT)
            _play(flats, marks, count, board.cols, batch)
            _settle_and_score(child_flats, child_steeps, count, board.cols, board.newer, gains)
            _mirror(child_flats, child_steeps, count, mirrors, board, chosen)
            start_finding(slots, entries, child_flats, child_steeps, count, found)
            for i in range(count):
                child = (
                    slots[
                        at(
                            probe(
                                slots,
                                entries,
                                found[i],
                                child_flats[i],
                                child_steeps[i],
                                SWITCH_BITS,
                            )
                        )
                    ]
                    - 1
                )
                if child < 0:
                    missing += 1
                    continue
                parent, side = at(moves[i] >> _PARENT_BIT), moves[i] >> _SIDE_BIT & 1
                lanes = flip(
                    entries[at(child), at(NOTE + (side ^ (chosen[i] >= TRANSPOSE)))],
                    gains[i] & SWITCHES,
                )
                gain = (gains[i] >> SWITCH_BITS ^ -side) + side & 255
                best[parent, at(side)] = lanes_max(
                    best[parent, at(side)], lanes_add(lanes, gain * EVERY_LANE)
                )
    return missing


@inline
def _note_worth(
    entries: Words, key: int, row: int, flats_first: Array, steeps_first: Array, newer: int
) -> None:
    marks = entries[key, MARKS_WORD]
    guess = (_guess(entries[key, FLATS_WORD], marks, newer) & 255) * EVERY_LANE
    entries[key, NOTE + FLATS] = lanes_add(lanes_of(steeps_first, row, marks & SWITCHES), guess)
    entries[key, NOTE + STEEPS] = lanes_subtract(
        0, lanes_add(lanes_of(flats_first, row, marks & SWITCHES), guess)
    )


@kernel
def entries_of(
    flats: Words, marks: Words, flats_first: Array, steeps_first: Array, newer: int
) -> Words:
    entries, row = np.empty((len(marks), NOTE + 2), np.int64), 0
    for key in range(len(marks)):
        entries[key, FLATS_WORD], entries[key, MARKS_WORD] = flats[key], marks[key]
        _note_worth(entries, key, row, flats_first, steeps_first, newer)
        row += 1 << popcount(marks[key] & SWITCHES)
    return entries


@kernel
def solve_within(
    parents: Parents,
    route: int,
    mirrors: int,
    board: Board,
    slots: Array,
    entries: Words,
    rows: Words,
    flats_first: Array,
    steeps_first: Array,
) -> int:
    """Back up the moves that stay in the shard, and write its values. `entries` are the parents themselves."""
    missing, best = 0, parents.best
    for run in range(len(parents.bounds) - 1):
        missing += back_up(parents, run, run + 1, route, mirrors, board, slots, entries)
        for key in range(parents.bounds[run], parents.bounds[run + 1]):
            guess = (_guess(parents.flats[key], parents.marks[key], board.newer) & 255) * EVERY_LANE
            flats_best, steeps_best = (
                lanes_subtract(best[key, FLATS], guess),
                lanes_add(best[key, STEEPS], guess),
            )
            finish(
                flats_best,
                steeps_best,
                parents.marks[key] & SWITCHES,
                rows[key],
                flats_first,
                steeps_first,
            )
            _note_worth(entries, key, rows[key], flats_first, steeps_first, board.newer)
    return missing
