"""Compiled moves of Articulated, a block at a time.

A block is the keys of one class. A move takes a whole block into one child class, so the child is found
once, as a link, and the rest is a short loop over marks with a hash table that stays in cache.

Children are never mirrored. The parents are tried in every mirror that fits, and a child counts only
when it comes out as its own least image.
"""

from typing import NamedTuple

import numpy as np

from gridsolve.compiled.bits import at, lowest_bit, prefetch, shift_right
from gridsolve.compiled.hashing import shift_for, slot_of
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables import articulated, partition
from gridsolve.games.flats.tables.encoding import SMALLEST_SWITCH, SWITCH_BITS, SWITCHES
from gridsolve.games.flats.tables.lanes import consider, finish, mirrored

_around = inline(partition.around)
_flats_marks = inline(articulated.flats_marks)

# The words of a link. START and END bound the parent's block, and TIES are the mirrors that keep the child class.
CHILD, START, END, FREE, TAKEN, SIDE, TIES = range(7)
LINK_WORDS = 7
SPENDS = 2  # added to SIDE if the move spends the compensation
MOST_LINKS = 5 * articulated.Articulated.most_dots
_USED = -(2**63)


class Target(NamedTuple):
    """The grid, and the shard that moves must lead into."""

    cols: int
    has_left: int
    dots: int
    key_dots: int
    shard: int
    symmetries: int
    degrees: Words
    dot_table: Words
    marks_table: Words


@inline
def _in_play_after(free: int, taken: int, cols: int, has_left: int) -> int:
    return free & ~taken & _around(free & ~taken, cols, has_left)


@inline
def _ties(in_play: int, symmetries: int, dot_table: Words) -> int:
    """The mirrors that keep a class as it is, or -1 if one of them makes it less."""
    ties = 0
    for mirror in range(1, 4):
        if symmetries >> mirror & 1:
            image = mirrored(dot_table, mirror, in_play)
            ties |= -1 if image < in_play else (image == in_play) << mirror
    return ties


@inline
def _is_least(marks: int, ties: int, marks_table: Words) -> bool:
    least = True
    for mirror in range(1, 4):
        least &= not ties >> mirror & 1 or marks <= mirrored(marks_table, mirror, marks)
    return least


@kernel
def list_links(
    classes: Words, starts: Words, first: int, near: int, best_only: bool, to: Target, links: Words, count: int
) -> tuple[int, int]:
    """Append the links of the blocks from `first` on, while there is room. Moves must touch `near`.

    With `best_only`, a single dot is left out where the same player could take a pair that holds it.
    Returns the next block and the number of links.
    """
    cols, has_left, dot_table = to.cols, to.has_left, to.dot_table
    for block in range(first, len(classes)):
        if count + MOST_LINKS > len(links):
            return block, count
        free, compensation = classes[block] >> 1, classes[block] & 1
        flats, steeps = free & (free & has_left) >> 1, free & free >> cols
        border = free & _around(to.dots & ~free, cols, has_left)
        for kind in range(5):
            if kind == 0:
                side, shape, places = FLATS, 1, border & ~((flats | flats << 1) * best_only)
            elif kind == 1:
                side, shape, places = STEEPS, 1, border & ~((steeps | steeps << cols) * best_only)
            elif kind == 2:
                side, shape, places = FLATS, 3, flats
            elif kind == 3:
                side, shape, places = STEEPS, 1 | 1 << cols, steeps
            else:
                side, shape, places = STEEPS, 3, flats * compensation
            step = 0 if kind < 2 else cols if kind == 3 else 1
            places &= (near | near >> step) & ~(to.shard | to.shard >> step)
            while places:
                taken = shape << lowest_bit(places)
                places &= places - 1
                in_play = _in_play_after(free, taken, cols, has_left)
                if in_play & to.key_dots != to.shard:
                    continue
                ties = _ties(in_play, to.symmetries, dot_table) if to.symmetries else 0
                if ties >= 0:
                    usable = compensation & (kind != 4) & (in_play & (in_play & has_left) >> 1 != 0)
                    links[count, CHILD], links[count, TIES] = in_play << 1 | usable, ties
                    links[count, START], links[count, END] = starts[block], starts[block + 1]
                    links[count, FREE], links[count, TAKEN] = free, taken
                    links[count, SIDE] = side | (kind == 4) * SPENDS
                    count += 1
    return len(classes), count


@kernel
def exits(classes: Words, to: Target) -> Words:
    """The key dots that some move from these classes leaves in play, with repeats."""
    found = [to.shard]
    for block in range(len(classes)):
        free = classes[block] >> 1
        border = free & _around(to.dots & ~free, to.cols, to.has_left)
        flats, steeps = free & (free & to.has_left) >> 1, free & free >> to.cols
        for shape, places in ((1, border), (3, flats), (1 | 1 << to.cols, steeps)):
            while places:
                left = _in_play_after(free, shape << lowest_bit(places), to.cols, to.has_left) & to.key_dots
                places &= places - 1
                if left != to.shard and left != found[-1]:
                    found.append(left)
    return np.array(found)


