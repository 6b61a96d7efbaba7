"""Draws charts of who wins each size of a game, and saves any figure as PNG, SVG or PDF."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.text import Text

from gridsolve.answers.legend import PUBLISHED_MARK, Band, Legend, Sign
from gridsolve.core.text import escaped
from gridsolve.core.view import PLAYER_COLOURS
from gridsolve.errors import BadInput
from gridsolve.storage.disk.access import explaining_writes
from gridsolve.storage.disk.removal import replacing

_STAMPS = {"svg": "Date", "pdf": "CreationDate", "png": "Software"}
"""For each kind of file, the field of its metadata that would differ from run to run."""
MOST_SIZES = 2000
_BAND_COLUMNS = 20
_CELL_INCHES = 0.6
_GAP_INCHES = 0.7
_KEY_INCHES = 4.2
_BY_TURN = "#1a7f4b", "#7a4fb0"
_NO_WINNER = "#6b7280"


def save(figure: Figure, path: Path) -> None:
    """Write a figure to a file, of the kind that the path's suffix names."""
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
    """Draw one chart for each game, with the winner's sign and the number on each size.

    The charts stand side by side. A wide one is cut into bands, one below another.
    """
    if (most := max(len(legend.by_size) for legend in legends)) > MOST_SIZES:
        raise BadInput(
            f"A picture takes up to {MOST_SIZES:,} sizes, not {most:,}. "
            "Give a range, such as 1..8x1..30."
        )
    # On a figure of one square inch, places are in inches. Saving crops it to what is drawn.
    figure = Figure((1, 1))
    left = 0.0
    for legend in legends:
        bands = [*legend.bands({col: 1 for _, col in legend.by_size}, _BAND_COLUMNS)]
        charts = []
        top = 0.0
        for band in bands:
            width = len(band.cols) * _CELL_INCHES
            height = len(band.rows) * _CELL_INCHES
            bottom = top - height
            charts.append(figure.add_axes((left, bottom, width, height)))
            _draw_band(charts[-1], legend, band)
            top = bottom - _GAP_INCHES
        charts[0].set_title(f"Who wins {legend.game}", fontsize=12, loc="left")
        _draw_key(charts[-1], legend)
        left += max(_KEY_INCHES, *(len(band.cols) * _CELL_INCHES for band in bands)) + _GAP_INCHES
    return figure


def _colour(sign: Sign, legend: Legend) -> str:
    """Return a sign's colour. Wins by turn get their own where wins by name also occur."""
    if sign.player is None:
        return _NO_WINNER
    has_names = any(not other.is_by_turn and other.player is not None for other in legend.signs())
    colours = _BY_TURN if sign.is_by_turn and has_names else PLAYER_COLOURS
    return colours[sign.player % len(colours)]


def _draw_band(axes: Axes, legend: Legend, band: Band) -> None:
    """Draw a coloured square for each outcome in a band, and label the axes."""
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
            if marks := legend.marks(outcome).replace(PUBLISHED_MARK, ""):
                axes.text(
                    x + 0.42, y + 0.42, marks, ha="right", va="bottom", color="white", fontsize=7
                )
    axes.set_xticks(range(len(band.cols)), [str(col) for col in band.cols])
    if legend.is_grid:
        axes.set_yticks(range(len(band.rows)), [str(row) for row in band.rows])
        axes.set(xlabel="columns", ylabel="rows")
    else:
        axes.set_yticks([], [])
        axes.set(xlabel="size")
    axes.set(xlim=(-0.5, len(band.cols) - 0.5), ylim=(len(band.rows) - 0.5, -0.5))
    axes.set_frame_on(False)
    axes.tick_params(length=0, labelsize=min(10, 55 / len(str(band.cols[-1]))))


def _draw_key(axes: Axes, legend: Legend) -> None:
    """Explain the signs and the marks, below a chart."""
    handles = [
        Patch(color=_colour(sign, legend), label=f"{sign.text}: {sign.meaning}")
        for sign in legend.signs()
    ]
    notes = [legend.starter_in_words(), legend.number_in_words()]
    notes += legend.marks_in_words(left_out=PUBLISHED_MARK)
    handles += [Patch(color="none", label=note) for note in notes if note]
    # Half an inch, as a share of the height, clears the labels of a flat chart too.
    below = 0, -0.5 / axes.get_position().height
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=below, frameon=False, fontsize=9)
