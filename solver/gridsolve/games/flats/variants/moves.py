"""What the moves of any variant do to the marks of a block.

A claim is made by a link. A quiet move, which is a spare move or the taking of a switch, changes
only the counters and so stays in its block. The loops over a block avoid branches, which would be
taken at random: they write every result, and add a condition to the count to keep it.
"""

from typing import NamedTuple

from gridsolve.compiled.bits import at, highest_bit, lowest_bit, popcount
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.games.flats.definitions import FLATS, SLOPES, STEEPS
from gridsolve.games.flats.scaffold.blocks import END, START
from gridsolve.games.flats.scaffold.lookups import mirrored
from gridsolve.games.flats.variants.links import AFTER, BEFORE, CLAIM, MIRRORS
from gridsolve.games.flats.variants.space import (
    AT_START,
    ATTACHED,
    MOVER,
    REACH,
    SIDES,
    SPARES,
    TAKEN,
    PackedSpace,
    look_up_dots,
    owned_by,
)

NO_MOVE = -1


class Moved(NamedTuple):
    """Room for the moves of one link, with an entry in each array for each move."""

    marks: Words
    """The marks of the child."""
    parents: Words
    """The index of the state that the move is made from."""
    gains: Words
    """For a margin: the half segments that the move banks for its player."""


@inline
def play(
    links: Words, link: int, marks: Words, discovering: bool, space: PackedSpace, moved: Moved
) -> int:
    """Make a link's move from each state of its block that allows it, and return their number.

    While `discovering`, a new switch does not cancel an equal one. Either may be taken first, so
    the table needs the state with one of them, and the state with none follows from that.
    """
    if space.form == REACH:
        count = _play_by_reach(links, link, marks, discovering, space, moved)
    else:
        count = _play_by_owners(links, link, marks, space, moved)
    if links[link, MIRRORS] > 1:  # There is some mirror besides the identity.
        _take_least_images(moved.marks, count, links[link, MIRRORS], space.mark_mirrors)
    return count


@inline
def _take_least_images(marks: Words, count: int, mirrors: int, table: Words) -> None:
    """Replace each child's marks by their least image in a mask of mirrors."""
    first = lowest_bit(mirrors)
    for i in range(count):
        least = mirrored(table, first, marks[at(i)])
        others = mirrors & (mirrors - 1)
        while others:
            least = min(least, mirrored(table, lowest_bit(others), marks[at(i)]))
            others &= others - 1
        marks[at(i)] = least


@inline
def _segments_to(dot: int, side: int, own: int, space: PackedSpace) -> int:
    """Return how many segments a player could draw from their own dots to this one."""
    from_numbered = popcount(own & space.joins[at(side), at(dot), ATTACHED])
    return int(from_numbered + space.joins[at(side), at(dot), AT_START])


@inline
def _play_by_owners(links: Words, link: int, marks: Words, space: PackedSpace, moved: Moved) -> int:
    """Do as `play` does, without mirroring, for the forms SPARES and OWNERS."""
    taken = space.claims[links[link, CLAIM], TAKEN]
    sides = space.claims[links[link, CLAIM], SIDES]
    dot = lowest_bit(taken)
    partner = highest_bit(taken)
    first_shift = space.low_bits
    second_shift = space.low_bits + space.dot_count
    # An owner is remembered only at the dots from which they can still attach to a free one.
    after = links[link, AFTER]
    useful_to_flats = look_up_dots(space.neighbours, FLATS, after)
    useful_to_steeps = look_up_dots(space.neighbours, STEEPS, after)
    useful_to_slopes = look_up_dots(space.neighbours, SLOPES, after) if space.players > 2 else 0

    count = 0
    for parent in range(links[link, START], links[link, END]):
        held = marks[at(parent)]
        side = held & MOVER if space.form == SPARES else lowest_bit(sides)
        first = held >> first_shift
        second = held >> second_shift
        own = owned_by(side, first, second)
        segments = _segments_to(dot, side, own, space)
        if partner != dot:
            segments += _segments_to(partner, side, own, space) + 1

        owner = side + 1
        first |= taken & -(owner & 1)
        second |= taken & -(owner >> 1)
        kept = first & ~second & useful_to_flats
        kept |= second & ~first & useful_to_steeps
        kept |= first & second & useful_to_slopes
        counters = held & ((1 << first_shift) - 1)
        if space.form == SPARES:
            # The move draws one of the new segments, and the rest become spare moves.
            counters += (segments - 1) << space.spare_shifts[at(side)]
            counters = _next_turn(counters, side, space.players)

        planes = ((second & kept) << second_shift) | ((first & kept) << first_shift)
        moved.marks[at(count)] = planes | counters
        moved.parents[at(count)] = parent
        moved.gains[at(count)] = 2 * segments
        count += (sides >> side) & (segments > 0)
    return count


