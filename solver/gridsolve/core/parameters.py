"""The parameters of a game: values beside its size that change its rules, as in `--set k=4`.

What a user gives is first only put in order, by `as_params`. `checked_params` then holds it against
the game's defaults, which give each parameter its type. Only what differs from a default is kept,
so one game has one list of parameters, however they were written.
"""

import numbers
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput

Parameter = bool | int | str | tuple[int, ...]
Params = tuple[tuple[str, Parameter], ...]
"""Names with their values, in order of name."""
GivenParams = Mapping[str, Any] | None

_LARGEST = 1 << 53
"""JSON holds no larger number exactly."""
_LONGEST = 1000
"""The most characters in a text, and the most numbers in a tuple."""
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = re.compile("[-+]?[0-9]{1,20}")
_TYPES_IN_WORDS = {
    bool: "true or false",
    int: "a whole number",
    str: "text",
    tuple: "whole numbers with commas between them",
}


def read_assignments(words: Iterable[str] | None) -> dict[str, str]:
    """Read words such as `k=4`. The values stay text until the game is known."""
    assigned: dict[str, str] = {}
    for word in words or ():
        name, equals, value = (part.strip() for part in word.partition("="))
        if not equals:
            raise BadInput(f"A parameter is set as NAME=VALUE, such as k=4, not {quoted(word)}.")
        if assigned.setdefault(name, value) != value:
            raise BadInput(f"The parameter {quoted(name)} is given two values.")
    return assigned


def read_params(words: Iterable[str] | None) -> Params:
    """Read words such as `k=4` into the form that `Options` holds."""
    return as_params(read_assignments(words))


def as_params(given: GivenParams | Iterable[Any]) -> Params:
    """Put a mapping, or pairs, into the one form that can be hashed and stored."""
    params = []
    for name, value in dict(given or {}).items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise BadInput(f"{quoted(str(name))} cannot be the name of a parameter.")
        if (parameter := as_parameter(value)) is None:
            raise BadInput(
                f"The parameter {name} cannot be {quoted(repr(value))}. A value is true or false, "
                f"a whole number of up to 15 digits, a text, or a list of whole numbers. "
                f"A text or a list has up to {_LONGEST:,} items."
            )
        params.append((name, parameter))
    return tuple(sorted(params))


def as_parameter(value: object) -> Parameter | None:
    """Return a value in plain Python's types, or None if no parameter can have it."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) <= _LARGEST else None
    if isinstance(value, str):
        return str(value) if len(value) <= _LONGEST and value.isprintable() else None
    if isinstance(value, np.ndarray):
        return as_parameter(value.tolist())
    if isinstance(value, list | tuple | range) and len(value) <= _LONGEST:
        items = [as_parameter(item) for item in value]
        whole_numbers = [item for item in items if type(item) is int]
        return tuple(whole_numbers) if len(whole_numbers) == len(items) else None
    return None


def checked_params(game: str, given: Params, defaults: Mapping[str, Parameter]) -> Params:
    """Return those of the given parameters that differ from their defaults, each in its type."""
    listed = ", ".join(assignments(tuple(defaults.items())))
    those_that_exist = f"Its parameters, with their defaults, are {listed}."
    changed = []
    for name, value in given:
        if name not in defaults:
            advice = those_that_exist if defaults else "It has none."
            raise BadInput(f"{game} has no parameter {quoted(name)}. {advice}")
        kind = type(defaults[name])
        typed = _as_type(kind, value)
        if typed is None:
            raise BadInput(
                f"In {game}, {name} must be {_TYPES_IN_WORDS[kind]}, "
                f"not {quoted(_as_text(value))}. {those_that_exist}"
            )
        if typed != defaults[name]:
            changed.append((name, typed))
    return tuple(changed)


def assignments(params: Params | Mapping[str, Parameter] | None) -> list[str]:
    """Write parameters as `--set` reads them."""
    return [f"{name}={_as_text(value)}" for name, value in dict(params or ()).items()]


def as_stored(params: Params) -> dict[str, Any]:
    """Return parameters as they come back from JSON or msgpack, which have no tuples."""
    return {name: list(value) if isinstance(value, tuple) else value for name, value in params}


def _as_type(kind: type, value: Parameter) -> Parameter | None:
    if type(value) is kind:
        return value
    if kind is tuple and type(value) is int:
        return (value,)
    if not isinstance(value, str):
        return None
    text = plain(value)
    if kind is bool:
        return _TRUTHS.get(text)
    if kind is int:
        return as_parameter(int(text)) if _NUMBER.fullmatch(text) else None
    words = text.strip("()[]").replace(",", " ").split()
    return as_parameter([*map(int, words)]) if all(map(_NUMBER.fullmatch, words)) else None


def _as_text(value: Parameter) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def with_params(params: Mapping[str, Parameter] | None) -> str:
    """Return the words that follow a size if the game has parameters."""
    return "".join(f" {one}" for one in assignments(params))
