"""Results in words, as far as several commands share them."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gridsolve.core.parameters import with_params
from gridsolve.core.text import counted
from gridsolve.search.results import Proof, ProvedMove

if TYPE_CHECKING:
    import gridsolve

_MOVES_SHOWN = 120
_VALUES_SHOWN = 24
_LINE_SHOWN = 40
_FIRST_MOVES_SHOWN = 40
_WORTH_MORE_CORES_SECONDS = 60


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
    rest = f" ... and {len(moves) - most:,} more" if len(moves) > most else ""
    return " ".join(moves[:most]) + rest


def which_table(table: gridsolve.Solved | gridsolve.Published) -> str:
    """Return the words that follow a size, to tell a table from the others of its grid."""
    words = with_params(table.params)
    if table.misere:
        words += " misère"
    if table.start:
        words += f" from {table.start}"
    if table.depth is not None:
        words += f" to depth {table.depth}"
    return words


def run_in_words(result: gridsolve.Solved | Proof) -> str:
    return _proof_in_words(result) if isinstance(result, Proof) else _solved_in_words(result)


def _solved_in_words(solved: gridsolve.Solved) -> str:
    verdict = solved.words if solved.start else solved.words_about("The first player")
    lines = [f"{solved.game} {solved.size}{which_table(solved)}: {verdict}."]
    if solved.starter:
        lines.append(f"  {solved.starter.title()} moves first.")
    if solved.depth != 0:
        whose = "Winning moves for the player to move" if solved.start else "Winning first moves"
        lines.append(f"  {whose}: {listed(solved.winning_moves, _FIRST_MOVES_SHOWN) or 'none'}")
    if solved.adopted:
        took = "adopted from an earlier table, which was checked in full"
    elif solved.already_solved:
        took = "already solved"
    else:
        took = f"solved in {duration(solved.seconds)}"
    lines.append(f"  {counted(solved.states, 'state')}, {took}, digest {solved.digest}")
    if solved.parallelism and solved.seconds >= _WORTH_MORE_CORES_SECONDS:
        lines.append(f"  Up to {counted(round(solved.parallelism), 'core')} would help.")
    if solved.exported_to:
        lines.append(f"  Parquet in {solved.exported_to}")
    return "\n".join(lines)


def _proof_in_words(proof: Proof) -> str:
    if proof.size is None:
        moves = [f"  Leave {one.move}" for one in proof.moves or ()]
        return "\n".join([f"{proof.words}, by the golden ratio.", *moves])
    lines = [proof.headline]
    if proof.starter:
        lines.append(f"  {proof.starter.title()} moves first.")
    if proof.grundy is not None:
        lines.append(f"  Its Grundy value is {proof.grundy}.")
    if proof.moves:
        lines += moves_by_value([(move.move, _move_in_words(move)) for move in proof.moves])
    elif proof.move:
        lines.append(f"  A winning move: {proof.move}")
    nodes = counted(proof.nodes, "node") if proof.nodes else "with no new nodes"
    lines.append(f"  By {proof.method}, {nodes}{':' if proof.pieces else '.'}")
    lines += [f"    {piece}" for piece in proof.pieces or ()]
    if proof.nodes_of_all_runs and proof.seconds_of_all_runs is not None:
        cost = counted(proof.nodes_of_all_runs, "node"), duration(proof.seconds_of_all_runs)
        lines.append("  With its earlier runs, it took {} and {}.".format(*cost))
    if proof.certificate:
        lines.append(f"  The certificate {proof.certificate} has passed the checker.")
    return "\n".join(lines)


def _move_in_words(move: ProvedMove) -> str:
    return move.words if move.grundy is None else f"{move.words}, Grundy value {move.grundy}"


def answer(found: gridsolve.Answer, board: str) -> str:
    lines = [f"{found.game} {found.size}{with_params(found.params)}  {found.position}".rstrip(), ""]
    if board:
        lines += [board, ""]
    lines.append(f"{_turn(found)}{found.words}.")
    if found.grundy is not None:
        lines.append(f"Its Grundy value is {found.grundy}.")
    if found.moves:
        moves = [(move.move, move.words) for move in found.moves]
        moves += [(move, "not settled") for move in found.open_moves or ()]
        lines += ["", *moves_by_value(moves), "", _best_line(found)]
    if found.method != "table":
        lines.append(f"By {found.method}.")
    elif found.rests_on:
        lines.append(f"By a table of openings, which rests on {found.rests_on}.")
    lines += [f"  {piece}" for piece in found.pieces or ()]
    return "\n".join(lines)


def _turn(found: gridsolve.Answer) -> str:
    if not found.moves and not found.pieces:
        return "The game is over. "
    return f"{found.to_move.title()} to move. " if found.to_move else ""


def _best_line(found: gridsolve.Answer) -> str:
    if found.best_move is None:
        return "Search has not settled how long each line lasts, so no move is known to be best."
    line = found.best_line or ()
    goes_on = len(line) > _LINE_SHOWN or len(line) < (found.plies or 0)
    return _wrapped("Best line: ", " ".join(line[:_LINE_SHOWN]) + (" ..." if goes_on else ""))


def moves_by_value(moves: Sequence[tuple[str, str]]) -> list[str]:
    """Take each move's name and its value in words, and return one line for each value."""
    groups: dict[str, list[str]] = {}
    for name, words in moves[:_MOVES_SHOWN]:
        if words in groups or len(groups) < _VALUES_SHOWN:
            groups.setdefault(words, []).append(name)
    width, unshown = max(map(len, groups)), len(moves) - sum(map(len, groups.values()))
    lines = [_wrapped(f"  {label:<{width}}  ", " ".join(names)) for label, names in groups.items()]
    if unshown:
        lines.append(f"  ... and {counted(unshown, 'more move')}; --json lists all")
    return lines


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent=label, subsequent_indent=" " * len(label), break_on_hyphens=False
    )
