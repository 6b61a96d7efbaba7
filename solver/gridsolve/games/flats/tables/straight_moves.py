"""The compiled loops that discover and solve a shard of Straight, a batch of moves at a time.

A route is a shard that moves lead to, before mirroring. A run is some keys that lie side by side.
An entry is a row of words for one key, and `slots` is a hash index of the entries.
"""

from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import at, lanes_add, lanes_max, lanes_subtract, lowest_bit, popcount
from gridsolve.compiled.hashing import probe, start_finding
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.scaffold.lookups import EMPTY, slot_in_set
from gridsolve.games.flats.tables.compiled_grid import shard_mask
from gridsolve.games.flats.tables.grid import TRANSPOSE
from gridsolve.games.flats.tables.lanes import flip, in_every_lane, lanes_of, write_rows
from gridsolve.games.flats.tables.states import SWITCH_BITS, SWITCHES
from gridsolve.games.flats.tables.straight_batches import (
    BATCH_MOVES,
    BATCH_ROOM,
    MOST_MOVES,
    PARENT_SHIFT,
    SIDE_SHIFT,
    Geometry,
    MoveFilter,
    crossings,
    find_shards,
    list_moves,
    new_batch,
    play,
    settle_and_score,
    settle_for_discovery,
    sift_moves,
    take_least_images,
)

# An entry begins with the two words of its key.
FLATS_WORD, MARKS_WORD = range(2)
LEVEL_WORD = 2
"""While discovering, the third word is the key's number of dots in play."""
WORTH_WORDS = 2
"""While solving, two words from here have the lanes that each side gets by moving to the key."""
_ROUTE_SHIFT = 32


@kernel
def add_children(
    flats: Words,
    marks: Words,
    routed: Array,
    place: int,
    wanted: MoveFilter,
    mirrors: int,
    geometry: Geometry,
    slots: Array,
    entries: Words,
    used: int,
) -> tuple[int, int]:
    """Add the children that lie in the wanted shard to the entries, while there is room.

    This goes through the `routed` moves if there are any, and else through the keys. Return the
    next place among those, and the number of entries.
    """
    cols = geometry.cols
    batch = new_batch()
    moves, child_flats, child_steeps, sizes, chosen, found = batch
    while place < (len(routed) or len(flats)) and used + BATCH_ROOM <= len(entries):
        if len(routed):
            place, listed = sift_moves(routed, place, wanted, cols, moves)
        else:
            place, listed = list_moves(flats, marks, place, len(flats), wanted, geometry, batch)
        play(flats, marks, listed, cols, batch)
        settle_for_discovery(
            child_flats, child_steeps, listed, cols, geometry.extra_shapes_mask, sizes
        )

        # Keep the children that lie in the shard, and give each its parent's sizes of switch too.
        count = 0
        for i in range(listed):
            new_flats = child_flats[i]
            new_steeps = child_steeps[i]
            all_sizes = (sizes[i] | marks[at(moves[i] >> PARENT_SHIFT)]) & SWITCHES
            child_flats[at(count)] = new_flats
            child_steeps[at(count)] = new_steeps
            sizes[at(count)] = all_sizes
            in_play = crossings(new_flats, new_steeps, cols)
            count += shard_mask(in_play, geometry.keys) == wanted.shard

        take_least_images(child_flats, child_steeps, count, mirrors, geometry, chosen)
        start_finding(slots, entries, child_flats, child_steeps, count, found)
        for i in range(count):
            new_flats = child_flats[at(i)]
            new_steeps = child_steeps[at(i)]
            slot = at(probe(slots, entries, found[at(i)], new_flats, new_steeps, SWITCH_BITS))
            if not slots[slot]:
                entries[at(used), FLATS_WORD] = new_flats
                entries[at(used), MARKS_WORD] = new_steeps << SWITCH_BITS
                entries[at(used), LEVEL_WORD] = popcount(crossings(new_flats, new_steeps, cols))
                used += 1
                slots[slot] = used
            entries[at(slots[slot] - 1), MARKS_WORD] |= sizes[at(i)]
    return place, used


