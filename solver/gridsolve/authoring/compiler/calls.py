"""The built-in functions and methods that compile. Any other is refused.

Each is written by a function of the same name and signature, which takes the scope first.
"""

import builtins
import inspect
import operator
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gridsolve.authoring.compiler import lookups, numbers, operators, prelude, sequences, text
from gridsolve.authoring.compiler.code import CELL, RAISES
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.flow import Junction, choose, jump_unless
from gridsolve.authoring.compiler.operators import truth
from gridsolve.authoring.compiler.scope import Primitive, Scope
from gridsolve.authoring.compiler.sequences import Body
from gridsolve.authoring.compiler.types import Lazy, classes_of, plain_class
from gridsolve.authoring.compiler.values import (
    Value,
    as_bit,
    boolean,
    fixed,
    folded,
    present,
    record,
)

Writer = Callable[..., Value | None]

_NONE, _FALSE, _ZERO, _EMPTY = fixed(None), fixed(False), fixed(0), fixed(())

# With constant arguments these are called while compiling. None of them makes a list or an
# iterator.
_PURE_FUNCTIONS = {
    "abs",
    "all",
    "any",
    "bin",
    "bool",
    "chr",
    "divmod",
    "frozenset",
    "hex",
    "int",
    "len",
}
_PURE_FUNCTIONS |= {"max", "min", "ord", "range", "round", "str", "tuple"}
_PURE_METHODS = {
    "bit_count",
    "bit_length",
    "count",
    "get",
    "index",
    "items",
    "keys",
    "lower",
    "upper",
    "values",
}


def call_builtin(
    scope: Scope, function: Any, arguments: Sequence[Value], named: Mapping[str, Value]
) -> Value:
    """Write a call of a function or a class that is not written in Python."""
    name = getattr(function, "__name__", "")
    is_builtin = getattr(builtins, name, None) is function
    is_pure = (is_builtin and name in _PURE_FUNCTIONS) or getattr(
        function, "__module__", None
    ) == "math"
    if is_pure and "key" not in named and _are_fixed(*arguments, *named.values()):
        return folded(scope.code, function, *arguments, **named)
    return _write(_FUNCTIONS.get(name) if is_builtin else None, scope, arguments, named)


def call_method(
    scope: Scope, owner: Value, name: str, arguments: Sequence[Value], named: Mapping[str, Value]
) -> Value:
    """Write a call of a method of an int, a text, a list, a tuple or a dict."""
    owner = present(scope.code, owner)
    if name in _PURE_METHODS and _are_fixed(owner, *arguments, *named.values()):
        return folded(scope.code, getattr(owner.constant, name), *arguments, **named)
    if lookups.is_dict(owner):
        methods = _DICT_METHODS
    elif numbers.is_number(owner):
        methods = _INT_METHODS
    elif text.is_text(owner):
        methods = _TEXT_METHODS
    else:
        methods = (
            _LIST_METHODS
            if operators.is_list(owner)
            else _TUPLE_METHODS
            if operators.is_tuple(owner)
            else {}
        )
    return _write(methods.get(name), scope, [owner, *arguments], named)


def has_methods(constant: Any) -> bool:
    """Say whether a constant is of a class whose built-in methods `call_method` knows about."""
    return plain_class(type(constant)) is not None


def _are_fixed(*values: Value) -> bool:
    return all(value.is_fixed for value in values)


def _write(
    writer: Writer | None, scope: Scope, arguments: Sequence[Value], named: Mapping[str, Value]
) -> Value:
    if writer is None:
        raise Refused
    try:
        inspect.signature(writer).bind(scope, *arguments, **named)
    except TypeError:
        raise Refused("whose arguments do not compile") from None
    return writer(scope, *arguments, **named) or _NONE


def _by_prelude(function: Any) -> Writer:
    return lambda scope, items, /: scope.call(function, items)


def _as_index(scope: Scope, value: Value) -> Value:
    return numbers.from_cell(scope.code, numbers.index(scope.code, value))


# Functions


def _len(scope: Scope, items: Value, /) -> Value:
    return numbers.from_cell(
        scope.code, sequences.length(scope.code, sequences.collection(scope.code, items))
    )


def _range(
    scope: Scope, first: Value, stop: Value | None = None, step: Value | None = None, /
) -> Value:
    start, stop = (_ZERO, first) if stop is None else (first, stop)
    return sequences.new_range(scope.code, start, stop, step or fixed(1))


def _divmod(scope: Scope, dividend: Value, divisor: Value, /) -> Value:
    functions = operator.floordiv, operator.mod
    return record(
        [numbers.arithmetic(scope.code, function, dividend, divisor) for function in functions]
    )


