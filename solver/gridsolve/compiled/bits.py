"""Machine instructions for kernels. All words are int64, so that Numba never mixes signs into floats.

`popcount`, `lowest_bit`, `highest_bit` and `shift_right` also take the 128-bit masks of wide.py.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from gridsolve.compiled.wide import address_of, width_of

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_LANES = ir.VectorType(_BYTE, 8)
_ZERO_IS_DEFINED = ir.IntType(1)(0)


def _counting(emit: Callable[..., Any]) -> Callable[[int], int]:
    """A count or an index, from a mask of either width."""

    def generate(context: Any, builder: Any, signature: Any, masks: Any) -> Any:
        return builder.trunc(emit(builder, *masks), _WORD)

    def typed(typing: Any, mask: Any) -> Any:
        return types.int64(width_of(mask)), generate

    return cast(Callable[[int], int], intrinsic(typed))


def _on_two_words(emit: Callable[..., Any]) -> Callable[[int, int], int]:
    def typed(typing: Any, a: Any, b: Any) -> Any:
        return types.int64(
            types.int64, types.int64
        ), lambda context, builder, signature, words: emit(builder, *words)

    return cast(Callable[[int, int], int], intrinsic(typed))


def _shift_right(typing: Any, mask: Any, by: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.lshr(arguments[0], builder.zext(arguments[1], arguments[0].type))

    return width_of(mask)(width_of(mask), types.int64), generate


def _lanewise(emit: Callable[..., Any]) -> Callable[..., int]:
    """An operation on two words, each taken as eight signed bytes."""

    def on_words(builder: Any, a: Any, b: Any) -> Any:
        return builder.bitcast(
            emit(builder, builder.bitcast(a, _LANES), builder.bitcast(b, _LANES)), _WORD
        )

    return _on_two_words(on_words)


def _shuffle(builder: Any, source: Any, order: Any) -> Any:
    if "+ssse3" in (
        config.CPU_FEATURES if config.CPU_FEATURES is not None else get_host_cpu_features()
    ):
        pair, wide = ir.VectorType(_WORD, 2), ir.VectorType(_BYTE, 16)
        kind = ir.FunctionType(wide, [wide, wide])
        pshufb = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.ssse3.pshuf.b.128")
        words = [builder.insert_element(pair(None), word, _INT(0)) for word in (source, order)]
        picked = builder.call(pshufb, [builder.bitcast(word, wide) for word in words])
        return builder.extract_element(builder.bitcast(picked, pair), _INT(0))
    source, order, picked = (
        builder.bitcast(source, _LANES),
        builder.bitcast(order, _LANES),
        _LANES(None),
    )
    for lane in map(_INT, range(8)):
        chosen = builder.extract_element(source, builder.extract_element(order, lane))
        picked = builder.insert_element(picked, chosen, lane)
    return builder.bitcast(picked, _WORD)


popcount = _counting(lambda builder, mask: builder.ctpop(mask))
lowest_bit = _counting(lambda builder, mask: builder.cttz(mask, _ZERO_IS_DEFINED))
"""The index of the lowest set bit, or the mask's width."""
highest_bit = _counting(
    lambda to, mask: to.sub(mask.type(mask.type.width - 1), to.ctlz(mask, _ZERO_IS_DEFINED))
)
"""The index of the highest set bit, or -1."""
shift_right = cast(Callable[[int, int], int], intrinsic(_shift_right))
"""Shifts zeros in, unlike >>, and vectorises."""
lanes_add = _lanewise(lambda builder, a, b: builder.add(a, b))
lanes_subtract = _lanewise(lambda builder, a, b: builder.sub(a, b))
lanes_max = _lanewise(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
lanes_shuffle = _on_two_words(_shuffle)
"""Byte i of the result is the byte of the first word that byte i of the second names."""


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(
            address_of(context, builder, array, *arguments), _BYTE.as_pointer()
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


def _load_word(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, array, *arguments)
        return builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)

    return types.int64(array, types.int64), generate


def _unsigned(typing: Any, index: Any) -> Any:
    return types.uint64(types.int64), lambda context, builder, signature, arguments: arguments[0]


prefetch = cast(Callable[[Any, int], None], intrinsic(_prefetch))
"""Start loading an element of a contiguous array, counted as if it were flat."""
load_word = cast(Callable[[Any, int], int], intrinsic(_load_word))
"""The eight bytes that start at an element of a contiguous array."""
at = cast(Callable[[int], int], intrinsic(_unsigned))
"""Marks an index as not negative. `array[at(i)]` skips Numba's wraparound test, which blocks vectorising."""
