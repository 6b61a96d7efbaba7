"""Compiled moves of Articulated, a block at a time.

A link has already found the child's class, so what is left is a short loop over the marks of the
parent's block, with a hash table that stays in cache. That table holds marks with their reach
inverted, so that no key is 0, which stands for an empty slot.

Marks are narrow or wide, as their array is, and each kernel compiles for the width that it meets.
The inner loops avoid branches, which would be taken at random: they write every result, and add a
condition to the count to keep it.
"""

from gridsolve.compiled.bits import at, lowest_bit, popcount, shift_right
from gridsolve.compiled.hashing import shift_for, slot_of_mask
from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.masks import as_mask, mask_at, set_mask
from gridsolve.compiled.wide import low_word
from gridsolve.core.arrays import Array, Words
from gridsolve.core.kernel import Keys
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.scaffold.blocks import CHILD, END, START
from gridsolve.games.flats.scaffold.lookups import fetch_ahead, linear_probe, mirrored, slot_count
from gridsolve.games.flats.tables import articulated
from gridsolve.games.flats.tables.articulated_links import FREE, SIDE, SPENDS, TAKEN, TIES, Target
from gridsolve.games.flats.tables.compiled_grid import around
from gridsolve.games.flats.tables.lanes import consider, write_rows
from gridsolve.games.flats.tables.states import SMALLEST_SWITCH, SWITCH_BITS, SWITCHES

_to_even_bits = inline(articulated.to_even_bits)
_dominoes = inline(articulated.dominoes)
_idle_reach = inline(articulated.idle_reach)

_HALF_WORD = 0xFFFFFFFF
_FETCHED_WORDS = 128
_PAST_ALL_CLASSES = 1 << 62
# The last index of `best`. Encoding 1 uses only the first, since its class has the compensation.
_WITHOUT_COMPENSATION, _WITH_COMPENSATION = range(2)


@inline
def _flats_marks(dots: int, target: Target) -> int:
    """Return the marks that let Flats attach to some dots. Steeps's are one bit higher."""
    low = as_mask(target.marks_table, _to_even_bits(dots & _HALF_WORD))
    high = as_mask(target.marks_table, _to_even_bits(dots >> 32))
    # This shifts in two steps, since a narrow mask cannot shift by 64.
    return (low | (high << 32 << 32)) << target.subset_bits


@inline
def _both_marks(dots: int, target: Target) -> int:
    """Return the marks that let both players attach to some dots."""
    return 0b11 * _flats_marks(dots, target)


@inline
def _reach_at(marks: int, dot: int, target: Target) -> int:
    """Return a word whose bit 0 says that Flats can attach to a dot, and bit 1 that Steeps can."""
    return low_word(shift_right(marks, target.subset_bits + 2 * dot))


@inline
def _switch_of(dot: int, target: Target) -> int:
    """Return the bit for the size of switch that a lone dot makes, or 0 if it is too small."""
    return int((1 << target.degrees[dot]) >> SMALLEST_SWITCH)


@inline
def _is_least(marks: int, ties: int, marks_table: Words) -> bool:
    """Return whether none of the mirrors in `ties` makes the marks less."""
    while ties and marks <= mirrored(marks_table, lowest_bit(ties), marks):
        ties &= ties - 1
    return not ties


@inline
def _holds_another_key(slot: int, table: Words, key: int, subsets: int) -> bool:
    held = mask_at(table, slot)
    return (held != 0) & (((held ^ key) & ~subsets) != 0)


_probe = linear_probe(_holds_another_key)


@inline
def _find(table: Words, key: int, shift: int, subsets: int) -> int:
    """Return the slot of a key, whatever its subset bits, or the empty one where it belongs."""
    return _probe(slot_of_mask(key & ~subsets, shift), shift, table, key, subsets)


@inline
def _fetch_block(links: Words, link: int, marks: Words) -> None:
    words = marks.ndim  # Wide marks have a second axis, of two words.
    fetch_ahead(marks, links[link, START] * words, links[link, END] * words, _FETCHED_WORDS)


