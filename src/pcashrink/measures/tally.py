"""One model's held-out results, and the scores that follow from them."""

from dataclasses import dataclass, fields, replace

import numpy as np

from pcashrink.arrays import Array, sums_by
from pcashrink.config.settings import Scoring
from pcashrink.core.calibration import (
    HEAVY_TAIL,
    MOST_COUNTED_CLASSES,
    TAIL_OF_A_SCORE,
    TRAINING_VARIANCE,
    VARIANCE_OF_A_CLASS,
)
from pcashrink.measures.score import Score


@dataclass(frozen=True)
class Tally:
    """Sums over cells. A cell holds the rows that share a class and an independent unit."""

    ks: Array
    label: Array
    unit: Array
    counted: Array  # False for the rows that top up a rare class in a sample
    predictions: Array
    sums: Array  # cells x ks: hits or, for a continuous target, squared errors
    scored_rows: int
    scored_groups: float  # the number of groups of one size that would say as much
    complete: bool  # False if rows were sampled
    is_series: bool = False
    extreme_share: float = 0.0  # for a continuous target; see `tails.py`
    spread: Array | None = None  # for a continuous target, each cell's squares about the mean
    placements: Array | None = None  # for ROC AUC; see `roc.py`
    influences: Array | None = None
    ranked: Array | None = None  # the predictions in folds that hold several classes

    def score(self, scoring: Scoring) -> Score:
        """With allowances for what a model still learns from the rows that a fold holds out.

        It learns more where there are many classes, and where k comes near the number of rows.
        """
        score = self._pooled(scoring).allowing_for_folds(self.fitted_units)
        if scoring == "r2":  # where errors have heavy tails, the sample lacks the largest
            squares = score.weights[:, None] - score.sums
            largest = (squares.max(axis=0) - squares.mean(axis=0)) / score.weights.sum()
            # A new row far out in a tail costs more, the more a model makes of the columns.
            leverage = np.sqrt((score.values * (1 - score.values)).clip(min=0))
            beyond = TAIL_OF_A_SCORE * self.extreme_share * leverage
            return replace(score, unseen=np.hypot(HEAVY_TAIL * largest, beyond))
        further_classes = np.clip(len(self.labels), 2, MOST_COUNTED_CLASSES) - 2
        variance = TRAINING_VARIANCE + VARIANCE_OF_A_CLASS * further_classes
        return replace(score, training_variance=variance)

    def class_recall(self, label: int) -> Score:
        """The share of one class's rows that is found."""
        mine = self.label == label
        predictions = self.predictions[mine]
        rows = predictions.sum() * self.scored_rows / (self.counted @ self.predictions)
        return Score(self.ks, self.sums[mine].astype(float), predictions, 1 / max(rows, 1))

    @property
    def labels(self) -> Array:
        return np.unique(self.label[self.predictions > 0])

    @property
    def fitted_units(self) -> float:
        """How many independent rows a model learns from. A stretch of a series may hold many."""
        return self._independent_rows() if self.is_series else self.scored_groups

    @property
    def rmse(self) -> Array:
        return np.asarray(np.sqrt(self.counted @ self.sums / (self.counted @ self.predictions)))

    def joined(self, other: "Tally") -> "Tally":
        """With the same model's results at further values of k."""
        ks = np.concatenate([self.ks, other.ks])
        by_k = ("sums", "placements", "influences")
        pairs = {name: [getattr(self, name), getattr(other, name)] for name in by_k}
        order = np.argsort(ks)
        wider = {
            name: np.hstack(two)[:, order] for name, two in pairs.items() if two[0] is not None
        }
        return replace(self, ks=ks[order], **wider)  # type: ignore[arg-type]

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _pooled(self, scoring: Scoring) -> Score:
        weight = self.counted.astype(float)
        if scoring == "r2":
            assert self.spread is not None
            score = self._by_unit(self.spread[:, None] - self.sums, self.spread, weight, 0.0)
            unexplained = min(1.0, 1 - score.values.max())
            return replace(score, max_row_influence=2 * unexplained / self.fitted_units)
        if scoring == "accuracy":
            return self._by_unit(self.sums, self.predictions, weight, 1 / self._independent_rows())
        # Pooled over folds first: a mean over folds would forget a class rarer than the folds.
        counts = self.predictions if scoring == "balanced_accuracy" else self.ranked
        assert counts is not None
        shares = np.bincount(self.label, weight * counts) / (weight @ counts)
        balance = np.divide(1, shares * np.count_nonzero(shares), where=shares > 0, out=0 * shares)
        row_influence = float(shares @ balance**2) / self._independent_rows()
        weight = weight * balance[self.label]
        if scoring == "balanced_accuracy":
            return self._by_unit(self.sums, counts, weight, row_influence)
        assert self.placements is not None and self.influences is not None
        score = self._by_unit(self.placements, counts, weight, row_influence)
        on_other_classes = sums_by(self.unit, self.influences, len(score.sums))
        return replace(score, sums=score.sums + on_other_classes)

    def _by_unit(self, sums: Array, weights: Array, weight: Array, row_influence: float) -> Score:
        units = self.unit.max() + 1
        by_unit = sums_by(self.unit, weight[:, None] * sums, units)
        unit_weights = np.bincount(self.unit, weight * weights, units)
        return Score(self.ks, by_unit, unit_weights, row_influence)

    def _independent_rows(self) -> float:
        """Between the groups and the rows, by how much alike the results within a group are."""
        if self.scored_groups >= self.scored_rows:
            return float(self.scored_rows)
        score = self._by_unit(self.sums, self.predictions, self.counted.astype(float), 0.0)
        means, errors = score.values, score.sampling_error
        if self.spread is None:
            rows = np.sum(means * (1 - means)) / max(np.sum(errors**2), 1e-300)
        else:  # the square of a normal error has a variance of twice its mean's square
            rows = np.median(2 * np.square(means / errors.clip(min=1e-150)))
        return float(np.clip(rows, self.scored_groups, self.scored_rows))
