"""The dots of one grid and the segments between them, as masks."""

import functools
from typing import NamedTuple

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.size import Size
from gridsolve.games.flats.definitions import Variant
from gridsolve.games.flats.variants.graph import graph_of
from gridsolve.games.flats.view import mirror_maps


class Links(NamedTuple):
    """A set of segments, grouped by the distance in bits between their two dots."""

    steps: tuple[int, ...]
    starts: tuple[int, ...]
    """For each step, the lower dots of the segments."""

    def beside(self, dots: int) -> int:
        """Return the dots that a segment joins to one of these."""
        joined = 0
        for step, starts in zip(self.steps, self.starts, strict=True):
            joined |= ((dots & starts) << step) | ((dots >> step) & starts)
        return joined

    def count_within(self, dots: int) -> int:
        """Return how many segments have both ends among these dots."""
        pairs = zip(self.steps, self.starts, strict=True)
        return sum((dots & (dots >> step) & starts).bit_count() for step, starts in pairs)


class Grid(NamedTuple):
    """A `Graph` as masks, without the dots that are holes."""

    dots: int
    anywhere: list[Links]
    attached: list[Links]
    stray: Links
    joined: Links
    """What anyone may draw."""
    degrees: list[int]
    """For each dot, the most segments that one player may draw to it."""
    is_shared: bool
    mirrors: list[list[int]]
    """Where each dot goes, in each mirror that keeps the graph."""


@functools.lru_cache(maxsize=16)
def grid_of(variant: Variant, size: Size, holes: int) -> Grid:
    graph = graph_of(variant, size)
    exists = np.array([not (holes >> dot) & 1 for dot in range(size.cells)], np.int64)
    anywhere, attached, stray = (matrix * exists * exists[:, None] for matrix in graph)
    joined = attached.max(axis=0)
    lower_dots, upper_dots = np.nonzero(np.triu(joined))
    steps = tuple(np.unique(upper_dots - lower_dots).tolist())

    def links_of(matrix: Words) -> Links:
        lower_ends = (np.flatnonzero(np.diagonal(matrix, step)).tolist() for step in steps)
        return Links(steps, tuple(sum(1 << dot for dot in ends) for ends in lower_ends))

    def keeps_graph(mirror: list[int]) -> bool:
        matrices = (*anywhere, *attached, stray)
        keeps_segments = all((one[mirror][:, mirror] == one).all() for one in matrices)
        return keeps_segments and image_in(holes, mirror) == holes

    return Grid(
        dots=((1 << size.cells) - 1) & ~holes,
        anywhere=[*map(links_of, anywhere)],
        attached=[*map(links_of, attached)],
        stray=links_of(stray),
        joined=links_of(joined),
        degrees=attached.sum(axis=2).max(axis=0).tolist(),
        is_shared=graph.is_shared,
        mirrors=[*filter(keeps_graph, mirror_maps(size))],
    )


def image_in(dots: int, mirror: list[int]) -> int:
    """Return a mask's image in a mirror, which is given as where each dot goes."""
    image = 0
    while dots:
        image |= 1 << mirror[dots.bit_length() - 1]
        dots ^= 1 << (dots.bit_length() - 1)
    return image
