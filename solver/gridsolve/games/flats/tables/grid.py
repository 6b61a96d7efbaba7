"""The geometry of a grid of dots: masks and mirrors.

    row 2   8  9 10 11      Dot `row * cols + col` is that bit of a mask. A flat is named by its
    row 1   4  5  6  7      left dot and a steep by its lower one. Mirror 1 turns the grid upside
    row 0   0  1  2  3      down, mirror 2 swaps left and right, and mirror 3 does both.

Where the players can trade places, mirrors 4 to 7 do the same and then swap rows with columns.

A mask is a signed 64-bit word, in Python too, so one with dot 63 is negative. Shifting it right
copies that bit into the top row, which does no harm if the result is then cut down to segments.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.size import Size
from gridsolve.games.flats.scaffold.byte_tables import byte_table

Bits = TypeVar("Bits", int, Words)
"""One mask or an array of them. A function of these serves both NumPy and the kernels."""
WORD_BITS = 64
ALL_BITS = -1

# The bits of a mirror's number.
_UPSIDE_DOWN = 1
_LEFT_TO_RIGHT = 2
TRANSPOSE = 4


def signed(mask: int) -> int:
    """Return the low 64 bits of a mask as a signed word."""
    return (mask + 2**63) % 2**64 - 2**63


def bits_of(mask: int) -> Iterator[int]:
    """Yield the index of each set bit, the lowest first."""
    mask %= 2**64
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def mask_of(bits: Iterable[int]) -> int:
    """Return the mask in which these bits are set."""
    return signed(sum(1 << bit for bit in set(bits)))


def bit_count(mask: int) -> int:
    """Return the number of set bits of a signed word."""
    return (mask % 2**64).bit_count()


def bit_counts(masks: Words) -> Words:
    """Return the number of set bits of each signed word."""
    return np.bitwise_count(masks.view(np.uint64)).astype(np.int64)


def around(dots: Bits, cols: int, has_left: int) -> Bits:
    """Return the neighbours of some dots, on a grid of under 64 dots.

    Bits above the top row are for the caller to drop.
    """
    return ((dots << 1) & has_left) | ((dots & has_left) >> 1) | (dots << cols) | (dots >> cols)


def flats_between(dots: Bits, has_left: int) -> Bits:
    """Return the flats that have both ends among some dots."""
    return dots & ((dots & has_left) >> 1)


class DotGrid:
    """The masks and mirrors of one size of grid."""

    def __init__(self, size: Size, transposing: bool = False) -> None:
        self.size = size
        self.cols = size.cols
        self.mirrors = range(2 * TRANSPOSE if transposing else TRANSPOSE)
        self.dots = mask_of(range(size.cells))
        self.has_left = mask_of(dot for dot in range(size.cells) if dot % size.cols)
        """The dots that have a neighbour to their left."""
        self.flats = mask_of(dot - 1 for dot in bits_of(self.has_left))
        self.steeps = mask_of(range(size.cells - size.cols))
        self.corners = mask_of(self.mirror_dot(mirror, 0) for mirror in self.mirrors)

    def around(self, dots: Bits) -> Bits:
        """Return the neighbours of some dots."""
        return around(dots, self.cols, self.has_left) & self.dots

    def within(self, steps: int, dots: int) -> int:
        """Return the dots that are at most so many steps from one of these."""
        for _ in range(steps):
            sideways = ((dots & self.flats) << 1) | ((dots >> 1) & self.flats)
            upright = ((dots & self.steeps) << self.cols) | ((dots >> self.cols) & self.steeps)
            dots |= signed(sideways | upright)
        return dots

    def segments_touching(self, dots: Bits) -> tuple[Bits, Bits]:
        """Return the flats and the steeps that have an end among some dots."""
        flats = (dots | (dots >> 1)) & self.flats
        steeps = (dots | (dots >> self.cols)) & self.steeps
        return flats, steeps

    def mirror_dot(self, mirror: int, dot: int) -> int:
        """Return where a mirror takes a dot."""
        row, col = divmod(dot, self.cols)
        if mirror & _UPSIDE_DOWN:
            row = self.size.rows - 1 - row
        if mirror & _LEFT_TO_RIGHT:
            col = self.cols - 1 - col
        if mirror & TRANSPOSE:
            row, col = col, row
        return row * self.cols + col

    def images(self, dots: int) -> list[int]:
        """Return the image of one mask in each mirror. For one mask this beats `permute`."""
        bytes_of_mask = np.array([dots], "<i8").view(np.uint8)
        parts = self.dot_table[:, np.arange(8), bytes_of_mask]
        images: list[int] = np.bitwise_or.reduce(parts, axis=1).tolist()
        return images

    def mirrors_keeping(self, *masks: int) -> list[int]:
        """Return the mirrors that leave each of some masks as it is."""
        return [
            mirror
            for mirror in self.mirrors
            if all(self.images(mask)[mirror] == mask for mask in masks)
        ]

    def mirror_table(
        self, bits: Iterable[int], destination: Callable[[int, int], int], words: int = 1
    ) -> Words:
        """Return a byte table in which each of these bits goes to `destination(mirror, bit)`.

        For masks of two words, each entry is two words too.
        """
        images = np.zeros((words, len(self.mirrors), words * WORD_BITS), np.int64)
        for bit in bits:
            for mirror in self.mirrors:
                word, place = divmod(destination(mirror, bit), WORD_BITS)
                images[word, mirror, bit] = signed(1 << place)
        tables = [byte_table(word_images, 8 * words) for word_images in images]
        return tables[0] if words == 1 else np.stack(tables, axis=-1)

    @cached_property
    def dot_table(self) -> Words:
        """The byte table that mirrors a mask of dots."""
        return self.mirror_table(range(self.size.cells), self.mirror_dot)
