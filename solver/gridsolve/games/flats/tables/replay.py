"""Plays many move lists at once with NumPy, for batch lookups.

It takes only the plainest notation and explains nothing. A list that it cannot read, or that breaks
a rule, is called doubtful, and is left for `Board.play`.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Array, Words
from gridsolve.core.notation import is_upright, pair_names
from gridsolve.games.flats.board import STEEPS, Board
from gridsolve.games.flats.tables.grid import signed


def replay(start: Board, texts: Sequence[str]) -> tuple[Words, NDArray[np.bool_]]:
    """Return the positions that move lists lead to, and which of the lists are doubtful.

    The positions are four rows: Flats's dots, Steeps's dots, the compensation left, and the mover.
    """
    names = pair_names(start.size)
    moves, lengths = _number_moves(texts, names.values())
    first_moves = np.cumsum(lengths) - lengths
    # These two have a last entry for a word that names no segment.
    ends_of = np.array([*(signed((1 << first) | (1 << second)) for first, second in names), 0])
    is_steep = np.array([*(is_upright(pair, start.size) for pair in names), False])

    dots = np.zeros((2, len(texts)), np.int64)
    drawn = np.zeros((2, len(texts)), np.int64)  # The flats and the steeps, by their first dots.
    compensation = np.full(len(texts), start.compensation_left)
    doubtful = lengths > len(names)
    playing = np.flatnonzero(~doubtful)
    for ply in range(len(names)):
        playing = playing[lengths[playing] > ply]
        mover = ply % 2
        move = moves[first_moves[playing] + ply]
        ends = ends_of[move]
        direction = is_steep[move].astype(np.intp)
        first_dot = ends & -ends

        # A stray segment is neither of the mover's own kind nor attached to one of their dots.
        stray = direction != mover
        if start.variant.attached:
            stray &= (ends & dots[mover, playing]) == 0
        is_drawn = (first_dot & drawn[direction, playing]) != 0
        touches_rival = (ends & dots[1 - mover, playing]) != 0
        may_stray = compensation[playing] & (mover == STEEPS)
        doubtful[playing] |= (ends == 0) | is_drawn | touches_rival | (stray & ~may_stray)

        compensation[playing] &= ~stray
        drawn[direction, playing] |= first_dot
        dots[mover, playing] |= ends
    return np.stack([*dots, compensation, lengths % 2]), doubtful


def _number_moves(texts: Sequence[str], names: Collection[str]) -> tuple[Array, Words]:
    """Return the moves of all the lists, end to end, and the length of each list.

    A move is its index among `names`, or `len(names)` if it is not one of them.
    """
    numbers = defaultdict(lambda: len(names), {name: number for number, name in enumerate(names)})
    lengths = np.empty(len(texts), np.int64)

    def split_and_measure(index: int, text: str) -> list[str]:
        words = text.split()
        lengths[index] = len(words)
        return words

    # The words stream through, since a list of them all would be far larger than the texts.
    words = itertools.chain.from_iterable(map(split_and_measure, itertools.count(), texts))
    return np.fromiter(map(numbers.__getitem__, words), np.int16), lengths
