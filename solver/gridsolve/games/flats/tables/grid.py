"""The geometry of a grid of dots: masks and mirrors.

    row 2   8  9 10 11      Dot `row * cols + col` is that bit of a mask. A flat is named by its
    row 1   4  5  6  7      left dot and a steep by its lower one. Mirror 1 turns the grid upside
    row 0   0  1  2  3      down, mirror 2 swaps left and right, and mirror 3 does both.

Where the players can trade places, mirrors 4 to 7 do the same and then swap rows with columns.

A mask is a signed 64-bit word, in Python too, so one with dot 63 is negative. Shifting it right copies that bit into
the top row, which does no harm wherever the result is then cut down to segments.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from gridsolve.core.arrays import Words
from gridsolve.core.size import Size

Bits = TypeVar("Bits", int, Words)
WORD_BITS = 64
TRANSPOSE = 4


def signed(mask: int) -> int:
    return (mask + 2**63) % 2**64 - 2**63


def bits_of(mask: int) -> Iterator[int]:
    mask %= 2**64
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def mask_of(bits: Iterable[int]) -> int:
    return signed(sum(1 << bit for bit in set(bits)))


def size_of(mask: int) -> int:
    return (mask % 2**64).bit_count()


def count(masks: Words) -> Words:
    return np.bitwise_count(masks.view(np.uint64)).astype(np.int64)


def around(dots: Bits, cols: int, has_left: int) -> Bits:
    """The neighbours of some dots, for grids of under 64. Bits above the top row are for the caller to drop."""
    return (dots << 1) & has_left | (dots & has_left) >> 1 | dots << cols | dots >> cols


def permute(table: Words, words: Words) -> Words:
    """Move the bits of each word a byte at a time. The table's leading axes lead the result."""
    moved: Words = table[..., 0, :].take(words & 255, axis=-1)
    for byte in range(1, 8):
        if (part := words >> 8 * byte).any():
            moved |= table[..., byte, :].take(part & 255, axis=-1)
    return moved


class Grid:
    def __init__(self, size: Size, transposing: bool = False) -> None:
        self.size, self.cols = size, size.cols
        self.mirrors = range(2 * TRANSPOSE if transposing else TRANSPOSE)
        self.dots = mask_of(range(size.cells))
        self.has_left = mask_of(dot for dot in range(size.cells) if dot % size.cols)
        self.flats = mask_of(dot - 1 for dot in bits_of(self.has_left))
        self.steeps = mask_of(range(size.cells - size.cols))
        self.corners = mask_of(self.mirror_dot(mirror, 0) for mirror in self.mirrors)

    def around(self, dots: Bits) -> Bits:
        return around(dots, self.cols, self.has_left) & self.dots

    def within(self, steps: int, dots: int) -> int:
        """The dots that are at most so many steps from one of these."""
        for _ in range(steps):
            sideways = (dots & self.flats) << 1 | dots >> 1 & self.flats
            dots |= signed(
                sideways | (dots & self.steeps) << self.cols | dots >> self.cols & self.steeps
            )
        return dots

    def mirror_dot(self, mirror: int, dot: int) -> int:
        row, col = divmod(dot, self.cols)
        if mirror & 1:
            row = self.size.rows - 1 - row
        if mirror & 2:
            col = self.cols - 1 - col
        return col * self.cols + row if mirror & TRANSPOSE else row * self.cols + col

    def images(self, dots: int) -> list[int]:
        """In each mirror."""
        parts = self.dot_table[:, np.arange(8), np.array([dots], "<i8").view(np.uint8)]
        images: list[int] = np.bitwise_or.reduce(parts, axis=1).tolist()
        return images

    def mirrors_keeping(self, *masks: int) -> list[int]:
        return [
            mirror
            for mirror in self.mirrors
            if all(self.images(mask)[mirror] == mask for mask in masks)
        ]

    def mirror_table(
        self, bits: Iterable[int], destination: Callable[[int, int], int], words: int = 1
    ) -> Words:
        """For `permute`, by mirror: each of these bits goes to `destination(mirror, bit)`.

        For masks of two words, each entry is two words too.
        """
        images = np.zeros((len(self.mirrors), words * WORD_BITS, words), np.int64)
        for bit in bits:
            for mirror in self.mirrors:
                word, place = divmod(destination(mirror, bit), WORD_BITS)
                images[mirror, bit, word] = signed(1 << place)
        bits_of_byte = np.arange(256)[:, None] >> np.arange(8) & 1
        table: Words = bits_of_byte @ images.reshape(len(self.mirrors), -1, 8, words)
        return table[..., 0].copy() if words == 1 else table

    @cached_property
    def dot_table(self) -> Words:
        return self.mirror_table(range(self.size.cells), self.mirror_dot)
