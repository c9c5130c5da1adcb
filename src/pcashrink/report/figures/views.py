"""A dataset's figures of the projection itself."""

from itertools import product

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex

from pcashrink.report.figures.labels import fit_names
from pcashrink.report.figures.panel import Look, Panel
from pcashrink.report.figures.rulers import Ruler
from pcashrink.report.figures.sheet import LINE, Sheet
from pcashrink.report.palette import CLASS_COLOURS, COLOURS
from pcashrink.report.results import Results
from pcashrink.report.table import Table
from pcashrink.report.words import label, number

CLASS_MARKS = list(product("o^sXvD", CLASS_COLOURS))
OTHERS = Look("#BBBBBB", "(the other classes)", line="", marker="o", layer=1)
KEY_ROOM, NAME_ROOM = 98, 92  # points
HEAT = mpl.colormaps["RdBu_r"]


def plane(results: Results) -> Sheet:
    table, looks = results.tables["plane"], _class_looks(results.dataset["classes"])
    by_scaling, fisher = table.groups("scaling"), bool(table.filled("fisher_1"))
    sheet = Sheet(1 + fisher, len(by_scaling), 88 if len(by_scaling) > 1 else 130)
    sheet.key |= {look.label: look for look in looks.values()}
    unlabelled = {"": Look(COLOURS["pca"], marker="o")}
    for column, (scaling, rows) in zip(sheet.columns, by_scaling.items(), strict=True):
        classes = rows.groups("class") if looks else {"": rows}
        second = "fisher_2" if rows.filled("fisher_2") else "pc_1"
        planes = ("PCA", "pc_1", "pc_2"), ("Fisher", "fisher_1", second)
        for panel, (method, x, y) in zip(column, planes, strict=False):
            for name, points in classes.items():
                look = (looks or unlabelled).get(name, OTHERS)
                panel.cloud(points[x], np.nan_to_num(points[y]), look, among=len(rows))
            panel.x, panel.title = Ruler(_axis_name(x)), f"{method}, {scaling}"
            panel.y = Ruler(_axis_name(y)) if rows.filled(y) else Ruler(ticks={}, line=False)
    return sheet


def column_correlations(results: Results) -> Sheet | None:
    scaling = results.answer["scaling"]
    stages = results.rows("column_correlations", scaling).groups("stage")
    if len(stages) < 2:
        return None
    names = stages["before"].distinct("x")
    sheet = Sheet(1, 2, max(50, LINE * len(names)))
    for panel, rows in zip(sheet.rows[0], stages.values(), strict=True):
        _heatmap(panel, rows, "x", "correlation")
    before, after = sheet.rows[0]
    labels = fit_names(names, NAME_ROOM - 16).values()
    before.y = Ruler(ticks={n: f"{text} ({n})" for n, text in enumerate(labels, 1)}, line=False)
    after.y = Ruler(whole=True, line=False)
    before.x, after.x = (Ruler(text, whole=True, line=False) for text in ("Column", "Component"))
    before.title, after.title = "Before", f"After, {scaling}"
    _heat_key(sheet, "r = ")
    return sheet


def loadings(results: Results) -> Sheet | None:
    by_scaling = results.tables["loadings"].groups("scaling")
    if not by_scaling:
        return None
    names = [rows.distinct("feature") for rows in by_scaling.values()]
    labels = fit_names([name for each in names for name in each], NAME_ROOM)
    shape = (1, len(names)) if names[0] == names[-1] else (len(names), 1)
    sheet = Sheet(*shape, max(30, LINE * max(map(len, names))))
    panels = [panel for row in sheet.rows for panel in row]
    for panel, shown, (scaling, rows) in zip(panels, names, by_scaling.items(), strict=True):
        _heatmap(panel, rows, "component", "loading")
        components = {float(n): n for n in rows.distinct("component")}
        panel.x = Ruler("Component", ticks=components, line=False)
        panel.y = Ruler(ticks={n: labels[name] for n, name in enumerate(shown, 1)}, line=False)
        panel.title = label(scaling)
    _heat_key(sheet, "")
    return sheet


def _class_looks(counts: dict[str, int]) -> dict[str, Look]:
    """For the largest classes, as many as can be told apart."""
    largest = set(sorted(counts, key=lambda name: -counts[name])[: len(CLASS_MARKS)])
    labels = fit_names((name for name in counts if name in largest), KEY_ROOM)
    return {
        name: Look(colour, text, line="", marker=marker)
        for (name, text), (marker, colour) in zip(labels.items(), CLASS_MARKS, strict=False)
    }


def _axis_name(column: str) -> str:
    return column.replace("pc_", "PC").replace("fisher_", "Fisher axis ")


def _heatmap(panel: Panel, rows: Table, across: str, value: str) -> None:
    matrix = rows[value].reshape(len(rows.distinct(across)), -1).T
    panel.cells(HEAT((matrix + 1) / 2))


def _heat_key(sheet: Sheet, prefix: str) -> None:
    for value in -1, -0.5, 0, 0.5, 1:
        text = prefix * (value == -1) + number(value, "g")
        sheet.key[text] = Look(to_hex(HEAT((value + 1) / 2)), text, line="", marker="s", size=6)


DRAWINGS = [plane, column_correlations, loadings]
