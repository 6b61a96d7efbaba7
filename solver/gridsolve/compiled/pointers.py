"""Bare addresses for kernels: those of the words of an array, and those of functions.

Each private function defines a Numba intrinsic. It takes the types of the arguments, and returns
the signature with a function that emits the code as LLVM IR. The public names are at the end.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gridsolve.compiled.bits import emit_prefetch

_WORD = ir.IntType(64)


def _pointer(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], _WORD.as_pointer())

    return types.CPointer(types.int64)(types.int64), generate


def _prefetch(typing: Any, words: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words, index = arguments
        emit_prefetch(builder, builder.gep(words, [index]))
        return context.get_dummy_value()

    return types.void(words, types.int64), generate


def _call(typing: Any, function: Any, argument: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _WORD.as_pointer()
        callee = builder.inttoptr(arguments[0], ir.FunctionType(_WORD, [address]).as_pointer())
        return builder.call(callee, [builder.inttoptr(arguments[1], address)])

    return types.int64(types.int64, types.int64), generate


pointer = intrinsic(_pointer)
"""`pointer(address)` can be indexed like an array of int64, with no check of bounds and no count
of references."""

prefetch = intrinsic(_prefetch)
"""`prefetch(pointer, index)` begins to load that word into the processor's cache."""

call = intrinsic(_call)
"""`call(function, argument)` calls a C function of one pointer that returns an int64. Both
arguments are addresses."""
