"""Strings. Compiled code never builds one, but it gives up wherever building it could raise."""

from collections.abc import Callable, Sequence
from typing import Any

from gridsolve.authoring.compiler import numbers
from gridsolve.authoring.compiler.code import RAISES, Code
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.types import TEXT, Fixed, Number, Record, Type
from gridsolve.authoring.compiler.values import Value, present

ANY_TEXT = Value(TEXT)

_AWKWARD_NUMBERS = (-1, 0, 1 << 62)
"""A format that takes these takes any int. They find `%c`, and a width that comes from a number."""

_MOST_CLASSES = 4
_LONGEST_TEXT = 1 << 16
_UNICODE_END = 0x110000


def is_text(value: Value) -> bool:
    return value.type == TEXT or (value.is_fixed and type(value.constant) is str)


def require_text(code: Code, value: Value) -> Value:
    if not is_text(present(code, value)):
        raise Refused("which is not text")
    return ANY_TEXT


def formatted(function: Callable[..., str], values: Sequence[Value]) -> Value:
    """Return `function(*values)`, if that gives text for all the values that they can have."""
    for number in _AWKWARD_NUMBERS:
        for turn in range(_MOST_CLASSES):
            samples = [_sample(value.type, number, turn) for value in values]
            try:
                function(*samples)
            except Exception as error:
                raise Refused(f"which may raise {type(error).__name__}") from None
    return ANY_TEXT


def character(code: Code, value: Value) -> Value:
    """Return `chr(value)`."""
    point = numbers.index(code, value)
    code.give_up_if(code.builder.icmp_unsigned(">=", point, point.type(_UNICODE_END)), RAISES)
    return ANY_TEXT


def of_length(code: Code, length: Value) -> Value:
    """Return a text that is repeated or padded to a length.

    Python may lack the memory for a huge one.
    """
    cells = numbers.index(code, length)
    code.give_up_if(
        code.builder.icmp_signed(">", cells, cells.type(_LONGEST_TEXT)), "a text is too long"
    )
    return ANY_TEXT


class _Opaque:
    """Stands in for a value that can be shown in the default format, and in no other."""


def _sample(type_: Type, number: int, turn: int) -> Any:
    match type_:
        case Fixed(value):
            return value
        case Number(classes):
            return sorted(classes, key=str)[turn % len(classes)](number)
        case Record(fields):
            return tuple(_sample(field, number, turn) for field in fields)
    return "" if type_ == TEXT else _Opaque()
