"""The command that shows the winners by size, or one grid."""

import bisect
import shutil
import sys
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.ids import WHOLE, options_of
from gridsolve.core.size import expand_sizes
from gridsolve.core.text import aligned, counted, plain
from gridsolve.errors import BadInput, NotSolved

if TYPE_CHECKING:
    from gridsolve.datasets.legend import Legend

_PAIRS, _WIDTH, _LEAST_WIDTH = 20, 100, 40
_MOST_PAIRS = 10**100
"""Far past any table, and short enough to print."""
_CORNER = "rows\\cols"


def show(
    game: options.Game,
    sizes: options.Sizes = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also draw it, as PNG, SVG or PDF.")
    ] = None,
    pairs: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help=f"How many safe pairs to list. By default {_PAIRS}."),
    ] = None,
    grundy: options.Grundy = False,
    misere: options.Misere = False,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """Show the winners by grid size, or one grid's picture."""
    from gridsolve.games.registry import entry_class, game_name

    with Terminal(json) as terminal:
        size_for_pairs = entry_class(game).size_for_pairs(min(pairs or 0, _MOST_PAIRS))
        if pairs is not None and not size_for_pairs:
            raise BadInput(
                f"Only games of two piles have safe pairs, so --pairs does not apply to {game_name(game)}."
            )
        if pairs is not None and not sizes:
            sizes = [_size_with_pairs(game, size_for_pairs or "", grundy, data, store)]
        which: dict[str, Any] = {"misere": misere, "data": data, "store": store}
        if not sizes or len(sizes) > 1 or ".." in plain(sizes[0]):
            if pairs is not None:
                raise BadInput("--pairs takes one size, or none.")
            _show_winners(terminal, game, sizes or None, plot, grundy, which)
        elif size_for_pairs:
            table = gridsolve.open_table(
                game, sizes[0], grundy=grundy, progress=terminal.progress, **which
            )
            _show_safe_squares(terminal, table, plot, _PAIRS if pairs is None else pairs, grundy)
        else:
            grid = gridsolve.open_grid(
                game, sizes[0], grundy=grundy, progress=terminal.progress, **which
            )
            start = grid.query()
            if plot:
                grid.plot(start, plot)
            terminal.print(
                start, lambda _: render.answer(start, grid.board()) + _other_starters(grid, start)
            )


def _show_winners(
    terminal: Terminal,
    game: str,
    sizes: list[str] | None,
    plot: Path | None,
    grundy: bool,
    which: dict[str, Any],
) -> None:
    from gridsolve.api.winners import draw_winners, legend_of

    found = gridsolve.outcomes(game, sizes, **which)
    legends = [legend_of(game, found, grundy)] if found else []
    if plot:
        draw_winners(legends, plot)
    terminal.print_all(found, lambda _: winners_in_words(legends[0]))
    if sizes and (unknown := len({*expand_sizes(sizes)}) - len(found)) > 0:
        terminal.remark(
            f"Not solved yet: {counted(unknown, 'size')}. `solve` and `prove` take the same ranges."
        )
    elif not found:
        terminal.remark("No size of this game is solved yet.")


def _size_with_pairs(
    game: str, least: str, grundy: bool, data: Path | None, store: str | None
) -> str:
    """The least size that has the pairs if its table is here or tiny, and else that of the next table here."""
    from gridsolve.answers.outcomes import sides_of

    _require_table_for_pairs(game, least, grundy)
    with suppress(NotSolved):
        return gridsolve.open_table(game, least, grundy=grundy, data=data, store=store).size
    solved = gridsolve.outcomes(game, data=data, store=store, published=False)
    fitting = [one for one in solved if min(sides_of(one.size)) >= max(sides_of(least))]
    return next((one.size for one in fitting if one.grundy is not None or not grundy), least)


def _require_table_for_pairs(game: str, size: str, grundy: bool) -> None:
    """Refuse a size past the game's limit by the option that led to it."""
    if not _can_have_table(game, size, grundy):
        from gridsolve.games.registry import entry_class

        def is_too_many(count: int) -> bool:
            return not _can_have_table(game, entry_class(game).size_for_pairs(count) or "", grundy)

        most = bisect.bisect_left(range(sys.maxsize), True, key=is_too_many) - 1
        table = "table with Grundy values" if grundy else "table"
        raise BadInput(f"--pairs may be at most {most:,}, the safe pairs of the largest {table}.")


def _can_have_table(game: str, size: str, grundy: bool) -> bool:
    from gridsolve.games.registry import open_game

    try:
        return not open_game(game, size, options_of(grundy)).new_encoding(WHOLE).past_limit
    except BadInput:
        return False


def _show_safe_squares(
    terminal: Terminal, table: "gridsolve.Table", plot: Path | None, most: int, grundy: bool
) -> None:
    if plot:
        table.plot(plot, grundy=grundy)
    safe = table.safe_pairs()
    fields = {"game": table.game, "size": table.size, "safe_pairs": len(safe), "pairs": safe[:most]}
    terminal.print(fields, lambda _: table.safe_squares_in_words(most, grundy))


def _other_starters(grid: "gridsolve.Oracle", start: "gridsolve.Answer") -> str:
    others = [first for first in grid.entry.rules.starters if first != start.to_move]
    return "".join(
        f"\n\nIf {first.title()} begins: {grid.assess(first=first).words}." for first in others
    )


def winners_in_words(legend: "Legend") -> str:
    width = max(shutil.get_terminal_size((_WIDTH, 0)).columns, _LEAST_WIDTH)
    cells: dict[tuple[int, ...], str] = {}
    widths: dict[int, int] = {}
    for (row, col), outcome in legend.by_size.items():
        marks = legend.marks(outcome)
        cells[row, col] = (
            legend.sign(outcome).text + legend.number(outcome) + f" ({marks})" * bool(marks)
        )
        widths[col] = max(widths.get(col, 0), 2 + len(cells[row, col]), 2 + len(str(col)))
    charts = []
    for rows, cols in legend.bands(widths, width - len(_CORNER)):
        lines = [[_CORNER if legend.is_grid else "size", *map(str, cols)]]
        lines += [
            [str(row) if legend.is_grid else "winner", *(cells.get((row, col), "") for col in cols)]
            for row in rows
        ]
        charts.append(aligned(lines))
    signs = "; ".join(f"{sign.text}: {sign.meaning}" for sign in legend.signs())
    notes = filter(
        None, [signs, legend.starter_in_words(), legend.number_in_words(), *legend.marks_in_words()]
    )
    key = "\n".join(textwrap.fill(f"{note}.", width) for note in notes)
    return "\n\n".join([f"Who wins {legend.game}", *charts, key])
