"""Compiled values: how they are made from constants, kept in memory, and widened."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir

from gridsolve.authoring.compiler.code import BIT, CELL, POINTER, RAISES, Code
from gridsolve.authoring.compiler.constants import (
    CAPACITY,
    HEADER_CELLS,
    ITEMS,
    LENGTH,
    address_of_constant,
    blank_words,
    cells_in,
    checked_integer,
    layout,
)
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.types import (
    BOOL,
    NONE,
    NOTHING,
    Fixed,
    Frozen,
    List,
    Number,
    Optional,
    Range,
    Record,
    Type,
    general,
)

LARGEST_RANGE_BOUND = 1 << 61
"""Within this limit, no arithmetic on a range's bounds can overflow."""

Condition: TypeAlias = ir.Value | bool
"""A bit that the machine computes, or one that is known while compiling."""


class Value(NamedTuple):
    """A Python value, as machine words in the order of `constants.layout`. A constant has none."""

    type: Type
    words: tuple[ir.Value, ...] = ()

    @property
    def is_fixed(self) -> bool:
        return isinstance(self.type, Fixed)

    @property
    def constant(self) -> Any:
        assert isinstance(self.type, Fixed)
        return self.type.value


def fixed(constant: Any) -> Value:
    if isinstance(constant, Iterator):
        raise Refused("which is an iterator that outlasts the call")
    return Value(Fixed(constant))


def folded(code: Code, function: Any, *operands: Value, **named: Value) -> Value:
    """Apply a pure function to constants now. If it raises, the compiled code gives up."""
    try:
        with np.errstate(all="raise"):
            constants = {name: operand.constant for name, operand in named.items()}
            result = function(*(operand.constant for operand in operands), **constants)
    except Exception as error:
        code.give_up(f"it raises {type(error).__name__}")
    return fixed(result)


def boolean(code: Code, condition: Condition) -> Value:
    if isinstance(condition, bool):
        return fixed(condition)
    return Value(BOOL, (code.builder.zext(condition, code.integer),))


def as_bit(condition: Condition) -> ir.Value:
    return BIT(condition) if isinstance(condition, bool) else condition


def negation(code: Code, condition: Condition) -> Condition:
    return not condition if isinstance(condition, bool) else code.builder.not_(condition)


def record(fields: Sequence[Value]) -> Value:
    """Return the tuple of some values."""
    if all(field.is_fixed for field in fields):
        return fixed(tuple(field.constant for field in fields))
    words = [word for field in fields for word in field.words]
    return Value(Record(tuple(field.type for field in fields)), tuple(words))


def fields_of(code: Code, value: Value) -> list[Value] | None:
    """Return the items of a tuple whose length is known now, and None for any other value."""
    if value.is_fixed and type(value.constant) is tuple:
        return [*map(fixed, value.constant)]
    if not isinstance((value := lowered(code, value)).type, Record):
        return None
    words = iter(value.words)
    return [
        Value(field, tuple(next(words) for _ in layout(code, field))) for field in value.type.fields
    ]


def lowered(code: Code, value: Value) -> Value:
    """Return a constant as machine words, if the machine can hold it.

    Other values stay as they are.
    """
    return convert(code, value, general(value.type)) if value.is_fixed else value


def is_present(code: Code, value: Value, absence: Fixed = NONE) -> Condition:
    if isinstance(value.type, Optional) and value.type.absence == absence:
        return code.builder.icmp_signed("!=", value.words[0], CELL(0))
    return value.type != absence


def if_present(value: Value, absence: Fixed = NONE) -> Value:
    """Return what a value is when it is not absent. It is for code that has tested `is_present`."""
    if isinstance(value.type, Optional) and value.type.absence == absence:
        return Value(value.type.inner, value.words[1:])
    return value


def present(code: Code, value: Value, absence: Fixed = NONE) -> Value:
    """Return a value that must not be None, and give up if it is."""
    condition = is_present(code, value, absence)
    if condition is False:
        code.give_up(RAISES)
    if condition is not True:
        code.give_up_if(negation(code, condition), RAISES)
    return if_present(value, absence)


