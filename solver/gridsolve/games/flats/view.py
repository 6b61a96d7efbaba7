"""Shows a position of Flats and Steeps: as text, as a scene for the web, and as numbers."""

import functools
import hashlib
from typing import Any

import numpy as np

from gridsolve.core.notation import Direction, Pair, pair_directions
from gridsolve.core.size import Size, column_name
from gridsolve.core.text import signed
from gridsolve.core.view import BLOCKED, FREE, BoardView, Planes, Scene
from gridsolve.games.flats.board import SIGNS, Board
from gridsolve.games.flats.definitions import COMPENSATION_IN_WORDS, FLATS, SLOPES, STEEPS

_DOT_SIGNS = {FREE: "·", BLOCKED: " ", **dict(enumerate(SIGNS))}
_FLAT_LINES = {FREE: "   ", FLATS: "───", STEEPS: "═══", SLOPES: "┄┄┄"}
_STEEP_LINES = {FREE: " ", FLATS: "│", STEEPS: "║", SLOPES: "┆"}
_SLOPE_LINES = {(False, False): " ", (True, False): "╱", (False, True): "╲", (True, True): "╳"}
"""These go by whether a cell has a rising slope, and whether it has a falling one."""
_FEATURES = {FREE: 0, FLATS: 1, STEEPS: -1, SLOPES: 2, BLOCKED: -2}
_MARGIN = "    "


class FlatsView(BoardView[Board]):
    def draw(self, position: Board) -> str:
        """Return the position as text.

        Flats has dots F and single lines, Steeps has S and double lines, and Slopes D and dashes.
        """
        rows, cols = position.size
        owners = _owners(position)
        drawn = position.drawn()
        lines = []
        for row in reversed(range(rows)):
            dots = range(row * cols, (row + 1) * cols)
            lines.append(f"{row + 1:>2}  " + _row_of_dots(dots, owners, drawn))
            if row:
                lines.append(_MARGIN + _row_below(dots, drawn))
        lines.append(_MARGIN + "".join(column_name(col).ljust(4) for col in range(cols)))
        return "\n".join(line.rstrip() for line in lines)

    def scene(self, position: Board) -> Scene:
        links = tuple((*segment, player) for segment, player in position.drawn().items())
        moves = {position.names[segment]: segment for segment in position.legal_segments()}
        last = position.segments[-1] if position.segments else ()
        return Scene(position.size, "dots", _owners(position), links, moves, last=last)

    def notes(self, position: Board) -> list[str]:
        if not position.variant.compensation:
            return []
        return ["Compensation left" if position.compensation_left else "Compensation spent"]

    def explanations(self, position: Board) -> list[str]:
        sentences = []
        if position.variant.compensation:
            sentences.append(COMPENSATION_IN_WORDS)
        if position.setup.holes:
            sentences.append("A missing dot is a hole, at which no segment may end.")
        if position.setup.text and len(position.dots) == 2:
            least = signed(position.winning_margin)
            sentences.append(f"From this diagram, Flats wins with a margin of {least} or more.")
        return sentences

    def diagram_signs(self, position: Board) -> dict[str, int]:
        owners = FREE, *range(len(position.dots)), BLOCKED
        return dict(zip(position.drawings.signs.upper(), owners, strict=True))

    def features(self, position: Board) -> dict[str, Any]:
        drawn = position.drawn()
        return {
            "dots": [_FEATURES[owner] for owner in _owners(position)],
            "segments": [_FEATURES[drawn.get(segment, FREE)] for segment in position.names],
            "compensation_left": position.compensation_left,
        }

    def planes(self, position: Board) -> Planes:
        """Each player has planes for their dots, for each direction of segment, and for their turn.

        A segment is marked at its first dot. Last come the holes, and the compensation.
        """
        has_slopes = position.variant.has_slopes
        kinds = [*Direction] if has_slopes else [Direction.FLAT, Direction.STEEP]
        directions = pair_directions(position.size, has_slopes)
        owners = np.array(_owners(position))

        by_player = np.zeros((len(position.dots), 2 + len(kinds), len(owners)), np.float32)
        for player, planes in enumerate(by_player):
            planes[0] = owners == player
            planes[-1] = player == position.mover
        for segment, player in position.drawn().items():
            by_player[player, 1 + kinds.index(directions[segment]), segment[0]] = 1
        common = [owners == BLOCKED, np.full(len(owners), position.compensation_left)]
        return np.vstack([*by_player, *common], dtype=np.float32).reshape(-1, *position.size)

    def mirror_id(self, position: Board) -> str:
        """Return a hash of the position's least image, which all its mirror images share."""
        mirrors = mirror_maps(position.size)
        drawn = position.drawn()
        players = len(position.dots)
        least: object = min(_mirrored_segments(drawn, players, mirror) for mirror in mirrors)
        if position.setup.text:  # A diagram's segments do not tell its dots or its mover.
            owners = _owners(position)
            least_owners = min([owners[dot] for dot in mirror] for mirror in mirrors)
            least = least, position.mover, least_owners
        text = repr((least, position.compensation_left))
        return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


@functools.cache
def mirror_maps(size: Size) -> list[list[int]]:
    """Return where each dot goes in each of the four mirrors, the identity first."""
    rows = range(size.rows)
    cols = range(size.cols)
    return [
        [row * size.cols + col for row in row_order for col in col_order]
        for col_order in (cols, cols[::-1])
        for row_order in (rows, rows[::-1])
    ]


def _mirrored_segments(
    drawn: dict[Pair, int], players: int, mirror: list[int]
) -> list[list[list[int]]]:
    """Return each player's segments as a mirror shows them, in order."""
    segments: list[list[list[int]]] = [[] for _ in range(players)]
    for (first, second), player in drawn.items():
        segments[player].append(sorted([mirror[first], mirror[second]]))
    return [sorted(own) for own in segments]


def _row_of_dots(dots: range, owners: tuple[int, ...], drawn: dict[Pair, int]) -> str:
    """Draw one row of dots, with the flats between them."""
    text = ""
    for dot in dots[:-1]:
        text += _DOT_SIGNS[owners[dot]] + _FLAT_LINES[drawn.get((dot, dot + 1), FREE)]
    return text + _DOT_SIGNS[owners[dots[-1]]]


def _row_below(dots: range, drawn: dict[Pair, int]) -> str:
    """Draw the steeps and slopes between one row of dots and the row below it."""
    text = ""
    for dot in dots:
        below = dot - len(dots)
        text += _STEEP_LINES[drawn.get((below, dot), FREE)]
        if dot != dots[-1]:
            rising = (below, dot + 1) in drawn
            falling = (dot, below + 1) in drawn
            text += f" {_SLOPE_LINES[rising, falling]} "
    return text


def _owners(board: Board) -> tuple[int, ...]:
    """Return for each dot its player, or FREE, or BLOCKED if it is a hole."""
    masks = (*enumerate(board.dots), (BLOCKED, board.setup.holes))
    return tuple(
        next((owner for owner, mask in masks if (mask >> dot) & 1), FREE)
        for dot in range(board.size.cells)
    )
