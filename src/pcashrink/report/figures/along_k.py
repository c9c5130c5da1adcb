"""A dataset's figures that run along k."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pcashrink.arrays import Array
from pcashrink.report.curves import Curve, MeasureCurves, Unit, curve, measures_of
from pcashrink.report.figures.style import (
    GOAL,
    RING,
    RULE,
    STEPS,
    as_percent,
    log_ticks,
    series_styles,
    subplots,
)
from pcashrink.report.frames import distinct, filled, groups, numbers
from pcashrink.report.palette import COLOURS, GREY, INK, PALE
from pcashrink.report.results import DatasetReport
from pcashrink.report.words import label

MOST_MARKERS = 25
MOST_LINEAR = 40  # beyond this rank k is on a log scale, where the first few components have room


def answer(report: DatasetReport) -> Figure:
    scaling = report.answer["scaling"]
    (measure,) = measures_of(report, scaling, report.answer["aim"]).values()
    figure, grid = subplots(1, 1, 145)
    _plot_measure(grid[0, 0], measure)
    _k_axis(grid[0, 0], report, scaling, measure)
    return figure


def scree(report: DatasetReport) -> Figure:
    figure, grid = subplots(1, len(report.scalings), 115, sharey=True)
    for axes, scaling in zip(grid[0], report.scalings, strict=True):
        rows = report.rows("spectrum", scaling)
        together = curve(rows, "explained_variance", "variance")
        _plot_bars(axes, _shares(together), color=PALE, label="This component")
        _plot_curve(axes, together, color=together.colour, label="The first k together")
        _y_axis(axes, "Share of variance")
        axes.set_ylim(0, 1.04)
        _k_axis(axes, report, scaling, name="Component, k")
    return figure


def label_variance(report: DatasetReport) -> Figure:
    whose = "labels'" if report.dataset["classes"] else "target's"
    figure, grid = subplots(2, len(report.scalings), 85, sharey="row")
    for (upper, lower), scaling in zip(grid.T, report.scalings, strict=True):
        rows = report.rows("spectrum", scaling)
        of_columns = _shares(curve(rows, "explained_variance", "variance"))
        of_target = np.nan_to_num(numbers(rows, "label_variance"))
        _plot_bars(upper, of_columns, color=COLOURS["variance"])
        _plot_bars(lower, of_target, color=COLOURS["label_variance_lost"])
        for axes, owner in (upper, "columns'"), (lower, whose):
            _y_axis(axes, f"Share of the\n{owner} variance")
            _k_axis(axes, report, scaling, name="Component, k")
    for axes in grid[:, 0]:
        axes.set_ylim(bottom=0)
    return figure


def curves(report: DatasetReport) -> Figure:
    wanted = "reconstruction_error", "mean_shrinkage", "accuracy"
    measures = {scaling: measures_of(report, scaling, *wanted) for scaling in report.scalings}
    names = [name for name in wanted if all(name in each for each in measures.values())]
    figure, grid = subplots(len(names), len(measures), 78)
    if "accuracy" in names:
        _share_y(grid[-1])
    for column, scaling in zip(grid.T, measures, strict=True):
        for axes, name in zip(column, names, strict=True):
            _plot_measure(axes, measures[scaling][name])
            _k_axis(axes, report, scaling, measures[scaling][name])
    grid[0, 0].set_ylabel("Reconstruction\nerror")
    return figure


def neighbors(report: DatasetReport) -> Figure:
    by_scaling = report.by_scaling("neighbors", "recall")
    figure, grid = subplots(1, len(by_scaling), 125, sharey=True)
    for axes, (scaling, rows) in zip(grid[0], by_scaling.items(), strict=True):
        (recall,) = measures_of(report, scaling, "recall").values()
        _plot_measure(axes, recall)
        for name in "trustworthiness", "continuity":
            if len(filled(rows, name)):
                other = curve(rows, name, name)
                _plot_curve(axes, other, color=other.colour, label=other.label, marker="")
                _y_axis(axes, f"Among the {rows['neighbors'].iloc[0]:.0f} nearest")
        axes.set_ylim(0, 1.04)
        _k_axis(axes, report, scaling, recall)
    return figure


def class_shrinkage(report: DatasetReport) -> Figure:
    figure, grid = subplots(1, len(report.scalings), 115)
    for axes, scaling in zip(grid[0], report.scalings, strict=True):
        rows = report.rows("shrinkage", scaling)
        within = curve(rows, "within_class_relative", "shrinkage")
        between = curve(rows, "between_class_relative", "shrinkage")
        _plot_curve(axes, within, color=within.colour, label="Within a class")
        _plot_curve(axes, between, color=GREY, label="Between classes", marker="s")
        _y_axis(axes, "Mean relative shrinkage")
        _k_axis(axes, report, scaling)
    return figure


def methods(report: DatasetReport) -> Figure:
    by_scaling = report.by_scaling("methods", "method")
    scored = bool(report.by_scaling("methods", "accuracy"))
    styles = series_styles({m for rows in by_scaling.values() for m in distinct(rows, "method")})
    figure, grid = subplots(1 + scored, len(by_scaling), 90 if scored else 115)
    if scored:
        _share_y(grid[0])
    for column, (scaling, rows) in zip(grid.T, by_scaling.items(), strict=True):
        upper, lower = column[0], column[-1]
        for method, each in groups(rows, "method").items():
            shrinkage = curve(each, "mean_relative_shrinkage", method)
            _plot_curve(lower, replace(shrinkage, values=1 - shrinkage.values), **styles[method])
            if scored:
                accuracy = curve(each, "accuracy", method, se="accuracy_se")
                _plot_curve(upper, accuracy, **styles[method])
                _plot_band(upper, accuracy, "share")
        lower.axhline(1, **RULE)
        if lower.dataLim.ymax > 3:  # whitened small units would flatten the other curves
            lower.set_yscale("log")
            log_ticks(lower.yaxis, *lower.get_ylim())
        if scored:
            _y_axis(upper, f"{label('knn')} accuracy")
        _y_axis(lower, "Distance\nafter / before", percent=False)
        for axes in column:
            _k_axis(axes, report, scaling)
    return figure


def ppca(report: DatasetReport) -> Figure:
    by_scaling = report.by_scaling("ppca", "log_likelihood")
    figure, grid = subplots(1, len(by_scaling), 115)
    for axes, (scaling, rows) in zip(grid[0], by_scaling.items(), strict=True):
        likelihood = curve(rows, "log_likelihood", "pca")
        values, best = likelihood.values, likelihood.values.max()
        _plot_curve(axes, likelihood, color=likelihood.colour)
        axes.plot(likelihood.ks[values.argmax()], best, label="Highest", **RING)
        if (reach := best - min(values[0], np.median(values))) > 0:
            axes.set_ylim(max(values.min(), best - 2 * reach) - reach / 10, best + reach / 10)
        _y_axis(axes, "Log-likelihood per row", percent=False)
        _k_axis(axes, report, scaling)
    return figure


def _shares(kept: Curve) -> Array:
    """Each component's own share of the variance, also where the list of them stops early."""
    return np.diff(kept.values, prepend=0)


