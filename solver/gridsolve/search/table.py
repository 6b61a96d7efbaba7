"""The transposition table: bounds on the mover's share, under the whole state as key.

An entry is four words, and a bucket is the two entries of one cache line. The first three words are the
state's masks. The fourth:

    bits 32 and up   bits 31 to 24   bits 23 to 16  bits 10 to 0
    nodes spent      upper bound     lower bound    1, then the state's flags
"""

import contextlib
import mmap

import numpy as np
from numpy.typing import NDArray

from gridsolve.compiled.bits import at, shift_right
from gridsolve.compiled.jit import inline
from gridsolve.errors import Unavailable
from gridsolve.search.state import MIRRORS, Grid, State, directions

Words = NDArray[np.int64]

UNBOUNDED = 255
_USED = 1024
_BUCKET_BYTES = 64
_MOST_BUCKETS = 1 << 32
_MOST_NODES = (1 << 31) - 1


def allocate(table_bytes: int) -> Words:
    """An empty table, aligned to cache lines. Its pages take memory only once touched."""
    size = min(max(table_bytes // _BUCKET_BYTES, 1), _MOST_BUCKETS) * _BUCKET_BYTES
    try:
        pages = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    except OSError as error:
        raise Unavailable(f"No room for a search table of {size:,} bytes. Allow it less memory.") from error
    if hasattr(mmap, "MADV_HUGEPAGE"):
        with contextlib.suppress(OSError):  # Only a speed-up, and some kernels lack it.
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.int64)


@inline
def _flip(mask: int, lane: int, lanes: int, step: int) -> int:
    """Reverses the order of the rows, or of the columns. `lane` is the mask of the first."""
    image = 0
    for index in range(lanes):
        image |= (shift_right(mask, index * step) & lane) << (lanes - 1 - index) * step
    return image


@inline
def _mirror(grid: Grid, state: State, upside_down: bool) -> State:
    if upside_down:
        lane, lanes, step = shift_right(-1, 64 - grid.cols), grid.rows, grid.cols
    else:
        lane, lanes, step = grid.first_column, grid.cols, 1
    mine, theirs = _flip(state.mine, lane, lanes, step), _flip(state.theirs, lane, lanes, step)
    if not grid.articulated:
        # A segment goes by its first dot, which a flip along it makes its second.
        along, across = directions(grid, state.flags)
        if upside_down == bool(state.flags & 1):
            mine = shift_right(mine, along.step)
        else:
            theirs = shift_right(theirs, across.step)
    return State(mine, theirs, _flip(state.free, lane, lanes, step), state.flags)


@inline
def least_image(grid: Grid, state: State) -> State:
    least = state
    for turn in range(3):
        state = _mirror(grid, state, turn == 1)
        if state < least:
            least = state
    return least


@inline
def is_opening(grid: Grid, pot: int) -> bool:
    """Whether enough is left for mirror images to be met. Later they cost more time than they save."""
    whole = grid.segments * 2 if grid.articulated else grid.segments
    return grid.rules & MIRRORS != 0 and 10 * pot >= 7 * whole


@inline
def bucket_of(table: Words, key: State) -> int:
    mixed = key.mine * 0x2545F4914F6CDD1D + key.flags
    mixed = (mixed ^ shift_right(mixed, 32) ^ key.theirs) * 0x5851F42D4C957F2D
    mixed = (mixed ^ shift_right(mixed, 32) ^ key.free) * 0x2545F4914F6CDD1D
    mixed = (mixed ^ shift_right(mixed, 32)) * 0x5851F42D4C957F2D
    return shift_right(shift_right(mixed, 32) * (table.size >> 3), 32) << 3


@inline
def _holds(table: Words, entry: int, key: State) -> bool:
    masks = table[at(entry)] ^ key.mine | table[at(entry + 1)] ^ key.theirs | table[at(entry + 2)] ^ key.free
    return bool(masks | (table[at(entry + 3)] & 0xFFFF) ^ (key.flags | _USED) == 0)


@inline
def look_up(table: Words, bucket: int, key: State) -> tuple[int, int]:
    """The least and the most that the mover's share may be."""
    entry = bucket + 4 * _holds(table, bucket + 4, key)
    word = table[at(entry + 3)]
    word = word if _holds(table, entry, key) else UNBOUNDED << 24
    return word >> 16 & 255, word >> 24 & 255


@inline
def record(table: Words, key: State, lower: int, upper: int, nodes: int) -> None:
    """Tightens the key's entry, or else replaces the cheaper of the bucket's two."""
    bucket = bucket_of(table, key)
    known_lower, known_upper = look_up(table, bucket, key)
    first, second = _holds(table, bucket, key), _holds(table, bucket + 4, key)
    entry = bucket + 4 * (second | (not first) & (table[at(bucket + 7)] < table[at(bucket + 3)]))
    nodes = min(nodes + (first | second) * (table[at(entry + 3)] >> 32), _MOST_NODES)
    bounds = min(upper, known_upper) << 24 | max(lower, known_lower) << 16
    table[at(entry)], table[at(entry + 1)], table[at(entry + 2)] = key.mine, key.theirs, key.free
    table[at(entry + 3)] = nodes << 32 | bounds | _USED | key.flags
