"""A dataset's figures of single pairs of rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcashrink.report import style
from pcashrink.report.fonts import plain
from pcashrink.report.style import COLOURS, GREY, INK, Results, by_scaling
from pcashrink.report.words import label, number

# Rasterised, so that thousands of points leave the PDF small.
CLOUD: dict[str, Any] = {
    "ls": "",
    "marker": "o",
    "ms": 2,
    "mew": 0,
    "alpha": 0.5,
    "rasterized": True,
}


def shepard(results: Results) -> Figure:
    parts = by_scaling(results["pairs"])
    figure, grid = style.panels(1, len(parts), 2.5)
    for axes, (scaling, rows) in zip(grid[0], parts, strict=True):
        axes.plot(rows["distance"], rows["projected_distance"], color=COLOURS["pca"], **CLOUD)
        _diagonal(axes)
        title = f"{label(scaling)}, k = {rows['k'].iloc[0]}"
        style.label_axes(axes, "Distance before", "Distance after", title)
    return figure


def bound(results: Results) -> Figure | None:
    parts = by_scaling(results["pairs"])
    if results["spectrum"]["k"].max() < 2:
        return None
    figure, grid = style.panels(1, len(parts), 2.5, bottom=0.8)
    for axes, (scaling, rows) in zip(grid[0], parts, strict=True):
        for column, colour, name in (
            ("residual_bound", GREY, "Theorem 3's bound"),
            ("tight_bound", COLOURS["mean_shrinkage"], "The tighter bound"),
        ):
            axes.plot(rows[column], rows["shrinkage"], color=colour, **CLOUD)
            axes.plot([], [], "o", color=colour, label=name)
        _diagonal(axes, "Shrinkage = bound")
        style.label_axes(axes, "Bound", "Shrinkage", f"{label(scaling)}, k = {rows['k'].iloc[0]}")
    style.legend(figure, grid[0])
    return figure


def collapse(results: Results) -> Figure | None:
    if len(results["collisions"]) == 0 or results["spectrum"]["k"].max() < 2:
        return None
    scaling, collisions = by_scaling(results["collisions"])[-1]
    pairs = dict(by_scaling(results["pairs"]))[scaling]
    pairs = pairs.iloc[np.argsort(pairs["shrinkage"].to_numpy())]
    figure, grid = style.panels(1, 2, 2.3, bottom=0.8)
    for axes, pair in zip(
        grid[0], (collisions.iloc[0], pairs.iloc[len(pairs) * 9 // 10]), strict=True
    ):
        _draw_pair(axes, pair)
        before, after = (number(pair[key], ".3g") for key in ("distance", "projected_distance"))
        x = f"Kept difference ({scaling}, k = {pair['k']})"
        style.label_axes(axes, x, "Discarded difference", f"Distance {before} becomes {after}")
    style.legend(figure, grid[0])
    return figure


def _draw_pair(axes: Axes, pair: Any) -> None:
    size = pair["distance"] or 1.0
    x, y = [0, pair["projected_distance"]], [0.25 * size, 0.25 * size + pair["tight_bound"]]
    axes.vlines(x, 0, y, color=GREY, ls=":", lw=1)
    axes.plot(x, y, "o-", color=INK, ms=6, label="The rows")
    after: dict[str, Any] = {"color": COLOURS["mean_shrinkage"], "clip_on": False, "zorder": 5}
    axes.plot(x, [0, 0], "s-", lw=3, ms=6, label="After truncation", **after)
    for end, point, rise in zip(("first", "second"), zip(x, y, strict=True), (-11, 6), strict=True):
        name = f" ({plain(pair[f'{end}_class'], 16)})" if pair[f"{end}_class"] else ""
        side = "right" if point[0] > 0.6 * size else "left"
        offset = (5 if side == "left" else -5, rise)
        axes.annotate(f"row {pair[end]}{name}", point, offset, textcoords="offset points", ha=side)
    width, height = axes.bbox.size
    axes.set(ylim=(0, 1.4 * size), xlim=(-0.2 * size, (1.4 * width / height - 0.2) * size))


def _diagonal(axes: Axes, name: str | None = None) -> None:
    axes.set(xlim=(0, None), ylim=(0, None))
    reach = min(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot([0, reach], [0, reach], color=INK, lw=0.7, label=name)


DRAWINGS = [shepard, bound, collapse]
