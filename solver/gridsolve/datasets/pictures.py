"""Pictures of results, as PNG or SVG."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from gridsolve.core.size import Size, column_name, parse_size
from gridsolve.datasets.outcomes import Outcome
from gridsolve.datasets.pairs import safe_pairs
from gridsolve.engine.answers import Answer
from gridsolve.games.notation import parse_pair
from gridsolve.games.wythoff.game import Wythoff
from gridsolve.storage.directory import explaining_writes
from gridsolve.storage.lmdb_file import replacing
from gridsolve.storage.table import SealedTable

_FIRST, _SECOND, _INK = "#1f6fb2", "#c8570c", "#22272e"
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_HEAT_MAP_SIDE = 1024


def save(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower()[1:]
    # Without a date and with fixed ids, the same picture is the same file.
    metadata: dict[str, Any] = {"Date": None} if kind == "svg" else {"Software": None}
    with explaining_writes(path.parent), replacing(path) as draft, matplotlib.rc_context({"svg.hashsalt": "gridsolve"}):
        figure.savefig(draft, format=kind, dpi=130, metadata=metadata, bbox_inches="tight", facecolor="white")


def safe_squares(game: Wythoff, table: SealedTable) -> Figure:
    rows, cols = game.size
    lower, upper = safe_pairs(game, table)
    figure, axes = _piles(game.size, f"Wythoff's Nim {game.size}: the player to move loses on these squares")
    for slope, label, style in ((_GOLDEN_RATIO, "slope φ", "-"), (1 / _GOLDEN_RATIO, "slope 1/φ", "--")):
        axes.plot([0, cols], [0, cols * slope], style, color=_SECOND, linewidth=0.7, alpha=0.7, label=label, zorder=0)
    side = max(3, 280 / max(game.size))
    axes.scatter(np.append(lower, upper), np.append(upper, lower), side**2, _FIRST, marker="s", linewidths=0)
    axes.set(xlim=(-0.5, cols - 0.5), ylim=(-0.5, rows - 0.5))
    axes.legend(loc="lower right", frameon=False)
    return figure


def grundy_values(game: Wythoff, table: SealedTable) -> Figure:
    rows, cols = game.size
    a, b = np.meshgrid(*(np.arange(0, side, -(-side // _HEAT_MAP_SIDE)) for side in game.size), indexing="ij")
    grundy = game.assess_piles(a.ravel(), b.ravel(), table.read).grundy
    assert grundy is not None
    figure, axes = _piles(game.size, f"Wythoff's Nim {game.size}: Grundy values")
    image = axes.imshow(
        grundy.reshape(a.shape), origin="lower", extent=(-0.5, cols - 0.5, -0.5, rows - 0.5), aspect=axes.get_aspect()
    )
    figure.colorbar(image, label="Grundy value", shrink=0.8, ticks=MaxNLocator(integer=True))
    if max(game.size) <= 20:
        for row, col, value in zip(a.ravel().tolist(), b.ravel().tolist(), grundy, strict=True):
            colour = "white" if value < 0.6 * grundy.max() else _INK
            axes.text(col, row, str(value), ha="center", va="center", color=colour, fontsize=7)
    return figure


def first_moves(title: str, size: Size, start: Answer) -> Figure:
    """Each legal first move as a bar between its two places, with its value."""
    figure = Figure((max(4.5, 1.1 * size.cols), 1.1 * size.rows + 0.6))
    axes = figure.subplots()
    for move in start.moves:
        (row, col), (other_row, other_col) = (divmod(place, size.cols) for place in parse_pair(move.move, size))
        colour, style = (_FIRST, "-") if move.wins else (_SECOND, ":")
        axes.plot([col, other_col], [row, other_row], style, color=colour, linewidth=5 if move.wins else 2.5)
        value = str(move.plies) if move.margin is None else f"{move.margin:+}" if move.margin else "0"
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour}
        axes.text((col + other_col) / 2, (row + other_row) / 2, value, ha="center", va="center", color=colour, bbox=box)
    axes.scatter(*np.meshgrid(range(size.cols), range(size.rows)), s=90, color=_INK, zorder=3)
    axes.set_xticks(range(size.cols), [column_name(col) for col in range(size.cols)])
    axes.set_yticks(range(size.rows), [str(row + 1) for row in range(size.rows)])
    axes.set(xlim=(-0.5, size.cols - 0.5), ylim=(-0.5, size.rows - 0.5), aspect="equal")
    unit = "plies to the end" if start.margin is None else "margin, Flats minus Steeps"
    axes.set_title(f"{title} {size}\nEach first move's {unit}", fontsize=11)
    _bare(axes, {"wins (solid)": _FIRST, "loses (dotted)": _SECOND})
    return figure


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


def _piles(size: Size, title: str) -> tuple[Figure, Axes]:
    figure = Figure((6.4, 6))
    axes = figure.subplots()
    axes.set(xlabel="second pile", ylabel="first pile", aspect="equal" if max(size) < 8 * min(size) else "auto")
    axes.set_title(title, fontsize=11)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    return figure, axes


def _bare(axes: Axes, legend: dict[str, str]) -> None:
    axes.set_frame_on(False)
    axes.tick_params(length=0)
    handles = [Patch(color=colour, label=label) for label, colour in legend.items()]
    # In font sizes and not as a share of the height, so that it clears the labels of a flat chart too.
    gap = 3.6 if axes.get_xlabel() else 2
    axes.legend(handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=gap, ncols=2, frameon=False)
