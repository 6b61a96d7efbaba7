"""Walks an LMDB file with plain reads, so that damage is an error and not a crash.

LMDB trusts its file: a wrong page number or length makes it read outside the map. So the few pages
that hold the tree are checked here before LMDB sees them. The layout is that of LMDB 0.9 on a
64-bit little-endian machine.
"""

import os
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import xxhash

from gridsolve.errors import BadRecord

_PAGE_HEAD = struct.Struct("<QxxHHH")  # number, flags, end of the node offsets, start of the nodes
_META = struct.Struct("<IIQQ" + "IHH32xQ" * 2 + "QQ")
_NODE = struct.Struct("<IHH")  # size or child page, flags or the child's high bits, key length
_MAGIC, _VERSION, _NO_PAGE = 0xBEEFC0DE, 1, 2**64 - 1
_BRANCH, _LEAF, _OVERFLOW, _META_PAGE, _BIG_DATA = 1, 2, 4, 8, 1
_INTEGER_KEYS, _ONE_FILE = 0x08, 0x4000
_PAGE_SIZES = 4096, 8192, 16384, 32768


class _Meta(NamedTuple):
    """One of a file's first two pages. The one with the later transaction says where the tree is.

    LMDB keeps two trees: one lists the free pages, and the other holds the records.
    """

    magic: int
    version: int
    address: int
    map_size: int
    page_size: int
    free_flags: int
    free_depth: int
    free_root: int
    padding: int
    flags: int
    depth: int
    root: int
    last_page: int
    transaction: int