@kernel
def find_routes(
    flats: Words,
    marks: Words,
    bounds: Words,
    wanted: MoveFilter,
    geometry: Geometry,
    routes: Words,
    moves: Array,
    offsets: Words,
) -> int:
    """Write the routes of the keys' moves into `routes`. Return how many, or -1 if room runs out.

    If `moves` has room, also sort into it the moves of each run of keys between two `bounds`, by
    their route. Those of run r and route k begin at `offsets[r, k]`, and count their parents from
    the start of the run.
    """
    batch = new_batch()
    # These two are a hash map from each route to its index in `routes`.
    shards = np.full(8 * len(routes), EMPTY)
    numbers = np.empty(len(shards), np.int64)
    shift = 64 - lowest_bit(len(shards))
    unsorted = np.empty(min(len(moves), MOST_MOVES * np.diff(bounds).max()), np.int64)
    route_count = 0
    stored = 0
    for run in range(len(bounds) - 1):
        key = bounds[run]
        unsorted_count = 0
        while key < bounds[run + 1]:
            key, count = list_moves(flats, marks, key, bounds[run + 1], wanted, geometry, batch)
            play(flats, marks, count, geometry.cols, batch)
            find_shards(batch.flats, batch.steeps, count, geometry, batch.found)
            for i in range(count):
                shard = batch.found[i]
                slot = at(slot_in_set(shards, shard, shift))
                if shards[slot] == EMPTY:
                    if route_count == len(routes):
                        return -1
                    shards[slot] = shard
                    numbers[slot] = route_count
                    routes[route_count] = shard
                    route_count += 1
                if len(moves):
                    move = batch.moves[i] - (bounds[run] << PARENT_SHIFT)
                    unsorted[at(unsorted_count)] = (numbers[slot] << _ROUTE_SHIFT) | move
                    unsorted_count += 1
                    offsets[run, at(numbers[slot])] += 1
        if len(moves):
            # This is a counting sort. Each count becomes its route's end, and falls to its start.
            for number in range(len(routes) + 1):
                stored += offsets[run, number]
                offsets[run, number] = stored
            for i in range(unsorted_count):
                route = at(unsorted[i] >> _ROUTE_SHIFT)
                offsets[run, route] -= 1
                moves[at(offsets[run, route])] = unsorted[i]  # 32 bits leave the route behind.
    return route_count


class Parents(NamedTuple):
    """The keys of the shard being solved, fewest dots in play first, and their routed moves."""

    flats: Words
    marks: Words
    best: Words
    """For each key and side, the worth of the best move so far, in lanes."""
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
    geometry: Geometry,
    slots: Array,
    entries: Words,
) -> int:
    """Offer the parents of some runs their moves along one route. Count the missing children.

    `mirrors` is a mask of those that take the route to its shard, whose keys are `entries`.
    """
    flats, marks, best, bounds, routed, offsets = parents
    cols = geometry.cols
    batch = new_batch()
    moves, child_flats, child_steeps, gains, chosen, found = batch
    missing = 0
    for run in range(first_run, end_run):
        for start in range(offsets[run, route], offsets[run, route + 1], BATCH_MOVES):
            count = min(BATCH_MOVES, offsets[run, route + 1] - start)
            for i in range(count):
                moves[i] = routed[at(start + i)] + (bounds[run] << PARENT_SHIFT)
            play(flats, marks, count, cols, batch)
            settle_and_score(
                child_flats, child_steeps, count, cols, geometry.extra_shapes_mask, gains
            )
            take_least_images(child_flats, child_steeps, count, mirrors, geometry, chosen)
            start_finding(slots, entries, child_flats, child_steeps, count, found)
            for i in range(count):
                slot = probe(slots, entries, found[i], child_flats[i], child_steeps[i], SWITCH_BITS)
                child = slots[at(slot)] - 1
                if child < 0:
                    missing += 1
                    continue
                parent = at(moves[i] >> PARENT_SHIFT)
                side = (moves[i] >> SIDE_SHIFT) & 1
                side_in_child = side ^ (chosen[i] >= TRANSPOSE)
                worth = entries[at(child), at(WORTH_WORDS + side_in_child)]
                worth = flip(worth, gains[i] & SWITCHES)
                # This negates the gain for Steeps, without a branch.
                gain = ((gains[i] >> SWITCH_BITS) ^ -side) + side
                worth = lanes_add(worth, in_every_lane(gain))
                best[parent, at(side)] = lanes_max(best[parent, at(side)], worth)
    return missing


