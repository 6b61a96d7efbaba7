"""Compiled moves of Straight.

A move's child depends on both words of the key, so moves go through in batches, one short loop after another: list
them, make them, settle them, mirror them, look them up. Settling has no branches and vectorises.

A move is its parent's place << 7 | its side << 6 | its segment.
"""

from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import at, lanes_add, lanes_max, lanes_subtract, lowest_bit, popcount, shift_right
from gridsolve.compiled.hashing import probe, slot_of, start_finding
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables import straight
from gridsolve.games.flats.tables.grid import TRANSPOSE
from gridsolve.games.flats.tables.lanes import EVERY_LANE, finish, flip, lanes_of, mirrored, shard_mask
from gridsolve.games.flats.tables.partition import KeyDots
from gridsolve.games.flats.tables.states import SWITCH_BITS, SWITCHES

_settle = inline(straight.settle)

_BATCH = 512
_PARENTS, _MOST_MOVES = 64, 112
BATCH_ROOM = _BATCH + _PARENTS * _MOST_MOVES
_SIDE_BIT, _PARENT_BIT = 6, 7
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
    shard: int = 0
    """Before mirroring."""
    leaving: int = 0
    also_leaving: int = 0
    """Unless it is 0, some dot of each of these must leave play."""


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
def _step(dots: int, flats: int, steeps: int, cols: int) -> int:
    return (
        (dots & flats) << 1 | shift_right(dots, 1) & flats | (dots & steeps) << cols | shift_right(dots, cols) & steeps
    )


@inline
def _takers(leaving: int, flats: int, steeps: int, cols: int) -> int:
    """The dots of which a move must take one, if one of `leaving` is to leave play.

    That dot is taken, or loses its last crossing, or is left in a switch. From farther off than two steps, the chain
    to it runs through that switch as it is now, and a switch has at most one segment more than its plain dots have.
    """
    dots, two_flats, two_steeps = _in_play(flats, steeps, cols), flats & flats << 1, steeps & steeps << cols
    light, plain = dots & ~(two_flats & two_steeps), dots & ~(two_flats | two_steeps)
    first = _step(leaving & dots, flats, steeps, cols) & dots
    partners = _step(leaving & plain, flats, steeps, cols) & light | first & plain & -np.int64(leaving & light != 0)
    second = _step(partners, flats, steeps, cols) & light
    third = _step(second & plain, flats, steeps, cols) & light
    return (leaving | first | _step(first | second | third, flats, steeps, cols)) & dots


@inline
def _undominated(own: int, chosen: int, dots: int, along: int, best_only: bool) -> int:
    links = own & dots & shift_right(dots, along)
    linked, singles = (links | links << along) & -np.int64(best_only), chosen & ~links
    # Two segments that take the same dot and no other are one move.
    chosen &= ~(singles & shift_right(singles & dots, along))
    return chosen & (links | ~(linked | shift_right(linked, along)))


@kernel
def _choose(flats: Words, marks: Words, aim: Aim, cols: int, chosen_flats: Words, chosen_steeps: Words) -> None:
    """For each key, the segments to draw. This vectorises."""
    for i in range(len(flats)):
        steeps = shift_right(marks[i], SWITCH_BITS)
        dots = _takers(aim.leaving, flats[i], steeps, cols) if aim.leaving else -1
        chosen_flats[i] = flats[i] & aim.flats & (dots | shift_right(dots, 1))
        chosen_steeps[i] = steeps & aim.steeps & (dots | shift_right(dots, cols))


@kernel
def _list(all_flats: Words, marks: Words, key: int, end: int, aim: Aim, cols: int, batch: _Batch) -> tuple[int, int]:
    """Fill a batch with the moves of the keys from `key` on. Returns the next key and the number of moves."""
    moves, chosen_flats, chosen_steeps, count = batch.moves, batch.flats, batch.steeps, 0
    while key < end and count < _BATCH:
        first, key, having = key, min(key + _PARENTS, end), 0
        _choose(all_flats[first:key], marks[first:key], aim, cols, chosen_flats, chosen_steeps)
        for i in range(key - first):
            having |= (chosen_flats[at(i)] | chosen_steeps[at(i)] != 0) << i
        while having:
            i = lowest_bit(having)
            having &= having - 1
            flats, steeps = all_flats[at(first + i)], shift_right(marks[at(first + i)], SWITCH_BITS)
            dots, move = _in_play(flats, steeps, cols), first + i << _PARENT_BIT
            takers = _takers(aim.also_leaving, flats, steeps, cols) if aim.also_leaving else -1
            for side in (FLATS, STEEPS):
                own, chosen, along = (steeps, chosen_steeps[at(i)], cols) if side else (flats, chosen_flats[at(i)], 1)
                chosen = _undominated(own, chosen & (takers | shift_right(takers, along)), dots, along, aim.best_only)
                while chosen:
                    moves[at(count)] = move | side << _SIDE_BIT | lowest_bit(chosen)
                    chosen &= chosen - 1
                    count += 1
    return key, count


