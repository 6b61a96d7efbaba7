"""Atomic access, for kernels, to words of a contiguous int64 array that threads share.

Each private function defines a Numba intrinsic. It takes the types of the arguments, and returns
the signature with a function that emits the code as LLVM IR. The public names are at the end.
"""

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.extending import intrinsic

from gridsolve.compiled.wide import address_of

_WORD_BYTES = 8


def _load_acquire(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, array, *arguments)
        return builder.load_atomic(address, "acquire", _WORD_BYTES)

    return types.int64(array, types.int64), generate


def _load_again(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.fence("acquire")
        address = address_of(context, builder, array, *arguments)
        return builder.load_atomic(address, "monotonic", _WORD_BYTES)

    return types.int64(array, types.int64), generate


def _store_release(typing: Any, array: Any, index: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, array, *arguments[:2])
        builder.store_atomic(arguments[2], address, "release", _WORD_BYTES)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int64), generate


def _compare_and_swap(typing: Any, array: Any, index: Any, old: Any, new: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, array, *arguments[:2])
        outcome = builder.cmpxchg(address, *arguments[2:], "acquire", "monotonic")
        builder.fence("release")
        return builder.extract_value(outcome, 1)

    return types.boolean(array, types.int64, types.int64, types.int64), generate


load_acquire = cast(Callable[[Any, int], int], intrinsic(_load_acquire))
"""`load_acquire(array, index)` reads a word before any read that follows."""
load_again = cast(Callable[[Any, int], int], intrinsic(_load_again))
"""`load_again(array, index)` reads a word after all the reads that came before."""
store_release = cast(Callable[[Any, int, int], None], intrinsic(_store_release))
"""`store_release(array, index, word)` writes a word after all the writes that came before."""
compare_and_swap = cast(Callable[[Any, int, int, int], bool], intrinsic(_compare_and_swap))
"""`compare_and_swap(array, index, old, new)` replaces a word if it is still the old one, before any
write that follows. It returns whether it did."""
