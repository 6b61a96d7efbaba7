"""Finds the syntax tree of a game's function, and the names that it binds."""

import ast
import functools
import inspect
import sys
from collections.abc import Iterable
from types import FunctionType

from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.stalls import SOURCE


def definition_of(function: FunctionType) -> ast.FunctionDef:
    """Return the `def` of a function of the game's own, or of gridsolve's. Nobody may change it."""
    code, namespace = function.__code__, function.__globals__
    text = namespace.get(SOURCE)
    if text is None and str(namespace.get("__name__")).startswith("gridsolve."):
        text = _source_of_module(namespace["__name__"])
    is_from_its_file = text is not None and code.co_filename == namespace.get("__file__")
    if not is_from_its_file or not (
        found := _definitions(text).get((code.co_name, code.co_firstlineno))
    ):
        raise Refused(f"and `{code.co_name}` is not a `def` of the game's own")
    return found


@functools.cache
def _source_of_module(name: str) -> str:
    return inspect.getsource(sys.modules[name])


@functools.lru_cache(maxsize=32)
def _definitions(text: str) -> dict[tuple[str, int], ast.FunctionDef]:
    """Return each function of a module by its name and its first line."""
    definitions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
    return {(node.name, _first_line(node)): node for node in definitions}


def _first_line(definition: ast.FunctionDef) -> int:
    return definition.decorator_list[0].lineno if definition.decorator_list else definition.lineno


def stored_names(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the names that some code binds.

    A comprehension's targets are its own, and are left out.
    """
    names, waiting = set(), list(nodes)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        waiting += (
            [node.iter, *node.ifs]
            if isinstance(node, ast.comprehension)
            else ast.iter_child_nodes(node)
        )
    return names
