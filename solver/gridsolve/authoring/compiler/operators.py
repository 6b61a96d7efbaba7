"""Python's operators, comparisons and subscripts, for values of any kind."""

import enum
import operator
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from gridsolve.authoring.compiler import lookups, numbers, prelude, sequences, text
from gridsolve.authoring.compiler.code import CELL, RAISES, Code
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.flow import choose
from gridsolve.authoring.compiler.numbers import Operator
from gridsolve.authoring.compiler.scope import Primitive, Scope
from gridsolve.authoring.compiler.types import (
    NONE,
    RANGE,
    Number,
    Optional,
    classes_of,
    is_hashable,
    item_type,
)
from gridsolve.authoring.compiler.values import (
    Condition,
    Value,
    as_bit,
    boolean,
    fields_of,
    fixed,
    folded,
    if_present,
    is_present,
    lowered,
    negation,
    present,
    record,
)

_GROWING = (operator.lshift, operator.pow, operator.mul)
_LARGEST_FOLDED = 4096
_MOST_FIELDS_JOINED = 16


def truth(code: Code, value: Value) -> Condition:
    """Return `bool(value)`."""
    if value.is_fixed:
        return bool(folded(code, bool, value).constant)
    if isinstance(value.type, Optional):
        return code.builder.and_(
            as_bit(is_present(code, value)), as_bit(truth(code, if_present(value)))
        )
    if numbers.is_number(value):
        return code.builder.icmp_signed("!=", value.words[0], code.integer(0))
    if text.is_text(value) or np.ndarray in classes_of(value.type):
        raise Refused("which asks whether a text or an array is true")
    return code.builder.icmp_signed(
        "!=", sequences.length(code, sequences.collection(code, value)), CELL(0)
    )


def is_list(value: Value) -> bool:
    return classes_of(value.type) == {list}


def is_tuple(value: Value) -> bool:
    return classes_of(value.type) == {tuple}


def unary(code: Code, function: Operator, operand: Value) -> Value:
    return (
        folded(code, function, operand)
        if operand.is_fixed
        else numbers.arithmetic(code, function, operand)
    )


def binary(scope: Scope, function: Operator, left: Value, right: Value) -> Value:
    code = scope.code
    if (
        function is operator.mod
        and left.is_fixed
        and type(left.constant) is str
        and not right.is_fixed
    ):
        if tuple in classes_of(if_present(right).type) and fields_of(code, right) is None:
            raise Refused("whose number of arguments is not known")
        return text.formatted(operator.mod, [left, right])
    left, right = present(code, left), present(code, right)
    if _can_fold(function, left, right):
        return folded(code, function, left, right)
    if function is operator.add and text.is_text(left) and text.is_text(right):
        return text.ANY_TEXT
    if function is operator.add and not numbers.is_number(left):
        return _concatenated(scope, left, right)
    if function is operator.mul and not (numbers.is_number(left) and numbers.is_number(right)):
        return _repeated(scope, *((right, left) if numbers.is_number(left) else (left, right)))
    if function is operator.pow:
        return scope.call(
            prelude.power, numbers.python_number(code, left), numbers.python_number(code, right)
        )
    if function in (operator.truediv, operator.matmul):
        raise Refused
    return numbers.arithmetic(code, function, left, right)


def _can_fold(function: Operator, left: Value, right: Value) -> bool:
    """A new list must be built by each call, and a huge number in a branch that never runs must not
    be.
    """
    if not (left.is_fixed and right.is_fixed) or list in (
        type(left.constant),
        type(right.constant),
    ):
        return False
    if function in _GROWING and type(right.constant) is int and right.constant > _LARGEST_FOLDED:
        return function is operator.mul and type(left.constant) is int
    return True


def _concatenated(scope: Scope, left: Value, right: Value) -> Value:
    if is_list(left) and is_list(right):
        return scope.call(prelude.concatenated, left, right)
    if not (is_tuple(left) and is_tuple(right)):
        raise Refused("which adds something other than two ints, two lists or two tuples")
    some, others = fields_of(scope.code, left), fields_of(scope.code, right)
    if some is not None and others is not None and len(some + others) <= _MOST_FIELDS_JOINED:
        return record(some + others)
    return sequences.as_tuple(scope.call(prelude.concatenated, left, right))


