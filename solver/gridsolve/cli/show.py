"""The command that shows the winners by size, or one grid."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.ids import Options, Target
from gridsolve.core.parameters import read_assignments, read_params
from gridsolve.core.size import expand_sizes
from gridsolve.core.text import aligned, counted, plain
from gridsolve.errors import BadInput, NotSolved

if TYPE_CHECKING:
    from gridsolve.answers.legend import Legend
    from gridsolve.storage.place import Place

_PAIRS = 20
_WIDTH = 100
_LEAST_WIDTH = 40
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
    assigned: options.Set = None,
    data: options.Data = None,
    store: options.Store = None,
    json: options.Json = False,
) -> None:
    """Show the winners by grid size, or one grid's picture."""
    from gridsolve.games.abilities import TwoPiles
    from gridsolve.games.registry import entry_class, game_name
    from gridsolve.storage.place import Place

    entry, place = entry_class(game), Place.of(data, store)
    target = Target(
        game,
        sizes[0] if sizes else "",
        Options(grundy, misere, read_params(assigned)),
    )
    is_one_size = sizes is not None and len(sizes) == 1 and ".." not in plain(sizes[0])
    if pairs is not None:
        if not issubclass(entry, TwoPiles):
            raise BadInput(
                "Only games of two piles have safe pairs, "
                f"so --pairs does not apply to {game_name(game)}."
            )
        if sizes and not is_one_size:
            raise BadInput("--pairs takes one size, or none.")
        if not sizes:
            from gridsolve.answers.pairs import table_with_pairs

            target, is_one_size = table_with_pairs(place, target, entry, pairs), True

    with Terminal(json) as terminal:
        if not is_one_size:
            found = gridsolve.outcomes(
                game,
                sizes or None,
                misere=misere,
                params=read_assignments(assigned),
                data=data,
                store=store,
            )
            _show_winners(terminal, target, found, plot)
            _remark_on_unsolved(terminal, sizes, found)
        elif issubclass(entry, TwoPiles):
            _show_safe_squares(terminal, place, target, plot, _PAIRS if pairs is None else pairs)
        else:
            _show_start(terminal, place, target, plot)


def _show_winners(
    terminal: Terminal, target: Target, found: list["gridsolve.Outcome"], plot: Path | None
) -> None:
    from gridsolve.answers.positions import picture_path
    from gridsolve.answers.winners import legend_of

    path = plot and picture_path(plot)
    if not found:
        if path:
            raise NotSolved("No size of this game is solved yet, so there is nothing to draw.")
        return
    legend = legend_of(target.game, found, target.options.grundy)
    if path:
        from gridsolve.datasets import pictures

        pictures.save(pictures.winners([legend]), path)
    terminal.print_all(found, lambda _: winners_in_words(legend))


def _remark_on_unsolved(
    terminal: Terminal, sizes: list[str] | None, found: list["gridsolve.Outcome"]
) -> None:
    unsolved = len(set(expand_sizes(sizes))) - len(found) if sizes else 0
    if unsolved > 0:
        terminal.remark(
            f"Not solved yet: {counted(unsolved, 'size')}. "
            "`solve` and `prove` take the same ranges."
        )
    elif not found:
        terminal.remark("No size of this game is solved yet.")


def _show_safe_squares(
    terminal: Terminal, place: "Place", target: Target, plot: Path | None, most_pairs: int
) -> None:
    from gridsolve.answers.on_demand import open_or_solve
    from gridsolve.answers.positions import picture_path
    from gridsolve.games.abilities import TwoPiles
    from gridsolve.inventory.selection import table_to_read

    path, grundy = plot and picture_path(plot), target.options.grundy
    source = open_or_solve(table_to_read(place, target), True, terminal.progress)
    game = source.location.game
    assert isinstance(game, TwoPiles)
    with source.location.explaining_damage():
        squares = game.safe_squares(source.table)
        if path:
            from gridsolve.datasets import pictures

            pictures.save(squares.figure(grundy), path)
        safe = squares.pairs()
        grid = {"game": game.id.name, "size": game.id.size}
        fields = {**grid, "safe_pairs": len(safe), "pairs": safe[:most_pairs]}
        terminal.print(fields, lambda _: squares.text(most_pairs, grundy))


def _show_start(terminal: Terminal, place: "Place", target: Target, plot: Path | None) -> None:
    """Show the answer for a grid's start, and the verdict for each other player who may begin."""
    from gridsolve.answers.sources import answerer_for

    answerer = answerer_for(place, target, report=terminal.progress)
    oracle = gridsolve.Oracle(answerer)
    start = oracle.query()
    if plot:
        oracle.plot(start, plot)

    def in_words(_: object) -> str:
        paragraphs = [render.answer(start, oracle.board())]
        for first in answerer.game.rules.starters:
            if first != start.to_move:
                paragraphs.append(f"If {first.title()} begins: {oracle.assess(first=first).words}.")
        return "\n\n".join(paragraphs)

    terminal.print(start, in_words)


def winners_in_words(legend: "Legend") -> str:
    """Draw the chart of winners as text, in bands that each fit the terminal."""
    width = max(shutil.get_terminal_size((_WIDTH, 0)).columns, _LEAST_WIDTH)
    cells: dict[tuple[int, ...], str] = {}
    widths: dict[int, int] = {}
    for (row, col), outcome in legend.by_size.items():
        marks = legend.marks(outcome)
        note = f" ({marks})" if marks else ""
        cells[row, col] = legend.sign(outcome).text + legend.number(outcome) + note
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
