"""Compiled moves of Articulated, a block at a time.

A block is the keys of one class. A move takes a whole block into one child class, so the child is found
once, as a link, and the rest is a short loop over marks with a hash table that stays in cache.

Marks are narrow or wide, as their array is, and each kernel compiles for the width that it meets.
"""

from gridsolve.compiled.bits import at, lowest_bit, popcount, prefetch, shift_right
from gridsolve.compiled.hashing import shift_for, slot_of_mask
from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.masks import as_mask, mask_at, set_mask
from gridsolve.compiled.wide import low_word
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables import articulated
from gridsolve.games.flats.tables.articulated_links import (
    CHILD,
    END,
    FREE,
    SIDE,
    SPENDS,
    START,
    TAKEN,
    TIES,
    Target,
)
from gridsolve.games.flats.tables.lanes import around, consider, finish, mirrored
from gridsolve.games.flats.tables.states import SMALLEST_SWITCH, SWITCH_BITS, SWITCHES

_spread = inline(articulated.spread)
_dominoes = inline(articulated.dominoes)
_idle_reach = inline(articulated.idle_reach)

_HALF_WORD = 0xFFFFFFFF
_LINE_WORDS, _FETCHED_WORDS = 8, 128


@inline
def _flats_marks(dots: int, to: Target) -> int:
    """The marks that let Flats attach to some dots. Steeps's are one bit higher."""
    low, high = (
        as_mask(to.marks_table, _spread(dots & _HALF_WORD)),
        as_mask(to.marks_table, _spread(dots >> 32)),
    )
    return (
        low | high << 32 << 32
    ) << to.subset_bits  # in two steps, since a narrow mask cannot shift by 64


@inline
def _is_least(marks: int, ties: int, marks_table: Words) -> bool:
    while ties and marks <= mirrored(marks_table, lowest_bit(ties), marks):
        ties &= ties - 1
    return not ties


@inline
def _play(
    links: Words, link: int, marks: Words, needless: bool, to: Target, moved: Words, sources: Words
) -> int:
    """Make a link's move from each key of its block that allows it. The marks still cover all free dots.

    With `needless`, skip a pair that its player could also take as two single dots.
    """
    taken, side, start, end = (
        links[link, TAKEN],
        links[link, SIDE] & 1,
        links[link, START],
        links[link, END],
    )
    touched = _flats_marks(around(taken, to.cols, to.has_left) & to.dots, to) << side
    tested = wanted = spent = as_mask(
        marks, to.compensation_bit if links[link, SIDE] & SPENDS else 0
    )
    if not taken & (taken - 1):
        tested = wanted = _flats_marks(taken, to) << side
    elif needless and not links[link, SIDE] & SPENDS:
        tested = _flats_marks(taken, to) << side
    if not tested:
        for i in range(end - start):
            set_mask(moved, i, mask_at(marks, start + i) | touched)
            sources[at(i)] = start + i
        return int(end - start)
    count = 0
    for key in range(start, end):
        set_mask(moved, count, mask_at(marks, key) ^ spent | touched)
        sources[at(count)] = key
        count += mask_at(marks, key) & tested == wanted
    return count


@inline
def _domino_marks(child: int, to: Target) -> tuple[int, int]:
    """Flats's mark for the first dot of each flat and each steep domino of a class. Encoding 1 has none."""
    flat, steep = _dominoes(child >> 1 if to.compensation_bit else 0, to.cols, to.has_left)
    return _flats_marks(flat, to), _flats_marks(steep, to)


@inline
def _simplify(moved: Words, count: int, flat: int, steep: int, cols: int) -> None:
    for i in range(count if flat | steep else 0):
        flats, steeps = mask_at(moved, i), shift_right(mask_at(moved, i), 1)
        idle = (
            _idle_reach(flats, steeps, flat, 2) | _idle_reach(steeps, flats, steep, 2 * cols) << 1
        )
        set_mask(moved, i, flats ^ idle)


@inline
def _fetch_ahead(words: Words, start: int, end: int) -> None:
    """Links in the order of their children meet the parents' blocks at random, so load the next one early."""
    for word in range(start, min(end + _LINE_WORDS - 1, start + _FETCHED_WORDS), _LINE_WORDS):
        prefetch(words, word)


