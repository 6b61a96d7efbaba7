"""From a name and a size to a game."""

import difflib
import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.core.size import parse_size
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput
from gridsolve.games.base import Game, Spec

FLATS_AND_STEEPS = ("straight", "articulated")
WYTHOFF = ("wythoff", "lady")
GENERAL = ("domineering", "fibonacci")
NAMES = (*FLATS_AND_STEEPS, *WYTHOFF, *GENERAL)

GameName = str | os.PathLike[str]


class GameFile(NamedTuple):
    """A user's game."""

    path: Path
    name: str
    source: str

    @classmethod
    def read(cls, file: GameName) -> "GameFile":
        from gridsolve.games.general.loading import name_for, read_source

        path = Path(file).expanduser().absolute()
        return cls(path, name_for(path, NAMES), read_source(path))


def is_file(game: GameName) -> bool:
    return os.fspath(game).lower().endswith(".py")


def source_hash(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()


def game_name(game: GameName) -> str:
    if is_file(game):
        return GameFile.read(game).name
    name = plain(os.fspath(game))
    if name not in NAMES:
        close = difflib.get_close_matches(name, NAMES, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The games are {', '.join(NAMES)}, or a .py file of your own."
        raise BadInput(f"{quoted(os.fspath(game))} is not a game. {hint}")
    return name


def table_name(game: GameName) -> str:
    """The name that a game's tables go by."""
    return "wythoff" if (name := game_name(game)) in WYTHOFF else name


def open_game(game: GameName, size: str | int, grundy: bool = False, beyond_limits: bool = False) -> Game[Any]:
    """`beyond_limits` admits a grid that has rules and an estimate but is too large for a table."""
    file = GameFile.read(game) if is_file(game) else None
    name = file.name if file else game_name(game)
    if grundy and name not in WYTHOFF:
        raise BadInput(f"--grundy is for wythoff and lady, not {name}.")
    built = build_game(Spec(name, str(size), grundy, file.source if file else None), beyond_limits)
    built.file = file.path if file else None
    return built


def build_game(spec: Spec, beyond_limits: bool = False) -> Game[Any]:
    if spec.name in FLATS_AND_STEEPS:
        from gridsolve.games.flats.game import FlatsAndSteeps

        return FlatsAndSteeps(spec.name, parse_size(spec.size), beyond_limits)
    if spec.name in WYTHOFF:
        from gridsolve.games.wythoff.game import Lady, Wythoff

        return (Lady if spec.name == "lady" else Wythoff)(parse_size(spec.size), spec.grundy)
    from gridsolve.games.general.game import GeneralGame

    return GeneralGame(spec)
