"""Machine instructions that Numba lacks, as intrinsics that kernels can call.

All words are int64, since Numba turns a mix of signed and unsigned words into floats. `popcount`,
`lowest_bit`, `highest_bit` and `shift_right` also take the 128-bit masks of wide.py. The `lanes_`
operations treat a word as eight signed bytes.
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


def has_instructions(name: str) -> bool:
    """Say whether the processor that Numba compiles for has a set of instructions, such as avx2."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return f"+{name}" in features.split(",")


def _counting(emit: Callable[..., Any]) -> Callable[[int], int]:
    """Return an intrinsic from a mask of either width to a number, whose code `emit` writes."""

    def generate(context: Any, builder: Any, signature: Any, masks: Any) -> Any:
        return builder.trunc(emit(builder, *masks), _WORD)

    def typed(typing: Any, mask: Any) -> Any:
        return types.int64(width_of(mask)), generate

    return cast(Callable[[int], int], intrinsic(typed))


def _on_two_words(emit: Callable[..., Any]) -> Callable[[int, int], int]:
    """Return an intrinsic from two words to one, whose code `emit` writes."""

    def generate(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        return emit(builder, *words)

    def typed(typing: Any, a: Any, b: Any) -> Any:
        return types.int64(types.int64, types.int64), generate

    return cast(Callable[[int, int], int], intrinsic(typed))


def _shift_right(typing: Any, mask: Any, by: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.lshr(arguments[0], builder.zext(arguments[1], arguments[0].type))

    return width_of(mask)(width_of(mask), types.int64), generate


def _lanewise(emit: Callable[..., Any]) -> Callable[..., int]:
    """Return an intrinsic on two words, each of which `emit` sees as eight signed bytes."""

    def on_words(builder: Any, a: Any, b: Any) -> Any:
        lanes = emit(builder, builder.bitcast(a, _LANES), builder.bitcast(b, _LANES))
        return builder.bitcast(lanes, _WORD)

    return _on_two_words(on_words)


def _shuffle(builder: Any, source: Any, order: Any) -> Any:
    """Emit `lanes_shuffle`, as one instruction if the processor has it."""
    if has_instructions("ssse3"):
        return _shuffle_by_pshufb(builder, source, order)
    source = builder.bitcast(source, _LANES)
    order = builder.bitcast(order, _LANES)
    picked = _LANES(None)
    for lane in map(_INT, range(8)):
        chosen = builder.extract_element(source, builder.extract_element(order, lane))
        picked = builder.insert_element(picked, chosen, lane)
    return builder.bitcast(picked, _WORD)


def _shuffle_by_pshufb(builder: Any, source: Any, order: Any) -> Any:
    """Emit the x86 instruction. It works on sixteen bytes, of which the upper eight go unused."""
    two_words = ir.VectorType(_WORD, 2)
    sixteen_bytes = ir.VectorType(_BYTE, 16)
    kind = ir.FunctionType(sixteen_bytes, [sixteen_bytes, sixteen_bytes])
    pshufb = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.ssse3.pshuf.b.128")
    words = [builder.insert_element(two_words(None), word, _INT(0)) for word in (source, order)]
    picked = builder.call(pshufb, [builder.bitcast(word, sixteen_bytes) for word in words])
    return builder.extract_element(builder.bitcast(picked, two_words), _INT(0))


def _highest_bit(builder: Any, mask: Any) -> Any:
    last_index = mask.type(mask.type.width - 1)
    return builder.sub(last_index, builder.ctlz(mask, _ZERO_IS_DEFINED))


popcount = _counting(lambda builder, mask: builder.ctpop(mask))
"""The number of set bits."""
lowest_bit = _counting(lambda builder, mask: builder.cttz(mask, _ZERO_IS_DEFINED))
"""The index of the lowest set bit, or the mask's width if it has none."""
highest_bit = _counting(_highest_bit)
"""The index of the highest set bit, or -1 if the mask has none."""
shift_right = cast(Callable[[int, int], int], intrinsic(_shift_right))
"""`shift_right(mask, by)` shifts zeros in, where `>>` copies the sign. It also vectorises."""
lanes_add = _lanewise(lambda builder, a, b: builder.add(a, b))
lanes_subtract = _lanewise(lambda builder, a, b: builder.sub(a, b))
lanes_max = _lanewise(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
lanes_shuffle = _on_two_words(_shuffle)
"""Byte i of the result is the byte of the first word that byte i of the second names."""


def emit_prefetch(builder: Any, address: Any) -> None:
    """Emit the instruction that starts to load the memory at an address into the cache."""
    address = builder.bitcast(address, _BYTE.as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_reading, into_every_level, as_data = _INT(0), _INT(3), _INT(1)
    builder.call(function, [address, for_reading, into_every_level, as_data])


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit_prefetch(builder, address_of(context, builder, array, *arguments))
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
"""`prefetch(array, index)` starts to load an element of a contiguous array, counted as if flat."""
load_word = cast(Callable[[Any, int], int], intrinsic(_load_word))
"""`load_word(array, index)` reads the eight bytes that start at that element."""
at = cast(Callable[[int], int], intrinsic(_unsigned))
"""`at(index)` marks an index as not negative. `array[at(i)]` thus skips Numba's test for indices
that count from the end, which blocks vectorising."""
