"""Compiled forms of what kernels need from `grid` and `partition`: neighbours, and shards."""

from gridsolve.compiled.bits import popcount
from gridsolve.compiled.jit import inline
from gridsolve.games.flats.tables import grid
from gridsolve.games.flats.tables.partition import KeyDots

ANYWHERE = -1
"""In place of a shard that moves must lead into, this lets them lead into any."""

around = inline(grid.around)
flats_between = inline(grid.flats_between)


@inline
def key_dots_of(in_play: int, keys: KeyDots) -> int:
    """Return the key dots that count as in play."""
    return (in_play & keys.dots) | (around(in_play, keys.cols, keys.has_left) & keys.corners)


@inline
def shard_mask(in_play: int, keys: KeyDots) -> int:
    """Return the shard of a state, before mirroring. It has no branch, so its callers vectorise."""
    has_quorum = int(popcount(in_play & keys.group) >= keys.quorum)
    return key_dots_of(in_play, keys) | (keys.group & -has_quorum)
