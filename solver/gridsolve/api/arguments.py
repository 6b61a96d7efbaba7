"""Checks the arguments of public functions, and turns a class into a game that has a name."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from gridsolve.authoring.rules import Rules
from gridsolve.core.ids import GameName
from gridsolve.core.type_checks import require_type

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Other = TypeVar("Other")

GivenGame = GameName | type[Rules]


def named(game: type[Rules] | Other) -> str | Other:
    """Return the `FILE.py:Class` that stands for a class. Anything else is left as it is."""
    if not isinstance(game, type):
        return game
    from gridsolve.authoring.snapshots.files import address_of_class

    return str(address_of_class(game))


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Wrap a function so that it first raises BadInput for an argument of the wrong type."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checking(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        for name, value in signature.bind(*arguments, **keywords).arguments.items():
            if name == "store" and isinstance(value, os.PathLike):
                continue  # A store is an address, which may be that of a folder.
            require_type(name, value, signature.parameters[name].annotation)
        return function(*arguments, **keywords)

    return checking
