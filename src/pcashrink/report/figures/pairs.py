"""A dataset's figures of single pairs of rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcashrink.report.figures.style import plot_cloud, subplots
from pcashrink.report.frames import numbers, records
from pcashrink.report.palette import COLOURS, GREY, INK
from pcashrink.report.results import DatasetReport
from pcashrink.report.words import label, number

BOUNDS = {
    "residual_bound": (GREY, "Theorem 3's bound"),
    "tight_bound": (COLOURS["shrinkage"], "The tighter bound"),
}


def shepard(report: DatasetReport) -> Figure:
    by_scaling = report.by_scaling("pairs", "distance")
    figure, grid = subplots(1, len(by_scaling), 125)
    for axes, (scaling, rows) in zip(grid[0], by_scaling.items(), strict=True):
        before, after = numbers(rows, "distance"), numbers(rows, "projected_distance")
        plot_cloud(axes, before, after, color=COLOURS["pca"], marker="o")
        _plot_diagonal(axes, "No shrinkage")
        axes.set(xlabel="Distance before", title=_title(scaling, rows))
    grid[0, 0].set_ylabel("Distance after")
    return figure


def bound(report: DatasetReport) -> Figure:
    by_scaling = report.by_scaling("pairs", "distance")
    figure, grid = subplots(1, len(by_scaling), 125)
    for axes, (scaling, rows) in zip(grid[0], by_scaling.items(), strict=True):
        shrinkage = numbers(rows, "shrinkage")
        for column, (colour, name) in BOUNDS.items():
            plot_cloud(axes, numbers(rows, column), shrinkage, color=colour, marker="o", label=name)
        _plot_diagonal(axes, "Shrinkage = bound")
        axes.set(xlabel="Bound", title=_title(scaling, rows))
    grid[0, 0].set_ylabel("Shrinkage")
    return figure


def collapse(report: DatasetReport) -> Figure:
    scaling = report.answer["scaling"]
    collisions, pairs = report.rows("collisions", scaling), report.rows("pairs", scaling)
    ninth_decile = np.argsort(numbers(pairs, "shrinkage"), kind="stable")[len(pairs) * 9 // 10]
    shown = records(collisions.iloc[:1]) + records(pairs.iloc[[ninth_decile]])
    figure, grid = subplots(1, 2, 145)
    for axes, pair in zip(grid[0], shown, strict=True):
        _plot_pair(axes, pair)
        axes.set_xlabel(f"Kept difference\n({scaling}, k = {pair['k']:.0f})")
    grid[0, 0].set_ylabel("Discarded difference")
    return figure


def _plot_pair(axes: Axes, pair: Mapping[str, Any]) -> None:
    before, after = pair["distance"], pair["projected_distance"]
    size = before or 1.0
    x, y = np.array([0, after]), 0.2 * size + np.array([0, pair["tight_bound"]])
    axes.vlines(x, 0, y, color=GREY, linewidth=0.6)
    axes.plot(x, y, "o-", color=INK, markersize=4, label="The two rows")
    axes.plot(x, [0, 0], "s-", color=COLOURS["shrinkage"], lw=1.8, ms=4, label="After truncation")
    axes.set(xlim=(-0.15 * size, 1.3 * size), ylim=(-0.07 * size, 1.3 * size))
    rows = f"Rows {pair['first']:.0f} and {pair['second']:.0f}"
    axes.set_title(f"{rows}:\ndistance {number(before, '.3g')} → {number(after, '.3g')}")


def _plot_diagonal(axes: Axes, name: str) -> None:
    right, top = (1.04 * highest if highest > 0 else 1.0 for highest in axes.dataLim.max)
    end = min(right, top)
    axes.plot([0, end], [0, end], color=INK, linewidth=0.5, label=name)
    axes.set(xlim=(0, right), ylim=(0, top))


def _title(scaling: str, rows: pd.DataFrame) -> str:
    return f"{label(scaling)}, k = {rows['k'].iloc[0]:.0f}"


DRAWINGS = [shepard, bound, collapse]
