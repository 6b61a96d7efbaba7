"""Builds walk.c, and runs it on threads."""

import ctypes
import functools
import os
import platform
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from types import TracebackType
from typing import TypeVar

from .boards import FLATS, STEEPS, Board, Dot
from .errors import CannotCheck, Refused
from .reading import Part

SOURCE = Path(__file__).with_name("walk.c")
# These are as walk.c has them.
MOST_POINTS = 512
_LARGEST_REGION = {"straight": 24, "articulated": 12}
_FINE, _NO_SUCH_MOVE, _FALLS_SHORT, _OUT_OF_MEMORY = range(4)

_MOST_DEBTS_PER_TASK = 256
_TASKS_PER_THREAD = 16

Result = TypeVar("Result")


class _Claim(ctypes.Structure):
    _fields_ = [
        ("dots", c_uint64 * 2),
        ("owned", c_uint64 * 2 * 2),
        *((name, c_int64) for name in ("is_articulated", "rows", "cols", "mover", "compensation")),
        *((name, c_int64) for name in ("hero", "goal", "region_size")),
    ]


@functools.cache
def built(source: Path = SOURCE) -> ctypes.CDLL:
    """Compile walk.c, or a file that includes it, with the compiler that CC names.

    Each process does that anew, so what runs is always what was read.
    """
    options = ["-std=gnu11", "-O2", "-shared", "-fPIC", "-pthread", f"-I{SOURCE.parent}"]
    if platform.machine() == "x86_64":
        options.append("-mpopcnt")
    with tempfile.TemporaryDirectory(prefix="gridsolve-checker-") as folder:
        file = Path(folder, "walk.so")
        try:
            compiler = shlex.split(os.environ.get("CC") or "cc")
            command = [*compiler, *options, "-o", str(file), str(source)]
            subprocess.run(command, check=True, capture_output=True, text=True)
            library = ctypes.CDLL(str(file))
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            raise CannotCheck(
                "Certificates need a C compiler: install gcc or clang, or name one in CC. "
                f"Building the checker failed: {getattr(error, 'stderr', error)}".strip()
            ) from None
    signatures = {
        "new_walk": (c_void_p, POINTER(_Claim), c_size_t),
        "free_walk": (None, c_void_p),
        "open_claim": (c_int, c_void_p),
        "next_layer": (c_size_t, c_void_p),
        "pay": (c_int, c_void_p, c_size_t, c_size_t, c_char_p),
        "layer_as_bytes": (c_void_p, c_void_p, c_int, POINTER(c_size_t)),
        "restore_debts": (c_int, c_void_p, c_char_p, c_size_t),
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class Walk:
    """The debts of one part, as walk.c describes them. Use it in a `with` statement."""

    def __init__(
        self, board: Board, part: Part, threads: int, cache_bytes: int, source: Path = SOURCE
    ) -> None:
        largest_region = _LARGEST_REGION["articulated" if board.is_articulated else "straight"]
        if part.region_size > largest_region:
            raise Refused(f"a region may have a size of at most {largest_region}")
        if part.goal > board.all_points:
            raise Refused("a part claims more points than the grid has")
        self.library = built(source)
        self.handle = self.library.new_walk(_claim_of(board, part), cache_bytes)
        if not self.handle:
            raise MemoryError
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads)
        self.due = 0
        """The number of debts in the layer that is being paid."""

    def __enter__(self) -> "Walk":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._pool.shutdown(cancel_futures=True)  # This waits for those that have begun.
        self.library.free_walk(self.handle)

    def open_claim(self) -> None:
        """Take on the first debts."""
        _require(self.library.open_claim(self.handle))

    def next_layer(self) -> bool:
        """Make the next layer due, or return False if no debt is left."""
        self.due = int(self.library.next_layer(self.handle))
        return self.due > 0

    def pay(self, first: int, moves: bytes) -> None:
        """Pay some of the debts that are due, from this index on. Threads may do so at once."""
        assert first + len(moves) <= self.due
        _require(self.library.pay(self.handle, first, len(moves), moves))

    def share_out(self, task: Callable[[range], Result]) -> Iterator[Result]:
        """Have the threads do a task for all the debts that are due, and yield results in order."""
        length = self.due // (_TASKS_PER_THREAD * self._threads)
        length = max(1, min(length, _MOST_DEBTS_PER_TASK))
        indices = range(self.due)
        return self._pool.map(
            task, (indices[first : first + length] for first in indices[::length])
        )

    def layers_as_bytes(self) -> Iterator[memoryview]:
        """Yield the debts that are left, between two layers."""
        for points in range(MOST_POINTS + 1):
            length = c_size_t()
            if address := self.library.layer_as_bytes(self.handle, points, length):
                yield memoryview((ctypes.c_char * length.value).from_address(address))

    def restore(self, debts: bytes) -> None:
        _require(self.library.restore_debts(self.handle, debts, len(debts)))


def _claim_of(board: Board, part: Part) -> _Claim:
    def halves(dots: Iterable[Dot]) -> tuple[int, int]:
        high, low = divmod(sum(1 << (row * board.cols + col) for row, col in dots), 1 << 64)
        return low, high

    def dots_of(player: int) -> list[Dot]:
        return [dot for dot, owner in board.owners.items() if owner == player]

    return _Claim(
        dots=halves(board.dots),
        owned=(halves(dots_of(FLATS)), halves(dots_of(STEEPS))),
        is_articulated=board.is_articulated,
        rows=board.rows,
        cols=board.cols,
        mover=board.mover,
        compensation=board.compensation,
        hero=part.hero,
        goal=part.goal,
        region_size=part.region_size,
    )


def _require(status: int) -> None:
    if status == _OUT_OF_MEMORY:
        raise MemoryError
    if status == _NO_SUCH_MOVE:
        raise Refused("a step names a move that its position does not have")
    if status != _FINE:
        raise Refused("a line of play ends with fewer points than are claimed")
