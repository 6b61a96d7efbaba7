"""Draws one position on its grid, with the value of each legal move."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from gridsolve.answers.results import Answer, Move
from gridsolve.core.game import AnyGame
from gridsolve.core.size import column_name
from gridsolve.core.text import signed
from gridsolve.core.view import BLOCKED, FREE, INK, PLAYER_COLOURS, Scene
from gridsolve.errors import BadInput

_WINNING = "#14663a"
_DRAWING = "#5a6270"
_LOSING = "#b3261e"
_EMPTY = "#eceff3"
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "zorder": 4, "parse_math": False}
_CAPTIONS = {
    "margin": "final margin, {0} minus {1}",
    "score": "final score, for {0}",
    "plies": "plies to the end",
    "winner": "winner, with ! if they can force it",
}


def figure_of(game: AnyGame, position: Any, answer: Answer) -> Figure:
    """Draw a position and its answer. Raises BadInput for a game that has no grid."""
    if not (scene := game.view.scene(position)):
        raise BadInput(
            f"There is no picture of one position of {game.id.name}: it is not played on a grid."
        )
    rows, cols = scene.size
    measure = game.rules.kind.shown[0]
    figure = Figure((max(4.5, 1.1 * cols), 1.1 * rows + 1))
    axes = figure.subplots()
    _draw_board(axes, scene)
    for move in answer.moves:
        _draw_move(axes, scene, move, measure)
    axes.set_xticks(range(cols), [column_name(col) for col in range(cols)])
    axes.set_yticks(range(rows), [str(row + 1) for row in range(rows)])
    axes.set(xlim=(-0.55, cols - 0.45), ylim=(-0.55, rows - 0.45), aspect="equal", frame_on=False)
    axes.tick_params(length=0)
    turn = f"{answer.to_move.title()} to move. " if answer.to_move and answer.moves else ""
    hands = zip(game.rules.players, scene.hands, strict=False)
    held = [f"{player.title()} holds {' '.join(hand)}." for player, hand in hands if hand]
    title = [f"{game.rules.title} {game.id.size}", f"{turn}{answer.words}.", *held]
    axes.set_title("\n".join(title), fontsize=11, parse_math=False)
    if answer.moves:
        caption = _CAPTIONS[measure].format(*map(str.title, game.rules.players))
        key = "Filled labels win, and open ones do not."
        axes.set_xlabel(f"Each move's {caption}.\n{key}", fontsize=9, labelpad=10, parse_math=False)
    return figure


def _xy(scene: Scene, place: int) -> tuple[int, int]:
    """Return the coordinates of a cell or a dot, which a scene numbers row by row."""
    row, col = divmod(place, scene.size.cols)
    return col, row


def _draw_board(axes: Axes, scene: Scene) -> None:
    """Draw the cells or dots, the pieces on them, and the links between them."""
    for place, owner in enumerate(scene.owners):
        x, y = _xy(scene, place)
        colour = INK if owner in (FREE, BLOCKED) else PLAYER_COLOURS[owner % len(PLAYER_COLOURS)]
        if scene.places == "cells":
            fill = INK if owner == BLOCKED else _EMPTY
            axes.add_patch(Rectangle((x - 0.48, y - 0.48), 0.96, 0.96, color=fill, linewidth=0))
        if owner >= 0 or (scene.places == "dots" and owner == FREE):
            axes.add_patch(Circle((x, y), _radius(scene, owner), color=colour, zorder=3))
    for place, letter in enumerate(scene.letters):
        axes.text(*_xy(scene, place), letter, color="white", fontsize=16, **_CENTRED)
    for first, second, player in scene.links:
        ends = np.transpose([_xy(scene, first), _xy(scene, second)])
        width = 7 if scene.places == "dots" else 36
        axes.plot(
            *ends,
            color=PLAYER_COLOURS[player % len(PLAYER_COLOURS)],
            linewidth=width,
            solid_capstyle="round",
        )


def _radius(scene: Scene, owner: int) -> float:
    """Return the radius of a piece in a cell, or of a dot, as a share of the grid's spacing."""
    if scene.places == "cells":
        return 0.36
    return 0.06 if owner == FREE else 0.11


def _colour_of(move: Move) -> str:
    if move.wins:
        return _WINNING
    return _DRAWING if move.result == "draw" else _LOSING


def _draw_move(axes: Axes, scene: Scene, move: Move, measure: str) -> None:
    """Draw a line over the places that a move takes, with the move's value on it."""
    if not (places := scene.moves.get(move.move)):
        return
    ends = np.array([_xy(scene, place) for place in places], float)
    colour = _colour_of(move)
    label = _label(move, measure)
    box = {
        "boxstyle": "round,pad=0.25",
        "facecolor": colour if move.wins else "white",
        "edgecolor": colour,
    }
    if letter := scene.drops.get(move.move):  # Several kinds may be dropped on one cell.
        kinds = sorted(set(scene.drops.values()))
        x, y = ends[0] + (0, 0.2 * ((len(kinds) - 1) / 2 - kinds.index(letter)))
        label = f"{letter} {label}"
    elif scene.moves_pieces and (way := ends[-1] - ends[0]).any():
        x, y = ends[0] + 0.36 * way / abs(way).max()  # This is the edge of its cell, on that side.
    else:
        axes.plot(*ends.T, "-" if move.wins else ":", color=colour, linewidth=1.2)
        # Two slopes cross in the middle of a cell, so each has its label nearer its left end.
        along = 0.3 if (ends[-1] != ends[0]).all() else 0.5
        x, y = ends[0] + along * (ends[-1] - ends[0])
    axes.text(x, y, label, color="white" if move.wins else colour, bbox=box, fontsize=8, **_CENTRED)


def _label(move: Move, measure: str) -> str:
    """Return a move's `measure` as short text, or only its result if that is not known."""
    value = getattr(move, measure)
    if value is None:
        return move.result or ("win" if move.wins else "loss")
    if measure == "winner":
        initials = str(value[:2].title())
        return f"{initials}!" if move.can_force == value else initials
    return str(value) if measure == "plies" else signed(value)