def _plot_curve(axes: Axes, curve: Curve, marker: str = "o", **style: Any) -> None:
    crowded = len(curve.ks) > MOST_MARKERS
    axes.plot(curve.ks, curve.values, marker="" if crowded else marker, **style)


def _plot_band(axes: Axes, curve: Curve, kind: Unit) -> None:
    if curve.se.any():
        low, high = curve.band(kind)
        axes.fill_between(curve.ks, low, high, color=curve.colour, alpha=0.15, linewidth=0)


def _plot_bars(axes: Axes, heights: Array, **style: Any) -> None:
    """As one outline: `Axes.bar` makes an artist of each, and there may be thousands."""
    ks = np.arange(1, len(heights) + 1)
    half = np.where(ks <= MOST_LINEAR, 0.4, 0.5)  # the later bars are too thin for gaps
    x = ks[:, None] + np.outer(half, [-1, -1, 1, 1])
    axes.fill_between(x.ravel(), np.outer(heights, [0, 1, 1, 0]).ravel(), linewidth=0, **style)


def _plot_measure(axes: Axes, measure: MeasureCurves) -> None:
    styles = series_styles(each.name for each in measure.curves)
    in_legend = measure.name in ("accuracy", "recall")
    for each in measure.curves:
        style = styles[each.name]
        style["label"] = each.label if in_legend else None
        _plot_curve(axes, each, **style)
        _plot_band(axes, each, measure.kind)
    if measure.goal is not None:
        name = "Goal" if measure.name == "accuracy" else f"Goal, {measure.goal_text}"
        axes.axhline(measure.goal, label=name, **GOAL)
    if measure.plateau:
        first, last = measure.plateau
        name = f"Plateau, k = {first} to {last}"
        axes.axvspan(first - 0.4, last + 0.4, color=GREY, alpha=0.15, linewidth=0, label=name)
    for (name, k), dashes in zip(measure.habits.items(), ("-.", ":"), strict=False):
        label_with_k = name if name.endswith(f" {k}") else f"{name}, k = {k}"
        axes.axvline(k, color=GREY, ls=dashes, lw=0.8, label=label_with_k)
    if (floor := measure.floor) is not None:
        axes.set_ylim(floor, 1)
    _y_axis(axes, measure.label, percent=measure.kind == "share")


def _share_y(row: Array) -> None:
    for axes in row[1:]:
        axes.sharey(row[0])
        axes.tick_params(labelleft=False)


def _y_axis(axes: Axes, name: str, percent: bool = True) -> None:
    if percent:
        axes.yaxis.set_major_formatter(as_percent)
    if (place := axes.get_subplotspec()) and place.is_first_col():
        axes.set_ylabel(name)


def _k_axis(
    axes: Axes,
    report: DatasetReport,
    scaling: str,
    measure: MeasureCurves | None = None,
    name: str = "Components kept, k",
) -> None:
    """With the recommended k, and any other that is certified for this measure."""
    answer, rank = report.answer, report.listed(scaling)
    recommended = answer["k"] if scaling == answer["scaling"] else None
    if recommended:
        if answer["use_pca"] and (answer["informative"] or answer["aim"] != "signal"):
            axes.axvline(recommended, color=INK, lw=0.7, label=f"Recommended, k = {recommended}")
        if fallback := answer["fallback"]:
            axes.axvline(fallback["k"], color=INK, ls=":", label=f"Fallback, k = {fallback['k']}")
    if measure and measure.certified_k and measure.certified_k != recommended:
        certified = measure.certified_k
        axes.axvline(certified, color=GREY, ls="-.", lw=0.7, label="Certified for this goal")
    if rank > MOST_LINEAR:
        axes.set(xscale="log", xlim=(0.55, 1.15 * rank))
        log_ticks(axes.xaxis, *axes.get_xlim())
    else:
        axes.set_xlim(0.4, rank + 0.6)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=STEPS, integer=True, min_n_ticks=1))
    place = axes.get_subplotspec()
    if place and place.is_first_row():
        axes.set_title(f"{label(scaling)} columns")
    if place and place.is_last_row():
        axes.set_xlabel(name)
    else:
        axes.tick_params(labelbottom=False)


DRAWINGS = [answer, scree, label_variance, curves, neighbors, class_shrinkage, methods, ppca]