def convert(code: Code, value: Value, target: Type) -> Value:
    """Return a value in the form of a type that covers its own."""
    return (
        value
        if value.type == target
        else Value(target, tuple(_converted_words(code, value, target)))
    )


def _converted_words(code: Code, value: Value, target: Type) -> Sequence[ir.Value]:
    match target:
        case Optional(absence, inner) if value.type == absence:
            return blank_words(code, target)
        case Optional(absence, inner):
            flag = code.builder.zext(as_bit(is_present(code, value, absence)), CELL)
            return [flag, *convert(code, if_present(value, absence), inner).words]
        case Number() if value.is_fixed:
            return [code.integer(checked_integer(code, value.constant))]
        case Number():
            return value.words
        case Record(fields):
            items = (
                [*map(fixed, value.constant)] if value.is_fixed else fields_of(code, value) or []
            )
            pairs = zip(items, fields, strict=True)
            return [word for item, field in pairs for word in convert(code, item, field).words]
        case Frozen() | List() if value.is_fixed:
            return [address_of_constant(code, value.constant, target)]
        case Frozen() | List():
            return [_with_items_of_type(code, value, target.item)]
        case Range():
            numbers: range = value.constant
            if max(map(abs, (numbers.start, numbers.stop, numbers.step))) > LARGEST_RANGE_BOUND:
                raise Refused("which is too large a range")
            return [CELL(numbers.start), CELL(numbers.step), CELL(len(numbers))]
    return []


def _with_items_of_type(code: Code, collection: Value, item: Type) -> ir.Value:
    """Return the address of a collection with wider items.

    Only one that never changes is ever copied.
    """
    builder, source = code.builder, collection.type
    if isinstance(source, Record):
        fields = fields_of(code, collection) or []
        copy = new_collection(code, item, CELL(len(fields)), CELL(len(fields)))
        for index, field in enumerate(fields):
            store_item(code, copy, CELL(index), convert(code, field, item))
        return copy

    assert isinstance(source, Frozen | List)
    (address,) = collection.words
    if source.item in (item, NOTHING):
        return address
    length = code.load(address, LENGTH)
    copy, counter = new_collection(code, item, length, length), code.local(CELL(0))
    test, body, end = code.new_block(), code.new_block(), code.new_block()
    builder.store(CELL(0), counter)
    builder.branch(test)
    builder.position_at_end(test)
    place = builder.load(counter)
    builder.cbranch(builder.icmp_signed("<", place, length), body, end)
    builder.position_at_end(body)
    store_item(code, copy, place, convert(code, load_item(code, address, place, source.item), item))
    builder.store(builder.add(place, CELL(1)), counter)
    builder.branch(test)
    builder.position_at_end(end)
    return copy


def cells_for(code: Code, count: ir.Value, item: Type) -> ir.Value:
    """Return the cells that so many items of a type take."""
    return code.builder.mul(count, CELL(cells_in(*layout(code, item))))


def new_collection(code: Code, item: Type, length: ir.Value, capacity: ir.Value) -> ir.Value:
    """Return the address of a collection in the arena, whose items are yet to be stored."""
    header = code.allocate(code.builder.add(CELL(HEADER_CELLS), cells_for(code, capacity, item)))
    code.store(length, header, LENGTH)
    code.store(capacity, header, CAPACITY)
    code.store(code.offset(header, HEADER_CELLS), header, ITEMS)
    return header


def load_item(code: Code, header: ir.Value, index: ir.Value, item: Type) -> Value:
    addresses = _word_addresses(code, header, index, item)
    return Value(item, tuple(code.load(address, 0, word) for address, word in addresses))


def store_item(code: Code, header: ir.Value, index: ir.Value, item: Value) -> None:
    for (address, _), word in zip(
        _word_addresses(code, header, index, item.type), item.words, strict=True
    ):
        code.store(word, address)


def _word_addresses(
    code: Code, header: ir.Value, index: ir.Value, item: Type
) -> list[tuple[ir.Value, ir.Type]]:
    start = code.offset(code.load(header, ITEMS, POINTER), cells_for(code, index, item))
    words = layout(code, item)
    return [
        (code.offset(start, cells_in(*words[:number])), word) for number, word in enumerate(words)
    ]
