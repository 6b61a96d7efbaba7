"""The parts of a method that do not depend on the state, and so are evaluated once, by Python."""

import ast
import builtins
import copy
import functools
from collections.abc import Collection, ItemsView, Iterator, KeysView, Mapping, ValuesView
from types import FunctionType
from typing import Any

from gridsolve.games.general.compiling.constants import NotCompilable

_PURE = abs, divmod, int, len, max, min, ord, sum, tuple
_PURE_IN_A_LOOP = enumerate, list, range, reversed, sorted, zip
_OPERATIONS = ast.Attribute, ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Slice, ast.UnaryOp
_CACHED = type(functools.cache(abs))


class Statics:
    def __init__(self, function: FunctionType, known: Mapping[str, Any], variables: Collection[str]) -> None:
        """`known` are the parameters whose values are fixed, such as `self`."""
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self._names = {**function.__globals__, **{name: cell.cell_contents for name, cell in cells}, **known}
        if "__class__" in self._names and known:
            self._names["super"] = functools.partial(super, self._names["__class__"], next(iter(known.values())))
        self.variables = variables

    def is_static(self, node: ast.AST, read_only: bool = False) -> bool:
        """A list or a tuple that is written out is static only where it is at once looped over or looked into."""
        if isinstance(node, ast.Constant):
            return True
        if isinstance(node, ast.Name):
            return node.id not in self.variables and (node.id in self._names or hasattr(builtins, node.id))
        if isinstance(node, ast.Call):
            arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
            return all(self.is_static(one, True) for one in [node.func, *arguments]) and self._is_pure(node, read_only)
        if isinstance(node, ast.Subscript):
            return self.is_static(node.value, True) and self.is_static(node.slice, True)
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        is_allowed = isinstance(node, _OPERATIONS) or (read_only and isinstance(node, ast.Tuple | ast.List | ast.Set))
        return is_allowed and all(self.is_static(part, read_only) for part in parts)

    def value(self, node: ast.expr) -> Any:
        tree = ast.fix_missing_locations(ast.Expression(copy.deepcopy(node)))
        try:
            value = eval(compile(tree, "<constant>", "eval"), self._names)
        except Exception as error:
            raise NotCompilable(f"`{ast.unparse(node)}`, which raises {type(error).__name__}") from None
        is_made_here = isinstance(node, ast.Call) and isinstance(value, Iterator | ItemsView | KeysView | ValuesView)
        return list(value) if is_made_here else value

    def _is_pure(self, call: ast.Call, read_only: bool) -> bool:
        function = self.value(call.func)
        if isinstance(getattr(function, "__self__", None), dict):
            return function.__name__ in ("get", "items", "keys", "values")
        if function is self._names.get("super") or isinstance(getattr(function, "__func__", function), _CACHED):
            return True
        return any(function is pure for pure in (*_PURE, *_PURE_IN_A_LOOP * read_only))
