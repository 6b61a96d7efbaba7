"""Python's operators on machine integers. Each gives exactly what Python would, or gives up."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from gridsolve.authoring.compiler.code import BIT, CELL, OVERFLOWS, RAISES, Code
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.types import (
    INT,
    NUMBER_CLASSES,
    NUMPY_CLASSES,
    Number,
    classes_of,
)
from gridsolve.authoring.compiler.values import Value, lowered, present

Operator = Callable[..., Any]
"""A function of the module `operator`, or `abs`."""

_BITWISE = (operator.and_, operator.or_, operator.xor)
_SIGNS = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}


def is_number(value: Value) -> bool:
    return bool(classes_of(value.type) & NUMBER_CLASSES)


def number(code: Code, value: Value) -> Value:
    """Return a value that must be a number, as a machine word."""
    value = lowered(code, present(code, value))
    if not isinstance(value.type, Number):
        raise Refused("which is not an int")
    return value


def plain_int(code: Code, value: Value) -> Value:
    """Return `int(value)`."""
    return Value(INT, number(code, value).words)


def python_number(code: Code, value: Value) -> Value:
    """Return a number for an operation that NumPy's numbers lack, or do in another way."""
    value = number(code, value)
    if classes_of(value.type) & NUMPY_CLASSES:
        raise Refused("which may be one of NumPy's numbers. Put `int()` around it")
    return value


def _integer(code: Code, value: Value) -> ir.Value:
    """Return a number for a use to which NumPy's integers may be put, and its bools may not."""
    value = number(code, value)
    if np.bool_ in classes_of(value.type):
        raise Refused("which may be one of NumPy's bools. Put `int()` around it")
    return value.words[0]


def index(code: Code, value: Value) -> ir.Value:
    """Return a number that serves as an index or a bound of a range, as a cell."""
    return _fitted(code, _integer(code, value), CELL)


def from_cell(code: Code, cell: ir.Value) -> Value:
    return Value(INT, (code.resized(cell, code.integer),))


def arithmetic(code: Code, function: Operator, *operands: Value) -> Value:
    """Apply a unary or a binary operator."""
    operands = tuple(number(code, operand) for operand in operands)
    result_type = _result_type(function, *operands)
    result = _INSTRUCTIONS[function](code, *(operand.words[0] for operand in operands))
    if result_type.classes & NUMPY_CLASSES:
        _require_64_bits(code, result, *(operand.words[0] for operand in operands))
    return Value(result_type, (result,))


def compare(code: Code, function: Operator, left: Value, right: Value) -> Value:
    left, right = number(code, left), number(code, right)
    result_type = _result_type(function, left, right)
    if result_type.classes & NUMPY_CLASSES:
        _require_64_bits(code, *left.words, *right.words)
    holds = code.builder.icmp_signed(_SIGNS[function], left.words[0], right.words[0])
    return Value(result_type, (code.builder.zext(holds, code.integer),))


def bit_count(code: Code, value: Value) -> Value:
    magnitude = _absolute(code, _integer(code, value))
    return Value(INT, (code.builder.ctpop(magnitude),))


def bit_length(code: Code, value: Value) -> Value:
    magnitude = _absolute(code, python_number(code, value).words[0])
    leading_zeros = code.builder.ctlz(magnitude, BIT(False))
    return Value(INT, (code.builder.sub(code.integer(code.integer.width), leading_zeros),))


def _result_type(function: Operator, *operands: Value) -> Number:
    """Return the classes that a result may have, by trying the operator on each kind of operand."""
    cases: list[tuple[type, ...]] = [()]
    for operand in operands:
        cases = [(*case, cls) for case in cases for cls in classes_of(operand.type)]
    # NumPy's `True + True` is True, and its `~True` is False. Beside an integer, its bool counts as
    # one.
    is_logical = function in _BITWISE or function in _SIGNS
    if not is_logical and any(np.bool_ in case and {*case} <= {np.bool_, bool} for case in cases):
        raise Refused("which may be one of NumPy's bools. Put `int()` around it")
    if function is operator.invert:  # Python warns of `~True`, which is an int all the same.
        cases = [(int,) if case == (bool,) else case for case in cases]
    return Number(frozenset(type(function(*(cls(1) for cls in case))) for case in cases))


