"""A hash of all that goes into a compiled function: its code, and each constant and function that it reaches.

Numba's own cache looks at one file's date, so it misses a changed callee and cannot tell closures apart.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = ("builtins", "llvmlite", "math", "numba", "numpy", "operator", "typing")


def fingerprint(function: FunctionType) -> str:
    return _Walk().hash_of(function)


class _Walk:
    def __init__(self) -> None:
        self._hashes: dict[FunctionType, str] = {}

    def hash_of(self, function: FunctionType) -> str:
        if function not in self._hashes:
            self._hashes[function] = function.__name__  # stands in if the function reaches itself
            names = list(_names(function.__code__))
            reached = [function.__globals__[name] for name in names if name in function.__globals__]
            reached += [cell.cell_contents for cell in function.__closure__ or ()]
            parts = self._describe(
                (function.__module__, function.__code__, function.__defaults__, *reached), names
            )
            self._hashes[function] = hashlib.sha256(parts.encode()).hexdigest()[:24]
            # Machine code is linked by name, so two closures of one function must not share theirs.
            function.__qualname__ = f"{function.__name__}_{self._hashes[function]}"
        return self._hashes[function]

    def _describe(self, value: Any, names: list[str]) -> str:
        value = getattr(value, "py_func", None) or getattr(
            value, "_defn", value
        )  # a dispatcher, or an intrinsic
        home = (
            value.__name__
            if isinstance(value, ModuleType)
            else getattr(value, "__module__", None) or ""
        )
        if (
            isinstance(value, ModuleType | FunctionType | type)
            and home.partition(".")[0] in _LIBRARIES
        ):
            return f"{home}.{value.__name__}"
        if isinstance(value, FunctionType):
            return self.hash_of(value)
        if isinstance(value, ModuleType):
            members = [vars(value)[name] for name in names if name in vars(value)]
            return self._describe(
                [one for one in members if not isinstance(one, ModuleType)], names
            )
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
            return f"{getattr(value, '_fields', '')}({','.join(self._describe(item, names) for item in value)})"
        if isinstance(value, type):
            return f"{value!r}{getattr(value, '_fields', '')}{getattr(value, '__members__', '')}"
        # Objects that print their address differ in each process, which costs a compile and is never stale.
        return repr(sorted(value, key=repr) if isinstance(value, frozenset) else value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
