"""Draws a scene as a small SVG picture, for notebooks."""

from html import escape

from gridsolve.core.size import column_name
from gridsolve.core.view import BLOCKED, FREE, INK, PLAYER_COLOURS, Scene

_SPACING = 40
_EMPTY = "#eceff3"
# For cells and for dots: the radius of a player's piece, and the width of a link.
_RADII = {"cells": 14, "dots": 6}
_WIDTHS = {"cells": 28, "dots": 6}


def svg_of(scene: Scene) -> str:
    rows, cols = scene.size

    def centre(place: int) -> tuple[int, int]:
        row, col = divmod(place, cols)
        return (col + 1) * _SPACING + _SPACING // 4, (rows - row) * _SPACING - _SPACING // 4

    grounds = [_ground(scene, *centre(place), owner) for place, owner in enumerate(scene.owners)]
    links = [
        '<path d="M{} {}L{} {}" '.format(*centre(first), *centre(second))
        + f'stroke="{_colour(player)}" stroke-width="{_WIDTHS[scene.places]}"/>'
        for first, second, player in scene.links
    ]
    pieces = [
        _disc(*centre(place), _RADII[scene.places], _colour(owner))
        for place, owner in enumerate(scene.owners)
        if owner >= 0
    ]
    pieces += [
        _label(*centre(place), one, "white") for place, one in enumerate(scene.letters) if one
    ]
    width, height = (cols + 1) * _SPACING, (rows + 1) * _SPACING
    labels = [
        _label(centre(col)[0], height - _SPACING // 2, column_name(col)) for col in range(cols)
    ]
    # The pieces in hand stand beside the board, each player's in a column.
    for player, hand in enumerate(scene.hands):
        for number, letter in enumerate(hand):
            x, y = width + _SPACING // 2, _SPACING * 3 // 4 * (number + 1)
            pieces += [_disc(x, y, _RADII["cells"], _colour(player)), _label(x, y, letter, "white")]
        if hand:
            width += _SPACING
    labels += [_label(_SPACING // 2, centre(row * cols)[1], str(row + 1)) for row in range(rows)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="13" text-anchor="middle">'
        f'<rect width="{width}" height="{height}" fill="white"/>'
        f"{''.join([*grounds, *links, *pieces, *labels])}</svg>"
    )


def _ground(scene: Scene, x: int, y: int, owner: int) -> str:
    """Draw a cell, or a dot that is free."""
    if scene.places == "dots":
        return _disc(x, y, 3, INK) if owner == FREE else ""
    side = _SPACING - 2
    fill = INK if owner == BLOCKED else _EMPTY
    corner = f'x="{x - side // 2}" y="{y - side // 2}"'
    return f'<rect {corner} width="{side}" height="{side}" fill="{fill}"/>'


def _disc(x: int, y: int, radius: int, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}"/>'


def _label(x: int, y: int, text: str, colour: str = INK) -> str:
    return f'<text x="{x}" y="{y}" dy="0.35em" fill="{colour}">{escape(text)}</text>'


def _colour(player: int) -> str:
    return PLAYER_COLOURS[player % len(PLAYER_COLOURS)]