def _require_64_bits(code: Code, *words: ir.Value) -> None:
    """NumPy's integers wrap round past 64 bits, and refuse to meet a larger int."""
    for word in words:
        _fitted(code, word, CELL)


def _fitted(code: Code, word: ir.Value, machine_type: ir.IntType) -> ir.Value:
    if word.type == machine_type:
        return word
    fitted = code.builder.trunc(word, machine_type)
    code.give_up_if(
        code.builder.icmp_signed("!=", code.builder.sext(fitted, word.type), word), OVERFLOWS
    )
    return fitted


def _unless_overflow(code: Code, result_and_flag: ir.Value) -> ir.Value:
    code.give_up_if(code.builder.extract_value(result_and_flag, 1), OVERFLOWS)
    return code.builder.extract_value(result_and_flag, 0)


def _add(code: Code, left: ir.Value, right: ir.Value) -> ir.Value:
    return _unless_overflow(code, code.builder.sadd_with_overflow(left, right))


def _subtract(code: Code, left: ir.Value, right: ir.Value) -> ir.Value:
    return _unless_overflow(code, code.builder.ssub_with_overflow(left, right))


def _multiply(code: Code, left: ir.Value, right: ir.Value) -> ir.Value:
    builder = code.builder
    if code.integer == CELL:
        return _unless_overflow(code, builder.smul_with_overflow(left, right))
    # LLVM's own check of a wide product may call a library routine that is not loaded.
    double = ir.IntType(2 * code.integer.width)
    return _fitted(
        code, builder.mul(builder.sext(left, double), builder.sext(right, double)), code.integer
    )


def _shift_left(code: Code, word: ir.Value, places: ir.Value) -> ir.Value:
    builder = code.builder
    code.give_up_if(
        builder.icmp_unsigned(">=", places, code.integer(code.integer.width)), OVERFLOWS
    )
    shifted = builder.shl(word, places)
    code.give_up_if(builder.icmp_signed("!=", builder.ashr(shifted, places), word), OVERFLOWS)
    return shifted


def _shift_right(code: Code, word: ir.Value, places: ir.Value) -> ir.Value:
    builder, most = code.builder, code.integer(code.integer.width - 1)
    code.give_up_if(builder.icmp_signed("<", places, code.integer(0)), RAISES)
    return builder.ashr(word, builder.select(builder.icmp_signed("<", places, most), places, most))


def _floor_divide(code: Code, dividend: ir.Value, divisor: ir.Value) -> ir.Value:
    """Divide, rounding down and not towards zero. For a negative a, `a // b` is `~(~a // b)`."""
    builder = code.builder
    code.give_up_if(
        builder.icmp_signed("<=", divisor, code.integer(0)), "a divisor is not positive"
    )
    if (
        isinstance(divisor, ir.Constant)
        and divisor.constant > 0
        and divisor.constant.bit_count() == 1
    ):
        return builder.ashr(dividend, code.integer(divisor.constant.bit_length() - 1))
    sign = builder.ashr(dividend, code.integer(code.integer.width - 1))
    return builder.xor(builder.udiv(builder.xor(dividend, sign), divisor), sign)


def _remainder(code: Code, dividend: ir.Value, divisor: ir.Value) -> ir.Value:
    return code.builder.sub(
        dividend, code.builder.mul(_floor_divide(code, dividend, divisor), divisor)
    )


def _negate(code: Code, word: ir.Value) -> ir.Value:
    return _subtract(code, code.integer(0), word)


def _absolute(code: Code, word: ir.Value) -> ir.Value:
    is_negative = code.builder.icmp_signed("<", word, code.integer(0))
    return code.builder.select(is_negative, _negate(code, word), word)


_INSTRUCTIONS: dict[Operator, Callable[..., ir.Value]] = {
    operator.add: _add,
    operator.sub: _subtract,
    operator.mul: _multiply,
    operator.floordiv: _floor_divide,
    operator.mod: _remainder,
    operator.lshift: _shift_left,
    operator.rshift: _shift_right,
    operator.and_: lambda code, left, right: code.builder.and_(left, right),
    operator.or_: lambda code, left, right: code.builder.or_(left, right),
    operator.xor: lambda code, left, right: code.builder.xor(left, right),
    operator.invert: lambda code, word: code.builder.not_(word),
    operator.neg: _negate,
    operator.pos: lambda code, word: word,
    abs: _absolute,
}
