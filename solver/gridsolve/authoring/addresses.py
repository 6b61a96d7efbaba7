"""How a user's game is named: `FILE.py`, or `FILE.py:Class` to choose one of several in it."""

import ast
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from gridsolve.core.ids import GameName
from gridsolve.core.paths import expanded

_ADDRESS = re.compile(r"(?P<path>.*\.py)(:(?P<class_name>\w*))?", re.IGNORECASE | re.DOTALL)


class FileAddress(NamedTuple):
    path: Path
    class_name: str | None = None

    @classmethod
    def parse(cls, game: GameName) -> "FileAddress | None":
        """Return the address with an absolute path, or None if the game is not given by a file."""
        if match := _ADDRESS.fullmatch(os.fspath(game)):
            return cls(expanded(match["path"]).absolute(), match["class_name"] or None)
        return None

    def __str__(self) -> str:
        return f"{self.path}:{self.class_name}" if self.class_name else str(self.path)

    def shortest(self, text: str) -> "FileAddress":
        """Leave out the class if the file's text has no other that could be a game.

        Both ways to name that game then mean the same tables.
        """
        if self.class_name is None:
            return self
        try:
            nodes = ast.walk(ast.parse(text))
        except (SyntaxError, ValueError):
            return self  # Running the file will explain.
        subclasses = [node.name for node in nodes if isinstance(node, ast.ClassDef) and node.bases]
        return FileAddress(self.path) if subclasses == [self.class_name] else self

    def resolved(self) -> "FileAddress":
        return self._replace(path=self.path.resolve())

    def game_name(self, taken: Collection[str]) -> str:
        """Make a game's name from that of its class or its file, and avoid those that are taken."""
        words = (self.class_name or self.path.stem).lower()
        name = re.sub("[^a-z0-9]+", "_", words).strip("_")[:40] or "game"
        return f"{name}_custom" if name in taken else name
