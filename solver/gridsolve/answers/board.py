"""A position that a Python program can play from. It needs no table, no search and no compiling."""

import operator
from contextlib import suppress
from functools import cached_property
from typing import Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GameId, Target
from gridsolve.core.parameters import Parameter
from gridsolve.core.ruleset import Ruleset
from gridsolve.core.scene_svg import svg_of
from gridsolve.core.text import plain, quoted
from gridsolve.core.values import Verdict
from gridsolve.core.view import Planes
from gridsolve.errors import BadInput


class Board:
    """One position of one game. Get one from `gridsolve.board`.

    A board never changes, so threads may share it, and it can be pickled. Two boards are equal if
    they have the same game and the same position, by whatever order of moves.

    >>> start = board("articulated", "4x4")
    >>> later = start.play("b2-c2").play("a3-a4")
    >>> later.position, later.to_move, len(later.legal_moves)
    ('b2-c2 a3-a4', 'flats', 12)
    """

    _game: AnyGame
    _position: Any
    _first: str | None
    """Who began, if the user chose that."""

    def __init__(self, game: AnyGame, position: Any, first: str | None) -> None:
        vars(self).update(_game=game, _position=position, _first=first)

    @property
    def game(self) -> str:
        return self._game.id.name

    @property
    def size(self) -> str:
        return self._game.id.size

    @property
    def params(self) -> dict[str, Parameter]:
        """The game's parameters that differ from their defaults."""
        return dict(self._game.id.options.params)

    @property
    def players(self) -> tuple[str, ...]:
        """The players in their order. It is empty where they have the same moves and no names."""
        return self._game.rules.players

    @property
    def position(self) -> str:
        """The position as every command reads it."""
        return self._game.rules.format(self._position)

    @property
    def to_move(self) -> str | None:
        return self._game.rules.to_move(self._position)

    @cached_property
    def legal_moves(self) -> tuple[str, ...]:
        """The names of the legal moves, in board order."""
        return tuple(self._game.rules.move_names(self._position))

    @property
    def is_over(self) -> bool:
        return not self.legal_moves

    @property
    def verdict(self) -> Verdict | None:
        """How the game has ended, or None if it has not. Its `wins` is for the player to move."""
        if not self.is_over:
            return None
        rules = self._game.rules
        return rules.kind.verdict(rules.mover(self._position), rules.final_value(self._position))

    @property
    def winner(self) -> str | None:
        """Who has won. It is None until the end, after a draw, and if the players have no names."""
        verdict = self.verdict
        return verdict.winner if verdict else None

    @property
    def actions(self) -> tuple[str, ...]:
        """The name of every move of this game and size, in an order that never changes.

        Raises BadInput for a large game that does not list them.
        """
        return self._game.rules.actions

    def legal_mask(self) -> NDArray[np.bool_]:
        """Return for each of the `actions` whether it is legal now."""
        mask = np.zeros(len(self.actions), np.bool_)
        mask[self._game.rules.action_numbers(self.legal_moves)] = True
        return mask

    def planes(self) -> Planes:
        """Return the position as zeros and ones, in planes by rows by columns, from a1 on."""
        return self._game.view.planes(self._position)

    def play(self, move: str | SupportsIndex) -> "Board":
        """Return the board after a move, which is a name or an index in `actions`.

        Raises BadInput if the move is not legal.
        """
        after = self._game.rules.after(self._position, self.name_of(move))
        return Board(self._game, after, self._first)

    def name_of(self, move: str | SupportsIndex) -> str:
        """Return a move as `legal_moves` has it. Raises BadInput if the move is not legal."""
        name = move if isinstance(move, str) else self._action_at(move)
        return name if name in self.legal_moves else self._as_legal_move(name)

    def __str__(self) -> str:
        return self._game.view.draw(self._position)

    def __repr__(self) -> str:
        return f"<Board {self._game.id} {self.position!r}>"

    def _repr_svg_(self) -> str | None:
        scene = self._game.view.scene(self._position)
        return svg_of(scene) if scene else None

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self) or repr(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __deepcopy__(self, memo: object) -> "Board":
        return self

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A board never changes. `play` returns a new one.")

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return self._game.proofs_id, self._game.rules.identity(self._position)

    def _action_at(self, index: SupportsIndex) -> str:
        with suppress(TypeError):
            if 0 <= operator.index(index) < len(self.actions):
                return self.actions[index]
        raise BadInput(f"A move is a name, or an index in `actions`, not {quoted(repr(index))}.")

    def _as_legal_move(self, typed: str) -> str:
        """Return the name of a move that is written in another way, or say why it is not legal."""
        rules = self._game.rules
        if plain(typed) in self.legal_moves:
            return plain(typed)
        if not rules.names_positions:  # The game's own reader knows its spellings and its rules.
            reached = rules.format(rules.parse(f"{self.position} {typed}", starter_of(self)))
            for name, child in rules.moves(self._position):
                if rules.format(child) == reached:
                    return name
        raise BadInput(f"{quoted(typed)} is not a legal move here.")


# The rest is for gridsolve's own functions that take a board.


def target_of(board: Board) -> Target:
    name, size, options, file = board._game.id
    return Target(file.game if file else name, size, options)


def rules_of(board: Board) -> Ruleset[Any]:
    return board._game.rules


def sides_of(board: Board) -> int:
    return len(board.players) or 2


def side_to_move(board: Board, plies: int) -> int:
    """Return the number of the player to move, so many plies into a game.

    Where the players have no names, the one who began is number 0.
    """
    return board.players.index(board.to_move) if board.to_move else plies % 2


def winning_side(board: Board, plies: int) -> int | None:
    """Return the number of the player who has won a finished game, or None after a draw."""
    verdict = board.verdict
    assert verdict
    if verdict.result == "draw":
        return None
    if verdict.winner:
        return board.players.index(verdict.winner)
    mover = side_to_move(board, plies)
    return mover if verdict.wins else 1 - mover


def starter_of(board: Board) -> str | None:
    """Return the `first` that must go with a board's `position`, if one must."""
    rules = board._game.rules
    if board._first is None:
        return None
    is_same_without = rules.identity(rules.parse(board.position)) == rules.identity(board._position)
    return None if is_same_without else board._first


def position_in(game: AnyGame, board: Board, first: str | None = None) -> Any:
    """Return a board's position, or raise BadInput if the board is of another game."""
    if first is not None:
        raise BadInput("A board says who is to move, so `first` does not apply.")
    # The id of a game's proofs holds all that its rules depend on, and nothing else.
    if board._game.proofs_id != game.proofs_id:
        theirs, ours = (_in_words(one) for one in (board._game.id, game.id))
        if theirs == ours:
            raise BadInput(f"The board is of another version of {ours}.")
        raise BadInput(f"The board is of {theirs}, not of {ours}.")
    return board._position


def _in_words(id: GameId) -> str:
    return f"{id} misère" if id.options.misere else str(id)
