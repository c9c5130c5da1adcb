"""A dataset's figures that run along k."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from pcashrink.report import style
from pcashrink.report.style import COLOURS, GREY, INK, Results, by_scaling, grouped
from pcashrink.report.words import label, number

K = "Components kept, k"
COSTS = ("reconstruction_error", "mean_shrinkage")


def _line(axes: Axes, rows: pd.DataFrame, y: str, se: str = "", **look: Any) -> None:
    look = {"marker": "o", **look} | ({"marker": ""} if len(rows) > 40 else {})
    axes.plot(rows["k"], rows[y], **look)
    if se and (reach := 1.96 * rows[se]).max() > 0:
        high = (rows[y] + reach).clip(upper=1 if y == "accuracy" else None)
        axes.fill_between(rows["k"], rows[y] - reach, high, color=look["color"], alpha=0.15, lw=0)


def _along_k(axes: Axes, rows: pd.DataFrame, y: str, title: str = "", x: str = K) -> None:
    style.k_axis(axes, rows["k"].max())
    style.label_axes(axes, x, y, title and label(title))


def _costs(results: Results) -> list[tuple[str, pd.DataFrame]]:
    return by_scaling(results["spectrum"].merge(results["shrinkage"]))


def _accuracy(results: Results, scaling: str) -> pd.DataFrame:
    table: pd.DataFrame = results["accuracy"]
    return table[table["scaling"] == scaling]


def scree(results: Results) -> Figure:
    parts = by_scaling(results["spectrum"])
    figure, grid = style.panels(1, len(parts), bottom=0.8)
    for axes, (scaling, rows) in zip(grid[0], parts, strict=True):
        shares = rows["eigenvalue"] / rows["eigenvalue"].sum()
        edges = np.add.outer(rows["k"].to_numpy(), [-0.4, 0.4] if len(rows) <= 40 else [-0.5, 0.5])
        heights = np.column_stack([shares, 0 * shares]).ravel()[:-1]
        axes.stairs(heights, edges.ravel(), fill=True, color="#88CCEE", label="This component")
        _line(axes, rows, "explained_variance", color=COLOURS["pca"], label="The first k together")
        axes.set_ylim(0, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        _along_k(axes, rows, "Share of variance", scaling, "Component, k")
    style.legend(figure, grid[0])
    return figure


def curves(results: Results) -> Figure:
    parts, labelled = _costs(results), len(results["accuracy"]) > 0
    figure, grid = style.panels(
        2 + labelled, len(parts), 1.45, bottom=0.8 if labelled else 0.5, gap=(0.85, 0.35)
    )
    for column, (scaling, rows) in zip(grid.T, parts, strict=True):
        _line(column[0], rows, COSTS[0], color=COLOURS[COSTS[0]])
        _line(column[1], rows, COSTS[1], "mean_shrinkage_se", color=COLOURS[COSTS[1]])
        for classifier, curve in grouped(_accuracy(results, scaling), "classifier"):
            _line(column[2], curve, "accuracy", "accuracy_se", **style.series(classifier))
        for axes, name in zip(column, (*COSTS, "accuracy"), strict=False):
            title, x = scaling if axes is column[0] else "", K if axes is column[-1] else ""
            _along_k(axes, rows, label(name), title, x)
    style.legend(figure, grid[-1])
    return figure


def error_shrinkage(results: Results) -> Figure | None:
    parts, correlations = _costs(results), results["correlations"]
    if results["spectrum"]["k"].max() < 2:
        return None
    r = correlations[correlations["y"] == "mean_shrinkage"].set_index("scaling")["pearson"]
    figure, grid = style.panels(1, len(parts))
    for axes, (scaling, rows) in zip(grid[0], parts, strict=True):
        points = rows[list(COSTS)].to_numpy()[:-1]
        axes.plot(*points.T, "o", color=COLOURS["pca"], markersize=4, clip_on=False)
        for point in points[:1]:
            axes.annotate(
                "k = 1", point, (-6, 0), textcoords="offset points", ha="right", va="center"
            )
        axes.set(xlim=(0, None), ylim=(0, None))
        pearson = "undefined" if np.isnan(r[scaling]) else f"= {number(r[scaling])}"
        style.label_axes(axes, label(COSTS[0]), label(COSTS[1]), f"{label(scaling)}: r {pearson}")
    return figure


def accuracy_correlations(results: Results) -> Figure | None:
    if len(results["accuracy"]) == 0 or results["spectrum"]["k"].max() < 2:
        return None
    parts = _costs(results)
    figure, grid = style.panels(2, len(parts), 1.7, bottom=0.8, gap=(0.85, 0.6))
    for column, (scaling, rows) in zip(grid.T, parts, strict=True):
        points = _accuracy(results, scaling).merge(rows[["k", *COSTS]][:-1], on="k")
        for axes, cost in zip(column, COSTS, strict=True):
            for classifier, curve in grouped(points, "classifier"):
                axes.plot(curve[cost], curve["accuracy"], lw=0.6, **style.series(classifier))
            title = label(scaling) if axes is column[0] else ""
            style.label_axes(axes, label(cost), "Accuracy", title)
    style.legend(figure, grid[0])
    return figure


def neighbors(results: Results) -> Figure:
    parts = by_scaling(results["neighbors"])
    figure, grid = style.panels(1, len(parts), bottom=0.8)
    for axes, (scaling, rows) in zip(grid[0], parts, strict=True):
        recall = f"Recall of {rows['neighbors'].iloc[0]} neighbours"
        _line(axes, rows, "recall", "recall_se", color=COLOURS["pca"], label=recall)
        _line(axes, rows, "trustworthiness", color=INK, ls="--", marker="", label="Trustworthiness")
        _line(axes, rows, "continuity", color=GREY, ls=":", marker="", label="Continuity")
        axes.set_ylim(0, 1.04)
        _along_k(axes, rows, "Score (1 loses nothing)", scaling)
    style.legend(figure, grid[0])
    return figure


def class_shrinkage(results: Results) -> Figure | None:
    if not results["dataset"]["classes"]:
        return None
    parts = by_scaling(results["shrinkage"])
    figure, grid = style.panels(1, len(parts), bottom=0.8)
    for axes, (scaling, rows) in zip(grid[0], parts, strict=True):
        colour = COLOURS["mean_shrinkage"]
        _line(axes, rows, "within_class_relative", color=colour, label="Within a class")
        _line(axes, rows, "between_class_relative", color=INK, ls="--", label="Between classes")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        _along_k(axes, rows, "Mean relative shrinkage", scaling)
    style.legend(figure, grid[0])
    return figure


def methods(results: Results) -> Figure:
    table = results["methods"].assign(ratio=lambda t: 1 - t["mean_relative_shrinkage"])
    parts, labelled = by_scaling(table), bool(results["dataset"]["classes"])
    figure, grid = style.panels(1 + labelled, len(parts), 1.8, bottom=0.8, gap=(0.85, 0.35))
    for column, (scaling, rows) in zip(grid.T, parts, strict=True):
        for method, curve in grouped(rows, "method"):
            _line(column[-1], curve, "ratio", **style.series(method))
            if labelled:
                _line(column[0], curve, "accuracy", "accuracy_se", **style.series(method))
        column[-1].axhline(1, color=GREY, lw=0.6, zorder=0)
        if rows["ratio"].max() > 3:  # whitened small units would flatten the other curves
            column[-1].set_yscale("log")
            column[-1].yaxis.set(major_formatter=style.tick, minor_locator=NullLocator())
        _along_k(column[-1], rows, "Distance after / before", "" if labelled else scaling)
        if labelled:
            _along_k(column[0], rows, "5-NN accuracy", scaling, "")
    style.legend(figure, grid[-1])
    return figure


def ppca(results: Results) -> Figure | None:
    parts = by_scaling(results["ppca"].dropna())
    if not parts:
        return None
    figure, grid = style.panels(1, len(parts))
    for axes, (scaling, rows) in zip(grid[0], parts, strict=True):
        values = rows["log_likelihood"]
        _line(axes, rows, "log_likelihood", color=COLOURS["pca"])
        axes.plot(rows["k"].iloc[values.argmax()], values.max(), "o", ms=9, mfc="none", color=INK)
        if (reach := values.max() - min(values.iloc[0], values.median())) > 0:
            axes.set_ylim(
                max(values.min(), values.max() - 2 * reach) - reach / 12, values.max() + reach / 12
            )
        _along_k(axes, rows, "Log-likelihood per row", scaling)
    return figure


DRAWINGS = [
    *(scree, curves, error_shrinkage, accuracy_correlations),
    *(neighbors, class_shrinkage, methods, ppca),
]
