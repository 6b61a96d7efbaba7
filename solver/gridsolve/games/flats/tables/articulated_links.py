"""Compiled moves of Articulated between whole classes, and the mirrors and widths of their marks.

Children are never mirrored. The parents are tried in every mirror that fits, and a child counts only
when it comes out as its own least image.
"""

from typing import NamedTuple

from gridsolve.compiled.bits import lowest_bit, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.masks import as_mask, mask_at, set_mask
from gridsolve.compiled.wide import low_word
from gridsolve.core.arrays import Words
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.tables.articulated import MOST_DOTS
from gridsolve.games.flats.tables.lanes import around, mirrored, shard_mask
from gridsolve.games.flats.tables.partition import KeyDots

# The words of a link. START and END bound the parent's block, and TIES are the mirrors that keep the child class.
CHILD, START, END, FREE, TAKEN, SIDE, TIES = range(7)
LINK_WORDS = 7
SPENDS = 2  # added to SIDE if the move spends the compensation
MOST_LINKS = 5 * MOST_DOTS
ANYWHERE = -1


class Target(NamedTuple):
    """The grid, and the shard that moves must lead into."""

    shard: int
    symmetries: int
    cols: int
    has_left: int
    dots: int
    keys: KeyDots
    subset_bits: int
    compensation_bit: int
    """Of the marks, or 0 in encoding 1, which has it in the class."""
    degrees: Words
    dot_table: Words
    marks_table: Words


@inline
def _ties(in_play: int, symmetries: int, dot_table: Words) -> int:
    """The mirrors that keep a class as it is, or -1 if one of them makes it less."""
    ties = 0
    while symmetries:
        image = mirrored(dot_table, lowest_bit(symmetries), in_play)
        ties |= -1 if image < in_play else (image == in_play) * (symmetries & -symmetries)
        symmetries &= symmetries - 1
    return ties


@kernel
def list_links(
    classes: Words,
    starts: Words,
    first: int,
    mirror: int,
    near: int,
    best_only: bool,
    to: Target,
    links: Words,
    count: int,
) -> tuple[int, int]:
    """Append the links of the mirrored blocks from `first` on, while there is room. Moves must touch `near`.

    With `best_only`, a single dot is left out where the same player could take a pair that holds it. If the target is
    ANYWHERE, a link has only the other shard that it leads to, in place of its child. Returns the next block and the
    number of links.
    """
    cols, has_left, staying = to.cols, to.has_left, max(to.shard, 0) & to.keys.dots
    last_shard = ANYWHERE
    for block in range(first, len(classes)):
        if count + MOST_LINKS > len(links):
            return block, count
        free, compensation = mirrored(to.dot_table, mirror, classes[block] >> 1), classes[block] & 1
        flats, steeps = free & (free & has_left) >> 1, free & free >> cols
        border = free & around(to.dots & ~free, cols, has_left)
        own_shard = shard_mask(free, to.keys)
        for kind in range(4 if to.shard == ANYWHERE else 5):
            if kind == 0:
                side, shape, places = FLATS, 1, border & ~((flats | flats << 1) * best_only)
            elif kind == 1:
                side, shape, places = STEEPS, 1, border & ~((steeps | steeps << cols) * best_only)
            elif kind == 2:
                side, shape, places = FLATS, 3, flats
            elif kind == 3:
                side, shape, places = STEEPS, 1 | 1 << cols, steeps
            else:
                side, shape, places = STEEPS | SPENDS, 3, flats * compensation
            step = 0 if kind < 2 else cols if kind == 3 else 1
            places &= (near | near >> step) & ~(staying | staying >> step)
            while places:
                taken = shape << lowest_bit(places)
                places &= places - 1
                in_play = free & ~taken & around(free & ~taken, cols, has_left)
                shard = shard_mask(in_play, to.keys)
                if to.shard == ANYWHERE:
                    links[count, CHILD] = shard
                    count += (shard != last_shard) & (shard != own_shard)
                    last_shard = shard
                ties = _ties(in_play, to.symmetries, to.dot_table) if shard == to.shard else -1
                if ties >= 0:
                    usable = (kind != 4 or to.compensation_bit != 0) and in_play & (
                        in_play & has_left
                    ) >> 1 != 0
                    links[count, CHILD], links[count, TIES] = (
                        in_play << 1 | compensation & usable,
                        ties,
                    )
                    links[count, START], links[count, END] = starts[block], starts[block + 1]
                    links[count, FREE], links[count, TAKEN], links[count, SIDE] = free, taken, side
                    count += 1
    return len(classes), count


@kernel
def adopt(
    spans: Words, source: Words, mirror: int, marks: Words, end: int, marks_table: Words
) -> int:
    """Append to `marks` the mirrored blocks that some links use, and point the links there. Returns the new end."""
    block, moved_by = -1, 0
    for link in range(len(spans)):
        if spans[link, START] != block:
            block, moved_by = spans[link, START], end - spans[link, START]
            for key in range(block, spans[link, END]):
                set_mask(
                    marks,
                    end,
                    mirrored(marks_table, mirror, mask_at(source, key))
                    if mirror
                    else mask_at(source, key),
                )
                end += 1
        spans[link, START] += moved_by
        spans[link, END] += moved_by
    return end


@kernel
def to_base3(wide_marks: Words, subset_bits: int, marks: Words) -> None:
    """Wide marks as a table has them."""
    for key in range(len(marks)):
        reach, number, weight = shift_right(mask_at(wide_marks, key), subset_bits), 0, 1
        while reach:
            reach = shift_right(reach, lowest_bit(reach) & ~1)
            number, weight = number + ((low_word(reach) & 3) - 1) * weight, 3 * weight
            reach = shift_right(reach, 2)
        marks[key] = number << subset_bits | wide_marks[key, 0] & (1 << subset_bits) - 1


@kernel
def from_base3(classes: Words, starts: Words, marks: Words, to: Target, wide_marks: Words) -> None:
    for block in range(len(classes)):
        free = classes[block] >> 1
        border = free & around(to.dots & ~free, to.cols, to.has_left)
        for key in range(starts[block], starts[block + 1]):
            number, dots = marks[key] >> to.subset_bits, border
            mask = as_mask(wide_marks, marks[key] & (1 << to.subset_bits) - 1)
            while dots:
                mask |= as_mask(wide_marks, number % 3 + 1) << to.subset_bits + 2 * lowest_bit(dots)
                number, dots = number // 3, dots & dots - 1
            set_mask(wide_marks, key, mask)
