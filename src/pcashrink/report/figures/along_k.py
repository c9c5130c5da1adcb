"""A dataset's figures that run along k."""

from dataclasses import replace

import numpy as np

from pcashrink.arrays import Array
from pcashrink.report.figures.panel import RULE, Look, Panel, series
from pcashrink.report.figures.rulers import Ruler, Span
from pcashrink.report.figures.sheet import Sheet
from pcashrink.report.palette import COLOURS, GREY, INK, PALE
from pcashrink.report.results import Curve, Measure, Results, curve
from pcashrink.report.words import label, number

K = "Components kept, k"
MOST_MARKERS = 25
MOST_LINEAR = 40  # beyond this rank k is on a log scale, where the first few components have room


def answer(results: Results) -> Sheet | None:
    scaling = results.answer["scaling"]
    if not (measure := results.measures[scaling].get(results.answer["aim"])):
        return None
    sheet = Sheet(1, 1, 110)
    (panel,) = sheet.rows[0]
    _measure(panel, measure)
    _along_k(panel, results, scaling, measure)
    return sheet


def scree(results: Results) -> Sheet:
    sheet = Sheet(1, len(results.ranks))
    for panel, scaling in zip(sheet.rows[0], results.ranks, strict=True):
        eigenvalues = results.rows("spectrum", scaling)["eigenvalue"]
        _bars(panel, eigenvalues / eigenvalues.sum(), PALE, "This component")
        (together,) = results.measures[scaling]["variance"].curves
        _line(panel, together, Look(together.colour, "The first k together", marker="o"))
        panel.ys.fixed = 0, 1.04
        panel.y = Ruler("Share of variance", percent=True)
        _along_k(panel, results, scaling, x="Component, k")
    return sheet


def label_variance(results: Results) -> Sheet | None:
    if not results.tables["spectrum"].filled("label_variance"):
        return None
    whose = "labels'" if results.dataset["classes"] else "target's"
    sheet = Sheet(2, len(results.ranks), 62)
    for (upper, lower), scaling in zip(sheet.columns, results.ranks, strict=True):
        rows = results.rows("spectrum", scaling)
        _bars(upper, rows["eigenvalue"] / rows["eigenvalue"].sum(), COLOURS["variance"])
        _bars(lower, np.nan_to_num(rows["label_variance"]), COLOURS["label_variance_lost"])
        upper.y = Ruler("Share of the columns' variance", percent=True)
        lower.y = Ruler(f"Share of the {whose} variance", percent=True)
        _along_k(upper, results, scaling, x="Component, k")
        _along_k(lower, results, scaling, x="Component, k", titled=False)
    for row in sheet.rows:
        sheet.share_y(row)
    return sheet


def curves(results: Results) -> Sheet:
    scored = all("accuracy" in measures for measures in results.measures.values())
    sheet = Sheet(2 + scored, len(results.ranks), 58)
    for column, scaling in zip(sheet.columns, results.ranks, strict=True):
        names = "reconstruction_error", "mean_shrinkage", "accuracy"
        for panel, name in zip(column, names, strict=False):
            _measure(panel, measure := results.measures[scaling][name])
            _along_k(panel, results, scaling, measure, titled=panel is column[0])
    if scored:
        sheet.share_y(sheet.rows[2])
    return sheet


def neighbors(results: Results) -> Sheet | None:
    if not all("recall" in measures for measures in results.measures.values()):
        return None
    sheet = Sheet(1, len(results.ranks), 90)
    for panel, scaling in zip(sheet.rows[0], results.ranks, strict=True):
        recall, rows = results.measures[scaling]["recall"], results.rows("neighbors", scaling)
        _measure(panel, recall)
        for name, look in ("trustworthiness", Look(PALE)), ("continuity", Look("#E69F00")):
            if rows.filled(name):
                _line(panel, curve(rows, name, name), replace(look, label=label(name)))
                panel.y = Ruler(f"Among the {rows['neighbors'][0]:.0f} nearest", percent=True)
        panel.ys.fixed = 0, 1.04
        _along_k(panel, results, scaling, recall)
    return sheet


def class_shrinkage(results: Results) -> Sheet | None:
    if not results.tables["shrinkage"].filled("between_class_relative"):
        return None
    looks = {
        "within_class_relative": Look(COLOURS["shrinkage"], "Within a class", marker="o"),
        "between_class_relative": Look(GREY, "Between classes", marker="s"),
    }
    sheet = Sheet(1, len(results.ranks))
    for panel, scaling in zip(sheet.rows[0], results.ranks, strict=True):
        for name, look in looks.items():
            _line(panel, curve(results.rows("shrinkage", scaling), name, name), look)
        panel.y = Ruler("Mean relative shrinkage", percent=True)
        _along_k(panel, results, scaling)
    return sheet


