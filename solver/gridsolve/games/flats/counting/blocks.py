"""Finds and values the states of a shard, a block at a time, with a hash table that stays in cache."""

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit, prefetch
from gridsolve.compiled.hashing import shift_for, slot_of
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.core.kinds import NOBODY
from gridsolve.games.flats.counting.links import CHILD, CLAIM, END, START
from gridsolve.games.flats.counting.moves import MOVER, NO_MOVE, Moved, after_quiet_move, play, quiet_moves
from gridsolve.games.flats.counting.space import SIDES, SPARES, Space
from gridsolve.games.flats.variants import FLATS, STEEPS

# Until a state is concluded, its two values hold the best of the moves seen so far, and 0 means none:
#   a margin        for Flats to move and for Steeps, _OFFSET + the half segments that they gain
#   misère          _OFFSET + the worth of the move: more for a quick win, less for a quick loss
#   three players   a mask of the children's winners, and one of who can force them, NOBODY first
_OFFSET, _LONGER_THAN_ANY_GAME = 2000, 1000
_EMPTY = -1


@kernel
def gather(links: Words, marks: Words, end: int, space: Space, moved: Moved) -> tuple[Words, Words, int]:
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
def _quiet_children(marks: Words, start: int, end: int, space: Space, children: Words) -> tuple[int, int]:
    """Of as many states as there is room for. Returns the next state and the number of children."""
    count, kinds = 0, quiet_moves(space)
    while start < end and count + kinds <= len(children):
        for kind in range(kinds):
            children[at(count)] = child = after_quiet_move(marks[at(start)], kind, space)
            count += child != NO_MOVE
        start += 1
    return start, count


@inline
def _add_new(table: Words, shift: int, offered: Words, first: int, last: int, marks: Words, end: int) -> int:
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
        for state in range(links[link + 1, START], min(links[link + 1, END] + 7, links[link + 1, START] + 64), 8):
            prefetch(marks, state)


@kernel
def back_up(
    links: Words, marks: Words, best: Array, child: Keys, values: Array, own: bool, space: Space, moved: Moved
) -> bool:
    """Offer each state its moves into one shard, by links sorted by child. Returns False if a child is missing.

    If that shard is their `own`, `values` is `best`, and each block is concluded on the way. A child's class is less
    than its parent's, so the block has seen all its claims by then.
    """
    rows, link = np.empty(1 << 12, np.int32), 0
    for block in range(len(child.classes) + 1):
        past_the_last = block == len(child.classes)
        # A class that the shard lacks gets an empty block, in which any move fails to be found.
        while True:
            has_link = link < len(links)
            lacking = has_link and (past_the_last or links[link, CHILD] < child.classes[block])
            if past_the_last and not lacking:
                return True
            start = 0 if lacking else child.starts[block]
            end = 0 if lacking else child.starts[block + 1]
            wanted = links[link, CHILD] if lacking else child.classes[block]
            if not (own or (has_link and links[link, CHILD] == wanted)):
                break
            shift = shift_for(4 * (end - start))
            if 1 << (64 - shift) > len(rows):
                rows = np.empty(1 << (64 - shift), np.int32)
            _index(rows, shift, child.marks, start, end)
            if own and not _conclude_block(rows, shift, marks, start, end, best, space):
                return False
            while link < len(links) and links[link, CHILD] == wanted:
                _fetch_next_block(links, link, marks)
                side = lowest_bit(space.claims[links[link, CLAIM], SIDES])
                for i in range(play(links, link, marks, False, space, moved)):
                    row = _find(rows, shift, child.marks, moved.marks[at(i)])
                    if row == _EMPTY:
                        return False
                    _offer(best, moved.parents[at(i)], side, moved.gains[at(i)], values, row, space)
                link += 1
            if not lacking:
                break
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
    while rows[at(slot)] != _EMPTY and marks[at(np.int64(rows[at(slot)]))] != wanted:  # type: ignore[arg-type]
        slot = (slot + 1) & ((1 << (64 - shift)) - 1)
    return np.int64(rows[at(slot)])  # type: ignore[return-value]


@inline
def _offer(best: Array, parent: int, side: int, gain: int, values: Array, child: int, space: Space) -> None:
    """`side` and `gain` count only for a margin."""
    parent, child = at(parent), at(child)
    if space.form != SPARES:
        to_come = -values[child, FLATS] if side == STEEPS else values[child, STEEPS]
        best[parent, at(side)] = max(best[parent, at(side)], _OFFSET + gain + to_come)
    elif space.players == 2:
        plies = values[child, 0]
        worth = _LONGER_THAN_ANY_GAME - plies if plies & 1 else plies - _LONGER_THAN_ANY_GAME
        best[parent, 0] = max(best[parent, 0], _OFFSET + worth)
    else:
        best[parent, 0] |= 1 << values[child, 0]
        best[parent, 1] |= 1 << (values[child, 1] - NOBODY)


@inline
def _conclude_block(rows: Array, shift: int, marks: Words, start: int, end: int, best: Array, space: Space) -> bool:
    """In ascending order, since a quiet move leads to smaller marks."""
    for row in range(start, end):
        for kind in range(quiet_moves(space)):
            after = after_quiet_move(marks[at(row)], kind, space)
            if after == NO_MOVE:
                continue
            child = _find(rows, shift, marks, after)
            if child == _EMPTY:
                return False
            for side in range(1 if space.form == SPARES else 2):
                _offer(best, row, side, 0 if space.form == SPARES else space.switch_worths[kind], best, child, space)
        first, second = np.int64(best[at(row), 0]), np.int64(best[at(row), 1])
        best[at(row), 0], best[at(row), 1] = _concluded(first, second, marks[at(row)] & MOVER, space)  # type: ignore[arg-type]
    return True


@inline
def _concluded(first: int, second: int, mover: int, space: Space) -> tuple[int, int]:
    """A state's values, from the best of all its moves."""
    if space.form != SPARES:  # a player who has no claim waits
        flats = first - _OFFSET if first else _OFFSET - second if second else 0
        return flats, _OFFSET - second if second else flats
    if space.players == 2:
        return _LONGER_THAN_ANY_GAME - abs(first - _OFFSET) + 1 if first else 0, 0
    following, preceding = (mover + 1) % 3, (mover + 2) % 3
    if not first:
        winner = mover if space.misere else preceding
        return winner, winner
    runner_up = preceding if space.misere else following
    winner = mover if first >> mover & 1 else runner_up if first >> runner_up & 1 else lowest_bit(first)
    if second >> (mover - NOBODY) & 1:
        return winner, mover
    return winner, NOBODY if second & (second - 1) else lowest_bit(second) + NOBODY
