"""Tells the user's own code, which a snapshot copies, from a library's, which it imports."""

import sys
from pathlib import Path
from types import ModuleType

from gridsolve.authoring.reads import is_library


def is_library_module(module: ModuleType) -> bool:
    if module.__name__.partition(".")[0] in sys.stdlib_module_names:
        return True
    file = getattr(module, "__file__", None)
    return module.__name__ != "__main__" and file is not None and is_library(Path(file))


def import_of(value: object) -> tuple[str, str] | None:
    """Return the module and the name by which a library offers a class or a function, if one does.

    The top of a package is preferred, since the modules inside it may be private and may move.
    """
    name, home = getattr(value, "__name__", None), getattr(value, "__module__", None)
    if not (isinstance(name, str) and isinstance(home, str)):
        return None
    for module_name in (home.partition(".")[0], home):
        module = sys.modules.get(module_name)
        if module and is_library_module(module) and getattr(module, name, None) is value:
            return module_name, name
    return None
