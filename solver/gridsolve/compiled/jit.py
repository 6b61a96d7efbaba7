"""The one place that sets Numba's options and keeps its cache sound."""

import functools
import hashlib
import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from gridsolve.compiled.cache import cache_root, read_own_file
from gridsolve.compiled.fingerprint import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKSUM_BYTES = 32
_compiling = threading.RLock()


def kernel(function: Function) -> Function:
    """Compile a function on its first call, cache it on disk, and let it run without the GIL.

    It may be a closure over constants and other compiled functions, which is how one source serves
    several games.
    """
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = cache = _KernelCache(function)
    dispatcher.compile = cache.locked()(dispatcher.compile)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """A small helper that is compiled into the kernels that call it. Python cannot call it.

    It cannot make or return arrays. In return it does not count references to those that it is
    given, which would cost more than its work.
    """
    dispatcher = numba.njit(forceinline=True, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)(
        function
    )
    dispatcher._compile_for_args = _refuse_call  # without a wrapper, the call would crash
    return cast(Function, dispatcher)


def _refuse_call(*arguments: object) -> None:
    raise TypeError(
        "An inline function is for kernels. From Python, call `kernel(function.py_func)`."
    )


@functools.cache
def _folder() -> Path:
    """Return the folder of kernels.

    It is named after all that a fingerprint cannot see: the compiler, its options, and our own
    types and operators.
    """
    digest = hashlib.sha256(
        f"{numba.__version__} {sys.version} {numba.config.BOUNDSCHECK} {os.getuid()}".encode()
    )
    for name in ("jit.py", "wide.py"):
        with suppress(FileNotFoundError):
            digest.update(Path(__file__).with_name(name).read_bytes())
    return cache_root() / f"kernels-{digest.hexdigest()[:16]}"


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """A file that is cut, altered or another user's counts as absent, so its kernel is compiled."""

    def _save_index(self, overloads: Any) -> None:
        self._write(self._index_path, overloads)

    def _load_index(self) -> Any:
        return self._read(self._index_path) or {}

    def _save_data(self, name: str, data: Any) -> None:
        self._write(self._data_path(name), data)

    def _load_data(self, name: str) -> Any:
        return self._read(self._data_path(name))

    def _write(self, path: str, content: Any) -> None:
        body = serialize.dumps(content)
        with self._open_for_write(path) as file:
            file.write(hashlib.sha256(body).digest() + body)

    def _read(self, path: str) -> Any:
        stored = read_own_file(Path(path))
        checksum, body = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        return pickle.loads(body) if hashlib.sha256(body).digest() == checksum else None


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    """Files are named by the kernel's fingerprint, so they serve any copy of the same code."""

    def __init__(self, function: Any) -> None:
        self._function = function

    @functools.cached_property
    def _name(self) -> str:
        return f"{self._function.__name__}-{fingerprint(self._function)}"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Let the first process compile and the rest load. Numba's own cache has no such lock."""
        with _compiling, ExitStack() as stack:
            lock = _folder() / f"{self._name}.lock"
            # A cache that cannot be written or locked only costs time. A soft lock would outlive
            # a killed compile, and block every other host that shares the folder.
            with suppress(OSError):
                _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
                stack.enter_context(FileLock(lock, is_singleton=True, fallback_to_soft=False))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache loads the whole compiler here, which takes 0.3 s.
        # Machine code needs only the runtime.
        rtsys.initialize(context)
        key = _key(signature, context.codegen())
        stored = self._files().load(key)
        return (
            compiler.CompileResult._rebuild(context, *stored[1])
            if stored and stored[0] == key
            else None
        )

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:
            key = _key(signature, compiled.codegen)
            with suppress(OSError):
                self._files().save(key, (key, compiled._reduce()))

    def _files(self) -> _CheckedFiles:
        return _CheckedFiles(str(_folder()), self._name, source_stamp=None)


def _key(signature: Any, codegen: Any) -> str:
    return repr((_layout(signature), codegen.magic_tuple()))


def _layout(kind: Any) -> Any:
    """A type as plain data. A named tuple's own name leaves out the order of its fields."""
    if isinstance(kind, tuple | numba.types.BaseTuple):
        return (
            str(getattr(kind, "instance_class", "")),
            getattr(kind, "fields", ()),
            [_layout(one) for one in kind],
        )
    return str(kind)
