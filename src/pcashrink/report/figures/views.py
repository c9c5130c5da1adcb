"""A dataset's figures of the projection itself."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pcashrink.report.figures.names import fit_names, stand_ins
from pcashrink.report.figures.style import (
    LINE,
    STEPS,
    LineStyle,
    as_number,
    name_rows,
    plot_cloud,
    subplots,
)
from pcashrink.report.frames import distinct, filled, groups, numbers
from pcashrink.report.palette import CLASS_COLOURS, COLOURS
from pcashrink.report.results import DatasetReport
from pcashrink.report.words import label

CLASS_MARKS = list(product("o^sXvD", CLASS_COLOURS))
OTHERS: LineStyle = {"color": "#BBBBBB", "label": "(the other classes)", "marker": "o", "zorder": 1}
LEGEND_ROOM, NAME_ROOM = 98, 92  # points


def plane(report: DatasetReport) -> Figure:
    by_scaling, styles = report.by_scaling("plane", "pc_1"), class_styles(report)
    fisher = bool(report.by_scaling("plane", "fisher_1"))
    figure, grid = subplots(1 + fisher, len(by_scaling), 120 if len(by_scaling) > 1 else 165)
    for column, (scaling, rows) in zip(grid.T, by_scaling.items(), strict=True):
        second = "fisher_2" if len(filled(rows, "fisher_2")) else "pc_1"
        planes = ("PCA", "pc_1", "pc_2"), ("Fisher", "fisher_1", second)
        for axes, (method, x, y) in zip(column, planes, strict=False):
            plot_rows(axes, rows, x, y, styles)
            axes.set(xlabel=_axis_name(x), title=f"{method}, {scaling}")
            if len(filled(rows, y)):
                axes.set_ylabel(_axis_name(y))
            else:
                axes.set_yticks([])
                axes.spines["left"].set_visible(False)
    return figure


def column_correlations(report: DatasetReport) -> Figure:
    scaling = report.answer["scaling"]
    stages = groups(report.rows("column_correlations", scaling), "stage")
    names = distinct(stages["before"], "x")
    figure, grid = subplots(1, 2, 52 + max(50, LINE * len(names)))
    for axes, rows in zip(grid[0], stages.values(), strict=True):
        mesh = _plot_heatmap(axes, rows, "x", "correlation")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=STEPS, integer=True, min_n_ticks=1))
    before, after = grid[0]
    labels = fit_names(names, NAME_ROOM - 26, column_stand_ins(report)).values()
    name_rows(before, [f"{text} ({place})" for place, text in enumerate(labels, 1)], first=1)
    after.yaxis.set_major_locator(MaxNLocator(5, steps=STEPS, integer=True, min_n_ticks=1))
    before.set(xlabel="Column", title="Before")
    after.set(xlabel="Component", title=f"After,\n{scaling}")
    _colour_bar(after, mesh, "Pearson's r")
    return figure


def loadings(report: DatasetReport) -> Figure:
    by_scaling = report.by_scaling("loadings", "loading")
    names = [distinct(rows, "feature") for rows in by_scaling.values()]
    every_name = [name for each in names for name in each]
    labels = fit_names(every_name, NAME_ROOM, column_stand_ins(report))
    alike = names[0] == names[-1]
    shape = (1, len(names)) if alike else (len(names), 1)
    figure, grid = subplots(*shape, 42 + max(45, LINE * max(map(len, names))), sharey=alike)
    for axes, shown, (scaling, rows) in zip(grid.flat, names, by_scaling.items(), strict=True):
        mesh = _plot_heatmap(axes, rows, "component", "loading")
        axes.set_xticks(np.unique(numbers(rows, "component")))
        name_rows(axes, [labels[name] for name in shown], first=1)
        axes.set(xlabel="Component", title=label(scaling))
    _colour_bar(grid[-1, -1], mesh, "Loading")
    return figure


def class_stand_ins(report: DatasetReport) -> dict[str, str]:
    return stand_ins(list(report.dataset["classes"] or ()), "class")


def column_stand_ins(report: DatasetReport) -> dict[str, str]:
    return stand_ins(report.dataset.get("feature_names") or (), "column")


def class_styles(report: DatasetReport) -> dict[str, LineStyle]:
    """For the largest classes, as many as can be told apart."""
    counts = report.dataset["classes"] or {}
    largest = set(sorted(counts, key=lambda name: -counts[name])[: len(CLASS_MARKS)])
    shown = (name for name in counts if name in largest)
    labels = fit_names(shown, LEGEND_ROOM, class_stand_ins(report))
    return {
        # A legend leaves out a label that starts with an underscore.
        name: {"color": colour, "marker": marker, "label": f" {text}" if text[0] == "_" else text}
        for (name, text), (marker, colour) in zip(labels.items(), CLASS_MARKS, strict=False)
    }


def plot_rows(axes: Axes, rows: pd.DataFrame, x: str, y: str, styles: dict[str, LineStyle]) -> None:
    xs, ys = numbers(rows, x), np.nan_to_num(numbers(rows, y))
    if not styles:
        plot_cloud(axes, xs, ys, color=COLOURS["pca"], marker="o")
        return
    classes = rows["class"].to_numpy(str)
    for name, style in styles.items():
        members = classes == name
        plot_cloud(axes, xs[members], ys[members], among=len(rows), **style)
    if (others := ~np.isin(classes, list(styles))).any():
        plot_cloud(axes, xs[others], ys[others], among=len(rows), **OTHERS)


def _axis_name(column: str) -> str:
    return column.replace("pc_", "PC").replace("fisher_", "Fisher axis ")


def _plot_heatmap(axes: Axes, rows: pd.DataFrame, across: str, value: str) -> QuadMesh:
    """Its cells count from 1, at the top left."""
    matrix = numbers(rows, value).reshape(len(distinct(rows, across)), -1).T
    down_edges, across_edges = (np.arange(count + 1) + 0.5 for count in matrix.shape)
    axes.set_ylim(down_edges[-1], down_edges[0])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return axes.pcolormesh(
        across_edges, down_edges, matrix, cmap="RdBu_r", vmin=-1, vmax=1, rasterized=True
    )


def _colour_bar(axes: Axes, mesh: QuadMesh, name: str) -> None:
    beside = axes.inset_axes((1.06, 0, 0.06, 1))
    bar = axes.figure.colorbar(mesh, cax=beside, ticks=[-1, 0, 1], label=name)
    bar.ax.yaxis.set_major_formatter(as_number)


DRAWINGS = [plane, column_correlations, loadings]