@inline
def _guess(flats: int, marks: int, guess_mask: int) -> int:
    """Return what a key's stored values leave out, in every lane."""
    return in_every_lane((popcount(flats) - popcount(marks >> SWITCH_BITS)) & guess_mask)


@inline
def _note_worth(
    entries: Words, key: int, row: int, flats_first: Array, steeps_first: Array, guess_mask: int
) -> None:
    """Write into a solved key's entry what each side gets by moving to it."""
    marks = entries[key, MARKS_WORD]
    guess = _guess(entries[key, FLATS_WORD], marks, guess_mask)
    after_flats = lanes_add(lanes_of(steeps_first, row, marks & SWITCHES), guess)
    after_steeps = lanes_add(lanes_of(flats_first, row, marks & SWITCHES), guess)
    entries[key, WORTH_WORDS + FLATS] = after_flats
    entries[key, WORTH_WORDS + STEEPS] = lanes_subtract(0, after_steeps)


@kernel
def entries_of(
    flats: Words, marks: Words, flats_first: Array, steeps_first: Array, guess_mask: int
) -> Words:
    """Return the entries of a solved shard."""
    entries = np.empty((len(marks), WORTH_WORDS + 2), np.int64)
    row = 0
    for key in range(len(marks)):
        entries[key, FLATS_WORD] = flats[key]
        entries[key, MARKS_WORD] = marks[key]
        _note_worth(entries, key, row, flats_first, steeps_first, guess_mask)
        row += 1 << popcount(marks[key] & SWITCHES)
    return entries


@kernel
def solve_within(
    parents: Parents,
    route: int,
    mirrors: int,
    geometry: Geometry,
    slots: Array,
    entries: Words,
    rows: Words,
    flats_first: Array,
    steeps_first: Array,
) -> int:
    """Back up the moves that stay in the shard, write its values, and count the missing children.

    `entries` are the parents themselves, and `rows` has the first row of each.
    """
    best = parents.best
    missing = 0
    for run in range(len(parents.bounds) - 1):
        missing += back_up(parents, run, run + 1, route, mirrors, geometry, slots, entries)
        for key in range(parents.bounds[run], parents.bounds[run + 1]):
            guess = _guess(parents.flats[key], parents.marks[key], geometry.guess_mask)
            flats_best = lanes_subtract(best[key, FLATS], guess)
            steeps_best = lanes_add(best[key, STEEPS], guess)
            sizes = parents.marks[key] & SWITCHES
            write_rows(flats_best, steeps_best, sizes, rows[key], flats_first, steeps_first)
            _note_worth(entries, key, rows[key], flats_first, steeps_first, geometry.guess_mask)
    return missing


@kernel
def sort_within_classes(flats: Words, marks: Words) -> None:
    """Sort the marks of each class in place, given keys that are in order of class.

    Classes are short, so a Shell sort here beats a call to NumPy's sort for each.
    """
    start = 0
    for end in range(1, len(flats) + 1):
        if end < len(flats) and flats[end] == flats[start]:
            continue
        gap = end - start
        while gap > 1:
            gap = gap // 3 + 1 if gap > 8 else 1
            for key in range(start + gap, end):
                held = marks[at(key)]
                place = key
                while place - gap >= start and marks[at(place - gap)] > held:
                    marks[at(place)] = marks[at(place - gap)]
                    place -= gap
                marks[at(place)] = held
        start = end
