"""Holds a value against a type annotation, and says in plain words what was expected."""

import inspect
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np

from gridsolve.errors import BadInput

_WORDS: dict[object, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    os.PathLike: "a path",
    Callable: "a function",
    Iterable: "a list",
    Sequence: "a list",
    tuple: "a tuple",
    Mapping: "a dict",
    type: "a class",
    NoneType: "None",
}
_ALSO_FITTING: dict[object, type | UnionType] = {
    int: numbers.Integral,
    float: numbers.Real,
    bool: numbers.Integral | np.bool_ | None,
}


def require_type(name: str, value: object, annotation: Any) -> None:
    """Raise BadInput if the argument called `name` does not have the annotated type."""
    choices = _choices(annotation)
    fitting = [choice for choice in choices if _fits(value, get_origin(choice) or choice)]
    if not fitting:
        words = (_WORDS.get(get_origin(choice) or choice) or choice.__name__ for choice in choices)
        raise BadInput(f"`{name}` must be {' or '.join(words)}, not {type(value).__name__}.")
    # The items of a list are checked too. Those of an iterator cannot be, without using it up.
    if get_origin(fitting[0]) in (Sequence, tuple) and isinstance(value, list | tuple):
        for index, item in enumerate(value):
            require_type(f"{name}[{index}]", item, get_args(fitting[0])[0])


def _choices(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _fits(value: object, kind: Any) -> bool:
    if kind in (Iterable, Sequence, tuple):
        return isinstance(value, Iterable) and not isinstance(value, str | bytes)
    if kind is Any or kind is inspect.Parameter.empty or not isinstance(kind, type):
        return True
    return isinstance(value, _ALSO_FITTING.get(kind, kind))
