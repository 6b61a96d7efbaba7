"""Pictures of a whole table of Wythoff's Nim: its safe squares, or its Grundy values."""

import math
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gridsolve.core.arrays import Words
from gridsolve.core.size import Size
from gridsolve.core.view import INK, PLAYER_COLOURS
from gridsolve.games.wythoff.golden import GOLDEN_RATIO

_HEAT_MAP_SIDE = 1024
"""A larger table is sampled down to at most this many cells a side."""
_LARGEST_LABELLED_SIDE = 20


def safe_squares(size: Size, pairs: list[tuple[int, int]]) -> Figure:
    """Plot the safe pairs and their mirror images, with the two lines that they follow."""
    rows, cols = size
    lower, upper = np.array(pairs).T
    title = f"Wythoff's Nim {size}: the player to move loses on these squares"
    figure, axes = _axes_of_piles(size, title)
    for slope, label, style in (
        (GOLDEN_RATIO, "slope φ", "-"),
        (1 / GOLDEN_RATIO, "slope 1/φ", "--"),
    ):
        axes.plot(
            [0, cols],
            [0, cols * slope],
            style,
            color=PLAYER_COLOURS[1],
            linewidth=0.7,
            alpha=0.7,
            label=label,
            zorder=0,
        )
    side = max(3, 280 / max(size))
    axes.scatter(
        np.append(lower, upper),
        np.append(upper, lower),
        side**2,
        PLAYER_COLOURS[0],
        marker="s",
        linewidths=0,
    )
    axes.set(xlim=(-0.5, cols - 0.5), ylim=(-0.5, rows - 0.5))
    axes.legend(loc="lower right", frameon=False)
    return figure


def grundy_values(size: Size, grundy_of: Callable[[Words, Words], Words]) -> Figure:
    """Draw a heat map of the Grundy values, which `grundy_of` gives for arrays of piles."""
    rows, cols = size
    samples = [np.arange(0, side, math.ceil(side / _HEAT_MAP_SIDE)) for side in size]
    a, b = np.meshgrid(*samples, indexing="ij")
    grundy = grundy_of(a.ravel(), b.ravel())
    figure, axes = _axes_of_piles(size, f"Wythoff's Nim {size}: Grundy values")
    image = axes.imshow(
        grundy.reshape(a.shape),
        origin="lower",
        extent=(-0.5, cols - 0.5, -0.5, rows - 0.5),
        aspect=axes.get_aspect(),
    )
    figure.colorbar(image, label="Grundy value", shrink=0.8, ticks=MaxNLocator(integer=True))
    if max(size) <= _LARGEST_LABELLED_SIDE:
        for row, col, value in zip(a.ravel().tolist(), b.ravel().tolist(), grundy, strict=True):
            colour = "white" if value < 0.6 * grundy.max() else INK
            axes.text(col, row, str(value), ha="center", va="center", color=colour, fontsize=7)
    return figure


def _axes_of_piles(size: Size, title: str) -> tuple[Figure, Axes]:
    """Return an empty figure that has an axis for each pile."""
    figure = Figure((6.4, 6))
    axes = figure.subplots()
    axes.set(
        xlabel="second pile",
        ylabel="first pile",
        aspect="equal" if max(size) < 8 * min(size) else "auto",
    )
    axes.set_title(title, fontsize=11)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    return figure, axes
