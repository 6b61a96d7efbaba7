"""Writes the text of a module that defines a live class again, with all that the class uses.

Everything becomes a variable of that one module. It keeps its name, unless something else has that
already. Nothing in the text depends on the process, so the same class always gives the same text.

For example, from a class whose `moves` reads the list `TAKES`, it writes:

    from gridsolve import Rules
    class Game(Rules):
        def moves(self, state): ...
    TAKES = [1, 2]

Some values are needed at once, as `Rules` is by the `class` statement. `_write_now` writes their
statements first. Others are needed only when a function runs, and may refer back to the class.
`_reserve` only takes a name for those, and they are written at the end.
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
import sys
import types
import typing
from collections import deque
from collections.abc import Iterable
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple, NoReturn

from gridsolve.authoring.snapshots import functions
from gridsolve.authoring.snapshots.classes import Call, anatomy_of, as_decorated
from gridsolve.authoring.snapshots.libraries import import_of, is_library_module

_PLAIN_TYPES = (types.NoneType, bool, int, str, bytes)
_BITS_IN_DECIMAL = 128
_PICKLE_PROTOCOL = 4
_MODULES_OWN_NAMES = ("__name__", "__file__", "__doc__", "__spec__", "__package__", "__builtins__")
_WAYS_TO_ANY_ATTRIBUTE = (getattr, hasattr, vars)
_WAYS_ROUND_A_SNAPSHOT = (globals, eval, exec)
"""A function that calls one of these may use variables that nothing in its code names."""
_NOTHING = object()


class CannotCopy(Exception):
    """A class uses something that cannot be written down. The argument says what."""


class _Assignment(NamedTuple):
    """A statement that is left for the end of the module."""

    target: str
    value: object
    hint: str
    """What to call the value, if it needs a variable of its own."""


def snapshot_of(kind: type) -> tuple[str, str]:
    """Return the text of a module that defines a class, and the class's name in it."""
    try:
        return _Writer(kind).write()
    except RecursionError:
        raise CannotCopy("its data is nested too deeply") from None


