"""The openings that ship with gridsolve, so that the first moves of a game need no search.

An opening is a small table to a depth, which scripts/build_openings.py makes. Its file is the
SHA-256 of the rest, and then one zstd frame of msgpack: the table's id, and its rows as the four
columns of shards, classes, marks and margins.
"""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

import msgpack
import numpy as np
import zstandard

from gridsolve.core.arrays import Array, Words
from gridsolve.core.encoding import Read
from gridsolve.core.ids import NO_OPTIONS, Scope, SolutionId
from gridsolve.core.source import Source
from gridsolve.core.values import Known
from gridsolve.errors import BadRecord
from gridsolve.games.flats.board import Board
from gridsolve.games.flats.depth.encoding import DepthEncoding
from gridsolve.games.flats.rules import FlatsRules
from gridsolve.storage.codecs.sorted_keys import as_strings, find_strings

FOLDER = Path(__file__).parent
_CHECKSUM_BYTES = 32
_ZSTD_LEVEL = 19
_WORD = "<i8"


def path_of(rules: FlatsRules) -> Path:
    return FOLDER / f"{rules.variant.name}-{rules.size}.opening"


def pack(encoding: DepthEncoding, read: Read) -> bytes:
    """Return the contents of the file for a solved table."""
    keys = encoding.keys.every_key()
    columns = [column.astype(_WORD).tobytes() for column in (*keys, *read(*keys))]
    header = _id_of(encoding).header_fields()
    frame = zstandard.compress(msgpack.packb([header, columns]), _ZSTD_LEVEL)
    return hashlib.sha256(frame).digest() + frame


def shipped(rules: FlatsRules) -> list[Source[Board]]:
    """Return the grid's opening, if it has a sound one, and else an empty list."""
    path = path_of(rules)
    try:
        return [Opening(rules, path.read_bytes())] if path.exists() else []
    except (BadRecord, OSError) as error:
        logging.getLogger("gridsolve").warning(
            "The opening %s is damaged and was not used: %s. Install gridsolve again to mend it.",
            path,
            error,
        )
        return []


class Opening(Source[Board]):
    """Answers from the contents of one file. Making one raises BadRecord if they are damaged."""

    method = "table"
    rests_on_search = True

    def __init__(self, rules: FlatsRules, file: bytes) -> None:
        checksum = file[:_CHECKSUM_BYTES]
        frame = file[_CHECKSUM_BYTES:]
        if hashlib.sha256(frame).digest() != checksum:
            raise BadRecord("it fails its checksum")
        header, columns = msgpack.unpackb(zstandard.decompress(frame))
        self.encoding = DepthEncoding(rules, Scope(depth=header["depth"]))
        if SolutionId.from_header(header) != _id_of(self.encoding):
            raise BadRecord(f"it holds another table, {SolutionId.from_header(header)}")
        *keys, self._margins = (np.frombuffer(column, _WORD) for column in columns)
        self._keys = as_strings(keys)

    def assess(
        self, positions: Sequence[Board], known: Sequence[Known], deadline: float
    ) -> list[Known]:
        return self.encoding.known(positions, self.read)

    def read(self, shards: Words, classes: Words, marks: Words) -> list[Array]:
        """Return the margins of some keys, as a stored table would."""
        rows = find_strings(self._keys, as_strings([shards, classes, marks]))
        return [self._margins[rows]]


def _id_of(encoding: DepthEncoding) -> SolutionId:
    rules = encoding.rules
    return SolutionId(
        rules.variant.name,
        str(rules.size),
        NO_OPTIONS,
        encoding.scope,
        None,
        rules.version,
        encoding.version,
    )