def _repeated(scope: Scope, items: Value, times: Value) -> Value:
    if text.is_text(items):
        return text.of_length(scope.code, numbers.python_number(scope.code, times))
    _require_list_or_tuple(items)
    return _like(
        items, scope.call(prelude.repeated, items, numbers.python_number(scope.code, times))
    )


def _require_list_or_tuple(value: Value) -> None:
    if not (is_list(value) or is_tuple(value)):
        raise Refused("which needs a list or a tuple")


def _like(model: Value, new_list: Value) -> Value:
    return new_list if is_list(model) else sequences.as_tuple(new_list)


def in_place(scope: Scope, function: Operator, left: Value, right: Value) -> Value:
    """Return the result of `left += right` and the like. Only a list is changed in place."""
    left = present(scope.code, left)
    if numbers.is_number(left) or text.is_text(left) or is_tuple(left):
        return binary(scope, function, left, right)
    if function is not operator.add or np.ndarray in classes_of(if_present(right).type):
        raise Refused
    extend(scope, left, right)
    return left


def extend(scope: Scope, items: Value, more: Value) -> None:
    way = prelude.extend_lazily if sequences.is_lazy(more) else prelude.extend
    scope.call(way, sequences.changeable(scope.code, items), more)


def compare(scope: Scope, function: Operator, left: Value, right: Value) -> Value:
    """Return the result of `==`, `!=`, `<`, `<=`, `>` or `>=`."""
    code = scope.code
    if left.is_fixed and right.is_fixed:
        return folded(code, function, left, right)
    is_equality = function in (operator.eq, operator.ne)
    if is_equality and any(
        one.type == NONE or isinstance(one.type, Optional) for one in (left, right)
    ):
        return _compare_with_none(scope, function, left, right)
    left, right = present(code, left), present(code, right)
    if numbers.is_number(left) and numbers.is_number(right):
        return numbers.compare(code, function, left, right)
    if not ((is_list(left) and is_list(right)) or (is_tuple(left) and is_tuple(right))):
        raise Refused("which compares something other than two ints, two lists or two tuples")

    some, others = fields_of(code, left), fields_of(code, right)
    if some is not None and others is not None:
        return _compare_fields(scope, function, some, others)
    if not is_equality:
        return scope.call(prelude.are_ordered, left, right, comparison(function))
    are_equal = truth(code, scope.call(prelude.are_equal, left, right))
    return boolean(code, are_equal if function is operator.eq else negation(code, are_equal))


def comparison(function: Operator) -> Value:
    """Return a comparison as a function that the prelude can call."""
    return fixed(Primitive(lambda scope, left, right: compare(scope, function, left, right)))


def _compare_with_none(scope: Scope, function: Operator, left: Value, right: Value) -> Value:
    code = scope.code
    if any(np.ndarray in classes_of(if_present(one).type) for one in (left, right)):
        raise Refused("which compares an array")
    has_left, has_right = as_bit(is_present(code, left)), as_bit(is_present(code, right))

    def with_none() -> Value:
        """NumPy's numbers answer with NumPy's bools, even about None. So they are refused."""
        for one in (left, right):
            if numbers.is_number(if_present(one)):
                numbers.python_number(code, if_present(one))
        sign = "==" if function is operator.eq else "!="
        return boolean(code, code.builder.icmp_unsigned(sign, has_left, has_right))

    if NONE in (left.type, right.type):
        return with_none()
    has_both = code.builder.and_(has_left, has_right)
    return choose(
        code,
        has_both,
        lambda: compare(scope, function, if_present(left), if_present(right)),
        with_none,
    )


