"""A variant on a grid as a graph, which says which dots each player may join.

Nothing else in this package knows of directions, which is why a new variant needs only its data.
"""

import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.notation import Direction, pair_directions
from gridsolve.core.size import Size
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.definitions import Variant


class Graph(NamedTuple):
    """Adjacency matrices over the dots."""

    anywhere: Words
    """For each player, what they may draw between two free dots."""
    attached: Words
    """For each player, what they may draw from a dot of their own."""
    stray: Words
    """What the compensation lets Steeps draw between two free dots."""

    @property
    def is_shared(self) -> bool:
        """Whether all players attach in the same ways. Then a dot is worth the same to each."""
        return bool((self.attached == self.attached[0]).all())

    def among(self, dots: Words) -> "Graph":
        """Return the graph of only these dots, numbered in this order."""
        return Graph(*(matrix[..., dots, :][..., dots] for matrix in self))


@functools.cache
def graph_of(variant: Variant, size: Size) -> Graph:
    def joining(directions: Collection[Direction]) -> Words:
        matrix = np.zeros((size.cells, size.cells), np.int64)
        for (first, second), direction in pair_directions(size, diagonals=True).items():
            matrix[first, second] = matrix[second, first] = direction in directions
        return matrix

    return Graph(
        anywhere=np.array([joining(own) for own in variant.own]),
        attached=np.array([joining(own | variant.attached) for own in variant.own]),
        stray=joining([Direction.FLAT] if variant.compensation else []),
    )


class Holdings(NamedTuple):
    """What the players have in some positions.

    The axes are player, position and dot, or those of them that apply.
    """

    owned: Words
    free: Words
    touching: Words
    """How many segments the player may draw from their own dots to this one."""
    inner: Words
    """How many segments lie between the player's own dots, drawn or not."""
    spare: Words
    """How many of those are not drawn."""


def holdings_of(graph: Graph, boards: Sequence[Board]) -> Holdings:
    players, cells = graph.attached.shape[:2]
    # The holes ride along as if they were one more player's dots.
    masks = np.array([(*board.dots, board.setup.holes) for board in boards], np.uint64)
    masks = masks.reshape(-1, players + 1).T
    taken = ((masks[..., None] >> np.arange(cells, dtype=np.uint64)) & 1).astype(np.int64)
    owned = taken[:players]
    touching = owned @ graph.attached
    inner = (touching * owned).sum(axis=2) // 2
    drawn = np.array([board.segment_counts() for board in boards], np.int64).reshape(-1, players).T
    return Holdings(owned, 1 - taken.sum(axis=0), touching, inner, inner - drawn)


def as_masks(bits: Words) -> Words:
    """Pack the ones and zeros along the last axis into words."""
    masks: Words = bits @ (1 << np.arange(bits.shape[-1]))
    return masks