@inline
def _play(
    links: Words,
    link: int,
    marks: Words,
    discovering: bool,
    target: Target,
    moved: Words,
    sources: Words,
) -> int:
    """Make a link's move from each key of its block that allows it, and return their number.

    The new marks go in `moved`, and still cover all the parent's free dots. The keys that they came
    from go in `sources`. While `discovering`, skip a pair that has a dot within its player's reach,
    since they could also take it as two single dots.
    """
    taken = links[link, TAKEN]
    side = links[link, SIDE] & 1
    spends = links[link, SIDE] & SPENDS
    start = links[link, START]
    end = links[link, END]
    new_reach = around(taken, target.cols, target.has_left) & target.dots
    gained = _flats_marks(new_reach, target) << side
    spent = as_mask(marks, target.compensation_bit if spends else 0)

    # A key allows the move if its `tested` bits are as `wanted`.
    tested = wanted = spent
    is_single_dot = not taken & (taken - 1)
    if is_single_dot:
        tested = wanted = _flats_marks(taken, target) << side
    elif discovering and not spends:
        tested = _flats_marks(taken, target) << side

    if not tested:  # Every key allows it, and this loop vectorises.
        for i in range(end - start):
            set_mask(moved, i, mask_at(marks, start + i) | gained)
            sources[at(i)] = start + i
        return int(end - start)
    count = 0
    for key in range(start, end):
        set_mask(moved, count, (mask_at(marks, key) ^ spent) | gained)
        sources[at(count)] = key
        count += (mask_at(marks, key) & tested) == wanted
    return count


@inline
def _lone_dots(links: Words, link: int) -> int:
    """Return the dots that a link's move leaves with no free neighbour."""
    return int(links[link, FREE] & ~links[link, TAKEN] & ~(links[link, CHILD] >> 1))


@inline
def _domino_marks(child: int, target: Target) -> tuple[int, int]:
    """Return Flats's mark for the first dot of each flat and each steep domino to be simplified."""
    in_play = child >> 1 if target.simplifies_dominoes else 0
    flat, steep = _dominoes(in_play, target.cols, target.has_left)
    return _flats_marks(flat, target), _flats_marks(steep, target)


@inline
def _simplify_dominoes(moved: Words, count: int, flat: int, steep: int, cols: int) -> None:
    """Clear the reach that makes no difference, in the dominoes that `_domino_marks` gave."""
    if not flat | steep:
        return
    for i in range(count):
        flats = mask_at(moved, i)
        steeps = shift_right(flats, 1)
        flats_idle = _idle_reach(flats, steeps, flat, 2)
        steeps_idle = _idle_reach(steeps, flats, steep, 2 * cols)
        set_mask(moved, i, flats ^ (flats_idle | (steeps_idle << 1)))


@inline
def _add_switch_sizes(links: Words, link: int, moved: Words, count: int, target: Target) -> None:
    """Add to each child the sizes of the switches that a link's move leaves it."""
    taken = links[link, TAKEN]
    lone = _lone_dots(links, link)
    # A simplified domino also stands for those with more reach, in which a move that takes one half
    # may leave the other as a switch.
    touching = around(taken | lone, target.cols, target.has_left) & links[link, FREE]
    along = target.cols if links[link, SIDE] & 1 else 1
    always = popcount(taken | lone | touching) == 2 and target.simplifies_dominoes
    always &= not ((taken << along) | (taken >> along)) & lone
    while lone:
        dot = lowest_bit(lone)
        lone &= lone - 1
        size = _switch_of(dot, target)
        for i in range(count):
            reach = _reach_at(mask_at(moved, i), dot, target)
            is_switch = (reach & shift_right(reach, 1) & 1) | always
            set_mask(moved, i, mask_at(moved, i) | (size & -is_switch))


@inline
def _drain(table: Words, marks: Words, start: int, seen: int, ties: int, target: Target) -> int:
    """Empty the table into `marks[start:seen]`, which holds its slots, and return the new end.

    Only the keys that are their own least image are kept.
    """
    subsets = (1 << target.subset_bits) - 1
    end = start
    for i in range(start, seen):
        slot = low_word(mask_at(marks, i))
        key = mask_at(table, slot) ^ ~subsets
        set_mask(marks, end, key)
        set_mask(table, slot, 0)
        end += _is_least(key, ties, target.marks_table)
    return end


