"""Compiled moves of Articulated between whole classes, and the mirrors and widths of their marks.

`scaffold/blocks.py` says what blocks and links are. Here children are never mirrored. The parents
are tried in every mirror that fits, and a child counts only if it comes out as its own least image.
"""

from typing import NamedTuple

from gridsolve.compiled.bits import lowest_bit, shift_right
from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.masks import as_mask, mask_at, set_mask
from gridsolve.compiled.wide import low_word
from gridsolve.core.arrays import Words
from gridsolve.games.flats.board import FLATS, STEEPS
from gridsolve.games.flats.scaffold.blocks import CHILD, END, START
from gridsolve.games.flats.scaffold.lookups import mirrored
from gridsolve.games.flats.tables.articulated import (
    COMPENSATION,
    FLAT_PAIR,
    FLATS_DOT,
    MOST_DOTS,
    MOVE_KINDS,
    STEEP_PAIR,
    STEEPS_DOT,
)
from gridsolve.games.flats.tables.compiled_grid import ANYWHERE, around, flats_between, shard_mask
from gridsolve.games.flats.tables.partition import KeyDots

# The words of a link, after CHILD, START and END: the parent's dots in play, the dots that the move
# takes, the side that makes it, and a mask of the mirrors that keep the child's class as it is.
FREE, TAKEN, SIDE, TIES = range(END + 1, END + 5)
LINK_WORDS = TIES + 1
SPENDS = 2
"""This is added to a link's SIDE if the move spends the compensation."""
MOST_LINKS = MOVE_KINDS * MOST_DOTS
"""One block has at most so many links."""
_NOT_LEAST = -1


class Target(NamedTuple):
    """The shard that moves must lead into, and what kernels need to know of the codec."""

    shard: int
    symmetries: int
    """A mask of the mirrors other than 0 that leave the shard as it is."""
    cols: int
    has_left: int
    dots: int
    keys: KeyDots
    subset_bits: int
    compensation_bit: int
    """The compensation's bit of the marks, or 0 in encoding 1, which has it in the class."""
    simplifies_dominoes: bool
    degrees: Words
    dot_table: Words
    marks_table: Words


@inline
def _ties(in_play: int, symmetries: int, dot_table: Words) -> int:
    """Return a mask of the mirrors that keep a class as it is, or _NOT_LEAST if one lessens it."""
    ties = 0
    while symmetries:
        image = mirrored(dot_table, lowest_bit(symmetries), in_play)
        if image < in_play:
            ties |= _NOT_LEAST  # This sets every bit, so later mirrors cannot undo it.
        elif image == in_play:
            ties |= symmetries & -symmetries
        symmetries &= symmetries - 1
    return ties


@inline
def _moves_of_kind(
    kind: int, free: int, border: int, compensation: int, best_only: bool, target: Target
) -> tuple[int, int, int]:
    """Return who makes a kind of move, the step to its second dot or 0, and its first dots."""
    flats = flats_between(free, target.has_left)
    steeps = free & (free >> target.cols)
    if kind == FLATS_DOT:
        paired = flats | (flats << 1)
        return FLATS, 0, border & ~paired if best_only else border
    if kind == STEEPS_DOT:
        paired = steeps | (steeps << target.cols)
        return STEEPS, 0, border & ~paired if best_only else border
    if kind == FLAT_PAIR:
        return FLATS, 1, flats
    if kind == STEEP_PAIR:
        return STEEPS, target.cols, steeps
    return STEEPS | SPENDS, 1, flats if compensation else 0