@inline
def _find(table: Words, key: int, shift: int, subsets: int) -> int:
    """The slot of a key, or the empty one where it belongs. Keys are held with their reach inverted, so none is 0."""
    slot = slot_of_mask(key & ~subsets, shift)
    while (mask_at(table, slot) != 0) & ((mask_at(table, slot) ^ key) & ~subsets != 0):
        slot = (slot + 1) & shift_right(-1, shift)
    return slot


@kernel
def add_children(
    links: Words,
    marks: Words,
    end: int,
    to: Target,
    table: Words,
    moved: Words,
    sources: Words,
    found: Words,
) -> tuple[int, int, int]:
    """Find the keys that links sorted by child lead to, and append them, unsorted, to `marks` at `end`.

    Each new block gets a row of `found`: its class, start and end. `table` must be all 0, and is left so. Stops when
    room runs out. Returns the number of blocks, the links done, and the room that the next block would need.
    """
    subsets, blocks, first = (1 << to.subset_bits) - 1, 0, 0
    while first < len(links):
        child, last, most = links[first, CHILD], first, 1
        while last < len(links) and links[last, CHILD] == child:
            most += links[last, END] - links[last, START]
            last += 1
        if end + most > len(marks) or 2 * most > len(table):
            return blocks, first, most
        shift, start = shift_for(most + 1), end
        kept = 3 * _flats_marks(child >> 1, to) | SWITCHES | to.compensation_bit * (child & 1)
        flat, steep = _domino_marks(child, to)
        for link in range(first, last):
            ahead = min(link + 1, len(links) - 1)
            _fetch_ahead(marks, links[ahead, START] * marks.ndim, links[ahead, END] * marks.ndim)
            count = _play(links, link, marks, True, to, moved, sources)
            free, taken = links[link, FREE], links[link, TAKEN]
            lone = free & ~taken & ~(child >> 1)
            # A domino's key also stands for those with more reach, in which half of it may be left as a switch.
            touching = around(taken | lone, to.cols, to.has_left) & free
            along = to.cols if links[link, SIDE] & 1 else 1
            always = popcount(taken | lone | touching) == 2 and (to.compensation_bit != 0)
            always &= not (taken << along | taken >> along) & lone
            while lone:
                dot = lowest_bit(lone)
                lone &= lone - 1
                size = (1 << to.degrees[dot]) >> SMALLEST_SWITCH
                for i in range(count):
                    reach = low_word(shift_right(mask_at(moved, i), to.subset_bits + 2 * dot))
                    set_mask(
                        moved,
                        i,
                        mask_at(moved, i) | size & -(reach & shift_right(reach, 1) & 1 | always),
                    )
            _simplify(moved, count, flat, steep, to.cols)
            for i in range(count):
                key = mask_at(moved, i) & kept ^ ~subsets
                slot = _find(table, key, shift, subsets)
                held = mask_at(table, slot)
                set_mask(table, slot, held | key)
                set_mask(marks, end, slot)
                end += held == 0
        seen, end = end, start
        for i in range(start, seen):
            slot = low_word(mask_at(marks, i))
            key = mask_at(table, slot) ^ ~subsets
            set_mask(marks, end, key)
            set_mask(table, slot, 0)
            end += _is_least(key, links[first, TIES], to.marks_table)
        found[blocks, 0], found[blocks, 1], found[blocks, 2] = child, start, end
        blocks += end > start
        first = last
    return blocks, first, 0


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
    table: Words,
    moved: Words,
    scratch: Words,
) -> int:
    """Offer each parent its moves into a child shard. Returns how many children were missing.

    `marks` holds the parents in each mirror, end to end. `best` is by side, by parent, and by whether the
    compensation is left. If the child shard is their `own`, its values are written on the way: a child class is
    less than its parents, so it is complete when reached.
    """
    sources, gains, table_rows = scratch[0], scratch[1], scratch[2]
    child_marks, subsets, missing, link = child.marks, (1 << to.subset_bits) - 1, 0, 0
    for block in range(len(child.classes) + 1):
        child_class = child.classes[block] if block < len(child.classes) else 2**62
        while link < len(links) and links[link, CHILD] < child_class:
            missing += (not links[link, TIES]) * _count_moves(links, link, marks, to)
            link += 1
        if block == len(child.classes):
            break
        start, end = child.starts[block], child.starts[block + 1]
        for key in range(start, end if own else start):
            low = low_word(mask_at(child_marks, key))
            for left in range(1 + (low & to.compensation_bit != 0)):
                row = rows[key] + (left << popcount(low & SWITCHES))
                finish(
                    best[FLATS, key, left],
                    best[STEEPS, key, left],
                    low & SWITCHES,
                    row,
                    flats_first,
                    steeps_first,
                )
        if link == len(links) or links[link, CHILD] != child_class:
            continue

        shift, kept = shift_for(4 * (end - start)), 3 * _flats_marks(child_class >> 1, to)
        flat, steep = _domino_marks(child_class, to)
        for slot in range(1 << 64 - shift):
            set_mask(table, slot, 0)
        for key in range(start, end):
            slot = _find(table, mask_at(child_marks, key) ^ ~subsets, shift, subsets)
            set_mask(table, slot, mask_at(child_marks, key) ^ ~subsets)
            table_rows[at(slot)] = rows[at(key)]

        while link < len(links) and links[link, CHILD] == child_class:
            ahead, parents = min(link + 1, len(links) - 1), best.shape[1]
            _fetch_ahead(marks, links[ahead, START] * marks.ndim, links[ahead, END] * marks.ndim)
            first = (links[ahead, SIDE] & 1) * parents + _place(links[ahead, START], parents)
            _fetch_ahead(best, 2 * first, 2 * (first + links[ahead, END] - links[ahead, START]))
            count = _play(links, link, marks, False, to, moved, sources)
            _score(links, link, moved, count, to, gains)
            _simplify(moved, count, flat, steep, to.cols)
            side, spends = at(links[link, SIDE] & 1), links[link, SIDE] & SPENDS
            image, replies = (
                links[link, START] - _place(links[link, START], parents),
                flats_first if side else steeps_first,
            )
            # The move is good for the parent without the compensation, with it, or both.
            without, with_it = not (spends and to.compensation_bit), to.compensation_bit != 0
            for i in range(count):
                key = mask_at(moved, i) & kept ^ ~subsets
                slot = _find(table, key, shift, subsets)
                if not mask_at(table, slot):
                    missing += _is_least(key ^ ~subsets, links[link, TIES], to.marks_table)
                    continue
                low, row, parent = (
                    low_word(mask_at(table, slot)),
                    table_rows[at(slot)],
                    at(sources[at(i)] - image),
                )
                sizes, flipped, gain = (
                    low & SWITCHES,
                    gains[at(i)] & SWITCHES,
                    gains[at(i)] >> SWITCH_BITS,
                )
                if without:
                    best[side, parent, 0] = consider(
                        best[side, parent, 0], side, replies, row, sizes, flipped, gain
                    )
                    row += (low >> SWITCH_BITS & 1) << popcount(sizes)
                if with_it:
                    best[side, parent, 1] = consider(
                        best[side, parent, 1], side, replies, row, sizes, flipped, gain
                    )
            link += 1
    return missing


