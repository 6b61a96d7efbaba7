"""A 128-bit integer for kernels, so that one source compiles for masks of one word and of two.

It is signed and wraps round, as int64 does, and an operator that mixes the two gives a wide result.
It lives only inside kernels: arrays hold it as two words, the low one first. Shifts by 128 or more
are undefined.

    @inline
    def count(masks, like):      # `like` is any int64, or `wide(0, 0)`, and picks the width
        mask, total = load_like(like, masks, 0), 0
        while mask:
            mask, total = mask & mask - 1, total + 1
        return total
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

WORD_BITS = 64
_WORD, _PAIR = ir.IntType(WORD_BITS), ir.IntType(2 * WORD_BITS)


class WideType(types.Type):  # type: ignore[misc]
    """Not a `types.Integer`, which NumPy's promotion would refuse."""

    def __init__(self) -> None:
        super().__init__("int128")

    def unify(self, context: Any, other: Any) -> Any:
        """So that a variable may start as 0."""
        return self if isinstance(other, types.Integer) else None


int128 = WideType()


@register_model(WideType)
class _WideModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _PAIR)


@lower_cast(types.Integer, WideType)  # type: ignore[untyped-decorator]
def _from_integer(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return builder.sext(value, _PAIR) if source.signed else builder.zext(value, _PAIR)


def _define(function: Any, arity: int, result: Any, emit: Callable[..., Any]) -> None:
    """Gives a function its meaning wherever at least one operand is wide."""

    def typed(*operands: Any) -> Any:
        integers = all(isinstance(one, WideType | types.Integer) for one in operands)
        return result if integers and int128 in operands else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *[context.cast(builder, value, kind, int128) for value, kind in pairs])

    type_callable(function)(
        lambda context: (lambda a: typed(a)) if arity == 1 else (lambda a, b: typed(a, b))
    )
    mixed = [(WideType, WideType), (WideType, types.Integer), (types.Integer, WideType)]
    for kinds in [(WideType,)] if arity == 1 else mixed:
        lower_builtin(function, *kinds)(lower)


def _define_operators() -> None:
    instructions = {"and": "and_", "or": "or_", "xor": "xor", "lshift": "shl", "rshift": "ashr"}
    for name, instruction in (instructions | {"add": "add", "sub": "sub", "mul": "mul"}).items():
        for form in (f"__{name}__", f"__i{name}__"):
            _define(getattr(operator, form), 2, int128, getattr(ir.IRBuilder, instruction))
    for name, sign in {
        "eq": "==",
        "ne": "!=",
        "lt": "<",
        "le": "<=",
        "gt": ">",
        "ge": ">=",
    }.items():
        _define(
            getattr(operator, name),
            2,
            types.boolean,
            lambda to, a, b, sign=sign: to.icmp_signed(sign, a, b),
        )
    _define(operator.neg, 1, int128, ir.IRBuilder.neg)
    _define(operator.invert, 1, int128, ir.IRBuilder.not_)
    for function, sign in ((bool, "!="), (operator.truth, "!="), (operator.not_, "==")):
        _define(
            function, 1, types.boolean, lambda to, a, sign=sign: to.icmp_signed(sign, a, _PAIR(0))
        )


_define_operators()


def width_of(kind: Any) -> Any:
    """For intrinsics that take either width: the type in which to work on an operand."""
    return int128 if kind == int128 else types.int64


def _join(builder: Any, low: Any, high: Any) -> Any:
    return builder.or_(
        builder.zext(low, _PAIR), builder.shl(builder.zext(high, _PAIR), _PAIR(WORD_BITS))
    )


def split_into_words(builder: Any, mask: Any) -> list[Any]:
    if mask.type == _WORD:
        return [mask]
    return [builder.trunc(half, _WORD) for half in (mask, builder.lshr(mask, _PAIR(WORD_BITS)))]


def address_of(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    """For intrinsics: an element of a contiguous array, counted as if it were flat."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index])


def _wide(typing: Any, low: Any, high: Any) -> Any:
    return int128(types.int64, types.int64), lambda context, builder, signature, words: _join(
        builder, *words
    )


def _low_word(typing: Any, mask: Any) -> Any:
    return types.int64(width_of(mask)), lambda context, builder, signature, masks: split_into_words(
        builder, *masks
    )[0]


def _high_word(typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, masks: Any) -> Any:
        return [*split_into_words(builder, *masks), _WORD(0)][1]

    return types.int64(width_of(mask)), generate


def _word_count(typing: Any, like: Any) -> Any:
    return types.int64(width_of(like)), lambda *_: _WORD(1 + (like == int128))


def _as_wide_as(typing: Any, like: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[1], types.int64, signature.return_type)

    return width_of(like)(width_of(like), types.int64), generate


def _load_like(typing: Any, like: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, array, *arguments[1:])
        low = builder.load(address)
        return (
            _join(builder, low, builder.load(builder.gep(address, [_WORD(1)])))
            if like == int128
            else low
        )

    return width_of(like)(width_of(like), array, types.int64), generate


def _store(typing: Any, array: Any, index: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, array, *arguments[:2])
        for offset, word in enumerate(split_into_words(builder, arguments[2])):
            builder.store(word, builder.gep(address, [_WORD(offset)]))
        return context.get_dummy_value()

    return types.void(array, types.int64, width_of(mask)), generate


wide = cast(Callable[[int, int], int], intrinsic(_wide))
"""From its low and its high word."""
low_word = cast(Callable[[int], int], intrinsic(_low_word))
high_word = cast(Callable[[int], int], intrinsic(_high_word))
"""0 for an int64."""
word_count = cast(Callable[[int], int], intrinsic(_word_count))
"""1 or 2, known when compiling."""
as_wide_as = cast(Callable[[int, int], int], intrinsic(_as_wide_as))
"""The second argument in the width of the first: `as_wide_as(mask, 1) << dot`."""
load_like = cast(Callable[[int, Any, int], int], intrinsic(_load_like))
"""Reads a mask as wide as the first argument from a contiguous int64 array, counted as if flat."""
store = cast(Callable[[Any, int, int], None], intrinsic(_store))
"""Writes a mask's one or two words, from this element on."""


def to_words(mask: int, count: int) -> tuple[int, ...]:
    """In Python: a mask as the signed words that an array holds."""
    sign = 1 << WORD_BITS - 1
    return tuple(
        ((mask >> WORD_BITS * index) + sign & 2 * sign - 1) - sign for index in range(count)
    )


def from_words(*words: int) -> int:
    """In Python: the mask, never negative, that these words hold."""
    return sum(
        int(word) % (1 << WORD_BITS) << WORD_BITS * index for index, word in enumerate(words)
    )
