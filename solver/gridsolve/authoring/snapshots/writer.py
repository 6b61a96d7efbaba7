"""Writes the text of a module that defines a live class again, with all that the class uses.

Everything becomes a variable of that one module. It keeps its name, unless something else has that
already. Nothing in the text depends on the process, so the same class always gives the same text.

Some values are needed at once, as a base class is by a `class` statement. `_expression` writes
their statements first. Others are needed only when a function runs, and so may refer back to the
class. `_variable` only reserves their names, and they are written at the end.
"""

import ast
import builtins
import copyreg
import importlib.util
import itertools
import keyword
import marshal
import os
import re
import types
from collections import deque
from collections.abc import Iterable
from types import CellType, FunctionType, ModuleType
from typing import Any, NoReturn

from gridsolve.authoring.snapshots import functions
from gridsolve.authoring.snapshots.classes import Call, anatomy_of, as_decorated
from gridsolve.authoring.snapshots.libraries import import_of, is_library_module
from gridsolve.errors import BadInput

_PLAIN_TYPES = (types.NoneType, bool, int, str, bytes)
_PICKLE_PROTOCOL = 4
_MODULES_OWN_NAMES = ("__name__", "__file__", "__doc__", "__spec__", "__package__", "__builtins__")


def snapshot_of(kind: type) -> tuple[str, str]:
    """Return the text of a module that defines a class, and the class's name in it.

    Raises BadInput if the class uses something that cannot be written down.
    """
    return _Writer(kind).write()