@inline
def _play(flats: Words, marks: Words, count: int, cols: int, batch: _Batch) -> None:
    moves, child_flats, child_steeps = batch.moves, batch.flats, batch.steeps
    # A flat spoils the steeps below and above its two dots, and a steep the flats to the left and right of its.
    for i in range(count):
        move = moves[at(i)]
        parent, segment, steep = at(move >> _PARENT_BIT), move & 63, -(move >> _SIDE_BIT & 1)
        flat_ends, steep_ends = 3 << segment, (1 | 1 << cols) << segment
        child_flats[at(i)] = flats[parent] & ~((steep_ends | steep_ends >> 1) & steep)
        child_steeps[at(i)] = marks[parent] >> SWITCH_BITS & ~((flat_ends | flat_ends >> cols) & ~steep)


@kernel
def _find_in_play(flats: Words, steeps: Words, count: int, cols: int, newer: int, found: Words) -> None:
    for i in range(count):
        found[at(i)] = _settle(flats[at(i)], steeps[at(i)], cols, newer)[0]


@kernel
def _settle_for_discovery(flats: Words, steeps: Words, count: int, cols: int, newer: int, gains: Words) -> None:
    for i in range(count):
        dots, twos, threes, fours, _, _, _, loose = _settle(flats[at(i)], steeps[at(i)], cols, newer)
        flats[at(i)] &= dots | shift_right(dots, 1)
        steeps[at(i)] &= dots | shift_right(dots, cols)
        gains[at(i)] = (twos | loose != 0) | (threes != 0) << 1 | (fours != 0) << 2


@kernel
def _settle_and_score(flats: Words, steeps: Words, count: int, cols: int, newer: int, gains: Words) -> None:
    for i in range(count):
        old_flats, old_steeps = flats[at(i)], steeps[at(i)]
        dots, twos, threes, fours, more_flats, more_steeps, by_two, _ = _settle(old_flats, old_steeps, cols, newer)
        new_flats = old_flats & (dots | shift_right(dots, 1))
        new_steeps = old_steeps & (dots | shift_right(dots, cols))
        banked = 2 * (popcount(old_flats ^ new_flats) - popcount(old_steeps ^ new_steeps))
        # The other end of a wide hub is free for counting it twice.
        banked -= popcount(more_flats | (more_flats & by_two) << cols)
        banked += popcount(more_steeps | (more_steeps & by_two) << 1)
        flipped = popcount(twos) & 1 | (popcount(threes) & 1) << 1 | (popcount(fours) & 1) << 2
        flats[at(i)], steeps[at(i)], gains[at(i)] = new_flats, new_steeps, banked << SWITCH_BITS | flipped


@inline
def _image(flats: int, steeps: int, mirror: int, board: Board) -> tuple[int, int]:
    flats, steeps = mirrored(board.flat_table, mirror, flats), mirrored(board.steep_table, mirror, steeps)
    return (steeps, flats) if mirror & TRANSPOSE else (flats, steeps)


@kernel
def _mirror(flats: Words, steeps: Words, count: int, mirrors: int, board: Board, chosen: Words) -> None:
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
    flats: Words, marks: Words, key: int, aim: Aim, mirrors: int, board: Board, slots: Array, entries: Words, used: int
) -> tuple[int, int]:
    """Add the children that lie in the shard aimed at to the entries, while there is room.

    Returns the next key and the number of entries.
    """
    batch, cols = _new_batch(), board.cols
    moves, child_flats, child_steeps, gains, chosen, found = batch
    while key < len(flats) and used + BATCH_ROOM <= len(entries):
        key, listed = _list(flats, marks, key, len(flats), aim, cols, batch)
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
                entries[at(used), FLATS_WORD], entries[at(used), MARKS_WORD] = first, second << SWITCH_BITS
                entries[at(used), NOTE] = popcount(_in_play(first, second, cols))
                used += 1
                slots[slot] = used
            entries[at(slots[slot] - 1), MARKS_WORD] |= gains[at(i)]
    return key, used


