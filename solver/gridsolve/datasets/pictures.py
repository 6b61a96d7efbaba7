"""Pictures of results, as PNG, SVG or PDF."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from gridsolve.core.size import Size, parse_size
from gridsolve.core.view import PLAYER_COLOURS
from gridsolve.datasets.outcomes import Outcome
from gridsolve.storage.directory import explaining_writes
from gridsolve.storage.lmdb_file import replacing

_STAMPS = {"svg": "Date", "pdf": "CreationDate", "png": "Software"}
_FIRST, _SECOND = PLAYER_COLOURS[:2]


def save(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower()[1:]
    # Without a date and with fixed ids, the same picture is the same file.
    metadata: dict[str, Any] = {_STAMPS[kind]: None}
    with explaining_writes(path.parent), replacing(path) as draft, matplotlib.rc_context({"svg.hashsalt": "gridsolve"}):
        figure.savefig(draft, format=kind, dpi=130, metadata=metadata, bbox_inches="tight", facecolor="white")


def winners(by_title: Mapping[str, Sequence[Outcome]]) -> Figure:
    """One chart for each game: the winner's initial on each size, with the margin where it is known."""
    figure = Figure((5.2 * len(by_title), 5.4))
    for axes, (title, outcomes) in zip(
        figure.subplots(1, len(by_title), squeeze=False)[0], by_title.items(), strict=True
    ):
        is_grid = "x" in outcomes[0].size
        sizes = [parse_size(outcome.size) if is_grid else Size(1, int(outcome.size)) for outcome in outcomes]
        rows, cols = (sorted(set(sides)) for sides in zip(*sizes, strict=True))
        legend = {}
        for size, outcome in zip(sizes, outcomes, strict=True):
            x, y = cols.index(size.cols), rows.index(size.rows)
            winner = (outcome.winner or ("first player" if outcome.wins else "second player")).capitalize()
            legend[f"{winner} wins"] = colour = _FIRST if outcome.wins else _SECOND
            axes.add_patch(Rectangle((x - 0.47, y - 0.47), 0.94, 0.94, color=colour, linewidth=0))
            margin = "" if outcome.margin is None else f" {outcome.margin:+}" if outcome.margin else " 0"
            axes.text(
                x,
                y,
                winner[0] + margin,
                ha="center",
                va="center",
                color="white",
                fontsize=min(10, 80 / len(cols)),
                weight="bold",
            )
        axes.set_xticks(range(len(cols)), [str(col) for col in cols])
        axes.set(xlim=(-0.5, len(cols) - 0.5), ylim=(len(rows) - 0.5, -0.5), aspect="equal")
        if is_grid:
            axes.set_yticks(range(len(rows)), [str(row) for row in rows])
            axes.set(xlabel="columns", ylabel="rows")
        else:
            axes.set(xlabel="size", yticks=[])
        has_margins = any(outcome.margin is not None for outcome in outcomes)
        axes.set_title(title + "\nWinner and margin, Flats minus Steeps" * has_margins, fontsize=11)
        _bare(axes, dict(sorted(legend.items())))
    return figure


def _bare(axes: Axes, legend: dict[str, str]) -> None:
    axes.set_frame_on(False)
    axes.tick_params(length=0)
    handles = [Patch(color=colour, label=label) for label, colour in legend.items()]
    # In font sizes and not as a share of the height, so that it clears the labels of a flat chart too.
    gap = 3.6 if axes.get_xlabel() else 2
    axes.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=gap, ncols=2, frameon=False)
