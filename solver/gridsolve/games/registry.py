"""From a name and a size to a game's entry."""

import difflib
import os
import pkgutil

from gridsolve.authoring.identity import UserFile, name_for
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GameId
from gridsolve.core.paths import expanded
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput
from gridsolve.games.names import BY_RULES, ENTRIES, NAMES, RESERVED

GameName = str | os.PathLike[str]


def is_file(game: GameName) -> bool:
    if not isinstance(game, str | os.PathLike):
        raise BadInput(
            f"A game is a name, or the path of the .py file that defines it, not {quoted(repr(game))}."
        )
    return os.fspath(game).lower().endswith(".py")


def game_file(game: GameName) -> UserFile | None:
    return UserFile.read(expanded(game).absolute()) if is_file(game) else None


def game_name(game: GameName) -> str:
    if file := game_file(game):
        return name_for(file.path, RESERVED)
    name = plain(os.fspath(game))
    if name not in ENTRIES:
        close = difflib.get_close_matches(name, NAMES, 1)
        hint = (
            f"Did you mean {close[0]}?"
            if close
            else f"The games are {', '.join(NAMES)}, or a .py file of your own."
        )
        raise BadInput(f"{quoted(os.fspath(game))} is not a game. {hint}")
    return name


def entry_class(game: GameName) -> type[AnyGame]:
    name = game_name(game)
    entry: type[AnyGame] = pkgutil.resolve_name(
        f"{__package__}.{BY_RULES if is_file(game) else ENTRIES[name]}"
    )
    return entry


def table_name(game: GameName) -> str:
    """The name that a game's tables go by."""
    return entry_class(game).table_name(game_name(game))


def open_game(game: GameName, size: str | int, options: tuple[str, ...] = ()) -> AnyGame:
    return entry_class(game)(GameId(game_name(game), str(size), options, game_file(game)))
