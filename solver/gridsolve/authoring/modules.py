"""Imports a game's file and the user's modules privately, always from their text.

Python's own import would reuse a module that has since been edited, or another game's of the same
name, and would not say which files it ran. Libraries are imported as usual.
"""

import ast
import builtins
import importlib.util
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from gridsolve.authoring.environment import GameEnvironment, variables_named_in
from gridsolve.authoring.identity import Part, UserFile, read_source, sha256_of_text
from gridsolve.authoring.reads import Reads, is_library, unwatched
from gridsolve.authoring.stalls import SOURCE

_NUMBA_DECORATORS = ("njit", "jit", "vectorize", "guvectorize", "cfunc")


class PrivateModules:
    def __init__(self, file: UserFile, path: Path, reads: Reads) -> None:
        """Prepare to run a game as if it lay at `path`. A complete `file` brings its modules."""
        self._file, self._path, self._reads = file, path, reads
        self._prefix = f"gridsolve_game_{sha256_of_text(ascii([path, file.text]))[:24]}"
        self._brought = {part.name: part for part in file.modules}
        self._modules: dict[str, ModuleType | None] = {}
        self._put_off: list[tuple[str, str, Sequence[str], int]] = []
        self.parts: list[Part] = []
        self.environment = GameEnvironment(reads, file.variables if file.complete else None)
        self._os = self.environment.as_module()
        self._named_variables: list[str] = []

    def run(self) -> ModuleType:
        main = ModuleType(self._prefix)
        self._execute(main, "", self._path, self._file.text)
        # Imports inside functions and branches count too, whether or not play has come to them yet.
        for package, name, members, level in self._put_off:
            with suppress(Exception, SystemExit):
                if level or self._load(name.partition(".")[0]):
                    self._import(package, name, members, level)
        for name in self._named_variables:
            self.environment.note(name)
        return main

    def _execute(self, module: ModuleType, package: str, path: Path, text: str) -> None:
        """Run a module's text, with an `import` of our own."""

        def private_import(
            name: str, _: Any = None, __: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            return self._import(package, name, fromlist or (), level)

        tree = ast.parse(text, path)
        self._named_variables += variables_named_in(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                self._put_off += [(package, alias.name, (), 0) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                self._put_off.append(
                    (package, node.module or "", [alias.name for alias in node.names], node.level)
                )
            elif (
                isinstance(node, ast.Call)
                and ast.unparse(node.func).rpartition(".")[2] in _NUMBA_DECORATORS
            ):
                # Numba's own cache would keep the constants of a module or a data file that has
                # changed.
                node.keywords = [keyword for keyword in node.keywords if keyword.arg != "cache"]
        private = vars(builtins) | {"__import__": private_import}
        vars(module).update({"__file__": str(path), "__builtins__": private, SOURCE: text})
        sys.modules[module.__name__] = module  # where dataclasses, pickle and Numba look for it
        exec(compile(tree, path, "exec", dont_inherit=True), vars(module))

    def _import(self, package: str, name: str, members: Sequence[str], level: int) -> Any:
        """Do what `__import__` does, but run the user's modules privately."""
        name = importlib.util.resolve_name("." * level + name, package)
        top = self._load(name.partition(".")[0])
        if top is None:
            with unwatched():
                library = builtins.__import__(name, fromlist=members)
            if library is os:
                return self._os
            return (
                self._importlib()
                if library is importlib and set(members) <= {"import_module"}
                else library
            )
        if (module := self._load(name)) is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        for member in getattr(module, "__all__", ()) if "*" in members else members:
            if not hasattr(module, member):
                self._load(f"{name}.{member}")
        return module if members else top

    def _importlib(self) -> ModuleType:
        """Return a copy of `importlib` whose `import_module` is private too."""

        def import_module(name: str, package: str | None = None) -> ModuleType:
            name = importlib.util.resolve_name(
                name, package and package.removeprefix(f"{self._prefix}.")
            )
            self._import("", name, (), 0)
            return self._os if name == "os" else self._load(name) or importlib.import_module(name)

        copy = ModuleType("importlib")
        vars(copy).update(vars(importlib), import_module=import_module)
        return copy

    def _load(self, name: str) -> ModuleType | None:
        """Run a module of the user's, once. Any other name gives None."""
        if name in self._modules:
            return self._modules[name]
        package, _, last = name.rpartition(".")
        parent = self._load(package) if package else None
        with unwatched():
            found = self._find(name, parent) if parent or not package else None
        if found is None:
            return None
        path, text, folders = found
        if self._reads.closed:
            self._reads.refuse(path)
        part_name = name if folders is None else f"{name}/"
        self.parts.append(Part(part_name, sha256_of_text(text), path, text.encode()))
        module = self._modules[name] = ModuleType(f"{self._prefix}.{name}")
        if folders is None:
            module.__package__ = f"{self._prefix}.{package}" if package else self._prefix
        else:
            module.__package__ = module.__name__
            module.__path__ = folders
        try:
            self._execute(module, package if folders is None else name, path, text)
        except BaseException:
            del self._modules[name]
            raise
        if parent:
            setattr(parent, last, module)
        return module

    def _find(
        self, name: str, parent: ModuleType | None
    ) -> tuple[Path, str, list[str] | None] | None:
        """Return a module's path and text, and for a package its folders too."""
        if self._file.complete:
            if not (part := self._brought.get(name) or self._brought.get(f"{name}/")):
                return None
            path, home = part.path, self._file.path.parent
            path = self._path.parent / path.relative_to(home) if path.is_relative_to(home) else path
            return (
                path,
                (part.content or b"").decode(),
                [str(path.parent)] if part.name.endswith("/") else None,
            )
        if not (spec := self._spec(name, parent)):
            return None
        locations = spec.submodule_search_locations
        folders = None if locations is None else list(getattr(locations, "_path", locations))
        if spec.origin is None:
            return Path((folders or [""])[0], "__init__.py").absolute(), "", folders
        path = Path(spec.origin).absolute()
        if path.suffix == ".py" and path.is_file():
            return path, read_source(path), folders
        # A compiled or zipped module is imported as usual, and its file counts as data.
        self._reads.note(next(one for one in (path, *path.parents) if one.exists()))
        return None

    def _spec(self, name: str, parent: ModuleType | None) -> ModuleSpec | None:
        """Find a module of the user's as Python would, or else beside the game's file."""
        if name in sys.stdlib_module_names or name in ("gridsolve", "__main__"):
            return None
        PathFinder.invalidate_caches()
        if parent:
            return PathFinder.find_spec(name.rpartition(".")[2], getattr(parent, "__path__", []))
        specs = (
            finder.find_spec(name, None) for finder in sys.meta_path if hasattr(finder, "find_spec")
        )
        usual = next(filter(None, specs), None)
        if usual and any(
            is_library(Path(one))
            for one in usual.submodule_search_locations or [usual.origin or ""]
        ):
            return None
        beside = PathFinder.find_spec(name, [str(self._path.parent)])
        return beside if beside and (beside.origin or not usual) else usual