def _compare_fields(
    scope: Scope, function: Operator, some: Sequence[Value], others: Sequence[Value]
) -> Value:
    """Two tuples are compared by their first items that differ, or else by their lengths."""
    if not some or not others:
        return fixed(function(len(some), len(others)))

    def by_first_items() -> Value:
        if function in (operator.eq, operator.ne):
            return fixed(function is operator.ne)
        return compare(scope, function, some[0], others[0])

    are_equal = truth(scope.code, compare(scope, operator.eq, some[0], others[0]))
    return choose(
        scope.code,
        are_equal,
        lambda: _compare_fields(scope, function, some[1:], others[1:]),
        by_first_items,
    )


def is_same(code: Code, left: Value, right: Value) -> Condition:
    """Return `left is right`. For most objects that depends on how Python happened to make them."""
    if left.is_fixed and right.is_fixed:
        if any(isinstance(one.constant, bool | enum.Enum | None) for one in (left, right)):
            return left.constant is right.constant
    elif NONE in (left.type, right.type):
        return negation(code, is_present(code, right if left.type == NONE else left))
    raise Refused("but `is` compiles only with None")


def contains(scope: Scope, container: Value, wanted: Value) -> Condition:
    """Return `wanted in container`."""
    code = scope.code
    if container.is_fixed and wanted.is_fixed:
        return truth(code, folded(code, operator.contains, container, wanted))
    if lookups.is_hashed(container):
        place = lookups.place_of(scope, container, wanted)
        return truth(code, numbers.compare(code, operator.ge, place, fixed(0)))
    if not sequences.is_lazy(container):
        container = sequences.collection(code, container)
        classes = classes_of(container.type)
        if container.type == RANGE:
            parts = sequences.range_parts(code, container)
            return truth(
                code, scope.call(prelude.range_contains, *parts, numbers.plain_int(code, wanted))
            )
        is_flat_array = (
            np.ndarray in classes
            and isinstance(item_type(container.type), Number)
            and numbers.is_number(wanted)
        )
        if (
            classes & {str, bytes}
            or (np.ndarray in classes and not is_flat_array)
            or (set in classes and not is_hashable(wanted.type))
        ):
            raise Refused("which searches a text or an array, or a set for a list")
    return truth(code, scope.call(prelude.contains, container, wanted))


def subscript(scope: Scope, container: Value, index: Value) -> Value:
    """Return `container[index]`."""
    code = scope.code
    if container.is_fixed and isinstance(container.constant, defaultdict):
        raise Refused("which is a defaultdict, and so changes when it is read")
    if container.is_fixed and index.is_fixed:
        return folded(code, operator.getitem, container, index)
    if not lookups.is_dict(container):
        return sequences.get_item(code, container, index)
    place = lookups.place_of(scope, container, index)
    code.give_up_if(
        as_bit(truth(code, numbers.compare(code, operator.lt, place, fixed(0)))), RAISES
    )
    return lookups.value_at(scope, container, place)


def sliced(scope: Scope, container: Value, bounds: Sequence[Value]) -> Value:
    """Return `container[start:stop:step]`."""
    code, container = scope.code, present(scope.code, container)
    if all(bound.is_fixed for bound in bounds):
        piece = slice(*(bound.constant for bound in bounds))
        if container.is_fixed and not isinstance(container.constant, list):
            return folded(code, operator.getitem, container, fixed(piece))
        if (fields := fields_of(code, container)) is not None:
            places = folded(
                code, operator.getitem, fixed(range(len(fields))), fixed(piece)
            ).constant
            return record([fields[place] for place in places])
    start, stop, step = _as_indices(code, bounds)
    if text.is_text(container) and step.type == NONE:
        return text.ANY_TEXT
    _require_list_or_tuple(container)
    return _like(container, scope.call(prelude.sliced, lowered(code, container), start, stop, step))


def set_slice(scope: Scope, container: Value, bounds: Sequence[Value], items: Value) -> None:
    """Write `container[start:stop] = items`."""
    code = scope.code
    target, new_items = sequences.changeable(code, container), sequences.collection(code, items)
    scope.call(prelude.set_slice, target, *_as_indices(code, bounds), new_items)


def _as_indices(code: Code, bounds: Sequence[Value]) -> list[Value]:
    return [
        bound if bound.type == NONE else numbers.from_cell(code, numbers.index(code, bound))
        for bound in bounds
    ]