class _Writer:
    def __init__(self, kind: type) -> None:
        self._class = kind
        self._statements: list[ast.stmt] = []
        self._values: dict[str, object] = dict.fromkeys(_MODULES_OWN_NAMES, self)
        """Each name that is taken, with the live value that it stands for."""
        self._written: dict[int, str | None] = {}
        """The name of each value that has its statements, by its id. None while those are due."""
        self._assignments: deque[tuple[str, object, str]] = deque()
        """Those that are left for the end. Each is a target, a value, and a name to call that."""
        self._assigned_attributes: set[str] = set()
        self._members: set[str] = set()
        """Inside a `class` statement, these names hide the variables that are called the same."""
        self._copies = itertools.count(2)
        self._has_bytecode = False

    def write(self) -> tuple[str, str]:
        name = self._expression(self._class, self._class.__name__)
        while self._assignments:
            target, value, hint = self._assignments.popleft()
            if (expression := self._expression(value, hint)) != target:
                self._statements += _parsed(f"{target} = {expression}")
        head = _parsed(repr(self._class.__doc__ or ""))
        if self._has_bytecode:
            head += _parsed(
                "import importlib.util as _importlib_util\n"
                f"assert _importlib_util.MAGIC_NUMBER == {importlib.util.MAGIC_NUMBER!r}, "
                "'it was saved by another version of Python'"
            )
        module = ast.fix_missing_locations(ast.Module(head + self._statements, []))
        return ast.unparse(module) + "\n", name

    # Names

    def _variable(self, wanted_name: str, value: object) -> str:
        """Return a name that will stand for a value once the whole module has run."""
        name = wanted_name
        while self._values.get(name, value) is not value:
            name = self._name_like(wanted_name)
        if name not in self._values:
            self._values[name] = value
            # pytest gives functions globals whose names could not be typed.
            target = name if name.isidentifier() else f"globals()[{name!r}]"
            if vars(builtins).get(name, self) is not value:
                self._assignments.append((target, value, name))
        return name

    def _name_like(self, name: str) -> str:
        return f"{name.strip('_') or 'value'}_{next(self._copies)}"

    def _expression(self, value: Any, hint: str) -> str:
        """Return an expression that gives a value right after the statements so far."""
        kind = type(value)
        if kind in _PLAIN_TYPES:
            return repr(value)
        if kind is float:
            return f"{self._expression(float, 'float')}({str(value)!r})"
        if kind is tuple:
            return f"({''.join(f'{self._expression(item, hint)}, ' for item in value)})"
        if kind is Call:
            return self._call(value, hint)
        name = self._defined(value, hint)
        if name in self._members:
            alias = self._variable(self._name_like(name), value)
            self._statements += _parsed(f"{alias} = {name}")
            return alias
        return name

    def _call(self, call: Call, hint: str) -> str:
        arguments = [self._expression(one, hint) for one in call.arguments]
        for name, one in (call.keywords or {}).items():
            arguments.append(f"{name}={self._expression(one, hint)}")
        return f"{self._expression(call.function, hint)}({', '.join(arguments)})"

    def _defined(self, value: object, hint: str) -> str:
        """Write the statements of a value, once, so that what shares it here shares it there."""
        if id(value) not in self._written:
            if isinstance(value, type) or import_of(value):
                hint = getattr(value, "__name__", hint)
            name = self._variable(_as_identifier(hint), value)
            self._written[id(value)] = None
            # Making these adds the statements that they need, so it must come before the `+=`.
            statements = self._definition(name, value)
            self._statements += statements
            self._written[id(value)] = name
        return self._written[id(value)] or self._refuse(f"`{hint}` contains itself")

    # Values

    def _definition(self, name: str, value: Any) -> list[ast.stmt]:
        """Return statements that give a name its value."""
        if vars(builtins).get(name, self) is value:
            return []
        if isinstance(value, ModuleType):
            return self._module(name, value)
        if value is os.environ:
            return _parsed(f"from os import environ as {name}")
        if (found := import_of(value)) and not self._is_beside_the_class(value):
            alias = "" if found[1] == name else f" as {name}"
            return _parsed(f"from {found[0]} import {found[1]}{alias}")
        if isinstance(value, type):
            return self._class_statement(name, value)
        if isinstance(value, FunctionType) or as_decorated(value):
            return self._function(name, value, None)
        return self._data(name, value)

    def _is_beside_the_class(self, value: object) -> bool:
        """A game that is installed as a library is still copied, with the rest of its module."""
        return getattr(value, "__module__", None) == self._class.__module__

    def _module(self, name: str, module: ModuleType) -> list[ast.stmt]:
        """Import a library. A user's module starts empty, and gets the members that are used."""
        if not is_library_module(module):
            module_type = f"{self._expression(types, 'types')}.ModuleType"
            return _parsed(f"{name} = {module_type}({name!r})")
        alias = "" if module.__name__ == name else f" as {name}"
        return _parsed(f"import {module.__name__}{alias}")

    def _copy_attributes(self, module: object, hint: str, attributes: list[str]) -> None:
        if not isinstance(module, ModuleType) or is_library_module(module):
            return
        name = self._defined(module, hint)
        for attribute in attributes:
            target = f"{name}.{attribute}"
            if attribute in vars(module) and target not in self._assigned_attributes:
                self._assigned_attributes.add(target)
                self._assignments.append((target, vars(module)[attribute], attribute))
                self._copy_attributes(vars(module)[attribute], attribute, attributes)

    def _data(self, name: str, value: Any) -> list[ast.stmt]:
        kind = type(value)
        if kind is list:
            return _parsed(f"{name} = [{', '.join(self._expressions(value, name))}]")
        if kind is dict:
            keys, items = self._expressions(value, name), self._expressions(value.values(), name)
            pairs = (f"{key}: {item}" for key, item in zip(keys, items, strict=True))
            return _parsed(f"{name} = {{{', '.join(pairs)}}}")
        if kind in (set, frozenset):
            # The order of a set of texts is another in each process.
            items = sorted(self._expressions(value, name))
            return _parsed(f"{name} = {self._expression(kind, name)}([{', '.join(items)}])")
        if kind is CellType:
            self._assignments.append((f"{name}.cell_contents", value.cell_contents, name))
            return _parsed(f"{name} = {self._expression(types, 'types')}.CellType()")
        return self._object(name, value)

    def _expressions(self, values: Iterable[object], hint: str) -> list[str]:
        return [self._expression(value, hint) for value in values]

    def _object(self, name: str, value: Any) -> list[ast.stmt]:
        """Build any other object by the steps that it gives to `pickle`."""
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            steps: Any = reducer(value) if reducer else value.__reduce_ex__(_PICKLE_PROTOCOL)
            function, arguments, *others = steps
            state, items, pairs = (*others, None, None, None)[:3]
            if not callable(function):
                raise TypeError
        except Exception:
            self._refuse(f"`{name}`, of type {type(value).__name__}, cannot be saved")
        lines = [f"{name} = {self._call(Call(function, arguments), name)}"]
        if state is not None and hasattr(value, "__setstate__"):
            lines.append(f"{name}.__setstate__({self._expression(state, name)})")
        elif state is not None:
            attributes, slots = state if isinstance(state, tuple) else (state, None)
            for attribute, item in ((attributes or {}) | (slots or {})).items():
                setting = self._expression(attribute, name), self._expression(item, attribute)
                setter = f"{self._expression(object, 'object')}.__setattr__"
                lines.append(f"{setter}({name}, {', '.join(setting)})")
        lines += [f"{name}.append({self._expression(item, name)})" for item in items or ()]
        for pair in pairs or ():
            key, item = self._expressions(pair, name)
            lines.append(f"{name}[{key}] = {item}")
        return _parsed("\n".join(lines))

    # Code

    def _class_statement(self, name: str, kind: type) -> list[ast.stmt]:
        anatomy = anatomy_of(kind) or self._refuse(f"the class `{name}` has a metaclass")
        bases = self._expressions(anatomy.bases, "Base")
        self._members |= {*anatomy.members}
        body: list[ast.stmt] = []
        for member, value in anatomy.members.items():
            is_function = isinstance(value, FunctionType) or as_decorated(value)
            if is_function and not import_of(value):
                body += self._function(member, value, kind)
            else:
                body += _parsed(f"{member} = {self._expression(value, f'{name}_{member}')}")
        (statement,) = _parsed(f"class {name}({', '.join(bases)}): pass")
        assert isinstance(statement, ast.ClassDef)
        statement.body = body or statement.body
        return [statement]

    def _function(self, name: str, function: object, owner: type | None) -> list[ast.stmt]:
        """Return statements that define a function, or else a method of the class `owner`."""
        if decorated := as_decorated(function):
            statements = self._function(name, decorated.function, owner)
            decorator = self._expression(decorated.decorator, name)
            return statements + _parsed(f"{name} = {decorator}({name})")
        if not isinstance(function, FunctionType):
            return _parsed(f"{name} = {self._expression(function, f'{name}_inner')}")
        if functions.changes_enclosed_variables(function):
            self._refuse(f"`{name}` changes a variable of the function around it")
        statements = self._from_source(name, function, owner) or self._from_bytecode(name, function)
        for attribute, value in vars(function).items():
            statements += _parsed(f"{name}.{attribute} = {self._expression(value, attribute)}")
        outer_values = functions.global_values(function) | functions.enclosed_values(function)
        for variable, value in outer_values.items():
            self._copy_attributes(value, variable, functions.attribute_names(function))
        return statements

    def _from_source(
        self, name: str, function: FunctionType, owner: type | None
    ) -> list[ast.stmt] | None:
        """Write a `def`, which gridsolve can compile. Returns None if no `def` would do."""
        definition = functions.definition_of(function)
        enclosed = functions.enclosed_values(function)
        # `super()` works only inside the statement of the class that the method was written for.
        is_in_place = enclosed.pop("__class__", owner) is owner
        if not definition or not is_in_place or functions.has_private_names(definition):
            return None
        for old, value in (functions.global_values(function) | enclosed).items():
            new = self._variable(old, value)
            if new != old and not functions.rename(function, definition, old, new):
                self._refuse_clash(old)
        arguments, keywords = definition.args, function.__kwdefaults__ or {}
        arguments.defaults = [self._tree(one, name) for one in function.__defaults__ or ()]
        arguments.kw_defaults = [
            self._tree(keywords[one.arg], one.arg) if one.arg in keywords else None
            for one in arguments.kwonlyargs
        ]
        definition.name = name
        return [definition]

    def _from_bytecode(self, name: str, function: FunctionType) -> list[ast.stmt]:
        self._has_bytecode = True
        for variable, value in functions.global_values(function).items():
            if self._variable(variable, value) != variable:
                self._refuse_clash(variable)
        code = Call(marshal.loads, (functions.bytecode_of(function),))
        arguments = code, Call(globals), name, function.__defaults__, function.__closure__
        listed = ", ".join(self._expressions(arguments, f"{name}_uses"))
        lines = [f"{name} = {self._expression(types, 'types')}.FunctionType({listed})"]
        if function.__kwdefaults__:
            defaults = self._expression(function.__kwdefaults__, f"{name}_defaults")
            lines.append(f"{name}.__kwdefaults__ = {defaults}")
        return _parsed("\n".join(lines))

    def _tree(self, value: object, hint: str) -> ast.expr:
        return ast.parse(self._expression(value, f"{hint}_default"), mode="eval").body

    def _refuse_clash(self, name: str) -> NoReturn:
        self._refuse(f"it uses two different things that are called `{name}`")

    def _refuse(self, reason: str) -> NoReturn:
        name = self._class.__name__
        raise BadInput(
            f"gridsolve cannot take the class {name} as it is in memory: {reason}. "
            f"Put it in a file, and give the game as 'FILE.py:{name}'."
        )


def _parsed(text: str) -> list[ast.stmt]:
    return ast.parse(text).body


def _as_identifier(hint: str) -> str:
    name = re.sub(r"\W", "_", hint)
    is_private = name.startswith("__")  # Inside a class, Python would alter such a name.
    if is_private or keyword.iskeyword(name) or not name.isidentifier():
        return f"the_{name.strip('_')}"
    return name