@inline
def _play(links: Words, link: int, marks: Words, needless: bool, to: Target, moved: Words, sources: Words) -> int:
    """Make a link's move from each key of its block that allows it. The marks still cover all free dots.

    With `needless`, skip a pair that its player could also take as two single dots.
    """
    taken, side = links[link, TAKEN], links[link, SIDE] & 1
    touched = _flats_marks(_around(taken, to.cols, to.has_left) & to.dots) << side
    start, end, is_pair = links[link, START], links[link, END], taken & (taken - 1) != 0
    if is_pair and not (needless and links[link, SIDE] < SPENDS):
        for i in range(end - start):
            moved[at(i)], sources[at(i)] = marks[at(start + i)] | touched, start + i
        return int(end - start)
    tested = _flats_marks(taken) << side
    wanted, count = 0 if is_pair else tested, 0
    # By way of a mask, since a store whose address waits for a load holds up the loads after it.
    for first in range(start, end, 64):
        allowed = 0
        for i in range(min(64, end - first)):
            allowed |= (marks[at(first + i)] & tested == wanted) << i
        while allowed:
            key = first + lowest_bit(allowed)
            allowed &= allowed - 1
            moved[at(count)], sources[at(count)] = marks[at(key)] | touched, key
            count += 1
    return count


@inline
def _fetch_ahead(links: Words, link: int, words: Words, offset: int) -> None:
    """Links in the order of their children meet the parents' blocks at random, so load the next one early."""
    if link + 1 < len(links):
        for key in range(links[link + 1, START], min(links[link + 1, END] + 7, links[link + 1, START] + 128), 8):
            prefetch(words, key + offset)


@inline
def _lone_dots(links: Words, link: int) -> int:
    return int(links[link, FREE] & ~links[link, TAKEN] & ~(links[link, CHILD] >> 1))


@inline
def _longest_block(links: Words) -> int:
    longest = 0
    for link in range(len(links)):
        longest = max(longest, links[link, END] - links[link, START])
    return longest + 1


@kernel
def add_children(links: Words, marks: Words, end: int, to: Target) -> tuple[Words, Words, int]:
    """Find the keys that links sorted by child lead to, and append them, unsorted, to `marks` at `end`.

    Stops when room runs out. Returns the new classes, the starts of their blocks, and the links done.
    """
    moved, sources = np.empty((2, _longest_block(links)), np.int64)
    classes, starts = np.empty(len(links), np.int64), np.full(len(links) + 1, end)
    table = np.zeros(1 << 12, np.int64)
    blocks = first = 0
    while first < len(links):
        child, last, most = links[first, CHILD], first, 1
        while last < len(links) and links[last, CHILD] == child:
            most += links[last, END] - links[last, START]
            last += 1
        if end + most > len(marks):
            break
        shift = shift_for(most + 1)
        if 1 << (64 - shift) > len(table):
            table = np.zeros(1 << (64 - shift), np.int64)
        last_slot, kept, start = (1 << (64 - shift)) - 1, 3 * _flats_marks(child >> 1) | SWITCHES, end
        for link in range(first, last):
            _fetch_ahead(links, link, marks, 0)
            count = _play(links, link, marks, True, to, moved, sources)
            lone = _lone_dots(links, link)
            while lone:
                dot = lowest_bit(lone)
                lone &= lone - 1
                size = (1 << to.degrees[dot]) >> SMALLEST_SWITCH
                for i in range(count):
                    reach = shift_right(moved[at(i)], SWITCH_BITS + 2 * dot)
                    moved[at(i)] |= size & -(reach & shift_right(reach, 1) & 1)
            for i in range(count):
                key = moved[at(i)] & kept | _USED
                slot = slot_of(key & ~SWITCHES, shift)
                held = table[at(slot)]
                while (held ^ key) > SWITCHES:  # an empty slot gives a negative number
                    slot = (slot + 1) & last_slot
                    held = table[at(slot)]
                table[at(slot)], marks[at(end)] = held | key, slot
                end += held == 0
        found, end = end, start
        for i in range(start, found):
            slot = at(marks[at(i)])
            marks[at(end)], table[slot] = table[slot] & ~_USED, 0
            end += not links[first, TIES] or _is_least(marks[at(end)], links[first, TIES], to.marks_table)
        if end > start:
            classes[blocks], starts[blocks + 1] = child, end
            blocks += 1
        first = last
    return classes[:blocks], starts[: blocks + 1], first


