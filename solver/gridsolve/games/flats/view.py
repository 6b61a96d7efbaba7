"""A position of Flats and Steeps as text, as a scene, and as numbers."""

import functools
import hashlib
from typing import Any

from gridsolve.core.size import Size, column_name
from gridsolve.core.view import BLOCKED, FREE, BoardView, Scene
from gridsolve.games.flats.board import SIGNS, Board

_FLATS, _STEEPS = ("───", "═══", "┄┄┄"), "│║┆"
_SLOPES = " ╱╲╳"  # by whether a cell has a rising slope, and twice whether it has a falling one
_FEATURES = {FREE: 0, 0: 1, 1: -1, 2: 2, BLOCKED: -2}


class FlatsView(BoardView[Board]):
    def draw(self, position: Board) -> str:
        """Flats's dots are F and its segments single lines. Steeps's are S and double, Slopes's D and dashed."""
        rows, cols = position.size
        signs, drawn = {FREE: "·", BLOCKED: " ", **dict(enumerate(SIGNS))}, position.drawn()
        owners, lines = _owners(position), []
        for row in reversed(range(rows)):
            line, below = f"{row + 1:>2}  ", "    "
            for dot in range(row * cols, (row + 1) * cols):
                inner = (dot + 1) % cols > 0
                flat, steep = (
                    drawn.get((dot, dot + 1)) if inner else None,
                    drawn.get((dot - cols, dot)),
                )
                slopes = inner and ((dot - cols, dot + 1) in drawn) + 2 * (
                    (dot, dot + 1 - cols) in drawn
                )
                line += signs[owners[dot]] + ("   " if flat is None else _FLATS[flat])
                below += f"{' ' if steep is None else _STEEPS[steep]} {_SLOPES[slopes]} "
            lines += [line, below] if row else [line]
        lines.append("    " + "".join(column_name(col).ljust(4) for col in range(cols)))
        return "\n".join(line.rstrip() for line in lines)

    def scene(self, position: Board) -> Scene:
        links = tuple((*segment, player) for segment, player in position.drawn().items())
        moves = {position.names[segment]: segment for segment in position.legal_segments()}
        return Scene(position.size, "dots", _owners(position), links, moves)

    def notes(self, position: Board) -> list[str]:
        return [
            f"Compensation {'left' if position.compensation_left else 'spent'}"
        ] * position.variant.compensation

    def features(self, position: Board) -> dict[str, Any]:
        drawn = position.drawn()
        return {
            "dots": [_FEATURES[owner] for owner in _owners(position)],
            "segments": [_FEATURES[drawn.get(segment, FREE)] for segment in position.names],
            "compensation_left": position.compensation_left,
        }

    def mirror_id(self, position: Board) -> str:
        drawn, mirrors, players = (
            position.drawn().items(),
            mirror_maps(position.size),
            range(len(position.dots)),
        )
        least: object = min(
            [
                sorted(sorted([image[a], image[b]]) for (a, b), by in drawn if by == player)
                for player in players
            ]
            for image in mirrors
        )
        if position.setup.text:  # its segments do not tell its dots or its mover
            owners = _owners(position)
            least = least, position.mover, min([owners[dot] for dot in image] for image in mirrors)
        return hashlib.blake2b(
            repr((least, position.compensation_left)).encode(), digest_size=12
        ).hexdigest()


@functools.cache
def mirror_maps(size: Size) -> list[list[int]]:
    """Where each dot goes in each of the four mirror images, the identity first."""
    rows, cols = range(size.rows), range(size.cols)
    return [
        [row * size.cols + col for row in down for col in across]
        for across in (cols, cols[::-1])
        for down in (rows, rows[::-1])
    ]


def _owners(board: Board) -> tuple[int, ...]:
    masks = (*enumerate(board.dots), (BLOCKED, board.setup.holes))
    return tuple(
        next((owner for owner, mask in masks if mask >> dot & 1), FREE)
        for dot in range(board.size.cells)
    )
