"""A position as text."""

from gridsolve.core.size import column_name
from gridsolve.games.flats.board import Board

_DOTS, _FLATS, _STEEPS = "FS", ("───", "═══"), "│║"


def draw(board: Board) -> str:
    """Flats's dots are F and its segments single lines. Steeps's are S and double lines."""
    rows, cols = board.size
    owners = {segment: turn % 2 for turn, segment in enumerate(board.segments)}
    lines = []
    for row in reversed(range(rows)):
        line, below = f"{row + 1:>2}  ", "    "
        for dot in range(row * cols, (row + 1) * cols):
            line += next((_DOTS[player] for player in (0, 1) if board.dots[player] >> dot & 1), "·")
            flat, steep = owners.get((dot, dot + 1)) if cols > 1 else None, owners.get((dot - cols, dot))
            line += "   " if flat is None else _FLATS[flat]
            below += (" " if steep is None else _STEEPS[steep]) + "   "
        lines += [line, below] if row else [line]
    lines.append("    " + "".join(column_name(col).ljust(4) for col in range(cols)))
    return "\n".join(line.rstrip() for line in lines)