def _sum(scope: Scope, items: Value, /, start: Value = _ZERO) -> Value:
    return scope.call(prelude.total, items, numbers.number(scope.code, start))


def _extreme(function: numbers.Operator) -> Writer:
    """Return the writer of `min` or `max`, given the comparison that a better item passes."""

    def write(scope: Scope, first: Value, /, *others: Value, default: Value | None = None) -> Value:
        if not others:
            defaults = [sequences.storable(default)] if default else []
            return scope.call(prelude.extreme, first, operators.comparison(function), *defaults)
        if default:
            scope.code.give_up(RAISES)
        for other in others:
            first = _better(scope, function, first, other)
        return first

    return write


def _better(scope: Scope, function: numbers.Operator, best: Value, other: Value) -> Value:
    beats = truth(scope.code, operators.compare(scope, function, other, best))
    return choose(scope.code, beats, lambda: other, lambda: best)


def _list(scope: Scope, items: Value = _EMPTY, /) -> Value:
    return scope.call(prelude.listed, items)


def _tuple(scope: Scope, items: Value, /) -> Value:
    return items if operators.is_tuple(items) else sequences.as_tuple(_list(scope, items))


def _sorted(scope: Scope, items: Value, /, *, reverse: Value = _FALSE) -> Value:
    result = _list(scope, items)
    _sort(scope, result, reverse=reverse)
    return result


def _enumerate(scope: Scope, items: Value, /, start: Value = _ZERO) -> Value:
    return scope.call(
        prelude.enumerated, sequences.iterable(scope.code, items), _as_index(scope, start)
    )


def _map(scope: Scope, function: Value, items: Value, /) -> Value:
    return scope.call(prelude.mapped, function, sequences.iterable(scope.code, items))


def _reversed(scope: Scope, items: Value, /) -> Value:
    sequence = sequences.collection(scope.code, items)
    if set in classes_of(sequence.type):
        raise Refused("which may be a set or a dict")
    return scope.call(prelude.backward, sequence, _len(scope, sequence))


def _zip(scope: Scope, first: Value, /, *others: Value, strict: Value = _FALSE) -> Value:
    """The first argument drives the loop and alone may be an iterator. The others are indexed."""
    code, builder, site = scope.code, scope.code.builder, scope.site()
    first, is_strict = sequences.iterable(code, first), as_bit(truth(code, strict))
    indexed = [sequences.collection(code, other) for other in others]

    def each(body: Body) -> None:
        end, counter = Junction(code), code.local(CELL(0))

        def turn(item: Value) -> None:
            index, items = builder.load(counter), [item]
            for sequence in indexed:
                has_more = builder.icmp_signed("<", index, sequences.length(code, sequence))
                code.give_up_if(builder.and_(is_strict, builder.not_(has_more)), RAISES)
                jump_unless(code, has_more, end)
                items.append(sequences.item_at(code, sequence, index))
            builder.store(builder.add(index, CELL(1)), counter)
            body(record(items))

        def to_the_end_of_the_first() -> None:
            sequences.each(code, site, first, turn)
            for sequence in indexed:
                has_more = builder.icmp_signed(
                    "<", builder.load(counter), sequences.length(code, sequence)
                )
                code.give_up_if(builder.and_(is_strict, has_more), RAISES)

        builder.store(CELL(0), counter)
        end.after(to_the_end_of_the_first)
        end.enter()

    return Value(Lazy(each))


def _as_text(function: Callable[..., str]) -> Writer:
    return lambda scope, /, *values: text.formatted(function, values)


def _format_builtin(scope: Scope, value: Value, specification: Value | None = None, /) -> Value:
    if specification and not specification.is_fixed:
        raise Refused("whose format depends on the state")
    return text.formatted(format, [value, specification or fixed("")])


_FUNCTIONS: dict[str, Writer] = {
    "abs": lambda scope, value, /: numbers.arithmetic(scope.code, abs, value),
    "all": _by_prelude(prelude.all_are_true),
    "any": _by_prelude(prelude.any_is_true),
    "bin": _as_text(bin),
    "bool": lambda scope, value, /: boolean(scope.code, truth(scope.code, value)),
    "chr": lambda scope, value, /: text.character(scope.code, value),
    "divmod": _divmod,
    "enumerate": _enumerate,
    "format": _format_builtin,
    "hex": _as_text(hex),
    "int": lambda scope, value, /: numbers.plain_int(scope.code, value),
    "len": _len,
    "list": _list,
    "map": _map,
    "max": _extreme(operator.gt),
    "min": _extreme(operator.lt),
    "pow": lambda scope, base, exponent, /: operators.binary(scope, operator.pow, base, exponent),
    "range": _range,
    "repr": _as_text(repr),
    "reversed": _reversed,
    "sorted": _sorted,
    "str": _as_text(str),
    "sum": _sum,
    "tuple": _tuple,
    "zip": _zip,
}


