"""Moves between classes.

A block is the states of one class. A claim takes a whole block into one child class, so the child's class, mirror
and shard are found once, as a link, and what is left for each state is a few operations on its marks.
"""

import numpy as np

from gridsolve.compiled.bits import lowest_bit
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.games.flats.counting.space import (
    ANYWHERE,
    AT_START,
    ATTACHED,
    REACH,
    SIDES,
    SPARES,
    SPENDS,
    TAKEN,
    Space,
    spread,
)

# The words of a link. START and END bound the parent's block. BEFORE and AFTER are the dots in play, unmirrored,
# and MIRRORS is a mask of those that give the child's class.
SHARD, CHILD, START, END, CLAIM, BEFORE, AFTER, MIRRORS = range(8)
_LINK_WORDS = 8
ANY_SHARD = -1


@kernel
def list_links(classes: Words, starts: Words, shard: int, target: int, best_only: bool, space: Space) -> Words:
    """The links from some classes of a shard into a target shard, or into ANY_SHARD.

    With `best_only`, claims that cannot be best are left out.
    """
    claims, count = np.empty(len(space.claims), np.int64), 0
    for claim in range(len(claims)):
        claims[count] = claim
        count += target == ANY_SHARD or _may_lead(space.claims[claim, TAKEN], shard, target, space)
    links, used = np.empty((len(classes) * count, _LINK_WORDS), np.int64), 0
    for block in range(len(classes)):
        before, compensation = classes[block] >> 1, classes[block] & 1
        for index in range(count):
            claim = claims[index]
            taken, spends = space.claims[claim, TAKEN], space.claims[claim, SPENDS]
            if taken & ~before or spends > compensation:
                continue
            if not taken & (taken - 1) and not _may_attach(claim, before, best_only, space):
                continue
            after = before & ~taken
            if space.form == REACH:
                after &= spread(space.neighbours, 0, after)
            least, mirrors = _least_image(after, space)
            if target != ANY_SHARD and least & space.key_dots != target:
                continue
            usable = compensation > spends and after & spread(space.neighbours, space.players, after) != 0
            links[used, SHARD], links[used, CHILD] = least & space.key_dots, least << 1 | usable
            links[used, START], links[used, END], links[used, CLAIM] = starts[block], starts[block + 1], claim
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
def _may_attach(claim: int, in_play: int, best_only: bool, space: Space) -> bool:
    """Whether a player may have a dot from which to take this single one."""
    dot, found = lowest_bit(space.claims[claim, TAKEN]), False
    for player in range(space.players):
        # For a margin more dots never hurt, so a pair is at least as good as either of its dots.
        beaten = best_only and space.form != SPARES and space.joins[player, dot, ANYWHERE] & in_play != 0
        if space.claims[claim, SIDES] >> player & 1 and not beaten:
            found |= space.joins[player, dot, ATTACHED] & ~in_play | space.joins[player, dot, AT_START] != 0
    return found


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
