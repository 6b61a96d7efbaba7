"""A switch is an isolated part that goes whole to whoever plays there first. A state's flags hold them.

bit 9          bits 8 to 1                       bit 0
compensation   bit n: a switch worth n points    Steeps moves
"""

from gridsolve.compiled.bits import highest_bit, lowest_bit, popcount
from gridsolve.compiled.jit import inline

LARGEST_SWITCH = 8
SWITCH_MASK, COMPENSATION = 0b01_1111_1110, 0b10_0000_0000
# The switches whose points have each binary digit.
_WITH_ONE, _WITH_TWO, _WITH_FOUR, _WITH_EIGHT = 0b1010_1010, 0b1100_1100, 0b1111_0000, 1 << 8


@inline
def add_switch(flags: int, points: int) -> tuple[int, int]:
    """The new flags, and what each player banks: equal switches go one to each."""
    return flags ^ 1 << points, points * (flags >> points & 1)


@inline
def take_largest_switch(flags: int) -> tuple[int, int]:
    """The new flags, and its points."""
    points = highest_bit(flags & SWITCH_MASK)
    return flags ^ 1 << points, points


@inline
def switch_total(flags: int) -> int:
    low = popcount(flags & _WITH_ONE) + 2 * popcount(flags & _WITH_TWO)
    return low + 4 * popcount(flags & _WITH_FOUR) + 8 * popcount(flags & _WITH_EIGHT)


@inline
def first_pick_lead(prizes: int) -> int:
    """How far ahead the first to pick ends, when bit n is a prize of n points and both pick the largest."""
    lead = 0
    while prizes:
        lead = lowest_bit(prizes) - lead
        prizes &= prizes - 1
    return lead
