"""The weights of the move order, fitted as in fitting.py. They affect the speed, and never an answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

POINT = 256
"""Estimates count in this fraction of a point."""


class Weights(NamedTuple):
    """One of each for every feature: a line for the mover's, one for the opponent's, and one for the rest."""

    share: tuple[int, ...]
    work: tuple[int, ...]

    def packed(self) -> NDArray[np.int64]:
        """As the kernel takes them: the share's in the upper half of a word."""
        return np.array([(share << 32) + work for share, work in zip(*self, strict=True)], np.int64)


# fmt: off
_STRAIGHT = Weights(
    share=(
        -45, 33, 3, 10, -17, -38, -7, 19, 3, 7, 0, 5, -78, 93, 61, 123,
        9, -5, -2, -2, 41, 67, 7, -14, 3, -3, -8, -2, 82, 93, 31, 35,
        2, 10, -9, -139, -13, 6, 5, 0, 128, 93,
    ),
    work=(
        -9, 6, 12, -4, -31, 0, -5, -6, -9, -8, 12, -3, 45, 78, 15, -89,
        28, -28, 10, -6, -8, -9, -15, 15, -16, 6, 5, -8, 0, 78, -60, -60,
        1, -61, -16, 79, -30, 19, -44, 0, 21, 0,
    ),
)
_ARTICULATED = Weights(
    share=(
        93, 5, -67, 10, 8, 105, -99, 52, 52, 65, -31, 23, 48, 16, 78, -9,
        -36, -27, -17, -47, 21, -55, 93, -50, -50, -40, -12, -33, -120, -30, 159, -13,
        -11, 103, 776, -967, 7, -5, 66, -20, 127, 237,
    ),
    work=(
        65, 4, 5, 14, -7, -48, -14, 3, 3, -23, 5, 22, 2, -7, 96, -4,
        30, -20, -4, -3, -4, 39, 13, -11, -11, -8, -3, -12, 9, 14, -239, 4,
        6, -16, 185, 339, -7, 10, -93, 4, 15, 42,
    ),
)
# fmt: on


def weights_for(articulated: bool) -> Weights:
    return _ARTICULATED if articulated else _STRAIGHT