@inline
def _place(key: int, parents: int) -> int:
    """Of a mirrored parent, within its mirror. This is key % parents, without the slow division."""
    return key - parents * ((key >= parents) + (key >= 2 * parents) + (key >= 3 * parents))


@inline
def _count_moves(links: Words, link: int, marks: Words, to: Target) -> int:
    """How many keys allow a link's move."""
    taken, count = links[link, TAKEN], 0
    tested = as_mask(marks, to.compensation_bit if links[link, SIDE] & SPENDS else 0)
    if not taken & (taken - 1):
        tested = _flats_marks(taken, to) << (links[link, SIDE] & 1)
    for key in range(links[link, START], links[link, END]):
        count += mask_at(marks, key) & tested == tested
    return count


@inline
def _score(links: Words, link: int, moved: Words, count: int, to: Target, gains: Words) -> None:
    """For each move: what it banks << 3 | the switches that it flips."""
    taken, degrees = links[link, TAKEN], to.degrees
    lone = links[link, FREE] & ~taken & ~(links[link, CHILD] >> 1)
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
            reach = low_word(shift_right(mask_at(moved, i), to.subset_bits + 2 * dot))
            flats, steeps = -(reach & 1), -(shift_right(reach, 1) & 1)
            gains[at(i)] = (
                (gains[at(i)] ^ size & flats & steeps) + (worth & flats) - (worth & steeps)
            )
