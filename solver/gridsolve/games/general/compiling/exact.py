"""Python's operators on machine integers. Each gives exactly what Python would, or gives up."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic

from gridsolve.compiled.bits import highest_bit
from gridsolve.compiled.wide import int128
from gridsolve.games.general.compiling.tables import WORD, give_up_if, nothing_type, text_type

Emit = Callable[..., Any]


def _width_of(kind: Any) -> Any:
    """None for what is not an int."""
    kind = kind.type if isinstance(kind, types.Optional) else kind
    if isinstance(kind, types.Integer | types.Boolean) or kind == nothing_type:
        return types.int64
    return int128 if kind == int128 else None


def _typed(emit: Emit, operands: tuple[Any, ...], widens: bool, narrows: bool) -> Any:
    widths = [*map(_width_of, operands)]
    if None in widths:
        return None
    width = int128 if widens or int128 in widths else types.int64

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        own = [context.cast(builder, *each) for each in zip(values, signature.args, widths, strict=True)]
        alike = [context.cast(builder, value, its, width) for value, its in zip(own, widths, strict=True)]
        result = emit(context, builder, *alike)
        return builder.trunc(result, WORD) if narrows else result

    return (types.int64 if narrows else width)(*operands), generate


def _unary(emit: Emit, widens: bool = False, narrows: bool = False) -> Any:
    return intrinsic(lambda typing, a: _typed(emit, (a,), widens, narrows))


def _binary(emit: Emit, widens: bool = False, makes_text: bool = False) -> Any:
    def typed(typing: Any, a: Any, b: Any) -> Any:
        if makes_text and a == text_type:
            return text_type(a, b), lambda *_: WORD(0)
        return _typed(emit, (a, b), widens, False)

    return intrinsic(typed)


def _unless_overflow(context: Any, builder: Any, pair: Any) -> Any:
    give_up_if(context, builder, builder.extract_value(pair, 1))
    return builder.extract_value(pair, 0)


def _add(context: Any, builder: Any, a: Any, b: Any) -> Any:
    return _unless_overflow(context, builder, builder.sadd_with_overflow(a, b))


def _subtract(context: Any, builder: Any, a: Any, b: Any) -> Any:
    return _unless_overflow(context, builder, builder.ssub_with_overflow(a, b))


def _multiply(context: Any, builder: Any, a: Any, b: Any) -> Any:
    if a.type == WORD:
        return _unless_overflow(context, builder, builder.smul_with_overflow(a, b))
    # LLVM's own wide check calls a library routine that Numba lacks.
    double = ir.IntType(2 * a.type.width)
    return _fitted(context, builder, builder.mul(builder.sext(a, double), builder.sext(b, double)), a.type)


def _fitted(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    fitted = builder.trunc(value, kind)
    give_up_if(context, builder, builder.icmp_signed("!=", builder.sext(fitted, value.type), value))
    return fitted


def _shift_left(context: Any, builder: Any, a: Any, b: Any) -> Any:
    give_up_if(context, builder, builder.icmp_unsigned(">=", b, a.type(a.type.width)))
    shifted = builder.shl(a, b)
    give_up_if(context, builder, builder.icmp_signed("!=", builder.ashr(shifted, b), a))
    return shifted


def _shift_right(context: Any, builder: Any, a: Any, b: Any) -> Any:
    give_up_if(context, builder, builder.icmp_signed("<", b, a.type(0)))
    return builder.ashr(a, _least(context, builder, b, a.type(a.type.width - 1)))


def _divide(context: Any, builder: Any, a: Any, b: Any) -> tuple[Any, Any]:
    """The quotient, rounded down, and the remainder. Divisors below 1 are left to Python."""
    give_up_if(context, builder, builder.icmp_signed("<=", b, a.type(0)))
    sign = builder.ashr(a, a.type(a.type.width - 1))
    positive = builder.xor(a, sign)  # a // b is ~(~a // b)
    if a.type == WORD:
        quotient = builder.udiv(positive, b)
    else:
        quotient = context.compile_internal(builder, _long_division, int128(int128, int128), [positive, b])
    quotient = builder.xor(quotient, sign)
    return quotient, builder.sub(a, builder.mul(quotient, b))


def _long_division(dividend: int, divisor: int) -> int:
    quotient = dividend ^ dividend
    for shift in range(highest_bit(dividend) - highest_bit(divisor), -1, -1):
        quotient <<= 1
        if divisor << shift <= dividend:
            dividend, quotient = dividend - (divisor << shift), quotient | 1
    return quotient


def _least(context: Any, builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed("<", a, b), a, b)


def _greatest(context: Any, builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.icmp_signed(">", a, b), a, b)


def _negate(context: Any, builder: Any, a: Any) -> Any:
    return _subtract(context, builder, a.type(0), a)


def _absolute(context: Any, builder: Any, a: Any) -> Any:
    return _greatest(context, builder, a, _negate(context, builder, a))


def _bit_length(context: Any, builder: Any, a: Any) -> Any:
    return builder.sub(a.type(a.type.width), builder.ctlz(_absolute(context, builder, a), ir.IntType(1)(0)))


narrowed = _unary(lambda context, builder, a: _fitted(context, builder, a, WORD), narrows=True)
widened = _unary(lambda context, builder, a: a, widens=True)


def _item(wide: bool) -> Any:
    """An int in the full width, and anything else as it is."""

    def typed(typing: Any, a: Any) -> Any:
        def unchanged(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return impl_ret_borrowed(context, builder, a, values[0])

        return _typed(lambda context, builder, number: number, (a,), wide, False) or (a(a), unchanged)

    return intrinsic(typed)


def operators(wide: bool) -> dict[str, Any]:
    """By the names that translation.py gives them. With `wide`, products and left shifts have 128 bits."""
    return {
        "Add": _binary(_add, makes_text=True),
        "Sub": _binary(_subtract),
        "Mult": _binary(_multiply, widens=wide),
        "FloorDiv": _binary(lambda *operands: _divide(*operands)[0]),
        "Mod": _binary(lambda *operands: _divide(*operands)[1], makes_text=True),
        "LShift": _binary(_shift_left, widens=wide),
        "RShift": _binary(_shift_right),
        "BitAnd": _binary(lambda context, builder, a, b: builder.and_(a, b)),
        "BitOr": _binary(lambda context, builder, a, b: builder.or_(a, b)),
        "BitXor": _binary(lambda context, builder, a, b: builder.xor(a, b)),
        "min": _binary(_least),
        "max": _binary(_greatest),
        "Invert": _unary(lambda context, builder, a: builder.not_(a)),
        "USub": _unary(_negate),
        "UAdd": _unary(lambda context, builder, a: a),
        "int": _unary(lambda context, builder, a: a),
        "abs": _unary(_absolute),
        "bit_count": _unary(lambda context, builder, a: builder.ctpop(_absolute(context, builder, a)), narrows=True),
        "bit_length": _unary(_bit_length, narrows=True),
        "index": narrowed,
        "item": _item(wide),
    }
