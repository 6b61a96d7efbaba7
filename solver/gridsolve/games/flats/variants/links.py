"""Compiled moves of any variant between whole classes.

`scaffold/blocks.py` says what blocks and links are. Here a link is one claim from one block, and it
has already found its child's class, shard and mirrors.
"""

import numpy as np

from gridsolve.compiled.bits import at
from gridsolve.compiled.jit import inline, kernel
from gridsolve.core.arrays import Words
from gridsolve.core.kernel import Keys
from gridsolve.games.flats.definitions import FLATS, SLOPES, STEEPS
from gridsolve.games.flats.scaffold.blocks import CHILD, END, START
from gridsolve.games.flats.variants.space import (
    MOVER,
    REACH,
    SIDES,
    SPARES,
    SPENDS,
    TAKEN,
    PackedSpace,
    look_up_dots,
    owned_by,
)

# The words of a link, after CHILD, START and END: the child's shard, the claim's row, the dots in
# play before and after it (unmirrored), and a mask of the mirrors that give the child's class.
SHARD, CLAIM, BEFORE, AFTER, MIRRORS = range(END + 1, END + 6)
_LINK_WORDS = MIRRORS + 1
ANY_SHARD = -1
_SMALL_BLOCK = 32
_EVERY_PLAYER = 0b111
_HALF_WORD = 0xFFFFFFFF


@kernel
def list_links(keys: Keys, shard: int, target: int, best_only: bool, space: PackedSpace) -> Words:
    """Return the links from some blocks of a shard into a target shard, or into ANY_SHARD.

    With `best_only`, claims that cannot be best are left out.
    """
    claims = np.empty(len(space.claims), np.int64)
    claim_count = 0
    for claim in range(len(claims)):
        if target == ANY_SHARD or _may_lead(space.claims[claim, TAKEN], shard, target, space):
            claims[claim_count] = claim
            claim_count += 1

    links = np.empty((len(keys.classes) * claim_count, _LINK_WORDS), np.int64)
    used = 0
    for block in range(len(keys.classes)):
        before = keys.classes[block] >> 1
        compensation = keys.classes[block] & 1
        start = keys.starts[block]
        end = keys.starts[block + 1]
        movers, singles = _possible_moves(before, keys.marks, start, end, space)
        if space.form != SPARES and best_only:
            # For a margin more dots never hurt, so a pair is as good as either of its dots.
            flats_singles = singles[FLATS] & ~look_up_dots(space.partners, FLATS, before)
            steeps_singles = singles[STEEPS] & ~look_up_dots(space.partners, STEEPS, before)
            singles = flats_singles, steeps_singles, 0

        for index in range(claim_count):
            claim = claims[at(index)]
            taken = space.claims[at(claim), TAKEN]
            spends = space.claims[at(claim), SPENDS]
            is_pair = taken & (taken - 1)
            sides = movers if is_pair else _players_with(taken, singles)
            if ((taken & ~before) != 0) | ((sides & space.claims[at(claim), SIDES]) == 0):
                continue
            if space.form == SPARES and spends > compensation:
                continue
            after = before & ~taken
            if space.form == REACH:
                after &= look_up_dots(space.neighbours, FLATS, after)
            least, mirrors = _least_image(after, space)
            if target != ANY_SHARD and (least & space.key_dots) != target:
                continue
            usable = compensation > spends and _has_stray(after, space)
            links[used, CHILD] = (least << 1) | usable
            links[used, START] = start
            links[used, END] = end
            links[used, SHARD] = least & space.key_dots
            links[used, CLAIM] = claim
            links[used, BEFORE] = before
            links[used, AFTER] = after
            links[used, MIRRORS] = mirrors
            used += 1
    return links[:used]


@inline
def _has_stray(in_play: int, space: PackedSpace) -> bool:
    """Return whether the compensation could join two of some dots."""
    return (in_play & look_up_dots(space.neighbours, space.players, in_play)) != 0


@inline
def _may_lead(taken: int, shard: int, target: int, space: PackedSpace) -> bool:
    """Return whether taking some dots can leave an image of the target's key dots in play."""
    may_leave = taken
    if space.form == REACH:
        may_leave |= look_up_dots(space.neighbours, FLATS, taken)
    for mirror in range(space.mirror_count):
        image = look_up_dots(space.dot_mirrors, mirror, target)
        lacking = image & ~(shard & ~taken)
        left_over = shard & ~image & ~may_leave
        if not lacking | left_over:
            return True
    return False


@inline
def _possible_moves(
    in_play: int, marks: Words, start: int, end: int, space: PackedSpace
) -> tuple[int, tuple[int, int, int]]:
    """Return a mask of who may be to move in a block, and the dots that each may be able to attach.

    In a small block most claims are open to no state, and a look at its marks costs less than their
    links would. In a large one, any dot that is out of play is taken to be anyone's.
    """
    movers = _EVERY_PLAYER
    flats = steeps = slopes = ~in_play
    if space.form == SPARES and end - start <= _SMALL_BLOCK:
        movers = flats = steeps = slopes = 0
        for state in range(start, end):
            mover = marks[at(state)] & MOVER
            planes = marks[at(state)] >> space.low_bits
            own = owned_by(mover, planes, planes >> space.dot_count)
            movers |= 1 << mover
            # Movers come at random, so these multiply and do not branch.
            flats |= own * (mover == FLATS)
            steeps |= own * (mover == STEEPS)
            slopes |= own * (mover == SLOPES)
    flats_reach = _reach(FLATS, flats, space)
    steeps_reach = _reach(STEEPS, steeps, space)
    slopes_reach = _reach(SLOPES, slopes, space)
    return movers, (flats_reach, steeps_reach, slopes_reach)


@inline
def _reach(player: int, own: int, space: PackedSpace) -> int:
    """Return the dots that a player can attach to, from these and from their dots of the start."""
    if player >= space.players:
        return 0
    return int(look_up_dots(space.neighbours, player, own) | space.reach_at_start[player])


@inline
def _players_with(dot: int, masks: tuple[int, int, int]) -> int:
    """Return a mask of the players whose own mask has a dot."""
    flats, steeps, slopes = masks
    return ((flats & dot) != 0) | (((steeps & dot) != 0) << 1) | (((slopes & dot) != 0) << 2)


@inline
def _least_image(dots: int, space: PackedSpace) -> tuple[int, int]:
    """Return the least image by shard and then by class, and a mask of the mirrors that give it."""
    # With the shard in the upper half of a word, one comparison does for both.
    least = ((dots & space.key_dots) << 32) | dots
    mirrors = 1
    for mirror in range(1, space.mirror_count):
        image = look_up_dots(space.dot_mirrors, mirror, dots)
        image |= (image & space.key_dots) << 32
        if image < least:
            least = image
            mirrors = 0
        mirrors |= (image == least) << mirror
    return least & _HALF_WORD, mirrors
