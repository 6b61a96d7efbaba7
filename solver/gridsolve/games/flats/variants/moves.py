"""What moves do to the marks of a block."""

from typing import NamedTuple

from gridsolve.compiled.bits import at, highest_bit, lowest_bit, popcount
from gridsolve.compiled.jit import inline
from gridsolve.core.arrays import Words
from gridsolve.games.flats.variants.links import AFTER, BEFORE, CLAIM, END, MIRRORS, START
from gridsolve.games.flats.variants.space import (
    AT_START,
    ATTACHED,
    MOVER,
    REACH,
    SIDES,
    SPARES,
    TAKEN,
    Space,
    mirror_marks,
    owned_by,
    spread,
)

NO_MOVE = -1


class Moved(NamedTuple):
    """Room for the moves of one link."""

    marks: Words
    """The child's."""
    parents: Words
    gains: Words
    """For a margin: the half segments that the move banks for its player."""


@inline
def play(
    links: Words, link: int, marks: Words, discovering: bool, space: Space, moved: Moved
) -> int:
    """Make a link's move from each state of its block that allows it. Returns their number.

    While `discovering`, a new switch does not cancel an equal one. Either may be taken first, so the table
    needs the state with one of them, and the state with none follows from that.
    """
    if space.form == REACH:
        count = _play_by_reach(links, link, marks, discovering, space, moved)
    else:
        count = _play_by_owners(links, link, marks, space, moved)
    mirrors = links[link, MIRRORS]
    first, others = lowest_bit(mirrors), mirrors & (mirrors - 1)
    for i in range(count if mirrors > 1 else 0):
        least, left = mirror_marks(space.mark_mirrors, first, moved.marks[at(i)]), others
        while left:
            least = min(
                least, mirror_marks(space.mark_mirrors, lowest_bit(left), moved.marks[at(i)])
            )
            left &= left - 1
        moved.marks[at(i)] = least
    return count


@inline
def _play_by_owners(links: Words, link: int, marks: Words, space: Space, moved: Moved) -> int:
    taken, sides = space.claims[links[link, CLAIM], TAKEN], space.claims[links[link, CLAIM], SIDES]
    low, high, after = space.low_bits, space.low_bits + space.dot_count, links[link, AFTER]
    dot, partner = lowest_bit(taken), highest_bit(taken)
    useful_to_flats, useful_to_steeps = (
        spread(space.neighbours, 0, after),
        spread(space.neighbours, 1, after),
    )
    useful_to_slopes = spread(space.neighbours, 2, after) if space.players > 2 else 0
    count = 0
    for parent in range(links[link, START], links[link, END]):
        held = marks[at(parent)]
        side = held & MOVER if space.form == SPARES else lowest_bit(sides)
        in_first, in_second = -((side + 1) & 1), -((side + 1) >> 1)
        first, second = held >> low, held >> high
        own = owned_by(side, first, second)
        segments = (
            popcount(own & space.joins[at(side), at(dot), ATTACHED])
            + space.joins[at(side), at(dot), AT_START]
        )
        if partner != dot:
            segments += popcount(own & space.joins[at(side), at(partner), ATTACHED])
            segments += space.joins[at(side), at(partner), AT_START] + 1
        first, second = first | taken & in_first, second | taken & in_second
        kept = first & ~second & useful_to_flats | second & ~first & useful_to_steeps
        kept |= first & second & useful_to_slopes
        counters = held & ((1 << low) - 1)
        if space.form == SPARES:
            counters = _next_turn(
                counters + ((segments - 1) << space.spare_shifts[at(side)]), side, space.players
            )
        moved.marks[at(count)] = (second & kept) << high | (first & kept) << low | counters
        moved.parents[at(count)], moved.gains[at(count)] = parent, 2 * segments
        count += sides >> side & (segments > 0)
    return count


@inline
def _play_by_reach(
    links: Words, link: int, marks: Words, discovering: bool, space: Space, moved: Moved
) -> int:
    taken, side = (
        space.claims[links[link, CLAIM], TAKEN],
        lowest_bit(space.claims[links[link, CLAIM], SIDES]),
    )
    low, high, after = space.low_bits, space.low_bits + space.dot_count, links[link, AFTER]
    own, other = (high, low) if side else (low, high)
    tested, needed, worth = taken << own, taken << own, space.worth[lowest_bit(taken)]
    if popcount(taken) == 2:
        # A pair within reach leads to nothing that its dots do not lead to one by one.
        tested, needed, worth = tested * discovering, 0, worth + space.worth[highest_bit(taken)]
    touched, count = spread(space.neighbours, 0, taken) << own, 0
    for parent in range(links[link, START], links[link, END]):
        held = marks[at(parent)]
        moved.marks[at(count)], moved.parents[at(count)], moved.gains[at(count)] = (
            held | touched,
            parent,
            worth,
        )
        count += held & tested == needed
    lone = links[link, BEFORE] & ~taken & ~after
    while lone:
        dot = lowest_bit(lone)
        lone &= lone - 1
        switch, worth = space.switch_of[dot], space.worth[dot]
        for i in range(count):
            # The mover reaches the dot, since they took its last free neighbour.
            child = moved.marks[at(i)]
            contested = -(child >> (other + dot) & 1)
            moved.marks[at(i)] = (
                child | switch & contested if discovering else child ^ switch & contested
            )
            moved.gains[at(i)] += worth & ~contested
    kept = after << high | after << low | (1 << low) - 1
    for i in range(count):
        moved.marks[at(i)] &= kept
    return count


@inline
def quiet_moves(space: Space) -> int:
    """How many kinds of move leave the class and the planes as they are: a spare move, or each switch."""
    return 1 if space.form == SPARES else len(space.switch_worths)


@inline
def after_quiet_move(marks: int, kind: int, space: Space) -> int:
    """Smaller marks, which are still their own least image, or NO_MOVE."""
    if space.form != SPARES:
        return marks ^ 1 << kind if marks >> kind & 1 else NO_MOVE
    side = marks & MOVER
    one, past = 1 << space.spare_shifts[at(side)], 1 << space.spare_shifts[at(side + 1)]
    return _next_turn(marks - one, side, space.players) if marks & (past - one) else NO_MOVE


@inline
def _next_turn(marks: int, side: int, players: int) -> int:
    return marks + 1 if side + 1 < players else marks - side