# Methods


def _get(scope: Scope, mapping: Value, key: Value, default: Value = _NONE, /) -> Value:
    place = lookups.place_of(scope, mapping, key)
    is_there = truth(scope.code, numbers.compare(scope.code, operator.ge, place, _ZERO))
    return choose(
        scope.code, is_there, lambda: lookups.value_at(scope, mapping, place), lambda: default
    )


def _join(scope: Scope, separator: Value, items: Value, /) -> Value:
    check = Primitive(lambda _, item: text.require_text(scope.code, item))
    scope.call(prelude.check_all_texts, items, fixed(check))
    return text.ANY_TEXT


def _format(scope: Scope, template: Value, /, *arguments: Value, **named: Value) -> Value:
    if not template.is_fixed:
        raise Refused("whose format depends on the state")
    pieces = folded(scope.code, lambda whole: [*string.Formatter().parse(whole)], template).constant
    if any(
        {*(field or "")} & {".", "["} or "{" in (specification or "")
        for _, field, specification, _ in pieces
    ):
        raise Refused("whose format depends on the state, or looks into a value")

    def fill(*values: Any) -> str:
        by_name = dict(zip(named, values[len(arguments) :], strict=True))
        return str(template.constant.format(*values[: len(arguments)], **by_name))

    return text.formatted(fill, [*arguments, *named.values()])


def _padded(scope: Scope, value: Value, width: Value, fill: Value | None = None, /) -> Value:
    if fill and not (fill.is_fixed and text.is_text(fill) and len(fill.constant) == 1):
        raise Refused("whose padding is not one constant character")
    return text.of_length(scope.code, width)


def _changing(function: Any) -> Writer:
    """Return the writer of a list's method that takes no argument, and is in the prelude."""
    return lambda scope, items, /: scope.call(function, sequences.changeable(scope.code, items))


def _insert(scope: Scope, items: Value, place: Value, item: Value, /) -> Value:
    return scope.call(
        prelude.insert, sequences.changeable(scope.code, items), _as_index(scope, place), item
    )


def _pop(scope: Scope, items: Value, place: Value | None = None, /) -> Value:
    if place is None:
        return sequences.pop_last(scope.code, items)
    return scope.call(prelude.pop, sequences.changeable(scope.code, items), _as_index(scope, place))


def _remove(scope: Scope, items: Value, item: Value, /) -> Value:
    return scope.call(prelude.remove, sequences.changeable(scope.code, items), item)


def _sort(scope: Scope, items: Value, /, *, reverse: Value = _FALSE) -> Value:
    descending = numbers.python_number(scope.code, reverse)
    # Before Python 3.12 a flag that does not fit a C int raises OverflowError.
    if not reverse.is_fixed and classes_of(descending.type) != {bool}:
        raise Refused("whose `reverse` is not a bool")
    return scope.call(prelude.sort, sequences.changeable(scope.code, items), reverse)


_INT_METHODS: dict[str, Writer] = {
    "bit_count": lambda scope, value, /: numbers.bit_count(scope.code, value),
    "bit_length": lambda scope, value, /: numbers.bit_length(scope.code, value),
}
_TEXT_METHODS: dict[str, Writer] = {
    **dict.fromkeys(["lower", "upper", "title", "strip"], lambda scope, value, /: text.ANY_TEXT),
    **dict.fromkeys(["center", "ljust", "rjust"], _padded),
    "zfill": lambda scope, value, width, /: text.of_length(scope.code, width),
    "format": _format,
    "join": _join,
}
_DICT_METHODS: dict[str, Writer] = {"get": _get}
_TUPLE_METHODS: dict[str, Writer] = {
    "count": lambda scope, items, item, /: scope.call(prelude.count, items, item),
    "index": lambda scope, items, item, /: scope.call(prelude.index, items, item),
}
_LIST_METHODS: dict[str, Writer] = {
    **_TUPLE_METHODS,
    "append": lambda scope, items, item, /: sequences.append(scope.code, items, item),
    "clear": _changing(prelude.clear),
    "copy": _by_prelude(prelude.listed),
    "extend": lambda scope, items, more, /: operators.extend(scope, items, more),
    "insert": _insert,
    "pop": _pop,
    "remove": _remove,
    "reverse": _changing(prelude.reverse),
    "sort": _sort,
}