class _Writer:
    def __init__(self, kind: type) -> None:
        self._class = kind
        self._statements: list[ast.stmt] = []
        self._values: dict[str, object] = dict.fromkeys(_MODULES_OWN_NAMES, _NOTHING)
        """Each name that is taken, with the live value that it stands for."""
        self._written: dict[int, str] = {}
        """The name of each value whose statements are written, by the value's id."""
        self._under_way: dict[int, str] = {}
        """The same for the values that wait for their parts to be written, the outermost first."""
        self._assignments: deque[_Assignment] = deque()
        self._members: set[str] = set()
        """Inside a `class` statement, these names hide the variables that are called the same."""
        self._uncopied: dict[str, dict[str, object]] = {}
        """For each module of the user's, the attributes that the snapshot lacks so far."""
        self._mentioned: set[str] = set()
        """The attributes that some function names."""
        self._may_use_any_attribute = False
        self._copies = itertools.count(2)
        self._has_bytecode = False

    def write(self) -> tuple[str, str]:
        name = self._write_now(self._class, self._class.__name__)
        while self._assignments or self._assign_mentioned_attributes():
            target, value, hint = self._assignments.popleft()
            if (expression := self._write_now(value, hint)) != target:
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

    def _reserve(self, wanted_name: str, value: object) -> str:
        """Return a name that will stand for a value once the whole module has run."""
        name = wanted_name
        while self._values.get(name, value) is not value:
            name = self._name_like(wanted_name)
        if name not in self._values:
            self._values[name] = value
            # pytest gives functions globals whose names could not be typed.
            target = name if name.isidentifier() else f"globals()[{name!r}]"
            if vars(builtins).get(name, _NOTHING) is not value:
                self._assignments.append(_Assignment(target, value, name))
        return name

    def _name_like(self, name: str) -> str:
        """Return a name that is not taken."""
        names = (f"{name.strip('_') or 'value'}_{number}" for number in self._copies)
        return next(one for one in names if one not in self._values)

    def _write_now(self, value: Any, hint: str) -> str:
        """Return an expression that gives a value right after the statements so far."""
        kind = type(value)
        if kind is int and value.bit_length() > _BITS_IN_DECIMAL:
            return f"{self._write_now(int, 'int')}({hex(value)!r}, 16)"
        if kind in _PLAIN_TYPES:
            return repr(value)
        if kind is float:
            return f"{self._write_now(float, 'float')}({str(value)!r})"
        if kind is tuple:
            return f"({''.join(f'{self._write_now(item, hint)}, ' for item in value)})"
        if kind is Call:
            return self._call(value, hint)
        name = self._write_once(value, hint)
        if name in self._members:
            alias = self._name_like(name)
            self._values[alias] = value
            self._statements += _parsed(f"{alias} = {name}")
            return alias
        return name

    def _call(self, call: Call, hint: str) -> str:
        arguments = [self._write_now(one, hint) for one in call.arguments]
        for name, one in (call.keywords or {}).items():
            arguments.append(f"{name}={self._write_now(one, hint)}")
        return f"{self._write_now(call.function, hint)}({', '.join(arguments)})"

    def _write_once(self, value: object, hint: str) -> str:
        """Write the statements of a value, once, so that what shares it here shares it there."""
        if id(value) in self._under_way:
            self._refuse("a value contains itself")
        if id(value) not in self._written:
            if isinstance(value, type) or import_of(value):
                hint = getattr(value, "__name__", hint)
            name = self._under_way[id(value)] = self._reserve(_as_identifier(hint), value)
            # Making these adds the statements that they need, so it must come before the `+=`.
            statements = self._statements_for(name, value)
            self._statements += statements
            self._written[id(value)] = self._under_way.pop(id(value))
        return self._written[id(value)]

    # Values

    def _statements_for(self, name: str, value: Any) -> list[ast.stmt]:
        """Return statements that give a name its value."""
        if vars(builtins).get(name, _NOTHING) is value:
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
            self._uncopied[name] = dict(vars(module))
            module_type = f"{self._write_now(types, 'types')}.ModuleType"
            return _parsed(f"{name} = {module_type}({name!r})")
        alias = "" if module.__name__ == name else f" as {name}"
        return _parsed(f"import {module.__name__}{alias}")

    def _assign_mentioned_attributes(self) -> bool:
        """Give each module of the user's the attributes that any function may ask it for.

        Returns whether there were any more.
        """
        for module, attributes in self._uncopied.items():
            wanted = self._mentioned & attributes.keys()
            if self._may_use_any_attribute:
                wanted |= {name for name in attributes if not name.startswith("__")}
            for name in sorted(wanted):
                value = attributes.pop(name)
                self._assignments.append(_Assignment(f"{module}.{name}", value, name))
        return bool(self._assignments)

    def _data(self, name: str, value: Any) -> list[ast.stmt]:
        kind = type(value)
        if kind is list:
            return _parsed(f"{name} = [{', '.join(self._write_each(value, name))}]")
        if kind is dict:
            keys, items = self._write_each(value, name), self._write_each(value.values(), name)
            pairs = (f"{key}: {item}" for key, item in zip(keys, items, strict=True))
            return _parsed(f"{name} = {{{', '.join(pairs)}}}")
        if kind in (set, frozenset):
            items = self._write_each(value, name)
            if not all(type(item) is int for item in value):
                items.sort()  # The order of any other set differs from one process to the next.
            return _parsed(f"{name} = {self._write_now(kind, name)}([{', '.join(items)}])")
        if kind is CellType:
            for contents in functions.contents_of(value):
                self._assignments.append(_Assignment(f"{name}.cell_contents", contents, name))
            return _parsed(f"{name} = {self._write_now(types, 'types')}.CellType()")
        if kind is property:
            accessors = value.fget, value.fset, value.fdel
            return _parsed(f"{name} = {self._call(Call(property, accessors), name)}")
        if kind is typing.NewType:
            call = Call(typing.NewType, (value.__name__, value.__supertype__))
            return _parsed(f"{name} = {self._call(call, name)}")
        return self._object(name, value)

    def _write_each(self, values: Iterable[object], hint: str) -> list[str]:
        return [self._write_now(value, hint) for value in values]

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
            self._refuse(f"a value of type {type(value).__name__} cannot be saved")
        lines = [f"{name} = {self._call(Call(function, arguments), name)}"]
        if state is not None and hasattr(value, "__setstate__"):
            lines.append(f"{name}.__setstate__({self._write_now(state, name)})")
        elif state is not None:
            attributes, slots = state if isinstance(state, tuple) else (state, None)
            for attribute, item in ((attributes or {}) | (slots or {})).items():
                setting = self._write_now(attribute, name), self._write_now(item, attribute)
                setter = f"{self._write_now(object, 'object')}.__setattr__"
                lines.append(f"{setter}({name}, {', '.join(setting)})")
        lines += [f"{name}.append({self._write_now(item, name)})" for item in items or ()]
        for pair in pairs or ():
            key, item = self._write_each(pair, name)
            lines.append(f"{name}[{key}] = {item}")
        return _parsed("\n".join(lines))

    # Code

    def _class_statement(self, name: str, kind: type) -> list[ast.stmt]:
        anatomy = anatomy_of(kind) or self._refuse(f"the class {name} has a metaclass")
        bases = self._write_each(anatomy.bases, "Base")
        members_before, self._members = self._members, self._members | {*anatomy.members}
        body: list[ast.stmt] = []
        for member, value in anatomy.members.items():
            is_function = isinstance(value, FunctionType) or as_decorated(value)
            if is_function and not import_of(value):
                body += self._function(member, value, kind)
            else:
                body += _parsed(f"{member} = {self._write_now(value, f'{name}_{member}')}")
        self._members = members_before
        (statement,) = _parsed(f"class {name}({', '.join(bases)}): pass")
        assert isinstance(statement, ast.ClassDef)
        statement.body = body or statement.body
        return [statement]

    def _function(self, name: str, function: object, owner: type | None) -> list[ast.stmt]:
        """Return statements that define a function, or else a method of the class `owner`."""
        if decorated := as_decorated(function):
            statements = self._function(name, decorated.function, owner)
            decorator = self._write_now(decorated.decorator, name)
            return statements + _parsed(f"{name} = {decorator}({name})")
        if not isinstance(function, FunctionType):
            return _parsed(f"{name} = {self._write_now(function, f'{name}_inner')}")
        self._require_known_variables(name, function)
        self._mentioned |= functions.attribute_names(function)
        for used in functions.global_values(function).values():
            self._may_use_any_attribute |= any(used is way for way in _WAYS_TO_ANY_ATTRIBUTE)
        statements = self._from_source(name, function, owner) or self._from_bytecode(name, function)
        for attribute, value in vars(function).items():
            statements += _parsed(f"{name}.{attribute} = {self._write_now(value, attribute)}")
        return statements

    def _require_known_variables(self, name: str, function: FunctionType) -> None:
        """Refuse a function that would not see the same variables in a snapshot."""
        if functions.changes_enclosed_variables(function):
            self._refuse(f"`{name}` changes a variable of the function around it")
        for used_name, used in functions.global_values(function).items():
            if any(used is way for way in _WAYS_ROUND_A_SNAPSHOT):
                self._refuse(f"`{name}` calls `{used_name}`")
        for imported in functions.imported_modules(function):
            if imported in sys.modules and not is_library_module(sys.modules[imported]):
                self._refuse(f"`{name}` imports your module {imported}, which belongs at the top")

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
            new = self._reserve(old, value)
            if new != old and not functions.use_new_name(function, definition, old, new):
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
            if self._reserve(variable, value) != variable:
                self._refuse_clash(variable)
        code = Call(marshal.loads, (functions.bytecode_of(function),))
        arguments = code, Call(globals), name, function.__defaults__, function.__closure__
        listed = ", ".join(self._write_each(arguments, f"{name}_uses"))
        lines = [f"{name} = {self._write_now(types, 'types')}.FunctionType({listed})"]
        if function.__kwdefaults__:
            defaults = self._write_now(function.__kwdefaults__, f"{name}_defaults")
            lines.append(f"{name}.__kwdefaults__ = {defaults}")
        return _parsed("\n".join(lines))

    def _tree(self, value: object, hint: str) -> ast.expr:
        return ast.parse(self._write_now(value, f"{hint}_default"), mode="eval").body

    def _refuse_clash(self, name: str) -> NoReturn:
        self._refuse(f"two different things are called `{name}`")

    def _refuse(self, reason: str) -> NoReturn:
        raise CannotCopy(f"in `{next(iter(self._under_way.values()))}`, {reason}")


def _parsed(text: str) -> list[ast.stmt]:
    return ast.parse(text).body


def _as_identifier(hint: str) -> str:
    name = re.sub(r"\W", "_", hint)
    is_private = name.startswith("__")  # Inside a class, Python would alter such a name.
    if is_private or keyword.iskeyword(name) or not name.isidentifier():
        return f"the_{name.strip('_')}"
    return name
