"""Results in words, as far as several commands share them."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gridsolve.core.text import counted

if TYPE_CHECKING:
    import gridsolve

_MOVES_SHOWN, _VALUES_SHOWN, _LINE_SHOWN = 120, 24, 40


def duration(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.1f} s"


def amount(number: float) -> str:
    if number >= 1e15:
        return f"{number:.1e}"
    for unit, size in (("trillion", 1e12), ("billion", 1e9), ("million", 1e6)):
        if number >= size:
            return f"{number / size:.1f} {unit}"
    return f"{number:,.0f}"


def listed(moves: Sequence[str], most: int) -> str:
    return " ".join(moves[:most]) + (
        f" ... and {len(moves) - most:,} more" if len(moves) > most else ""
    )


def solved_in_words(solved: gridsolve.Solved) -> str:
    which = " misère" * bool(solved.misere) + f" from {solved.start}" * bool(solved.start)
    which += "" if solved.depth is None else f" to depth {solved.depth}"
    sentence = (
        solved.words
        if solved.start
        else solved.words.replace("The player to move", "The first player")
    )
    lines = [f"{solved.game} {solved.size}{which}: {sentence}."]
    if solved.starter:
        lines.append(f"  {solved.starter.title()} moves first.")
    if solved.depth != 0:
        whose = "Winning moves for the player to move" if solved.start else "Winning first moves"
        lines.append(f"  {whose}: {listed(solved.winning_moves, 40) or 'none'}")
    took = "already solved" if solved.already_solved else f"solved in {duration(solved.seconds)}"
    if solved.adopted:
        took = "adopted from an earlier table, which was checked in full"
    lines.append(f"  {counted(solved.states, 'state')}, {took}, digest {solved.digest}")
    if solved.parallelism:
        lines.append(f"  Work ÷ longest chain: {solved.parallelism:g}")
    return "\n".join(lines + [f"  Parquet in {solved.exported_to}"] * bool(solved.exported_to))


def answer(found: gridsolve.Answer, board: str) -> str:
    is_over = not found.moves and not found.pieces
    turn = (
        "The game is over. "
        if is_over
        else f"{found.to_move.title()} to move. "
        if found.to_move
        else ""
    )
    lines = [
        f"{found.game} {found.size}  {found.position}".rstrip(),
        "",
        *([board, ""] if board else []),
    ]
    lines.append(f"{turn}{found.words}.")
    if found.grundy is not None:
        lines.append(f"Its Grundy value is {found.grundy}.")
    if found.moves:
        line = found.best_line or ()
        goes_on = len(line) > _LINE_SHOWN or len(line) < (found.plies or 0)
        best_line = _wrapped("Best line: ", " ".join(line[:_LINE_SHOWN]) + " ..." * goes_on)
        if found.best_move is None:
            best_line = (
                "Search has not settled how long each line lasts, so no move is known to be best."
            )
        lines += [
            "",
            *moves_by_value([(move.move, move.words) for move in found.moves]),
            "",
            best_line,
        ]
    if found.method != "table":
        lines.append(f"By {found.method}.")
    elif found.rests_on:
        lines.append(f"By a table of openings, which rests on {found.rests_on}.")
    return "\n".join(lines + [f"  {one}" for one in found.pieces or ()])


def moves_by_value(moves: Sequence[tuple[str, str]]) -> list[str]:
    """One line for each value, from each move's name and words."""
    groups: dict[str, list[str]] = {}
    for name, words in moves[:_MOVES_SHOWN]:
        if words in groups or len(groups) < _VALUES_SHOWN:
            groups.setdefault(words, []).append(name)
    width, unshown = max(map(len, groups)), len(moves) - sum(map(len, groups.values()))
    lines = [_wrapped(f"  {label:<{width}}  ", " ".join(names)) for label, names in groups.items()]
    return lines + [f"  ... and {counted(unshown, 'more move')}; --json lists all"] * bool(unshown)


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent=label, subsequent_indent=" " * len(label), break_on_hyphens=False
    )
