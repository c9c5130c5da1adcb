"""Figures across datasets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np

from pcashrink.report.figures.labels import fit_names
from pcashrink.report.figures.panel import RULE, Look, Panel, series
from pcashrink.report.figures.rulers import Ruler
from pcashrink.report.figures.sheet import LINE, Sheet
from pcashrink.report.palette import COLOURS, GREY, INK, PALE
from pcashrink.report.table import Table
from pcashrink.report.words import label, number

NAME_ROOM = 84  # points
PREDICTORS = ("relative_error", "mean_relative_shrinkage", "recall_lost", "label_variance_lost")
SHOWN_LEVEL = 0.95
LOSS_TICKS = {value / 100: number(value, "g") for value in (-30, -10, -3, 0, 3, 10, 30, 100)}
BASELINES = {
    "pearson": Look(COLOURS["reconstruction_error"], "Error, Pearson", "", "o"),
    "spearman": Look(COLOURS["reconstruction_error"], "Error, Spearman", "", "o", hollow=True),
    "inverse_k_pearson": Look(INK, "1/k in place of error", "", "s"),
    "random_pearson": Look(COLOURS["random"], "Random projection's accuracy", "", "^"),
}


class Noise(TypedDict):
    pearson: float


class FirstClaim(TypedDict):
    noise_baseline: Noise


class Claims(TypedDict):
    """What is drawn of claims.json."""

    strong: float
    claim_1: FirstClaim


@dataclass(frozen=True)
class Study:
    claims: Claims
    tables: Mapping[str, Table]

    @property
    def controls(self) -> set[str]:
        return set(self.tables["summary"].where(control=True).texts("dataset"))

    def correlations(self, x: str, y: str) -> Table:
        return self.tables["correlations"].where(x=x, y=y).filled("pearson")


def error_shrinkage_across(study: Study) -> Sheet | None:
    if not (table := study.correlations("reconstruction_error", "mean_shrinkage")):
        return None
    noise = study.claims["claim_1"]["noise_baseline"]["pearson"]
    sheet, places = _dataset_lines(study, table, LINE)
    lowest = min(table["pearson"].min(), noise, 0.96)
    for panel, rows in zip(sheet.rows[0], table.groups("scaling").values(), strict=True):
        y = [places[name] for name in rows.texts("dataset")]
        panel.plot(rows["pearson"], y, Look(COLOURS["pca"], "Dataset", "", "o", size=3.2))
        panel.upright(noise, Look(GREY, "Pure noise", line="--", width=0.7))
        panel.xs.fixed = lowest - (1 - lowest) / 15, 1 + (1 - lowest) / 15
        panel.x = Ruler("Pearson's r along k")
    return sheet


def forest_error(study: Study) -> Sheet | None:
    return _forest(study, "reconstruction_error")


def forest_shrinkage(study: Study) -> Sheet | None:
    return _forest(study, "mean_shrinkage")


def baselines(study: Study) -> Sheet | None:
    controls = study.controls
    table = study.correlations("reconstruction_error", "accuracy")
    if not (table := Table(row for row in table if row["dataset"] not in controls)):
        return None
    classifiers = {name: label(name) for name in table.distinct("classifier")}
    sheet = _lines(list(classifiers.values()), table.distinct("scaling"), 30)
    for panel, rows in zip(sheet.rows[0], table.groups("scaling").values(), strict=True):
        _r_axis(panel, study.claims["strong"])
        for place, classifier in enumerate(classifiers):
            for offset, (column, look) in zip(_offsets(4), BASELINES.items(), strict=True):
                if len(r := rows.where(classifier=classifier).filled(column)[column]):
                    y = place + offset
                    panel.plot(r, 0 * r + y, Look(look.colour, "", "", "o", size=1.6, alpha=0.4))
                    panel.plot(np.median(r), y, replace(look, size=4.5, layer=3))
        panel.x = replace(panel.x, label="Correlation with accuracy along k")
    return sheet


def losses(study: Study) -> Sheet | None:
    table = _main_target(study.tables["levels"].where(kept_variance=SHOWN_LEVEL))
    if not (table := table.take(np.flatnonzero(table["k"] < table["rank"]))):
        return None
    by_scaling, looks = table.groups("scaling"), series(table.distinct("model"))
    score = "Accuracy" if table.where(target="classes") else "R²"
    sheet = Sheet(len(PREDICTORS), len(by_scaling), 62)
    for column, (scaling, rows) in zip(sheet.columns, by_scaling.items(), strict=True):
        for panel, predictor in zip(column, PREDICTORS, strict=True):
            panel.ys.scale = "asinh"
            panel.level(0, RULE)
            for model, each in rows.groups("model").items():
                look = replace(looks[model], line="", alpha=0.8)
                panel.plot(each[predictor], each["score_loss"], look)
            panel.x = Ruler(label(predictor), percent=True)
            ticks = LOSS_TICKS if np.abs(table["score_loss"]).max() > 0.035 else None
            panel.y = Ruler(f"{score} lost" + " (points)" * bool(ticks), not ticks, ticks=ticks)
        column[0].title = f"{label(scaling)} columns"
    sheet.share_y([panel for row in sheet.rows for panel in row])
    return sheet


def predictors(study: Study) -> Sheet | None:
    if not (table := study.tables["predictors"].filled("spearman")):
        return None
    kinds = table.distinct("target")
    settings = list(dict.fromkeys(zip(table.texts("target"), table.texts("model"), strict=True)))
    scalings, looks = table.distinct("scaling"), series(table.distinct("predictor"))
    levels = np.unique(table["kept_variance"])
    sheet = Sheet(len(settings), len(scalings), 62)
    for line, (target, model) in zip(sheet.rows, settings, strict=True):
        for panel, scaling in zip(line, scalings, strict=True):
            rows = table.where(target=target, model=model, scaling=scaling)
            panel.level(0, RULE)
            for offset, (name, look) in zip(_offsets(len(looks)), looks.items(), strict=True):
                each = rows.where(predictor=name)
                x = np.searchsorted(levels, each["kept_variance"]) + 0.8 * offset
                panel.spans([x, x], [each["low"], each["high"]], look.colour)
                panel.plot(x, each["spearman"], replace(look, line="", size=3.2))
            panel.xs.fixed, panel.ys.fixed = (-0.5, len(levels) - 0.5), (-1.05, 1.05)
            ticks = {float(place): f"{level:.0%}" for place, level in enumerate(levels)}
            panel.x, panel.y = Ruler("Variance kept", ticks=ticks), Ruler("Spearman's ρ")
            kind = f" ({target})" * (len(kinds) > 1)
            panel.title = f"{label(model)}{kind}, {scaling}"
    return sheet


def _main_target(table: Table) -> Table:
    """Accuracy and R² do not share an axis: the rows with classes or, failing those, the rest."""
    return table.where(target="classes") or table


def _forest(study: Study, x: str) -> Sheet | None:
    if not (table := study.correlations(x, "accuracy")):
        return None
    looks = series(table.distinct("classifier"))
    sheet, places = _dataset_lines(study, table, max(LINE, 4.2 * len(looks)))
    for panel, rows in zip(sheet.rows[0], table.groups("scaling").values(), strict=True):
        _r_axis(panel, study.claims["strong"])
        for offset, (classifier, look) in zip(_offsets(len(looks)), looks.items(), strict=True):
            each = rows.where(classifier=classifier)
            y = offset + np.array([places[name] for name in each.texts("dataset")])
            panel.spans([each["pearson_low"], each["pearson_high"]], [y, y], look.colour)
            strong = np.array(each.texts("strength")) == "strong"
            point = replace(look, line="", size=3.2)
            panel.plot(each["pearson"][strong], y[strong], point)
            hollow = replace(point, label="", hollow=True, size=2.7)
            panel.plot(each["pearson"][~strong], y[~strong], hollow)
    return sheet


def _dataset_lines(study: Study, table: Table, spacing: float) -> tuple[Sheet, dict[str, int]]:
    """A panel for each scaling, with one line a dataset: sorted by r, and the controls last."""
    controls = study.controls
    medians = {name: np.median(rows["pearson"]) for name, rows in table.groups("dataset").items()}
    names = sorted(medians, key=lambda name: (name in controls, medians[name]))
    sheet = _lines(list(fit_names(names, NAME_ROOM).values()), table.distinct("scaling"), spacing)
    if 0 < (real := len(set(names) - controls)) < len(names):
        for panel in sheet.rows[0]:
            panel.level(real - 0.5, Look(INK, width=0.6))
    return sheet, {name: place for place, name in enumerate(names)}


def _lines(labels: list[str], scalings: list[str], spacing: float) -> Sheet:
    """A panel for each scaling, with a striped line for each label."""
    sheet = Sheet(1, len(scalings), max(24, spacing * len(labels)))
    for panel, scaling in zip(sheet.rows[0], scalings, strict=True):
        edges = np.add.outer(np.arange(0, len(labels), 2), [-0.5, -0.5, 0.5, 0.5]).ravel()
        panel.shade(np.resize([-2, 2, 2, -2], len(edges)), edges, INK, 0.08)
        panel.ys.fixed = len(labels) - 0.5, -0.5
        panel.y = Ruler(ticks=dict(enumerate(labels)), line=False)
        panel.title = label(scaling)
    return sheet


def _r_axis(panel: Panel, strong: float) -> None:
    bottom, top = panel.ys.limits
    for inner, outer in (-strong, -1.1), (strong, 1.1):
        panel.shade([inner, outer, outer, inner], [bottom, bottom, top, top], PALE, 0.25)
    panel.upright(0, RULE)
    panel.xs.fixed = -1.07, 1.07
    ticks = {value: number(value, "g") for value in (-strong, 0, strong)}
    panel.x = Ruler("Pearson's r along k", ticks=ticks)


def _offsets(count: int) -> list[float]:
    """Where each of several series stands within one line."""
    return [0.86 * ((place + 0.5) / count - 0.5) for place in range(count)]


DRAWINGS = [error_shrinkage_across, forest_error, forest_shrinkage, baselines, losses, predictors]
