"""Rewrites a game's methods, and all that they call, as functions that Numba compiles with Python's results.

Only what is listed here is accepted. Anything else raises NotCompilable, with its line.
"""

import ast
import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from gridsolve.games.general.checked import CheckedRules
from gridsolve.games.general.compiling import prelude, syntax
from gridsolve.games.general.compiling.constants import Constants, NotCompilable, Shape, TooWide
from gridsolve.games.general.compiling.statics import Statics
from gridsolve.games.general.compiling.syntax import OURS, expression, statements
from gridsolve.games.general.rules import Rules

_KEPT = ast.BoolOp, ast.Break, ast.Continue, ast.If, ast.IfExp, ast.Pass, ast.Return, ast.While
_KEPT_PARTS = ast.Assign, ast.Name, ast.Tuple, ast.boolop, ast.cmpop, ast.expr_context, ast.unaryop
_LIST_METHODS = "append", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse", "sort"
_TEXT_METHODS = "format", "join", "lower", "upper"
_CONSTANTS = f"{OURS}constants"


class Located(NotCompilable):
    """Its text has its line."""


class Translation(NamedTuple):
    definitions: list[tuple[str, ast.FunctionDef]]
    """Each with its file. A function's first parameter is the address of the constants."""
    entries: dict[str, str]
    """The function for each of the game's methods."""
    readers: dict[str, tuple[int, Shape]]
    constants: Constants
    builds_lists: bool


def translate(rules: CheckedRules, wide: bool) -> Translation:
    """Raises TooWide if only `wide` would do."""
    unit, user = _Unit(wide), rules.user
    with rules.guard:
        try:
            methods = {name: getattr(user, name) for name in ("moves", "depth", "canonical")}
            methods["to_move"] = user.to_move if rules.players else MethodType(Rules.to_move, user)
            methods["ending"] = getattr(user, rules.ending)
            methods |= {"shard_group": user.shard_group} if rules.overrides("shard_group") else {}
            entries = {name: unit.entry(method, name) for name, method in methods.items()}
            if rules.overrides("search_hint"):
                with suppress(Located):
                    entries["search_hint"] = unit.entry(user.search_hint, "search_hint")
            return Translation(unit.definitions, entries, unit.readers, unit.constants, unit.builds_lists)
        except NotCompilable as error:
            failure = error  # to the guard it would be a fault of the game
    raise failure


class _Unit:
    """The functions made so far."""

    def __init__(self, wide: bool) -> None:
        self.constants, self.builds_lists = Constants(wide), False
        self.definitions: list[tuple[str, ast.FunctionDef]] = []
        self.readers: dict[str, tuple[int, Shape]] = {}
        self._names: dict[object, str | None] = {}
        self._kept: list[object] = []

    def entry(self, method: Callable[..., Any], role: str) -> str:
        function, known = _unwrapped(method)
        if function is None or function.__code__.co_argcount != len(known) + 1:
            raise Located(f"`{role}` is not a plain method of one state")
        try:
            return self.function(function, known, emits=role == "moves")
        except (Located, TooWide):
            raise
        except NotCompilable as error:
            raise Located(f"`{role}` uses {error}") from None

    def function(self, function: FunctionType, known: Mapping[str, Any], emits: bool = False) -> str:
        key = function, emits, *((name, id(value)) for name, value in known.items())
        if key not in self._names:
            self._kept.append(known)  # so that no id is used again
            self._names[key] = None
            definition = syntax.without_walruses(syntax.definition_of(function))
            if definition.args.vararg or definition.args.kwarg:
                raise NotCompilable(f"`{function.__name__}`, which takes *args or **kwargs")
            parameters = [name for name in _parameters(function) if name not in known]
            if emits:
                body, parameters = syntax.emitting(definition), [*parameters, f"{OURS}out", f"{OURS}room"]
            else:
                body = syntax.building_a_list(definition) if syntax.is_generator(definition) else definition.body
            self._names[key] = self.define(function, known, parameters, body, definition)
        if (name := self._names[key]) is None:
            raise NotCompilable(f"`{function.__name__}`, which calls itself")
        return name

    def define(
        self, source: FunctionType, known: Mapping[str, Any], parameters: list[str], body: list[ast.stmt], near: ast.AST
    ) -> str:
        (definition,) = statements(f"def made({', '.join([_CONSTANTS, *parameters])}): pass", near)
        assert isinstance(definition, ast.FunctionDef)
        rewriting = _Rewriting(self, source, known, {*parameters, *syntax.stored_names(body)})
        definition.body = rewriting.generic_visit(ast.Module(body, [])).body  # type: ignore[attr-defined]
        definition.name = f"{OURS}{source.__name__}_{len(self.definitions)}"
        self.definitions.append((source.__code__.co_filename, ast.fix_missing_locations(definition)))
        return definition.name

    def constant(self, value: Any, near: ast.AST) -> ast.expr:
        name = f"{OURS}constant_{len(self.readers)}"
        self.readers[name] = self.constants.add(value)
        call: ast.expr = expression(f"{name}({_CONSTANTS})", near)
        return call


