"""One model's held-out scores, and what each k must match."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcashrink.config.catalog import Model
from pcashrink.config.settings import Scoring
from pcashrink.core.calibration import (
    SURE_OVERFIT,
    Z_AFTER_SELECTION,
    Z_BEATS_CHANCE,
    Z_FIXED_SEQUENCE,
    Z_OVERFITTED,
)
from pcashrink.measures.score import Score, overfit_ratio
from pcashrink.measures.tally import Tally


@dataclass(frozen=True)
class Evaluation:
    model: Model
    scoring: Scoring
    tally: Tally
    most_testable: int  # the largest k that may stand in for all components
    on_columns: Tally | None = None  # unless all components predict just as the columns do

    @cached_property
    def score(self) -> Score:
        return self.tally.score(self.scoring)

    @cached_property
    def with_columns(self) -> Score:
        """`score`, with that on the user's own columns in the last place."""
        if self.on_columns is None:
            return self.score
        return self.tally.joined(self.on_columns).score(self.scoring)

    @cached_property
    def reference(self) -> int:
        """The place among the ks of the last, or of one that clearly predicts better."""
        score = self.score
        testable = np.where(score.ks <= self.most_testable, score.values, -np.inf)
        best, last = int(np.argmax(testable)), len(score.ks) - 1
        gain = score.loss_from(best)
        z = Z_OVERFITTED if self._overfits(gain, best) else Z_AFTER_SELECTION
        is_clear = gain.values[last] > z * gain.error[last]
        return best if is_clear and np.isfinite(testable[best]) else last

    def _overfits(self, gain: Score, best: int) -> bool:
        """An overfitted regression errs wildly on a few rows, which hides its loss in the error.

        It shows in the number of rows that do worse, or follows from the number of components.
        """
        if self.scoring != "r2":
            return False
        signs, ratio = np.sign(gain.sums[:, -1]), overfit_ratio(gain.ks, self.tally.fitted_units)
        most_do_worse = signs.sum() > Z_AFTER_SELECTION * np.sqrt(np.count_nonzero(signs))
        is_expected = self.model.name == "linear" and ratio[-1] - ratio[best] > SURE_OVERFIT
        return bool(most_do_worse or is_expected)

    @property
    def reference_score(self) -> float:
        return float(self.score.values[self.reference])

    @property
    def columns_score(self) -> float:
        return float(self.with_columns.values[-1])

    @property
    def rotation_loss(self) -> float:
        """What all components lose against the columns."""
        return self.columns_score - float(self.score.values[-1])

    @property
    def merit(self) -> float:
        """For picking the best model. Its score on the columns counts as far as it is sure."""
        gain = self.with_columns.loss_from(-1)
        doubt = Z_FIXED_SEQUENCE * gain.error[self.reference]
        return max(self.reference_score, self.columns_score - doubt)

    @property
    def beats_chance(self) -> bool:
        """Whether at some k, or on the columns, it clearly beats a model that ignores the rows."""
        shares = np.bincount(self.tally.label, self.tally.counted * self.tally.predictions)
        classes = np.count_nonzero(shares)
        by_chance = {
            "accuracy": shares.max() / shares.sum(),
            "balanced_accuracy": 1 / classes,
            "roc_auc": 0.5,
            "r2": 0.0,
        }
        score, scoring = self.with_columns, self.scoring
        # A few rare rows hide their error, so it is at least that of a guess.
        variance_of_a_row = {
            "balanced_accuracy": (classes - 1) / classes**2,
            "roc_auc": 1 / 3 if classes == 2 else 1 / 12,
        }
        of_a_guess = np.sqrt(variance_of_a_row.get(scoring, 0) * score.max_row_influence)
        margin = Z_BEATS_CHANCE[scoring] * np.maximum(score.sampling_error, of_a_guess)
        return bool(np.max(score.values - margin) > by_chance[scoring] + 1e-9)
