"""A dataset's figures of one cost against another."""

from dataclasses import replace

import numpy as np

from pcashrink.arrays import Array
from pcashrink.report.figures.panel import Look, Panel, series
from pcashrink.report.figures.rulers import Ruler, Span
from pcashrink.report.figures.sheet import Sheet
from pcashrink.report.palette import COLOURS, GREY, INK
from pcashrink.report.results import Results, curve
from pcashrink.report.table import Table
from pcashrink.report.words import label, number

ERROR, SHRINKAGE = "reconstruction_error", "mean_shrinkage"


def error_shrinkage(results: Results) -> Sheet | None:
    if min(results.ranks.values()) < 2:
        return None
    sheet = Sheet(1, len(results.ranks))
    for panel, scaling in zip(sheet.rows[0], results.ranks, strict=True):
        error, shrinkage = _costs(results, scaling).values()
        panel.plot(error, shrinkage, Look(COLOURS["pca"], line="", marker="o", size=2.8))
        panel.plot(error[0], shrinkage[0], Look(INK, "k = 1", "", "o", size=6, hollow=True))
        panel.x, panel.y = Ruler(label(ERROR)), Ruler(label(SHRINKAGE))
        r = results.rows("correlations", scaling).where(y=SHRINKAGE).filled("pearson")["pearson"]
        panel.title = label(scaling) + (f": r = {number(r[0])}" if len(r) else " columns")
    return sheet


def accuracy_correlations(results: Results) -> Sheet | None:
    if not results.tables["accuracy"] or min(results.ranks.values()) < 2:
        return None
    looks = series(results.tables["accuracy"].distinct("classifier"))
    sheet = Sheet(2, len(results.ranks), 62)
    for column, scaling in zip(sheet.columns, results.ranks, strict=True):
        by_classifier = results.rows("accuracy", scaling).groups("classifier")
        for panel, (name, cost) in zip(column, _costs(results, scaling).items(), strict=True):
            for classifier, rows in by_classifier.items():
                accuracy = curve(rows, "accuracy", classifier)
                below = accuracy.ks <= len(cost)
                look = replace(looks[classifier], width=0.4)
                panel.plot(cost[accuracy.ks[below] - 1], accuracy.values[below], look)
            panel.x, panel.y = Ruler(label(name)), Ruler("Accuracy", percent=True)
        column[0].title = f"{label(scaling)} columns"
    for row in sheet.rows:
        sheet.share_y(row)
    return sheet


def frontier(results: Results) -> Sheet | None:
    table = results.rows("search", results.answer["scaling"]).filled("recall")
    if not table:
        return None
    looks, cheapest = series(table.distinct("precision")), results.answer.get("cheapest")
    shortlists = np.unique(table["rescored"]).tolist()
    sheet = Sheet(len(shortlists), 1, 100)
    for panel, shortlist in zip(sheet.columns[0], shortlists, strict=True):
        for precision, rows in table.where(rescored=shortlist).groups("precision").items():
            _index_sizes(panel, rows, looks[precision])
        panel.xs = Span("log", (table["bytes"].min() / 1.3, table["bytes"].max() * 1.3))
        panel.ys.fixed = 0, 1.05
        panel.x, panel.y = Ruler("Bytes for each vector"), Ruler("Recall", percent=True)
        panel.title = f"With the top {shortlist:.0f} rescored" if shortlist else "Without rescoring"
    for panel, shortlist in zip(sheet.columns[0], shortlists, strict=True):
        panel.plot([], [], Look(GREY, "No PCA", line="", marker="*", size=6.5))
        goal = results.goals["recall"]
        panel.level(goal, Look(INK, f"Goal, {100 * goal:.4g}%", line="--", width=0.6))
        if cheapest and cheapest["rescored"] == shortlist:
            best, ring = Table([cheapest]), Look(INK, "Cheapest", "", "o", size=9, hollow=True)
            panel.plot(best["bytes"], best["recall"], ring)
    return sheet


def _index_sizes(panel: Panel, rows: Table, look: Look) -> None:
    reduced, whole = rows.where(pca=True), rows.where(pca=False)
    reduced = reduced.take(np.argsort(reduced["k"]))
    panel.plot(reduced["bytes"], reduced["recall"], replace(look, size=2.2))
    panel.plot(whole["bytes"], whole["recall"], Look(look.colour, "", "", "*", size=6.5, layer=3))


def _costs(results: Results, scaling: str) -> dict[str, Array]:
    """At each k below the rank."""
    return {
        ERROR: results.rows("spectrum", scaling)[ERROR][:-1],
        SHRINKAGE: results.rows("shrinkage", scaling)[SHRINKAGE][:-1],
    }


DRAWINGS = [frontier, error_shrinkage, accuracy_correlations]
