"""Tuples, lists, ranges and constant collections: their lengths and items, and loops over them."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from llvmlite import ir

from gridsolve.authoring.compiler import numbers
from gridsolve.authoring.compiler.code import (
    ARENA_CELLS,
    BIT,
    CELL,
    OVERFLOWS,
    POINTER,
    RAISES,
    Code,
)
from gridsolve.authoring.compiler.constants import CAPACITY, ITEMS, LENGTH
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.flow import Junction, jump_unless, repeat
from gridsolve.authoring.compiler.types import (
    NOTHING,
    RANGE,
    TEXT,
    TUPLE_CLASS,
    Frozen,
    Lazy,
    List,
    Record,
    classes_of,
    item_type,
)
from gridsolve.authoring.compiler.values import (
    LARGEST_RANGE_BOUND,
    Value,
    cells_for,
    convert,
    fields_of,
    fixed,
    load_item,
    lowered,
    new_collection,
    present,
    store_item,
)

Body = Callable[[Value], object]
"""It writes what a loop does with one item."""

_FIRST_CAPACITY = 32
_SHORT_LOOP = 64
"""A loop over a constant of at most this length does not count its turns."""


def collection(code: Code, value: Value) -> Value:
    """Return a value that must have a length and items, as machine words."""
    value = present(code, value)
    if value.is_fixed and type(value.constant) is str:
        return convert(code, value, Frozen(TEXT, frozenset({str})))
    if value.is_fixed and type(value.constant) is range:
        bounds = value.constant.start, value.constant.stop, value.constant.step
        return new_range(code, *map(fixed, bounds))
    value = lowered(code, value)
    if not isinstance(value.type, Record | Frozen | List) and value.type != RANGE:
        raise Refused("which is not a list, a tuple or a range")
    return value


def length(code: Code, sequence: Value) -> ir.Value:
    """Return the length of what `collection` gave, as a cell."""
    if isinstance(sequence.type, Record):
        return CELL(len(sequence.type.fields))
    return sequence.words[2] if sequence.type == RANGE else code.load(sequence.words[0], LENGTH)


def item_at(code: Code, sequence: Value, index: ir.Value) -> Value:
    """Return an item of what `collection` gave. The index is known to lie within it."""
    builder, item = code.builder, item_type(sequence.type)
    if item == NOTHING:
        code.give_up(RAISES)
    if sequence.type == RANGE:
        start, step, _ = sequence.words
        return numbers.from_cell(code, builder.add(start, builder.mul(index, step)))
    if not isinstance(sequence.type, Record):
        return load_item(code, sequence.words[0], index, item)

    first, *others = (convert(code, field, item) for field in fields_of(code, sequence) or [])
    words = first.words
    for place, other in enumerate(others, 1):
        is_this = builder.icmp_signed("==", index, CELL(place))
        words = tuple(
            builder.select(is_this, *pair) for pair in zip(other.words, words, strict=True)
        )
    return Value(item, words)


def get_item(code: Code, value: Value, index: Value) -> Value:
    """Return `value[index]`."""
    sequence = collection(code, value)
    classes = classes_of(sequence.type)
    if classes == {np.ndarray} and (indices := fields_of(code, index)):
        for each_index in indices:
            sequence = _require_array(code, sequence)
            sequence = get_item(code, sequence, numbers.number(code, each_index))
        return sequence
    if set in classes:
        raise Refused("which may be a set or a dict")
    if np.ndarray in classes and bool in classes_of(numbers.number(code, index).type):
        raise Refused("whose index may be a bool, which NumPy takes for a mask")
    if isinstance(sequence.type, Record) and index.is_fixed and type(index.constant) is int:
        fields = fields_of(code, sequence) or []
        return (
            fields[index.constant]
            if -len(fields) <= index.constant < len(fields)
            else code.give_up(RAISES)
        )
    return item_at(code, sequence, _checked_index(code, sequence, index))


def _require_array(code: Code, value: Value) -> Value:
    if classes_of(value.type) != {np.ndarray}:
        code.give_up(RAISES)
    return value


def _checked_index(code: Code, sequence: Value, index: Value) -> ir.Value:
    builder, place, count = code.builder, numbers.index(code, index), length(code, sequence)
    place = builder.select(
        builder.icmp_signed("<", place, CELL(0)), builder.add(place, count), place
    )
    code.give_up_if(builder.icmp_unsigned(">=", place, count), "an index is out of range")
    return place


def unpacked(code: Code, value: Value, count: int) -> list[Value]:
    """Return the items of a collection that must have so many."""
    sequence = (
        value if value.is_fixed and type(value.constant) is tuple else collection(code, value)
    )
    if (fields := fields_of(code, sequence)) is not None:
        return fields if len(fields) == count else code.give_up(RAISES)
    code.give_up_if(code.builder.icmp_signed("!=", length(code, sequence), CELL(count)), RAISES)
    return [item_at(code, sequence, CELL(index)) for index in range(count)]


def each(code: Code, site: int, iterable: Value, body: Body) -> None:
    """Write a loop over an iterator or a collection. As in Python, it sees a list change."""
    if isinstance(iterable.type, Lazy):
        iterable.type.each(body)
        return
    builder, sequence = code.builder, collection(code, iterable)
    is_short = isinstance(sequence.type, Record)
    if iterable.is_fixed:
        is_short = not any(True for _ in islice(iterable.constant, _SHORT_LOOP, None))
    end, counter = Junction(code), code.local(CELL(0))

    def turn() -> None:
        index = builder.load(counter)
        jump_unless(code, builder.icmp_signed("<", index, length(code, sequence)), end)
        builder.store(builder.add(index, CELL(1)), counter)
        if not is_short:
            code.count_step()
        body(item_at(code, sequence, index))

    builder.store(CELL(0), counter)
    end.after(lambda: repeat(code, site, turn))
    end.enter()


def new_range(code: Code, *bounds: Value) -> Value:
    """Return `range(start, stop, step)`."""
    builder = code.builder
    start, stop, step = (numbers.index(code, bound) for bound in bounds)
    for bound in (start, stop, step):
        above_least = builder.add(bound, CELL(LARGEST_RANGE_BOUND))
        code.give_up_if(
            builder.icmp_unsigned(">", above_least, CELL(2 * LARGEST_RANGE_BOUND)), OVERFLOWS
        )
    code.give_up_if(builder.icmp_signed("==", step, CELL(0)), RAISES)
    ascends = builder.icmp_signed(">", step, CELL(0))
    span = builder.select(ascends, builder.sub(stop, start), builder.sub(start, stop))
    stride = builder.select(ascends, step, builder.neg(step))
    count = builder.udiv(builder.add(span, builder.sub(stride, CELL(1))), stride)
    return Value(
        RANGE,
        (start, step, builder.select(builder.icmp_signed(">", span, CELL(0)), count, CELL(0))),
    )


def range_parts(code: Code, value: Value) -> list[Value]:
    """Return the start, the step and the length of a range."""
    return [numbers.from_cell(code, word) for word in value.words]


def new_list(code: Code, site: int, items: Sequence[Value] = ()) -> Value:
    """Return a new list of these items."""
    list_type = List(code.facts.items(site))
    for item in items:
        _widen(list_type, item)
    capacity = CELL(max(len(items), _FIRST_CAPACITY))
    header = new_collection(code, list_type.item, CELL(len(items)), capacity)
    for index, item in enumerate(items):
        store_item(code, header, CELL(index), convert(code, item, list_type.item))
    return Value(list_type, (header,))


def as_tuple(new: Value) -> Value:
    """Return a list that nothing else refers to as a tuple."""
    return Value(Frozen(item_type(new.type), TUPLE_CLASS), new.words)


def changeable(code: Code, value: Value) -> Value:
    """Return a value that must be a list which the compiled code built."""
    value = present(code, value)
    if not isinstance(value.type, List) or value.type.is_read_only:
        raise Refused("which changes something other than a list that this call built")
    return value


def set_item(code: Code, value: Value, index: Value, item: Value) -> None:
    """Write `value[index] = item`."""
    target = changeable(code, value)
    item = _as_item_of(code, target, item)
    store_item(code, target.words[0], _checked_index(code, target, index), item)


def append(code: Code, value: Value, item: Value) -> None:
    builder, target = code.builder, changeable(code, value)
    item, (header,) = _as_item_of(code, target, item), target.words
    count = code.load(header, LENGTH)
    with builder.if_then(
        builder.icmp_signed("==", count, code.load(header, CAPACITY)), likely=False
    ):
        # Items of no size, such as texts, never fill the arena, so the length has a limit of its
        # own.
        code.give_up_if(
            builder.icmp_signed(">=", count, CELL(ARENA_CELLS // 2)), "its lists are too long"
        )
        capacity = builder.shl(count, CELL(1))
        larger = code.allocate(cells_for(code, capacity, item.type))
        copy = code.module.declare_intrinsic("llvm.memcpy", [POINTER, POINTER, CELL])
        used_bytes = builder.mul(cells_for(code, count, item.type), CELL(8))
        builder.call(copy, [larger, code.load(header, ITEMS, POINTER), used_bytes, BIT(False)])
        code.store(larger, header, ITEMS)
        code.store(capacity, header, CAPACITY)
    store_item(code, header, count, item)
    code.store(builder.add(count, CELL(1)), header, LENGTH)


def pop_last(code: Code, value: Value) -> Value:
    target = changeable(code, value)
    last = _checked_index(code, target, fixed(-1))
    code.store(last, target.words[0], LENGTH)
    return item_at(code, target, last)


def _as_item_of(code: Code, target: Value, item: Value) -> Value:
    assert isinstance(target.type, List)
    _widen(target.type, item)
    return convert(code, item, target.type.item)


def _widen(list_type: List, item: Value) -> None:
    list_type.items.widen(storable(item).type)


def storable(value: Value) -> Value:
    """Return a value that is about to be kept, where it could be read more than once."""
    if isinstance(value.type, Lazy):
        raise Refused("which keeps an iterator for later. Put `list()` around it")
    return value


def is_lazy(value: Value) -> bool:
    return isinstance(value.type, Lazy)


def iterable(code: Code, value: Value) -> Value:
    """Return a value that must be an iterator or a collection.

    Python checks that before it reads any item.
    """
    value = present(code, value)
    if not is_lazy(value):
        collection(code, value)
    return value
