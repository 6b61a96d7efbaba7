"""Checks the arguments of a public function against its annotations before it runs."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from gridsolve.answers.board import Board
from gridsolve.core.type_checks import require_type
from gridsolve.games.registry import is_file

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def checked(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Wrap a function so that it first raises BadInput for an argument of the wrong type."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checking(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        for name, value in signature.bind(*arguments, **keywords).arguments.items():
            if name == "store" and isinstance(value, os.PathLike):
                continue  # A store is an address, which may be that of a folder.
            if name == "game" and not isinstance(value, Board | None):
                is_file(value)  # Its own refusal also explains a class given in place of its file.
            require_type(name, value, signature.parameters[name].annotation)
        return function(*arguments, **keywords)

    return checking