class PageTree:
    """The tree pages of a file, and the offset and length of each record.

    With `salvage`, damaged branches are passed over and the rest is listed. With `prefix`, only the
    records whose keys begin so are listed, and only the pages that lead to them are read.
    """

    def __init__(self, path: Path, salvage: bool = False, prefix: bytes = b"") -> None:
        self.pages = [0, 1]
        self.records: dict[bytes, tuple[int, int]] = {}
        self._salvage, self._prefix = salvage, prefix
        with path.open("rb", buffering=0) as self._file:
            self._file_size = os.fstat(self._file.fileno()).st_size
            try:
                self._walk_file()
            except struct.error:
                raise BadRecord("its LMDB file is cut short or malformed") from None

    def _walk_file(self) -> None:
        first = self._meta(0)
        self.page_size = first.page_size
        if self.page_size not in _PAGE_SIZES:
            raise BadRecord("its LMDB file has an impossible page size")
        meta = max(first, self._meta(self.page_size), key=lambda one: one.transaction)
        # The last pages may be free and never written, so the file may be somewhat shorter.
        is_too_long = meta.last_page * meta.page_size > 2 * self._file_size + 2**24
        if meta.page_size != self.page_size or is_too_long:
            raise BadRecord("its LMDB file is cut short")
        self._used = bytearray(meta.last_page + 1)
        self._walk(meta.root, meta.depth, self.records, b"", None)
        if not self._salvage and not self._prefix:
            self._check_free_pages(meta)

    def _check_free_pages(self, meta: _Meta) -> None:
        """Check that no page is listed as free while it is in use, or a writer would reuse it."""
        free_lists: dict[bytes, tuple[int, int]] = {}
        self._walk(meta.free_root, meta.free_depth, free_lists, None, None)
        for offset, length in free_lists.values():
            count, *free = struct.unpack(f"<{length // 8}Q", self._read(offset, length))
            if count > len(free) or free[:count] != sorted(free[:count], reverse=True):
                raise BadRecord("its list of free pages is malformed")
            for page in free[:count]:
                self._claim(page, 1)

    def _meta(self, offset: int) -> _Meta:
        page = self._read(offset, _PAGE_HEAD.size + _META.size)
        _, page_flags, _, _ = _PAGE_HEAD.unpack_from(page)
        meta = _Meta(*_META.unpack_from(page, _PAGE_HEAD.size))
        is_lmdb = (meta.magic, meta.version, page_flags) == (_MAGIC, _VERSION, _META_PAGE)
        has_our_flags = meta.free_flags & ~_ONE_FILE == _INTEGER_KEYS and meta.flags == 0
        if not is_lmdb or not has_our_flags or meta.address:
            raise BadRecord("its file is not an LMDB file that gridsolve wrote")
        return meta

    def _walk(
        self,
        number: int,
        depth: int,
        found: dict[bytes, tuple[int, int]],
        low: bytes | None,
        high: bytes | None,
    ) -> None:
        """Add the records under a page to `found`.

        Its keys must lie from `low` up to `high`. A `low` of None is for integer keys, which are
        not compared.
        """
        if number == _NO_PAGE and not depth:
            return
        try:
            nodes = self._nodes(number, _LEAF if depth == 1 else _BRANCH)
            keys = [key for key, *_ in nodes]
            if low is not None:
                # The first key of a branch is empty, and stands for `low`.
                bounded = [low, *(keys if depth == 1 else keys[1:])]
                if high is not None:
                    bounded.append(high)
                if bounded != sorted(bounded) and not self._salvage:
                    raise BadRecord("its LMDB keys are out of order")
            for index, (key, size, flags, offset) in enumerate(nodes):
                if depth == 1:
                    if key.startswith(self._prefix):
                        found[key] = self._locate(size, flags, offset), size
                    continue
                first = key if index and low is not None else low
                after = keys[index + 1] if index + 1 < len(keys) else high
                if self._may_hold_prefix(first, after):
                    self._walk(size | (flags << 32), depth - 1, found, first, after)
        except (BadRecord, struct.error):
            if not self._salvage:
                raise

    def _may_hold_prefix(self, low: bytes | None, high: bytes | None) -> bool:
        """Say whether a key from `low` up to `high` could begin with the prefix."""
        if not self._prefix or low is None:
            return True
        return low[: len(self._prefix)] <= self._prefix and (high is None or self._prefix < high)

    def _nodes(self, number: int, kind: int) -> list[tuple[bytes, int, int, int]]:
        """Check a page, and return each node's key, size or child page, flags and data offset."""
        self._claim(number, 1)
        self.pages.append(number)
        page = self._read(number * self.page_size, self.page_size)
        own_number, flags, lower, upper = _PAGE_HEAD.unpack_from(page)
        has_nodes = _PAGE_HEAD.size < lower <= upper <= self.page_size
        if (own_number, flags) != (number, kind) or not has_nodes:
            raise BadRecord("an LMDB page is malformed")
        nodes, room = [], self.page_size - upper
        for (start,) in struct.iter_unpack("<H", page[_PAGE_HEAD.size : lower]):
            size, flags, key_length = _NODE.unpack_from(page, start)
            data = start + _NODE.size + key_length
            if kind == _BRANCH:
                end = data
            else:  # A large record has only the number of its first page here.
                end = data + (8 if flags else size)
            room -= end - start + (end - start) % 2
            if (
                start < upper
                or start % 2
                or end > self.page_size
                or (kind == _LEAF and flags > _BIG_DATA)
            ):
                raise BadRecord("an LMDB page is malformed")
            nodes.append(
                (page[start + _NODE.size : data], size, flags, number * self.page_size + data)
            )
        if (room or (kind == _BRANCH and len(nodes) < 2)) and not self._salvage:
            raise BadRecord("an LMDB page is malformed")
        return nodes

    def _locate(self, size: int, flags: int, offset: int) -> int:
        """Return the offset of a record's data, which may lie on pages of its own."""
        if not flags:
            return offset
        first = int.from_bytes(self._read(offset, 8), "little")
        start = first * self.page_size + _PAGE_HEAD.size
        if self._salvage:
            return start
        if start + size > self._file_size:
            raise BadRecord("its LMDB file is cut short")
        own_number, kind, pages = struct.unpack(
            "<QxxHI", self._read(start - _PAGE_HEAD.size, _PAGE_HEAD.size)
        )
        fits = size + _PAGE_HEAD.size <= pages * self.page_size
        if (own_number, kind) != (first, _OVERFLOW) or not fits:
            raise BadRecord("an LMDB page is malformed")
        self._claim(first, pages)
        return start

    def _claim(self, page: int, pages: int) -> None:
        """Note that some pages are in use. No page may be used twice."""
        if not 2 <= page <= len(self._used) - pages or 1 in self._used[page : page + pages]:
            raise BadRecord("an LMDB page number is wrong")
        self._used[page : page + pages] = b"\1" * pages

    def _read(self, offset: int, length: int) -> bytes:
        if offset + length > self._file_size:
            raise BadRecord("its LMDB file is cut short")
        return os.pread(self._file.fileno(), length, offset)


def meta_pages(file: BinaryIO) -> list[bytes]:
    """Return the heads of the two pages that locate the tree. Every commit changes one."""
    length = _PAGE_HEAD.size + _META.size
    first = os.pread(file.fileno(), length, 0).ljust(length, b"\0")
    page_size = _Meta(*_META.unpack_from(first, _PAGE_HEAD.size)).page_size
    return [first, os.pread(file.fileno(), length, page_size)]


def hash_pages(file: BinaryIO, page_size: int, pages: Iterable[int]) -> str:
    digest = xxhash.xxh3_64()
    for page in pages:
        digest.update(os.pread(file.fileno(), page_size, page * page_size))
    return digest.hexdigest()
