"""A dataset's figures of single pairs of rows."""

import numpy as np

from pcashrink.report.figures.panel import Look, Panel
from pcashrink.report.figures.rulers import Ruler
from pcashrink.report.figures.sheet import Sheet
from pcashrink.report.palette import COLOURS, GREY, INK
from pcashrink.report.results import Results
from pcashrink.report.table import Table
from pcashrink.report.words import label, number

BOUNDS = {
    "residual_bound": Look(GREY, "Theorem 3's bound", line="", marker="o"),
    "tight_bound": Look(COLOURS["shrinkage"], "The tighter bound", line="", marker="o"),
}


def shepard(results: Results) -> Sheet | None:
    by_scaling = results.tables["pairs"].groups("scaling")
    if not by_scaling:
        return None
    sheet = Sheet(1, len(by_scaling), 88)
    for panel, (scaling, rows) in zip(sheet.rows[0], by_scaling.items(), strict=True):
        panel.cloud(rows["distance"], rows["projected_distance"], Look(COLOURS["pca"], marker="o"))
        _diagonal(panel, "No shrinkage")
        panel.x, panel.y = Ruler("Distance before"), Ruler("Distance after")
        panel.title = f"{label(scaling)}, k = {rows['k'][0]:.0f}"
    return sheet


def bound(results: Results) -> Sheet | None:
    by_scaling = results.tables["pairs"].groups("scaling")
    if not by_scaling or max(results.ranks.values()) < 2:
        return None
    sheet = Sheet(1, len(by_scaling), 88)
    for panel, (scaling, rows) in zip(sheet.rows[0], by_scaling.items(), strict=True):
        for column, look in BOUNDS.items():
            panel.cloud(rows[column], rows["shrinkage"], look)
        _diagonal(panel, "Shrinkage = bound")
        panel.x, panel.y = Ruler("Bound"), Ruler("Shrinkage")
        panel.title = f"{label(scaling)}, k = {rows['k'][0]:.0f}"
    return sheet


def collapse(results: Results) -> Sheet | None:
    scaling = results.answer["scaling"]
    collisions, pairs = results.rows("collisions", scaling), results.rows("pairs", scaling)
    if not (collisions and pairs) or results.ranks[scaling] < 2:
        return None
    ninth_decile = np.argsort(pairs["shrinkage"], kind="stable")[len(pairs) * 9 // 10]
    sheet = Sheet(1, 2)
    for panel, pair in zip(
        sheet.rows[0], (collisions.take([0]), pairs.take([ninth_decile])), strict=True
    ):
        _draw_pair(panel, pair)
        panel.x = Ruler(f"Kept difference ({scaling}, k = {pair['k'][0]:.0f})")
        panel.y = Ruler("Discarded difference")
    return sheet


def _draw_pair(panel: Panel, pair: Table) -> None:
    before, after = pair["distance"][0], pair["projected_distance"][0]
    size = before or 1.0
    x, y = np.array([0, after]), 0.2 * size + np.array([0, pair["tight_bound"][0]])
    panel.spans([x, x], [0 * y, y], GREY)
    panel.plot(x, y, Look(INK, "The two rows", marker="o", size=4))
    truncated = Look(COLOURS["shrinkage"], "After truncation", marker="s", width=1.8, size=4)
    panel.plot(x, 0 * y, truncated)
    panel.xs.fixed, panel.ys.fixed = (-0.15 * size, 1.3 * size), (-0.07 * size, 1.3 * size)
    rows = f"Rows {pair['first'][0]:.0f} and {pair['second'][0]:.0f}"
    panel.title = f"{rows}: distance {number(before, '.3g')} becomes {number(after, '.3g')}"


def _diagonal(panel: Panel, name: str) -> None:
    right, top = (1.04 * span.highest if span.highest > 0 else 1.0 for span in (panel.xs, panel.ys))
    panel.plot([0, min(right, top)], [0, min(right, top)], Look(INK, name, width=0.5))
    panel.xs.fixed, panel.ys.fixed = (0, right), (0, top)


DRAWINGS = [shepard, bound, collapse]
