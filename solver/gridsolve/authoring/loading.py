"""Runs a game's file, and so learns its rules and all that they depend on."""

import importlib
import inspect
import os
import re
import tempfile
import threading
from collections import OrderedDict
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.guard import Guard
from gridsolve.authoring.identity import UserFile, sha256_of_file
from gridsolve.authoring.modules import PrivateModules
from gridsolve.authoring.reads import Reads, unwatched
from gridsolve.authoring.rehearsal import rehearse
from gridsolve.authoring.rules import Rules
from gridsolve.authoring.stalls import start_watching
from gridsolve.core.ids import GameFile, GameId, Options
from gridsolve.core.parameters import Parameter, as_parameter
from gridsolve.core.size import parse_size
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput

_REMEMBERED = 16
_loaded: OrderedDict[GameId, CheckedRules] = OrderedDict()
_loading = threading.RLock()


def load_rules(id: GameId) -> CheckedRules:
    """Return the running rules of a game.

    A file that was just read is always run afresh, since anything that it depends on may have
    changed. Its id is not `complete` yet, and so is equal to none of those that are remembered.
    """
    id = id._replace(options=Options(params=id.options.params))
    with _loading:
        if id not in _loaded:
            rules = _load_file(id, id.file) if isinstance(id.file, UserFile) else _load_built_in(id)
            id = rules.id
            # An earlier run of the same game may have compiled it already.
            if id not in _loaded or _loaded[id].guard.is_breached:
                _loaded[id] = rules
        _loaded.move_to_end(id)
        if len(_loaded) > _REMEMBERED:
            _loaded.popitem(last=False)
        return _loaded[id]


def parameters_of(name: str, file: GameFile | None) -> dict[str, Parameter]:
    """Return a game's parameters with their defaults. This runs its file, and builds no size.

    They are the keyword-only arguments of its class whose defaults have a parameter's type.
    """
    arguments = inspect.signature(class_of(name, file)).parameters.values()
    defaults = {
        one.name: as_parameter(one.default) for one in arguments if one.kind is one.KEYWORD_ONLY
    }
    return {name: default for name, default in defaults.items() if default is not None}


def class_of(name: str, file: GameFile | None) -> type[Rules]:
    """Return a game's class. A user's file is run afresh for that."""
    if not isinstance(file, UserFile):
        return _class_in(_built_in_module(name), name, None)
    with _loading:
        module, *_ = _run_file(name, file, Path(os.path.normpath(file.path)))
    return _class_in(module, name, file)


def _built_in_module(name: str) -> ModuleType:
    return importlib.import_module(f"gridsolve.games.{name}")


def _load_built_in(id: GameId) -> CheckedRules:
    return _instantiate(id, class_of(id.name, None), Guard(id.name))


def _run_file(
    name: str, file: UserFile, path: Path
) -> tuple[ModuleType, PrivateModules, Reads, Guard]:
    """Run a user's file as if it lay at `path`. Return its module, and what watches it."""
    start_watching()
    reads = Reads(name, path.parent)
    modules, guard = PrivateModules(file, path, reads), Guard(name, path, reads)
    with guard:
        return modules.run(), modules, reads, guard


def _load_file(id: GameId, file: UserFile) -> CheckedRules:
    """Run a user's file, and record or check its identity."""
    lacking = [
        part
        for part in file.data
        if part.content is not None and sha256_of_file(part.path) != part.sha256
    ]
    copy = _unpacked(file) if lacking else None
    path = Path(copy.name, file.path.name) if copy else Path(os.path.normpath(file.path))
    module, modules, reads, guard = _run_file(id.name, file, path)
    rules = _instantiate(id, _class_in(module, id.name, file), guard)
    with guard, unwatched():
        for name in rules.user.data_files:
            if not (path.parent / name).is_file():
                raise BadInput(
                    f"{id.name} lists {quoted(str(name))} in `data_files`, "
                    f"and {path.parent} lacks it."
                )
            reads.note(Path(os.path.normpath(path.parent / name)))
    fingerprint = rehearse(rules)
    reads.closed = True
    found = replace(file, modules=tuple(modules.parts), data=tuple(reads.parts), complete=True)
    found = replace(found, variables=modules.environment.variables, fingerprint=fingerprint)
    if file.complete and (found.digest, found.fingerprint) != (file.digest, file.fingerprint):
        raise BadInput(
            f"{id.name} is not the same here as where it was opened. "
            f"It differs in {_difference(file, found)}."
        )
    rules.id = rules.id._replace(file=file if file.complete else found)
    rules.unpacked_folder = copy
    return rules


def _difference(file: UserFile, found: UserFile) -> str:
    if data := {*file.data} ^ {*found.data}:
        return ", ".join(sorted({str(part.path) for part in data}))
    if found.digest != file.digest:
        return "its modules, or in the environment variables that it reads"
    return "its moves. Every node needs the same versions of the packages that it imports"


def _unpacked(file: UserFile) -> "tempfile.TemporaryDirectory[str]":
    """Make a folder with the data files as they were, for a node that lacks them."""
    folder = tempfile.TemporaryDirectory(prefix="gridsolve-game-")
    for part in file.data:
        if not part.name.startswith("/"):
            path = Path(folder.name, part.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if part.content is None:
                path.symlink_to(part.path)
            else:
                path.write_bytes(part.content)
    return folder


def _class_in(module: ModuleType, name: str, file: UserFile | None) -> type[Rules]:
    """Return the subclass of `Rules` that was chosen, or else the one that a module defines."""
    games = {
        its_name: kind
        for its_name, kind in vars(module).items()
        if inspect.isclass(kind) and issubclass(kind, Rules) and kind is not Rules
    }
    if file and file.class_name:
        if file.class_name not in games:
            raise BadInput(
                f"{file.path.name} has no subclass of gridsolve.Rules called {file.class_name}. "
                f"It has {', '.join(games) or 'none'}."
            )
        return games[file.class_name]
    defined = [kind for kind in dict.fromkeys(games.values()) if kind.__module__ == module.__name__]
    if len(defined) == 1:
        return defined[0]
    trouble = f"The file of {name} must define one subclass of gridsolve.Rules"
    if not (file and defined):
        raise BadInput(f"{trouble}, and has {len(defined)}.")
    raise BadInput(
        f"{trouble}, and has {len(defined)}: {', '.join(kind.__name__ for kind in defined)}. "
        f"Choose one, as in {file.path.name}:{defined[-1].__name__}."
    )


def _takes_one_number(rules_class: type[Rules]) -> bool:
    """Say whether a game's size is one number, and not rows and columns."""
    arguments = inspect.signature(rules_class).parameters.values()
    kinds = [one.kind for one in arguments if one.kind is not one.KEYWORD_ONLY]
    with_keywords = [inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.VAR_KEYWORD]
    return len(kinds) == 1 or kinds == with_keywords


def _instantiate(id: GameId, rules_class: type[Rules], guard: Guard) -> CheckedRules:
    """Build a game for the id's size and parameters."""
    if not _takes_one_number(rules_class):
        numbers = [*parse_size(id.size)]
    elif re.fullmatch("[0-9]{1,12}", plain(id.size)):
        numbers = [int(plain(id.size))]
    else:
        raise BadInput(f"The size of {id.name} is one number, not {quoted(id.size)}.")
    id = id._replace(size="x".join(map(str, numbers)))
    with guard:
        try:
            user = rules_class(*numbers, **dict(id.options.params))
        except ValueError as error:
            raise BadInput(f"{id}: {error}") from None
    return CheckedRules(id, user, guard)