def methods(results: Results) -> Sheet | None:
    table = results.tables["methods"]
    if not table:
        return None
    by_scaling, looks = table.groups("scaling"), series(table.distinct("method"))
    scored = bool(table.filled("accuracy"))
    sheet = Sheet(1 + scored, len(by_scaling), 66)
    for column, (scaling, rows) in zip(sheet.columns, by_scaling.items(), strict=True):
        first, last = column[0], column[-1]
        for method, each in rows.groups("method").items():
            shrinkage = curve(each, "mean_relative_shrinkage", method)
            _line(last, replace(shrinkage, values=1 - shrinkage.values), looks[method])
            if scored:
                accuracy = curve(each, "accuracy", method, se="accuracy_se")
                _line(first, accuracy, looks[method])
                _band(first, accuracy, *Measure("accuracy", "", []).band(accuracy))
        last.level(1, RULE)
        if last.ys.highest > 3:  # whitened small units would flatten the other curves
            last.ys.scale = "log"
        first.y = Ruler(f"{label('knn')} accuracy", percent=True)
        last.y = Ruler("Distance after / before")
        for panel in column:
            _along_k(panel, results, scaling, titled=panel is first)
    if scored:
        sheet.share_y(sheet.rows[0])
    return sheet


def ppca(results: Results) -> Sheet | None:
    by_scaling = results.tables["ppca"].filled("log_likelihood").groups("scaling")
    if not by_scaling:
        return None
    sheet = Sheet(1, len(by_scaling))
    for panel, (scaling, rows) in zip(sheet.rows[0], by_scaling.items(), strict=True):
        likelihood = curve(rows, "log_likelihood", "pca")
        values, best = likelihood.values, likelihood.values.max()
        _line(panel, likelihood, Look(likelihood.colour, marker="o"))
        ring = Look(INK, "Highest", line="", marker="o", size=6, hollow=True)
        panel.plot(likelihood.ks[values.argmax()], best, ring)
        if (reach := best - min(values[0], np.median(values))) > 0:
            panel.ys.fixed = max(values.min(), best - 2 * reach) - reach / 10, best + reach / 10
        panel.y = Ruler("Log-likelihood per row")
        _along_k(panel, results, scaling)
    return sheet


def _line(panel: Panel, curve: Curve, look: Look) -> None:
    crowded = len(curve.ks) > MOST_MARKERS
    panel.plot(curve.ks, curve.values, replace(look, marker="") if crowded else look)


def _band(panel: Panel, curve: Curve, low: Array, high: Array) -> None:
    if curve.se.any():
        outline = np.r_[curve.ks, curve.ks[::-1]], np.r_[low, high[::-1]]
        panel.shade(*outline, curve.colour, 0.15)


def _bars(panel: Panel, heights: Array, colour: str, name: str = "") -> None:
    ks = np.arange(1, len(heights) + 1)
    half = np.where(ks <= MOST_LINEAR, 0.4, 0.5)  # the later bars are too thin for gaps
    x = ks[:, None] + np.outer(half, [-1, -1, 1, 1])
    panel.shade(x.ravel(), np.outer(heights, [0, 1, 1, 0]).ravel(), colour)
    panel.plot([], [], Look(colour, name, line="", marker="s", size=5))
    panel.ys.fixed = 0, 1.05 * heights.max() or 1


def _measure(panel: Panel, measure: Measure) -> None:
    looks = series([each.name for each in measure.curves])
    keyed = measure.name in ("accuracy", "recall")
    for each in measure.curves:
        _line(panel, each, replace(looks[each.name], label=each.label * keyed))
        _band(panel, each, *measure.band(each))
    if measure.goal is not None:
        goal = number(100 * measure.goal, ".4g") + "%"
        name = "Goal" if measure.name == "accuracy" else f"Goal, {goal}"
        panel.level(measure.goal, Look(INK, name, line="--", width=0.6))
    if (floor := measure.floor) is not None:
        panel.ys.fixed = floor, 1
    panel.y = Ruler(measure.label, percent=measure.kind == "share")


def _along_k(
    panel: Panel,
    results: Results,
    scaling: str,
    measure: Measure | None = None,
    x: str = K,
    titled: bool = True,
) -> None:
    """The axis of k, with the recommended k, and any other that is certified for this measure."""
    answer, rank = results.answer, results.ranks[scaling]
    recommended = answer["k"] if scaling == answer["scaling"] else None
    if recommended:
        panel.upright(recommended, Look(INK, f"Recommended, k = {recommended}", width=0.7))
        if fallback := answer["fallback"]:
            look = Look(INK, f"Fallback, k = {fallback['k']}", line=":", width=0.9)
            panel.upright(fallback["k"], look)
    if measure and measure.certified_k and measure.certified_k != recommended:
        look = Look(GREY, "Certified for this goal", line="-.", width=0.7)
        panel.upright(measure.certified_k, look)
    if rank > MOST_LINEAR:
        panel.xs = Span("log", (0.55, 1.15 * rank))
    else:
        panel.xs.fixed = 0.4, rank + 0.6
    panel.x = Ruler(x, whole=True)
    panel.title = f"{label(scaling)} columns" if titled else ""


DRAWINGS = [answer, scree, label_variance, curves, neighbors, class_shrinkage, methods, ppca]