@inline
def _play_by_reach(
    links: Words, link: int, marks: Words, discovering: bool, space: PackedSpace, moved: Moved
) -> int:
    """Do as `play` does, without mirroring, for the form REACH."""
    taken = space.claims[links[link, CLAIM], TAKEN]
    side = lowest_bit(space.claims[links[link, CLAIM], SIDES])
    flats_shift = space.low_bits
    steeps_shift = space.low_bits + space.dot_count
    own_shift = steeps_shift if side else flats_shift
    other_shift = flats_shift if side else steeps_shift

    # A state allows the move if its `tested` bits are as `wanted`.
    tested = wanted = taken << own_shift
    worth = space.worth[lowest_bit(taken)]
    if popcount(taken) == 2:
        worth += space.worth[highest_bit(taken)]
        wanted = 0
        # Discovery skips a pair within reach, which leads only where its dots do one by one.
        if not discovering:
            tested = 0
    gained = look_up_dots(space.neighbours, FLATS, taken) << own_shift
    count = 0
    for parent in range(links[link, START], links[link, END]):
        held = marks[at(parent)]
        moved.marks[at(count)] = held | gained
        moved.parents[at(count)] = parent
        moved.gains[at(count)] = worth
        count += (held & tested) == wanted

    # The mover reaches each dot that is left lone, since they took its last free neighbour. So it
    # is theirs, or a switch if the other player reaches it too.
    after = links[link, AFTER]
    lone = links[link, BEFORE] & ~taken & ~after
    while lone:
        dot = lowest_bit(lone)
        lone &= lone - 1
        switch = space.switch_of[dot]
        worth = space.worth[dot]
        for i in range(count):
            child = moved.marks[at(i)]
            if_contested = -((child >> (other_shift + dot)) & 1)  # This is all ones or all zeros.
            new_switch = switch & if_contested
            moved.marks[at(i)] = child | new_switch if discovering else child ^ new_switch
            moved.gains[at(i)] += worth & ~if_contested

    kept = (after << steeps_shift) | (after << flats_shift) | ((1 << space.low_bits) - 1)
    for i in range(count):
        moved.marks[at(i)] &= kept
    return count


@inline
def quiet_move_kinds(space: PackedSpace) -> int:
    """Return how many kinds of quiet move there are: a spare move, or one for each switch."""
    return 1 if space.form == SPARES else len(space.switch_worths)


@inline
def after_quiet_move(marks: int, kind: int, space: PackedSpace) -> int:
    """Return the marks after a quiet move, or NO_MOVE if the state has none of that kind.

    The new marks are smaller, and are still their own least image.
    """
    if space.form != SPARES:
        switch = 1 << kind
        return marks ^ switch if marks & switch else NO_MOVE
    side = marks & MOVER
    one_spare = 1 << space.spare_shifts[at(side)]
    counter = (1 << space.spare_shifts[at(side + 1)]) - one_spare
    return _next_turn(marks - one_spare, side, space.players) if marks & counter else NO_MOVE


@inline
def _next_turn(marks: int, side: int, players: int) -> int:
    """Return the marks with the mover, in their lowest bits, changed from `side` to the next."""
    return marks + 1 if side + 1 < players else marks - side
