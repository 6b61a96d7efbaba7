"""Switches: isolated parts of the board that go whole to whoever plays there first.

Only the points of a switch matter, and two equal switches cancel, since each player gets one. So
they are taken off the board, and a state's flags hold at most one of each worth:

    bit 9          bits 8 to 1                       bit 0
    compensation   bit n: a switch worth n points    Steeps moves
"""

from gridsolve.compiled.bits import highest_bit, lowest_bit, popcount
from gridsolve.compiled.jit import inline

LARGEST_SWITCH = 8
SWITCH_MASK = 0b01_1111_1110
COMPENSATION = 0b10_0000_0000
# These select the switches whose points have each binary digit.
_WITH_ONE = 0b0_1010_1010
_WITH_TWO = 0b0_1100_1100
_WITH_FOUR = 0b0_1111_0000
_WITH_EIGHT = 0b1_0000_0000


@inline
def add_switch(flags: int, points: int) -> tuple[int, int]:
    """Return the new flags, and what each player banks if an equal switch cancels this one."""
    return flags ^ (1 << points), points * ((flags >> points) & 1)


@inline
def take_largest_switch(flags: int) -> tuple[int, int]:
    """Return the flags without their largest switch, and the points of that switch."""
    points = highest_bit(flags & SWITCH_MASK)
    return flags ^ (1 << points), points


@inline
def switch_total(flags: int) -> int:
    """Return the points of all the switches together."""
    low = popcount(flags & _WITH_ONE) + 2 * popcount(flags & _WITH_TWO)
    return low + 4 * popcount(flags & _WITH_FOUR) + 8 * popcount(flags & _WITH_EIGHT)


@inline
def first_pick_lead(prizes: int) -> int:
    """Return how far ahead the first player ends, if the two take turns to pick the largest prize.

    Bit n of `prizes` stands for a prize of n points.
    """
    lead = 0
    while prizes:
        lead = lowest_bit(prizes) - lead
        prizes &= prizes - 1
    return lead
