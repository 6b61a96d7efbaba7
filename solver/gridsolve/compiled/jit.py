"""The one place that sets Numba's options and keeps its cache sound."""

import fcntl
import functools
import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from gridsolve.compiled.cache import cache_root

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED_SOURCES = [Path(__file__).with_name(name) for name in ("jit.py", "bits.py", "hashing.py")]
_compiling = threading.RLock()
_locked: set[Path] = set()


def kernel(function: Function) -> Function:
    """Compile a function on its first call, cache it on disk, and let it run without the GIL."""
    folder = _cache_folder(Path(function.__code__.co_filename))
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    finally:
        numba.config.CACHE_DIR = usual
    dispatcher.compile = _alone_in(folder)(dispatcher.compile)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """A small helper that is compiled into the kernels that call it. It cannot make or return arrays.

    In return it does not count references to the arrays that it is given, which would cost more than its work.
    """
    return cast(Function, numba.njit(forceinline=True, _nrt=False, error_model="numpy")(function))


@functools.cache
def _cache_folder(source: Path) -> Path:
    # Numba misses a changed callee in another file, so the name covers every file that may hold one.
    ours = source.is_relative_to(Path(__file__).parents[1])
    neighbours = sorted(source.parent.glob("*.py")) if ours else [source]
    digest = hashlib.sha256(numba.__version__.encode())
    for path in _SHARED_SOURCES + neighbours:
        digest.update(path.read_bytes())
    folder = cache_root() / f"kernels-{digest.hexdigest()[:16]}"
    folder.mkdir(exist_ok=True)
    return folder


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Numba's cache has no lock between processes. With this one, the first compiles and the rest load."""
    with _compiling:
        if folder in _locked:
            yield
            return
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _locked.add(folder)
            try:
                yield
            finally:
                _locked.discard(folder)
