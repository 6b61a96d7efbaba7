"""Translates Python's statements, and writes out each call of a function in its caller."""

import ast
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType, MethodType
from typing import Any, NamedTuple, Self

from gridsolve.authoring.compiler import calls, operators, sequences
from gridsolve.authoring.compiler.code import RAISES, Code
from gridsolve.authoring.compiler.errors import Refused
from gridsolve.authoring.compiler.expressions import BINARY, Expressions
from gridsolve.authoring.compiler.flow import NO_VALUE, Junction, choose, repeat
from gridsolve.authoring.compiler.functions import definition_of, stored_names
from gridsolve.authoring.compiler.scope import Primitive, Scope
from gridsolve.authoring.compiler.sequences import Body
from gridsolve.authoring.compiler.types import (
    NUMPY_CLASSES,
    Lazy,
    classes_of,
    general,
    is_hashable,
    parts_of,
)
from gridsolve.authoring.compiler.values import Value, fixed, folded, record

_CACHED_FUNCTION = type(functools.cache(abs))


class _Loop(NamedTuple):
    """Where `break` and `continue` lead."""

    end: Junction
    next_turn: Junction


class Frame(Expressions):
    """One call of a function.

    Each kind of statement that compiles has a method that is named after its node.
    """

    def __init__(
        self,
        code: Code,
        function: FunctionType,
        site: int,
        callers: Sequence[FunctionType],
        outer: Scope | None = None,
    ) -> None:
        super().__init__(code, function, site, outer)
        self._callers = callers
        self._loops: list[_Loop] = []
        self._end: Junction | None = None
        self._on_item: Body | None = None
        """What to do with each item that the function yields, or that is in the collection which it
        returns.
        """

    def inner_scope(self, site: int) -> Self:
        return type(self)(self.code, self.function, site, self._callers, outer=self)

    # Calls

    def call(self, function: Any, /, *arguments: Value, **named: Value) -> Value:
        if isinstance(function, Primitive):
            return function.write(self, *arguments) or NO_VALUE
        if isinstance(function, MethodType):
            return self.call(function.__func__, fixed(function.__self__), *arguments, **named)
        if isinstance(function, _CACHED_FUNCTION):
            return self._call_cached(function, arguments, named)
        if not isinstance(function, FunctionType):
            return calls.call_builtin(self, function, arguments, named)
        frame, parameters = self._frame_for(function), self._bound(function, arguments, named)
        if inspect.isgeneratorfunction(function):
            return Value(Lazy(lambda body: frame.run_and_iterate(parameters, body)))
        return frame.run(parameters)

    def call_and_iterate(
        self, function: Any, arguments: Sequence[Value], named: dict[str, Value], body: Body
    ) -> None:
        """The loop is written at each `return`, so one may give a list and another an iterator."""
        if isinstance(function, MethodType):
            function, arguments = function.__func__, [fixed(function.__self__), *arguments]
        if isinstance(function, FunctionType):
            self._frame_for(function).run_and_iterate(self._bound(function, arguments, named), body)
        else:
            self.loop_over(self.call(function, *arguments, **named), body)

    def _call_cached(
        self, function: Any, arguments: Sequence[Value], named: Mapping[str, Value]
    ) -> Value:
        """A cache gives one object to many calls, and takes 1 for NumPy's 1.

        Neither may be able to matter.
        """
        given = [*arguments, *named.values()]
        if all(value.is_fixed for value in given):
            return folded(self.code, function, *arguments, **named)
        for value in given:
            if not is_hashable(value.type) or any(
                classes_of(one) & NUMPY_CLASSES for one in parts_of(general(value.type))
            ):
                raise Refused("which gives a list or one of NumPy's numbers to a cached function")
            if value.is_fixed:
                folded(self.code, hash, value)
        result = self.call(function.__wrapped__, *arguments, **named)
        if not result.is_fixed and not is_hashable(general(result.type)):
            raise Refused("whose cached result is a list or an iterator, which calls would share")
        return result

    def _frame_for(self, function: FunctionType) -> "Frame":
        frame = Frame(self.code, function, self.site(function), [*self._callers, function])
        if frame.is_the_games and function in self._callers:
            raise Refused(f"and `{function.__name__}` calls itself")
        frame.check_syntax()
        return frame

    def _bound(
        self, function: FunctionType, arguments: Sequence[Value], named: Mapping[str, Value]
    ) -> dict[str, Value]:
        """Return the value of each parameter."""
        if "__signature__" in vars(function):
            raise Refused(f"and `{function.__name__}` claims another signature than it has")
        signature = inspect.signature(function, follow_wrapped=False)
        try:
            given = signature.bind(*arguments, **named).arguments
        except TypeError:
            self.code.give_up(RAISES)
        values = {}
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                raise Refused(f"and `{function.__name__}` takes **{name}")
            if parameter.kind is parameter.VAR_POSITIONAL:
                values[name] = record([*map(sequences.storable, given.get(name, ()))])
            else:
                values[name] = given[name] if name in given else fixed(parameter.default)
        return values

    def check_syntax(self) -> None:
        """Refuse what changes the meaning of names, even in a branch that never runs."""
        for node in (
            inner
            for statement in definition_of(self.function).body
            for inner in ast.walk(statement)
        ):
            is_statement = isinstance(node, ast.stmt) and not hasattr(
                self, f"_execute_{type(node).__name__}"
            )
            name = (
                getattr(node, "attr", None)
                or getattr(node, "id", None)
                or getattr(node, "arg", None)
                or ""
            )
            is_mangled = name.startswith("__") and not name.endswith("__")
            if is_statement or is_mangled:
                with self.at(node):
                    raise Refused

    def run(self, parameters: Mapping[str, Value]) -> Value:
        """Write out the function's body, and return its result."""
        definition = definition_of(self.function)
        self._end = end = Junction(self.code)
        self.open(stored_names(definition.body), parameters)
        end.after(lambda: self._run_to_the_end(definition))
        return end.enter()

    def run_and_iterate(self, parameters: Mapping[str, Value], body: Body) -> None:
        """Write out the function's body, with `body` at each item that it yields or returns."""
        self._on_item = body
        self.run(parameters)

    def _run_to_the_end(self, definition: ast.FunctionDef) -> None:
        self._execute_all(definition.body)
        if self._on_item and not inspect.isgeneratorfunction(self.function):
            self.code.give_up(RAISES)  # It returns None, and the caller loops over that.

    # Statements

    def _execute_all(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            with self.at(statement):
                execute: Callable[[ast.stmt], None] = getattr(
                    self, f"_execute_{type(statement).__name__}"
                )
                execute(statement)

    def _execute_Pass(self, node: ast.Pass) -> None:
        pass

    def _execute_Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Yield | ast.YieldFrom):
            self.evaluate(node.value)
            return
        assert self._on_item
        if isinstance(node.value, ast.YieldFrom):
            self.iterate(node.value.value, self._on_item)
        else:
            self._on_item(
                sequences.storable(self.evaluate(node.value.value))
                if node.value.value
                else NO_VALUE
            )

    def _execute_Return(self, node: ast.Return) -> None:
        assert self._end
        if inspect.isgeneratorfunction(self.function) or not self._on_item:
            result = self.evaluate(node.value) if node.value else NO_VALUE
            if self._on_item:
                self._end.jump()
            self._end.jump(self._outliving_the_call(result))
        if node.value is None:
            self.code.give_up(RAISES)
        self.iterate(node.value, self._on_item)
        self._end.jump()

    def _outliving_the_call(self, result: Value) -> Value:
        """A generator expression that is returned still reads this call's variables."""
        if not isinstance(result.type, Lazy):
            return result
        each, variables = result.type.each, self.own_variables()

        def each_with_the_variables(body: Body) -> None:
            self.open(variables, variables)
            each(body)
            self.close()

        return Value(Lazy(each_with_the_variables))

    def _execute_Raise(self, node: ast.Raise) -> None:
        self.code.give_up(RAISES)

    def _execute_Assert(self, node: ast.Assert) -> None:
        if __debug__:  # With `python -O`, the game's own asserts are not run either.
            choose(self.code, self.test(node.test), lambda: None, lambda: self.code.give_up(RAISES))

    def _execute_Assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.assign(target, sequences.storable(value) if len(node.targets) > 1 else value)

    def _execute_AnnAssign(self, node: ast.AnnAssign) -> None:
        if not isinstance(node.target, ast.Name):
            raise Refused
        if node.value:
            self.assign(node.target, self.evaluate(node.value))

    def _execute_AugAssign(self, node: ast.AugAssign) -> None:
        function = BINARY[type(node.op)]
        match node.target:
            case ast.Name(name):
                self.bind(
                    name,
                    operators.in_place(self, function, self.read(name), self.evaluate(node.value)),
                )
            case ast.Subscript(container_node, index_node):
                container = sequences.changeable(self.code, self.evaluate(container_node))
                index = self.evaluate(index_node)
                before = sequences.get_item(self.code, container, index)
                after = operators.in_place(self, function, before, self.evaluate(node.value))
                sequences.set_item(self.code, container, index, after)
            case _:
                raise Refused("as a place to write")

    def _execute_If(self, node: ast.If) -> None:
        self.branch(
            node.test, lambda: self._execute_all(node.body), lambda: self._execute_all(node.orelse)
        )

    def _execute_For(self, node: ast.For) -> None:
        self.expect_changes([node])
        end, loops = Junction(self.code), self._loops

        def turn(item: Value) -> None:
            with self.at(node):
                self.assign(node.target, item)
                self._turn(node, loops, end)

        def to_the_last_item() -> None:
            self.iterate(node.iter, turn)
            self._execute_all(node.orelse)

        end.after(to_the_last_item)
        end.enter()

    def _execute_While(self, node: ast.While) -> None:
        self.expect_changes([node])
        end, loops = Junction(self.code), self._loops

        def leave() -> None:
            self._execute_all(node.orelse)
            end.jump()

        def turn() -> None:
            self.code.count_step()
            choose(self.code, self.test(node.test), lambda: None, leave)
            self._turn(node, loops, end)

        end.after(lambda: repeat(self.code, self.site(), turn))
        end.enter()

    def _turn(self, node: ast.For | ast.While, outer_loops: list[_Loop], end: Junction) -> None:
        self.mark_branch("turn")
        next_turn = Junction(self.code)
        self._loops = [*outer_loops, _Loop(end, next_turn)]
        next_turn.after(lambda: self._execute_all(node.body))
        self._loops = outer_loops
        next_turn.enter()

    def _execute_Break(self, node: ast.Break) -> None:
        self._loops[-1].end.jump()

    def _execute_Continue(self, node: ast.Continue) -> None:
        self._loops[-1].next_turn.jump()
