"""A shard's keys, values or carry as one record of compressed, checksummed blocks.

    | checksum of the index | number of blocks | index | zstd frame | zstd frame | ...

Integers are little-endian int64. The index has a row for each block, with the columns named below.
Each checksum is seeded by the table, the record's key and the block's number, so a block that is
whole but misplaced fails too.

`Blocks.keys` and `Blocks.values` say what a block holds in table format 1, and the module `compact`
says it for format 2.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xxhash
import zstandard
from numpy.typing import NDArray

from gridsolve.core.arrays import Words
from gridsolve.errors import BadRecord

Buffer = bytes | memoryview | NDArray[np.uint8]
Block = tuple[Sequence[Buffer], Sequence[int]]
"""A block's raw bytes, in parts that are each of one kind, and its index columns from ITEMS on."""

KEYS_PER_BLOCK = 8192
ROWS_PER_BLOCK = 32768

# The columns of the index: where a block's frame ends, the frame's checksum, its length when it is
# decompressed, its number of keys or rows, its first row in the shard, and its first key.
END, CHECKSUM, RAW_BYTES, ITEMS, FIRST_ROW, FIRST_CLASS, FIRST_MARKS = range(7)
_INDEX_WORDS = 7
_ZSTD_LEVEL = 1
_local = threading.local()
"""Holds each thread's compressor and decompressor, which threads may not share."""


def record_seed(table_seed: int, key: bytes) -> int:
    """Return the seed of the checksums of the record that a table keeps under `key`."""
    return xxhash.xxh3_64_intdigest(key, table_seed)


def checksum(data: Any, seed: int) -> int:
    """Return a checksum of 63 bits, so that it fits in a signed word."""
    return xxhash.xxh3_64_intdigest(data, seed % 2**64) >> 1


def join_blocks(seed: int, blocks: Iterable[Block]) -> NDArray[np.uint8]:
    """Compress some blocks, and return them as one record."""
    frames = []
    index = []
    end = 0
    for number, (parts, columns) in enumerate(blocks, 1):
        frames.append(_compressed(parts))
        end += len(frames[-1])
        index += [end, checksum(frames[-1], seed + number), sum(map(len, parts)), *columns]
        # The columns that a block does not give are zero.
        index += [0] * (-len(index) % _INDEX_WORDS)
    return _record(seed, index, frames)


def _record(seed: int, index: Sequence[int], frames: Sequence[bytes]) -> NDArray[np.uint8]:
    head = np.array([len(frames), *index], "<i8").tobytes()
    head_checksum = checksum(head, seed).to_bytes(8, "little")
    return np.frombuffer(b"".join([head_checksum, head, *frames]), np.uint8)


def _compressed(parts: Sequence[Buffer]) -> bytes:
    """Return the parts as one zstd frame."""
    if not hasattr(_local, "compressor"):
        _local.compressor = zstandard.ZstdCompressor(level=_ZSTD_LEVEL)
    if len(parts) == 1:
        return bytes(_local.compressor.compress(parts[0]))
    # A flush ends one of zstd's own blocks, so that each part gets a Huffman code of its own.
    stream = _local.compressor.compressobj(sum(map(len, parts)))
    pieces = [
        stream.compress(part) + stream.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        for part in parts
        if len(part)
    ]
    return b"".join([*pieces, stream.flush()])


class Blocks:
    """Reads a record, checking each part before it is used."""

    def __init__(self, seed: int, record: Buffer) -> None:
        self._seed = seed
        # Any other record has only a length and slices, which a shared store fetches as they are
        # taken.
        view = memoryview(record) if isinstance(record, bytes | np.ndarray) else record  # type: ignore[arg-type]
        block_count = int.from_bytes(view[8:16], "little")
        frames_at = 16 + 8 * _INDEX_WORDS * block_count
        head = bytes(view[8:frames_at])
        if len(view) < frames_at or checksum(head, seed) != int.from_bytes(view[:8], "little"):
            raise BadRecord("a block index fails its checksum")
        self.index: Words = np.frombuffer(head, "<i8", offset=8).reshape(-1, _INDEX_WORDS)
        self._frames = view[frames_at:]

    def __len__(self) -> int:
        return len(self.index)

    @property
    def items(self) -> int:
        """The number of keys or of rows in all blocks."""
        return int(self.index[:, ITEMS].sum())

    def check(self) -> None:
        """Raise BadRecord if any block fails its checksum."""
        for block in range(len(self)):
            self._frame(block)

    def with_seed(self, seed: int) -> NDArray[np.uint8]:
        """Return the record with the checksums that it would have in another table."""
        frames = [bytes(self._frame(block)) for block in range(len(self))]
        index = self.index.copy()
        index[:, CHECKSUM] = [
            checksum(frame, seed + number) for number, frame in enumerate(frames, 1)
        ]
        return _record(seed, index.ravel().tolist(), frames)

    def raw(self, block: int) -> NDArray[np.uint8]:
        """Return a block's bytes, checked and decompressed."""
        if not hasattr(_local, "decompressor"):
            _local.decompressor = zstandard.ZstdDecompressor()
        try:
            raw = _local.decompressor.decompress(self._frame(block))
        except zstandard.ZstdError as error:
            raise BadRecord(f"a block does not decompress ({error})") from None
        if len(raw) != self.index.item(block, RAW_BYTES):
            raise BadRecord("a block has the wrong length")
        return np.frombuffer(raw, np.uint8)

    def keys(self, block: int) -> tuple[Words, Words]:
        """Return the class and the marks of each key in a block of format 1.

        The block is one list of words, stored as byte planes: the step to each class, the number of
        keys in each class, and each key's marks XOR those before them.
        """
        words = from_planes(self.raw(block), "<i8")
        count = (len(words) - self.index.item(block, ITEMS)) // 2
        classes = np.repeat(np.cumsum(words[:count]), words[count : 2 * count])
        return classes, np.bitwise_xor.accumulate(words[2 * count :])

    def values(self, block: int, types: Sequence[str]) -> list[NDArray[Any]]:
        """Return the columns of a block of format 1, which stores each as byte planes."""
        raw = self.raw(block)
        rows = self.index.item(block, ITEMS)
        columns = []
        for kind in types:
            length = rows * np.dtype(kind).itemsize
            columns.append(from_planes(raw[:length], kind))
            raw = raw[length:]
        return columns

    def _frame(self, block: int) -> memoryview:
        """Return a block's compressed bytes, once they have passed their checksum."""
        start = self.index.item(block - 1, END) if block else 0
        frame = self._frames[start : self.index.item(block, END)]
        if checksum(frame, self._seed + block + 1) != self.index.item(block, CHECKSUM):
            raise BadRecord("a block fails its checksum")
        return frame


def from_planes(raw: NDArray[np.uint8], kind: str) -> NDArray[Any]:
    """Return the numbers, of the NumPy type `kind`, that some byte planes hold.

    Planes hold the lowest byte of every number, then the next byte of every number, and so on.
    """
    planes = raw.reshape(np.dtype(kind).itemsize, -1)
    numbers = np.empty(planes.shape[::-1], np.uint8)
    for byte, plane in enumerate(planes):
        numbers[:, byte] = plane
    return numbers.view(kind).ravel()
