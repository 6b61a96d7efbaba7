"""Finds and values the states of a variant's shard, a block at a time.

Each block gets a hash table of its own, which is small enough to stay in cache.
"""

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit
from gridsolve.compiled.hashing import shift_for, slot_of
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.games.flats.definitions import FLATS, STEEPS
from gridsolve.games.flats.scaffold.blocks import CHILD, END, START
from gridsolve.games.flats.scaffold.lookups import (
    EMPTY,
    fetch_ahead,
    linear_probe,
    slot_count,
    slot_in_set,
)
from gridsolve.games.flats.variants.links import CLAIM
from gridsolve.games.flats.variants.moves import (
    NO_MOVE,
    Moved,
    after_quiet_move,
    play,
    quiet_move_kinds,
)
from gridsolve.games.flats.variants.space import MOVER, SIDES, SPARES, SPENDS, PackedSpace
from gridsolve.games.flats.variants.values import conclude, conclude_margin, offer, offer_margin

_PAST_ALL_CLASSES = 1 << 62
_FIRST_SLOTS = 1 << 12
_FETCHED_WORDS = 64


@kernel
def add_children(
    links: Words, marks: Words, end: int, space: PackedSpace, moved: Moved
) -> tuple[Words, Words, int]:
    """Append to `marks` at `end`, unsorted, the blocks that links sorted by child lead to.

    This stops when room runs out. Return the new classes, the starts of their blocks, and the
    number of links done.
    """
    classes = np.empty(len(links), np.int64)
    starts = np.empty(len(links) + 1, np.int64)
    starts[0] = end
    table = np.empty(_FIRST_SLOTS, np.int64)
    blocks = 0
    done = 0
    while done < len(links):
        child = links[done, CHILD]
        link = done
        start = end = starts[blocks]
        expanded = start  # The states before this one have had their quiet moves made.
        shift = 64  # A table of one slot, so that the first children make a new one.
        while True:
            # First take the links into this class, and then the quiet moves of all that is found.
            if link < len(links) and links[link, CHILD] == child:
                _fetch_next_block(links, link, marks)
                count = play(links, link, marks, True, space, moved)
                link += 1
            elif expanded < end:
                expanded, count = _quiet_children(marks, expanded, end, space, moved.marks)
            else:
                break
            if end + count >= len(marks):
                return classes[:blocks], starts[: blocks + 1], done

            most_states = end - start + count
            if 2 * most_states >= slot_count(shift):
                shift = shift_for(6 * most_states)
                if slot_count(shift) > len(table):
                    table = np.empty(slot_count(shift), np.int64)
                _clear(table, shift)
                _add_new(table, shift, marks, start, end, marks, start)
            end = _add_new(table, shift, moved.marks, 0, count, marks, end)
        classes[blocks] = child
        starts[blocks + 1] = end
        if end > start:
            blocks += 1
        done = link
    return classes[:blocks], starts[: blocks + 1], done


@inline
def _quiet_children(
    marks: Words, start: int, end: int, space: PackedSpace, children: Words
) -> tuple[int, int]:
    """Make the quiet moves of as many states as fit. Return the next state and the child count."""
    kinds = quiet_move_kinds(space)
    count = 0
    while start < end and count + kinds <= len(children):
        for kind in range(kinds):
            child = after_quiet_move(marks[at(start)], kind, space)
            children[at(count)] = child
            count += child != NO_MOVE
        start += 1
    return start, count


@inline
def _clear(table: Array, shift: int) -> None:
    for slot in range(slot_count(shift)):
        table[slot] = EMPTY


@inline
def _add_new(
    table: Words, shift: int, offered: Words, first: int, last: int, marks: Words, end: int
) -> int:
    """Put `offered[first:last]` in a hash set. Append new ones to `marks`, and return its end."""
    for i in range(first, last):
        key = offered[at(i)]
        slot = at(slot_in_set(table, key, shift))
        is_new = table[slot] == EMPTY
        table[slot] = key
        marks[at(end)] = key
        end += is_new
    return end


@inline
def _fetch_next_block(links: Words, link: int, marks: Words) -> None:
    if link + 1 < len(links):
        fetch_ahead(marks, links[link + 1, START], links[link + 1, END], _FETCHED_WORDS)


