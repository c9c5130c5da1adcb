"""What the first components are made of, drawn as the data's own field draws it."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.optimize import isotonic_regression

from pcashrink.arrays import Array
from pcashrink.report.columns import shown_name
from pcashrink.report.figures.names import fit_names, font_families, stand_ins, text_width
from pcashrink.report.figures.style import LINE, RULE, as_percent, name_rows, subplots
from pcashrink.report.figures.views import class_styles, column_stand_ins, plot_rows
from pcashrink.report.frames import filled, groups, numbers, records, where
from pcashrink.report.palette import CLASS_COLOURS, COLOURS, GREY, INK
from pcashrink.report.results import DatasetReport

MOST_ARROWS = 8
FEW_ROWS = 200  # more are drawn faint, to leave the arrows clear
# In points. A biplot's panel is about twice the first two, whatever its labels are.
HALF_WIDTH, HALF_HEIGHT = 106, 82
LONGEST_ARROW, NAME_ROOM, NAME_GAP = 70, 72, 3
ROOM_IN_TWO_COLUMNS, ROOM_IN_ONE = 58, 140  # for the names of bars
BARS_AT_AN_END = 5


def biplot(report: DatasetReport) -> Figure:
    """Gabriel's: each axis spans as many deviations, so the arrows' angles show correlations."""
    scaling = report.answer["scaling"]
    rows, spectrum = report.rows("plane", scaling), report.rows("spectrum", scaling)
    deviations = np.sqrt(numbers(spectrum, "eigenvalue")[:2])
    scores = np.column_stack([numbers(rows, "pc_1"), numbers(rows, "pc_2")])
    half = np.array([HALF_WIDTH, HALF_HEIGHT])
    per_point = 1.06 * deviations * np.max(np.abs(scores) / deviations / half)

    figure, grid = subplots(1, 1, 2 * HALF_HEIGHT + 28)
    axes = grid[0, 0]
    plot_rows(axes, rows, "pc_1", "pc_2", class_styles(report))
    for cloud in axes.lines if len(rows) > FEW_ROWS else ():
        cloud.set_alpha(0.35)
    axes.axhline(0, **RULE)
    axes.axvline(0, **RULE)
    _plot_arrows(axes, report, deviations, per_point)
    across, up = half * per_point
    first, second = np.diff(numbers(spectrum, "explained_variance")[:2], prepend=0)
    axes.set(xlim=(-across, across), xlabel=f"PC1, {first:.1%} of the variance")
    axes.set(ylim=(-up, up), ylabel=f"PC2, {second:.1%}")
    return figure


def loading_lines(report: DatasetReport) -> Figure:
    scaling = report.answer["scaling"]
    table = report.rows("loading_lines", scaling)
    kept = table[["feature"]].merge(report.rows("columns", scaling), how="left")
    positions = numbers(table, "position")
    figure, grid = subplots(2, 1, 88, sharex=True, height_ratios=[3, 2])
    upper, lower = grid[:, 0]
    upper.axhline(0, **RULE)
    for axis, (colour, dashes) in enumerate(zip(CLASS_COLOURS, ("-", "--", ":"), strict=False), 1):
        if len(filled(table, f"pc_{axis}")):
            loadings = numbers(table, f"pc_{axis}")
            upper.plot(positions, loadings, color=colour, ls=dashes, label=f"PC{axis}")
    lower.plot(positions, numbers(kept, "kept"), color=INK)
    lower.yaxis.set_major_formatter(as_percent)
    lower.set_ylim(min(0.99, lower.get_ylim()[0]), 1 + 0.05 * max(0.01, 1 - kept["kept"].min()))
    upper.set_ylabel("Loading")
    is_counted = np.array_equal(positions, np.arange(1, len(table) + 1))
    lower.set_xlabel("Column" if is_counted else "Position, from the columns' names")
    lower.set_ylabel(f"Kept at k = {report.answer['k']:,}")
    lower.set_xlim(positions[0], positions[-1])
    return figure


def top_loadings(report: DatasetReport) -> Figure:
    table = report.rows("top_loadings", report.answer["scaling"])
    ends = {name: _ends(rows) for name, rows in list(groups(table, "component").items())[:4]}
    names = {row["feature"]: shown_name(row) for rows in ends.values() for row in records(rows)}
    instead = {feature: name for feature, name in names.items() if not stand_ins([name], "")}
    labels = fit_names(names, ROOM_IN_ONE, column_stand_ins(report) | instead)
    across = 2 if max(map(text_width, labels.values())) <= ROOM_IN_TWO_COLUMNS else 1
    shown = dict(list(ends.items())[: 2 * across])
    height = 32 + LINE * max(3, *map(len, shown.values()))
    figure, grid = subplots(ceil(len(shown) / across), min(across, len(shown)), height)
    for axes, (component, rows) in zip(grid.flat, shown.items(), strict=False):
        axes.barh(range(len(rows)), numbers(rows, "loading"), color=COLOURS["pca"], height=0.7)
        axes.axvline(0, **RULE)
        name_rows(axes, [labels[feature] for feature in rows["feature"]])
        axes.set(ylim=(len(rows) - 0.5, -0.5), title=f"PC{component}")
        axes.spines["left"].set_visible(False)
        axes.locator_params("x", nbins=2)
    for axes in grid.flat[len(shown) :]:
        axes.remove()
    for axes in grid[-1]:
        axes.set_xlabel("Loading")
    return figure


def _ends(rows: pd.DataFrame) -> pd.DataFrame:
    """The weightiest at each end of a component, from the highest loading to the lowest."""
    is_positive = numbers(rows, "loading") > 0
    lowest = rows[~is_positive].head(BARS_AT_AN_END).iloc[::-1]
    return pd.concat([rows[is_positive].head(BARS_AT_AN_END), lowest])


def _plot_arrows(axes: Axes, report: DatasetReport, deviations: Array, per_point: Array) -> None:
    """The longest of them. `per_point` is how far a point on the paper goes along each axis."""
    table = report.rows("loadings", report.answer["scaling"])
    first, second = (where(table, component=component) for component in (1, 2))
    tips = np.column_stack([numbers(first, "loading"), numbers(second, "loading")]) * deviations
    lengths = np.hypot(*tips.T)
    longest = np.argsort(-lengths.round(12), kind="stable")[:MOST_ARROWS]
    names = first["feature"].to_numpy(str)[longest]
    labels = fit_names(names, NAME_ROOM, column_stand_ins(report))
    room = HALF_WIDTH - NAME_GAP - max(map(text_width, labels.values()))
    tips = tips[longest] * min(LONGEST_ARROW, room) / lengths.max()
    arrow = {"arrowstyle": "-|>,head_length=0.35,head_width=0.15", "color": INK, "lw": 0.7}
    for tip in tips:
        axes.annotate("", tip * per_point, (0, 0), arrowprops=arrow | {"shrinkA": 0, "shrinkB": 0})
    for side, align in (1, "left"), (-1, "right"):
        own = np.flatnonzero((tips[:, 0] >= 0) == (side > 0))
        own = own[np.argsort(tips[own, 1], kind="stable")]
        if len(own) == 0:
            continue
        edge = side * (np.abs(tips[own, 0]).max() + NAME_GAP)
        for place, height in zip(own, _spread(tips[own, 1]), strict=True):
            start, end = tips[place] * per_point, (edge, height) * per_point
            axes.plot(*np.transpose([start, end]), color=GREY, linewidth=0.4, linestyle=":")
            text = labels[names[place]]
            backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}
            font = font_families([text])
            axes.annotate(
                text, tuple(end), ha=align, va="center", family=font, bbox=backing, zorder=4
            )


def _spread(heights: Array) -> Array:
    """The heights nearest to these rising ones that leave each a line of its own."""
    lines = 1.1 * LINE * np.arange(len(heights))
    room = HALF_HEIGHT - LINE
    return np.asarray(isotonic_regression(heights - lines).x.clip(-room, room - lines[-1]) + lines)


DRAWINGS = [biplot, loading_lines, top_loadings]
