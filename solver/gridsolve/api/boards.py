"""Boards to play on, and the score of a program that plays on them."""

from gridsolve.answers.board import Board
from gridsolve.answers.evaluation import Agent, Evaluation, evaluate_agent
from gridsolve.answers.positions import parse_position
from gridsolve.answers.sources import answerer_for
from gridsolve.api.arguments import GivenGame, named
from gridsolve.core.amounts import Memory
from gridsolve.core.game import AnyGame
from gridsolve.core.ids import Options, Target
from gridsolve.core.parameters import GivenParams, as_params
from gridsolve.core.paths import PathLike
from gridsolve.errors import BadInput
from gridsolve.inventory.selection import game_of
from gridsolve.storage.place import Place


def board(
    game: GivenGame,
    size: str | int,
    position: str = "",
    *,
    first: str | None = None,
    misere: bool = False,
    params: GivenParams = None,
) -> Board:
    """Return a board, at the start or in a position. Nothing is solved, searched or compiled.

    `first` names who begins, where the rules leave that open.

    >>> board("connect4", "6x7", "4453").legal_moves
    ('1', '2', '3', '4', '5', '6', '7')
    """
    target = Target(named(game), size, Options(misere=misere, params=as_params(params)))
    return _board_of(game_of(target), position, first)


def evaluate(
    agent: Agent,
    game: GivenGame,
    size: str | int,
    *,
    games: int = 20,
    seed: int = 0,
    position: str = "",
    first: str | None = None,
    misere: bool = False,
    params: GivenParams = None,
    seconds: float = 60,
    memory: Memory = None,
    data: PathLike | None = None,
    store: str | None = None,
) -> Evaluation:
    """Play an agent against perfect opponents, and count how often it finds a best move.

    `agent(board)` returns a move: a name, or an index in `board.actions`. It takes each side in
    turn, from `position`. The opponents choose among their best moves at random, by `seed`.

    Where no table answers, search has `seconds` for each position, and OutOfTime is raised if that
    is not enough. Raises BadInput for an illegal move.

    >>> score = evaluate(lambda board: board.legal_moves[0], "straight", "3x3", games=2)
    >>> score.games, score.best_moves <= score.moves
    (2, True)
    """
    if games < 1:
        raise BadInput(f"`games` must be at least 1, not {games}.")
    target = Target(named(game), size, Options(misere=misere, params=as_params(params)))
    answerer = answerer_for(Place.of(data, store), target, memory)
    start = _board_of(answerer.game, position, first)
    return evaluate_agent(agent, answerer, start, games, seed, seconds)


def _board_of(game: AnyGame, position: str, first: str | None) -> Board:
    if not game.rules.lists_moves:
        raise BadInput(f"{game.id} is too large for a board. Only its winner can be proved.")
    return Board(game, parse_position(game, position, first), first)
