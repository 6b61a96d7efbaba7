"""Pictures of results, as PNG, SVG or PDF."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.text import Text

from gridsolve.answers.legend import Band, Legend, Sign
from gridsolve.core.text import escaped
from gridsolve.core.view import PLAYER_COLOURS
from gridsolve.errors import BadInput
from gridsolve.storage.disk.access import explaining_writes
from gridsolve.storage.disk.removal import replacing

_STAMPS = {"svg": "Date", "pdf": "CreationDate", "png": "Software"}
MOST_SIZES = 2000
_BAND_COLUMNS = 20
_CELL_INCHES, _GAP_INCHES, _KEY_INCHES = 0.6, 0.7, 4.2
_BY_TURN, _NO_WINNER = ("#1a7f4b", "#7a4fb0"), "#6b7280"


def save(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower()[1:]
    for text in figure.findobj(Text):
        text.set_text(escaped(text.get_text()))  # SVG cannot hold control characters.
    # Without a date and with fixed ids, the same picture is the same file.
    metadata: dict[str, Any] = {_STAMPS[kind]: None}
    with (
        explaining_writes(path.parent),
        replacing(path) as draft,
        matplotlib.rc_context({"svg.hashsalt": "gridsolve"}),
    ):
        figure.savefig(
            draft, format=kind, dpi=130, metadata=metadata, bbox_inches="tight", facecolor="white"
        )


def winners(legends: Sequence[Legend]) -> Figure:
    """One chart for each game: the winner's sign on each size, with its number. A wide one is cut into bands."""
    if (most := max(len(legend.by_size) for legend in legends)) > MOST_SIZES:
        raise BadInput(
            f"A picture takes up to {MOST_SIZES:,} sizes, not {most:,}. Give a range, such as 1..8x1..30."
        )
    figure, left = (
        Figure((1, 1)),
        0.0,
    )  # so that places are in inches; saving crops it to what is drawn
    for legend in legends:
        bands = [*legend.bands({col: 1 for _, col in legend.by_size}, _BAND_COLUMNS)]
        top, charts = 0.0, []
        for band in bands:
            top -= len(band.rows) * _CELL_INCHES
            charts.append(
                figure.add_axes(
                    (left, top, len(band.cols) * _CELL_INCHES, len(band.rows) * _CELL_INCHES)
                )
            )
            _draw_band(charts[-1], legend, band)
            top -= _GAP_INCHES
        charts[0].set_title(f"Who wins {legend.game}", fontsize=12, loc="left")
        _draw_key(charts[-1], legend)
        left += max(_KEY_INCHES, *(len(band.cols) * _CELL_INCHES for band in bands)) + _GAP_INCHES
    return figure


def _colour(sign: Sign, legend: Legend) -> str:
    if sign.player is None:
        return _NO_WINNER
    has_names = any(not other.is_by_turn and other.player is not None for other in legend.signs())
    colours = _BY_TURN if sign.is_by_turn and has_names else PLAYER_COLOURS
    return colours[sign.player % len(colours)]


def _draw_band(axes: Axes, legend: Legend, band: Band) -> None:
    colours = {sign: _colour(sign, legend) for sign in legend.signs()}
    for (y, row), (x, col) in itertools.product(enumerate(band.rows), enumerate(band.cols)):
        if outcome := legend.by_size.get((row, col)):
            sign = legend.sign(outcome)
            axes.add_patch(
                Rectangle((x - 0.47, y - 0.47), 0.94, 0.94, color=colours[sign], linewidth=0)
            )
            label = f"{sign.text} {legend.number(outcome)}".strip()
            size = min(10, 50 / len(label))
            axes.text(
                x, y, label, ha="center", va="center", color="white", fontsize=size, weight="bold"
            )
            if marks := legend.marks(outcome).replace("p", ""):
                axes.text(
                    x + 0.42, y + 0.42, marks, ha="right", va="bottom", color="white", fontsize=7
                )
    axes.set_xticks(range(len(band.cols)), [str(col) for col in band.cols])
    axes.set_yticks(
        range(len(band.rows) * legend.is_grid), [str(row) for row in band.rows if legend.is_grid]
    )
    axes.set(xlim=(-0.5, len(band.cols) - 0.5), ylim=(len(band.rows) - 0.5, -0.5))
    axes.set(xlabel="columns" if legend.is_grid else "size", ylabel="rows" * legend.is_grid)
    axes.set_frame_on(False)
    axes.tick_params(length=0, labelsize=min(10, 55 / len(str(band.cols[-1]))))


def _draw_key(axes: Axes, legend: Legend) -> None:
    handles = [
        Patch(color=_colour(sign, legend), label=f"{sign.text}: {sign.meaning}")
        for sign in legend.signs()
    ]
    notes = filter(
        None, [legend.starter_in_words(), legend.number_in_words(), *legend.marks_in_words("p")]
    )
    handles += [Patch(color="none", label=note) for note in notes]
    # Half an inch, as a share of the height, clears the labels of a flat chart too.
    below = 0, -0.5 / axes.get_position().height
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=below, frameon=False, fontsize=9)