@kernel
def list_links(
    classes: Words,
    starts: Words,
    first: int,
    mirror: int,
    near: int,
    best_only: bool,
    target: Target,
    links: Words,
    count: int,
) -> tuple[int, int]:
    """Append the links of the mirrored blocks from `first` on, while there is room.

    Moves must touch `near`. With `best_only`, a single dot is left out where the same player could
    take a pair that holds it. If the target is ANYWHERE, a link has only the other shard that it
    leads to, in place of its child. Return the next block and the number of links.
    """
    cols = target.cols
    has_left = target.has_left
    staying = max(target.shard, 0) & target.keys.dots
    # The compensation takes the same dots as a flat, so it leads to no further shard.
    kinds = COMPENSATION if target.shard == ANYWHERE else MOVE_KINDS
    last_shard = ANYWHERE
    for block in range(first, len(classes)):
        if count + MOST_LINKS > len(links):
            return block, count
        free = mirrored(target.dot_table, mirror, classes[block] >> 1)
        compensation = classes[block] & 1
        border = free & around(target.dots & ~free, cols, has_left)
        own_shard = shard_mask(free, target.keys)
        for kind in range(kinds):
            side, step, places = _moves_of_kind(kind, free, border, compensation, best_only, target)
            places &= (near | (near >> step)) & ~(staying | (staying >> step))
            shape = 1 | (1 << step)
            keeps_flag = kind != COMPENSATION or target.compensation_bit != 0
            while places:
                taken = shape << lowest_bit(places)
                places &= places - 1
                in_play = free & ~taken & around(free & ~taken, cols, has_left)
                shard = shard_mask(in_play, target.keys)
                if target.shard == ANYWHERE:
                    links[count, CHILD] = shard
                    count += (shard != last_shard) & (shard != own_shard)
                    last_shard = shard
                if shard != target.shard:
                    continue
                ties = _ties(in_play, target.symmetries, target.dot_table)
                if ties == _NOT_LEAST:
                    continue
                usable = keeps_flag and flats_between(in_play, has_left) != 0
                links[count, CHILD] = (in_play << 1) | (compensation & usable)
                links[count, START] = starts[block]
                links[count, END] = starts[block + 1]
                links[count, FREE] = free
                links[count, TAKEN] = taken
                links[count, SIDE] = side
                links[count, TIES] = ties
                count += 1
    return len(classes), count


@kernel
def copy_blocks(
    links: Words, source: Words, mirror: int, marks: Words, end: int, marks_table: Words
) -> int:
    """Append to `marks` the mirrored blocks that some links use, and point the links there.

    The links of one block must be adjacent. Return the new end of `marks`.
    """
    block_start = -1
    moved_by = 0
    for link in range(len(links)):
        if links[link, START] != block_start:
            block_start = links[link, START]
            moved_by = end - block_start
            for key in range(block_start, links[link, END]):
                image = mask_at(source, key)
                if mirror:
                    image = mirrored(marks_table, mirror, image)
                set_mask(marks, end, image)
                end += 1
        links[link, START] += moved_by
        links[link, END] += moved_by
    return end


@kernel
def to_base3(wide_marks: Words, subset_bits: int, marks: Words) -> None:
    """Write wide marks into `marks`, in the one word that a table has for each."""
    subsets = (1 << subset_bits) - 1
    for key in range(len(marks)):
        reach = shift_right(mask_at(wide_marks, key), subset_bits)
        number = 0
        weight = 1
        while reach:
            reach = shift_right(reach, lowest_bit(reach) & ~1)  # Skip the dots that have no reach.
            number += ((low_word(reach) & 3) - 1) * weight
            weight *= 3
            reach = shift_right(reach, 2)
        marks[key] = (number << subset_bits) | (wide_marks[key, 0] & subsets)


@kernel
def from_base3(
    classes: Words, starts: Words, marks: Words, target: Target, wide_marks: Words
) -> None:
    """Undo `to_base3`. The digits belong to the free dots that lie beside taken ones."""
    subset_bits = target.subset_bits
    for block in range(len(classes)):
        free = classes[block] >> 1
        border = free & around(target.dots & ~free, target.cols, target.has_left)
        for key in range(starts[block], starts[block + 1]):
            number = marks[key] >> subset_bits
            mask = as_mask(wide_marks, marks[key] & ((1 << subset_bits) - 1))
            dots = border
            while dots:
                reach = as_mask(wide_marks, number % 3 + 1)
                mask |= reach << (subset_bits + 2 * lowest_bit(dots))
                number //= 3
                dots &= dots - 1
            set_mask(wide_marks, key, mask)