@kernel
def add_children(
    links: Words,
    marks: Words,
    end: int,
    target: Target,
    table: Words,
    moved: Words,
    sources: Words,
    found: Words,
) -> tuple[int, int, int]:
    """Append to `marks` at `end`, unsorted, the keys that links sorted by child lead to.

    Each new block gets a row of `found`: its class, start and end. `table` must be all 0, and is
    left so. This stops when room runs out. Return the number of blocks, the number of links done,
    and the room that the next block would need.
    """
    subsets = (1 << target.subset_bits) - 1
    blocks = 0
    first = 0
    while first < len(links):
        # Find the links into one child class, and the most keys that they could give it.
        child = links[first, CHILD]
        last = first
        most = 1
        while last < len(links) and links[last, CHILD] == child:
            most += links[last, END] - links[last, START]
            last += 1
        if end + most > len(marks) or 2 * most > len(table):
            return blocks, first, most

        shift = shift_for(most + 1)
        start = end
        kept = _both_marks(child >> 1, target) | SWITCHES
        if child & 1:
            kept |= target.compensation_bit
        flat, steep = _domino_marks(child, target)
        for link in range(first, last):
            _fetch_block(links, min(link + 1, len(links) - 1), marks)
            count = _play(links, link, marks, True, target, moved, sources)
            _add_switch_sizes(links, link, moved, count, target)
            _simplify_dominoes(moved, count, flat, steep, target.cols)
            # Equal keys unite their subset bits. For now, `marks` notes the slot of each new one.
            for i in range(count):
                key = (mask_at(moved, i) & kept) ^ ~subsets
                slot = _find(table, key, shift, subsets)
                held = mask_at(table, slot)
                set_mask(table, slot, held | key)
                set_mask(marks, end, slot)
                end += held == 0

        end = _drain(table, marks, start, end, links[first, TIES], target)
        found[blocks, CHILD] = child
        found[blocks, START] = start
        found[blocks, END] = end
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
    target: Target,
    table: Words,
    moved: Words,
    scratch: Words,
) -> int:
    """Offer each parent its moves into a child shard, and return how many children were missing.

    The links are sorted by child. `marks` holds the parents in each mirror, end to end. `best` is
    by side, by parent, and by whether the compensation is left. If the child shard is their `own`,
    its values are written on the way: a child class is less than its parents, so it is complete
    when it is reached.
    """
    sources = scratch[0]
    gains = scratch[1]
    table_rows = scratch[2]
    child_marks = child.marks
    subsets = (1 << target.subset_bits) - 1
    parent_count = best.shape[1]
    missing = 0
    link = 0
    for block in range(len(child.classes) + 1):
        # Links that are passed over lead to a class that the shard lacks. That is sure to be a
        # fault only without ties, since otherwise the children might not be least images.
        child_class = child.classes[block] if block < len(child.classes) else _PAST_ALL_CLASSES
        while link < len(links) and links[link, CHILD] < child_class:
            if not links[link, TIES]:
                missing += _count_moves(links, link, marks, target)
            link += 1
        if block == len(child.classes):
            break

        start = child.starts[block]
        end = child.starts[block + 1]
        if own:
            _write_block(child_marks, start, end, best, rows, flats_first, steeps_first, target)
        if link == len(links) or links[link, CHILD] != child_class:
            continue

        shift = shift_for(4 * (end - start))
        _index_block(child_marks, start, end, rows, table, table_rows, shift, subsets)
        kept = _both_marks(child_class >> 1, target)
        flat, steep = _domino_marks(child_class, target)
        while link < len(links) and links[link, CHILD] == child_class:
            ahead = min(link + 1, len(links) - 1)
            _fetch_block(links, ahead, marks)
            _fetch_best(links, ahead, best)
            count = _play(links, link, marks, False, target, moved, sources)
            _score(links, link, moved, count, target, gains)
            _simplify_dominoes(moved, count, flat, steep, target.cols)

            side = at(links[link, SIDE] & 1)
            replies = flats_first if side else steeps_first
            image_start = links[link, START] - _unmirrored(links[link, START], parent_count)
            # The move is open to the parent without the compensation, with it, or both.
            open_without = not (links[link, SIDE] & SPENDS and target.compensation_bit)
            open_with = target.compensation_bit != 0
            for i in range(count):
                key = (mask_at(moved, i) & kept) ^ ~subsets
                slot = _find(table, key, shift, subsets)
                if not mask_at(table, slot):
                    missing += _is_least(key ^ ~subsets, links[link, TIES], target.marks_table)
                    continue
                low_bits = low_word(mask_at(table, slot))
                sizes = low_bits & SWITCHES
                row = table_rows[at(slot)]
                parent = at(sources[at(i)] - image_start)
                flipped = gains[at(i)] & SWITCHES
                gain = gains[at(i)] >> SWITCH_BITS
                if open_without:
                    place = side, parent, _WITHOUT_COMPENSATION
                    best[place] = consider(best[place], side, replies, row, sizes, flipped, gain)
                    # The child's rows with the compensation, if it has any, follow those without.
                    row += ((low_bits >> SWITCH_BITS) & 1) << popcount(sizes)
                if open_with:
                    place = side, parent, _WITH_COMPENSATION
                    best[place] = consider(best[place], side, replies, row, sizes, flipped, gain)
            link += 1
    return missing


