"""Plays many move lists at once with NumPy, for batch lookups."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.arrays import Words
from gridsolve.core.notation import is_upright, pair_names
from gridsolve.games.flats.board import STEEPS, Board
from gridsolve.games.flats.tables.grid import signed


def replay(start: Board, texts: Sequence[str]) -> tuple[Words, NDArray[np.bool_]]:
    """Each position's two masks of dots, compensation left and mover, and which positions are doubtful.

    Doubtful ones are not in the plainest notation, or break a rule. They are for `Board.play`.
    """
    names = pair_names(start.size)
    numbers = defaultdict(
        lambda: len(names), {name: number for number, name in enumerate(names.values())}
    )
    ends = np.array([*(signed(1 << first | 1 << second) for first, second in names), 0])
    upright = np.array([*(is_upright(pair, start.size) for pair in names), False])

    lengths = np.empty(len(texts), np.int64)

    def words(index: int, text: str) -> list[str]:
        lengths[index] = len(moves := text.split())
        return moves

    everything = itertools.chain.from_iterable(map(words, itertools.count(), texts))
    moves = np.fromiter(map(numbers.__getitem__, everything), np.int16)
    firsts = np.cumsum(lengths) - lengths

    dots = np.zeros((2, len(texts)), np.int64)
    drawn = np.zeros((2, len(texts)), np.int64)  # flats and steeps, each by its first dot
    compensation = np.full(len(texts), start.compensation_left)
    doubtful = lengths > len(names)
    playing = np.flatnonzero(~doubtful)
    for ply in range(len(names)):
        playing = playing[lengths[playing] > ply]
        move, mover = moves[firsts[playing] + ply], ply % 2
        touched, direction = ends[move], upright[move].astype(np.intp)
        segment = touched & -touched
        stray = (direction != mover) & ~(
            bool(start.variant.attached) & (touched & dots[mover, playing] != 0)
        )
        doubtful[playing] |= (
            (touched == 0)
            | (segment & drawn[direction, playing] != 0)
            | (touched & dots[1 - mover, playing] != 0)
            | stray & ~(compensation[playing] & (mover == STEEPS))
        )
        compensation[playing] &= ~stray
        drawn[direction, playing] |= segment
        dots[mover, playing] |= touched
    return np.stack([*dots, compensation, lengths % 2]), doubtful
