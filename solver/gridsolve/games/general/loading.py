"""Reads and runs the file of a user's game, and blames its mistakes on the right line."""

import hashlib
import importlib
import importlib.util
import inspect
import os
import re
import sys
import tempfile
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from gridsolve.compiled.cache import cache_root
from gridsolve.core.ids import GameId
from gridsolve.core.size import parse_size
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput, GridsolveError
from gridsolve.games.general.rules import Rules

_LONGEST_SOURCE = 1 << 20
_PREFIX = "gridsolve_game_"


class UserFile(NamedTuple):
    path: Path
    text: str

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @classmethod
    def read(cls, path: Path) -> "UserFile":
        return cls(path, read_source(path))


def _text(id: GameId) -> str:
    assert isinstance(id.file, UserFile)
    return id.file.text


def read_source(path: Path) -> str:
    try:
        with path.open("rb") as file:
            source = file.read(_LONGEST_SOURCE + 1)
        if len(source) > _LONGEST_SOURCE:
            raise BadInput(f"{path} is over 1 MiB, the limit for a game file.")
        return importlib.util.decode_source(source)
    except OSError as error:
        raise BadInput(f"Cannot read the game file {path}: {error.strerror}.") from None
    except (SyntaxError, UnicodeError):
        raise BadInput(f"{path} is not Python source in UTF-8.") from None


def name_for(path: Path, taken: Collection[str]) -> str:
    name = re.sub("[^a-z0-9]+", "_", path.stem.lower()).strip("_")[:40] or "game"
    return f"{name}_custom" if name in taken else name


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Report an exception from a game's own code without a traceback."""
    try:
        yield
    except (GridsolveError, MemoryError):
        raise
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if _PREFIX in frame.filename]
        line = error.lineno if isinstance(error, SyntaxError) else lines[-1] if lines else None
        reason = error.msg if isinstance(error, SyntaxError) else str(error)
        where = f" at line {line}" if line else ""
        raise BadInput(f"The game {name} failed{where}: {type(error).__name__}: {reason}") from error


def load_rules(id: GameId) -> tuple[Rules, str]:
    """The rules for a size, and that size as it is always written."""
    with blaming(id.name):
        module = importlib.import_module(f"gridsolve.games.{id.name}") if id.file is None else _run(_text(id))
    defined = [kind for kind in vars(module).values() if inspect.isclass(kind) and kind.__module__ == module.__name__]
    classes = [kind for kind in defined if issubclass(kind, Rules)]
    if len(classes) != 1:
        raise BadInput(f"The file of {id.name} must define one subclass of gridsolve.Rules, and has {len(classes)}.")
    if len(inspect.signature(classes[0]).parameters) != 1:
        numbers = [*parse_size(id.size)]
    elif re.fullmatch("[0-9]{1,12}", plain(id.size)):
        numbers = [int(plain(id.size))]
    else:
        raise BadInput(f"The size of {id.name} is one number, not {quoted(id.size)}.")
    size = "x".join(map(str, numbers))
    with blaming(id.name):
        try:
            return classes[0](*numbers), size
        except ValueError as error:
            raise BadInput(f"{id.name} {size}: {error}") from None


def _run(source: str) -> ModuleType:
    """From a copy named by its hash, so that every node runs the same text and Numba can cache its kernels."""
    name = _PREFIX + hashlib.sha256(source.encode()).hexdigest()[:24]
    if name not in sys.modules:
        path = cache_root() / f"{name}.py"
        if not path.exists() or path.read_bytes() != source.encode():
            descriptor, draft = tempfile.mkstemp(dir=path.parent)
            with os.fdopen(descriptor, "wb") as file:
                file.write(source.encode())
            Path(draft).replace(path)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
