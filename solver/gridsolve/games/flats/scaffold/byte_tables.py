"""Tables that mirror a mask, or find its neighbours, a byte at a time.

Both jobs give each bit of a mask an image, and want the union of the images. A byte table holds
that union for each of the 256 values of each byte, so a word takes eight lookups and not 64. This
module builds such tables and applies them with NumPy. Kernels use `lookups.byte_lookup`.
"""

import numpy as np

from gridsolve.core.arrays import Array

_BITS_OF_BYTE = ((np.arange(256)[:, None] >> np.arange(8)) & 1).astype(bool)


def byte_table(images: Array, mask_bytes: int = 8) -> Array:
    """Return the table for `images[row, bit]`, with the axes row, byte and value of the byte.

    A row is one mapping, such as one mirror. Bits that `images` leaves out have no image.
    """
    padded = np.zeros((len(images), 8 * mask_bytes), images.dtype)
    padded[:, : images.shape[1]] = images
    by_byte = padded.reshape(len(images), mask_bytes, 1, 8)
    table: Array = np.bitwise_or.reduce(by_byte * _BITS_OF_BYTE, axis=3)
    return table


def permute(table: Array, masks: Array) -> Array:
    """Return the image of each one-word mask under each row of a table, with the rows first."""
    images: Array = table[:, 0].take((masks & 255).view(np.int64), axis=-1)
    for byte in range(1, 8):
        rest = masks >> (8 * byte)
        if rest.any():
            images |= table[:, byte].take((rest & 255).view(np.int64), axis=-1)
    return images


def for_kernels(table: Array) -> Array:
    """Return a table with its three axes made one. Entries of two words keep their last axis."""
    return table.reshape(-1, *table.shape[3:])