@inline
def _slot_of_shard(shard: int, shards: Words) -> int:
    """In a hash set with -1 for empty: where a shard is, or would go."""
    slot = slot_of(shard, 64 - lowest_bit(len(shards)))
    while (shards[at(slot)] != shard) & (shards[at(slot)] >= 0):
        slot = (slot + 1) & (len(shards) - 1)
    return slot


@kernel
def route(
    flats: Words, marks: Words, bounds: Words, aim: Aim, board: Board, routes: Words, moves: Array, offsets: Words
) -> int:
    """Find the shards that moves lead to, before mirroring, as `routes`. Returns how many, or -1 if room runs out.

    With room for `moves`, also sort the moves of each run of keys between two `bounds` by their route. Those of run r
    and route k begin at `offsets[r, k]`, and count their parents from the start of the run.
    """
    batch, shards, numbers = _new_batch(), np.full(8 * len(routes), -1), np.empty(8 * len(routes), np.int64)
    held = np.empty(min(len(moves), _MOST_MOVES * np.diff(bounds).max()), np.int64)
    known = stored = 0
    for run in range(len(bounds) - 1):
        key, holding = bounds[run], 0
        while key < bounds[run + 1]:
            key, count = _list(flats, marks, key, bounds[run + 1], aim, board.cols, batch)
            _play(flats, marks, count, board.cols, batch)
            _find_in_play(batch.flats, batch.steeps, count, board.cols, board.newer, batch.found)
            for i in range(count):
                shard = shard_mask(batch.found[i], board.keys)
                slot = at(_slot_of_shard(shard, shards))
                if shards[slot] < 0:
                    if known == len(routes):
                        return -1
                    shards[slot], numbers[slot], routes[known] = shard, known, shard
                    known += 1
                if len(moves):
                    held[at(holding)] = numbers[slot] << 32 | batch.moves[i] - (bounds[run] << _PARENT_BIT)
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
    parents: Parents, first_run: int, end_run: int, route: int, mirrors: int, board: Board, slots: Array, entries: Words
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
                child = slots[at(probe(slots, entries, found[i], child_flats[i], child_steeps[i], SWITCH_BITS))] - 1
                if child < 0:
                    missing += 1
                    continue
                parent, side = at(moves[i] >> _PARENT_BIT), moves[i] >> _SIDE_BIT & 1
                lanes = flip(entries[at(child), at(NOTE + (side ^ (chosen[i] >= TRANSPOSE)))], gains[i] & SWITCHES)
                gain = (gains[i] >> SWITCH_BITS ^ -side) + side & 255
                best[parent, at(side)] = lanes_max(best[parent, at(side)], lanes_add(lanes, gain * EVERY_LANE))
    return missing


@inline
def _note_worth(entries: Words, key: int, row: int, flats_first: Array, steeps_first: Array, newer: int) -> None:
    marks = entries[key, MARKS_WORD]
    guess = (_guess(entries[key, FLATS_WORD], marks, newer) & 255) * EVERY_LANE
    entries[key, NOTE + FLATS] = lanes_add(lanes_of(steeps_first, row, marks & SWITCHES), guess)
    entries[key, NOTE + STEEPS] = lanes_subtract(0, lanes_add(lanes_of(flats_first, row, marks & SWITCHES), guess))


@kernel
def entries_of(flats: Words, marks: Words, flats_first: Array, steeps_first: Array, newer: int) -> Words:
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
            flats_best, steeps_best = lanes_subtract(best[key, FLATS], guess), lanes_add(best[key, STEEPS], guess)
            finish(flats_best, steeps_best, parents.marks[key] & SWITCHES, rows[key], flats_first, steeps_first)
            _note_worth(entries, key, rows[key], flats_first, steeps_first, board.newer)
    return missing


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
