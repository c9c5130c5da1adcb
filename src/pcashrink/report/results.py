"""A dataset's results, as the curves along k that its figures and its page both show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NotRequired, TypedDict

import numpy as np

from pcashrink.arrays import Array
from pcashrink.report.palette import COLOURS
from pcashrink.report.table import Row, Table
from pcashrink.report.words import counted, label, number

Z_95 = 1.96
LOWEST_SHOWN = -0.25
Kind = Literal["share", "score", "distance"]
LIMITS = {"share": (0, 1), "score": (-np.inf, 1), "distance": (0, np.inf)}
FORMATS = {"share": ".1%", "score": ".3f", "distance": ".3g"}


class Fallback(TypedDict):
    k: int
    loss: float


class Answer(TypedDict):
    """What is drawn of answer.json."""

    aim: str
    scaling: str
    k: int
    rank: int
    certified: bool
    fallback: Fallback | None
    model: str | None
    cheapest: NotRequired[Row | None]


class Description(TypedDict):
    """What is drawn of dataset.json."""

    classes: dict[str, int]
    target_is: str | None
    queries: int | None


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
        return COLOURS[self.name]


@dataclass(frozen=True)
class Measure:
    """Curves that share an axis, with their goal and the k that was certified to meet it."""

    name: str
    label: str
    curves: list[Curve]
    kind: Kind = "share"
    goal: float | None = None
    certified_k: int | None = None
    basis: str = ""  # what a value without an interval rests on

    @property
    def floor(self) -> float | None:
        """Where to cut the axis: R² has no lower end, and one wild value would flatten the rest."""
        lowest = min(self.band(curve)[0].min(initial=0) for curve in self.curves)
        best = max(curve.values.max(initial=LOWEST_SHOWN) for curve in self.curves)
        return LOWEST_SHOWN if lowest < LOWEST_SHOWN < min(best, self.goal or best) else None

    def band(self, curve: Curve) -> tuple[Array, Array]:
        """The 95% interval, within the values that the measure can take."""
        reach, limits = Z_95 * curve.se, LIMITS[self.kind]
        return np.clip(curve.values - reach, *limits), np.clip(curve.values + reach, *limits)

    def show(self, value: float) -> str:
        return number(value, FORMATS[self.kind])


def curve(rows: Table, column: str, name: str, title: str = "", se: str = "") -> Curve:
    rows = rows.filled(column)
    errors = np.nan_to_num(rows[se]) if se else np.zeros(len(rows))
    return Curve(name, title or label(name), rows["k"].astype(int), rows[column], errors)


def _with_choice(scores: Curve, chosen: Table) -> Curve:
    """At a goal's k, the score and the interval are those of choices.csv and answer.json.

    That interval is wider, because the k was picked. A refitted model's grid may lack the k.
    """
    if not chosen:
        return scores
    score, others = chosen["score"], scores.ks != chosen["k"][0]
    se = np.maximum(score - chosen["score_low"], chosen["score_high"] - score) / Z_95
    place = np.searchsorted(scores.ks[others], chosen["k"][0])
    return replace(
        scores,
        ks=np.insert(scores.ks[others], place, chosen["k"]),
        values=np.insert(scores.values[others], place, score),
        se=np.insert(scores.se[others], place, np.nan_to_num(se)),
    )


@dataclass(frozen=True)
class Results:
    name: str
    dataset: Description
    answer: Answer
    goals: Mapping[str, float]
    tables: Mapping[str, Table]

    def rows(self, table: str, scaling: str) -> Table:
        return self.tables[table].where(scaling=scaling)

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {name: len(rows) for name, rows in self.tables["spectrum"].groups("scaling").items()}

    @cached_property
    def scoring(self) -> str | None:
        """What the models are scored by; None if there are none."""
        if self.tables["regression"]:
            return "r2"
        named = self.tables["choices"].filled("scoring").distinct("scoring")
        return [*named, "accuracy"][0] if self.tables["accuracy"] else None

    @cached_property
    def measures(self) -> dict[str, dict[str, Measure]]:
        """By scaling and name. A goal's measure bears the goal's name."""
        builders = [self._score, self._recall, self._ndcg, self._shrinkage]
        builders += [self._mean_shrinkage, self._variance, self._error]
        return {
            scaling: {m.name: m for build in builders if (m := build(scaling))}
            for scaling in self.ranks
        }

    def _score(self, scaling: str) -> Measure | None:
        if (scoring := self.scoring) is None:
            return None
        table, model = ("regression", "model") if scoring == "r2" else ("accuracy", "classifier")
        by_model = self.rows(table, scaling).filled(scoring).groups(model)
        curves = [curve(rows, scoring, name, se=f"{scoring}_se") for name, rows in by_model.items()]
        if not curves:
            return None
        chosen = self.rows("choices", scaling).where(rule="accuracy")
        curves.sort(key=lambda each: each.name not in chosen.texts("classifier"))
        curves[0] = _with_choice(curves[0], chosen.filled("score"))
        levels = chosen.filled("goal")["goal"]
        goal = float(levels[0]) if len(levels) else None
        kind: Kind = "share" if scoring.endswith("accuracy") else "score"
        k = self._certified_k(scaling, "accuracy")
        return Measure("accuracy", label(scoring), curves, kind, goal, k, "on every held-out row")

    def _recall(self, scaling: str) -> Measure | None:
        if not (rows := self.rows("neighbors", scaling).filled("recall")):
            return None
        curves = [curve(rows, "recall", "recall", se="recall_se")]
        if self.dataset["queries"]:  # without them, the goal's score is of other rows
            chosen = self.rows("choices", scaling).where(rule="recall", certified=True)
            curves[0] = _with_choice(curves[0], chosen)
        if again := self.rows("search", scaling).where(rescored=0).filled("renormalized"):
            again = again.take(np.argsort(again["k"]))
            curves.append(curve(again, "renormalized", "renormalized", "Recall, normalised again"))
        title = f"Recall of {rows['neighbors'][0]:.0f} nearest"
        basis = f"over {counted(rows['queries'][0], 'search', 'searches')}"
        k = self._certified_k(scaling, "recall")
        return Measure("recall", title, curves, "share", self.goals["recall"], k, basis)

    def _shrinkage(self, scaling: str) -> Measure:
        rows, title = self.rows("shrinkage", scaling), "Shrinkage, 95th percentile"
        curves = [curve(rows, "relative_p95", "shrinkage", title)]
        basis = f"over {counted(rows['quantile_pairs'][0], 'pair')}"
        k = self._certified_k(scaling, "shrinkage")
        return Measure("shrinkage", title, curves, "share", self.goals["shrinkage"], k, basis)

    def _variance(self, scaling: str) -> Measure:
        kept = curve(self.rows("spectrum", scaling), "explained_variance", "variance")
        return Measure("variance", "Variance kept", [kept], basis="exact")

    def _error(self, scaling: str) -> Measure:
        name = "reconstruction_error"
        error = curve(self.rows("spectrum", scaling), name, name)
        return Measure(name, error.label, [error], "distance", basis="exact")

    def _mean_shrinkage(self, scaling: str) -> Measure:
        rows, name = self.rows("shrinkage", scaling), "mean_shrinkage"
        mean = curve(rows, name, name, se="mean_shrinkage_se")
        basis = f"over {counted(rows['pairs'][0], 'pair')}"
        return Measure(name, mean.label, [mean], "distance", basis=basis)

    def _ndcg(self, scaling: str) -> Measure | None:
        rows = self.rows("neighbors", scaling).filled("ndcg")
        rows = rows or self.rows("search", scaling).where(pca=True, precision="float32", rescored=0)
        if not (rows := rows.filled("ndcg")):
            return None
        curves = [curve(rows.take(np.argsort(rows["k"])), "ndcg", "recall")]
        return Measure("ndcg", "nDCG", curves, "score", basis="over the judged queries")

    def _certified_k(self, scaling: str, goal: str) -> int | None:
        ks = self.rows("choices", scaling).where(rule=goal, certified=True)["k"]
        return int(ks[0]) if len(ks) else None
