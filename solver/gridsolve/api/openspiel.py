"""Our games and our perfect play, for OpenSpiel. These need the extra `gridsolve[openspiel]`."""

import importlib.util
from typing import Any

from gridsolve.answers.board import target_of
from gridsolve.answers.sources import answerer_for
from gridsolve.api.arguments import GivenGame
from gridsolve.api.boards import board
from gridsolve.core.amounts import Memory
from gridsolve.core.parameters import GivenParams
from gridsolve.core.paths import PathLike
from gridsolve.errors import BadInput, Unavailable
from gridsolve.storage.place import Place


def openspiel_game(
    game: GivenGame,
    size: str | int,
    position: str = "",
    *,
    first: str | None = None,
    misere: bool = False,
    params: GivenParams = None,
) -> Any:
    """Return a game as a `pyspiel.Game`, which starts from the board that these arguments give.

    Its actions are the indices in `Board.actions`, and its observations are `Board.planes`. Each
    of its states has its `board`. Raises Unavailable if OpenSpiel is not installed.

    >>> state = openspiel_game("connect4", "4x5").new_initial_state()
    >>> state.apply_action(2)
    >>> state.board.position, state.current_player()
    ('3', 1)
    """
    _require_openspiel()
    from gridsolve.answers.openspiel import SpielGame

    return SpielGame(board(game, size, position, first=first, misere=misere, params=params))


def openspiel_bot(
    spiel_game: object,
    *,
    seed: int = 0,
    seconds: float = 60,
    memory: Memory = None,
    data: PathLike | None = None,
    store: str | None = None,
) -> Any:
    """Return a `pyspiel.Bot` that plays an `openspiel_game` perfectly, for whichever side asks.

    It chooses among the best moves at random, by `seed`. Where no table answers, search has
    `seconds` for each move, and the bot raises OutOfTime if that is not enough.

    >>> spiel_game = openspiel_game("wythoff", "8x8", "3,6")
    >>> state = spiel_game.new_initial_state()
    >>> state.action_to_string(openspiel_bot(spiel_game).step(state))
    '3,5'
    """
    _require_openspiel()
    from gridsolve.answers.openspiel import PerfectBot, SpielGame

    if not isinstance(spiel_game, SpielGame):
        given = type(spiel_game).__name__
        raise BadInput(f"`spiel_game` must be a game from gridsolve.openspiel_game, not {given}.")
    answerer = answerer_for(Place.of(data, store), target_of(spiel_game.start), memory)
    return PerfectBot(answerer, seed, seconds)


def _require_openspiel() -> None:
    if not importlib.util.find_spec("pyspiel"):
        raise Unavailable("This needs OpenSpiel. Install it with `pip install open-spiel`.")