@inline
def _write_block(
    marks: Words,
    start: int,
    end: int,
    best: Words,
    rows: Words,
    flats_first: Array,
    steeps_first: Array,
    target: Target,
) -> None:
    """Write the values of a block that has been offered all its moves."""
    for key in range(start, end):
        low_bits = low_word(mask_at(marks, key))
        sizes = low_bits & SWITCHES
        for compensation in range(2 if low_bits & target.compensation_bit else 1):
            row = rows[key] + (compensation << popcount(sizes))
            flats_best = best[FLATS, key, compensation]
            steeps_best = best[STEEPS, key, compensation]
            write_rows(flats_best, steeps_best, sizes, row, flats_first, steeps_first)


@inline
def _index_block(
    marks: Words,
    start: int,
    end: int,
    rows: Words,
    table: Words,
    table_rows: Words,
    shift: int,
    subsets: int,
) -> None:
    """Fill the hash table with the keys of one block, and `table_rows` with their first rows."""
    for slot in range(slot_count(shift)):
        set_mask(table, slot, 0)
    for key in range(start, end):
        inverted = mask_at(marks, key) ^ ~subsets
        slot = _find(table, inverted, shift, subsets)
        set_mask(table, slot, inverted)
        table_rows[at(slot)] = rows[at(key)]


@inline
def _unmirrored(key: int, parent_count: int) -> int:
    """Return which parent a mirrored one is: `key % parent_count`, without the slow division."""
    mirror = (key >= parent_count) + (key >= 2 * parent_count) + (key >= 3 * parent_count)
    return key - parent_count * mirror


@inline
def _fetch_best(links: Words, link: int, best: Words) -> None:
    """Start to load the part of `best` that a link will improve. It has two words for each key."""
    parent_count = best.shape[1]
    first = (links[link, SIDE] & 1) * parent_count + _unmirrored(links[link, START], parent_count)
    length = links[link, END] - links[link, START]
    fetch_ahead(best, 2 * first, 2 * (first + length), _FETCHED_WORDS)


@inline
def _count_moves(links: Words, link: int, marks: Words, target: Target) -> int:
    """Return how many keys allow a link's move."""
    taken = links[link, TAKEN]
    needed = as_mask(marks, target.compensation_bit if links[link, SIDE] & SPENDS else 0)
    if not taken & (taken - 1):
        needed = _flats_marks(taken, target) << (links[link, SIDE] & 1)
    count = 0
    for key in range(links[link, START], links[link, END]):
        count += (mask_at(marks, key) & needed) == needed
    return count


@inline
def _score(links: Words, link: int, moved: Words, count: int, target: Target, gains: Words) -> None:
    """Write for each move: what it banks for Flats << 3 | the switches that it flips."""
    taken = links[link, TAKEN]
    worth = target.degrees[lowest_bit(taken)]
    second_dot = taken & (taken - 1)
    if second_dot:
        worth += target.degrees[lowest_bit(second_dot)]
    if links[link, SIDE] & 1:
        worth = -worth
    for i in range(count):
        gains[at(i)] = worth << SWITCH_BITS

    # A lone dot goes to whoever can attach to it. If both can, it cancels here and is a switch.
    lone = _lone_dots(links, link)
    while lone:
        dot = lowest_bit(lone)
        lone &= lone - 1
        size = _switch_of(dot, target)
        worth = target.degrees[dot] << SWITCH_BITS
        for i in range(count):
            reach = _reach_at(mask_at(moved, i), dot, target)
            if_flats = -(reach & 1)  # These two are all ones or all zeros.
            if_steeps = -(shift_right(reach, 1) & 1)
            flipped = gains[at(i)] ^ (size & if_flats & if_steeps)
            gains[at(i)] = flipped + (worth & if_flats) - (worth & if_steeps)
