"""Finds and values the states of a shard, a block at a time, with a hash table that stays in cache."""

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit, prefetch
from gridsolve.compiled.hashing import shift_for, slot_of
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.games.flats.variants.links import CHILD, CLAIM, END, START
from gridsolve.games.flats.variants.moves import NO_MOVE, Moved, after_quiet_move, play, quiet_moves
from gridsolve.games.flats.variants.space import MOVER, SIDES, SPARES, SPENDS, Space
from gridsolve.games.flats.variants.values import conclude, conclude_margin, offer, offer_margin

_EMPTY = -1
_PAST_ALL_CLASSES = 1 << 62


@kernel
def gather(
    links: Words, marks: Words, end: int, space: Space, moved: Moved
) -> tuple[Words, Words, int]:
    """Find the blocks that links sorted by child lead to, and append them, unsorted, to `marks` at `end`.

    Stops when room runs out. Returns the new classes, the starts of their blocks, and the links done.
    """
    classes, starts = np.empty(len(links), np.int64), np.empty(len(links) + 1, np.int64)
    table, starts[0] = np.empty(1 << 12, np.int64), end
    blocks = done = 0
    while done < len(links):
        start, child, link, shift = starts[blocks], links[done, CHILD], done, 64
        end = closed = start
        while True:
            if link < len(links) and links[link, CHILD] == child:
                _fetch_next_block(links, link, marks)
                count = play(links, link, marks, True, space, moved)
                link += 1
            elif closed < end:
                closed, count = _quiet_children(marks, closed, end, space, moved.marks)
            else:
                break
            if end + count >= len(marks):
                return classes[:blocks], starts[: blocks + 1], done
            if 2 * (end - start + count) >= 1 << (64 - shift):
                shift = shift_for(6 * (end - start + count))
                if 1 << (64 - shift) > len(table):
                    table = np.empty(1 << (64 - shift), np.int64)
                for slot in range(1 << (64 - shift)):
                    table[slot] = _EMPTY
                _add_new(table, shift, marks, start, end, marks, start)
            end = _add_new(table, shift, moved.marks, 0, count, marks, end)
        classes[blocks], starts[blocks + 1] = child, end
        blocks, done = blocks + (end > start), link
    return classes[:blocks], starts[: blocks + 1], done


@inline
def _quiet_children(
    marks: Words, start: int, end: int, space: Space, children: Words
) -> tuple[int, int]:
    """Of as many states as there is room for. Returns the next state and the number of children."""
    count, kinds = 0, quiet_moves(space)
    while start < end and count + kinds <= len(children):
        for kind in range(kinds):
            children[at(count)] = child = after_quiet_move(marks[at(start)], kind, space)
            count += child != NO_MOVE
        start += 1
    return start, count


@inline
def _add_new(
    table: Words, shift: int, offered: Words, first: int, last: int, marks: Words, end: int
) -> int:
    """Put marks in a hash set, and append those that are new. Returns the new end."""
    last_slot = (1 << (64 - shift)) - 1
    for i in range(first, last):
        key = offered[at(i)]
        slot = slot_of(key, shift)
        held = table[at(slot)]
        while held ^ key > 0:  # an empty slot gives a negative number
            slot = (slot + 1) & last_slot
            held = table[at(slot)]
        table[at(slot)] = marks[at(end)] = key
        end += held == _EMPTY
    return end


@inline
def _fetch_next_block(links: Words, link: int, marks: Words) -> None:
    """Links in the order of their children meet the parents' blocks at random."""
    if link + 1 < len(links):
        for state in range(
            links[link + 1, START], min(links[link + 1, END] + 7, links[link + 1, START] + 64), 8
        ):
            prefetch(marks, state)


@kernel
def back_up(
    links: Words,
    marks: Words,
    best: Array,
    child: Keys,
    values: Array,
    own: bool,
    space: Space,
    moved: Moved,
) -> bool:
    """Offer each state its moves into one shard, by links sorted by child. Returns False if a child is missing.

    If that shard is their `own`, `values` is `best`, and each block is concluded on the way. A child's class is less
    than its parent's, so the block has seen all its claims by then.
    """
    rows, link, block = np.empty(1 << 12, np.int32), 0, 0
    while link < len(links) or (own and block < len(child.classes)):
        wanted = links[link, CHILD] if link < len(links) else _PAST_ALL_CLASSES
        start = end = 0  # a class that the shard lacks is an empty block
        if block < len(child.classes) and child.classes[block] <= wanted:
            is_linked = child.classes[block] == wanted
            start, end, wanted = child.starts[block], child.starts[block + 1], child.classes[block]
            block += 1
            if not (own or is_linked):
                continue
        shift = shift_for(4 * (end - start))
        if 1 << (64 - shift) > len(rows):
            rows = np.empty(1 << (64 - shift), np.int32)
        _index(rows, shift, child.marks, start, end)
        if own and not _conclude_block(rows, shift, marks, start, end, best, space):
            return False
        while link < len(links) and links[link, CHILD] == wanted:
            _fetch_next_block(links, link, marks)
            claim = links[link, CLAIM]
            side, spends = lowest_bit(space.claims[claim, SIDES]), space.claims[claim, SPENDS]
            for i in range(play(links, link, marks, False, space, moved)):
                row = _find(rows, shift, child.marks, moved.marks[at(i)])
                if row == _EMPTY:
                    return False
                if space.form == SPARES:
                    offer(best, moved.parents[at(i)], values, row, space)
                else:
                    offer_margin(
                        best, moved.parents[at(i)], values, row, side, moved.gains[at(i)], spends
                    )
            link += 1
    return True


@inline
def _index(rows: Array, shift: int, marks: Words, start: int, end: int) -> None:
    for slot in range(1 << (64 - shift)):
        rows[slot] = _EMPTY
    for row in range(start, end):
        slot = slot_of(marks[at(row)], shift)
        while rows[at(slot)] != _EMPTY:
            slot = (slot + 1) & ((1 << (64 - shift)) - 1)
        rows[at(slot)] = row


@inline
def _find(rows: Array, shift: int, marks: Words, wanted: int) -> int:
    slot = slot_of(wanted, shift)
    while rows[at(slot)] != _EMPTY and marks[at(rows[at(slot)])] != wanted:
        slot = (slot + 1) & ((1 << (64 - shift)) - 1)
    return int(rows[at(slot)])


@inline
def _conclude_block(
    rows: Array, shift: int, marks: Words, start: int, end: int, best: Array, space: Space
) -> bool:
    """In ascending order, since a quiet move leads to smaller marks."""
    for row in range(start, end):
        for kind in range(quiet_moves(space)):
            after = after_quiet_move(marks[at(row)], kind, space)
            if after == NO_MOVE:
                continue
            child = _find(rows, shift, marks, after)
            if child == _EMPTY:
                return False
            if space.form == SPARES:
                offer(best, row, best, child, space)
            else:
                for side in range(2):
                    offer_margin(best, row, best, child, side, space.switch_worths[kind], 0)
        if space.form == SPARES:
            conclude(best, row, marks[at(row)] & MOVER, space)
        else:
            conclude_margin(best, row)
    return True