@kernel
def back_up(
    links: Words,
    marks: Words,
    best: Array,
    child: Keys,
    values: Array,
    own: bool,
    space: PackedSpace,
    moved: Moved,
) -> bool:
    """Offer each state its moves into one shard, and return whether every child was there.

    The links are sorted by child. If that shard is their `own`, `values` is `best`, and each block
    is concluded on the way. A child's class is less than its parent's, so the block has been
    offered all its claims by then.
    """
    rows = np.empty(_FIRST_SLOTS, np.int32)
    link = 0
    block = 0
    while link < len(links) or (own and block < len(child.classes)):
        # Take the next class of the links or of the shard. One that the shard lacks is left empty.
        child_class = links[link, CHILD] if link < len(links) else _PAST_ALL_CLASSES
        start = end = 0
        if block < len(child.classes) and child.classes[block] <= child_class:
            is_linked = child.classes[block] == child_class
            child_class = child.classes[block]
            start = child.starts[block]
            end = child.starts[block + 1]
            block += 1
            if not (own or is_linked):
                continue

        shift = shift_for(4 * (end - start))
        if slot_count(shift) > len(rows):
            rows = np.empty(slot_count(shift), np.int32)
        _index(rows, shift, child.marks, start, end)
        if own and not _conclude_block(rows, shift, marks, start, end, best, space):
            return False

        while link < len(links) and links[link, CHILD] == child_class:
            _fetch_next_block(links, link, marks)
            claim = links[link, CLAIM]
            side = lowest_bit(space.claims[claim, SIDES])
            spends = space.claims[claim, SPENDS]
            for i in range(play(links, link, marks, False, space, moved)):
                row = _find(rows, shift, child.marks, moved.marks[at(i)])
                if row == EMPTY:
                    return False
                parent = moved.parents[at(i)]
                if space.form == SPARES:
                    offer(best, parent, values, row, space)
                else:
                    offer_margin(best, parent, values, row, side, moved.gains[at(i)], spends)
            link += 1
    return True


@inline
def _holds_any_row(slot: int, rows: Array) -> bool:
    return bool(rows[at(slot)] != EMPTY)


@inline
def _holds_another_row(slot: int, rows: Array, marks: Words, wanted: int) -> bool:
    row = rows[at(slot)]
    return bool(row != EMPTY and marks[at(row)] != wanted)


_probe_for_room = linear_probe(_holds_any_row)
_probe_for_row = linear_probe(_holds_another_row)


@inline
def _index(rows: Array, shift: int, marks: Words, start: int, end: int) -> None:
    """Make `rows` a hash index of one block. Its marks all differ, so none need be compared."""
    _clear(rows, shift)
    for row in range(start, end):
        slot = _probe_for_room(slot_of(marks[at(row)], shift), shift, rows)
        rows[at(slot)] = row


@inline
def _find(rows: Array, shift: int, marks: Words, wanted: int) -> int:
    """Return the row of the indexed block that has some marks, or EMPTY."""
    slot = _probe_for_row(slot_of(wanted, shift), shift, rows, marks, wanted)
    return int(rows[at(slot)])


@inline
def _conclude_block(
    rows: Array, shift: int, marks: Words, start: int, end: int, best: Array, space: PackedSpace
) -> bool:
    """Offer each state its quiet moves and conclude it. Return whether every child was there.

    This goes in ascending order, since a quiet move leads to smaller marks.
    """
    for row in range(start, end):
        for kind in range(quiet_move_kinds(space)):
            after = after_quiet_move(marks[at(row)], kind, space)
            if after == NO_MOVE:
                continue
            child = _find(rows, shift, marks, after)
            if child == EMPTY:
                return False
            if space.form == SPARES:
                offer(best, row, best, child, space)
            else:
                for side in range(FLATS, STEEPS + 1):
                    offer_margin(best, row, best, child, side, space.switch_worths[kind], 0)
        if space.form == SPARES:
            conclude(best, row, marks[at(row)] & MOVER, space)
        else:
            conclude_margin(best, row)
    return True
