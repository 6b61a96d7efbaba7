"""Notes the environment variables that a game's code reads, since its rules may depend on them.

A game gets its own copy of the module `os`, whose `environ` and `getenv` are these. It goes on
seeing the values that it was opened with, also on a cluster's nodes.
"""

import ast
import os
from collections.abc import Iterator, Mapping, MutableMapping
from types import ModuleType

from gridsolve.authoring.reads import Reads, watching

Variables = tuple[tuple[str, str | None], ...]
"""Names with their values, sorted. None is the value of a variable that is not set."""


class GameEnvironment(MutableMapping[str, str]):
    """One game's `os.environ`. Code on which no table depends, such as `draw`, is not watched."""

    def __init__(self, reads: Reads, recorded: Variables | None) -> None:
        """`recorded` is what the same game read where it was first opened."""
        self._reads = reads
        given = os.environ if recorded is None else dict(recorded)
        self._values = {name: value for name, value in given.items() if value is not None}
        self._noted: dict[str, str | None] = {}
        self._written: set[str] = set()
        self._is_recorded = recorded is not None

    @property
    def variables(self) -> Variables:
        return tuple(sorted(self._noted.items()))

    def note(self, name: str) -> None:
        """Make a variable part of the game's identity, or refuse it if that is already fixed."""
        if name in self._noted or name in self._written:
            return
        if self._reads.closed:
            self._reads.refuse_variable(name)
        else:
            self._noted[name] = self._values.get(name)

    def as_module(self) -> ModuleType:
        """Return a copy of `os` that reads this environment."""
        module = ModuleType("os")
        vars(module).update(vars(os), environ=self, getenv=self.get)
        return module

    def __getitem__(self, name: str) -> str:
        if watching.reads is self._reads:
            self.note(name)
        elif name not in self._noted and self._is_recorded:
            return os.environ[name]
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        """List the names. A game that looks through all the variables depends on them all."""
        if watching.reads is self._reads:
            for name in self._values:
                self.note(name)
        return iter(list(self._values))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __setitem__(self, name: str, value: str) -> None:
        self._write(name, value)

    def __delitem__(self, name: str) -> None:
        self[name]
        self._write(name, None)

    def setdefault(self, name: str, default: str, /) -> str:
        """Set a default without noting the variable as unset, which it would not be again."""
        if name not in self._values and name not in self._noted:
            self._values[name] = os.environ[name] = default
        return super().setdefault(name, default)

    def copy(self) -> dict[str, str]:
        return dict(self)

    def __or__(self, other: Mapping[str, str]) -> dict[str, str]:
        return {**self, **other}

    def _write(self, name: str, value: str | None) -> None:
        """Set or unset a variable, in the real environment too, so that libraries see it."""
        for environment in (os.environ, self._values):
            if value is None:
                environment.pop(name, None)
            else:
                environment[name] = value
        self._written.add(name)


def variables_named_in(tree: ast.AST) -> Iterator[str]:
    """Yield the variables that a module reads by name, even in lines that have not run."""
    for node in ast.walk(tree):
        match node:
            case ast.Call(function, [ast.Constant(str(name)), *_]):
                if ast.unparse(function).removeprefix("os.") in ("getenv", "environ.get"):
                    yield name
            case ast.Subscript(mapping, ast.Constant(str(name)), ast.Load()) | ast.Compare(
                ast.Constant(str(name)), [ast.In() | ast.NotIn()], [mapping]
            ):
                if ast.unparse(mapping).removeprefix("os.") == "environ":
                    yield name
