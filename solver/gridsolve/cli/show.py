"""The command that shows the winners by size, or one grid."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

import gridsolve
from gridsolve.cli import options, render
from gridsolve.cli.terminal import Terminal
from gridsolve.core.text import aligned, signed


def show(
    game: options.Game,
    size: options.AnySize = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it, as PNG or SVG.")] = None,
    pairs: Annotated[int, typer.Option(metavar="N", min=0, help="How many of Wythoff's safe pairs to list.")] = 20,
    grundy: options.Grundy = False,
    data: options.Data = None,
    json: options.Json = False,
) -> None:
    """Show the winners by grid size, or one grid's picture."""
    with Terminal(json) as terminal:
        if size is None:
            if plot:
                gridsolve.plot_outcomes([game], plot, data=data)
            terminal.print_all(found := gridsolve.outcomes(game, data=data), _outcomes_in_words)
            if not found:
                terminal.remark("No size of this game is solved yet.")
            return
        table = gridsolve.open_table(game, size, grundy=grundy, data=data, progress=terminal.progress)
        if plot:
            table.plot(plot, grundy=grundy)
        if squares := table._safe_squares:
            safe = table.safe_pairs()
            fields = {"game": table.game, "size": table.size, "safe_pairs": len(safe), "pairs": safe[:pairs]}
            terminal.print(fields, lambda _: squares.text(pairs, grundy))
        else:
            terminal.print(table.query(), lambda start: render.answer(start, table.board()))


def _outcomes_in_words(found: Sequence["gridsolve.Outcome"]) -> str:
    def cell(outcome: gridsolve.Outcome) -> str:
        winner = outcome.winner[0].upper() if outcome.winner else "1st" if outcome.wins else "2nd"
        marks = "s" * (outcome.method == "search") + "p" * outcome.published
        return " ".join(
            filter(None, [winner + ("" if outcome.margin is None else signed(outcome.margin)), marks and f"({marks})"])
        )

    by_size = {tuple(map(int, outcome.size.split("x"))): outcome for outcome in found}
    if len(next(iter(by_size))) == 1:
        rows = [["size", "winner"], *([outcome.size, cell(outcome)] for outcome in found)]
    else:
        heights, widths = (sorted(set(sides)) for sides in zip(*by_size, strict=True))
        rows = [["rows\\cols", *map(str, widths)]]
        rows += [[str(r), *(cell(by_size[r, c]) if (r, c) in by_size else "" for c in widths)] for r in heights]
    names = sorted(
        {f"{outcome.winner[0].upper()}: {outcome.winner.title()} wins" for outcome in found if outcome.winner}
    )
    key = "; ".join(names or ["1st, 2nd: the player who wins"])
    key += ", with the margin (Flats minus Steeps)." if any(outcome.margin is not None for outcome in found) else "."
    key += "\n(s): by search." * any(outcome.method == "search" for outcome in found)
    key += "\n(p): published with gridsolve, not computed here." * any(outcome.published for outcome in found)
    return f"Who wins {found[0].game}\n\n{aligned(rows)}\n\n{key}"