@kernel
def back_up(
    links: Words,
    marks: Words,
    best: Words,
    child: Keys,
    rows: Words,
    flats_first: Array,
    steeps_first: Array,
    own: bool,
    to: Target,
) -> int:
    """Offer each parent its moves into a child shard. Returns how many children were missing.

    `marks` holds the parents in one or more mirrors, end to end. If the child shard is their `own`, its
    values are written on the way: a child class is less than its parents, so it is complete when reached.
    """
    moved, sources, gains = np.empty((3, _longest_block(links)), np.int64)
    table = np.empty((16, 2), np.int64)
    child_marks, missing, link = child.marks, 0, 0
    for block in range(len(child.classes)):
        start, end = child.starts[block], child.starts[block + 1]
        for key in range(start, end if own else start):
            sizes = child_marks[key] & SWITCHES
            finish(best[FLATS, key], best[STEEPS, key], sizes, rows[key], flats_first, steeps_first)
        while link < len(links) and links[link, CHILD] < child.classes[block]:
            missing += _play(links, link, marks, False, to, moved, sources) * (not links[link, TIES])
            link += 1
        if link == len(links) or links[link, CHILD] != child.classes[block]:
            continue

        shift = shift_for(4 * (end - start))
        last_slot, kept = (1 << (64 - shift)) - 1, 3 * _flats_marks(child.classes[block] >> 1)
        if last_slot >= len(table):
            table = np.empty((last_slot + 1, 2), np.int64)
        table[: last_slot + 1] = 0
        for key in range(start, end):
            slot = slot_of(child_marks[at(key)] & ~SWITCHES | _USED, shift)
            while table[at(slot), 0]:
                slot = (slot + 1) & last_slot
            table[at(slot), 0], table[at(slot), 1] = child_marks[at(key)] | _USED, rows[at(key)]

        while link < len(links) and links[link, CHILD] == child.classes[block]:
            _fetch_ahead(links, link, marks, 0)
            _fetch_ahead(links, link, best, (links[min(link + 1, len(links) - 1), SIDE] & 1) * best.shape[1])
            count = _play(links, link, marks, False, to, moved, sources)
            _score(links, link, moved, count, to.degrees, gains)
            side, image = links[link, SIDE] & 1, links[link, START] // best.shape[1] * best.shape[1]
            replies = flats_first if side else steeps_first
            for i in range(count):
                key = moved[at(i)] & kept | _USED
                slot = slot_of(key, shift)
                held = table[at(slot), 0]
                while (held ^ key) > SWITCHES:
                    slot = (slot + 1) & last_slot
                    held = table[at(slot), 0]
                if not held:
                    missing += _is_least(key & ~_USED, links[link, TIES], to.marks_table)
                    continue
                parent, gain = at(sources[at(i)] - image), gains[at(i)]
                best[at(side), parent] = consider(
                    best[at(side), parent],
                    side,
                    replies,
                    table[at(slot), 1],
                    held & SWITCHES,
                    gain & SWITCHES,
                    gain >> SWITCH_BITS,
                )
            link += 1
    for rest in range(link, len(links)):
        missing += _play(links, rest, marks, False, to, moved, sources) * (not links[rest, TIES])
    return missing


@inline
def _score(links: Words, link: int, moved: Words, count: int, degrees: Words, gains: Words) -> None:
    """For each move: what it banks << 3 | the switches that it flips."""
    taken, lone = links[link, TAKEN], _lone_dots(links, link)
    worth = degrees[lowest_bit(taken)]
    if taken & (taken - 1):
        worth += degrees[lowest_bit(taken & (taken - 1))]
    worth = (-worth if links[link, SIDE] & 1 else worth) << SWITCH_BITS
    for i in range(count):
        gains[at(i)] = worth
    while lone:
        dot = lowest_bit(lone)
        lone &= lone - 1
        size, worth = (1 << degrees[dot]) >> SMALLEST_SWITCH, degrees[dot] << SWITCH_BITS
        for i in range(count):
            reach = shift_right(moved[at(i)], SWITCH_BITS + 2 * dot)
            flats, steeps = -(reach & 1), -(shift_right(reach, 1) & 1)
            gains[at(i)] = (gains[at(i)] ^ size & flats & steeps) + (worth & flats) - (worth & steeps)


@kernel
def adopt(links: Words, parents: Words, mirror: int, marks: Words, end: int, marks_table: Words) -> int:
    """Append to `marks` the mirrored blocks that links use, and point the links there. Returns the new end."""
    block, moved_by = -1, 0
    for link in range(len(links)):
        if links[link, START] != block:
            block, moved_by = links[link, START], end - links[link, START]
            for key in range(block, links[link, END]):
                marks[at(end)] = mirrored(marks_table, mirror, parents[at(key)]) if mirror else parents[at(key)]
                end += 1
        links[link, START] += moved_by
        links[link, END] += moved_by
    return end
