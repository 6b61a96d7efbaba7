"""The geometry of a grid of dots: masks, mirrors, and the key dots that name a state's shard.

    row 2   8  9 10 11      Dot `row * cols + col` is that bit of a mask. A flat is named by its
    row 1   4  5  6  7      left dot and a steep by its lower one. Mirror 1 turns the grid upside
    row 0   0  1  2  3      down, mirror 2 swaps left and right, and mirror 3 does both.

Where the players can trade places, mirrors 4 to 7 do the same and then swap rows with columns.

A shard holds the states in which the same key dots are still in play, up to the mirrors. The key dots
lie near the corners, where a move takes few of them, so each shard leads to only a dozen others.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from gridsolve.core.arrays import Array, Words
from gridsolve.core.size import Size

Bits = TypeVar("Bits", int, Words)
MIRRORS = range(4)
TRANSPOSE = 4


def bits_of(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def mask_of(bits: Iterable[int]) -> int:
    return sum(1 << bit for bit in set(bits))


def count(masks: Words) -> Words:
    return np.bitwise_count(masks).astype(np.int64)


def around(dots: Bits, cols: int, has_left: int) -> Bits:
    """The neighbours of some dots. Bits above the top row are for the caller to drop."""
    return (dots << 1) & has_left | (dots & has_left) >> 1 | dots << cols | dots >> cols


def permute(table: Words, words: Words) -> Words:
    """Move the bits of each word a byte at a time. The table's leading axes lead the result."""
    moved: Words = table[..., 0, words & 255]
    for byte in range(1, 8):
        moved |= table[..., byte, words >> 8 * byte & 255]
    return moved


class Partition:
    def __init__(self, size: Size, key_dot_count: int = 0, transposing: bool = False) -> None:
        self.size = size
        self.mirrors = range(2 * TRANSPOSE) if transposing else MIRRORS
        self.cols = size.cols
        self.dots = (1 << size.cells) - 1
        self.has_left = mask_of(dot for dot in range(size.cells) if dot % size.cols)
        self.flats = self.has_left >> 1
        self.steeps = self.dots >> size.cols
        self.key_dots = self._nearest_the_corners(key_dot_count)

    def around(self, dots: Bits) -> Bits:
        return around(dots, self.cols, self.has_left) & self.dots

    def mirror_dot(self, mirror: int, dot: int) -> int:
        row, col = divmod(dot, self.cols)
        if mirror & 1:
            row = self.size.rows - 1 - row
        if mirror & 2:
            col = self.cols - 1 - col
        return col * self.cols + row if mirror & TRANSPOSE else row * self.cols + col

    def mirror(self, mirror: int, dots: int) -> int:
        return mask_of(self.mirror_dot(mirror, dot) for dot in bits_of(dots))

    def mirror_table(self, bits: int, destination: Callable[[int, int], int]) -> Words:
        """For `permute`, by mirror: each of these bits goes to `destination(mirror, bit)`."""
        images = np.zeros((len(self.mirrors), 64), np.int64)
        for bit in bits_of(bits):
            images[:, bit] = [1 << destination(mirror, bit) for mirror in self.mirrors]
        bits_of_byte = np.arange(256) >> np.arange(8)[:, None] & 1
        return images.reshape(-1, 8, 8) @ bits_of_byte

    @cached_property
    def dot_table(self) -> Words:
        return self.mirror_table(self.dots, self.mirror_dot)

    def shard_of(self, in_play: int) -> int:
        return min(self.mirror(mirror, in_play & self.key_dots) for mirror in self.mirrors)

    def layer(self, shard: int) -> int:
        return (self.key_dots & ~shard).bit_count()

    def approaches(self, parent: int, child: int) -> list[tuple[int, int]]:
        """Each mirror in which one shard may lead to another, with the key dots that must then leave play."""
        images = ((mirror, self.mirror(mirror, parent)) for mirror in self.mirrors)
        return [
            (mirror, image & ~child)
            for mirror, image in images
            if image & child == child and (image == child) == (parent == child)
        ]

    def symmetries(self, shard: int) -> int:
        """The mirrors other than 0 that leave a shard as it is, as a mask."""
        return mask_of(mirror for mirror in self.mirrors[1:] if self.mirror(mirror, shard) == shard)

    def least_image(self, in_play: Words, classes: Words, marks: Words) -> tuple[Words, Words, Words, Array]:
        """Each state's least image by shard, then by class, then by marks, and whether that is transposed."""
        words: list[Any] = [permute(self.dot_table, in_play & self.key_dots), classes, marks]
        beaten = np.zeros(classes.shape, bool)
        for index, images in enumerate(words):
            words[index] = np.where(beaten, np.iinfo(np.int64).max, images).min(axis=0)
            beaten |= images != words[index]
        return words[0], words[1], words[2], np.asarray(beaten[:TRANSPOSE].all(axis=0))

    def _nearest_the_corners(self, wanted: int) -> int:
        quarter = [(row, col) for row in range((self.size.rows + 1) // 2) for col in range((self.cols + 1) // 2)]
        chosen = 0
        for row, col in sorted(quarter, key=lambda dot: (sum(dot), min(dot), dot)):
            orbit = mask_of(self.mirror_dot(mirror, row * self.cols + col) for mirror in self.mirrors)
            if (chosen | orbit).bit_count() <= wanted:
                chosen |= orbit
        return chosen
