"""A dataset's figures of one cost against another."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcashrink.arrays import Array
from pcashrink.config.scores import exact_percent
from pcashrink.report.availability import ERROR, SHRINKAGE
from pcashrink.report.curves import curve
from pcashrink.report.figures.style import (
    GOAL,
    RING,
    LineStyle,
    as_percent,
    log_ticks,
    series_styles,
    subplots,
)
from pcashrink.report.frames import distinct, filled, groups, numbers, where
from pcashrink.report.palette import COLOURS, GREY
from pcashrink.report.results import DatasetReport
from pcashrink.report.words import label, number

STAR: LineStyle = {"linestyle": "", "marker": "*", "markersize": 6.5, "zorder": 3}


def error_shrinkage(report: DatasetReport) -> Figure:
    figure, grid = subplots(1, len(report.scalings), 115)
    for axes, scaling in zip(grid[0], report.scalings, strict=True):
        error, shrinkage = _costs(report, scaling).values()
        axes.plot(error, shrinkage, "o", color=COLOURS["pca"])
        axes.plot(error[0], shrinkage[0], label="k = 1", **RING)
        correlated = filled(where(report.rows("correlations", scaling), y=SHRINKAGE), "pearson")
        r = numbers(correlated, "pearson")
        title = label(scaling) + (f": r = {number(r[0])}" if len(r) else " columns")
        axes.set(xlabel=label(ERROR), title=title)
        axes.margins(0.08)
    grid[0, 0].set_ylabel(label(SHRINKAGE))
    return figure


def accuracy_correlations(report: DatasetReport) -> Figure:
    by_scaling = report.by_scaling("accuracy", "accuracy")
    figure, grid = subplots(2, len(by_scaling), 95, sharey=True)
    for column, (scaling, rows) in zip(grid.T, by_scaling.items(), strict=True):
        by_classifier = groups(rows, "classifier")
        for axes, (name, cost) in zip(column, _costs(report, scaling).items(), strict=True):
            for classifier, style in series_styles(by_classifier).items():
                accuracy = curve(by_classifier[classifier], "accuracy", classifier)
                below = accuracy.ks <= len(cost)
                axes.plot(cost[accuracy.ks[below] - 1], accuracy.values[below], lw=0.4, **style)
            axes.set_xlabel(label(name))
        column[0].set_title(f"{label(scaling)} columns")
    for axes in grid[:, 0]:
        axes.set_ylabel("Accuracy")
        axes.yaxis.set_major_formatter(as_percent)
    return figure


def frontier(report: DatasetReport) -> Figure:
    table = filled(report.rows("search", report.answer["scaling"]), "recall")
    styles, cheapest = series_styles(distinct(table, "precision")), report.answer.get("cheapest")
    shortlists, sizes = np.unique(numbers(table, "rescored")), numbers(table, "total_bytes")
    goal = report.goals["recall"]
    figure, grid = subplots(len(shortlists), 1, 128, sharex=True)
    for axes, shortlist in zip(grid[:, 0], shortlists, strict=True):
        for precision, rows in groups(where(table, rescored=shortlist), "precision").items():
            _plot_indexes(axes, rows, styles[precision])
        axes.plot([], [], color=GREY, label="No PCA", **STAR)
        axes.axhline(goal, label=f"Goal, {exact_percent(goal)}", **GOAL)
        if cheapest and cheapest["rescored"] == shortlist:
            ring = RING | {"markersize": 9, "label": "Cheapest"}
            axes.plot(cheapest["total_bytes"], cheapest["recall"], **ring)
        title = f"With the top {shortlist:.0f} rescored" if shortlist else "Without rescoring"
        axes.set(title=title, ylabel="Recall", ylim=(0, 1.05))
        axes.yaxis.set_major_formatter(as_percent)
    lowest = grid[-1, 0]
    lowest.set(xscale="log", xlim=(sizes.min() / 1.3, sizes.max() * 1.3))
    lowest.set_xlabel("Bytes for each vector, with its share of any codebooks")
    log_ticks(lowest.xaxis, *lowest.get_xlim())
    return figure


def _plot_indexes(axes: Axes, rows: pd.DataFrame, style: LineStyle) -> None:
    """Of several layouts or quantizers, a line or a star shows whichever is best at its size."""
    reduced = where(rows, pca=True).sort_values(["total_bytes", "recall"], ascending=[True, False])
    best, whole = reduced[reduced["recall"] == reduced["recall"].cummax()], where(rows, pca=False)
    axes.plot(numbers(best, "total_bytes"), numbers(best, "recall"), markersize=2.2, **style)
    whole = whole.loc[whole.groupby("total_bytes")["recall"].idxmax()]
    axes.plot(numbers(whole, "total_bytes"), numbers(whole, "recall"), color=style["color"], **STAR)


def _costs(report: DatasetReport, scaling: str) -> dict[str, Array]:
    """At each k below the rank."""
    below = report.listed(scaling) - 1
    return {
        ERROR: numbers(report.rows("spectrum", scaling), ERROR)[:below],
        SHRINKAGE: numbers(report.rows("shrinkage", scaling), SHRINKAGE)[:below],
    }


DRAWINGS = [frontier, error_shrinkage, accuracy_correlations]
