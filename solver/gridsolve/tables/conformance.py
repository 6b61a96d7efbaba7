"""The one test that every game must pass, built in or a user's."""

import tempfile
from dataclasses import dataclass, field
from random import Random
from typing import Any

from gridsolve.core.game import AnyGame
from gridsolve.core.parameters import Parameter
from gridsolve.errors import BadInput, BadRecord, Damaged
from gridsolve.runtime.budget import Resources
from gridsolve.storage.place import Place
from gridsolve.tables.literal import check_games
from gridsolve.tables.location import TableLocation
from gridsolve.tables.solve import solve_table
from gridsolve.tables.verify import verify_table

MOST_STATES = 5_000_000
_GAMES, _BRUTE_FORCE_MOVES = 60, 5000


@dataclass(frozen=True)
class Conformance:
    """A game that passed. One that fails raises `BadInput`."""

    game: str
    size: str
    ok: bool
    states: int
    positions: int
    """The positions whose notation, moves and value were checked."""
    by_brute_force: int
    not_compiled: str | None = None
    """Why a game of your own cannot be compiled, if it cannot."""
    params: dict[str, Parameter] | None = field(default=None, hash=False)


def check_conformance(game: AnyGame, seed: int) -> Conformance:
    """Solve a game in a temporary folder, and hold all of it against its literal rules."""
    name = str(game.id)
    if game.encodings()[0].estimate().states > MOST_STATES:
        raise BadInput(f"{name} has more than {MOST_STATES:,} states. Check a smaller size.")
    in_process = Resources(ray=False)
    with tempfile.TemporaryDirectory(prefix="gridsolve-check-") as folder:
        location = TableLocation(Place.of(folder), game)
        try:
            random = Random(seed)
            obstacle = game.check_fast_paths(
                [one for _ in range(_GAMES) for one in game.rules.playout(random)]
            )
            solve_table(location, in_process, {}, None)
            positions, reached = check_games(
                location.encoding, location.open().read, seed, _GAMES, _BRUTE_FORCE_MOVES
            )
            states = verify_table(location, in_process, None, seed, None).states
        except (BadRecord, Damaged) as error:
            cause = error if isinstance(error, BadRecord) else error.__context__
            raise BadInput(
                f"{name} fails: {cause}. Does `canonical` merge only states that play alike?"
            ) from None
    for position in positions:
        _check_notation(game, position)
    return Conformance(
        game.id.name,
        game.id.size,
        True,
        states,
        len(positions),
        reached,
        obstacle,
        game.id.options.shown_params,
    )


def _check_notation(game: AnyGame, position: Any) -> None:
    text, moves = game.rules.format(position), game.rules.moves(position)
    game.view.draw(position)
    if game.rules.identity(game.rules.parse(text)) != game.rules.identity(position):
        raise BadInput(
            f"In {game.id.name}, {text!r} is not read back as the position that it names."
        )
    if len(dict(moves)) != len(moves):
        raise BadInput(f"In {game.id.name}, two moves from {text!r} have the same name.")
