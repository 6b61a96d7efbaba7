"""One call or comprehension as it is being written out: its variables and its place."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from gridsolve.authoring.compiler import numbers, sequences
from gridsolve.authoring.compiler.code import RAISES, Code, Place
from gridsolve.authoring.compiler.errors import NotCompilable, Refused
from gridsolve.authoring.compiler.functions import stored_names
from gridsolve.authoring.compiler.types import UNBOUND, UNUSABLE
from gridsolve.authoring.compiler.values import Value, fixed, lowered, present

_LONGEST_QUOTE = 60


class Primitive(NamedTuple):
    """A function of the compiler's own. The prelude may call it, and it then writes code.

    `write` takes the scope that calls it, and then the arguments.
    """

    write: Callable[..., Value | None]


class Scope(ABC):
    """The subclasses in expressions.py and statements.py translate the code in it."""

    def __init__(
        self, code: Code, function: FunctionType, site: int, outer: "Scope | None"
    ) -> None:
        """`outer` is the scope around a comprehension."""
        self.code, self.function, self._site, self._outer = code, function, site, outer
        self.is_the_games = not str(function.__globals__.get("__name__")).startswith(
            f"{__package__}."
        )
        """Whether the code is the game's own, and not that of the prelude."""
        self.is_comprehension = outer is not None
        self._names: set[str] = set()
        self._node: ast.AST | None = None

    @abstractmethod
    def call(self, function: Any, /, *arguments: Value, **named: Value) -> Value:
        """Write out a call of a Python function, and return its result."""

    def site(self, *more: Any) -> int:
        """Return a number for the piece of code that is being translated, in this very call."""
        return self.code.facts.site(self._site, self._node, *more)

    @contextmanager
    def at(self, node: ast.AST) -> Iterator[None]:
        """Blame on this piece of code whatever is refused or given up meanwhile."""
        node_before, place_before = self._node, self.code.place
        self._node = node
        if self.is_the_games:
            self.code.place = Place(
                Path(self.function.__code__.co_filename).name, getattr(node, "lineno", 0)
            )
        try:
            yield
        except Refused as refusal:
            if not self.is_the_games:
                raise
            quote = ast.unparse(node).splitlines()[0][:_LONGEST_QUOTE]
            reason = f", {refusal}" if str(refusal) else ""
            raise NotCompilable(f"{self.code.place} uses `{quote}`{reason}") from None
        finally:
            self._node, self.code.place = node_before, place_before

    def mark_branch(self, arm: object) -> None:
        if self.is_the_games:
            self.code.mark_branch(self.site(), arm)

    def open(self, names: Iterable[str], values: Mapping[str, Value]) -> None:
        """Create the variables of this scope. Those that get no value are unbound."""
        self._names = {*names, *values}
        for name in sorted(self._names):
            self.code.variables[self._site, name] = values.get(name, Value(UNBOUND))

    def close(self) -> None:
        """Forget the variables of this scope, so that no later branch or loop has to carry them."""
        for name in self._names:
            del self.code.variables[self._site, name]

    def own_variables(self) -> dict[str, Value]:
        return {name: self.code.variables[self._site, name] for name in self._names}

    def read(self, name: str) -> Value:
        if name not in self._names:
            return self._outer.read(name) if self._outer else self._read_constant(name)
        value = self.code.variables[self._site, name]
        if value.type == UNUSABLE:
            raise Refused(
                "which is an iterator that may be read twice, "
                "or holds different kinds of value on different paths"
            )
        if sequences.is_lazy(value):
            self.code.variables[self._site, name] = Value(UNUSABLE)
        return present(self.code, value, UNBOUND)

    def bind(self, name: str, value: Value) -> None:
        if name not in self._names:
            assert self._outer, "Only `:=` in a comprehension binds a name of the scope around it."
            return self._outer.bind(name, value)
        self.code.variables[self._site, name] = value

    def expect_changes(self, nodes: Iterable[ast.AST]) -> None:
        """Before a loop, forget the values of the numbers that it assigns to. That saves passes."""
        for name in sorted(stored_names(nodes) & self._names):
            value = self.code.variables[self._site, name]
            if value.is_fixed and numbers.is_number(value):
                self.code.variables[self._site, name] = lowered(self.code, value)

    def _read_constant(self, name: str) -> Value:
        """No compiled code can assign to a closure's variable or to a global, so each is a
        constant.
        """
        function: Any = self.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        try:
            if name in cells:
                return fixed(cells[name].cell_contents)
            return fixed(
                function.__globals__[name]
                if name in function.__globals__
                else function.__builtins__[name]
            )
        except (KeyError, ValueError):
            self.code.give_up(RAISES)
