"""A dataset's figures of the projection itself."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from pcashrink.report import style
from pcashrink.report.fonts import plain
from pcashrink.report.style import COLOURS, Results, by_scaling, grouped
from pcashrink.report.words import label

CLASS_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
CLASS_LOOKS = [{"marker": m, "color": c} for m, c in product("o^sX", CLASS_COLOURS)]
OTHERS = {"marker": ".", "color": "#BBBBBB", "zorder": 0}


def plane(results: Results) -> Figure:
    parts, counts = by_scaling(results["plane"]), results["dataset"]["classes"]
    largest = set(sorted(counts, key=counts.get, reverse=True)[: len(CLASS_LOOKS)])
    looks = dict(zip((name for name in counts if name in largest), CLASS_LOOKS, strict=False))
    names = [plain(name, 20) for name in looks] + ["Other classes"] * (len(counts) > len(looks))
    columns = int(style.WIDTH // (0.55 + 0.08 * max(map(len, names), default=0)))
    bottom = 0.5 + (0.15 + 0.18 * np.ceil(len(names) / columns) if names else 0)
    figure, grid = style.panels(1 + bool(counts), len(parts), 2.2, bottom=bottom)
    for column, (scaling, rows) in zip(grid.T, parts, strict=True):
        rows = rows.fillna({"pc_2": 0.0})
        fisher = ("fisher_1", "fisher_2" if rows["fisher_2"].notna().any() else "pc_1")
        for axes, (x, y), method in zip(
            column, [("pc_1", "pc_2"), fisher], ("PCA", "Fisher"), strict=False
        ):
            for name, points in grouped(rows, "class"):
                look: Any = (
                    looks.get(name, OTHERS) if counts else {"marker": "o", "color": COLOURS["pca"]}
                )
                axes.plot(points[x], points[y], ls="", mew=0, alpha=0.7, rasterized=True, **look)
            x, y = (name.replace("pc_", "PC").replace("fisher_", "Fisher axis ") for name in (x, y))
            style.label_axes(axes, x, y, f"{method}, {scaling}")
    if names:
        shown: list[Any] = [*looks.values(), OTHERS][: len(names)]
        handles = [Line2D([], [], ls="", ms=5, **look) for look in shown]
        figure.legend(
            handles, names, loc="lower center", ncols=columns, handletextpad=0, columnspacing=1
        )
    return figure


def column_correlations(results: Results) -> Figure:
    scaling, table = by_scaling(results["column_correlations"])[-1]
    figure, grid = style.panels(1, 2, 2.3, left=1.55, right=0.75, bottom=1.3, gap=(0.5, 0))
    for axes, (stage, rows) in zip(grid[0], grouped(table, "stage"), strict=True):
        step = 1 if stage == "before" else 1 + rows["x"].nunique() // 6
        image = _heatmap(axes, rows, "x", "y", "correlation", step)
        axes.tick_params(axis="x", labelrotation=90)
        axes.set_title("Columns" if stage == "before" else f"Components ({scaling})")
    _colour_bar(figure, grid[0, -1], image, "Pearson's r")
    return figure


def loadings(results: Results) -> Figure:
    parts = by_scaling(results["loadings"])
    height = 0.6 + 0.11 * max(rows["feature"].nunique() for _, rows in parts)
    figure, grid = style.panels(1, len(parts), height, left=1.55, right=0.75, gap=(1.6, 0))
    for axes, (scaling, rows) in zip(grid[0], parts, strict=True):
        image = _heatmap(axes, rows, "component", "feature", "loading")
        style.label_axes(axes, "Component", title=label(scaling))
    _colour_bar(figure, grid[0, -1], image, "Loading")
    return figure


def _heatmap(axes: Axes, rows: pd.DataFrame, x: str, y: str, value: str, step: int = 1) -> Any:
    xs, ys = rows[x].unique(), rows[y].unique()
    matrix = rows[value].to_numpy().reshape(len(xs), len(ys)).T
    image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    axes.tick_params(length=0, labelsize=7)
    axes.set_xticks(range(0, len(xs), step), [plain(str(name), 20) for name in xs[::step]])
    axes.set_yticks(range(0, len(ys), step), [plain(str(name), 24) for name in ys[::step]])
    axes.spines[:].set_visible(False)
    return image


def _colour_bar(figure: Figure, beside: Axes, image: Any, name: str) -> None:
    box = beside.get_position()
    axes = figure.add_axes((box.x1 + 0.012, box.y0, 0.014, box.height))
    figure.colorbar(image, cax=axes, label=name, ticks=[-1, 0, 1])


DRAWINGS = [plane, column_correlations, loadings]
