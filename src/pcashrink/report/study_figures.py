"""Figures across datasets."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pcashrink.report import style
from pcashrink.report.fonts import plain
from pcashrink.report.style import COLOURS, GREY, INK, Results, by_scaling, grouped
from pcashrink.report.words import label


def _dataset_rows(
    results: Results, table: pd.DataFrame, r: str, spacing: float
) -> tuple[Figure, list[tuple[Any, pd.DataFrame]]]:
    """A panel for each scaling, with one line a dataset: sorted by r, and the controls last."""
    order = table.groupby("dataset")[r].median().reset_index()
    order = order.merge(results["summary"][["dataset", "control"]].drop_duplicates())
    order = order.sort_values(["control", r], ignore_index=True)
    parts = by_scaling(table.assign(place=pd.Index(order["dataset"]).get_indexer(table["dataset"])))
    names = [plain(name) for name in order["dataset"]]
    left = 0.35 + 0.068 * max(map(len, names))
    height = 0.5 + spacing * len(order)
    figure, grid = style.panels(1, len(parts), height, left=left, bottom=0.8, gap=(0.4, 0))
    for axes, (scaling, _) in zip(grid[0], parts, strict=True):
        axes.set_yticks(range(len(order)), names if axes is grid[0, 0] else [""] * len(order))
        axes.set_ylim(len(order) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        for place in range(0, len(order), 2):
            axes.axhspan(place - 0.5, place + 0.5, color=INK, alpha=0.04, lw=0)
        if order["control"].nunique() == 2:
            axes.axhline((~order["control"]).sum() - 0.5, color=INK, lw=0.8)
        style.label_axes(axes, "Pearson's r along k", title=label(scaling))
    return figure, [(axes, rows) for axes, (_, rows) in zip(grid[0], parts, strict=True)]


def error_shrinkage_across(results: Results) -> Figure | None:
    r = "r_error_shrinkage"
    table = results["summary"].dropna(subset=r).drop_duplicates(["dataset", "scaling"])
    if table.empty:
        return None
    noise = results["claims"]["claim_1"]["noise_baseline"]["pearson"]
    figure, parts = _dataset_rows(results, table, r, 0.15)
    for axes, rows in parts:
        look = {"color": COLOURS["pca"], "ms": 4.5, "clip_on": False}
        axes.plot(rows[r], rows["place"], "o", label="Dataset", **look)
        axes.axvline(noise, color=GREY, ls="--", lw=1, label="Pure noise")
        axes.set_xlim(min(table[r].min(), noise, 0.96) - 0.005, 1.001)
    style.legend(figure, figure.axes)
    return figure


def _forest(results: Results, x: str) -> Figure | None:
    table = results["correlations"].dropna(subset="pearson")
    table = table[(table["x"] == x) & (table["y"] == "accuracy")]
    if table.empty:
        return None
    classifiers, strong = sorted(table["classifier"].unique()), results["claims"]["strong"]
    spacing = max(0.15, len(classifiers) * (0.1 if table["dataset"].nunique() < 15 else 0.068))
    figure, parts = _dataset_rows(results, table, "pearson", spacing)
    for axes, rows in parts:
        for low, high in (-1.04, -strong), (strong, 1.04):
            axes.axvspan(low, high, color="#88CCEE", alpha=0.2, lw=0)
        axes.axvline(0, color=GREY, lw=0.6)
        for classifier, each in grouped(rows, "classifier"):
            look = style.series(classifier)
            y = each["place"] + 0.84 * (
                (classifiers.index(classifier) + 0.5) / len(classifiers) - 0.5
            )
            axes.hlines(y, each["pearson_low"], each["pearson_high"], color=look["color"], lw=0.9)
            filled = each["strength"] == "strong"
            axes.plot(each["pearson"][filled], y[filled], ls="", ms=3.8, **look)
            hollow = look | {"label": None, "mfc": "white", "mew": 0.8}
            axes.plot(each["pearson"][~filled], y[~filled], ls="", ms=3.8, **hollow)
        axes.set(xlim=(-1.04, 1.04), xticks=[-1, -strong, 0, strong, 1])
    style.legend(figure, figure.axes)
    return figure


def forest_error(results: Results) -> Figure | None:
    return _forest(results, "reconstruction_error")


def forest_shrinkage(results: Results) -> Figure | None:
    return _forest(results, "mean_shrinkage")


def losses(results: Results) -> Figure | None:
    parts = by_scaling(results["losses"])
    if not parts:
        return None
    predictors = ("relative_error", "mean_relative_shrinkage", "class_gap")
    figure, grid = style.panels(len(parts), 3, 1.7, bottom=0.8, gap=(0.45, 0.85))
    for line, (scaling, rows) in zip(grid, parts, strict=True):
        for axes, predictor in zip(line, predictors, strict=True):
            axes.axhline(0, color=GREY, lw=0.6)
            for classifier, each in grouped(rows, "classifier"):
                x, y = 100 * np.array(each[[predictor, "accuracy_loss"]]).T
                axes.plot(x, y, ls="", alpha=0.8, **style.series(classifier))
            y_label = "Accuracy lost (points)" if axes is line[0] else ""
            style.label_axes(axes, f"{label(predictor)} (%)", y_label, label(scaling))
    style.legend(figure, grid[0])
    return figure


DRAWINGS = [error_shrinkage_across, forest_error, forest_shrinkage, losses]
