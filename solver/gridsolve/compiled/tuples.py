"""Tuples of words for kernels, so that one source compiles for keys of any length.

A tuple's length is part of its type, so a loop over it is unrolled, and its words stay in
registers. Each private function defines a Numba intrinsic. The public names are at the end.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gridsolve.compiled.wide import address_of, int128, split_into_words, width_of

_WORD = ir.IntType(64)


def _load_words(typing: Any, like: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = address_of(context, builder, array, *arguments[1:])
        words = [builder.load(builder.gep(first, [_WORD(word)])) for word in range(len(like))]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.int64, len(like))(like, array, types.int64), generate


def _store_words(typing: Any, array: Any, index: Any, words: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = address_of(context, builder, array, *arguments[:2])
        for word, kind in enumerate(words):
            value = builder.extract_value(arguments[2], word)
            value = context.cast(builder, value, kind, types.int64)
            builder.store(value, builder.gep(first, [_WORD(word)]))
        return context.get_dummy_value()

    return types.void(array, types.int64, words), generate


def _words_of(typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, masks: Any) -> Any:
        return context.make_tuple(builder, signature.return_type, split_into_words(builder, *masks))

    return types.UniTuple(types.int64, 2 if mask == int128 else 1)(width_of(mask)), generate


load_words = cast(Callable[[tuple[int, ...], Any, int], tuple[int, ...]], intrinsic(_load_words))
"""`load_words(like, array, index)` reads as many words as the tuple `like` has."""
store_words = cast(Callable[[Any, int, tuple[int, ...]], None], intrinsic(_store_words))
"""`store_words(array, index, words)` writes a tuple's words, from this element on."""
words_of = cast(Callable[[int], tuple[int, ...]], intrinsic(_words_of))
"""`words_of(mask)` is a tuple of the mask's one or two words, the low one first."""