def _parameters(function: FunctionType) -> tuple[str, ...]:
    code = function.__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _unwrapped(target: Any) -> tuple[FunctionType | None, dict[str, Any]]:
    """The plain function behind a method or a cache, and its `self`."""
    function: Any = target.__func__ if isinstance(target, MethodType) else target
    function = function.__wrapped__ if hasattr(function, "cache_clear") else function
    if not isinstance(function, FunctionType) or (isinstance(target, MethodType) and not _parameters(function)):
        return None, {}
    return function, {_parameters(function)[0]: target.__self__} if isinstance(target, MethodType) else {}


def _ours(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name if name.startswith(OURS) else OURS + name, ast.Load()), list(arguments), [])


def _alike(node: ast.expr) -> ast.expr:
    """Numba loops over a tuple only if its items have one type."""
    return ast.Tuple([*map(_alike, node.elts)], ast.Load()) if isinstance(node, ast.Tuple) else _ours("item", node)


def _is_sequence(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return isinstance(node.op, ast.Add | ast.Mult) and (_is_sequence(node.left) or _is_sequence(node.right))
    is_slice = isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)
    return is_slice or isinstance(node, ast.List | ast.ListComp | ast.Tuple)


class _Rewriting(ast.NodeTransformer):
    def __init__(self, unit: _Unit, source: FunctionType, known: Mapping[str, Any], variables: set[str]) -> None:
        self._unit, self._source, self._known = unit, source, known
        self._statics = Statics(source, known, variables)

    def visit(self, node: ast.AST, read_only: bool = False) -> Any:
        try:
            is_read = isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store)
            if isinstance(node, ast.expr) and is_read and self._statics.is_static(node, read_only):
                return ast.copy_location(self._constant(node), node)
            if method := getattr(self, f"_{type(node).__name__}", None):
                return ast.copy_location(method(node), node)
            if isinstance(node, _KEPT + _KEPT_PARTS):
                return self.generic_visit(node)
            raise self._refusal(node)
        except (Located, TooWide):
            raise
        except NotCompilable as error:
            file = Path(self._source.__code__.co_filename).name
            raise Located(f"line {getattr(node, 'lineno', '?')} of {file} uses {error}") from None

    def _refusal(self, node: ast.AST) -> NotCompilable:
        return NotCompilable(f"`{ast.unparse(node).splitlines()[0][:50]}`")

    def _constant(self, node: ast.expr) -> ast.expr:
        """What is written as a number is compiled in. What may differ with the size is not."""
        value = self._statics.value(node)
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        if value is None:
            return ast.Constant(None)
        if isinstance(value, str):
            return _ours("text")
        if isinstance(value, int) and abs(value) < 1 << 63 and not names & self._known.keys():
            return ast.Constant(int(value))
        try:
            return self._unit.constant(value, node)
        except TooWide:
            raise
        except NotCompilable as error:
            raise NotCompilable(f"`{ast.unparse(node)}`, {error}") from None

    # Statements

    def _Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def _AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([self.visit(node.target)], self.visit(node.value)) if node.value else ast.Pass()

    def _AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if _is_sequence(node.value):
            return ast.AugAssign(self.visit(node.target), node.op, self.visit(node.value))
        before = copy.deepcopy(node.target)
        before.ctx = ast.Load()
        after = ast.copy_location(ast.BinOp(before, node.op, node.value), node)
        return ast.Assign([self.visit(node.target)], self.visit(after))

    def _For(self, node: ast.For) -> ast.AST:
        is_range = isinstance(node.iter, ast.Call) and getattr(node.iter.func, "id", None) == "range"
        items, node.iter = self.visit(node.iter, read_only=not is_range), ast.Constant(None)
        self.generic_visit(node)
        node.iter = _alike(items) if isinstance(items, ast.Tuple) else items
        return node

    def _Raise(self, node: ast.stmt) -> ast.AST:
        return statements("raise OverflowError", node)[0]  # Python will raise the real one

    def _Assert(self, node: ast.Assert) -> ast.AST:
        return statements("if not TEST: raise OverflowError", node, TEST=self.visit(node.test))[0]

    # Expressions

    def _JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return _ours("text")

    def _List(self, node: ast.List) -> ast.AST:
        self._unit.builds_lists = True
        return self.generic_visit(node)

    def _ListComp(self, node: ast.expr) -> ast.AST:
        return self._gathered("list", node)

    _GeneratorExp = _ListComp

    def _UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return self.generic_visit(node)
        return _ours(type(node.op).__name__, self.visit(node.operand))

    def _BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.Div | ast.MatMult):
            raise self._refusal(node)
        if isinstance(node.op, ast.Pow):
            return self._calling(prelude.power, [node.left, node.right])
        left, right = self.visit(node.left), self.visit(node.right)
        return ast.BinOp(left, node.op, right) if _is_sequence(node) else _ours(type(node.op).__name__, left, right)

    def _Compare(self, node: ast.Compare) -> ast.AST:
        right = node.comparators[-1]
        if any(isinstance(sign, ast.Is | ast.IsNot) for sign in node.ops) and ast.unparse(right) != "None":
            raise self._refusal(node)
        if not any(isinstance(sign, ast.In | ast.NotIn) for sign in node.ops):
            return self.generic_visit(node)
        if len(node.ops) > 1:
            raise self._refusal(node)
        if keys := self._sorted_keys(right, (dict, set, frozenset, list, tuple)):
            found = self._made(self._unit.function(prelude.is_among, {}), keys, self.visit(node.left))  # type: ignore[arg-type]
        else:
            found = self._gathered("any", expression("(A == _gs_other for _gs_other in B)", node, A=node.left, B=right))
        return ast.UnaryOp(ast.Not(), found) if isinstance(node.ops[0], ast.NotIn) else found

    def _Subscript(self, node: ast.Subscript) -> ast.AST:
        if self._statics.is_static(node.value, read_only=True):
            whole = self._statics.value(node.value)
            if isinstance(node.ctx, ast.Store):
                raise NotCompilable(f"`{ast.unparse(node.value)}` as a place to write")
            if isinstance(whole, str):
                return _ours("text")
            if keys := self._sorted_keys(node.value, (dict,)):
                place = self._made(self._unit.function(prelude.place_among, {}), keys, self.visit(node.slice))  # type: ignore[arg-type]
                return ast.Subscript(self._unit.constant([whole[key] for key in sorted(whole)], node), place, node.ctx)
        return ast.Subscript(self.visit(node.value, read_only=True), self._index(node.slice), node.ctx)

    def _index(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Slice):
            self._unit.builds_lists = True
            return ast.Slice(*(part and self._index(part) for part in (node.lower, node.upper, node.step)))
        index: ast.expr = self.visit(node)
        return index if isinstance(index, ast.Constant) else _ours("index", index)

    def _sorted_keys(self, node: ast.expr, kinds: tuple[type, ...]) -> ast.expr | None:
        if not self._statics.is_static(node, read_only=True) or type(whole := self._statics.value(node)) not in kinds:
            return None
        return self._unit.constant(sorted(whole), node) if all(isinstance(key, int) for key in whole) else None

    def _Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id.startswith(OURS):
            return _ours(node.func.id, *map(self.visit, node.args))
        if isinstance(node.func, ast.Attribute) and (call := self._method_call(node, node.func)):
            return call
        if not self._statics.is_static(node.func):
            raise self._refusal(node)
        target = self._statics.value(node.func)
        if _unwrapped(target)[0]:
            return self._calling(target, node.args, {keyword.arg or "": keyword.value for keyword in node.keywords})
        name = target.__name__ if getattr(target, "__module__", None) == "builtins" and not node.keywords else ""
        match name, node.args:
            case "str" | "chr" | "repr" | "hex" | "format", _:
                return _ours("text")
            case "sum" | "any" | "all" | "min" | "max" | "list", [items]:
                return self._gathered(name, items)
            case "tuple", [items]:
                return self._gathered("list", items)
            case "sorted", [items]:
                return ast.Call(ast.Name(name, ast.Load()), [self._gathered("list", items)], [])
            case "reversed", [items]:
                return expression("ITEMS[::-1]", node, ITEMS=self._gathered("list", items))  # type: ignore[no-any-return]
            case "min" | "max", [first, *others]:
                result: ast.expr = self.visit(first)
                for other in others:
                    result = _ours(name, result, self.visit(other))
                return result
            case "abs" | "int", [number]:
                return _ours(name, self.visit(number))
            case "divmod" | "pow", [_, _]:
                return self._calling(prelude.power if name == "pow" else prelude.quotient_and_remainder, node.args)
            case "range", bounds:
                return ast.Call(ast.Name(name, ast.Load()), [*map(self._index, bounds)], [])
            case "len" | "bool" | "enumerate" | "zip", arguments:
                return ast.Call(ast.Name(name, ast.Load()), [self.visit(one, read_only=True) for one in arguments], [])
        raise self._refusal(node)

    def _method_call(self, node: ast.Call, method: ast.Attribute) -> ast.expr | None:
        """Of an int, a text or a list."""
        owner, is_static = method.value, self._statics.is_static(method.value)
        if is_static and not isinstance(self._statics.value(owner), int | str):
            return None
        match owner, method.attr, node.args:
            case _, "bit_count" | "bit_length", []:
                return _ours(method.attr, self.visit(owner))
            case ast.Call(ast.Name("bin"), [number]), "count", [ast.Constant("1")]:
                return _ours("bit_count", self.visit(number))
        if method.attr in _TEXT_METHODS:
            return _ours("text")
        if method.attr in _LIST_METHODS and not is_static and not node.keywords:
            function = ast.Attribute(self.visit(owner), method.attr, ast.Load())
            return ast.Call(function, [*map(self.visit, node.args)], [])
        return None

    def _calling(self, target: Any, given: list[ast.expr], named: Mapping[str, ast.expr] | None = None) -> ast.expr:
        """An argument that is a fixed object, such as a size, becomes part of the function, as `self` does."""
        function, known = _unwrapped(target)
        assert function
        assigned = syntax.stored_names(syntax.definition_of(function).body)
        try:
            bound = inspect.signature(function, follow_wrapped=False).bind(*known.values(), *given, **named or {})
        except TypeError:
            raise NotCompilable(f"`{function.__name__}` with arguments that it does not take") from None
        bound.apply_defaults()
        arguments = []
        for name, argument in list(bound.arguments.items())[len(known) :]:
            if not isinstance(argument, ast.expr):
                near = ast.Constant(None, lineno=1, col_offset=0)
                arguments.append(near if argument is None else self._unit.constant(argument, near))
            elif name not in assigned and self._statics.is_static(argument) and self._is_object(argument):
                known[name] = self._statics.value(argument)
            else:
                arguments.append(self.visit(argument))
        return self._made(self._unit.function(function, known), *arguments)

    def _is_object(self, node: ast.expr) -> bool:
        return type(self._statics.value(node)) not in (int, bool, list, tuple, str, type(None))

    def _gathered(self, way: str, items: ast.expr) -> ast.expr:
        """A comprehension becomes a function of the variables that it reads."""
        body = syntax.gathering(way, items)
        names = {node.id for node in ast.walk(items) if isinstance(node, ast.Name)}
        own = syntax.stored_names(body)
        first = {*ast.walk(items.generators[0].iter)} if isinstance(items, ast.ListComp | ast.GeneratorExp) else set()
        hidden = own - {node.id for node in first if isinstance(node, ast.Name)}
        free = sorted(name for name in names - hidden if name in self._statics.variables)
        made = self._unit.define(self._source, self._known, free, body, items)
        return self._made(made, *(ast.Name(name, ast.Load()) for name in free))

    def _made(self, name: str, *arguments: ast.expr) -> ast.expr:
        return _ours(name, ast.Name(_CONSTANTS, ast.Load()), *arguments)
