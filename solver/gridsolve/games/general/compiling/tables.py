"""Numba's types for the array of constants.py. They are bare pointers, so no reference is ever counted."""

import hashlib
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

from gridsolve.compiled.wide import int128
from gridsolve.games.general.compiling.constants import INT, NOTHING, RECORD, TEXT, WIDE, Shape, words_in

WORD, PAIR = ir.IntType(64), ir.IntType(128)
_POINTER = WORD.as_pointer()


class TextType(types.Type):  # type: ignore[misc]
    """Any text. It can be passed about, as a move's name is, but nothing can look into it."""

    def __init__(self) -> None:
        super().__init__("text")


class TableType(types.IterableType):  # type: ignore[misc]
    def __init__(self, item: Shape) -> None:
        self.item = item
        super().__init__(f"table of {item}")

    @property
    def iterator_type(self) -> Any:
        return _CursorType(self.item)

    def can_convert_to(self, context: Any, other: Any) -> Any:
        """The item of an empty table is typed as an empty table, and may also pass for an int. It never exists."""
        return Conversion.safe if self.item == NOTHING and other == types.int64 else None


class _CursorType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, item: Shape) -> None:
        self.item = item
        super().__init__(f"cursor over {item}", type_of(item))


text_type, nothing_type = TextType(), TableType(NOTHING)


def type_of(shape: Shape) -> Any:
    if isinstance(shape, str):
        return {INT: types.int64, WIDE: int128, TEXT: text_type, NOTHING: nothing_type}[shape]
    return types.Tuple([*map(type_of, shape[1:])]) if shape[0] == RECORD else TableType(shape[1])


@register_model(TextType)
class _TextModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD)


@register_model(TableType)
class _TableModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _POINTER)


@register_model(_CursorType)
class _CursorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("table", TableType(kind.item)), ("index", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, members)


def give_up_if(context: Any, builder: Any, condition: Any) -> None:
    """Leave this state to Python."""
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, OverflowError)


def _word(builder: Any, address: Any, offset: int = 0) -> Any:
    word = builder.load(builder.gep(address, [WORD(offset)]))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def _read(context: Any, builder: Any, address: Any, shape: Shape) -> Any:
    if shape in (INT, TEXT):
        return _word(builder, address)
    if shape == WIDE:
        low, high = (builder.zext(_word(builder, address, half), PAIR) for half in (0, 1))
        return builder.or_(low, builder.shl(high, PAIR(64)))
    if shape[0] != RECORD:
        return builder.gep(address, [_word(builder, address)])
    fields = []
    for field in shape[1:]:
        fields.append(_read(context, builder, address, field))
        address = builder.gep(address, [WORD(words_in(field))])
    return context.make_tuple(builder, type_of(shape), fields)


def _item(context: Any, builder: Any, table: Any, index: Any, shape: Shape) -> Any:
    offset = builder.add(WORD(1), builder.mul(index, WORD(words_in(shape))))
    return _read(context, builder, builder.gep(table, [offset]), shape)


def _nothing_as_int(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    if source != nothing_type:
        raise TypeError("a list is used as a number")
    return context.get_constant(target, 0)


def _type_len(context: Any) -> Any:
    return lambda table: types.int64 if isinstance(table, TableType) else None


def _len(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _word(builder, arguments[0])


def _type_getitem(context: Any) -> Any:
    def typed(table: Any, index: Any) -> Any:
        return type_of(table.item) if isinstance(table, TableType) and isinstance(index, types.Integer) else None

    return typed


def _getitem(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table, index = arguments[0], context.cast(builder, arguments[1], signature.args[1], types.int64)
    length = _word(builder, table)
    index = builder.select(builder.icmp_signed("<", index, WORD(0)), builder.add(index, length), index)
    give_up_if(context, builder, builder.icmp_unsigned(">=", index, length))
    return _item(context, builder, table, index, signature.args[0].item)


def _getiter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cursor = context.make_helper(builder, signature.return_type)
    cursor.table, cursor.index = arguments[0], cgutils.alloca_once_value(builder, WORD(0))
    return cursor._getvalue()


def _iternext(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    cursor = context.make_helper(builder, signature.args[0], arguments[0])
    index = builder.load(cursor.index)
    has_more = builder.icmp_signed("<", index, _word(builder, cursor.table))
    result.set_valid(has_more)
    with builder.if_then(has_more):
        result.yield_(_item(context, builder, cursor.table, index, signature.args[0].item))
        builder.store(builder.add(index, WORD(1)), cursor.index)


def reader_of(place: int, shape: Shape, built_in: bytes | None) -> Any:
    """A function that gives one constant, from the address of them all, or else from a copy that LLVM can see."""

    def typed(typing: Any, constants: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if built_in is None:
                start = builder.inttoptr(arguments[0], _POINTER)
            else:
                words = memoryview(built_in).cast("q").tolist()
                name = f"constants.{hashlib.sha256(built_in).hexdigest()[:24]}"
                array = ir.ArrayType(WORD, len(words))(words)
                start = builder.bitcast(context.insert_unique_const(builder.module, name, array), _POINTER)
            return _read(context, builder, builder.gep(start, [WORD(place)]), shape)

        return type_of(shape)(types.int64), generate

    return intrinsic(typed)


def _text(typing: Any) -> Any:
    return text_type(), lambda *_: WORD(0)


def _pointer(typing: Any, address: Any) -> Any:
    """To the words of an array. An array itself would never be freed after the code had given up."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], _POINTER)

    return types.CPointer(types.int64)(types.int64), generate


def _prefetch(typing: Any, words: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, flag = builder.bitcast(builder.gep(arguments[0], arguments[1:]), cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])
        return context.get_dummy_value()

    return types.void(words, types.int64), generate


lower_cast(TableType, types.Integer)(_nothing_as_int)
type_callable(len)(_type_len)
lower_builtin(len, TableType)(_len)
type_callable(operator.getitem)(_type_getitem)
lower_builtin(operator.getitem, TableType, types.Integer)(_getitem)
lower_builtin("getiter", TableType)(_getiter)
lower_builtin("iternext", _CursorType)(iternext_impl(RefType.UNTRACKED)(_iternext))
text = intrinsic(_text)
pointer = intrinsic(_pointer)
prefetch = intrinsic(_prefetch)
