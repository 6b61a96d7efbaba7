"""From a name and a size to a game's entry."""

import difflib
import os
import pkgutil
from dataclasses import replace

from gridsolve.authoring.addresses import FileAddress
from gridsolve.authoring.identity import UserFile
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import NO_OPTIONS, GameId, GameName, Options
from gridsolve.core.parameters import Parameter, Params, checked_params
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput
from gridsolve.games.abilities import PilesFormula
from gridsolve.games.names import BY_RULES, ENTRIES, NAMES, RESERVED


def is_file(game: GameName) -> bool:
    """Say whether a game is given by a user's file, and not by a name."""
    return FileAddress.parse(game) is not None


def game_file(game: GameName) -> UserFile | None:
    address = FileAddress.parse(game)
    return UserFile.read(address) if address else None


def file_address(game: GameName) -> FileAddress | None:
    """Return the shortest address of a user's game, even if its file is gone."""
    try:
        file = game_file(game)
    except BadInput:
        return FileAddress.parse(game)
    return file.address if file else None


def is_same_file(one: GameName, other: GameName) -> bool:
    """Say whether two games are the same class of the same file, however they are written."""
    first, second = file_address(one), file_address(other)
    return first is not None and second is not None and first.resolved() == second.resolved()


def has_file(game: GameName) -> bool:
    """Say whether a game is given by a file that exists."""
    address = FileAddress.parse(game)
    return address is not None and address.path.is_file()


def game_name(game: GameName) -> str:
    """Return the name that gridsolve calls a game by. Raises BadInput if there is no such game."""
    if file := game_file(game):
        return file.address.game_name(RESERVED)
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
    """Import the class of a game's entry."""
    name = game_name(game)
    where = BY_RULES if is_file(game) else ENTRIES[name]
    entry: type[AnyGame] = pkgutil.resolve_name(f"{__package__}.{where}")
    return entry


def table_name(game: GameName) -> str:
    """Return the name that a game's tables go by. Corner the Lady reads those of Wythoff's Nim."""
    return entry_class(game).table_name(game_name(game))


def default_params(game: GameName) -> dict[str, Parameter]:
    return entry_class(game).parameters(game_name(game), game_file(game))


def params_of(game: GameName, given: Params) -> Params:
    """Check some parameters against a game, and return those that differ from its defaults."""
    if not given:
        return ()
    return checked_params(game_name(game), given, default_params(game))


def open_game(game: GameName, size: str | int, options: Options = NO_OPTIONS) -> AnyGame:
    """Build one size of a game. Raises BadInput if it does not have that size or those options."""
    options = replace(options, params=params_of(game, options.params))
    return entry_class(game)(GameId(game_name(game), str(size), options, game_file(game)))


def formula_of(game: GameName) -> type[PilesFormula] | None:
    """Return the game's entry if a formula settles its piles on any size."""
    entry = entry_class(game)
    return entry if issubclass(entry, PilesFormula) else None


def piles_formula() -> type[PilesFormula]:
    """Return the entry that `gridsolve.prove_piles` asks, which is that of Wythoff's Nim."""
    formula = formula_of("wythoff")
    assert formula
    return formula
