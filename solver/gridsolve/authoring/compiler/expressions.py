"""Translates Python's expressions. Each operand is evaluated once, and in Python's own order."""

import ast
import operator
from abc import abstractmethod
from collections.abc import Callable, Sequence
from types import BuiltinMethodType
from typing import Any, Self

from gridsolve.authoring.compiler import calls, numbers, operators, prelude, sequences, text
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.flow import choose
from gridsolve.authoring.compiler.functions import stored_names
from gridsolve.authoring.compiler.operators import truth
from gridsolve.authoring.compiler.scope import Scope
from gridsolve.authoring.compiler.sequences import Body
from gridsolve.authoring.compiler.types import Lazy
from gridsolve.authoring.compiler.values import (
    Condition,
    Value,
    boolean,
    fields_of,
    fixed,
    folded,
    negation,
    present,
    record,
)

BINARY: dict[type[ast.operator], numbers.Operator] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.MatMult: operator.matmul,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_UNARY: dict[type[ast.unaryop], numbers.Operator] = {
    ast.Invert: operator.invert,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_COMPARISONS: dict[type[ast.cmpop], numbers.Operator] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_CONVERSIONS: dict[int, Callable[[Any], Any]] = {
    ord("s"): str,
    ord("r"): repr,
    ord("a"): ascii,
    -1: lambda same: same,
}


class Expressions(Scope):
    """Each kind of expression that compiles has a method here that is named after its node."""

    @abstractmethod
    def inner_scope(self, site: int) -> Self:
        """Return a scope for a comprehension in this one."""

    @abstractmethod
    def call_and_iterate(
        self, function: Any, arguments: Sequence[Value], named: dict[str, Value], body: Body
    ) -> None:
        """Write a call, and a loop over its result."""

    def evaluate(self, node: ast.expr) -> Value:
        with self.at(node):
            method: Callable[[Any], Value] | None = getattr(
                self, f"_evaluate_{type(node).__name__}", None
            )
            if method is None:
                raise Refused
            return method(node)

    def test(self, node: ast.expr) -> Condition:
        """Return whether an expression is true.

        Here the operands of `and` and `or` need no common type.
        """
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                return truth(
                    self.code, self._short_circuit(node, node.values, self._evaluate_as_bool)
                )
            return truth(self.code, self.evaluate(node))

    def iterate(self, node: ast.expr, body: Body) -> None:
        """Write a loop over the value of an expression."""
        with self.at(node):
            if isinstance(node, ast.Call) and not _is_bit_count(node):
                self._call(node, body)
            elif isinstance(node, ast.IfExp):
                self.branch(
                    node.test,
                    lambda: self.iterate(node.body, body),
                    lambda: self.iterate(node.orelse, body),
                )
            else:
                self.loop_over(self._evaluate_read_only(node), body)

    def loop_over(self, iterable: Value, body: Body) -> None:
        sequences.each(self.code, self.site(), iterable, body)

    def branch(
        self,
        test: ast.expr,
        then: Callable[[], Value | None],
        otherwise: Callable[[], Value | None],
    ) -> Value:
        """Write a branch that is in the game's text. The first use of each such is checked."""
        return self._marked_choice(self.test(test), test, then, otherwise)

    def assign(self, target: ast.expr, value: Value) -> None:
        with self.at(target):
            match target:
                case ast.Name(name):
                    self.bind(name, value)
                case ast.Subscript(container, ast.Slice(start, stop, None)):
                    operators.set_slice(
                        self, self.evaluate(container), self._bounds(start, stop), value
                    )
                case ast.Subscript(container, index) if not isinstance(index, ast.Slice):
                    sequences.set_item(
                        self.code, self.evaluate(container), self.evaluate(index), value
                    )
                case ast.Tuple(targets) | ast.List(targets) if not any(
                    isinstance(one, ast.Starred) for one in targets
                ):
                    if sequences.is_lazy(value):
                        value = self.call(prelude.listed, value)
                    for one, item in zip(
                        targets, sequences.unpacked(self.code, value, len(targets)), strict=True
                    ):
                        self.assign(one, item)
                case _:
                    raise Refused("as a place to write")

    def _marked_choice(
        self,
        condition: Condition,
        node: ast.AST,
        then: Callable[[], Value | None],
        otherwise: Callable[[], Value | None],
    ) -> Value:
        def take(path: Callable[[], Value | None]) -> Value | None:
            if not isinstance(condition, bool):
                self.mark_branch((node, path is then))
            return path()

        return choose(self.code, condition, lambda: take(then), lambda: take(otherwise))

    def _evaluate_as_bool(self, node: ast.expr) -> Value:
        return boolean(self.code, self.test(node))

    def _evaluate_read_only(self, node: ast.expr) -> Value:
        """Treat a list that is only looked through as a tuple, which costs less."""
        if isinstance(node, ast.List) and not any(
            isinstance(item, ast.Starred) for item in node.elts
        ):
            return record([sequences.storable(self.evaluate(item)) for item in node.elts])
        return self.evaluate(node)

    # Names and operators

    def _evaluate_Constant(self, node: ast.Constant) -> Value:
        return fixed(node.value)

    def _evaluate_Name(self, node: ast.Name) -> Value:
        return self.read(node.id)

    def _evaluate_NamedExpr(self, node: ast.NamedExpr) -> Value:
        value = sequences.storable(self.evaluate(node.value))
        self.bind(node.target.id, value)
        return value

    def _evaluate_Attribute(self, node: ast.Attribute) -> Value:
        return self._attribute(present(self.code, self.evaluate(node.value)), node.attr)

    def _attribute(self, owner: Value, name: str) -> Value:
        if not owner.is_fixed:
            raise Refused("which is an attribute of something that depends on the state")
        return folded(self.code, getattr, owner, fixed(name))

    def _evaluate_Subscript(self, node: ast.Subscript) -> Value:
        if not isinstance(node.slice, ast.Slice):
            return operators.subscript(
                self, self._evaluate_read_only(node.value), self.evaluate(node.slice)
            )
        container = self.evaluate(node.value)
        return operators.sliced(
            self, container, self._bounds(node.slice.lower, node.slice.upper, node.slice.step)
        )

    def _bounds(self, *nodes: ast.expr | None) -> list[Value]:
        return [self.evaluate(node) if node else fixed(None) for node in nodes]

    def _evaluate_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return boolean(self.code, negation(self.code, self.test(node.operand)))
        return operators.unary(self.code, _UNARY[type(node.op)], self.evaluate(node.operand))

    def _evaluate_BinOp(self, node: ast.BinOp) -> Value:
        return operators.binary(
            self, BINARY[type(node.op)], self.evaluate(node.left), self.evaluate(node.right)
        )

    def _evaluate_IfExp(self, node: ast.IfExp) -> Value:
        return self.branch(
            node.test, lambda: self.evaluate(node.body), lambda: self.evaluate(node.orelse)
        )

    def _evaluate_BoolOp(self, node: ast.BoolOp) -> Value:
        return self._short_circuit(node, node.values, self.evaluate)

    def _short_circuit(
        self, node: ast.BoolOp, operands: Sequence[ast.expr], evaluate: Callable[[ast.expr], Value]
    ) -> Value:
        first = evaluate(operands[0])
        if len(operands) == 1:
            return first
        is_true = truth(self.code, first)
        goes_on = is_true if isinstance(node.op, ast.And) else negation(self.code, is_true)
        return self._marked_choice(
            goes_on,
            operands[0],
            lambda: self._short_circuit(node, operands[1:], evaluate),
            lambda: first,
        )

    def _evaluate_Compare(self, node: ast.Compare) -> Value:
        return self._compare_chain(self.evaluate(node.left), node.ops, node.comparators)

    def _compare_chain(
        self, left: Value, signs: Sequence[ast.cmpop], operands: Sequence[ast.expr]
    ) -> Value:
        sign, is_last = signs[0], len(signs) == 1
        if isinstance(sign, ast.In | ast.NotIn):
            right = (
                self._evaluate_container(operands[0])
                if is_last
                else sequences.storable(self.evaluate(operands[0]))
            )
            holds = operators.contains(self, right, left)
            result = boolean(
                self.code, holds if isinstance(sign, ast.In) else negation(self.code, holds)
            )
        elif isinstance(sign, ast.Is | ast.IsNot):
            holds = operators.is_same(self.code, left, right := self.evaluate(operands[0]))
            result = boolean(
                self.code, holds if isinstance(sign, ast.Is) else negation(self.code, holds)
            )
        else:
            result = operators.compare(
                self, _COMPARISONS[type(sign)], left, right := self.evaluate(operands[0])
            )
        if is_last:
            return result
        holds = truth(self.code, result)
        return choose(
            self.code,
            holds,
            lambda: self._compare_chain(right, signs[1:], operands[1:]),
            lambda: result,
        )

    def _evaluate_container(self, node: ast.expr) -> Value:
        if not isinstance(node, ast.Set):
            return self._evaluate_read_only(node)
        items = record([self.evaluate(item) for item in node.elts])
        if not items.is_fixed:
            raise Refused("whose set depends on the state")
        return folded(self.code, frozenset, items)

    # Tuples, lists and text

    def _evaluate_Tuple(self, node: ast.Tuple) -> Value:
        if any(isinstance(item, ast.Starred) for item in node.elts):
            return sequences.as_tuple(self._evaluate_List(node))
        return record([sequences.storable(self.evaluate(item)) for item in node.elts])

    def _evaluate_List(self, node: ast.List | ast.Tuple) -> Value:
        if not any(isinstance(item, ast.Starred) for item in node.elts):
            return sequences.new_list(
                self.code, self.site(), [self.evaluate(item) for item in node.elts]
            )
        result = sequences.new_list(self.code, self.site())
        for item in node.elts:
            if isinstance(item, ast.Starred):
                self.iterate(item.value, lambda each: sequences.append(self.code, result, each))
            else:
                sequences.append(self.code, result, self.evaluate(item))
        return result

    def _evaluate_JoinedStr(self, node: ast.JoinedStr) -> Value:
        parts = record([self.evaluate(part) for part in node.values])
        return folded(self.code, "".join, parts) if parts.is_fixed else text.ANY_TEXT

    def _evaluate_FormattedValue(self, node: ast.FormattedValue) -> Value:
        value = self.evaluate(node.value)
        specification = self.evaluate(node.format_spec) if node.format_spec else fixed("")
        if not specification.is_fixed:
            raise Refused("whose format depends on the state")

        def show(shown: Any) -> str:
            return format(_CONVERSIONS[node.conversion](shown), specification.constant)

        return folded(self.code, show, value) if value.is_fixed else text.formatted(show, [value])

    # Comprehensions

    def _evaluate_ListComp(self, node: ast.ListComp) -> Value:
        result = sequences.new_list(self.code, self.site())

        def append(item: Value) -> None:
            sequences.append(self.code, result, item)

        self._comprehension(
            node, self.site(), lambda body: self.iterate(node.generators[0].iter, body), append
        )
        return result

    def _evaluate_GeneratorExp(self, node: ast.GeneratorExp) -> Value:
        """Evaluate the first iterable now, and all else when the items are asked for."""
        first = sequences.iterable(self.code, self._evaluate_read_only(node.generators[0].iter))
        site, loop_site = self.site(), self.site("loop")

        def each(body: Body) -> None:
            with self.at(node):
                self._comprehension(
                    node, site, lambda turn: sequences.each(self.code, loop_site, first, turn), body
                )

        return Value(Lazy(each))

    def _comprehension(
        self,
        node: ast.ListComp | ast.GeneratorExp,
        site: int,
        first_loop: Callable[[Body], None],
        body: Body,
    ) -> None:
        """Write the loops of a comprehension. The first of them belongs to the scope around it."""
        inner = self.inner_scope(site)

        def turn(level: int, item: Value) -> None:
            inner.assign(node.generators[level].target, item)
            after_tests(level, node.generators[level].ifs)

        def after_tests(level: int, tests: Sequence[ast.expr]) -> None:
            if tests:
                inner.branch(tests[0], lambda: after_tests(level, tests[1:]), lambda: None)
            elif level + 1 < len(node.generators):
                inner.iterate(node.generators[level + 1].iter, lambda item: turn(level + 1, item))
            else:
                body(inner.evaluate(node.elt))

        inner.open(stored_names(generator.target for generator in node.generators), {})
        first_loop(lambda item: turn(0, item))
        inner.close()

    # Calls

    def _evaluate_Call(self, node: ast.Call) -> Value:
        if _is_bit_count(node) and self.read("bin").type == fixed(bin).type:
            return numbers.bit_count(self.code, self.evaluate(node.func.value.args[0]))  # type: ignore[attr-defined]
        return self._call(node)

    def _call(self, node: ast.Call, body: Body | None = None) -> Value:
        """Write a call. With `body`, also write a loop over its result."""
        owner, function = self._callee(node.func)
        arguments = [item for argument in node.args for item in self._arguments(argument)]
        if any(keyword.arg is None for keyword in node.keywords):
            raise Refused
        named = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}

        if owner is not None:
            result = calls.call_method(self, owner, function, arguments, named)
        elif function is super and not arguments and not named:
            result = folded(self.code, super, self.read("__class__"), self._first_argument())
        elif body is not None:
            self.call_and_iterate(function, arguments, named, body)
            return fixed(None)
        else:
            result = self.call(function, *arguments, **named)
        if body is not None:
            self.loop_over(result, body)
        return result

    def _callee(self, node: ast.expr) -> tuple[Value | None, Any]:
        """Return the owner and name of a built-in method, or None and the function to call."""
        if isinstance(node, ast.Attribute):
            owner = present(self.code, self.evaluate(node.value))
            if not owner.is_fixed:
                return owner, node.attr
            function = self._attribute(owner, node.attr)
        else:
            function = self.evaluate(node)
        if not function.is_fixed:
            raise Refused("whose function depends on the state")
        target = function.constant
        if isinstance(target, BuiltinMethodType) and calls.has_methods(target.__self__):
            return fixed(target.__self__), target.__name__
        return None, target

    def _arguments(self, node: ast.expr) -> list[Value]:
        if not isinstance(node, ast.Starred):
            return [self.evaluate(node)]
        if (fields := fields_of(self.code, self.evaluate(node.value))) is None:
            raise Refused("whose number of arguments is not known")
        return fields

    def _first_argument(self) -> Value:
        first = self.read(self.function.__code__.co_varnames[0])
        if self.is_comprehension or not first.is_fixed:
            raise Refused
        return first


def _is_bit_count(node: ast.Call) -> bool:
    """Say whether a call is `bin(number).count("1")`, the old way to count bits."""
    match node:
        case ast.Call(
            ast.Attribute(ast.Call(ast.Name("bin"), [_], []), "count"), [ast.Constant("1")], []
        ):
            return True
    return False
