"""Finds a function's syntax tree, and rewrites its comprehensions and generators as plain loops."""

import ast
import copy
import functools
import inspect
import sys
from collections.abc import Sequence
from types import FunctionType
from typing import Any

from gridsolve.games.general.compiling.constants import NotCompilable
from gridsolve.games.general.guard import SOURCE

OURS = "_gs_"
"""Begins each name that the translation adds."""

# For each way to gather a loop's items: the start, the step and the end. ITEM stands for the item.
_GATHERINGS = {
    "list": ("_gs_all = []", "_gs_all.append(ITEM)", "return _gs_all"),
    "sum": ("_gs_all = 0", "_gs_all += ITEM", "return _gs_all"),
    "any": ("pass", "if ITEM: return True", "return False"),
    "all": ("pass", "if not ITEM: return False", "return True"),
    **{
        extreme: (
            "_gs_all = _gs_count = 0",
            f"_gs_one = ITEM; _gs_all = _gs_{extreme}(_gs_all, _gs_one) if _gs_count else _gs_one; _gs_count = 1",
            "assert _gs_count; return _gs_all",
        )
        for extreme in ("min", "max")
    },
}


def definition_of(function: FunctionType) -> ast.FunctionDef:
    """A copy, to change at will."""
    code, text = function.__code__, function.__globals__.get(SOURCE)
    if text is None and function.__module__.startswith("gridsolve."):
        text = inspect.getsource(sys.modules[function.__module__])
    if text is None or not (found := _definitions(text).get((code.co_name, code.co_firstlineno))):
        raise NotCompilable(f"`{function.__name__}`, which is not a `def` of the game's own")
    return copy.deepcopy(found)


@functools.lru_cache(maxsize=32)
def _definitions(text: str) -> dict[tuple[str, int], ast.FunctionDef]:
    found = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
    return {(node.name, min([node.lineno, *(one.lineno for one in node.decorator_list)])): node for node in found}


def statements(template: str, near: ast.AST, **holes: ast.expr) -> list[ast.stmt]:
    """Some code, placed at the line of `near`, with an expression in the place of each of these names."""

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return holes.get(node.id, node)

    tree = ast.parse(template)
    for node in ast.walk(tree):
        ast.copy_location(node, near)
    body: list[ast.stmt] = Filling().visit(tree).body
    return body


def expression(template: str, near: ast.AST, **holes: ast.expr) -> Any:
    (statement,) = statements(template, near, **holes)
    assert isinstance(statement, ast.Expr)
    return statement.value


def stored_names(body: Sequence[ast.AST]) -> set[str]:
    """A function's own variables. Those of its comprehensions are not among them."""
    names, waiting = set(), list(body)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        waiting += [node.iter, *node.ifs] if isinstance(node, ast.comprehension) else ast.iter_child_nodes(node)
    return names


def without_walruses(definition: ast.FunctionDef) -> ast.FunctionDef:
    """Numba loses the value of `:=`, so one that begins the test of an `if` or a `while` becomes a statement."""

    class Hoisting(ast.NodeTransformer):
        def visit_If(self, node: ast.If) -> Any:
            self.generic_visit(node)
            return [*_hoisted(node), node]

        def visit_While(self, node: ast.While) -> Any:
            self.generic_visit(node)
            if not node.orelse and (assignment := _hoisted(node)):
                node.body = [*assignment, *statements("if not TEST: break", node, TEST=node.test), *node.body]
                node.test = expression("True", node)
            return node

    Hoisting().visit(definition)
    return definition


def _hoisted(node: ast.If | ast.While) -> list[ast.stmt]:
    holder: ast.AST = node
    field = "test"
    while isinstance(first := getattr(holder, field), ast.Compare | ast.BinOp | ast.UnaryOp):
        holder, field = first, "operand" if isinstance(first, ast.UnaryOp) else "left"
    if not isinstance(first, ast.NamedExpr):
        return []
    setattr(holder, field, expression(first.target.id, first))
    return [ast.copy_location(ast.Assign([first.target], first.value), first)]


def gathering(way: str, items: ast.expr) -> list[ast.stmt]:
    """The body of a function that gives `way(items)`, without building the items first."""
    if not isinstance(items, ast.ListComp | ast.GeneratorExp):
        items = expression("(_gs_item for _gs_item in ITEMS)", items, ITEMS=items)
        assert isinstance(items, ast.GeneratorExp)
    start, step, end = _GATHERINGS[way]
    loops = _loops(items.generators, statements(step, items, ITEM=items.elt))
    return [*statements(start, items), *loops, *statements(end, items)]


