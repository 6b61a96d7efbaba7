"""Tells what a live class consists of, as far as a `class` statement has to repeat it."""

import collections
import functools
import typing
from abc import ABCMeta
from collections.abc import Callable
from enum import EnumType
from types import FunctionType, MemberDescriptorType
from typing import Any, NamedTuple

_NOT_COPIED = {
    *("__module__", "__qualname__", "__dict__", "__weakref__", "__slotnames__"),
    *("__annotations__", "__annotate_func__", "__annotations_cache__", "__firstlineno__"),
    *("__static_attributes__", "__orig_bases__", "__parameters__", "__type_params__"),
    *("__abstractmethods__", "_abc_impl", "__dataclass_fields__", "__dataclass_params__"),
    "__init_subclass__",  # What it did to each subclass is copied, so it must not run again.
}
_CACHED_FUNCTION = type(functools.cache(print))


class Call(NamedTuple):
    """A call that a snapshot makes, in order to build a value again."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    keywords: dict[str, Any] | None = None


class Anatomy(NamedTuple):
    bases: list[type | Call]
    members: dict[str, object]


class Decorated(NamedTuple):
    decorator: type | Call
    function: object


def anatomy_of(kind: type) -> Anatomy | None:
    """Return the bases and the members of a class, unless it has a metaclass that we don't know."""
    members = {
        name: value
        for name, value in vars(kind).items()
        if name not in _NOT_COPIED and not isinstance(value, MemberDescriptorType)
    }
    if kind.__doc__ is None:
        members.pop("__doc__", None)
    if type(kind) is EnumType:
        values = {name: member.value for name, member in vars(kind)["_member_map_"].items()}
        methods = {name: one for name, one in members.items() if _is_method_of(kind, one)}
        return Anatomy([*kind.__bases__], values | methods)
    if kind.__bases__ == (tuple,) and "_fields" in members:
        defaults = {"defaults": tuple(vars(kind)["_field_defaults"].values())}
        base = Call(collections.namedtuple, (kind.__name__, members["_fields"]), defaults)
        methods = {name: one for name, one in members.items() if _is_method_of(kind, one)}
        return Anatomy([base], methods)
    bases: list[type | Call] = [base for base in kind.__bases__ if base is not typing.Generic]
    return Anatomy(bases, members) if type(kind) in (type, ABCMeta) else None


def as_decorated(value: Any) -> Decorated | None:
    """Take apart what a usual decorator has made, unless that is itself a plain function."""
    kind = type(value)
    if kind in (staticmethod, classmethod):
        return Decorated(kind, value.__func__)
    if kind is property and not (value.fset or value.fdel):
        return Decorated(kind, value.fget)
    if kind is functools.cached_property:
        return Decorated(kind, value.func)
    if kind is _CACHED_FUNCTION:
        return Decorated(Call(functools.lru_cache, (), value.cache_parameters()), value.__wrapped__)
    if kind.__name__ == "CPUDispatcher":
        import numba

        return Decorated(Call(numba.jit, (), value.targetoptions), value.py_func)
    return None


def _is_method_of(kind: type, member: object) -> bool:
    """Tell the user's methods from those that Python gives an enum or a named tuple."""
    while decorated := as_decorated(member):
        member = decorated.function
    return (
        isinstance(member, FunctionType) and member.__globals__.get("__name__") == kind.__module__
    )
