"""A hash of all that goes into a compiled function, under which the cache keeps it.

It covers the function's code, and each constant and function that it reaches. Numba's own cache
looks at one file's date, so it misses a changed callee and cannot tell closures apart.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy", "operator", "typing")
"""What comes from these packages is described by its name alone."""


def fingerprint(function: FunctionType) -> str:
    """Return the hash of a function. Each function that it reaches gets its hash in its name."""
    return _Hasher().hash_of(function)


class _Hasher:
    """Hashes functions, and remembers each so that it is visited only once."""

    def __init__(self) -> None:
        self._hashes: dict[FunctionType, str] = {}

    def hash_of(self, function: FunctionType) -> str:
        if function in self._hashes:
            return self._hashes[function]
        self._hashes[function] = function.__name__  # This stands in if the function reaches itself.
        names = list(_names(function.__code__))
        reached = [function.__globals__[name] for name in names if name in function.__globals__]
        reached += [cell.cell_contents for cell in function.__closure__ or ()]
        parts = (function.__module__, function.__code__, function.__defaults__, *reached)
        digest = hashlib.sha256(self._describe(parts, names).encode()).hexdigest()[:24]
        self._hashes[function] = digest
        # Machine code is linked by name, so two closures of one function must not share theirs.
        function.__qualname__ = f"{function.__name__}_{digest}"
        return digest

    def _describe(self, value: Any, names: list[str]) -> str:
        """Return text that changes whenever the value does.

        Of a module, only the members with one of these `names` count.
        """
        value = _unwrapped(value)
        if library_name := _name_in_library(value):
            return library_name
        if isinstance(value, FunctionType):
            return self.hash_of(value)
        if isinstance(value, ModuleType):
            members = [vars(value)[name] for name in names if name in vars(value)]
            members = [member for member in members if not isinstance(member, ModuleType)]
            return self._describe(members, names)
        if isinstance(value, CodeType):
            shape = (
                value.co_name,
                value.co_argcount,
                value.co_code,
                value.co_exceptiontable,
                value.co_names,
            )
            return self._describe((*shape, value.co_varnames, value.co_consts), names)
        if isinstance(value, np.ndarray):
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, tuple | list):
            items = ",".join(self._describe(item, names) for item in value)
            return f"{getattr(value, '_fields', '')}({items})"
        if isinstance(value, type):
            return f"{value!r}{getattr(value, '_fields', '')}{getattr(value, '__members__', '')}"
        if isinstance(value, frozenset):
            return repr(sorted(value, key=repr))
        # An object that prints its address differs in each process. That costs a compile, but is
        # never stale.
        return repr(value)


def _unwrapped(value: Any) -> Any:
    """Return the Python function behind a Numba dispatcher or intrinsic, or else the value."""
    return getattr(value, "py_func", None) or getattr(value, "_defn", value)


def _name_in_library(value: Any) -> str | None:
    """Return the full name of a module, function or class of one of the libraries, or else None."""
    if isinstance(value, ModuleType):
        home = value.__name__
    elif isinstance(value, FunctionType | type):
        home = getattr(value, "__module__", None) or ""
    else:
        return None
    package = home.partition(".")[0]
    return f"{home}.{value.__name__}" if package in _LIBRARIES else None


def _names(code: CodeType) -> Iterator[str]:
    """Yield the global names and attributes that some code uses, with those of nested code."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