def _loops(generators: Sequence[ast.comprehension], body: list[ast.stmt]) -> list[ast.stmt]:
    for generator in reversed(generators):
        for test in reversed(generator.ifs):
            body = [ast.copy_location(ast.If(test, body, []), test)]
        body = [ast.copy_location(ast.For(generator.target, generator.iter, body, []), generator.iter)]
    return body


def is_generator(definition: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(definition))


def building_a_list(definition: ast.FunctionDef) -> list[ast.stmt]:
    """The body of a generator, as that of a function that returns all its items."""

    class Appending(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> Any:
            if isinstance(node.value, ast.Yield) and node.value.value:
                return statements("_gs_all.append(ITEM)", node, ITEM=node.value.value)
            if isinstance(node.value, ast.YieldFrom):
                return statements("for _gs_item in ITEMS: _gs_all.append(_gs_item)", node, ITEMS=node.value.value)
            return node

        def visit_Return(self, node: ast.Return) -> Any:
            return statements("return _gs_all", node)

    body = Appending().visit(definition).body
    return [*statements("_gs_all = []", definition), *body, *statements("return _gs_all", definition)]


def emitting(definition: ast.FunctionDef) -> list[ast.stmt]:
    """The body of `moves`, as that of a function that writes each child to `_gs_out` and returns their number.

    Names are left out. A list that only collects the moves, to be returned, is never built.
    """
    collector, yields = _collector(definition), is_generator(definition)

    def emit(move: ast.expr) -> list[ast.stmt]:
        child = move.elts[1] if isinstance(move, ast.Tuple) and len(move.elts) == 2 else None
        child = child or expression("MOVE[1]", move, MOVE=move)
        return statements("_gs_made = _gs_emit(_gs_out, _gs_room, _gs_made, CHILD)", move, CHILD=child)

    def emit_each(moves: ast.expr) -> list[ast.stmt]:
        if isinstance(moves, ast.List | ast.Tuple):
            return [statement for move in moves.elts for statement in emit(move)] or statements("pass", moves)
        if isinstance(moves, ast.IfExp):
            return [ast.copy_location(ast.If(moves.test, emit_each(moves.body), emit_each(moves.orelse)), moves)]
        if isinstance(moves, ast.BinOp) and isinstance(moves.op, ast.Add):
            return emit_each(moves.left) + emit_each(moves.right)
        if not isinstance(moves, ast.ListComp | ast.GeneratorExp):
            moves = expression("(_gs_move for _gs_move in MOVES)", moves, MOVES=moves)
            assert isinstance(moves, ast.GeneratorExp)
        # Its variables must not overwrite the function's.
        own = stored_names([generator.target for generator in moves.generators])
        outer = {*ast.walk(moves.generators[0].iter)}
        for node in ast.walk(moves):
            if isinstance(node, ast.Name) and node.id in own and node not in outer:
                node.id = f"{OURS}in_{node.id}"
        return _loops(moves.generators, emit(moves.elt))

    class Emitting(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> Any:
            if isinstance(node.value, ast.Yield) and node.value.value:
                return emit(node.value.value)
            if isinstance(node.value, ast.YieldFrom):
                return emit_each(node.value.value)
            appended = _appended(node, collector)
            return emit(appended) if appended else node

        def visit_Return(self, node: ast.Return) -> Any:
            if yields or (isinstance(node.value, ast.Name) and node.value.id == collector):
                return statements("return _gs_made", node)
            if node.value is None:
                return statements("assert False", node)
            return [*statements("_gs_made = 0", node), *emit_each(node.value), *statements("return _gs_made", node)]

        def visit(self, node: ast.AST) -> Any:
            begins = collector is not None and _begun(node) == collector
            return statements("_gs_made = 0", node) if begins else super().visit(node)

    body = Emitting().visit(definition).body
    end = "return _gs_made" if yields else "assert False; return 0"
    return [*statements("_gs_made = 0", definition), *body, *statements(end, definition)]


def _collector(definition: ast.FunctionDef) -> str | None:
    """A variable that is only ever set to `[]`, appended to, and returned."""
    nodes = list(ast.walk(definition))
    for name in filter(None, map(_begun, nodes)) if not is_generator(definition) else ():
        returns = sum(isinstance(one, ast.Return) and getattr(one.value, "id", None) == name for one in nodes)
        changes = sum(_begun(node) == name or _appended(node, name) is not None for node in nodes)
        if returns and returns + changes == sum(isinstance(node, ast.Name) and node.id == name for node in nodes):
            return name
    return None


def _begun(node: ast.AST) -> str | None:
    match node:
        case ast.Assign([ast.Name(name)], ast.List([])) | ast.AnnAssign(ast.Name(name), _, ast.List([])):
            return name
    return None


def _appended(node: ast.AST, collector: str | None) -> ast.expr | None:
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [item], [])) if name == collector:
            return item
    return None
