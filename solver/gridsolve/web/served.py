"""The games that a server offers: the registry's, and the files that its operator named."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gridsolve.authoring.addresses import FileAddress
from gridsolve.core.game import AnyGame
from gridsolve.core.text import plain, quoted
from gridsolve.errors import BadInput
from gridsolve.games.guides import GUIDES, Guide, plain_guide
from gridsolve.games.names import NAMES
from gridsolve.games.registry import game_name, open_game

_FIRST_SIZES = "4x4", "10", "3x3", "5x5", "4", "2x2", "6x6", "8x8", "1"


class ServedGame(NamedTuple):
    name: str
    source: str
    """What the registry takes: the name, or a file's address."""
    guide: Guide


class ServedGames:
    def __init__(self, files: Sequence[Path] = (), size: str | None = None) -> None:
        """`size` is the one on which the files' games open."""
        self.by_name: dict[str, ServedGame] = {}
        if size and not files:
            raise BadInput("--size goes with --game.")
        for file in files:
            if not (address := FileAddress.parse(file)):
                raise BadInput(
                    f"--game takes a .py file, not {quoted(str(file))}. "
                    "The built-in games are always there."
                )
            name = game_name(file)
            source = str(address)
            while name in NAMES or name in self.by_name:
                name += "_custom"
            self.by_name[name] = ServedGame(
                name, source, plain_guide(_open_at_some_size(source, size))
            )
        # The built-in games that have a guide come first, in the guides' order.
        for name in dict.fromkeys(name for name in (*GUIDES, *NAMES) if name in NAMES):
            guide = GUIDES.get(name) or plain_guide(_open_at_some_size(name, None))
            self.by_name[name] = ServedGame(name, name, guide)

    @property
    def files(self) -> list[Path]:
        addresses = (FileAddress.parse(game.source) for game in self.by_name.values())
        return [address.path for address in addresses if address]

    def find(self, text: str) -> ServedGame:
        """Return the game that a client names, or raise BadInput.

        gridsolve would run a name that ends in .py, so a client's own text is never passed on.
        """
        if plain(text) not in self.by_name:
            raise BadInput(
                f"{quoted(text)} is not a game. The games are {', '.join(self.by_name)}."
            )
        return self.by_name[plain(text)]


def _open_at_some_size(source: str, size: str | None) -> AnyGame:
    """Open a game at `size`, or else at the first of some usual sizes that it accepts."""
    errors = []
    for tried in [size] if size else _FIRST_SIZES:
        try:
            return open_game(source, tried)
        except BadInput as error:
            errors.append(error)
    raise errors[0]
