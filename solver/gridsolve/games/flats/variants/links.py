"""Moves between classes.

A block is the states of one class. A claim takes a whole block into one child class, so the child's class, mirror
and shard are found once, as a link, and what is left for each state is a few operations on its marks.
"""

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.core.kernel import Keys
from gridsolve.games.flats.variants.space import (
    MOVER,
    REACH,
    SIDES,
    SPARES,
    SPENDS,
    TAKEN,
    Space,
    owned_by,
    spread,
)

# The words of a link. START and END bound the parent's block. BEFORE and AFTER are the dots in play, unmirrored,
# and MIRRORS is a mask of those that give the child's class.
SHARD, CHILD, START, END, CLAIM, BEFORE, AFTER, MIRRORS = range(8)
_LINK_WORDS = 8
ANY_SHARD = -1
_SMALL_BLOCK = 32


@kernel
def list_links(keys: Keys, shard: int, target: int, best_only: bool, space: Space) -> Words:
    """The links from some blocks of a shard into a target shard, or into ANY_SHARD.

    With `best_only`, claims that cannot be best are left out.
    """
    claims, count = np.empty(len(space.claims), np.int64), 0
    for claim in range(len(claims)):
        claims[count] = claim
        count += target == ANY_SHARD or _may_lead(space.claims[claim, TAKEN], shard, target, space)
    links, used = np.empty((len(keys.classes) * count, _LINK_WORDS), np.int64), 0
    for block in range(len(keys.classes)):
        before, start, end = keys.classes[block] >> 1, keys.starts[block], keys.starts[block + 1]
        compensation = keys.classes[block] & 1
        movers, singles = _possible_moves(before, keys.marks, start, end, space)
        if space.form != SPARES and best_only:
            # For a margin more dots never hurt, so a pair is at least as good as either of its dots.
            singles = (
                singles[0] & ~spread(space.partners, 0, before),
                singles[1] & ~spread(space.partners, 1, before),
                0,
            )
        for index in range(count):
            claim = claims[at(index)]
            taken, spends = space.claims[at(claim), TAKEN], space.claims[at(claim), SPENDS]
            sides = movers if taken & (taken - 1) else _players_with(taken, singles)
            if (taken & ~before != 0) | (sides & space.claims[at(claim), SIDES] == 0):
                continue
            if space.form == SPARES and spends > compensation:
                continue
            after = before & ~taken
            if space.form == REACH:
                after &= spread(space.neighbours, 0, after)
            least, mirrors = _least_image(after, space)
            if target != ANY_SHARD and least & space.key_dots != target:
                continue
            usable = (
                compensation > spends
                and after & spread(space.neighbours, space.players, after) != 0
            )
            links[used, SHARD], links[used, CHILD] = least & space.key_dots, least << 1 | usable
            links[used, START], links[used, END], links[used, CLAIM] = start, end, claim
            links[used, BEFORE], links[used, AFTER], links[used, MIRRORS] = before, after, mirrors
            used += 1
    return links[:used]


@inline
def _may_lead(taken: int, shard: int, target: int, space: Space) -> bool:
    """Whether taking some dots can leave an image of the target's key dots in play."""
    may_leave = taken | spread(space.neighbours, 0, taken) * (space.form == REACH)
    found = False
    for mirror in range(len(space.dot_mirrors)):
        image = spread(space.dot_mirrors, mirror, target)
        found |= image & ~(shard & ~taken) | shard & ~image & ~may_leave == 0
    return found


@inline
def _possible_moves(
    in_play: int, marks: Words, start: int, end: int, space: Space
) -> tuple[int, tuple[int, int, int]]:
    """A mask of who may be to move in a block, and for each player the dots that they may be able to attach to.

    In a small block most claims are open to no state, and a look at its marks costs less than their links would.
    """
    movers, flats, steeps, slopes = 7, ~in_play, ~in_play, ~in_play
    if space.form == SPARES and end - start <= _SMALL_BLOCK:
        movers = flats = steeps = slopes = 0
        for state in range(start, end):
            mover, planes = marks[at(state)] & MOVER, marks[at(state)] >> space.low_bits
            own = owned_by(mover, planes, planes >> space.dot_count)
            movers |= 1 << mover
            flats, steeps, slopes = (
                flats | own * (mover == 0),
                steeps | own * (mover == 1),
                slopes | own * (mover == 2),
            )
    return movers, (_reach(0, flats, space), _reach(1, steeps, space), _reach(2, slopes, space))


@inline
def _reach(player: int, own: int, space: Space) -> int:
    return (
        spread(space.neighbours, player, own) | space.reach_at_start[player]
        if player < space.players
        else 0
    )


@inline
def _players_with(dot: int, masks: tuple[int, int, int]) -> int:
    return (masks[0] & dot != 0) | (masks[1] & dot != 0) << 1 | (masks[2] & dot != 0) << 2


@inline
def _least_image(dots: int, space: Space) -> tuple[int, int]:
    """By shard and then by class, with a mask of the mirrors that give it."""
    least, mirrors = (dots & space.key_dots) << 32 | dots, 1
    for mirror in range(1, len(space.dot_mirrors)):
        image = spread(space.dot_mirrors, mirror, dots)
        image |= (image & space.key_dots) << 32
        if image < least:
            least, mirrors = image, 0
        mirrors |= (image == least) << mirror
    return least & 0xFFFFFFFF, mirrors
