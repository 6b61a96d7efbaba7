"""Finds the source of a live function, and the variables outside it that it uses."""

import __future__

import ast
import builtins
import dis
import linecache
import marshal
import warnings
from collections.abc import Iterator
from contextlib import suppress
from types import CellType, CodeType, FunctionType

_MARSHAL_WITHOUT_REFERENCES = 2
"""Later versions write other bytes for the same code, depending on what else refers to it."""


def definition_of(function: FunctionType) -> ast.FunctionDef | None:
    """Return the `def` that a function was made from, without its decorators and annotations.

    A lambda has none, and nor has a function whose text is lost or has been edited since.
    """
    code = function.__code__
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, function.__globals__)
    with suppress(SyntaxError, ValueError):
        module = ast.parse("".join(lines))
        for statement in module.body:
            for node in ast.walk(statement):
                if not (isinstance(node, ast.FunctionDef) and _begins_as(node, code)):
                    continue
                # Python compiles a file whole, but a notebook compiles one statement at a time.
                if _compiles_to(code, module.body) or _compiles_to(code, [statement]):
                    return _bare(node)
    return None


def bytecode_of(function: FunctionType) -> bytes:
    """Return a function's code for `marshal.loads`. The same code always gives the same bytes."""
    return marshal.dumps(_without_its_place(function.__code__), _MARSHAL_WITHOUT_REFERENCES)


def global_values(function: FunctionType) -> dict[str, object]:
    """Return the globals and built-ins that a function uses, and that exist."""
    visible = vars(builtins) | function.__globals__
    used = _names_in(function.__code__, "LOAD_GLOBAL", "STORE_GLOBAL", "LOAD_NAME")
    return {name: visible[name] for name in sorted(used) if name in visible}


def enclosed_values(function: FunctionType) -> dict[str, object]:
    """Return the variables that a function takes from those in which it was defined."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: value for name, cell in cells for value in contents_of(cell)}


def contents_of(cell: CellType) -> list[object]:
    """Return the value of an enclosed variable, or nothing if it was never assigned."""
    with suppress(ValueError):
        return [cell.cell_contents]
    return []


def attribute_names(function: FunctionType) -> set[str]:
    return _names_in(function.__code__, "LOAD_ATTR", "LOAD_METHOD")


def imported_modules(function: FunctionType) -> list[str]:
    return sorted(_names_in(function.__code__, "IMPORT_NAME"))


def changes_enclosed_variables(function: FunctionType) -> bool:
    code = function.__code__
    return bool(_names_in(code, "STORE_DEREF", "DELETE_DEREF") & {*code.co_freevars})


def has_private_names(definition: ast.FunctionDef) -> bool:
    """Say whether a `def` has a name such as `__secret`, which Python joins to its class's name."""
    names = (getattr(node, "attr", getattr(node, "id", "")) for node in ast.walk(definition))
    return any(name.startswith("__") and not name.endswith("__") for name in names)


def use_new_name(function: FunctionType, definition: ast.FunctionDef, old: str, new: str) -> bool:
    """Make a `def` read an outer variable by another name, and say whether that was possible.

    It is not if the name also stands for something else in there, or if it is assigned.
    """
    codes = list(_with_inner_code(function.__code__))
    is_also_local = any(old in code.co_varnames + code.co_cellvars for code in codes)
    if is_also_local or old in _names_in(function.__code__, "STORE_GLOBAL", "STORE_NAME"):
        return False
    for statement in definition.body:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and node.id == old:
                node.id = new
    return True


def _begins_as(definition: ast.FunctionDef, code: CodeType) -> bool:
    decorators = definition.decorator_list
    first_line = decorators[0].lineno if decorators else definition.lineno
    return (definition.name, first_line) == (code.co_name, code.co_firstlineno)


def _compiles_to(code: CodeType, statements: list[ast.stmt]) -> bool:
    # A `from __future__ import annotations` in an earlier cell shows only in the code's flags.
    future_flags = code.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        compiled = compile(
            ast.Module(statements, []),
            code.co_filename,
            "exec",
            future_flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT,
            dont_inherit=True,
        )
    return code in _with_inner_code(compiled)


def _bare(definition: ast.FunctionDef) -> ast.FunctionDef:
    definition.decorator_list, definition.returns = [], None
    for argument in ast.walk(definition.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return definition


def _with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner_code(constant)


def _names_in(code: CodeType, *operations: str) -> set[str]:
    return {
        instruction.argval
        for one in _with_inner_code(code)
        for instruction in dis.get_instructions(one)
        if instruction.opname in operations
    }


def _without_its_place(code: CodeType) -> CodeType:
    """Drop where some code stood. A notebook's cell has another name after each restart."""
    constants = tuple(
        _without_its_place(one) if isinstance(one, CodeType) else one for one in code.co_consts
    )
    return code.replace(co_filename="<no source>", co_firstlineno=1, co_consts=constants)
