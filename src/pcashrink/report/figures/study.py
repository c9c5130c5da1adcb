"""Figures across datasets."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pcashrink.arrays import Array
from pcashrink.report.availability import ERROR, SHRINKAGE
from pcashrink.report.figures.names import fit_names, stand_ins
from pcashrink.report.figures.style import (
    HOLLOW,
    LINE,
    RULE,
    LineStyle,
    as_number,
    as_percent,
    name_rows,
    series_styles,
    subplots,
)
from pcashrink.report.frames import distinct, filled, groups, numbers, where
from pcashrink.report.palette import COLOURS, GREY, INK, PALE
from pcashrink.report.results import StudyReport
from pcashrink.report.words import label
from pcashrink.study.losses import PREDICTORS

NAME_ROOM = 84  # points
NEAR_ZERO = 0.02  # the axis of losses is linear within this, and logarithmic beyond
LOSS_TICKS = np.array([-30, -10, -3, 0, 3, 10, 30, 100])  # points of the score
BASELINES: dict[str, LineStyle] = {
    "pearson": {"color": COLOURS[ERROR], "marker": "o", "label": "Error, Pearson"},
    "spearman": {"color": COLOURS[ERROR], "marker": "o", "label": "Error, Spearman", **HOLLOW},
    "inverse_k_pearson": {"color": INK, "marker": "s", "label": "1/k in place of error"},
    "random_pearson": {
        "color": COLOURS["random"],
        "marker": "^",
        "label": "Accuracy on random axes",
    },
}


def error_shrinkage_across(report: StudyReport) -> Figure:
    table = report.correlations(ERROR, SHRINKAGE)
    noise = report.documents["claims"]["claim_1"]["noise_baseline"]["pearson"]
    figure, panels, places = _dataset_rows(report, table, LINE)
    lowest = min(table["pearson"].min(), noise, 0.96)
    margin = (1 - lowest) / 15
    for axes, rows in zip(panels, groups(table, "scaling").values(), strict=True):
        y = [places[name] for name in rows["dataset"]]
        axes.plot(numbers(rows, "pearson"), y, "o", color=COLOURS["pca"], ms=3.2, label="Dataset")
        axes.axvline(noise, color=GREY, linestyle="--", linewidth=0.7, label="Pure noise")
        axes.set(xlim=(lowest - margin, 1 + margin), xlabel="Pearson's r along k")
    return figure


def forest_error(report: StudyReport) -> Figure:
    return _forest(report, ERROR)


def forest_shrinkage(report: StudyReport) -> Figure:
    return _forest(report, SHRINKAGE)


def baselines(report: StudyReport) -> Figure:
    table = report.correlations(ERROR, "accuracy", with_controls=False)
    classifiers = distinct(table, "classifier")
    figure, panels = _striped_rows(list(map(label, classifiers)), distinct(table, "scaling"), 30)
    for axes, rows in zip(panels, groups(table, "scaling").values(), strict=True):
        _r_axis(axes, report, "Correlation with\naccuracy along k")
        for place, classifier in enumerate(classifiers):
            each = where(rows, classifier=classifier)
            for offset, (column, style) in zip(_offsets(4), BASELINES.items(), strict=True):
                if len(r := numbers(filled(each, column), column)):
                    y = np.full(len(r), place + offset)
                    axes.plot(r, y, "o", color=style["color"], markersize=1.6, alpha=0.4)
                    axes.plot(np.median(r), y[0], ms=4.5, zorder=3, **style | {"linestyle": ""})
    return figure


def losses(report: StudyReport) -> Figure:
    table = report.losses()
    by_scaling, styles = groups(table, "scaling"), series_styles(distinct(table, "model"))
    score = "Accuracy" if len(where(table, target="classes")) else "R²"
    figure, grid = subplots(len(PREDICTORS), len(by_scaling), 92, sharey=True)
    for column, (scaling, rows) in zip(grid.T, by_scaling.items(), strict=True):
        for axes, predictor in zip(column, PREDICTORS, strict=True):
            axes.axhline(0, **RULE)
            for model, each in groups(rows, "model").items():
                lost = numbers(each, "score_loss")
                axes.plot(numbers(each, predictor), lost, ls="", alpha=0.8, **styles[model])
            axes.set_xlabel(label(predictor))
            axes.xaxis.set_major_formatter(as_percent)
        column[0].set_title(f"{label(scaling)} columns")
    shared = grid[0, 0]
    if table["score_loss"].abs().max() > 0.035:
        shared.set_yscale("asinh", linear_width=NEAR_ZERO)
        shared.autoscale(axis="y")
        limits = shared.get_ylim()
        shared.set_yticks(LOSS_TICKS / 100, map(as_number, LOSS_TICKS))
        shared.set_ylim(limits)
        shared.minorticks_off()
    else:
        shared.yaxis.set_major_formatter(lambda share, _: as_number(100 * share))
    for axes in grid[:, 0]:
        axes.set_ylabel(f"{score} lost\n(points)")
    return figure


def predictors(report: StudyReport) -> Figure:
    table = filled(report.tables["predictors"], "spearman")
    settings = list(dict.fromkeys(zip(table["target"], table["model"], strict=True)))
    scalings, styles = distinct(table, "scaling"), series_styles(distinct(table, "predictor"))
    levels = np.unique(numbers(table, "kept_variance"))
    both_targets = len(distinct(table, "target")) > 1
    figure, grid = subplots(len(settings), len(scalings), 92, sharex=True, sharey=True)
    for line, (target, model) in zip(grid, settings, strict=True):
        for axes, scaling in zip(line, scalings, strict=True):
            rows = where(table, target=target, model=model, scaling=scaling)
            axes.axhline(0, **RULE)
            for offset, (name, style) in zip(_offsets(len(styles)), styles.items(), strict=True):
                each = where(rows, predictor=name)
                x = np.searchsorted(levels, numbers(each, "kept_variance")) + 0.8 * offset
                low, high = numbers(each, "low"), numbers(each, "high")
                axes.vlines(x, low, high, color=style["color"], linewidth=0.6)
                axes.plot(x, numbers(each, "spearman"), linestyle="", markersize=3.2, **style)
            kind = f"\n({target})" if both_targets else ""
            axes.set_title(f"{label(model)}, {scaling}{kind}")
        line[0].set_ylabel("Spearman's ρ")
    for axes in grid[-1]:
        axes.set_xticks(range(len(levels)), map(as_percent, levels))
        axes.set(xlabel="Variance kept", xlim=(-0.5, len(levels) - 0.5), ylim=(-1.05, 1.05))
    return figure


def dataset_stand_ins(report: StudyReport) -> dict[str, str]:
    return stand_ins(distinct(report.tables["summary"], "dataset"), "dataset")


def _forest(report: StudyReport, cost: str) -> Figure:
    table = report.correlations(cost, "accuracy")
    styles = series_styles(distinct(table, "classifier"))
    figure, panels, places = _dataset_rows(report, table, max(LINE, 4.2 * len(styles)))
    for axes, rows in zip(panels, groups(table, "scaling").values(), strict=True):
        _r_axis(axes, report, "Pearson's r along k")
        for offset, (classifier, style) in zip(_offsets(len(styles)), styles.items(), strict=True):
            each = where(rows, classifier=classifier)
            y = offset + np.array([places[name] for name in each["dataset"]])
            r, low, high = (numbers(each, f"pearson{end}") for end in ("", "_low", "_high"))
            strong = each["strength"].isin(["strong"]).to_numpy(bool)
            axes.hlines(y, low, high, color=style["color"], linewidth=0.6)
            axes.plot(r[strong], y[strong], linestyle="", markersize=3.2, **style)
            axes.plot(r[~strong], y[~strong], **style | HOLLOW | {"label": None})
    return figure


def _dataset_rows(
    report: StudyReport, table: pd.DataFrame, spacing: float
) -> tuple[Figure, Array, dict[str, int]]:
    """A panel for each scaling, with one row a dataset: sorted by r, and the controls last."""
    controls = set(report.controls)
    medians = table.groupby("dataset", sort=False)["pearson"].median().to_dict()
    names = sorted(map(str, medians), key=lambda name: (name in controls, medians[name]))
    labels = fit_names(names, NAME_ROOM, dataset_stand_ins(report))
    figure, panels = _striped_rows(list(labels.values()), distinct(table, "scaling"), spacing)
    if 0 < (real := len(set(names) - controls)) < len(names):
        for axes in panels:
            axes.axhline(real - 0.5, color=INK, linewidth=0.6)
    return figure, panels, {name: place for place, name in enumerate(names)}


def _striped_rows(labels: list[str], scalings: list[str], spacing: float) -> tuple[Figure, Array]:
    """A panel for each scaling, with a row for each label."""
    figure, grid = subplots(1, len(scalings), 44 + max(24, spacing * len(labels)))
    for axes, scaling in zip(grid[0], scalings, strict=True):
        for place in range(0, len(labels), 2):
            axes.axhspan(place - 0.5, place + 0.5, color=INK, alpha=0.08, linewidth=0)
        axes.set(ylim=(len(labels) - 0.5, -0.5), yticks=[], title=label(scaling))
        axes.spines["left"].set_visible(False)
    name_rows(grid[0, 0], labels)
    return figure, grid[0]


def _r_axis(axes: Axes, report: StudyReport, name: str) -> None:
    strong = report.documents["claims"]["strong"]
    for inner, outer in (-strong, -1.1), (strong, 1.1):
        axes.axvspan(inner, outer, color=PALE, alpha=0.25, linewidth=0)
    axes.axvline(0, **RULE)
    axes.set(xticks=[-strong, 0, strong], xlim=(-1.07, 1.07), xlabel=name)


def _offsets(count: int) -> list[float]:
    """Where each of several series stands within one row."""
    return [0.86 * ((place + 0.5) / count - 0.5) for place in range(count)]


DRAWINGS = [error_shrinkage_across, forest_error, forest_shrinkage, baselines, losses, predictors]
