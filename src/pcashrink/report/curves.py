"""A dataset's results, as the curves along k that its figures and its page both show."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from pcashrink.arrays import Array
from pcashrink.certify.bounds import Z_95
from pcashrink.config.scores import counted, exact_percent, is_a_share
from pcashrink.report.frames import distinct, filled, groups, numbers, where
from pcashrink.report.palette import colour_of
from pcashrink.report.results import DatasetReport
from pcashrink.report.words import label, number, points

LOWEST_SHOWN = -0.25
HABITS = ("elbow", "fixed_30")
Unit = Literal["share", "score", "distance", "points", "difference"]
LIMITS = {"share": (0, 1), "score": (-np.inf, 1), "distance": (0, np.inf)}
FORMATS = {"share": ".1%", "score": ".3f", "distance": ".3g", "difference": ".3f"}


@dataclass(frozen=True)
class Curve:
    """A quantity at some or all k. Its standard error is zero where it has none."""

    name: str
    label: str
    ks: Array
    values: Array
    se: Array

    @property
    def colour(self) -> str:
        return colour_of(self.name)

    def band(self, kind: Unit) -> tuple[Array, Array]:
        """The 95% interval, within the values that its kind can take."""
        reach, limits = Z_95 * self.se, LIMITS.get(kind, (-np.inf, np.inf))
        return np.clip(self.values - reach, *limits), np.clip(self.values + reach, *limits)


@dataclass(frozen=True)
class MeasureCurves:
    """Curves that share an axis, with their goal and the k that was certified to meet it."""

    name: str
    label: str
    curves: list[Curve]
    kind: Unit = "share"
    goal: float | None = None
    certified_k: int | None = None
    basis: str = ""  # what a value without an interval rests on
    plateau: tuple[int, int] | None = None  # the ks that do as well as the best
    habits: Mapping[str, int] = field(default_factory=dict)  # other rules' k, by their labels

    @property
    def floor(self) -> float | None:
        """Where to cut the axis: R² has no lower end, and one wild value would flatten the rest."""
        lowest = min(curve.band(self.kind)[0].min(initial=0) for curve in self.curves)
        best = max(curve.values.max(initial=LOWEST_SHOWN) for curve in self.curves)
        return LOWEST_SHOWN if lowest < LOWEST_SHOWN < min(best, self.goal or best) else None

    @property
    def goal_text(self) -> str:
        """A model's goal follows from a measured score. Any other is the user's own number."""
        if self.goal is None:
            return ""
        return self.show(self.goal) if self.name == "accuracy" else exact_percent(self.goal)

    def show(self, value: float) -> str:
        return points(value) if self.kind == "points" else number(value, FORMATS[self.kind])


def curve(rows: pd.DataFrame, column: str, name: str, title: str = "", se: str = "") -> Curve:
    ks, values = numbers(rows, "k").astype(int), numbers(rows, column)
    errors = np.nan_to_num(numbers(rows, se)) if se else np.zeros(len(rows))
    order = np.argsort(ks)
    known = order[~np.isnan(values[order])]
    return Curve(name, title or label(name), ks[known], values[known], errors[known])


def scoring_of(report: DatasetReport) -> str | None:
    """What the models are scored by; None if there are none."""
    scaling = report.answer["scaling"]
    if report.dataset["target_is"] == "continuous":
        return "r2" if len(report.rows("regression", scaling)) else None
    if not report.dataset["classes"] or report.rows("accuracy", scaling).empty:
        return None
    named = distinct(filled(report.rows("choices", scaling), "scoring"), "scoring")
    return named[0] if named else "accuracy"


def _score(report: DatasetReport, scaling: str) -> MeasureCurves | None:
    if (scoring := scoring_of(report)) is None:
        return None
    table, model = ("regression", "model") if scoring == "r2" else ("accuracy", "classifier")
    by_model = groups(filled(report.rows(table, scaling), scoring), model)
    curves = [curve(rows, scoring, name, se=f"{scoring}_se") for name, rows in by_model.items()]
    if not curves:
        return None
    chosen = where(report.rows("choices", scaling), rule="accuracy")
    leading = distinct(chosen, "classifier")
    curves.sort(key=lambda each: each.name not in leading)
    curves[0] = _with_choice(curves[0], filled(chosen, "score"))
    levels = numbers(filled(chosen, "goal"), "goal")
    goal = float(levels[0]) if len(levels) else None
    kind: Unit = "share" if is_a_share(scoring) else "score"
    k = _certified_k(chosen)
    return MeasureCurves("accuracy", label(scoring), curves, kind, goal, k, "on every held-out row")


def _score_loss(report: DatasetReport, scaling: str) -> MeasureCurves | None:
    if (rows := report.rows("score_loss", scaling)).empty:
        return None
    (model,), (scoring,) = distinct(rows, "model"), distinct(rows, "scoring")
    kind: Unit = "points" if is_a_share(scoring) else "difference"
    title = f"{label(scoring)} lost{', in points' if kind == 'points' else ''}, {label(model)}"
    curves = [curve(rows, "score_loss", model, se="score_loss_se")]
    return MeasureCurves("score_loss", title, curves, kind, basis="against no reduction")


def _recall(report: DatasetReport, scaling: str) -> MeasureCurves | None:
    rows = filled(report.rows("neighbors", scaling), "recall")
    if rows.empty:
        return None
    chosen = where(report.rows("choices", scaling), rule="recall", certified=True)
    curves = [curve(rows, "recall", "recall", se="recall_se")]
    if report.dataset["queries"]:  # without them, the goal's score is of other rows
        curves[0] = _with_choice(curves[0], chosen)
    if report.answer["metric"] == "cosine":
        again = filled(where(report.rows("search", scaling), rescored=0), "renormalized")
        if len(again):
            curves.append(curve(again, "renormalized", "renormalized", "Recall, normalised again"))
    title = f"Recall of {rows['neighbors'].iloc[0]:.0f} nearest"
    basis = f"over {counted(rows['queries'].iloc[0], 'search', 'searches')}"
    goal = report.goals["recall"]
    return MeasureCurves("recall", title, curves, "share", goal, _certified_k(chosen), basis)


def _signal(report: DatasetReport, scaling: str) -> MeasureCurves | None:
    if (rows := report.rows("signal", scaling)).empty:
        return None
    answer, choices = report.answer, filled(report.rows("choices", scaling), "k")
    habits = {label(r): int(k) for r in HABITS for k in numbers(where(choices, rule=r), "k")}
    is_the_answer = scaling == answer["scaling"] and answer["informative"]
    plateau = answer.get("k_range") if is_the_answer else None
    curves, title = [curve(rows, "score", "signal", se="score_se")], "Held-out signal, R²"
    return MeasureCurves("signal", title, curves, "score", plateau=plateau, habits=habits)


def _ndcg(report: DatasetReport, scaling: str) -> MeasureCurves | None:
    rows = filled(report.rows("neighbors", scaling), "ndcg")
    if rows.empty:
        plain = where(report.rows("search", scaling), pca=True, precision="float32", rescored=0)
        rows = filled(plain, "ndcg")
    if rows.empty:
        return None
    curves = [curve(rows, "ndcg", "recall")]
    return MeasureCurves("ndcg", "nDCG", curves, "score", basis="over the judged queries")


def _shrinkage(report: DatasetReport, scaling: str) -> MeasureCurves:
    rows, title = report.rows("shrinkage", scaling), "Shrinkage, 95th percentile"
    curves = [curve(rows, "relative_p95", "shrinkage", title)]
    basis = f"over {counted(rows['quantile_pairs'].iloc[0], 'pair')}"
    k = _certified_k(where(report.rows("choices", scaling), rule="shrinkage"))
    return MeasureCurves("shrinkage", title, curves, "share", report.goals["shrinkage"], k, basis)


def _mean_shrinkage(report: DatasetReport, scaling: str) -> MeasureCurves:
    rows, name = report.rows("shrinkage", scaling), "mean_shrinkage"
    mean = curve(rows, name, name, se="mean_shrinkage_se")
    basis = f"over {counted(rows['pairs'].iloc[0], 'pair')}"
    return MeasureCurves(name, mean.label, [mean], "distance", basis=basis)


def _variance(report: DatasetReport, scaling: str) -> MeasureCurves:
    kept = curve(report.rows("spectrum", scaling), "explained_variance", "variance")
    return MeasureCurves("variance", "Variance kept", [kept], basis="exact")


def _error(report: DatasetReport, scaling: str) -> MeasureCurves:
    name = "reconstruction_error"
    error = curve(report.rows("spectrum", scaling), name, name)
    return MeasureCurves(name, error.label, [error], "distance", basis="exact")


def _certified_k(chosen: pd.DataFrame) -> int | None:
    ks = numbers(where(chosen, certified=True), "k")
    return int(ks[0]) if len(ks) else None


def _with_choice(scores: Curve, chosen: pd.DataFrame) -> Curve:
    """At a goal's k, the score and the interval are those of choices.csv and answer.json.

    That interval is wider, because the k was picked. A refitted model's grid may lack the k.
    """
    if chosen.empty:
        return scores
    k, score, low, high = (numbers(chosen, c)[0] for c in ("k", "score", "score_low", "score_high"))
    se = np.maximum(score - low, high - score) / Z_95
    others = scores.ks != k
    place = np.searchsorted(scores.ks[others], k)
    return replace(
        scores,
        ks=np.insert(scores.ks[others], place, k),
        values=np.insert(scores.values[others], place, score),
        se=np.insert(scores.se[others], place, np.nan_to_num(se)),
    )


# A goal's measure bears the goal's name.
MEASURES = {
    "score_loss": _score_loss,
    "accuracy": _score,
    "signal": _signal,
    "recall": _recall,
    "ndcg": _ndcg,
    "shrinkage": _shrinkage,
    "mean_shrinkage": _mean_shrinkage,
    "variance": _variance,
    "reconstruction_error": _error,
}


def measures_of(report: DatasetReport, scaling: str, *names: str) -> dict[str, MeasureCurves]:
    """Those of the named measures, or of all, that this data has."""
    built = {name: MEASURES[name](report, scaling) for name in names or MEASURES}
    return {name: measure for name, measure in built.items() if measure}
